//! The programs that shell text may run. This knows nothing of Claude or of policy.

mod parts;
mod programs;
mod run;
mod tokens;
mod words;

pub(super) use programs::{Command, Place};
pub(super) use run::Shell;

type Result<T> = std::result::Result<T, crate::host::limit::Limit>;

/// How deep substitutions, subshells and quoted commands may nest. It bounds the stack.
const MOST_NESTING: usize = 64;
/// What it takes to keep a token or a word, and to copy text.
const STEPS_PER_WORD: usize = 2;
const BYTES_PER_STEP: usize = 32;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Dialect {
    Posix,
    /// Read as `Posix` is, but it may be in no shell's language, as the text of `jq -c` is.
    Unknown,
    PowerShell,
    /// Read as `PowerShell` is, except that any first word is a program.
    Cmd,
}

impl Dialect {
    fn is_posix(self) -> bool {
        matches!(self, Self::Posix | Self::Unknown)
    }
}

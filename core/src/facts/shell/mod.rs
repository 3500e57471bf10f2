//! The programs that shell text may run. This knows nothing of Claude or of policy.

mod parts;
mod programs;
mod run;
mod tokens;
mod words;

pub(super) use programs::{Command, Place};
pub(super) use run::Shell;

/// How deep substitutions, subshells and quoted commands may nest. It bounds the stack.
const MOST_NESTING: usize = 64;
/// What it takes to keep a token or a word, and to copy text.
const STEPS_PER_WORD: usize = 2;
const BYTES_PER_STEP: usize = 32;

/// `Cmd` is read as PowerShell is, except that any first word is a program.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Dialect {
    Posix,
    PowerShell,
    Cmd,
}

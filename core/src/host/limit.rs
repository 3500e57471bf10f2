//! How much modelgate is prepared to read.
//!
//! Every limit is on size or on work done. None is on the wall clock, since a stalled machine or
//! a slow disk says nothing about the input.

use std::cell::Cell;
use std::fmt;
use std::io::{self, Read};
use std::time::Duration;

/// The largest payload, in bytes.
pub const PAYLOAD_BYTES: usize = 64 << 20;
/// How much of a payload to read: enough to show that it is past the limit, even after a BOM.
pub const PAYLOAD_READ_BYTES: u64 = PAYLOAD_BYTES as u64 + 4;
/// How far from its end a transcript is searched, in bytes.
pub const TRANSCRIPT_BYTES: u64 = 64 << 20;
/// How many of a transcript's last lines are searched.
pub const TRANSCRIPT_LINES: usize = 250_000;
/// The client's own limit on a workflow script, in UTF-16 units.
pub const SCRIPT_CHARS: usize = 524_288;
/// The largest `args` of a workflow, in bytes.
pub const ARGS_BYTES: usize = 2 << 20;
/// How many launches, or spawns that differ, one call may ask for.
pub const TARGETS: usize = 1024;
/// How long the models and agent types that one call names may be in all, in bytes.
pub const NAME_BYTES: usize = 256 << 10;
/// The processor time for parsing the scripts of one call. That parser cannot count its steps.
pub const PARSER_TIME: Duration = Duration::from_millis(200);
/// The memory for parsing one script, in bytes.
pub const PARSER_BYTES: u64 = 192 << 20;
/// The largest policy file, in bytes.
pub const POLICY_BYTES: u64 = 256 << 10;
/// The largest settings file or frontmatter, in bytes.
pub const CONFIG_BYTES: u64 = 1 << 20;

/// Why a tool call cannot be judged. Such a call is refused, since the model chose its size.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Limit {
    /// The payload is over [`PAYLOAD_BYTES`].
    Payload,
    /// A script is over [`SCRIPT_CHARS`].
    ScriptSize,
    /// Reading the request takes too much work, memory or nesting.
    Effort,
}

impl fmt::Display for Limit {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Payload => write!(f, "it is larger than {} MiB", PAYLOAD_BYTES >> 20),
            Self::ScriptSize => write!(f, "its script is longer than {SCRIPT_CHARS} characters"),
            Self::Effort => f.write_str("it is too long or too deeply nested to read"),
        }
    }
}

/// The work that one reader has done, in steps of about a tenth of a microsecond.
#[derive(Default)]
pub(crate) struct Effort(Cell<usize>);

impl Effort {
    const MOST_STEPS: usize = 2_000_000;
    /// What it takes to open a file or a folder.
    pub const OPEN: usize = 128;

    /// Counts `steps`, and fails from the moment that there have been too many.
    pub fn spend(&self, steps: usize) -> Result<(), Limit> {
        self.0.set(self.0.get().saturating_add(steps));
        self.check()
    }

    /// `source`, which counts the bytes and lines that it gives, and fails when they are too many.
    pub fn meter(&self, source: impl Read) -> impl Read {
        Metered { effort: self, source }
    }

    /// Whether the work so far is within the limit.
    pub fn check(&self) -> Result<(), Limit> {
        if self.0.get() > Self::MOST_STEPS { Err(Limit::Effort) } else { Ok(()) }
    }
}

struct Metered<'a, R> {
    effort: &'a Effort,
    source: R,
}

impl<R: Read> Read for Metered<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.source.read(buffer)?;
        let lines = memchr::memchr_iter(b'\n', buffer.get(..length).unwrap_or_default()).count();
        self.effort.spend(lines + length / 64).map_err(|_| io::ErrorKind::QuotaExceeded)?;
        Ok(length)
    }
}

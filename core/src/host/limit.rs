//! How much modelgate is prepared to read.

use std::fmt;

/// The largest payload, in bytes.
pub const PAYLOAD_BYTES: usize = 64 << 20;
/// How much of a payload to read: enough to show that it is past the limit, even after a BOM.
pub const PAYLOAD_READ_BYTES: u64 = PAYLOAD_BYTES as u64 + 4;
/// How far from its end a transcript is searched, in bytes.
pub const TRANSCRIPT_BYTES: u64 = 64 << 20;
/// The client's own limit on a workflow script, in UTF-16 units.
pub const SCRIPT_CHARS: usize = 524_288;
/// How many launches, or spawns that differ, one call may ask for.
pub const TARGETS: usize = 1024;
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
    /// Reading the request takes too much time, memory or nesting.
    Effort,
}

impl fmt::Display for Limit {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Payload => write!(f, "it is larger than {} MiB", PAYLOAD_BYTES >> 20),
            Self::ScriptSize => write!(f, "its script is longer than {SCRIPT_CHARS} characters"),
            Self::Effort => f.write_str("it is too long or too deeply nested to read in time"),
        }
    }
}

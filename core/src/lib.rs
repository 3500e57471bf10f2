//! Decides which model may run in Claude Code, and what it may spawn, from fields that the client
//! writes. Content gets no vote.
//!
//! [`judge`] takes a hook payload and a [`Host`], and returns a [`Decision`]. The crate touches no
//! file, variable, clock or process itself: the host supplies those.
//!
//! ```
//! use modelgate_core::{Code, Memory, Verdict, judge};
//!
//! let host = Memory::new().with_file("/home/u/.claude/modelgate.toml", r#"banned = ["opus-4-7"]"#);
//! let payload = br#"{"hook_event_name": "PreToolUse", "model": "claude-opus-4-7", "tool_name": "Read"}"#;
//!
//! let decision = judge(payload, &host);
//! assert_eq!(decision.verdict(), Verdict::Block);
//! assert_eq!(decision.findings[0].code, Code::BannedRunning);
//! assert!(decision.hook_output().contains(r#""continue":false"#));
//! assert_eq!(decision.report()["seatModel"], "claude-opus-4-7");
//! ```

#![forbid(unsafe_code)]
#![deny(missing_docs)]

// Each module uses only those above it. They are public for modelgate's own commands.
#[doc(hidden)]
pub mod host;

#[doc(hidden)]
pub mod model;

#[doc(hidden)]
pub mod client;

#[doc(hidden)]
pub mod policy;

#[doc(hidden)]
pub mod facts;

#[doc(hidden)]
pub mod rules;

#[doc(hidden)]
pub mod decision;

mod judge;

#[doc(hidden)]
pub mod table;

pub use decision::log::Cause;
pub use decision::{Decision, StateChange};
pub use host::{Host, Kind, Memory, Source};
pub use judge::{decide, judge, judge_with};
pub use policy::{Code, Policy, Verdict};
pub use rules::finding::Finding;

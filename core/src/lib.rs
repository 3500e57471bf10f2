//! Decides which model may run in Claude Code, and what it may spawn, from fields that the harness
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

pub mod agent_meta;
pub mod caller;
pub mod catalog;
mod code;
mod decision;
pub mod facts;
pub mod finding;
pub mod frontmatter;
pub mod host;
pub mod json;
mod judge;
pub mod limit;
pub mod log;
mod memory;
pub mod model;
mod output;
pub mod payload;
pub mod places;
mod plugins;
pub mod policy;
pub mod request;
pub mod resolve;
mod rules;
pub mod seat;
pub mod settings;
pub mod shell;
pub mod spawn;
pub mod table;
pub mod text;
pub mod transcript;
pub mod witness;
mod workflow;

pub use code::{Code, Verdict};
pub use decision::Decision;
pub use host::Host;
pub use judge::{decide, judge, judge_with};
pub use memory::Memory;
pub use policy::Policy;

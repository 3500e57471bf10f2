//! modelgate, as installed, inside the real Claude Code client. Run by `scripts/test-client`.
//!
//! Tests assert on which model the API was asked for, which calls took effect, and verdict codes.
//! One that expects a block first plays its session without modelgate, to show the leak is real.

mod agents;
mod audit;
mod backstop;
mod differential;
mod kill_switch;
mod launches;
mod policy_keys;
mod routes;
mod skills;
mod tamper;
mod warnings;
mod workflows;

const BANNED: &str = "claude-opus-4-7";
const ALLOWED: &str = "claude-sonnet-4-5";
const BAN: &str = r#"banned = ["opus-4-7"]"#;

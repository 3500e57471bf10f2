//! What Claude Code writes, and where it keeps it.

pub mod agent_meta;
pub mod catalog;
mod command;
pub(crate) mod command_line;
pub mod frontmatter;
pub mod mod_event;
pub mod payload;
pub mod places;
pub mod plugins;
pub mod release;
pub mod settings;
pub mod transcript;

//! What a session remembers from one event to the next.

use super::caller::Origin;
use crate::host::limit::CONFIG_BYTES;
use crate::host::{Host, read_text};
use crate::policy::Code;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

/// One session's memory.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct State {
    /// Whether the client runs the hook from an entry that no file shows, as with `--settings`.
    pub hidden_wiring: bool,
    /// The stopped subagents that the user has not heard of, by id.
    pub news_for_user: BTreeMap<String, Stopped>,
    /// The same for their parents.
    pub news_for_parent: BTreeMap<String, Stopped>,
    /// The topics that are announced once, and have been.
    pub said: BTreeSet<String>,
}

/// A subagent that was ended, which neither its parent nor the user can see for themselves.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Stopped {
    /// The rule that ended it.
    pub code: Code,
    /// The model that it ran on.
    pub model: String,
    /// What started it.
    #[serde(default)]
    pub origin: Origin,
    /// Its type.
    pub agent_type: Option<String>,
    /// The skill that it ran.
    pub skill: Option<String>,
}

impl State {
    /// The state in `file`. A session with none, or a damaged one, remembers nothing.
    pub fn read(host: &dyn Host, file: Option<&Path>) -> Self {
        let text = file.and_then(|file| read_text(host, file, CONFIG_BYTES).ok());
        text.and_then(|text| serde_json::from_str(&text).ok()).unwrap_or_default()
    }
}

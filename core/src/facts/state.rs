//! What a session remembers from one event to the next.

use super::allowance::Allowance;
use super::caller::Origin;
use crate::client::payload::Event;
use crate::host::{Host, read_text};
use crate::policy::Code;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

/// Room for some hundred thousand agents.
const STATE_BYTES: u64 = 16 << 20;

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
    /// The subagents that another model answered, until their parents are told.
    pub reroutes_for_parent: BTreeMap<String, Move>,
    /// The main thread's model before the client fell back to a banned one.
    pub fell_from: Option<String>,
    /// The subagents that are moved, exempt or allowed, by id.
    pub agents: BTreeMap<String, Agent>,
    /// The calls whose agents are exempt or allowed, by id.
    pub calls: BTreeMap<String, Call>,
    /// What the user allows for the session, and for the prompt in hand.
    pub allowances: Vec<Allowance>,
}

/// What sets one subagent apart.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Agent {
    /// Where the mod sends its requests.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub moved: Option<Move>,
    /// What the user has allowed it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub allowances: Vec<Allowance>,
    /// The exempt workflow that it works for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub workflow: Option<String>,
}

/// From one model to another.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Move {
    /// What the client asks for.
    pub from: String,
    /// What runs instead.
    pub to: String,
}

/// What an Agent, Skill or Workflow call hands to its agents.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Call {
    /// What the user has allowed them.
    pub allowances: Vec<Allowance>,
    /// The exempt workflow that it runs.
    pub workflow: Option<String>,
    /// The skill that it runs.
    pub skill: Option<String>,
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
    /// The state with what `event` puts an end to taken out.
    pub(super) fn at(mut self, event: &Event) -> Self {
        match event {
            Event::SessionStart => drop(self.said.remove(Code::Unguarded.name())),
            Event::Compacted => drop(self.said.remove(Code::Briefing.name())),
            _ => {}
        }
        self
    }

    /// The state in `file`. A session with none, or a damaged one, remembers nothing.
    pub fn read(host: &dyn Host, file: Option<&Path>) -> Self {
        let text = file.and_then(|file| read_text(host, file, STATE_BYTES).ok());
        text.and_then(|text| serde_json::from_str(&text).ok()).unwrap_or_default()
    }
}

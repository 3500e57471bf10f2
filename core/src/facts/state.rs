//! What a session remembers from one event to the next.

use super::allowance::{Allowance, Reach};
use super::caller::Origin;
use crate::client::mod_event::{Order, Sender, Spawning, Stage};
use crate::client::payload::{Event, Payload};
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
    /// What the user allows for the next prompt.
    pub next_prompt: Vec<Allowance>,
    /// The allowances of a prompt that came during a turn. It begins with the next turn.
    pub queued_prompt: Option<Vec<Allowance>>,
    /// The slash command that the user has typed since the last prompt.
    pub typed_command: Option<String>,
    /// How the budgets stand.
    pub spending: Spending,
}

/// How the budgets stand.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Spending {
    /// How many agents the prompt in hand has started.
    pub agents: u32,
    /// How far the user has let it go on.
    pub extension: Extension,
    /// The limits at which the user has said to stop, for the prompt in hand.
    pub declined: BTreeSet<Code>,
}

/// Where the user last said to go on. Each limit counts afresh from there.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Extension {
    /// The prompt's count of agents at that time.
    pub agents_from: u32,
    /// The session's cost at that time.
    pub usd_from: f64,
    /// Whether the quota is set aside for the rest of the prompt.
    pub is_quota_waived: bool,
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
    /// The state as an event finds it, once a new prompt or a new process has ended what it ends.
    /// `skill` is the forked skill that is calling.
    pub(super) fn at(mut self, payload: &Payload, skill: Option<&str>) -> Self {
        let event = &payload.event;
        // A forked skill or a fork that the user types raises no prompt, but is one.
        let is_typed_skill = skill.is_some() && skill == self.typed_command.as_deref();
        match (event, event.stage()) {
            (Event::SessionStart, _) | (_, Some(Stage::Start { .. })) => self.restart(),
            (Event::Compacted, _) => drop(self.said.remove(Code::Briefing.name())),
            (_, Some(Stage::Prompt { sender: Sender::Other, .. })) => {}
            (_, Some(Stage::Prompt { sender, is_mid_turn: true })) => self.queue_prompt(*sender),
            (_, Some(Stage::Prompt { sender, .. })) => self.begin_prompt(*sender),
            (_, Some(Stage::Request { previous })) if payload.agent_id.is_none() => {
                let is_new_turn = previous.as_ref().is_none_or(|it| !it.is_same_turn);
                if let Some(granted) = self.queued_prompt.take_if(|_| is_new_turn) {
                    self.begin_prompt_with(granted);
                }
            }
            (_, Some(Stage::Request { previous: None })) if is_typed_skill => {
                self.begin_prompt(Sender::Person)
            }
            _ if event.spawning().is_some_and(Spawning::is_typed_fork) => {
                self.begin_prompt(Sender::Person)
            }
            (
                _,
                Some(Stage::Command {
                    sender: Sender::Person,
                    order: Order::OtherCommand(name),
                    ..
                }),
            ) => {
                self.typed_command = Some(name.clone());
            }
            _ => {}
        }
        self
    }

    /// A session that is resumed has ended in between.
    fn restart(&mut self) {
        self.said.remove(Code::Unguarded.name());
        self.allowances.clear();
        self.queued_prompt = None;
        self.spending = Spending::default();
    }

    /// What the user has allowed for this prompt. One that nobody typed gets nothing.
    fn granted_to(&mut self, sender: Sender) -> Vec<Allowance> {
        if sender == Sender::Person { std::mem::take(&mut self.next_prompt) } else { Vec::new() }
    }

    /// The running turn keeps its allowances and its count, and may take the prompt in.
    fn queue_prompt(&mut self, sender: Sender) {
        let granted = self.granted_to(sender);
        self.allowances.extend(granted.clone());
        self.queued_prompt.get_or_insert_default().extend(granted);
    }

    fn begin_prompt(&mut self, sender: Sender) {
        let granted = self.granted_to(sender);
        self.begin_prompt_with(granted);
    }

    fn begin_prompt_with(&mut self, granted: Vec<Allowance>) {
        self.allowances.retain(|allowance| allowance.reach == Reach::Session);
        self.allowances.extend(granted);
        self.queued_prompt = None;
        let extension =
            Extension { usd_from: self.spending.extension.usd_from, ..Extension::default() };
        self.spending = Spending { extension, ..Spending::default() };
        let said_for_each_prompt =
            Code::ALL.iter().filter(|code| code.is_budget() || **code == Code::AutoPinned);
        for code in said_for_each_prompt {
            self.said.retain(|topic| !topic.starts_with(code.name()));
        }
        self.typed_command = None;
    }

    /// Agents that are running keep what they have, but pass nothing on.
    pub(crate) fn revoke(&mut self) {
        self.allowances.clear();
        self.next_prompt.clear();
        self.queued_prompt.iter_mut().for_each(Vec::clear);
        self.calls.values_mut().for_each(|call| call.allowances.clear());
        let running = self.agents.values_mut().flat_map(|agent| &mut agent.allowances);
        running.for_each(|allowance| allowance.reach = Reach::Spawn);
    }

    /// The state in `file`. A session with none, or a damaged one, remembers nothing.
    pub fn read(host: &dyn Host, file: Option<&Path>) -> Self {
        let text = file.and_then(|file| read_text(host, file, STATE_BYTES).ok());
        text.and_then(|text| serde_json::from_str(&text).ok()).unwrap_or_default()
    }
}

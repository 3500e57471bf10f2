//! A fixed set of situations to judge a policy by.
//!
//! `modelgate policy table`, the snapshots and the manual's verdict table all come from these.

mod modded;
mod probes;
mod rows;
mod spending;

pub use probes::{Probe, for_change, for_models};
pub use rows::rows;

use crate::decision::Decision;
use crate::host::Memory;
use crate::judge::judge_with;
use crate::policy::{Code, Policy, Verdict};
use jiff::Timestamp;
use serde::Serialize;
use serde_json::{Value, json};
use std::fmt;

/// One hook call, with the machine around it.
#[derive(Clone, Debug)]
pub struct Situation {
    /// What happens, in words.
    pub name: String,
    /// A policy under which the situation shows its row.
    pub example_policy: &'static str,
    /// What the client sends.
    pub payload: Value,
    /// Paths and their contents.
    pub files: Vec<(String, String)>,
    /// The hook's environment.
    pub vars: Vec<(&'static str, String)>,
    /// The clock. It is after every amnesty unless the name says otherwise.
    pub now: Timestamp,
}

/// What comes of a situation.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Outcome {
    /// The verdict.
    pub verdict: Verdict,
    /// Whether the turn ends too.
    pub stops: bool,
    /// The rows that apply.
    pub codes: Vec<Code>,
    /// The model that the agent is moved to.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pinned_to: Option<String>,
}

impl Situation {
    /// The machine of this situation.
    pub fn host(&self) -> Memory {
        let host = self
            .vars
            .iter()
            .fold(Memory::new().at(self.now), |host, (name, value)| host.with_var(name, value));
        self.files.iter().fold(host, |host, (path, text)| host.with_file(path, text.as_str()))
    }

    /// The hook's decision under `policy`.
    pub fn judge(&self, policy: &Policy) -> Decision {
        judge_with(self.payload.to_string().as_bytes(), policy, &self.host())
    }

    /// The decision without its messages.
    pub fn outcome(&self, policy: &Policy) -> Outcome {
        Outcome::of(self.judge(policy), policy)
    }

    fn event(name: impl Into<String>, event: &str) -> Self {
        let payload = json!({"hook_event_name": event, "session_id": "s", "transcript_path": "/t/s.jsonl", "cwd": "/repo"});
        Self {
            name: name.into(),
            example_policy: "",
            payload,
            files: Vec::new(),
            vars: Vec::new(),
            now: Timestamp::MAX,
        }
    }

    fn call(name: impl Into<String>, model: &str, tool: &str, input: Value) -> Self {
        let call =
            Self::event(name, "PreToolUse").with("model", model).with("tool_use_id", "toolu_1");
        call.with("tool_name", tool).with("tool_input", input)
    }

    fn with(mut self, field: &str, value: impl Into<Value>) -> Self {
        if let Some(payload) = self.payload.as_object_mut() {
            payload.insert(field.to_owned(), value.into());
            payload.retain(|_, value| !value.is_null());
        }
        self
    }

    fn file(mut self, path: &str, text: impl ToString) -> Self {
        self.files.push((path.to_owned(), text.to_string()));
        self
    }

    fn var(mut self, name: &'static str, value: &str) -> Self {
        self.vars.push((name, value.to_owned()));
        self
    }

    fn seat(self, seat: &str) -> Self {
        self.var(crate::model::seat::SEAT_VARIABLE, seat)
    }

    fn subagent(self, agent_type: &str) -> Self {
        let meta = json!({"agentType": agent_type, "description": "a task"});
        self.with("agent_id", "a1")
            .with("agent_type", agent_type)
            .file("/t/s/subagents/agent-a1.meta.json", meta)
    }

    fn under(self, example_policy: &'static str) -> Self {
        Self { example_policy, ..self }
    }

    fn at(self, now: Timestamp) -> Self {
        Self { now, ..self }
    }
}

impl Outcome {
    fn of(decision: Decision, policy: &Policy) -> Self {
        let mut codes: Vec<_> = decision.findings.iter().map(|finding| finding.code).collect();
        codes.sort();
        codes.dedup();
        Self {
            verdict: decision.verdict(),
            stops: decision.findings.iter().any(|finding| finding.ends_turn()),
            codes,
            pinned_to: (decision.rewritten_input.and(policy.pin_to()).map(str::to_owned))
                .or(decision.for_mod.and_then(|it| it.model)),
        }
    }

    /// Whether this lets more through than `other`. A move counts as a notice.
    pub fn is_looser_than(&self, other: &Self) -> bool {
        (self.verdict, self.stops) < (other.verdict, other.stops)
    }

    /// The verdict, with `+STOP` if the turn ends.
    pub fn label(&self) -> String {
        format!("{}{}", self.verdict, if self.stops { "+STOP" } else { "" })
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.label())?;
        self.codes.iter().try_for_each(|code| write!(f, " {code}"))?;
        self.pinned_to.iter().try_for_each(|model| write!(f, " (to {model})"))
    }
}

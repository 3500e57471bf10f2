//! The decision log's records. They hold no prompt, command or file content.

use super::Decision;
use crate::client::places::Places;
use crate::facts::Facts;
use crate::facts::allowance::Allowance;
use crate::facts::state::Stopped;
use crate::facts::witness::Evidence;
use crate::host::text::shown;
use crate::host::{Host, read_text};
use crate::policy::{Code, Policy, Verdict};
use crate::rules::command::Ruling;
use crate::rules::finding::{Finding, Seen};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use std::fmt;

/// The size at which the log's current file becomes its older one.
pub const LOG_FILE_BYTES: u64 = 1 << 20;

/// One line of the log.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Record {
    /// When it was decided.
    pub time: Timestamp,
    /// The verdict.
    pub verdict: Verdict,
    /// The code of each finding.
    #[serde(default)]
    pub codes: Vec<Code>,
    /// Why the hook failed open.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cause: Option<Cause>,
    /// The session's id.
    pub session: Option<String>,
    /// The hook event.
    pub event: Option<String>,
    /// The tool's name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tool: Option<String>,
    /// The calling subagent's id.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub agent: Option<String>,
    /// The running model.
    pub model: Option<String>,
    /// Who says so.
    pub witness: Option<Evidence>,
    /// The policy's hash.
    pub policy: Option<String>,
    /// Present if the calling subagent was ended.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stopped: Option<Stopped>,
    /// What this decision announced that is announced only once.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub told: Vec<String>,
    /// The model that an agent was moved to, away from `model`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub moved_to: Option<String>,
    /// What the user allowed. With `agent`, that agent ran on a reserved model under it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub allowed: Vec<Allowance>,
    /// The rules whose question the user has said yes to.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub approved: Vec<Code>,
    /// Whether the user has taken every allowance back.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub revoked: bool,
}

/// Why something passed unjudged.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    /// Stdin was empty, cut or not a payload.
    MalformedPayload,
    /// Neither the payload nor the transcript named the running model.
    NoWitness,
    /// The hook is wired where it cannot look, so it cannot tell whether a change unhooks it.
    HiddenWiring,
    /// The judge panicked.
    InternalError,
    /// The mod got no answer from the hook's program.
    ModUnanswered,
}

impl Record {
    pub(super) fn of(
        decision: &Decision,
        facts: &Facts,
        policy: &Policy,
        cause: Option<Cause>,
    ) -> Self {
        let findings = &decision.findings;
        // At a spawn the agent has no id yet, and the caller is its parent.
        let subagent =
            facts.caller.subagent.as_ref().filter(|_| facts.payload.event.spawning().is_none());
        let witness = findings.iter().find_map(Finding::witness).or(decision.witnesses.first());
        let ending = findings.iter().find(|finding| finding.ends_turn());
        let stopped = ending.zip(subagent).map(|(finding, agent)| Stopped {
            code: finding.code,
            model: finding.witness().map(|witness| witness.model.to_string()).unwrap_or_default(),
            origin: agent.origin,
            agent_type: agent.agent_type.as_deref().map(shown),
            skill: facts.skill().map(shown),
        });
        let told = findings.iter().flat_map(|finding| match &finding.seen {
            Seen::Stopped { agents, .. } => agents.iter().map(|id| shown(id)).collect(),
            Seen::Rerouted { .. } => Vec::from_iter(finding.topic.clone()),
            _ => Vec::new(),
        });
        let mut codes: Vec<_> = findings.iter().map(|finding| finding.code).collect();
        codes.dedup();
        Self {
            time: facts.now,
            verdict: decision.verdict(),
            codes,
            cause,
            session: facts.payload.session.as_deref().map(shown),
            event: Some(decision.event.to_owned()),
            tool: decision.tool.as_deref().map(shown),
            agent: subagent.map(|agent| shown(&agent.id)),
            model: decision
                .moved
                .as_ref()
                .map(|moved| shown(&moved.from))
                .or(witness.map(|witness| witness.model.to_string())),
            witness: witness.map(|witness| witness.evidence),
            policy: Some(policy.hash()),
            stopped,
            told: told.collect(),
            moved_to: decision.moved.as_ref().map(|moved| moved.to.clone()),
            allowed: decision.allowed.clone(),
            approved: decision.approved.iter().map(|finding| finding.code).collect(),
            revoked: matches!(decision.ruling(), Some(Ruling::Revoke)),
        }
    }

    /// Whether the mod kept a request from being sent, so that `model` did not run.
    pub fn is_refused_request(&self) -> bool {
        let events = ["turn.step", "session.compact", "command.run"];
        self.verdict == Verdict::Block
            && self.event.as_deref().is_some_and(|it| events.contains(&it))
    }

    /// A pass that nothing is known about, except why.
    pub fn failed_open(cause: Cause, time: Timestamp) -> Self {
        Self {
            time,
            verdict: Verdict::Pass,
            codes: Vec::new(),
            cause: Some(cause),
            session: None,
            event: None,
            tool: None,
            agent: None,
            model: None,
            witness: None,
            policy: None,
            stopped: None,
            told: Vec::new(),
            moved_to: None,
            allowed: Vec::new(),
            approved: Vec::new(),
            revoked: false,
        }
    }
}

/// The log's lines, oldest first. `None` stands for a damaged one.
pub fn read(host: &dyn Host, places: &Places) -> std::io::Result<Vec<Option<Record>>> {
    let mut records = Vec::new();
    for path in places.log_files().into_iter().flatten() {
        // Hooks that run at once can each add a line to a file that is already full.
        let text = match read_text(host, &path, 4 * LOG_FILE_BYTES) {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => continue,
            read => read?,
        };
        let lines = text.lines().filter(|line| !line.trim().is_empty());
        records.extend(lines.map(|line| serde_json::from_str(line).ok()));
    }
    Ok(records)
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::MalformedPayload => "the payload was empty, cut or not a hook payload",
            Self::NoWitness => "neither the payload nor the transcript named the running model",
            Self::HiddenWiring => "no settings file wires the hook, so unhooking cannot be noticed",
            Self::ModUnanswered => "the mod got no answer from modelgate-hook",
            Self::InternalError => "modelgate had an internal error",
        })
    }
}

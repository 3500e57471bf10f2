//! The judge's answer: its findings, what the client is told, and what is kept of it.

pub mod log;
mod message;
mod output;
mod remember;

pub use remember::StateChange;

use crate::client::payload::Event;
use crate::client::places::Places;
use crate::facts::Facts;
use crate::facts::resolve::Resolution;
use crate::facts::spawn::Spawn;
use crate::facts::witness::Witness;
use crate::host::Host;
use crate::model::seat::Seat;
use crate::policy::{Policy, Verdict};
use crate::rules::finding::{Finding, strictest};
use log::{Cause, Record};
use serde_json::value::RawValue;
use std::path::PathBuf;

/// The verdict on one event, with everything behind it.
#[derive(Clone, Debug, Default)]
pub struct Decision {
    /// Every objection, the strictest first.
    pub findings: Vec<Finding>,
    /// The event's name.
    pub event: &'static str,
    /// The tool's name.
    pub tool: Option<String>,
    #[doc(hidden)]
    pub seat: Option<Seat>,
    /// The caller's model by each witness. A spawn inherits the first.
    #[doc(hidden)]
    pub witnesses: Vec<Witness>,
    /// Each subagent that the call asks for, with the model that it would get.
    #[doc(hidden)]
    pub spawns: Vec<(Spawn, Resolution)>,
    /// The `tool_input` that replaces the call's own.
    pub rewritten_input: Option<Box<RawValue>>,
    /// What the log should keep. An ordinary pass leaves nothing.
    #[doc(hidden)]
    pub record: Option<Record>,
    /// The log's two files, the older first.
    #[doc(hidden)]
    pub log_files: Option<[PathBuf; 2]>,
    /// What the session should remember, if that has changed.
    pub state_change: Option<StateChange>,
}

impl Decision {
    /// The strictest verdict of the findings.
    pub fn verdict(&self) -> Verdict {
        strictest(&self.findings)
    }

    /// Why the call passed unjudged, if it did.
    pub fn cause(&self) -> Option<Cause> {
        self.record.as_ref()?.cause
    }

    /// The pass that doubt about the client gives.
    pub fn failed_open(cause: Cause, host: &dyn Host) -> Self {
        let record = Some(Record::failed_open(cause, host.now()));
        Self { record, log_files: Places::find(host, None).log_files(), ..Self::default() }
    }

    pub(crate) fn new(
        facts: &Facts,
        policy: &Policy,
        places: &Places,
        findings: Vec<Finding>,
    ) -> Self {
        let mut decision = Self {
            findings: distinct(findings),
            event: facts.payload.event.name(),
            tool: facts.payload.event.call().map(|call| call.tool.clone()),
            seat: facts.caller.seat.clone(),
            ..Self::default()
        };
        // The last layer knows every alias.
        if let Some(layer) = policy.layers().last() {
            let resolved = |spawn: &Spawn| (spawn.clone(), facts.resolve(spawn, layer));
            decision.spawns = facts.request.spawns().iter().map(resolved).collect();
            decision.witnesses = facts.witnesses.heard_by(layer).collect();
        }
        let cause = decision.doubt(facts, policy);
        if cause.is_some() || !decision.findings.is_empty() {
            let record = Record::of(&decision, facts, policy, cause);
            decision.state_change = StateChange::after(&decision.findings, &record, facts, places);
            (decision.record, decision.log_files) = (Some(record), places.log_files());
        }
        decision
    }

    /// What could not be checked, although the policy needed it checked.
    fn doubt(&self, facts: &Facts, policy: &Policy) -> Option<Cause> {
        match facts.payload.event {
            Event::PreToolUse(_)
                if self.witnesses.is_empty() && self.verdict() < Verdict::Block =>
            {
                let bans = policy.layers().iter().any(|it| it.bans_something(facts.caller.role()));
                let inherits = self.spawns.iter().any(|(_, resolution)| resolution.model.is_none());
                (bans || inherits || facts.caller.subagent.is_some()).then_some(Cause::NoWitness)
            }
            Event::SessionStart => facts.settings.unwired.map(|_| Cause::HiddenWiring),
            _ => None,
        }
    }
}

/// Strictest first, and once each although several layers agree.
fn distinct(mut findings: Vec<Finding>) -> Vec<Finding> {
    findings
        .sort_by_key(|finding| (std::cmp::Reverse((finding.verdict, finding.stops)), finding.code));
    let mut seen = std::collections::BTreeSet::new();
    findings.retain(|finding| seen.insert(finding.to_string()));
    findings
}

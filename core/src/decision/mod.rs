//! The judge's answer, and what the log keeps of it.

pub mod log;
mod output;

use crate::client::payload::Event;
use crate::client::places::Places;
use crate::decision::log::{Cause, Record, Stopped};
use crate::facts::Facts;
use crate::facts::request::Request;
use crate::facts::resolve::Resolution;
use crate::facts::spawn::Spawn;
use crate::facts::witness::Evidence;
use crate::host::Host;
use crate::host::text::shown;
use crate::judge::strictest;
use crate::model::ModelId;
use crate::model::seat::Seat;
use crate::policy::Verdict;
use crate::rules::finding::Finding;
use serde_json::value::RawValue;
use std::path::PathBuf;

/// The verdict on one hook call, with everything behind it.
#[derive(Clone, Debug, Default)]
pub struct Decision {
    /// Every objection, the strictest first.
    pub findings: Vec<Finding>,
    /// The event's name.
    pub event: &'static str,
    /// The tool's name.
    pub tool: Option<String>,
    /// The session's seat.
    pub seat: Option<Seat>,
    /// The caller's model by each witness. A spawn inherits the first.
    pub witnesses: Vec<(ModelId, Evidence)>,
    /// Each subagent that the call asks for, with the model that it would get.
    pub spawns: Vec<(Spawn, Resolution)>,
    /// The `tool_input` that replaces the call's own.
    pub rewritten_input: Option<Box<RawValue>>,
    /// What the log should keep. An ordinary pass leaves nothing.
    pub record: Option<Record>,
    /// The log's two files, the older first.
    pub log_files: Option<[PathBuf; 2]>,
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

    /// The pass that doubt about the harness gives.
    pub fn failed_open(cause: Cause, host: &dyn Host) -> Self {
        let record = Some(Record::failed_open(cause, host.now()));
        Self { record, log_files: Places::find(host, None).log_files(), ..Self::default() }
    }

    pub(crate) fn new(
        facts: &Facts,
        findings: Vec<Finding>,
        rewritten_input: Option<Box<RawValue>>,
    ) -> Self {
        // The last layer knows every alias.
        let layer = facts.policy.layers().last();
        let witnesses = layer.into_iter().flat_map(|layer| facts.witnesses.heard_by(layer));
        let spawns = match (&facts.request, layer) {
            (Request::Spawns(spawns), Some(layer)) => {
                spawns.iter().map(|spawn| (spawn.clone(), facts.resolve(spawn, layer))).collect()
            }
            _ => Vec::new(),
        };
        let mut decision = Self {
            findings: distinct(findings),
            event: facts.payload.event.name(),
            tool: facts.payload.event.call().map(|call| call.tool.clone()),
            seat: facts.caller.seat.clone(),
            witnesses: witnesses.map(|witness| (witness.model.clone(), witness.evidence)).collect(),
            spawns,
            rewritten_input,
            ..Self::default()
        };
        let cause = decision.doubt(facts);
        if cause.is_some() || !decision.findings.is_empty() {
            decision.record = Some(decision.to_record(facts, cause));
            decision.log_files = facts.catalog.places().log_files();
        }
        decision
    }

    /// What could not be checked, although the policy needed it checked.
    fn doubt(&self, facts: &Facts) -> Option<Cause> {
        match facts.payload.event {
            Event::PreToolUse(_)
                if self.witnesses.is_empty() && self.verdict() < Verdict::Block =>
            {
                let bans = facts
                    .policy
                    .layers()
                    .iter()
                    .any(|layer| layer.bans_something(facts.caller.role()));
                let inherits = self.spawns.iter().any(|(_, resolution)| resolution.model.is_none());
                (bans || inherits || facts.caller.subagent.is_some()).then_some(Cause::NoWitness)
            }
            Event::SessionStart => {
                crate::rules::is_wired_out_of_sight(facts).then_some(Cause::HiddenWiring)
            }
            _ => None,
        }
    }

    fn to_record(&self, facts: &Facts, cause: Option<Cause>) -> Record {
        let witness = self
            .findings
            .iter()
            .find_map(|finding| finding.witness.as_ref())
            .or(self.witnesses.first());
        let subagent = facts.caller.subagent.as_ref();
        let stopped = self.findings.iter().find(|finding| finding.ends_turn()).zip(subagent).map(
            |(finding, agent)| Stopped {
                code: finding.code,
                model: finding
                    .witness
                    .as_ref()
                    .map(|(model, _)| model.to_string())
                    .unwrap_or_default(),
                origin: agent.origin,
                agent_type: agent.agent_type.as_deref().map(shown),
                skill: facts.skill().map(shown),
            },
        );
        let mut codes: Vec<_> = self.findings.iter().map(|finding| finding.code).collect();
        codes.dedup();
        Record {
            time: facts.now,
            verdict: self.verdict(),
            codes,
            cause,
            session: facts.payload.session.as_deref().map(shown),
            event: Some(self.event.to_owned()),
            tool: self.tool.as_deref().map(shown),
            agent: subagent.map(|agent| shown(&agent.id)),
            model: witness.map(|(model, _)| model.to_string()),
            witness: witness.map(|(_, evidence)| *evidence),
            policy: Some(facts.policy.hash()),
            stopped,
            told: self.findings.iter().flat_map(|finding| finding.tells.clone()).collect(),
        }
    }
}

/// Strictest first, and once each although several layers agree.
fn distinct(mut findings: Vec<Finding>) -> Vec<Finding> {
    findings
        .sort_by_key(|finding| (std::cmp::Reverse((finding.verdict, finding.stops)), finding.code));
    let mut seen = std::collections::BTreeSet::new();
    findings.retain(|finding| seen.insert((finding.code, finding.message.clone())));
    findings
}

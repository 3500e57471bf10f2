//! The judge's answer: its findings, what the client is told, and what is kept of it.

mod answer;
pub mod log;
mod message;
mod output;
mod question;
mod remember;
mod status;

pub use answer::ForMod;
pub use remember::StateChange;

use crate::client::payload::Event;
use crate::client::places::Places;
use crate::facts::Facts;
use crate::facts::allowance::Allowance;
use crate::facts::resolve::Resolution;
use crate::facts::spawn::Spawn;
use crate::facts::state::Move;
use crate::facts::witness::Witness;
use crate::host::Host;
use crate::model::seat::Seat;
use crate::policy::{Code, Policy, Verdict};
use crate::rules::command::Ruling;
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
    /// Present if the event is one of the mod's.
    #[doc(hidden)]
    pub for_mod: Option<ForMod>,
    /// The move that this decision makes.
    #[doc(hidden)]
    pub moved: Option<Move>,
    /// Whether no user is there to be asked.
    pub(crate) is_headless: bool,
    /// The findings that the user has said yes to.
    pub(crate) approved: Vec<Finding>,
    /// The allowances that this decision grants, or lets an agent start under.
    pub(crate) allowed: Vec<Allowance>,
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

    /// Completes a decision of which the judge has settled the findings and any move.
    pub(crate) fn complete(mut self, facts: &Facts, policy: &Policy, places: &Places) -> Self {
        let event = &facts.payload.event;
        self.findings = distinct(self.findings);
        self.event = event.name();
        self.tool = event.call().map(|call| call.tool.clone());
        self.is_headless = facts.is_headless;
        self.seat = facts.caller.seat.clone();
        // The last layer knows every alias.
        if let Some(layer) = policy.layers().last() {
            let resolved = |spawn: &Spawn| (spawn.clone(), facts.resolve(spawn, layer));
            self.spawns = facts.request.spawns().iter().map(resolved).collect();
            self.witnesses = facts.witnesses.heard_by(layer).collect();
        }
        if self.awaits_answer() {
            return self;
        }
        if let Some(ForMod { ruling: Some(ruling), text, .. }) = &mut self.for_mod {
            *text = Some(status::text(ruling, facts, policy));
        }
        if let Some(Ruling::Allow(allowance)) = self.ruling() {
            self.allowed.push(allowance.clone());
        }
        self.allowed.extend(remember::asked_about(self.approved.iter()));
        if self.starts_reserved_agent(facts, policy) {
            self.allowed.extend(facts.own_allowances());
        }
        let cause = self.doubt(facts, policy);
        let is_notable = self.findings.iter().any(|finding| finding.code != Code::Briefing)
            || self.moved.is_some()
            || !self.approved.is_empty()
            || matches!(self.ruling(), Some(Ruling::Revoke))
            || !self.allowed.is_empty();
        if is_notable || cause.is_some() {
            self.record = Some(Record::of(&self, facts, policy, cause));
            self.log_files = places.log_files();
        }
        let after = remember::state_after(&self, facts, policy);
        if after != facts.stored {
            let change = |file| StateChange { file, before: facts.stored.clone(), after };
            self.state_change = places.state_file(facts.payload).map(change);
        }
        self
    }

    pub(crate) fn ruling(&self) -> Option<&Ruling> {
        self.for_mod.as_ref()?.ruling.as_ref()
    }

    /// Adds what the log has on the session to the output of `/modelgate`.
    pub(crate) fn with_history(
        mut self,
        host: &dyn Host,
        places: &Places,
        session: Option<&str>,
    ) -> Self {
        if let Some(ForMod { ruling: Some(Ruling::ShowStatus), text: Some(text), .. }) =
            &mut self.for_mod
        {
            let records = log::read(host, places).unwrap_or_default();
            let own =
                records.iter().flatten().filter(|record| record.session.as_deref() == session);
            text.extend(["\n", &status::history(own)]);
        }
        self
    }

    /// Whether this is the first that is seen of a subagent that stays on a reserved model.
    fn starts_reserved_agent(&self, facts: &Facts, policy: &Policy) -> bool {
        let is_new = facts
            .caller
            .subagent
            .as_ref()
            .is_some_and(|it| !facts.state.agents.contains_key(&it.id));
        (facts.is_first_request() || (is_new && !facts.has_mod()))
            && self.moved.is_none()
            && self.verdict() < Verdict::Block
            && self.witnesses.iter().any(|witness| policy.reserves(&witness.model))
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
            Event::Mod(ref call) => call.follows_failure.then_some(Cause::ModUnanswered),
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

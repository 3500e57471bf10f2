//! What in the ledger deserves a look.

use super::ledger::{Ledger, Millis, ModelKey, NO_MODEL, Response, Thread, Totals, timestamp};
use super::replay::{Site, Sites, subagent_id};
use jiff::Timestamp;
use modelgate::Machine;
use modelgate_core::client::transcript::Reply;
use modelgate_core::host::text::shown;
use modelgate_core::model::ModelId;
use modelgate_core::policy::{Ban, Role};
use modelgate_core::rules::finding::Seen;
use modelgate_core::{Code, Policy};
use serde::Serialize;
use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

/// Worst first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    BannedRan,
    ReservedSubagent,
    ReservedAdvisor,
    Rerouted,
    PinMissed,
    Replayed(Code),
    Fallback,
    Switch,
}

#[derive(Serialize)]
pub struct Finding {
    #[serde(skip)]
    pub kind: Kind,
    pub code: &'static str,
    pub summary: String,
    pub session: String,
    pub agent: Option<String>,
    pub time: Option<Timestamp>,
    pub responses: u64,
    pub tokens: u64,
    pub replayed: bool,
    pub assumes_todays_files: bool,
}

impl Kind {
    /// The hook's row for the same thing, if it has one.
    fn rule(self) -> Option<Code> {
        match self {
            Self::BannedRan => Some(Code::BannedRunning),
            Self::ReservedSubagent => Some(Code::FableRunning),
            Self::Rerouted => Some(Code::Rerouted),
            Self::Replayed(code) => Some(code),
            _ => None,
        }
    }

    pub fn code(self) -> &'static str {
        match self {
            Self::ReservedAdvisor => "MODELPIN_FABLE_ADVISOR",
            Self::PinMissed => "MODELAUDIT_PIN_MISSED",
            Self::Fallback => "MODELAUDIT_FALLBACK",
            Self::Switch => "MODELAUDIT_SWITCHED",
            _ => self.rule().map_or("", Code::name),
        }
    }

    pub fn title(self) -> &'static str {
        match self {
            Self::BannedRan => "a banned model ran",
            Self::ReservedSubagent => "a reserved model ran as a subagent",
            Self::ReservedAdvisor => "a reserved model was the advisor",
            Self::Rerouted => "another model answered than was asked for",
            Self::PinMissed => "a subagent ran on another model than its pin",
            Self::Replayed(_) => "the policy would have stopped a call",
            Self::Fallback => "the client fell back to another model",
            Self::Switch => "the model was switched mid-session",
        }
    }
}

pub fn all(ledger: &Ledger, chosen: Option<&Policy>) -> Vec<Finding> {
    let machine = Machine::for_replay();
    let mut sites = Sites::new(&machine, chosen);
    let mut fallbacks = HashMap::<_, Vec<_>>::new();
    ledger
        .fallbacks
        .iter()
        .for_each(|fallback| fallbacks.entry(fallback.thread).or_default().push(fallback));
    let mut findings = Vec::new();
    for (key, thread, responses) in ledger.by_thread() {
        let site = sites.of(thread);
        let definition =
            thread.agent_type.as_ref().filter(|_| thread.pin.is_none() && thread.skill.is_none());
        let defined_pin = definition
            .and_then(|name| site.catalog.agent(name)?.header.model.as_deref().map(ModelId::new));
        let review = Review {
            ledger,
            thread,
            responses,
            site: &site,
            pin: thread.pin.as_ref().or(defined_pin.as_ref()),
        };
        let assumes = |finding: Finding| Finding {
            assumes_todays_files: finding.kind == Kind::PinMissed && defined_pin.is_some(),
            ..finding
        };
        findings.extend(review.of_models().map(assumes));
        findings.extend(review.of_changes(fallbacks.get(&key).map_or(&[], Vec::as_slice)));
    }
    findings.extend(refusals(ledger));
    findings.sort_by(|a, b| a.rank().cmp(&b.rank()));
    findings
}

impl Finding {
    fn new(kind: Kind, summary: String, thread: &Thread, time: Millis, totals: Totals) -> Self {
        Self {
            kind,
            code: kind.code(),
            summary,
            session: shown(&thread.session),
            agent: thread.agent.as_deref().map(shown),
            time: timestamp(time),
            responses: totals.responses,
            tokens: totals.tokens(),
            replayed: matches!(kind, Kind::Replayed(_)),
            assumes_todays_files: false,
        }
    }

    fn rank(&self) -> impl Ord {
        (self.kind, Reverse(self.tokens), self.time, &self.session, &self.agent, &self.summary)
    }
}

/// A refused Agent call is charged with what its subagent went on to use.
fn refusals(ledger: &Ledger) -> impl Iterator<Item = Finding> {
    let used: HashMap<_, _> = ledger
        .by_thread()
        .filter_map(|(_, thread, responses)| {
            Some((super::ledger::hash(thread.call.as_deref()?), Totals::of(responses)))
        })
        .collect();
    ledger.refusals.iter().filter_map(move |refusal| {
        let totals = used.get(&refusal.call).copied().unwrap_or_default();
        let finding = Finding::new(
            Kind::Replayed(refusal.code),
            refusal.summary.clone(),
            ledger.thread(refusal.thread)?,
            refusal.time,
            totals,
        );
        Some(Finding { assumes_todays_files: refusal.assumes_todays_files, ..finding })
    })
}

struct Review<'a> {
    ledger: &'a Ledger,
    thread: &'a Thread,
    responses: &'a [Response],
    site: &'a Site<'a>,
    /// The call's, or else the definition's.
    pin: Option<&'a ModelId>,
}

/// Like findings of one thread become one, with the first time and the sum of their responses.
#[derive(Default)]
struct Tally(BTreeMap<(Kind, String), (Millis, Totals)>);

impl Tally {
    fn add(&mut self, kind: Kind, summary: String, time: Millis, responses: &[Response]) {
        let (_, totals) = self.0.entry((kind, summary)).or_insert((time, Totals::default()));
        responses.iter().for_each(|response| *totals += response);
    }

    fn findings(self, thread: &Thread) -> impl Iterator<Item = Finding> {
        self.0.into_iter().map(|((kind, summary), (time, totals))| {
            Finding::new(kind, summary, thread, time, totals)
        })
    }
}

impl Review<'_> {
    fn of_models(&self) -> impl Iterator<Item = Finding> {
        let mut tally = Tally::default();
        for run in self
            .responses
            .chunk_by(|a, b| (a.model, a.requested, a.advisor) == (b.model, b.requested, b.advisor))
        {
            let Some(first) = run.first() else { continue };
            // Of two layers with the same objection, the first has the word.
            let objections: BTreeMap<_, _> = self.objections(first).into_iter().rev().collect();
            for (kind, summary) in objections {
                tally.add(kind, summary, first.time, run);
            }
        }
        tally.findings(self.thread)
    }

    fn objections(&self, response: &Response) -> Vec<(Kind, String)> {
        let (thread, model) = (self.thread, |key| self.ledger.model(key));
        let Some(answered) = model(response.model) else { return Vec::new() };
        let who = match (&thread.skill, &thread.agent_type) {
            _ if subagent_id(thread).is_none() => "the main thread".to_owned(),
            (Some(skill), _) => format!("skill {}", shown(skill)),
            (None, Some(agent_type)) => format!("subagent {}", shown(agent_type)),
            (None, None) => "a subagent".to_owned(),
        };
        let requested = model(response.requested).cloned();
        let reply = Reply { answered: answered.clone(), requested, skill: None };
        let summary = |finding: modelgate_core::Finding| match finding.seen {
            Seen::Banned { ban, .. } => {
                (Kind::BannedRan, format!("{who} ran on {answered}, which {ban}"))
            }
            Seen::Rerouted { requested, .. } => {
                (Kind::Rerouted, format!("{who} asked for {requested} and got {answered}"))
            }
            _ => (Kind::ReservedSubagent, format!("{who} ran on {answered}")),
        };
        let mut found: Vec<_> = self.site.review(thread, reply).into_iter().map(summary).collect();
        let policy = &self.site.policy;
        if let Some(advisor) = model(response.advisor) {
            let had = format!("{who} had the advisor {advisor}");
            let is_banned = policy
                .layers()
                .iter()
                .any(|it| it.ban(advisor, Role::Subagent) == Some(Ban::Listed));
            found.extend(is_banned.then(|| (Kind::BannedRan, format!("{had}, which is banned"))));
            found.extend(policy.reserves(advisor).then_some((Kind::ReservedAdvisor, had)));
        }
        let missed =
            self.pin.filter(|pin| policy.layers().iter().any(|it| it.tells_apart(pin, answered)));
        found.extend(missed.map(|pin| {
            (Kind::PinMissed, format!("{who} was pinned to {pin} and ran on {answered}"))
        }));
        found
    }

    /// A change in what was asked for. A fallback notice explains one, and so the return from it.
    fn of_changes(&self, fallbacks: &[&super::ledger::Fallback]) -> impl Iterator<Item = Finding> {
        let asked = |response: &Response| -> ModelKey {
            if response.requested == NO_MODEL { response.model } else { response.requested }
        };
        let same = |a: &ModelId, b: &ModelId| {
            a.same_as(b) || a.model().zip(b.model()).is_some_and(|(a, b)| !a.differs_from(b))
        };
        let mut tally = Tally::default();
        let describe = |from: &ModelId, to: &ModelId| format!("from {from} to {to}");
        fallbacks
            .iter()
            .for_each(|it| tally.add(Kind::Fallback, describe(&it.from, &it.to), it.time, &[]));
        let mut previous: Option<&ModelId> = None;
        for run in self.responses.chunk_by(|a, b| asked(a) == asked(b)) {
            let Some((first, now)) =
                run.first().and_then(|first| Some((first, self.ledger.model(asked(first))?)))
            else {
                continue;
            };
            let before = previous.replace(now);
            if let Some(it) = fallbacks
                .iter()
                .find(|it| same(&it.to, now) && before.is_none_or(|before| same(&it.from, before)))
            {
                tally.add(Kind::Fallback, describe(&it.from, &it.to), first.time, run);
            } else if let Some(before) = before.filter(|before| !same(before, now))
                && !fallbacks.iter().any(|it| same(&it.to, before) && same(&it.from, now))
                // The sidechains of client 1.0 are many subagents under no id.
                && self.thread.agent.as_deref() != Some("")
            {
                tally.add(Kind::Switch, describe(before, now), first.time, run);
            }
        }
        tally.findings(self.thread)
    }
}

//! Findings on the models that answered.

use super::{Findings, History, Kind, Outcome, who};
use crate::audit::ledger::{Millis, Response, Totals, Track};
use crate::audit::replay::{Site, Sites};
use modelgate_core::model::ModelId;
use modelgate_core::policy::{Ban, Role};
use modelgate_core::rules::finding::Seen;
use modelgate_core::{Policy, Verdict};
use std::collections::BTreeMap;

type Objection = (Outcome, Kind, String);

struct Review<'a> {
    track: Track<'a>,
    site: &'a Site<'a>,
    /// The call's, or else the definition's, unless the agent was not meant to get it.
    pin: Option<ModelId>,
    /// Whether the user let this agent use a reserved model.
    is_allowed: bool,
}

pub(super) fn review<'a>(history: &History<'a>, sites: &mut Sites, findings: &mut Findings<'a>) {
    for track in history.ledger.tracks() {
        let (thread, site) = (track.thread, sites.of(track.thread));
        let defined_pin = site.defined_pin(thread);
        let pin_is_todays = defined_pin.is_some();
        let pin = thread.pin.as_deref().map(ModelId::new).or(defined_pin);
        let pin =
            pin.filter(|pin| !history.logged.was_moved(&track) && !refuses(&site.policy, pin));
        let review =
            Review { track, site: &site, pin, is_allowed: history.logged.was_allowed(&track) };

        // Like findings of one thread become one, with the first time and the sum of their responses.
        let mut tally = BTreeMap::<Objection, (Millis, Totals)>::new();
        for run in
            [track.own(), track.advice()].iter().flat_map(|it| it.chunk_by(Response::is_like))
        {
            let Some(first) = run.first() else { continue };
            let objections = review.objections(first);
            if objections.iter().any(|(outcome, ..)| *outcome == Outcome::Leaked) {
                *findings.leaks.entry(track.key).or_default() += Totals::of(run).cost;
            }
            for objection in objections {
                let (_, used) = tally.entry(objection).or_insert((first.time, Totals::default()));
                run.iter().for_each(|response| *used += response);
            }
        }
        if let Some((objection, time)) = review.idle_advisor() {
            tally.insert(objection, (time, Totals::default()));
        }
        for ((outcome, kind, summary), (time, used)) in tally {
            let assumes = kind == Kind::PinMissed && pin_is_todays;
            findings.add((outcome, kind, &summary), thread, time, used, assumes);
        }
    }
}

fn refuses(policy: &Policy, pin: &ModelId) -> bool {
    policy.reserves(pin) || policy.ban(pin, Role::Subagent).is_some()
}

impl Review<'_> {
    /// At most one of each kind, the gravest.
    fn objections(&self, response: &Response) -> Vec<Objection> {
        let mut found = if response.is_advice() {
            self.of_advisor(&response.served.model, Outcome::Leaked, "consulted")
        } else {
            self.of_model(response)
        };
        found.sort_by_key(|(outcome, kind, _)| (*kind, *outcome));
        found.dedup_by_key(|(_, kind, _)| *kind);
        found
    }

    fn of_model(&self, response: &Response) -> Vec<Objection> {
        let (thread, policy, model) =
            (self.track.thread, &self.site.policy, &response.served.model);
        let objection = |finding: modelgate_core::Finding| {
            let (who, outcome) = (who(thread), Outcome::leaked_if(finding.verdict >= Verdict::Ask));
            match finding.seen {
                Seen::Banned { ban, .. } => {
                    (outcome, Kind::BannedRan, format!("{who} ran on {model}, which {ban}"))
                }
                Seen::Rerouted { requested, .. } => (
                    outcome,
                    Kind::Rerouted,
                    format!("{who} asked for {requested} and got {model}"),
                ),
                _ if self.is_allowed => {
                    let summary = format!("{who} ran on {model}, as the user allowed");
                    (Outcome::Noted, Kind::ReservedSubagent, summary)
                }
                _ => (outcome, Kind::ReservedSubagent, format!("{who} ran on {model}")),
            }
        };
        let is_missed =
            |pin: &&ModelId| policy.layers().iter().any(|it| it.tells_apart(pin, model));
        let missed = self.pin.as_ref().filter(is_missed).map(|pin| {
            let summary = format!("{} was pinned to {pin} and ran on {model}", who(thread));
            (Outcome::Noted, Kind::PinMissed, summary)
        });
        self.site
            .review(policy, thread, response)
            .into_iter()
            .map(objection)
            .chain(missed)
            .collect()
    }

    /// The advisor fires no hook, so the hook has no rule for it.
    fn of_advisor(&self, advisor: &ModelId, outcome: Outcome, verb: &str) -> Vec<Objection> {
        let policy = &self.site.policy;
        let said = || format!("{} {verb} the advisor {advisor}", who(self.track.thread));
        let mut bans = policy.layers().iter().map(|layer| layer.ban(advisor, Role::Subagent));
        let banned = bans
            .any(|ban| ban == Some(Ban::Listed))
            .then(|| (outcome, Kind::BannedRan, format!("{}, which is banned", said())));
        let reserved = policy.reserves(advisor).then(|| (outcome, Kind::ReservedAdvisor, said()));
        banned.into_iter().chain(reserved).collect()
    }

    /// An advisor that was on offer and never consulted has cost nothing yet.
    fn idle_advisor(&self) -> Option<(Objection, Millis)> {
        let own = Some(self.track.own()).filter(|_| self.track.advice().is_empty())?;
        own.chunk_by(Response::is_like).filter_map(<[_]>::first).find_map(|response| {
            let advisor = response.served.advisor.as_ref()?;
            let objections = self.of_advisor(advisor, Outcome::Noted, "had, but never consulted,");
            Some((objections.into_iter().next()?, response.time))
        })
    }
}

//! Findings on what today's policy would not have let start. What really ran beats a prediction.

use super::{Findings, History, Kind, Outcome};
use crate::audit::ledger::{Refusal, Thread, ThreadKey, Totals, Track};
use crate::audit::replay::Sites;
use crate::screen::count;
use modelgate_core::model::ModelId;
use modelgate_core::{Code, Policy};
use std::collections::{HashMap, HashSet};

pub(super) fn review_refusals<'a>(
    history: &History<'a>,
    sites: &mut Sites,
    findings: &mut Findings<'a>,
) {
    let (ledger, agents) = (history.ledger, Agents::of(history));
    let stopped: HashSet<_> = history.confirmed_stops().map(|stop| stop.id).collect();
    for refusal in ledger.refusals.iter().filter(|refusal| !stopped.contains(&refusal.call)) {
        let Some(thread) = ledger.thread(refusal.thread) else { continue };
        let result = ledger.results.get(&refusal.call);
        let was_asked = history.logged.was_asked(refusal.call);
        let mut started = agents.started_by(refusal, thread);
        let is_spawn = ledger.spawn_calls.contains_key(&refusal.call);
        if started.is_empty() && result.is_some_and(|it| it.is_denial || (is_spawn && it.is_error))
        {
            if was_asked {
                let declined = "a call was put to the user, and did not run";
                let finding = (Outcome::Stopped, Kind::Stopped(refusal.code), declined);
                findings.add(finding, thread, refusal.time, Totals::default(), false);
            }
            continue;
        }
        // Older clients do not mark a denial, so it looks like any other error.
        if started.is_empty() && result.is_none_or(|it| it.is_error && !it.has_exit_code) {
            let finding = (Outcome::Noted, Kind::Unconfirmed(refusal.code), &*refusal.summary);
            findings.add(
                finding,
                thread,
                refusal.time,
                Totals::default(),
                refusal.assumes_todays_files,
            );
            continue;
        }
        if let Some(predicted) = refusal.predicted.as_deref().map(ModelId::new) {
            let site = sites.of(thread);
            let fits = |model: &ModelId| is_same(&site.policy, &predicted, model);
            let resolved = result.and_then(|result| result.resolved.as_deref()).map(ModelId::new);
            let is_unknown = started.is_empty() && resolved.as_ref().is_none_or(fits);
            started.retain(|agent| agent.own().iter().any(|response| fits(&response.served.model)));
            let is_borne_out = started.iter().any(|it| !history.logged.was_allowed(it));
            if !is_unknown && !is_borne_out {
                continue;
            }
        }
        let (outcome, summary) = if was_asked {
            (Outcome::Noted, "a call was put to the user, who let it run")
        } else if refusal.code == Code::Limit {
            // That says nothing about the model that it ran.
            (Outcome::Noted, &*refusal.summary)
        } else {
            findings.leak_whole(&started);
            (Outcome::Leaked, &*refusal.summary)
        };
        let used = Totals::of(started.iter().flat_map(|agent| agent.responses));
        let finding = (outcome, Kind::Replayed(refusal.code), summary);
        findings.add(finding, thread, refusal.time, used, refusal.assumes_todays_files);
    }
}

pub(super) fn review_budgets<'a>(
    history: &History<'a>,
    sites: &mut Sites,
    findings: &mut Findings<'a>,
) {
    for fan_out in history.fan_outs {
        let Some(main) = fan_out.agents.first().and_then(|it| history.ledger.main_of(it.thread))
        else {
            continue;
        };
        let (site, approvals) = (sites.of(main), history.logged.budget_approvals(fan_out));
        let beyond @ [first, ..] = site.over_budget(&site.policy, fan_out, approvals) else {
            continue;
        };
        let summary = format!(
            "one prompt started {}, and {} would not have started",
            count(fan_out.agents.len(), "agent"),
            beyond.len()
        );
        findings.leak_whole(beyond);
        let used = Totals::of(beyond.iter().flat_map(|agent| agent.responses));
        findings.add(
            (Outcome::Leaked, Kind::OverBudget, &summary),
            main,
            first.start(),
            used,
            false,
        );
    }
}

fn is_same(policy: &Policy, predicted: &ModelId, ran: &ModelId) -> bool {
    !policy.layers().iter().any(|layer| layer.tells_apart(predicted, ran))
}

/// Finds the agents that a refused call started.
struct Agents<'h, 'a> {
    history: &'h History<'a>,
    by_call: HashMap<u64, Vec<ThreadKey>>,
    /// By session, those that nothing ties to a call, as in clients before 2.0.
    untied: HashMap<&'a str, Vec<ThreadKey>>,
}

impl<'h, 'a> Agents<'h, 'a> {
    fn of(history: &'h History<'a>) -> Self {
        let refused: HashSet<_> = history.ledger.refusals.iter().map(|it| it.call).collect();
        let mut agents = Self { history, by_call: HashMap::new(), untied: HashMap::new() };
        for (key, thread) in (0..).zip(&history.ledger.threads) {
            match thread.call {
                Some(call) if refused.contains(&call) => {
                    agents.by_call.entry(call).or_default().push(key)
                }
                None if thread.subagent().is_some() => {
                    agents.untied.entry(&thread.session).or_default().push(key)
                }
                _ => {}
            }
        }
        agents
    }

    fn started_by(&self, refusal: &Refusal, caller: &Thread) -> Vec<Track<'a>> {
        let ledger = self.history.ledger;
        let tracks = |keys: &[ThreadKey]| {
            keys.iter().filter_map(|key| ledger.track(*key)).collect::<Vec<_>>()
        };
        if let Some(keys) = self.by_call.get(&refusal.call) {
            return tracks(keys);
        }
        let result = ledger.results.get(&refusal.call).filter(|_| refusal.predicted.is_some());
        let Some((result, untied)) = result.zip(self.untied.get(&*caller.session)) else {
            return Vec::new();
        };
        // What such agents did while the call was open is the best evidence there is.
        let during_call = |track: Track<'a>| {
            let own = track.own();
            let start = own.partition_point(|response| response.time < refusal.time);
            let end = own.partition_point(|response| response.time <= result.time);
            Some(Track { responses: own.get(start..end).filter(|it| !it.is_empty())?, ..track })
        };
        tracks(untied).into_iter().filter_map(during_call).collect()
    }
}

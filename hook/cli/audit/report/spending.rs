//! Where the money went: by model, and by session.

use super::{Project, session_id};
use crate::audit::fan_out::FanOut;
use crate::audit::ledger::{Ledger, Millis, NO_TIME, Thread, Totals, timestamp};
use crate::screen::count;
use jiff::Timestamp;
use modelgate_core::host::text::shown;
use modelgate_core::model::price::Cost;
use serde::Serialize;
use std::cmp::Reverse;
use std::collections::HashMap;

#[derive(Clone, Copy, Default, Serialize)]
pub struct Use {
    #[serde(flatten)]
    pub all: Totals,
    pub main_thread: Totals,
    pub subagents: Totals,
}

#[derive(Serialize)]
pub struct ModelUse<'a> {
    pub model: &'a str,
    #[serde(flatten)]
    pub used: Use,
}

#[derive(Serialize)]
pub struct SessionUse<'a> {
    session: &'a str,
    pub project: Project<'a>,
    /// Its first response.
    pub time: Option<Timestamp>,
    #[serde(rename = "usd")]
    pub cost: Cost,
    #[serde(rename = "subagents_usd")]
    pub subagents: Cost,
    largest_fan_out: Option<LargestFanOut>,
}

#[derive(Serialize)]
struct LargestFanOut {
    agents: usize,
    #[serde(rename = "usd")]
    cost: Cost,
    /// The model that most of that went to.
    model: String,
}

/// The total, and then each model, the costliest first.
pub fn by_model(ledger: &Ledger) -> (Use, Vec<ModelUse<'_>>) {
    let (mut total, mut by_model) = (Use::default(), HashMap::<_, Use>::new());
    for track in ledger.tracks() {
        for run in track.responses.chunk_by(|a, b| a.is_like(b)) {
            let Some(first) = run.first() else { continue };
            let totals = Totals::of(run);
            for used in [&mut total, by_model.entry(first.served.model.as_str()).or_default()] {
                used.all += totals;
                *if track.thread.agent.is_some() {
                    &mut used.subagents
                } else {
                    &mut used.main_thread
                } += totals;
            }
        }
    }
    let mut models: Vec<_> =
        by_model.into_iter().map(|(model, used)| ModelUse { model, used }).collect();
    models.sort_by_key(|it| (Reverse(it.used.all.weight()), it.model));
    (total, models)
}

struct Sum<'a> {
    any_thread: &'a Thread,
    start: Option<Millis>,
    cost: Cost,
    subagents: Cost,
    tokens: u64,
}

/// How many sessions have a response, and the `most` costliest of them.
pub fn by_session<'a>(
    ledger: &'a Ledger,
    fan_outs: &[FanOut],
    most: usize,
) -> (usize, Vec<SessionUse<'a>>) {
    let mut sums = HashMap::new();
    for track in ledger.tracks() {
        let (any_thread, used, nothing) =
            (track.thread, Totals::of(track.responses), Cost::default());
        let empty = Sum { any_thread, start: None, cost: nothing, subagents: nothing, tokens: 0 };
        let sum = sums.entry(&*any_thread.session).or_insert(empty);
        sum.start = sum.start.into_iter().chain([track.start()]).filter(|it| *it != NO_TIME).min();
        sum.cost += used.cost;
        sum.tokens += used.tokens();
        if any_thread.agent.is_some() {
            sum.subagents += used.cost;
        }
    }
    let mut sessions: Vec<_> = sums.iter().collect();
    sessions.sort_unstable_by_key(|(id, sum)| (Reverse((sum.cost, sum.tokens)), *id));
    let listed = sessions.into_iter().take(most).map(|(session, sum)| SessionUse {
        session,
        project: Project::of(ledger, sum.any_thread),
        time: sum.start.and_then(timestamp),
        cost: sum.cost,
        subagents: sum.subagents,
        largest_fan_out: largest_fan_out(fan_outs, session),
    });
    (sums.len(), listed.collect())
}

/// `fan_outs` are in the order of their sessions.
fn largest_fan_out(fan_outs: &[FanOut], session: &str) -> Option<LargestFanOut> {
    let later = fan_outs.get(fan_outs.partition_point(|it| it.session < session)..)?;
    let its = later.iter().take_while(|it| it.session == session);
    let largest = its.max_by_key(|it| (it.agents.len(), Totals::of(it.responses()).weight()))?;
    let mut by_model = HashMap::<_, Totals>::new();
    largest.responses().for_each(|it| *by_model.entry(it.served.model.as_str()).or_default() += it);
    let (model, _) = by_model.into_iter().max_by_key(|(model, used)| (used.weight(), *model))?;
    let cost = Totals::of(largest.responses()).cost;
    Some(LargestFanOut { agents: largest.agents.len(), cost, model: shown(model) })
}

impl SessionUse<'_> {
    pub fn id(&self) -> String {
        session_id(self.session)
    }

    pub fn date(&self) -> String {
        self.time.map(super::date).unwrap_or_default()
    }

    pub fn fan_out(&self) -> Option<String> {
        let LargestFanOut { agents, cost, model } = self.largest_fan_out.as_ref()?;
        Some(format!("{}, {cost}, mostly {model}", count(*agents, "agent")))
    }
}

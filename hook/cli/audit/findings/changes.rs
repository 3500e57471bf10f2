//! Findings on a change in what a thread asked for.

use super::{Findings, Kind, Outcome};
use crate::audit::ledger::{Fallback, Ledger, Millis, Response, Totals, Track};
use modelgate_core::model::ModelId;
use std::collections::{BTreeMap, HashMap};

pub(super) fn review<'a>(ledger: &'a Ledger, findings: &mut Findings<'a>) {
    let mut fallbacks = HashMap::<_, Vec<_>>::new();
    ledger.fallbacks.iter().for_each(|it| fallbacks.entry(it.thread).or_default().push(it));
    for track in ledger.tracks() {
        let fallbacks = fallbacks.get(&track.key).map_or(&[][..], Vec::as_slice);
        for ((kind, summary), (time, used)) in changes(track, fallbacks) {
            findings.add((Outcome::Noted, kind, &summary), track.thread, time, used, false);
        }
    }
}

/// Each change once, with its first time and all that ran after it.
/// A fallback notice explains a change, and so the return from it.
fn changes(track: Track, fallbacks: &[&Fallback]) -> BTreeMap<(Kind, String), (Millis, Totals)> {
    let mut tally = BTreeMap::new();
    let mut add = |kind, from: &ModelId, to: &ModelId, time, run: &[Response]| {
        let change = (kind, format!("from {from} to {to}"));
        let (_, used) = tally.entry(change).or_insert((time, Totals::default()));
        run.iter().for_each(|response| *used += response);
    };
    fallbacks.iter().for_each(|it| add(Kind::Fallback, &it.from, &it.to, it.time, &[]));
    let mut previous: Option<&ModelId> = None;
    for run in track.own().chunk_by(|a, b| a.is_like(b) || a.served.asked() == b.served.asked()) {
        let Some(first) = run.first() else { continue };
        let now = first.served.asked();
        let before = previous.replace(now);
        let explains = |it: &&&Fallback| {
            same(&it.to, now) && before.is_none_or(|before| same(&it.from, before))
        };
        if let Some(it) = fallbacks.iter().find(explains) {
            add(Kind::Fallback, &it.from, &it.to, first.time, run);
        } else if let Some(before) = before.filter(|before| !same(before, now))
            && !fallbacks.iter().any(|it| same(&it.to, before) && same(&it.from, now))
            // The sidechains of client 1.0 are many subagents under no id.
            && track.thread.agent.as_deref() != Some("")
        {
            add(Kind::Switch, before, now, first.time, run);
        }
    }
    tally
}

fn same(a: &ModelId, b: &ModelId) -> bool {
    a.same_as(b) || a.model().zip(b.model()).is_some_and(|(a, b)| !a.differs_from(b))
}

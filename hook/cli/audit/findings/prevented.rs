//! What modelgate stopped or moved at the time.

use super::{Findings, History, Kind, Outcome, who};
use crate::audit::ledger::{Stop, Stopped, Thread, Totals, Track};
use crate::audit::logged::{SLACK, thread_of};
use modelgate_core::Verdict;
use modelgate_core::decision::log::Record;
use modelgate_core::host::text::shown;
use std::collections::HashMap;

impl<'a> History<'a> {
    /// A tool's output can quote a code, so the code alone proves nothing.
    pub(super) fn confirmed_stops(&self) -> impl Iterator<Item = &'a Stop> {
        let is_logged = |stop: &Stop| {
            let thread = self.ledger.thread(stop.thread)?;
            self.logged
                .verdict(thread, stop.code, stop.time, stop.time)
                .filter(|it| *it >= Verdict::Ask)
        };
        self.ledger.stops.iter().filter(move |stop| match stop.of {
            Stopped::Request(_) | Stopped::Call { is_denial: true } => true,
            // The client itself words the errors of the tools that start agents.
            Stopped::Call { is_denial: false } => {
                self.ledger.spawn_calls.contains_key(&stop.id) || is_logged(stop).is_some()
            }
        })
    }

    /// The thread that a record is about, or else its session's, unless the filters leave it out.
    fn place_of(&self, record: &Record) -> Option<&'a Thread> {
        let main = || self.ledger.find_thread(record.session.as_deref()?, None);
        let key = thread_of(record, self.ledger).or_else(main)?;
        self.ledger.thread(key).filter(|_| Some(record.time) >= self.since)
    }
}

pub(super) fn stops<'a>(history: &History<'a>, findings: &mut Findings<'a>) {
    let mut add = |code, summary: String, thread, time| {
        let finding = (Outcome::Stopped, Kind::Stopped(code), &*summary);
        findings.add(finding, thread, time, Totals::default(), false);
    };
    let mut times = HashMap::<_, Vec<_>>::new();
    for stop in history.confirmed_stops() {
        let Some(thread) = history.ledger.thread(stop.thread) else { continue };
        let summary = match &stop.of {
            Stopped::Request(model) => unsent_request(thread, model),
            Stopped::Call { .. } => blocked_call(thread),
        };
        add(stop.code, summary, thread, stop.time);
        times.entry(&thread.session).or_default().push(stop.time);
    }
    // Some refusals, such as that of a workflow's agent, leave no line in a transcript.
    for record in history.logged.records().filter(|record| record.verdict == Verdict::Block) {
        let Some((thread, code)) = history.place_of(record).zip(record.codes.first()) else {
            continue;
        };
        let (time, known) =
            (record.time.as_millisecond(), times.entry(&thread.session).or_default());
        let distances = known.iter().map(|it| it.abs_diff(time)).enumerate();
        match distances.min_by_key(|(_, distance)| *distance) {
            Some((at, distance)) if distance <= SLACK.unsigned_abs() => drop(known.swap_remove(at)),
            _ => add(*code, logged_refusal(record, thread), thread, time),
        }
    }
}

pub(super) fn moves<'a>(history: &History<'a>, findings: &mut Findings<'a>) {
    for (record, agent) in &history.logged.moves {
        let Some(place) = history.place_of(record) else { continue };
        let thread = agent.map_or(place, |agent| agent.thread);
        let subject = agent.map_or("an agent".to_owned(), |agent| who(agent.thread));
        let ran_on = agent.and_then(|agent| agent.own().first()).map(|it| it.served.model.as_str());
        let [from, to] =
            [(" from", record.model.as_deref()), (" to", ran_on.or(record.moved_to.as_deref()))]
                .map(|(word, model)| {
                    model.map(|it| format!("{word} {}", shown(it))).unwrap_or_default()
                });
        let summary = format!("{subject} was moved{from}{to}");
        let used = Totals::of(agent.iter().flat_map(Track::own));
        findings.add(
            (Outcome::Moved, Kind::Moved, &summary),
            thread,
            record.time.as_millisecond(),
            used,
            false,
        );
    }
}

fn unsent_request(thread: &Thread, model: &str) -> String {
    format!("a request of {} to {} was not sent", who(thread), shown(model))
}

fn blocked_call(thread: &Thread) -> String {
    format!("a call of {} was blocked", who(thread))
}

fn logged_refusal(record: &Record, thread: &Thread) -> String {
    match record.event.as_deref().unwrap_or_default() {
        _ if record.is_refused_request() => {
            unsent_request(thread, record.model.as_deref().unwrap_or_default())
        }
        "PreToolUse" | "turn.response" => blocked_call(thread),
        "agent.spawn" => "an agent was not started".to_owned(),
        event => format!("a {} event was refused", shown(event)),
    }
}

//! What the decision log adds to the transcripts: moves, questions and allowances.

use super::fan_out::FanOut;
use super::ledger::{Ledger, Millis, Refusal, Thread, ThreadKey, Track};
use modelgate_core::decision::log::Record;
use modelgate_core::{Code, Verdict};
use std::collections::{HashMap, HashSet};

/// How far apart the client and the hook may date one event.
pub const SLACK: Millis = 60_000;

pub struct Logged<'a> {
    ledger: &'a Ledger,
    /// Oldest first.
    by_session: HashMap<&'a str, Vec<&'a Record>>,
    /// Each move, with its agent if that is known.
    pub moves: Vec<(&'a Record, Option<Track<'a>>)>,
    moved: HashSet<ThreadKey>,
    allowed: HashSet<ThreadKey>,
    /// The refused calls that were put to the user.
    asked: HashSet<u64>,
}

impl<'a> Logged<'a> {
    pub fn new(records: &'a [Record], ledger: &'a Ledger) -> Self {
        let mut by_session = HashMap::<_, Vec<_>>::new();
        for record in records {
            by_session
                .entry(record.session.as_deref().unwrap_or_default())
                .or_default()
                .push(record);
        }
        // Hooks that run at once write in any order.
        by_session.values_mut().for_each(|records| records.sort_by_key(|record| record.time));
        let under_allowance =
            records.iter().filter(|it| it.agent.is_some() && !it.allowed.is_empty());
        let allowed = under_allowance.filter_map(|record| thread_of(record, ledger)).collect();
        let moves = moves(&by_session, ledger);
        let moved = moves.iter().filter_map(|(_, agent)| Some(agent.as_ref()?.key)).collect();
        let mut logged = Self { ledger, by_session, moves, moved, allowed, asked: HashSet::new() };
        let asked = ledger.refusals.iter().filter(|it| logged.verdict_on(it) == Some(Verdict::Ask));
        logged.asked = asked.map(|refusal| refusal.call).collect();
        logged
    }

    pub fn records(&self) -> impl Iterator<Item = &'a Record> {
        self.by_session.values().flatten().copied()
    }

    /// The verdict that the hook gave one of the thread's calls under `code` between two times.
    pub fn verdict(
        &self,
        thread: &Thread,
        code: Code,
        from: Millis,
        to: Millis,
    ) -> Option<Verdict> {
        let records = self.by_session.get(&*thread.session)?;
        let start =
            records.partition_point(|it| it.time.as_millisecond() < from.saturating_sub(SLACK));
        let in_time =
            records.get(start..)?.iter().take_while(|it| it.time.as_millisecond() <= to + SLACK);
        let its = in_time
            .filter(|it| it.codes.contains(&code) && it.agent.as_deref() == thread.subagent());
        its.map(|record| record.verdict).max()
    }

    /// How often the user let the prompt go past `[budget] agents`.
    pub fn budget_approvals(&self, fan_out: &FanOut) -> usize {
        let records = self.by_session.get(fan_out.session).into_iter().flatten();
        records
            .filter(|it| it.approved.contains(&Code::BudgetAgents))
            .filter(|it| fan_out.span.contains(&it.time.as_millisecond()))
            .count()
    }

    pub fn was_asked(&self, call: u64) -> bool {
        self.asked.contains(&call)
    }

    pub fn was_moved(&self, agent: &Track) -> bool {
        self.moved.contains(&agent.key)
    }

    /// Whether the user let the agent use a reserved model, by an allowance or by a yes to its call.
    pub fn was_allowed(&self, agent: &Track) -> bool {
        self.allowed.contains(&agent.key)
            || agent.thread.call.is_some_and(|call| self.was_asked(call))
    }

    fn verdict_on(&self, refusal: &Refusal) -> Option<Verdict> {
        let end = self.ledger.results.get(&refusal.call).map_or(refusal.time, |result| result.time);
        self.verdict(self.ledger.thread(refusal.thread)?, refusal.code, refusal.time, end)
    }
}

/// The thread that a record names, if the audit has read it.
pub fn thread_of(record: &Record, ledger: &Ledger) -> Option<ThreadKey> {
    ledger.find_thread(record.session.as_deref()?, record.agent.as_deref())
}

/// An agent that is moved before it starts has no id yet, and the client notes the new model as
/// its pin. Such a record is taken to be about the next agent with a pin that its call did not give.
fn moves<'a>(
    by_session: &HashMap<&str, Vec<&'a Record>>,
    ledger: &'a Ledger,
) -> Vec<(&'a Record, Option<Track<'a>>)> {
    let is_pinned_since = |agent: &Thread| {
        let call = agent.call.and_then(|call| ledger.spawn_calls.get(&call));
        agent.pin.is_some() && agent.skill.is_none() && call.is_none_or(|call| call.pin.is_none())
    };
    let mut candidates = HashMap::<_, Vec<_>>::new();
    for agent in ledger.tracks().filter(|it| is_pinned_since(it.thread)) {
        if by_session.contains_key(&*agent.thread.session) {
            candidates.entry(&*agent.thread.session).or_default().push(agent);
        }
    }
    let mut moves = Vec::new();
    for (session, records) in by_session {
        let mut agents = candidates.remove(session).unwrap_or_default();
        agents.sort_by_key(|agent| (agent.start(), &agent.thread.agent));
        let is_move = |it: &&&Record| it.moved_to.is_some() || it.codes.contains(&Code::AutoPinned);
        for record in records.iter().filter(is_move) {
            let is_its = |agent: &Track| {
                agent.start() >= record.time.as_millisecond()
                    && record
                        .moved_to
                        .as_deref()
                        .is_none_or(|to| agent.thread.pin.as_deref() == Some(to))
            };
            // Without `moved_to` it is the hook's rewriting of a call, and `agent` is the caller.
            let agent = if record.agent.is_some() && record.moved_to.is_some() {
                thread_of(record, ledger).and_then(|key| ledger.track(key))
            } else {
                agents.iter().position(is_its).map(|at| agents.remove(at))
            };
            moves.push((*record, agent));
        }
    }
    moves
}

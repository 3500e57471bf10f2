//! What in the ledger deserves a look.

mod calls;
mod changes;
mod kind;
mod prevented;
mod responses;

pub use kind::{Kind, Outcome};

use super::fan_out::FanOut;
use super::ledger::{Ledger, Millis, Name, Names, Thread, ThreadKey, Totals, Track};
use super::logged::Logged;
use super::replay::Sites;
use modelgate_core::host::text::shown;
use modelgate_core::model::price::Cost;
use std::collections::HashMap;

pub struct Finding<'a> {
    pub outcome: Outcome,
    pub kind: Kind,
    pub summary: Name,
    pub thread: &'a Thread,
    pub time: Millis,
    pub responses: u64,
    pub tokens: u64,
    pub cost: Cost,
    pub assumes_todays_files: bool,
}

#[derive(Default)]
pub struct Findings<'a> {
    all: Vec<Finding<'a>>,
    /// What leaked in each thread. Two findings can be about one response, and this has it once.
    leaks: HashMap<ThreadKey, Cost>,
    summaries: Names,
}

/// Everything that a finding can rest on.
pub struct History<'a> {
    pub ledger: &'a Ledger,
    pub logged: &'a Logged<'a>,
    pub fan_outs: &'a [FanOut<'a>],
    pub since: Option<jiff::Timestamp>,
}

impl<'a> Findings<'a> {
    pub fn of(history: &History<'a>, sites: &mut Sites) -> Self {
        let mut findings = Self::default();
        responses::review(history, sites, &mut findings);
        changes::review(history.ledger, &mut findings);
        calls::review_refusals(history, sites, &mut findings);
        calls::review_budgets(history, sites, &mut findings);
        prevented::stops(history, &mut findings);
        prevented::moves(history, &mut findings);
        findings
    }

    pub fn leaked(&self) -> Cost {
        self.leaks.values().copied().sum()
    }

    pub fn into_all(self) -> Vec<Finding<'a>> {
        self.all
    }

    fn add(
        &mut self,
        (outcome, kind, summary): (Outcome, Kind, &str),
        thread: &'a Thread,
        time: Millis,
        used: Totals,
        assumes_todays_files: bool,
    ) {
        let summary = self.summaries.get(summary);
        let (responses, tokens, cost) = (used.responses, used.tokens(), used.cost);
        let finding = Finding {
            outcome,
            kind,
            summary,
            thread,
            time,
            responses,
            tokens,
            cost,
            assumes_todays_files,
        };
        self.all.push(finding);
    }

    /// Agents that should not have started leak all that they use.
    fn leak_whole(&mut self, agents: &[Track]) {
        for agent in agents {
            let leak = self.leaks.entry(agent.key).or_default();
            *leak = Totals::of(agent.responses).cost.max(*leak);
        }
    }
}

/// The thread, as the subject of a sentence.
fn who(thread: &Thread) -> String {
    match (&thread.skill, &thread.agent_type) {
        _ if thread.subagent().is_none() => "the main thread".to_owned(),
        (Some(skill), _) => format!("skill {}", shown(skill)),
        (None, Some(agent_type)) => format!("subagent {}", shown(agent_type)),
        (None, None) => "a subagent".to_owned(),
    }
}

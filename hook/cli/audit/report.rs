//! What an audit has to show. `--json` prints exactly this.

use super::findings::Finding;
use super::ledger::{Ledger, Totals};
use super::timeline::{self, Node};
use crate::screen::count;
use serde::Serialize;
use std::cmp::Reverse;
use std::collections::HashMap;

pub const ASSUMPTIONS: &str = "Replayed calls are judged with today's seat and variables. \
* marks findings that assume today's agent definitions, skills or workflow files.";

#[derive(Serialize)]
pub struct Report {
    /// The most used first.
    pub models: Vec<ModelUse>,
    pub findings: Vec<Finding>,
    pub sessions: usize,
    pub files: usize,
    pub damaged_lines: usize,
    pub unreadable_files: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub timeline: Option<Vec<Node>>,
}

#[derive(Default, Serialize)]
pub struct ModelUse {
    pub model: String,
    #[serde(flatten)]
    pub all: Totals,
    pub main_thread: Totals,
    pub subagents: Totals,
}

impl Report {
    pub fn new(ledger: &Ledger, findings: Vec<Finding>, with_timeline: bool) -> Self {
        let mut by_model = HashMap::<_, ModelUse>::new();
        for (_, thread, responses) in ledger.by_thread() {
            for response in responses {
                let used = by_model.entry(response.model).or_default();
                used.all += response;
                *(if thread.agent.is_some() {
                    &mut used.subagents
                } else {
                    &mut used.main_thread
                }) += response;
            }
        }
        let named = by_model.into_iter().filter_map(|(key, used)| {
            Some(ModelUse { model: ledger.model(key)?.as_str().to_owned(), ..used })
        });
        let mut models: Vec<_> = named.collect();
        models.sort_by_cached_key(|used| (Reverse(used.all.tokens()), used.model.clone()));
        let mut unreadable_files = ledger.unreadable.clone();
        unreadable_files.sort();
        unreadable_files.dedup();
        Self {
            models,
            findings,
            sessions: ledger.sessions().len(),
            files: ledger.born.len(),
            damaged_lines: ledger.damaged_lines,
            unreadable_files,
            timeline: with_timeline.then(|| timeline::tree(ledger)),
        }
    }

    pub fn headline(&self) -> String {
        let (responses, tokens) = self
            .models
            .iter()
            .fold((0, 0), |(r, t), used| (r + used.all.responses, t + used.all.tokens()));
        format!(
            "{} and {} tokens in {}",
            count(responses as usize, "response"),
            short(tokens),
            count(self.sessions, "session")
        )
    }

    /// What could not be read, if anything.
    pub fn caveat(&self) -> Option<String> {
        let (lines, files) = (self.damaged_lines, self.unreadable_files.len());
        (lines + files > 0).then(|| {
            format!(
                "Skipped {} and {}.",
                count(lines, "damaged line"),
                count(files, "unreadable file")
            )
        })
    }

    /// The findings under each code, worst first.
    pub fn groups(&self) -> impl Iterator<Item = (&Finding, &[Finding])> {
        self.findings
            .chunk_by(|a, b| a.kind == b.kind)
            .filter_map(|group| Some((group.first()?, group)))
    }
}

impl Finding {
    /// Time, session, tokens and summary.
    pub fn cells(&self) -> [String; 4] {
        [
            self.time.map(crate::moment::show).unwrap_or_default(),
            self.session.clone(),
            if self.responses == 0 { "-".to_owned() } else { short(self.tokens) },
            format!("{}{}", self.summary, if self.assumes_todays_files { " *" } else { "" }),
        ]
    }
}

/// A count in at most six characters, such as `12.3M`.
pub fn short(number: u64) -> String {
    let unit = [(1e12, "T"), (1e9, "B"), (1e6, "M"), (1e3, "k")]
        .into_iter()
        .find(|(size, _)| number as f64 >= *size);
    unit.map_or(number.to_string(), |(size, letter)| format!("{:.1}{letter}", number as f64 / size))
}

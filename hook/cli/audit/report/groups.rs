//! The findings, in order: by outcome, then by code and by project, the costliest first.

use super::{Project, session_id};
use crate::audit::findings::{Finding, Kind, Outcome};
use crate::audit::ledger::{Ledger, timestamp};
use crate::screen::count;
use modelgate_core::host::text::shown;
use modelgate_core::model::price::Cost;
use serde::{Serialize, Serializer};
use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

/// The findings of one outcome and code.
pub struct Group<'a> {
    pub outcome: Outcome,
    pub kind: Kind,
    pub sum: Sum,
    pub projects: Vec<InProject<'a>>,
}

pub struct InProject<'a> {
    pub project: Project<'a>,
    pub sum: Sum,
    pub findings: Vec<&'a Finding<'a>>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Sum {
    cost: Cost,
    tokens: u64,
    findings: usize,
}

/// Findings as `--json` lists them.
pub struct Listed<'a> {
    pub ledger: &'a Ledger,
    pub findings: &'a [Finding<'a>],
    pub outcomes: [Outcome; 2],
}

pub fn sort(findings: &mut [Finding]) {
    let mut sums = HashMap::<_, Sum>::new();
    findings.iter().for_each(|it| sums.entry((it.outcome, it.kind)).or_default().add(it));
    let mut groups = Vec::from_iter(sums);
    groups.sort_by_key(|((outcome, kind), sum)| (*outcome, Reverse((sum.cost, sum.tokens)), *kind));
    let rank = |it: &Finding| groups.iter().position(|(group, _)| *group == (it.outcome, it.kind));
    findings.sort_unstable_by(|a, b| {
        let [a, b] = [a, b].map(|it| {
            let place = (it.time, &it.thread.session, &it.thread.agent, &it.summary);
            (rank(it), Reverse((it.cost, it.tokens)), place)
        });
        a.cmp(&b)
    });
}

/// `findings` are sorted.
pub fn of<'a>(ledger: &'a Ledger, findings: &'a [Finding]) -> impl Iterator<Item = Group<'a>> {
    findings.chunk_by(|a, b| (a.outcome, a.kind) == (b.outcome, b.kind)).filter_map(|findings| {
        let (mut sum, mut projects) = (Sum::default(), BTreeMap::new());
        for finding in findings {
            let project = Project::of(ledger, finding.thread);
            let empty = InProject { project, sum: Sum::default(), findings: Vec::new() };
            let in_project = projects.entry(project).or_insert(empty);
            in_project.findings.push(finding);
            in_project.sum.add(finding);
            sum.add(finding);
        }
        let mut projects = Vec::from_iter(projects.into_values());
        projects.sort_by_key(|it| Reverse(it.sum));
        findings.first().map(|it| Group { outcome: it.outcome, kind: it.kind, sum, projects })
    })
}

impl Sum {
    fn add(&mut self, finding: &Finding) {
        self.cost += finding.cost;
        self.tokens += finding.tokens;
        self.findings += 1;
    }

    pub fn findings(self) -> usize {
        self.findings
    }
}

impl std::fmt::Display for Sum {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(&count(self.findings, "finding"))?;
        if self.tokens > 0 { write!(f, ", {}", self.cost) } else { Ok(()) }
    }
}

impl Finding<'_> {
    /// Cost, time, session and summary.
    pub fn cells(&self) -> [String; 4] {
        [
            if self.responses == 0 { "-".to_owned() } else { self.cost.to_string() },
            timestamp(self.time).map(super::minute).unwrap_or_default(),
            session_id(&self.thread.session),
            format!("{}{}", self.summary, if self.assumes_todays_files { " *" } else { "" }),
        ]
    }
}

impl Serialize for Listed<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Entry<'a> {
            code: &'static str,
            outcome: Outcome,
            summary: &'a str,
            project: Project<'a>,
            session: String,
            agent: Option<String>,
            time: Option<jiff::Timestamp>,
            responses: u64,
            tokens: u64,
            usd: Cost,
            replayed: bool,
            assumes_todays_files: bool,
        }
        let listed = self.findings.iter().filter(|it| self.outcomes.contains(&it.outcome));
        serializer.collect_seq(listed.map(|it| Entry {
            code: it.kind.code(),
            outcome: it.outcome,
            summary: &it.summary,
            project: Project::of(self.ledger, it.thread),
            session: shown(&it.thread.session),
            agent: it.thread.agent.as_deref().map(shown),
            time: timestamp(it.time),
            responses: it.responses,
            tokens: it.tokens,
            usd: it.cost,
            replayed: it.kind.is_replayed(),
            assumes_todays_files: it.assumes_todays_files,
        }))
    }
}

//! Snapshot review for a user's own policy.

use crate::Status;
use crate::screen::{self, BAD, DOUBTFUL, GOOD, count, paint, verdict_style};
use anyhow::Result;
use modelgate_core::Policy;
use modelgate_core::table::{Outcome, Situation, for_models, for_names_in, rows};
use serde::Serialize;
use std::collections::HashSet;

#[derive(Serialize)]
struct Row {
    situation: String,
    #[serde(flatten)]
    outcome: Outcome,
}

#[derive(Serialize)]
struct Change {
    situation: String,
    old: Outcome,
    new: Outcome,
    loosens: bool,
}

fn fixed() -> impl Iterator<Item = Situation> {
    rows().into_iter().chain(for_models())
}

/// The widths are fixed, so that a change to one row changes one line.
pub fn table(policy: &Policy, as_json: bool) -> Result<Status> {
    let rows: Vec<_> = fixed()
        .map(|situation| Row { outcome: situation.outcome(policy), situation: situation.name })
        .collect();
    if as_json {
        screen::json(&rows)?;
    } else {
        let line = |Row { situation, outcome }: &Row| {
            format!("{situation:<64}{}", paint(verdict_style(outcome.verdict), outcome))
        };
        say!("{}", rows.iter().map(line).collect::<Vec<_>>().join("\n"));
    }
    Ok(Status::Fine)
}

pub fn diff(old: &Policy, new: &Policy, as_json: bool) -> Result<Status> {
    let mut seen = HashSet::new();
    let situations = fixed().chain(for_names_in(old)).chain(for_names_in(new));
    let compare = |situation: Situation| {
        let (old, new) = (situation.outcome(old), situation.outcome(new));
        (old != new).then(|| Change {
            situation: situation.name,
            loosens: new.is_looser_than(&old),
            old,
            new,
        })
    };
    let changes: Vec<_> = situations
        .filter(|situation| seen.insert(situation.name.clone()))
        .filter_map(compare)
        .collect();
    if as_json {
        screen::json(&changes)?;
    } else {
        for Change { situation, old, new, loosens } in &changes {
            let mark = match (loosens, old.is_looser_than(new)) {
                (true, _) => paint(BAD, "LOOSENS "),
                (_, true) => paint(GOOD, "tightens"),
                _ => paint(DOUBTFUL, "changes "),
            };
            say!("{mark}  {situation}: {old} -> {new}");
        }
        say!("{} changed.", count(changes.len(), "row"));
    }
    Ok(Status::found_if(!changes.is_empty()))
}

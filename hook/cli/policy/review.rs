//! Snapshot review for a user's own policy.

use crate::Status;
use crate::screen::{self, paint, verdict_style};
use anyhow::Result;
use modelgate_core::Policy;
use modelgate_core::table::{Outcome, for_models, rows};
use serde::Serialize;

#[derive(Serialize)]
struct Row {
    situation: String,
    #[serde(flatten)]
    outcome: Outcome,
}

/// The widths are fixed, so that a change to one row changes one line.
pub fn table(policy: &Policy, as_json: bool) -> Result<Status> {
    let rows: Vec<_> = rows()
        .into_iter()
        .chain(for_models())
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

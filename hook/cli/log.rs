//! `modelgate log`.

use crate::{Status, moment, screen, session};
use anyhow::{Context, Result};
use clap::Args;
use jiff::Timestamp;
use modelgate::Machine;
use modelgate_core::decision::log::Record;

/// List what the hook has refused, warned about, or let through unjudged
#[derive(Args)]
#[command(
    after_help = "Examples:\n  modelgate log --since 2d\n  modelgate log --json | jq '.[] | select(.cause)'"
)]
pub struct Log {
    /// Leave out what is older, as in 12h, 7d or 2026-09-06
    #[arg(long, value_name = "TIME", value_parser = moment::parse)]
    since: Option<Timestamp>,
    /// Print a list of records
    #[arg(long)]
    json: bool,
}

impl Log {
    pub fn run(self) -> Result<Status> {
        let records = records(self.since)?;
        if self.json {
            screen::json(&records)?;
        } else if records.is_empty() {
            say!(
                "Nothing is logged{}. Ordinary passes never are.",
                if self.since.is_some() { " in that time" } else { "" }
            );
        } else {
            screen::table(
                &["time", "verdict", "why", "at", "model", "session", "policy"],
                records.iter().map(row),
            );
        }
        Ok(Status::Fine)
    }
}

pub fn records(since: Option<Timestamp>) -> Result<Vec<Record>> {
    let (machine, folder) = (Machine::for_replay(), session::user_folder()?);
    let lines = modelgate_core::decision::log::read(&machine, &session::places(&machine));
    let lines = lines.with_context(|| format!("cannot read the log under {}", folder.display()))?;
    let damaged = lines.iter().filter(|line| line.is_none()).count();
    if damaged > 0 {
        screen::complain(
            "warning",
            format_args!("skipped {} of the log", screen::count(damaged, "damaged line")),
        );
    }
    Ok(lines
        .into_iter()
        .flatten()
        .filter(|record| since.is_none_or(|since| record.time >= since))
        .collect())
}

fn row(record: &Record) -> Vec<String> {
    let short = |text: &Option<String>| text.iter().flat_map(|text| text.chars().take(8)).collect();
    let why = record
        .codes
        .iter()
        .map(ToString::to_string)
        .chain(record.allowed.iter().map(|allowance| format!("allowed: {allowance}")))
        .chain(record.approved.iter().map(|code| format!("the user said yes to {code}")))
        .chain(record.revoked.then(|| "allowances revoked".to_owned()))
        .chain(record.cause.map(|cause| format!("failed open: {cause}")));
    let model = record.model.as_ref().map(|model| match (&record.moved_to, record.witness) {
        (Some(to), _) => format!("moved from {model} to {to}"),
        (None, _) if record.is_refused_request() => format!("{model} (no request sent)"),
        (None, Some(witness)) => format!("{model} (per {witness})"),
        (None, None) => model.clone(),
    });
    vec![
        moment::show(record.time),
        record.verdict.to_string(),
        why.collect::<Vec<_>>().join(", "),
        record.tool.clone().or(record.event.clone()).unwrap_or_default(),
        model.unwrap_or_default(),
        short(&record.session),
        short(&record.policy),
    ]
}

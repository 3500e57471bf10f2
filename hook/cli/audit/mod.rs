//! `modelgate audit`: what really ran, and what a policy would have done.
//!
//! Files are scanned into a ledger, the ledger gives the findings, and a report shows both.

mod files;
mod findings;
mod html;
mod ledger;
mod lines;
mod replay;
mod report;
mod scan;
mod text;
mod timeline;

use crate::{Status, atomic, moment, screen, session};
use anyhow::{Result, bail, ensure};
use clap::Args;
use jiff::Timestamp;
use std::path::PathBuf;

/// Report which models really ran, and what the policy would have stopped
#[derive(Args)]
#[command(after_help = "\
Examples:
  modelgate audit --since 7d
  modelgate audit --policy draft.toml --check
  modelgate audit --session 3f2a
  modelgate audit --project . --html audit.html")]
pub struct Audit {
    /// Transcripts, or folders of them [default: Claude Code's projects folder]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Leave out what is older, as in 12h, 7d or 2026-09-06
    #[arg(long, value_name = "TIME", value_parser = moment::parse)]
    since: Option<Timestamp>,
    /// Only sessions in this folder, or in a folder of this name
    #[arg(long, value_name = "FOLDER", allow_hyphen_values = true)]
    project: Option<PathBuf>,
    /// Judge under this policy alone [default: the layers that apply to each session today]
    #[arg(long, value_name = "FILE")]
    policy: Option<PathBuf>,
    /// Show one session as a timeline, with its subagents; the start of its id is enough
    #[arg(long, value_name = "ID")]
    session: Option<String>,
    /// Also write the report as one self-contained page
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Exit 1 if there is a finding
    #[arg(long)]
    check: bool,
}

impl Audit {
    pub fn run(self) -> Result<Status> {
        let is_transcript = |path: &&PathBuf| path.extension().is_some_and(|end| end == "jsonl");
        if let Some(path) = self.html.iter().find(is_transcript) {
            bail!("--html would overwrite the transcript {}; name a page to write", path.display());
        }
        let policy = session::policy_with_warnings(self.policy.as_deref())?;
        let policy = self.policy.is_some().then_some(&policy);
        let filter = scan::Filter::new(self.since, self.project.as_deref(), self.session.clone());
        let mut ledger = scan::scan(files::find(&self.paths)?, &filter, policy);
        if let Some(id) = &self.session {
            ledger.prefer_session(id);
            let sessions = ledger.sessions();
            ensure!(
                !sessions.is_empty(),
                "no session with a response has an id that begins with {id}"
            );
            ensure!(
                sessions.len() == 1,
                "{} sessions begin with {id}; give more of the id",
                sessions.len()
            );
        }
        if ledger.responses.is_empty() {
            screen::complain(
                "warning",
                format_args!(
                    "found no response in {}; check the path and the filters",
                    screen::count(ledger.born.len(), "file")
                ),
            );
        }
        let report =
            report::Report::new(&ledger, findings::all(&ledger, policy), self.session.is_some());
        if let Some(path) = &self.html {
            atomic::write(path, html::page(&report, &ledger).as_bytes(), None)?;
        }
        if self.json {
            screen::json(&report)?;
        } else {
            text::show(&report);
            self.html.iter().for_each(|path| say!("Wrote {}", screen::path(path)));
        }
        Ok(Status::found_if(self.check && !report.findings.is_empty()))
    }
}

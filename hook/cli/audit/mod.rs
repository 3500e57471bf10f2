//! `modelgate audit`: what the sessions cost, what got past the policy, and what to do about it.
//!
//! Files are scanned into a ledger. The ledger and the decision log give the findings and the
//! advice, and a report shows them all.

mod advice;
mod fan_out;
mod files;
mod findings;
mod ledger;
mod logged;
mod replay;
mod report;
mod scan;

use crate::{Status, atomic, log, moment, screen, session};
use anyhow::{Result, bail, ensure};
use clap::Args;
use findings::{Findings, History};
use jiff::Timestamp;
use ledger::Ledger;
use logged::Logged;
use modelgate::Machine;
use modelgate_core::Policy;
use replay::Sites;
use report::{Extent, Report};
use std::path::PathBuf;

/// Report what your sessions cost, what got past the policy, and what to change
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
    /// List every session and finding, not only the costliest
    #[arg(long)]
    all: bool,
    /// Also write the report as one self-contained page
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Exit 1 if something that the policy refuses has run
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
        let ledger = self.read(policy)?;
        // A move or an allowance can be older than the responses that it explains.
        let records = log::records(None).unwrap_or_else(|error| {
            screen::complain("warning", format_args!("{error:#}"));
            Vec::new()
        });
        let logged = Logged::new(&records, &ledger);
        let fan_outs = fan_out::all(&ledger);
        let history =
            History { ledger: &ledger, logged: &logged, fan_outs: &fan_outs, since: self.since };
        let machine = Machine::for_replay();
        let mut sites = Sites::new(&machine, policy);
        let findings = Findings::of(&history, &mut sites);
        let extent = match (&self.session, self.all) {
            (Some(_), _) => Extent::Session,
            (None, true) => Extent::All,
            (None, false) => Extent::Brief,
        };
        let report = Report::new(&history, findings, advice::all(&history, &mut sites), extent);

        if let Some(path) = &self.html {
            atomic::write(path, report::html::page(&report).as_bytes(), None)?;
        }
        if self.json {
            screen::json(&report.json())?;
        } else {
            report::text::show(&report);
            self.html.iter().for_each(|path| say!("\nWrote {}", screen::path(path)));
        }
        Ok(Status::found_if(self.check && report.has_leaks()))
    }

    fn read(&self, policy: Option<&Policy>) -> Result<Ledger> {
        let filter = scan::Filter::new(self.since, self.project.as_deref(), self.session.clone());
        let mut ledger = scan::scan(files::find(&self.paths)?, &filter, policy);
        if let Some(id) = &self.session {
            ledger.prefer_session(id);
            let sessions = ledger.sessions().len();
            ensure!(sessions > 0, "no session with a response has an id that begins with {id}");
            ensure!(sessions == 1, "{sessions} sessions begin with {id}; give more of the id");
        }
        if ledger.responses.is_empty() && ledger.stops.is_empty() {
            let files = screen::count(ledger.born.len(), "file");
            let hint = "check the path and the filters";
            screen::complain("warning", format_args!("found no response in {files}; {hint}"));
        }
        Ok(ledger)
    }
}

//! `modelgate policy`.

mod diff;
mod managed;
pub mod notes;
mod review;
mod show;

pub use show::summary;

use crate::screen::{self, GOOD, paint};
use crate::{Status, session};
use anyhow::Result;
use clap::{Args, Subcommand};
use std::path::PathBuf;

#[derive(Subcommand)]
pub enum Command {
    /// Print what applies here, and from which file
    #[command(after_help = "Example:\n  modelgate policy show --json")]
    Show(Subject),
    /// Validate the policy; exit 1 on a fault
    #[command(
        after_help = "Examples:\n  modelgate policy check\n  modelgate policy check draft.toml"
    )]
    Check(Subject),
    /// Print the verdict for a fixed set of situations, as text to commit
    #[command(after_help = "Example:\n  modelgate policy table modelgate.toml > verdicts.txt")]
    Table(Subject),
    /// Print what a change to a policy loosens and tightens; exit 1 if anything
    #[command(
        after_help = "Example:\n  modelgate policy diff <(git show HEAD:modelgate.toml) modelgate.toml"
    )]
    Diff {
        /// The policy before
        old: PathBuf,
        /// The policy after
        new: PathBuf,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    ManagedSettings(managed::ManagedSettings),
}

#[derive(Args)]
pub struct Subject {
    /// Use this policy file alone [default: every layer that applies here]
    file: Option<PathBuf>,
    /// The same as FILE, spelt as in `explain` and `audit`
    #[arg(long, value_name = "FILE", conflicts_with = "file")]
    policy: Option<PathBuf>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl Subject {
    fn file(&self) -> Option<&std::path::Path> {
        self.file.as_deref().or(self.policy.as_deref())
    }
}

impl Command {
    pub fn run(self) -> Result<Status> {
        let load = session::policy_with_warnings;
        match self {
            Self::Show(subject) => show::layers(&load(subject.file())?, subject.json),
            Self::Check(subject) => check(&subject),
            Self::Table(subject) => review::table(&load(subject.file())?, subject.json),
            Self::Diff { old, new, json } => {
                diff::run(&load(Some(&old))?, &load(Some(&new))?, json)
            }
            Self::ManagedSettings(command) => command.run(),
        }
    }
}

fn check(subject: &Subject) -> Result<Status> {
    let policy = session::policy(subject.file())?;
    let faults: Vec<_> = session::faults(&policy).collect();
    let files: Vec<_> = policy
        .layers()
        .iter()
        .filter_map(|layer| layer.path.as_deref().map(screen::path))
        .collect();
    if subject.json {
        screen::json(&serde_json::json!({"files": files, "faults": faults}))?;
    } else if !faults.is_empty() {
        faults.iter().for_each(|fault| say!("{fault}"));
    } else if files.is_empty() {
        say!("There is no policy file, so the defaults apply.");
    } else {
        files.iter().for_each(|file| say!("{} {file}", paint(GOOD, "ok")));
    }
    if faults.is_empty() {
        notes::of(&policy).for_each(|note| screen::complain("note", format_args!("{note}")));
    }
    Ok(Status::found_if(!faults.is_empty()))
}

//! `modelgate doctor`: is the guard really on?

mod choices;
mod client;
mod definitions;
mod hook;
mod log;
mod policy;
mod the_mod;

use crate::install::client::Client;
use crate::screen::{self, BAD, DIM, DOUBTFUL, GOOD, count, paint};
use crate::{Status, session};
use anyhow::Result;
use clap::Args;
use modelgate::Machine;
use modelgate_core::Policy;
use modelgate_core::client::catalog::Catalog;
use modelgate_core::client::places::Scope;
use modelgate_core::client::release::Release;
use modelgate_core::client::settings::Settings;
use modelgate_core::host::text::printable;
use serde_json::json;
use std::cell::OnceCell;
use std::path::Path;

/// Check that the hook and the mod are installed, work, and are not undone by any setting; exit 1 on a problem
#[derive(Args)]
#[command(after_help = "Examples:\n  modelgate doctor\n  modelgate doctor --json | jq .problems")]
pub struct Doctor {
    /// Print {problems: [{check, problem, fix}], notes: [{check, note}], passed: [check]}
    #[arg(long)]
    json: bool,
}

/// What a session in the working folder would see.
struct Setup<'a> {
    machine: &'a Machine,
    settings: Settings,
    policy: Policy,
    catalog: Catalog<'a>,
    /// The client, or why it cannot be asked.
    client: Result<Client>,
    /// What [`the_mod::loads`] found, which other checks depend on.
    mod_remark: OnceCell<Option<Remark>>,
}

impl<'a> Setup<'a> {
    fn read(machine: &'a Machine, client: Result<Client>) -> Self {
        let places = session::places(machine);
        let settings = Settings::load(machine, &places);
        machine.set_vars(settings.variables());
        let policy = Policy::load(machine, &places);
        let catalog = Catalog::new(machine, places);
        Self { machine, settings, policy, catalog, client, mod_remark: OnceCell::new() }
    }

    fn client_version(&self) -> Option<Release> {
        self.client.as_ref().ok().map(|client| client.version)
    }
}

/// What a check has to say.
#[derive(Clone)]
enum Remark {
    Problem {
        problem: String,
        fix: String,
    },
    /// Something that could not be checked, or that is no fault.
    Note(String),
}

fn problem(problem: impl Into<String>, fix: impl Into<String>) -> Remark {
    Remark::Problem { problem: problem.into(), fix: fix.into() }
}

/// How to put back what was installed in this scope.
fn reinstall(scope: Scope) -> &'static str {
    match scope {
        Scope::Managed => "have an administrator deploy `modelgate policy managed-settings`",
        Scope::User => "run `modelgate init`",
        Scope::Project => "run `modelgate init --project`",
    }
}

type Check = fn(&Setup) -> Vec<Remark>;

/// Each check's name, what it finds when all is well, and the check.
const CHECKS: &[(&str, &str, Check)] = &[
    ("client", "Claude Code is new enough", client::is_supported),
    ("settings", "every settings file is well-formed", client::reads_the_settings),
    ("wiring", "every event is wired", hook::events_are_wired),
    ("command", "the wired command blocks a sample call", hook::command_blocks),
    ("enabled", "hooks are enabled", hook::hooks_are_enabled),
    ("mod", "the mod is installed, intact and enabled", the_mod::loads),
    ("versions", "the hook, the mod and this command are of one version", hook::versions_agree),
    ("policy", "every policy layer parses", policy::layers_parse),
    ("budget", "no budget goes unenforced", the_mod::enforces_budgets),
    ("backstop", "a subagent found on a reserved model is stopped", policy::backstop_is_armed),
    ("project", "the project's settings leave your policy alone", policy::project_keeps_out),
    ("defaults", "every model that a setting or variable chooses is allowed", choices::defaults),
    ("advisor", "the advisor is neither banned nor reserved", choices::advisor),
    ("aliases", "every id in use names a model", choices::ids_name_models),
    ("definitions", "no agent, skill or saved workflow would be blocked", definitions::can_run),
    ("log", "the log can be written", log::is_writable),
    ("fail-open", "the hook has not failed open this week", log::has_not_failed_open),
];

impl Doctor {
    pub fn run(self) -> Result<Status> {
        session::user_folder()?;
        let machine = Machine::for_replay();
        let setup = Setup::read(&machine, Client::find(&session::places(&machine)));
        let (mut problems, mut notes, mut passed) = (vec![], vec![], Vec::<&str>::new());
        for (name, well, check) in CHECKS {
            let remarks = check(&setup);
            if !self.json {
                show(well, &remarks);
            }
            passed.extend(remarks.is_empty().then_some(*name));
            for remark in remarks {
                match remark {
                    Remark::Problem { problem, fix } => {
                        problems.push(json!({"check": name, "problem": problem, "fix": fix}));
                    }
                    Remark::Note(note) => notes.push(json!({"check": name, "note": note})),
                }
            }
        }
        if self.json {
            screen::json(&json!({"problems": problems, "notes": notes, "passed": passed}))?;
        } else if !problems.is_empty() {
            say!("\n{}.", count(problems.len(), "problem"));
        } else if !notes.is_empty() {
            say!("\nNo problem, and {}.", count(notes.len(), "note"));
        } else {
            say!("\nAll is well.");
        }
        Ok(Status::found_if(!problems.is_empty()))
    }
}

/// Says what would keep the guard that `init` has put in `file` from running. True if anything would.
pub fn warn_after_init(client: Result<Client>, file: &Path) -> bool {
    let machine = Machine::for_replay();
    let setup = Setup::read(&machine, client);
    let remarks = (client::ignored_files(&setup, |path| path == file).into_iter())
        .chain(hook::hooks_are_enabled(&setup))
        .chain(hook::needs_newer_client(&setup))
        .chain(the_mod::switched_off(&setup));
    let mut is_hindered = false;
    for remark in remarks {
        match remark {
            Remark::Problem { problem, fix } => {
                screen::complain("warning", format_args!("{problem}; {fix}"));
                is_hindered = true;
            }
            Remark::Note(note) => screen::complain("note", note),
        }
    }
    is_hindered
}

fn show(well: &str, remarks: &[Remark]) {
    if remarks.is_empty() {
        say!("{}       {well}", paint(GOOD, "ok"));
    }
    for remark in remarks {
        match remark {
            Remark::Problem { problem, fix } => say!(
                "{}  {}\n         {} {}",
                paint(BAD, "PROBLEM"),
                printable(problem),
                paint(DIM, "fix:"),
                printable(fix)
            ),
            Remark::Note(note) => say!("{}     {}", paint(DOUBTFUL, "note"), printable(note)),
        }
    }
}

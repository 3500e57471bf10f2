//! `modelgate doctor`: is the guard really on?

mod hook;
mod models;
mod policy;

use crate::screen::{self, BAD, DIM, GOOD, count, paint};
use crate::{Status, session};
use anyhow::Result;
use clap::Args;
use modelgate::Machine;
use modelgate_core::Policy;
use modelgate_core::client::catalog::Catalog;

use modelgate_core::client::settings::Settings;
use modelgate_core::host::text::printable;
use serde::Serialize;

/// Check that the hook is wired, works, and is not undone by any setting; exit 1 on a problem
#[derive(Args)]
#[command(after_help = "Examples:\n  modelgate doctor\n  modelgate doctor --json | jq .problems")]
pub struct Doctor {
    /// Print {problems: [{check, problem, fix}], passed: [check]}
    #[arg(long)]
    json: bool,
}

/// What a session in the working folder would see.
struct Patient<'a> {
    machine: &'a Machine,
    settings: &'a Settings,
    policy: Policy,
    catalog: Catalog<'a>,
}

#[derive(Serialize)]
struct Problem {
    problem: String,
    fix: String,
}

fn problem(problem: impl Into<String>, fix: impl Into<String>) -> Problem {
    Problem { problem: problem.into(), fix: fix.into() }
}

type Check = fn(&Patient) -> Vec<Problem>;

/// Each check's name, what it finds when all is well, and the check.
const CHECKS: [(&str, &str, Check); 12] = [
    ("settings", "every settings file is well-formed", hook::settings_parse),
    ("wiring", "every event is wired", hook::events_are_wired),
    ("command", "the wired command blocks a sample call", hook::command_blocks),
    ("enabled", "hooks are enabled", hook::hooks_are_enabled),
    ("policy", "every policy layer parses", policy::layers_parse),
    ("backstop", "the backstop is armed", policy::backstop_is_armed),
    (
        "project",
        "project settings leave the seat and the config folder alone",
        policy::project_keeps_out,
    ),
    ("defaults", "the default models are allowed", models::defaults),
    ("advisor", "the advisor is neither banned nor reserved", models::advisor),
    ("aliases", "every id in use names a model", models::ids_name_models),
    ("definitions", "no agent, skill or saved workflow would be blocked", models::definitions),
    ("fail-open", "the hook has not failed open this week", hook::has_not_failed_open),
];

impl Doctor {
    pub fn run(self) -> Result<Status> {
        session::user_folder()?;
        let machine = Machine::for_replay();
        let places = session::places(&machine);
        let settings = Settings::load(&machine, &places);
        machine.set_vars(settings.variables());
        let patient = Patient {
            machine: &machine,
            settings: &settings,
            policy: Policy::load(&machine, &places),
            catalog: Catalog::new(&machine, places),
        };

        let results = CHECKS.map(|(name, well, check)| {
            machine.restart_clock();
            (name, well, check(&patient))
        });
        let problems = results.iter().map(|(_, _, problems)| problems.len()).sum();
        if self.json {
            let listed = results.iter().flat_map(|(name, _, problems)| {
                problems.iter().map(move |it| serde_json::json!({"check": name, "problem": it.problem, "fix": it.fix}))
            });
            let passed = results
                .iter()
                .filter(|(_, _, problems)| problems.is_empty())
                .map(|(name, ..)| name);
            screen::json(
                &serde_json::json!({"problems": Vec::from_iter(listed), "passed": Vec::from_iter(passed)}),
            )?;
        } else {
            results.iter().for_each(|(_, well, problems)| show(well, problems));
            say!(
                "\n{}.",
                if problems == 0 { "All is well".to_owned() } else { count(problems, "problem") }
            );
        }
        Ok(Status::found_if(problems > 0))
    }
}

fn show(well: &str, problems: &[Problem]) {
    if problems.is_empty() {
        say!("{}       {well}", paint(GOOD, "ok"));
    }
    for Problem { problem, fix } in problems {
        say!(
            "{}  {}\n         {} {}",
            paint(BAD, "PROBLEM"),
            printable(problem),
            paint(DIM, "fix:"),
            printable(fix)
        );
    }
}

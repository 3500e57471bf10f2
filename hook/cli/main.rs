//! The operator's commands.

#![forbid(unsafe_code)]

#[macro_use]
mod screen;

mod atomic;
mod audit;
mod doctor;
mod explain;
mod install;
mod log;
mod moment;
mod policy;
mod session;
mod sync;
mod tilde;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};
use std::process::ExitCode;

/// Enforces a model policy in Claude Code.
#[derive(Parser)]
#[command(
    name = "modelgate",
    version,
    after_help = "\
Examples:
  modelgate init               install the guard in Claude Code
  modelgate audit --since 7d   see which models ran, and what the policy would have stopped
  modelgate doctor             check that the guard is really on

Exit status: 0 if all is well, 1 if a check found something, 2 on an error."
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Init(install::Init),
    Uninstall(install::Uninstall),
    Explain(explain::Explain),
    Audit(audit::Audit),
    Doctor(doctor::Doctor),
    Log(log::Log),
    /// Show, check and review policies
    #[command(
        subcommand,
        after_help = "Examples:\n  modelgate policy show\n  modelgate policy diff old.toml new.toml"
    )]
    Policy(policy::Command),
    Sync(sync::Sync),
    /// Print a shell completion script
    #[command(after_help = "Example:\n  modelgate completions zsh > ~/.zfunc/_modelgate")]
    Completions {
        shell: clap_complete::Shell,
    },
}

/// How a command ends, short of an error.
#[derive(Clone, Copy, PartialEq)]
enum Status {
    Fine,
    Found,
}

impl Status {
    fn found_if(found: bool) -> Self {
        if found { Self::Found } else { Self::Fine }
    }
}

fn main() -> ExitCode {
    let arguments = tilde::expand_in_paths(Cli::command()).get_matches();
    let cli = Cli::from_arg_matches(&arguments).unwrap_or_else(|error| error.exit());
    let outcome = match cli.command {
        Command::Init(command) => command.run(),
        Command::Uninstall(command) => command.run(),
        Command::Explain(command) => command.run(),
        Command::Audit(command) => command.run(),
        Command::Doctor(command) => command.run(),
        Command::Log(command) => command.run(),
        Command::Policy(command) => command.run(),
        Command::Sync(command) => command.run(),
        Command::Completions { shell } => completions(shell),
    };
    match outcome.and_then(|status| screen::check().map(|()| status)) {
        Ok(Status::Fine) => ExitCode::SUCCESS,
        Ok(Status::Found) => ExitCode::from(1),
        Err(error) => {
            screen::complain("error", format_args!("{error:#}"));
            ExitCode::from(2)
        }
    }
}

fn completions(shell: clap_complete::Shell) -> anyhow::Result<Status> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "modelgate", &mut script);
    say!("{}", String::from_utf8(script)?.trim_end());
    Ok(Status::Fine)
}

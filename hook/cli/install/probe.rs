//! Runs a hook as the client would, to see whether it works.

use super::child;
use super::client::FIRST_WITH_ARGS;
use anyhow::{Context, Result, ensure};
use modelgate_core::Code;
use modelgate_core::client::places::{CONFIG_VARIABLE, POLICY_FILE, PROJECT_VARIABLE};
use modelgate_core::client::release::Release;
use modelgate_core::client::settings::{Entry, HOOK_NAME};
use modelgate_core::host::json::Json;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;
use std::{env, fs};

const POLICY: &str = r#"banned = ["claude-sample-1"]"#;
const CALL: &str = r#"{"hook_event_name":"PreToolUse","model":"claude-sample-1","tool_name":"Read","tool_input":{}}"#;
const TIME_LIMIT: Duration = Duration::from_secs(5);

/// How the client starts a hook.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Start {
    Program(PathBuf, Vec<String>),
    Shell(String),
    PowerShell(String),
}

impl Start {
    /// How a client of this version, or else a current one, starts `entry`.
    pub fn of(entry: &Entry, client: Option<Release>) -> Self {
        let [command, args, shell] = entry.hook.fields(["command", "args", "shell"]);
        let command = command.and_then(Json::name).unwrap_or_default();
        match args.filter(|_| client.is_none_or(|version| version >= FIRST_WITH_ARGS)) {
            Some(args) => Self::Program(
                command.into(),
                args.items().into_iter().filter_map(Json::name).collect(),
            ),
            None if shell.and_then(Json::name).as_deref() == Some("powershell") => {
                Self::PowerShell(command)
            }
            None if posix_shell().is_none() => Self::PowerShell(command),
            None => Self::Shell(command),
        }
    }

    pub fn program(path: &Path) -> Self {
        Self::Program(path.to_owned(), Vec::new())
    }

    fn command(&self) -> Command {
        let (program, arguments) = match self {
            Self::Program(program, args) => {
                (program.clone(), args.iter().map(String::as_str).collect())
            }
            Self::Shell(text) => (posix_shell().unwrap_or_default(), vec!["-c", text]),
            Self::PowerShell(text) => (
                which::which_global("pwsh").unwrap_or_else(|_| "powershell".into()),
                vec!["-NoProfile", "-NonInteractive", "-Command", text],
            ),
        };
        let mut command = Command::new(program);
        command.args(arguments);
        command
    }
}

/// On Windows that is Git Bash, if it is installed.
fn posix_shell() -> Option<PathBuf> {
    if !cfg!(windows) {
        return Some("/bin/sh".into());
    }
    let named = env::var_os("CLAUDE_CODE_GIT_BASH_PATH").map(PathBuf::from);
    let usual = env::var_os("ProgramFiles").map(|folder| Path::new(&folder).join("Git"));
    let of_git =
        which::which_global("git").ok().and_then(|git| Some(git.parent()?.parent()?.into()));
    let installed = usual.into_iter().chain(of_git).map(|git: PathBuf| git.join(r"bin\bash.exe"));
    named.into_iter().chain(installed).find(|bash| bash.is_file())
}

pub fn blocks_a_sample_call(start: &Start) -> Result<()> {
    let through = match start {
        Start::Program(..) => "",
        Start::Shell(_) => "through the shell, ",
        Start::PowerShell(_) => "through PowerShell, ",
    };
    let blocks = || {
        let answer: serde_json::Value = serde_json::from_str(&answer(start.command(), CALL)?)
            .ok()
            .context("its answer is not JSON")?;
        let says = |key, text| {
            answer.get(key).and_then(|value| value.as_str()).is_some_and(|it| it.contains(text))
        };
        ensure!(
            says("decision", "block") && says("reason", Code::BannedRunning.name()),
            "it lets a banned model through"
        );
        Ok(())
    };
    blocks().map_err(|error: anyhow::Error| anyhow::anyhow!("{through}{error:#}"))
}

/// `None` for a hook that is too old to say.
pub fn version(hook: &Path) -> Result<Option<String>> {
    let mut command = Command::new(hook);
    command.arg("--version");
    Ok(answer(command, "")?.strip_prefix(HOOK_NAME).map(|version| version.trim().to_owned()))
}

/// Uses a policy and a log of its own, so that it tests the binary and leaves no trace.
fn answer(mut hook: Command, input: &str) -> Result<String> {
    let folder = tempfile::tempdir().context("cannot make a temporary folder")?;
    fs::write(folder.path().join(POLICY_FILE), POLICY)?;
    hook.env(CONFIG_VARIABLE, folder.path()).env_remove(PROJECT_VARIABLE);
    let (status, answer) = child::run(&mut hook, input, TIME_LIMIT)?;
    ensure!(status.success(), "it fails with {status}");
    Ok(answer)
}

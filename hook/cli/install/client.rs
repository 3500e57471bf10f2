//! Asks the `claude` on `PATH` what only it knows.

use super::child;
use anyhow::{Context, Result, ensure};
use modelgate::platform::run_as_owner_of;
use modelgate_core::client::places::Places;
use modelgate_core::client::release::Release;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

const TIME_LIMIT: Duration = Duration::from_secs(10);

/// An older client drops a whole settings file that names an event it does not know.
pub const OLDEST_SUPPORTED: Release = Release(2, 1, 101);
/// An older client ignores a hook entry's `args`, and hands its `command` to a shell.
pub const FIRST_WITH_ARGS: Release = Release(2, 1, 139);
/// The oldest whose `doctor` is known to print a report and start nothing.
const FIRST_WITH_REPORT: Release = Release(2, 1, 251);

pub struct Client {
    pub version: Release,
    program: PathBuf,
    places: Places,
}

/// A value for which the client ignores a whole settings file.
pub struct Rejection {
    pub file: PathBuf,
    pub reason: String,
}

/// One row of `claude plugin list`.
#[derive(Deserialize)]
pub struct Plugin {
    pub id: String,
    pub enabled: bool,
    #[serde(default)]
    pub errors: Vec<String>,
    #[serde(default)]
    pub notes: Vec<String>,
}

impl Client {
    /// The client, as a session with these folders would start it.
    pub fn find(places: &Places) -> Result<Self> {
        // A relative entry of PATH would let a repository supply the program.
        let program = which::which_all_global("claude").into_iter().flatten();
        let program = program.into_iter().find(|program| program.is_absolute());
        let program = program.context("there is no `claude` on PATH")?;
        let said = ask(&program, places, &["--version"])?;
        let version =
            said.lines().filter(|line| line.contains("Claude Code")).find_map(Release::in_text);
        let version = version.context("`claude --version` names no version")?;
        Ok(Self { version, program, places: places.clone() })
    }

    /// What `claude doctor` has against the settings.
    pub fn rejections(&self) -> Result<Vec<Rejection>> {
        ensure!(
            self.version >= FIRST_WITH_REPORT,
            "Claude Code {} is too old to be asked",
            self.version
        );
        let report = ask(&self.program, &self.places, &["doctor"])?;
        ensure!(report.contains("Claude Code doctor"), "`claude doctor` gives no report");
        let section = report.lines().skip_while(|line| *line != "Invalid settings");
        Ok(section.take_while(|line| !line.is_empty()).filter_map(rejection).collect())
    }

    pub fn plugins(&self) -> Result<Vec<Plugin>> {
        self.ask_json(&["plugin", "list", "--json"])
    }

    /// Why the mod in `folder` cannot be loaded. The list of plugins does not look inside one.
    pub fn mod_error(&self, folder: &Path) -> Result<Option<String>> {
        let report: serde_json::Value =
            self.ask_json(&["plugin", "validate", "--json", &folder.to_string_lossy()])?;
        let contents = report.get("contents").and_then(|parts| parts.as_array());
        let mut parts = report.get("manifest").into_iter().chain(contents.into_iter().flatten());
        Ok(parts.find_map(|part| Some(part.pointer("/errors/0/message")?.as_str()?.to_owned())))
    }

    fn ask_json<T: DeserializeOwned>(&self, arguments: &[&str]) -> Result<T> {
        serde_json::from_str(&ask(&self.program, &self.places, arguments)?)
            .with_context(|| format!("cannot read the answer to `claude {}`", arguments.join(" ")))
    }
}

fn ask(program: &Path, places: &Places, arguments: &[&str]) -> Result<String> {
    let mut command = Command::new(program);
    // The questions are about this machine, so the client need not try the network.
    command.args(arguments).env("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1");
    command.env("NO_COLOR", "1").env_remove("FORCE_COLOR");
    if let Some(start) = &places.start {
        command.current_dir(start);
    }
    if let Some(home) = places.user.iter().flat_map(|user| user.ancestors()).find(|it| it.exists())
    {
        run_as_owner_of(&mut command, home);
    }
    let ran = child::run(&mut command, "", TIME_LIMIT);
    Ok(ran.with_context(|| format!("`claude {}` fails", arguments.join(" ")))?.1)
}

/// Reads `- FILE › KEY: MESSAGE` or `- FILE: MESSAGE`. Where the client drops only the value at
/// fault, its message says so, and the hook still runs.
fn rejection(line: &str) -> Option<Rejection> {
    let line = line.strip_prefix("- ")?;
    let (stem, reason) = line.split_once(".json › ").or_else(|| line.split_once(".json: "))?;
    let says_dropped =
        |text: &str| [" ignored", " skipped", " removed"].iter().any(|word| text.contains(word));
    let is_partial = reason.split('"').step_by(2).any(says_dropped);
    (!is_partial).then(|| Rejection { file: format!("{stem}.json").into(), reason: reason.into() })
}

//! The decision log's records. They hold no prompt, command or file content.

use crate::client::places::Places;
use crate::facts::caller::Origin;
use crate::facts::witness::Evidence;
use crate::host::{Host, read_text};
use crate::policy::{Code, Verdict};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use std::fmt;

/// The size at which the log's current file becomes its older one.
pub const LOG_FILE_BYTES: u64 = 1 << 20;

/// One line of the log.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Record {
    /// When it was decided.
    pub time: Timestamp,
    /// The verdict.
    pub verdict: Verdict,
    /// The code of each finding.
    #[serde(default)]
    pub codes: Vec<Code>,
    /// Why the hook failed open.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cause: Option<Cause>,
    /// The session's id.
    pub session: Option<String>,
    /// The hook event.
    pub event: Option<String>,
    /// The tool's name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tool: Option<String>,
    /// The calling subagent's id.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub agent: Option<String>,
    /// The running model.
    pub model: Option<String>,
    /// Who says so.
    pub witness: Option<Evidence>,
    /// The policy's hash.
    pub policy: Option<String>,
    /// Present if the calling subagent was ended.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stopped: Option<Stopped>,
    /// What this decision announced, so that it is announced once.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub told: Vec<String>,
}

/// A subagent that was ended, which neither its parent nor the user can see for themselves.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Stopped {
    /// The rule that ended it.
    pub code: Code,
    /// The model that it ran on.
    pub model: String,
    /// What started it.
    #[serde(default)]
    pub origin: Origin,
    /// Its type.
    pub agent_type: Option<String>,
    /// The skill that it ran.
    pub skill: Option<String>,
}

/// Why something passed unjudged.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    /// Stdin was empty, cut or not a payload.
    MalformedPayload,
    /// Neither the payload nor the transcript named the running model.
    NoWitness,
    /// The hook is wired where it cannot look, so it cannot tell whether a change unhooks it.
    HiddenWiring,
    /// The judge panicked.
    InternalError,
}

impl Record {
    /// A pass that nothing is known about, except why.
    pub fn failed_open(cause: Cause, time: Timestamp) -> Self {
        Self {
            time,
            verdict: Verdict::Pass,
            codes: Vec::new(),
            cause: Some(cause),
            session: None,
            event: None,
            tool: None,
            agent: None,
            model: None,
            witness: None,
            policy: None,
            stopped: None,
            told: Vec::new(),
        }
    }
}

/// The log's lines that hold `needle`, oldest first. `None` stands for a damaged one.
pub fn read(
    host: &dyn Host,
    places: &Places,
    needle: &str,
) -> std::io::Result<Vec<Option<Record>>> {
    let mut records = Vec::new();
    for path in places.log_files().into_iter().flatten() {
        // Hooks that run at once can each add a line to a file that is already full.
        let text = match read_text(host, &path, 4 * LOG_FILE_BYTES) {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => continue,
            read => read?,
        };
        let lines = text.lines().filter(|line| !line.trim().is_empty() && line.contains(needle));
        records.extend(lines.map(|line| serde_json::from_str(line).ok()));
    }
    Ok(records)
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::MalformedPayload => "the payload was empty, cut or not a hook payload",
            Self::NoWitness => "neither the payload nor the transcript named the running model",
            Self::HiddenWiring => "no settings file wires the hook, so unhooking cannot be noticed",
            Self::InternalError => "modelgate had an internal error",
        })
    }
}

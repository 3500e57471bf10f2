//! Where the client keeps its configuration.

use crate::client::payload::Payload;
use crate::host::Host;
use serde::Serialize;
use std::fmt;
use std::path::{Path, PathBuf};

/// The name of a policy file.
pub const POLICY_FILE: &str = "modelgate.toml";
/// The name of each folder that is modelgate's own.
pub const OWN_FOLDER: &str = "modelgate";
/// The variable that moves the user's folder.
pub const CONFIG_VARIABLE: &str = "CLAUDE_CONFIG_DIR";
/// The variable in which the client names the folder where the session started.
pub const PROJECT_VARIABLE: &str = "CLAUDE_PROJECT_DIR";
/// The variable that names the user's home.
pub const HOME_VARIABLE: &str = if cfg!(windows) { "USERPROFILE" } else { "HOME" };

/// Whose configuration a file is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Scope {
    /// The administrator's.
    Managed,
    /// The user's.
    User,
    /// A repository's.
    Project,
}

impl fmt::Display for Scope {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

/// The configuration folders of one session.
#[derive(Clone, Debug)]
pub struct Places {
    /// The folder of the managed settings.
    pub managed: PathBuf,
    /// `$CLAUDE_CONFIG_DIR`, else `~/.claude`.
    pub user: Option<PathBuf>,
    /// The folder where the session started.
    pub start: Option<PathBuf>,
    /// Each `.claude` from there up to the repository's root, nearest first.
    pub projects: Vec<PathBuf>,
}

impl Places {
    /// The folders of a session in `cwd`.
    pub fn find(host: &dyn Host, cwd: Option<&Path>) -> Self {
        let path = |name| host.var(name).map(PathBuf::from);
        let home = path(HOME_VARIABLE).or_else(|| path("HOME"));
        let user = path(CONFIG_VARIABLE).or_else(|| Some(home.as_ref()?.join(".claude")));
        // `cwd` follows the model's `cd`, so the variable comes first.
        let start = path(PROJECT_VARIABLE).or_else(|| cwd.map(Path::to_owned));
        let mut projects = Vec::new();
        for folder in start.iter().flat_map(|start| start.ancestors()) {
            if Some(folder) == home.as_deref() {
                break;
            }
            projects.extend(Some(folder.join(".claude")).filter(|p| Some(p) != user.as_ref()));
            if host.kind(&folder.join(".git")).is_some() {
                break;
            }
        }
        Self { managed: host.managed_folder(), user, start, projects }
    }

    /// The folders of the session that sent `payload`.
    pub fn of(host: &dyn Host, payload: &Payload) -> Self {
        let mut places = Self::find(host, payload.cwd.as_deref());
        // Without a home, `<user folder>/projects/<project>/<session>.jsonl` still shows the way.
        let from_transcript = || {
            let projects = payload.transcript.as_ref()?.parent()?.parent()?;
            Some(projects.parent()?.to_owned()).filter(|_| projects.ends_with("projects"))
        };
        places.user = places.user.or_else(from_transcript);
        places
    }

    /// Where each policy layer would be, in the order that they apply.
    pub fn policy_files(&self) -> Vec<(Scope, PathBuf)> {
        let managed = [(Scope::Managed, &self.managed)].into_iter();
        let user = self.user.iter().map(|folder| (Scope::User, folder));
        let projects = self.projects.iter().rev().map(|folder| (Scope::Project, folder));
        managed
            .chain(user)
            .chain(projects)
            .map(|(scope, at)| (scope, at.join(POLICY_FILE)))
            .collect()
    }

    /// The folder of every session's state.
    pub fn state_folder(&self) -> Option<PathBuf> {
        Some(self.user.as_ref()?.join(OWN_FOLDER).join("sessions"))
    }

    /// The state of the session that sent `payload`.
    pub fn state_file(&self, payload: &Payload) -> Option<PathBuf> {
        let id = payload.session.as_deref().unwrap_or("unknown").chars().take(100);
        let name: String = id.map(|c| if c.is_ascii_alphanumeric() { c } else { '-' }).collect();
        Some(self.state_folder()?.join(name + ".json"))
    }

    /// The decision log's two files, the older first.
    pub fn log_files(&self) -> Option<[PathBuf; 2]> {
        let folder = self.user.as_ref()?.join(OWN_FOLDER);
        Some([folder.join("decisions.1.jsonl"), folder.join("decisions.jsonl")])
    }
}

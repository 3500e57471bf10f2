//! Where the client keeps its configuration.

use crate::client::payload::Payload;
use crate::host::{Host, Kind, lexical, read_text};
use serde::Serialize;
use std::fmt;
use std::path::{Path, PathBuf};

/// The name of a policy file.
pub const POLICY_FILE: &str = "modelgate.toml";
/// The name of each folder that is modelgate's own.
pub const OWN_FOLDER: &str = "modelgate";
/// The name of the user's settings file, and of a project's shared one.
pub const SETTINGS_FILE: &str = "settings.json";
/// The variable that moves the user's folder.
pub const CONFIG_VARIABLE: &str = "CLAUDE_CONFIG_DIR";
/// The variable in which the client names the folder where the session started.
pub const PROJECT_VARIABLE: &str = "CLAUDE_PROJECT_DIR";
/// The variable that names the user's home.
pub const HOME_VARIABLE: &str = if cfg!(windows) { "USERPROFILE" } else { "HOME" };
/// A `.git` file holds one path.
const GIT_FILE_BYTES: u64 = 8 << 10;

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
    /// The repository that the session is in.
    pub checkout: Checkout,
}

/// Where a repository keeps its untracked configuration.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Checkout {
    /// There is no repository.
    None,
    /// In the last of [`Places::projects`].
    Main,
    /// A linked worktree, with the `.claude` of its main checkout.
    Linked(PathBuf),
}

impl Places {
    /// The folders of a session in `cwd`.
    pub fn find(host: &dyn Host, cwd: Option<&Path>) -> Self {
        let path = |name| host.path_var(name);
        let home = path(HOME_VARIABLE).or_else(|| path("HOME"));
        let user = path(CONFIG_VARIABLE).or_else(|| Some(home.as_ref()?.join(".claude")));
        // `cwd` follows the model's `cd`, so the variable comes first.
        let start = path(PROJECT_VARIABLE).or_else(|| cwd.map(Path::to_owned));
        let is_users = |folder: &Path| user.as_ref().is_some_and(|user| same_path(user, folder));
        let (mut projects, mut checkout) = (Vec::new(), Checkout::None);
        for folder in start.iter().flat_map(|start| start.ancestors()) {
            if home.as_ref().is_some_and(|home| same_path(home, folder)) {
                break;
            }
            projects.extend(Some(folder.join(".claude")).filter(|own| !is_users(own)));
            checkout = match host.kind(&folder.join(".git")) {
                None => continue,
                Some(Kind::Folder) => Checkout::Main,
                Some(Kind::File) => main_checkout(host, folder)
                    .map(|main| main.join(".claude"))
                    .filter(|main| !is_users(main))
                    .map_or(Checkout::Main, Checkout::Linked),
            };
            break;
        }
        Self { managed: host.managed_folder(), user, start, projects, checkout }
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
        let projects = self.main_checkout().into_iter().chain(self.projects.iter().rev());
        let projects = projects.map(|folder| (Scope::Project, folder));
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

    /// The project's folders that supply `agents`, `skills` or the like, nearest first.
    /// A linked worktree with no such folder at its root borrows the main checkout's.
    pub fn projects_for(&self, host: &dyn Host, kind: &str) -> impl Iterator<Item = &PathBuf> {
        let at_root = || self.projects.last().and_then(|root| host.kind(&root.join(kind)));
        self.projects.iter().chain(self.main_checkout().filter(|_| at_root().is_none()))
    }

    /// The project's settings files, the one with the last word first.
    pub fn project_settings(&self) -> Vec<PathBuf> {
        let root = match &self.checkout {
            Checkout::None => None,
            Checkout::Main => self.projects.last(),
            Checkout::Linked(main) => Some(main),
        };
        let own = self.start.as_ref().map(|start| start.join(".claude"));
        let locals = root.filter(|root| Some(*root) != own.as_ref()).into_iter().chain(&own);
        let is_users = |own: &&PathBuf| self.user.iter().any(|user| same_path(user, own));
        let shared = own.iter().filter(|own| !is_users(own)).map(|own| own.join(SETTINGS_FILE));
        locals.map(|folder| folder.join("settings.local.json")).chain(shared).collect()
    }

    fn main_checkout(&self) -> Option<&PathBuf> {
        match &self.checkout {
            Checkout::Linked(main) => Some(main),
            Checkout::None | Checkout::Main => None,
        }
    }

    /// The decision log's two files, the older first.
    pub fn log_files(&self) -> Option<[PathBuf; 2]> {
        let folder = self.user.as_ref()?.join(OWN_FOLDER);
        Some([folder.join("decisions.1.jsonl"), folder.join("decisions.jsonl")])
    }
}

/// A linked worktree's `.git` file says `gitdir: <main checkout>/.git/worktrees/<name>`.
fn main_checkout(host: &dyn Host, worktree: &Path) -> Option<PathBuf> {
    let text = read_text(host, &worktree.join(".git"), GIT_FILE_BYTES).ok()?;
    let git_folder = lexical(&worktree.join(text.strip_prefix("gitdir:")?.trim()));
    let worktrees = git_folder.parent().filter(|parent| parent.ends_with(".git/worktrees"))?;
    Some(worktrees.parent()?.parent()?.to_owned())
}

/// Whether two paths are spelt alike. Windows ignores letter case.
pub fn same_path(one: &Path, other: &Path) -> bool {
    let lower = |path: &Path| PathBuf::from(path.to_string_lossy().to_lowercase());
    one == other || (cfg!(windows) && lower(one) == lower(other))
}

//! A change to the user's policy file: the policy that it gives, and the edits that make it.

use super::edit::{self, Edit};
use crate::audit::replay::Site;
use modelgate_core::Policy;
use modelgate_core::client::places::{POLICY_FILE, Scope};
use modelgate_core::host::limit::POLICY_BYTES;
use modelgate_core::host::read_text;
use modelgate_core::policy::{Layer, Role};
use std::io::ErrorKind;
use std::path::PathBuf;

/// A key with its new value, in TOML. The top level is the empty section.
pub struct Setting {
    pub section: &'static str,
    pub key: &'static str,
    pub value: String,
}

/// Settings of one section, each in place of what the file has for its key.
pub struct Change(pub Vec<Setting>);

/// The user's policy file, or the one that `--policy` names.
pub struct PolicyFile {
    pub path: PathBuf,
    pub layer: Layer,
    /// Absent if it cannot be read again, as with a pipe.
    text: Option<String>,
}

impl Setting {
    pub fn new(section: &'static str, key: &'static str, value: impl std::fmt::Debug) -> Self {
        // Numbers, model patterns and lists of them are spelt alike in Rust and in TOML.
        Self { section, key, value: format!("{value:?}") }
    }
}

impl PolicyFile {
    pub fn of(site: &Site) -> Self {
        let layer = site.policy.layers().iter().find(|layer| layer.scope == Scope::User);
        let usual = || site.catalog.places().user.clone().unwrap_or_default().join(POLICY_FILE);
        let path = layer.and_then(|layer| layer.path.clone()).unwrap_or_else(usual);
        let text = match read_text(site.catalog.host(), &path, POLICY_BYTES) {
            Err(error) if error.kind() == ErrorKind::NotFound => Some(String::new()),
            read => read.ok(),
        };
        let layer = layer.cloned().unwrap_or_else(|| Layer::parse(Scope::User, path.clone(), ""));
        Self { path, layer, text }
    }
}

impl Change {
    /// The settings as a policy of their own.
    pub fn toml(&self) -> String {
        let section = self.0.first().map(|it| it.section).filter(|it| !it.is_empty());
        let lines = self.0.iter().map(|it| format!("{} = {}", it.key, it.value));
        Vec::from_iter(section.map(|it| format!("[{it}]")).into_iter().chain(lines)).join("\n")
    }

    pub fn edits(&self, file: &PolicyFile) -> Vec<Edit> {
        edit::all(&self.0, file.text.as_deref())
    }

    /// `policy` once `file` is edited. The file's other keys, such as its `[rules]`, still apply.
    pub fn applied(&self, policy: &Policy, file: &PolicyFile) -> Policy {
        let new = Layer::parse(Scope::User, file.path.clone(), &self.toml());
        let mut edited = file.layer.clone();
        edited.pin_to = new.pin_to.or(edited.pin_to);
        edited.budget.agents = new.budget.agents.or(edited.budget.agents);
        if !new.allowed.is_empty() {
            edited.allowed.retain(|(role, _)| *role != Role::Subagent);
            edited.allowed.extend(new.allowed);
        }
        if !new.banned.is_empty() {
            edited.banned = new.banned;
        }
        let managed = policy.layers().iter().filter(|layer| layer.scope == Scope::Managed);
        Policy::new(managed.cloned().chain([edited]).collect())
    }
}

//! The client's settings files, and whether they run the hook.

mod entry;
mod mods;
mod schema;

pub use entry::{EVENTS, Entry, FIRST_WITH_SKILL_SHELL, HOOK_NAME, hook_program, is_wanted};
pub use mods::MANAGED_MOD;

use crate::client::places::{Places, SETTINGS_FILE, Scope};
use crate::host::json::Json;
use crate::host::limit::CONFIG_BYTES;
use crate::host::{Host, text_of};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

/// The variables that start the client without hooks and mods, as `--bare` and `--safe-mode` do.
pub const UNGUARDED_MODES: [&str; 2] = ["CLAUDE_CODE_SIMPLE", "CLAUDE_CODE_SAFE_MODE"];

/// One settings file.
pub struct SettingsFile {
    /// Whose it is.
    pub scope: Scope,
    /// Where it is.
    pub path: PathBuf,
    /// What it says.
    pub text: String,
}

/// Every settings file of a session, the one with the last word first.
pub struct Settings {
    files: Vec<SettingsFile>,
}

impl SettingsFile {
    /// The whole file.
    pub fn json(&self) -> serde_json::Result<Json<'_>> {
        Json::parse(if self.text.trim().is_empty() { "{}" } else { &self.text })
    }

    /// Why the client would ignore the whole file.
    pub fn defect(&self) -> Option<String> {
        match self.json() {
            Err(error) => Some(format!("it is not valid JSON: {error}")),
            // Of a managed file, the client drops only the value at fault.
            Ok(json) if self.scope == Scope::Managed && json.is_object() => None,
            Ok(json) => schema::breach(json),
        }
    }

    /// The value at a path of keys.
    pub fn get(&self, keys: &[&str]) -> Option<Json<'_>> {
        keys.iter().try_fold(self.json().ok()?, |json, key| json.get(key))
    }
}

impl Settings {
    /// Reads the files that exist.
    pub fn load(host: &dyn Host, places: &Places) -> Self {
        let drop_ins = host
            .list(&places.managed.join("managed-settings.d"))
            .into_iter()
            .rev()
            .map(|(path, _)| path);
        let managed = drop_ins.filter(|path| path.extension().is_some_and(|end| end == "json"));
        let managed = managed.chain([places.managed.join("managed-settings.json")]);
        let user = places.user.iter().map(|user| user.join(SETTINGS_FILE));
        let paths = managed
            .map(|path| (Scope::Managed, path))
            .chain(places.project_settings().into_iter().map(|path| (Scope::Project, path)))
            .chain(user.map(|path| (Scope::User, path)));
        let read = |(scope, path): (Scope, PathBuf)| {
            Some(SettingsFile { scope, text: read_as_client(host, &path).ok()?, path })
        };
        Self { files: paths.filter_map(read).collect() }
    }

    /// The files, in order of precedence.
    pub fn files(&self) -> &[SettingsFile] {
        &self.files
    }

    /// The value that applies, and its file.
    pub fn get(&self, keys: &[&str]) -> Option<(Json<'_>, &SettingsFile)> {
        self.files
            .iter()
            .find_map(|file| Some((file.get(keys).filter(|_| file.defect().is_none())?, file)))
    }

    /// The variables that the client adds to a hook's environment. The first of a name counts.
    pub fn variables(&self) -> Vec<(String, String)> {
        let entries = self
            .files
            .iter()
            .filter(|file| file.defect().is_none())
            .flat_map(|file| file.get(&["env"]).map(Json::entries).unwrap_or_default());
        entries
            .map(|(name, value)| {
                (name.into_owned(), value.text().unwrap_or(value.raw().into()).into_owned())
            })
            .collect()
    }

    /// modelgate's entries for an event.
    pub fn entries(&self, host: &dyn Host, event: &str) -> Vec<Entry<'_>> {
        self.files.iter().flat_map(|file| file.entries(host, event)).collect()
    }

    /// Whether a sound entry runs the hook at this event.
    pub fn wires(&self, host: &dyn Host, event: &str) -> bool {
        self.entries(host, event)
            .iter()
            .any(|entry| entry.flaw.is_none() && entry.file.defect().is_none())
    }

    /// The key that keeps modelgate's entries from running, and its file.
    pub fn switched_off_by(&self, host: &dyn Host) -> Option<(&'static str, &SettingsFile)> {
        let is_managed = |entry: &Entry| entry.file.scope == Scope::Managed && entry.flaw.is_none();
        if self.entries(host, "PreToolUse").iter().any(is_managed) {
            return self.managed_switch("disableAllHooks");
        }
        self.switch("disableAllHooks")
            .or_else(|| self.managed_switch("allowManagedHooksOnly"))
            .or_else(|| self.plugin_only("hooks"))
            .or_else(|| self.unguarded_mode())
    }

    /// `key` and its file, if it is true.
    fn switch(&self, key: &'static str) -> Option<(&'static str, &SettingsFile)> {
        self.get(&[key]).filter(|(value, _)| value.is_true()).map(|(_, file)| (key, file))
    }

    /// The same, for a key that only an administrator can set.
    fn managed_switch(&self, key: &'static str) -> Option<(&'static str, &SettingsFile)> {
        self.switch(key).filter(|(_, file)| file.scope == Scope::Managed)
    }

    fn managed(&self, keys: &[&str]) -> Option<(Json<'_>, &SettingsFile)> {
        self.get(keys).filter(|(_, file)| file.scope == Scope::Managed)
    }

    /// The managed file with such an item under `key`. The lists of several files add up.
    fn managed_list_with(&self, key: &str, is_it: impl Fn(Json) -> bool) -> Option<&SettingsFile> {
        let mut managed = self.files.iter().filter(|file| file.scope == Scope::Managed);
        managed.find(|file| file.get(&[key]).into_iter().flat_map(Json::items).any(&is_it))
    }

    /// The managed key that drops the user's own `hooks` or `skills`, and its file.
    fn plugin_only(&self, kind: &str) -> Option<(&'static str, &SettingsFile)> {
        let key = "strictPluginOnlyCustomization";
        let listing = self.managed_list_with(key, |item| item.text().as_deref() == Some(kind));
        self.managed_switch(key).or(listing.map(|file| (key, file)))
    }

    /// The one of [`UNGUARDED_MODES`] that `env` turns on, and its file.
    fn unguarded_mode(&self) -> Option<(&'static str, &SettingsFile)> {
        UNGUARDED_MODES.into_iter().find_map(|name| {
            let (value, file) = self.get(&["env", name])?;
            is_on(&value.text().unwrap_or(value.raw().into())).then_some((name, file))
        })
    }
}

/// Whether the client takes a variable with this value to be on.
pub fn is_on(value: &str) -> bool {
    ["1", "true", "yes", "on"].iter().any(|on| value.trim().eq_ignore_ascii_case(on))
}

/// The client reads UTF-8 and little-endian UTF-16, and makes nonsense of big-endian.
fn read_as_client(host: &dyn Host, path: &Path) -> io::Result<String> {
    let (mut file, mut start) = (host.open(path)?, Vec::new());
    file.by_ref().take(2).read_to_end(&mut start)?;
    if start == b"\xfe\xff" {
        return Ok(String::from_utf8_lossy(&start).into_owned());
    }
    text_of(start.as_slice().chain(file), CONFIG_BYTES)
}

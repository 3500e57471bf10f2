//! The client's settings files, and whether they run the hook.

mod schema;

use crate::client::places::{HOME_VARIABLE, Places, Scope};
use crate::host::json::Json;
use crate::host::limit::CONFIG_BYTES;
use crate::host::{Host, read_text};
use std::path::{Path, PathBuf};

/// The name of the hook's binary.
pub const HOOK_NAME: &str = "modelgate-hook";

/// The events that the hook must hear, each with its matcher.
pub const EVENTS: [(&str, Option<&str>); 9] = [
    ("PreToolUse", None),
    ("PostToolUse", Some("Agent|Task|Skill")),
    ("SessionStart", None),
    ("UserPromptSubmit", None),
    ("Stop", None),
    ("SubagentStop", None),
    ("PreModelSwitch", None),
    ("PostModelSwitch", None),
    ("ConfigChange", None),
];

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

/// A hook entry that names modelgate's binary.
pub struct Entry<'a> {
    /// The file that it is in.
    pub file: &'a SettingsFile,
    /// The binary: a path, or a name to look up on `PATH`.
    pub program: PathBuf,
    /// Why the entry would not guard every call, if it would not.
    pub flaw: Option<&'static str>,
}

impl SettingsFile {
    /// The whole file.
    pub fn json(&self) -> serde_json::Result<Json<'_>> {
        Json::parse(if self.text.trim().is_empty() { "{}" } else { &self.text })
    }

    /// Why the client would ignore the whole file.
    pub fn defect(&self) -> Option<String> {
        self.json()
            .map_or_else(|error| Some(format!("it is not valid JSON: {error}")), schema::breach)
    }

    /// The value at a path of keys.
    pub fn get(&self, keys: &[&str]) -> Option<Json<'_>> {
        keys.iter().try_fold(self.json().ok()?, |json, key| json.get(key))
    }

    /// modelgate's entries for an event.
    pub fn entries(&self, host: &dyn Host, event: &str) -> Vec<Entry<'_>> {
        let needed =
            EVENTS.iter().find(|(name, _)| *name == event).and_then(|(_, matcher)| *matcher);
        let mut entries = Vec::new();
        for group in self.get(&["hooks", event]).map(Json::items).unwrap_or_default() {
            let [matcher, hooks] = group.fields(["matcher", "hooks"]);
            let matcher = matcher.and_then(Json::name);
            let covers =
                matcher.as_deref().is_none_or(|m| ["*", ".*"].contains(&m) || Some(m) == needed);
            for hook in hooks.map(Json::items).unwrap_or_default() {
                let Some((program, is_alone)) = hook_program(hook) else { continue };
                let program = expand(&program, host);
                let flaw = if covers {
                    flaw(hook, is_alone, &program, host)
                } else {
                    Some("its matcher leaves calls out")
                };
                entries.push(Entry { file: self, program, flaw });
            }
        }
        entries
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
        let user = places.user.as_ref().map(|user| user.join("settings.json"));
        let project = places.start.iter().flat_map(|start| {
            ["settings.local.json", "settings.json"].map(|name| start.join(".claude").join(name))
        });
        let paths = managed
            .map(|path| (Scope::Managed, path))
            .chain(
                project
                    .filter(|path| Some(path) != user.as_ref())
                    .map(|path| (Scope::Project, path)),
            )
            .chain(user.clone().map(|path| (Scope::User, path)));
        let read = |(scope, path): (Scope, PathBuf)| {
            Some(SettingsFile { scope, text: read_text(host, &path, CONFIG_BYTES).ok()?, path })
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
        let managed = self.entries(host, "PreToolUse").iter().any(is_managed);
        let set = |key: &'static str| {
            self.get(&[key]).filter(|(value, _)| value.is_true()).map(|(_, file)| (key, file))
        };
        let disabled =
            set("disableAllHooks").filter(|(_, file)| !managed || file.scope == Scope::Managed);
        disabled.or_else(|| {
            set("allowManagedHooksOnly")
                .filter(|(_, file)| !managed && file.scope == Scope::Managed)
        })
    }
}

/// If a hook entry runs modelgate: the binary as written, and whether the command is nothing else.
pub fn hook_program(hook: Json) -> Option<(String, bool)> {
    let [command, args] = hook.fields(["command", "args"]);
    let command = command?.name()?;
    let words = if args.is_some() { vec![command] } else { shlex::split(&command)? };
    let program = words.first()?;
    let name = program.rsplit(['/', '\\']).next()?;
    (name.strip_suffix(".exe").unwrap_or(name) == HOOK_NAME)
        .then(|| (program.clone(), words.len() == 1))
}

fn flaw(hook: Json, is_alone: bool, program: &Path, host: &dyn Host) -> Option<&'static str> {
    let [kind, background, rewake, once, condition, timeout] =
        hook.fields(["type", "async", "asyncRewake", "once", "if", "timeout"]);
    let seconds = timeout.and_then(|timeout| timeout.raw().parse::<f64>().ok());
    let flaws = [
        (kind.and_then(Json::name).as_deref() != Some("command"), "its type is not \"command\""),
        (!is_alone, "its command does more than run the hook"),
        (
            [background, rewake].into_iter().flatten().any(Json::is_true),
            "it runs in the background",
        ),
        (condition.is_some() || once.is_some_and(Json::is_true), "it runs only sometimes"),
        (seconds.is_some_and(|seconds| seconds < 1.0), "its timeout is under a second"),
        (program.has_root() && host.kind(program).is_none(), "its binary does not exist"),
    ];
    flaws.into_iter().find(|(applies, _)| *applies).map(|(_, flaw)| flaw)
}

/// Resolves the home in a path that someone wired by hand.
fn expand(program: &str, host: &dyn Host) -> PathBuf {
    let below_home =
        ["~/", "$HOME/", "${HOME}/"].iter().find_map(|home| program.strip_prefix(home));
    match below_home.zip(host.var(HOME_VARIABLE)) {
        Some((rest, home)) => Path::new(&home).join(rest),
        None => program.into(),
    }
}

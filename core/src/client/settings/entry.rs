//! The hook entries that run modelgate.

use super::SettingsFile;
use crate::client::payload::SKILL_SHELL_EVENT;
use crate::client::places::HOME_VARIABLE;
use crate::client::release::Release;
use crate::host::Host;
use crate::host::json::Json;
use std::path::{Path, PathBuf};

/// The name of the hook's binary.
pub const HOOK_NAME: &str = "modelgate-hook";

/// The events that the hook must hear, each with its matcher.
pub const EVENTS: [(&str, Option<&str>); 10] = [
    ("PreToolUse", None),
    (SKILL_SHELL_EVENT, None),
    ("PostToolUse", Some("Agent|Task|Skill")),
    ("SessionStart", None),
    ("UserPromptSubmit", None),
    ("Stop", None),
    ("SubagentStop", None),
    ("PreModelSwitch", None),
    ("PostModelSwitch", None),
    ("ConfigChange", None),
];

/// The first client that fires [`SKILL_SHELL_EVENT`].
pub const FIRST_WITH_SKILL_SHELL: Release = Release(2, 1, 332);

/// Whether to wire `event` for this client, or else for a current one. A client greets an event that
/// it does not know with a warning that must be answered, at every start.
pub fn is_wanted(event: &str, client: Option<Release>) -> bool {
    event != SKILL_SHELL_EVENT || client.is_none_or(|version| version >= FIRST_WITH_SKILL_SHELL)
}

/// A hook entry that names modelgate's binary.
pub struct Entry<'a> {
    /// The file that it is in.
    pub file: &'a SettingsFile,
    /// The entry as it is written.
    pub hook: Json<'a>,
    /// The binary: a path, or a name to look up on `PATH`.
    pub program: PathBuf,
    /// Why the entry would not guard every call, if it would not.
    pub flaw: Option<&'static str>,
}

impl SettingsFile {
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
                entries.push(Entry { file: self, hook, program, flaw });
            }
        }
        entries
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
    match below_home.zip(host.path_var(HOME_VARIABLE)) {
        Some((rest, home)) => home.join(rest),
        None => program.into(),
    }
}

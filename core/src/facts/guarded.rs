//! The files and settings that modelgate's own working depends on.

use crate::client::mod_event::MOD_VARIABLE;
use crate::client::places::{CONFIG_VARIABLE, HOME_VARIABLE, OWN_FOLDER, POLICY_FILE, Places};
use crate::client::settings::Settings;
use crate::host::Host;
use crate::model::seat::{SEAT_VARIABLE, Seat};
use std::path::{Path, PathBuf};

/// The event that guards calls, and the one that guards that.
const VITAL_EVENTS: [&str; 2] = ["PreToolUse", "ConfigChange"];

/// A kind of file that only the user may change.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Guarded {
    /// A policy file.
    Policy,
    /// What a session remembers.
    State,
    /// A file of the mod.
    Mod,
    /// The copy of the hook that `init` keeps.
    Program,
}

impl Guarded {
    /// What `target` is, by its name or through a link either way.
    pub(super) fn at(target: &Path, host: &dyn Host, places: &Places) -> Option<Self> {
        let real = resolved(target, host);
        let is_named =
            |path: &Path, name| path.file_name().is_some_and(|has| has.eq_ignore_ascii_case(name));
        let has_policy_name = is_named(target, POLICY_FILE);
        let is_policy = |(_, policy): &(_, PathBuf)| {
            let folder = |file: &Path| file.parent().map(|folder| resolved(folder, host));
            // Resolving a path is dear, and only a link can lead to a file of another name.
            let may_be_it = is_named(&real, POLICY_FILE) || host.is_link(policy);
            (has_policy_name && folder(policy) == folder(target))
                || (may_be_it && host.real_path(policy).as_ref() == Some(&real))
        };
        if places.policy_files().iter().any(is_policy) {
            return Some(Self::Policy);
        }
        // Most paths end here, without another look at the disk.
        target.ancestors().chain(real.ancestors()).find(|folder| is_named(folder, OWN_FOLDER))?;
        let is_in = |folder: PathBuf| {
            let folder = resolved(&folder, host);
            real.ancestors().any(|above| above.as_os_str().eq_ignore_ascii_case(&folder))
        };
        let mods =
            places.user.iter().chain(&places.projects).map(|it| it.join("skills").join(OWN_FOLDER));
        let mods = mods.map(|folder| (folder, Self::Mod));
        let state = places.state_folder().map(|folder| (folder, Self::State));
        let program =
            places.user.as_ref().map(|it| (it.join(OWN_FOLDER).join("bin"), Self::Program));
        state
            .into_iter()
            .chain(program)
            .chain(mods)
            .find_map(|(folder, kind)| is_in(folder).then_some(kind))
    }
}

/// `path` with its links resolved, as far as it exists.
fn resolved(path: &Path, host: &dyn Host) -> PathBuf {
    let through = |known: &Path| {
        let rest = path.strip_prefix(known).ok()?;
        Some(host.real_path(known)?.components().chain(rest.components()).collect())
    };
    path.ancestors().find_map(through).unwrap_or_else(|| path.components().collect())
}

/// What the settings files would do to modelgate. The client reports a change once it is on disk.
#[derive(Clone, Debug, Default)]
pub struct SettingsFacts {
    /// A vital event at which no entry runs the hook.
    pub unwired: Option<&'static str>,
    /// The seat that they give.
    pub seat: Option<Seat>,
    /// The key that keeps the hook from running.
    pub switched_off_by: Option<&'static str>,
    /// The variable with which they move the user's folder.
    pub moved_by: Option<&'static str>,
    /// The setting that switches the mod off.
    pub mod_switched_off_by: Option<&'static str>,
    /// Whether they set the variable with which the mod says that it is loaded.
    pub speaks_for_mod: bool,
}

impl SettingsFacts {
    pub(super) fn of(host: &dyn Host, settings: &Settings) -> Self {
        let set = |name: &str| settings.get(&["env", name]).map(|(value, _)| value.name());
        let is_changed = |name: &&str| set(name).is_some_and(|value| value != host.var(name));
        Self {
            unwired: VITAL_EVENTS.into_iter().find(|event| !settings.wires(host, event)),
            seat: set(SEAT_VARIABLE).flatten().and_then(|seat| Seat::new(&seat)),
            switched_off_by: settings.switched_off_by(host).map(|(key, _)| key),
            moved_by: [CONFIG_VARIABLE, HOME_VARIABLE].into_iter().find(is_changed),
            mod_switched_off_by: settings.mod_switched_off_by().map(|(key, _)| key),
            speaks_for_mod: set(MOD_VARIABLE).is_some(),
        }
    }
}

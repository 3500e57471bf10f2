//! The settings that an administrator deploys beside a managed policy.

use crate::{Status, screen, wiring};
use anyhow::{Result, ensure};
use modelgate::Machine;
use modelgate_core::client::places::Scope;
use modelgate_core::client::settings::SettingsFile;
use modelgate_core::{Code, Policy, Verdict};
use std::collections::BTreeSet;
use std::path::PathBuf;

pub fn settings(policy: &Policy, hook: Option<PathBuf>) -> Result<Status> {
    let hook = hook.map_or_else(wiring::installed_hook, Ok)?;
    let is_full_path = |path: &str| path.starts_with(['/', '\\']) || path.get(1..2) == Some(":");
    ensure!(
        is_full_path(&hook.to_string_lossy()),
        "--hook needs a full path, since the client runs it from each project's folder"
    );
    let mut denied = BTreeSet::new();
    // A repository's bans are not the organisation's, and a ban that only warns is not a denial.
    let denying = policy.layers().iter().filter(|layer| {
        layer.scope != Scope::Project
            && layer
                .rules
                .get(&Code::BannedRunning)
                .is_none_or(|verdict| *verdict == Verdict::Block)
    });
    for pattern in denying.flat_map(|layer| &layer.banned) {
        match pattern.as_denied_model() {
            Some(entry) => drop(denied.insert(entry)),
            None => screen::complain(
                "note",
                format_args!(
                    "deniedModels cannot express \"{pattern}\"; only the hook enforces it"
                ),
            ),
        }
    }
    let start = if denied.is_empty() {
        String::new()
    } else {
        serde_json::to_string_pretty(&serde_json::json!({"deniedModels": denied}))?
    };
    let file =
        SettingsFile { scope: Scope::Managed, path: "managed-settings.json".into(), text: start };
    say!("{}", wiring::wired(&file, &hook, &Machine::for_replay())?.trim_end());
    Ok(Status::found_if(crate::session::faults(policy).next().is_some()))
}

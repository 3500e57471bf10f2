//! `modelgate policy managed-settings`: what an administrator deploys beside a managed policy.

use super::Subject;
use crate::install::location::{self, Location};
use crate::install::{mod_folder, wiring};
use crate::{Status, screen, session};
use anyhow::{Context, Result, ensure};
use clap::Args;
use modelgate::Machine;
use modelgate::platform::Os;
use modelgate_core::client::payload::SKILL_SHELL_EVENT;
use modelgate_core::client::places::Scope;
use modelgate_core::client::settings::{FIRST_WITH_SKILL_SHELL, SettingsFile};
use modelgate_core::{Code, Policy, Verdict};
use serde_json::{Map, json};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

/// Print the managed settings that an administrator deploys
#[derive(Args)]
#[command(after_help = "Example:
  modelgate policy managed-settings team.toml --hook /usr/local/bin/modelgate-hook --mod /etc/claude-code/modelgate-mod")]
pub struct ManagedSettings {
    #[command(flatten)]
    subject: Subject,
    /// Where the hook is on the managed machines [default: beside this program]
    #[arg(long, value_name = "PATH")]
    hook: Option<PathBuf>,
    /// Write the mod to this folder, and enable it as the organisation's own
    #[arg(long = "mod", value_name = "FOLDER")]
    mod_folder: Option<PathBuf>,
    /// Where that folder is on the managed machines [default: where it is written]
    #[arg(long, value_name = "PATH", requires = "mod_folder")]
    mod_at: Option<PathBuf>,
}

impl ManagedSettings {
    pub fn run(self) -> Result<Status> {
        let policy = session::policy_with_warnings(self.subject.file())?;
        let (os, hook) = full_path("--hook", &self.hook.map_or_else(installed_hook, Ok)?)?;
        let mut settings = Map::new();
        let denied = denied_models(&policy);
        if !denied.is_empty() {
            settings.insert("deniedModels".into(), json!(denied));
        }
        // The settings name the mod only once it is written: the name alone would displace a user's.
        if let Some(folder) = self.mod_folder {
            let deployed = self.mod_at.map_or_else(|| std::path::absolute(&folder), Ok)?;
            let (mod_os, deployed) = full_path("--mod-at", &deployed)?;
            ensure!(
                mod_os == os,
                "the hook ({hook}) and the mod ({deployed}) are on different systems; say with --mod-at where the managed machines keep the mod"
            );
            mod_folder::write_marketplace(&folder, &hook)?;
            settings.extend(mod_folder::managed_settings(&deployed));
        } else {
            note("without --mod, this deploys only the hook, which acts after a request is sent");
        }
        note(
            "server-managed or MDM settings replace the managed files; if you use either, put these keys there",
        );
        note(&format!(
            "a client older than {FIRST_WITH_SKILL_SHELL} warns about the {SKILL_SHELL_EVENT} entry; leave that out while you have such clients"
        ));
        let text =
            if settings.is_empty() { String::new() } else { format!("{:#}", json!(settings)) };
        let file =
            SettingsFile { scope: Scope::Managed, path: "managed-settings.json".into(), text };
        say!("{}", wiring::wired(&file, &hook, None, &Machine::for_replay())?.trim_end());
        Ok(Status::found_if(session::faults(&policy).next().is_some()))
    }
}

fn installed_hook() -> Result<PathBuf> {
    Ok(match location::of_hook(None)? {
        Location::Lasting(hook) => hook,
        Location::Passing(hook) => {
            let hook_is = format!("{} may not outlast an upgrade", hook.display());
            screen::complain("warning", format_args!("{hook_is}; name a fixed place with --hook"));
            hook
        }
    })
}

/// A path on the managed machines, which need not run this system, and the one that they do run.
fn full_path(option: &str, path: &Path) -> Result<(Os, String)> {
    let path = location::text(path)?;
    let os = Os::of_full_path(path).with_context(|| {
        format!("{option} needs a full path, since the client starts in each project's folder")
    })?;
    Ok((os, os.spell(path)))
}

fn denied_models(policy: &Policy) -> BTreeSet<String> {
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
            None => note(&format!(
                "deniedModels cannot express \"{pattern}\"; only modelgate enforces it"
            )),
        }
    }
    denied
}

fn note(text: &str) {
    screen::complain("note", text);
}

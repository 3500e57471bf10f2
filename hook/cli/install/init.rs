//! `modelgate init` and `modelgate uninstall`.

use super::client::{Client, OLDEST_SUPPORTED};
use super::location::{self, Location};
use super::mod_folder::{ModFolder, Owner};
use super::probe::{self, Start};
use super::settings_text::{self, Encoding};
use super::wiring;
use crate::screen::{self, BOLD, GOOD, paint};
use crate::{Status, atomic, doctor, session};
use anyhow::{Context, Result, ensure};
use clap::Args;
use modelgate::Machine;
use modelgate::platform::Os;
use modelgate_core::Host;
use modelgate_core::client::mod_event::FIRST_WITH_MODS;
use modelgate_core::client::places::{POLICY_FILE, SETTINGS_FILE, Scope};
use modelgate_core::client::settings::SettingsFile;
use std::path::{Path, PathBuf};

const STARTER: &str = include_str!("../starter.toml");

/// Install or upgrade the hook and the mod, and write a starter policy if there is none
#[derive(Args)]
#[command(after_help = "Examples:\n  modelgate init\n  modelgate init --project --dry-run")]
pub struct Init {
    #[command(flatten)]
    target: Target,
}

/// Remove modelgate's hook entries and its mod, and nothing else
#[derive(Args)]
#[command(
    after_help = "Examples:\n  modelgate uninstall\n  modelgate uninstall --project --dry-run"
)]
pub struct Uninstall {
    #[command(flatten)]
    target: Target,
}

#[derive(Args)]
struct Target {
    /// Use .claude in the working folder, instead of the user's settings
    #[arg(long)]
    project: bool,
    /// Show what would change, and change nothing
    #[arg(long)]
    dry_run: bool,
}

impl Init {
    pub fn run(self) -> Result<Status> {
        let (machine, target) = (Machine::for_replay(), &self.target);
        let client = Client::find(&session::places(&machine));
        if let Ok(Client { version, .. }) = client {
            ensure!(
                version >= OLDEST_SUPPORTED,
                "Claude Code {version} would ignore all of your settings once they name the hook's events, so nothing was changed; update it to {FIRST_WITH_MODS} or later"
            );
        }
        let (hook, original) = lasting_hook(&machine)?;
        let hook_text = Os::THIS.spell(location::text(&hook)?);
        let folder = target.folder()?;
        let (file, encoding) = target.read(&machine, &folder)?;
        let version = client.as_ref().ok().map(|client| client.version);
        let wired =
            wiring::wired(&file, &hook_text, version, &machine).context("nothing was changed")?;

        if let Some(original) = original {
            target.change(("Would copy the hook to", "Copied the hook to"), &hook, || {
                location::copy(&original, &hook)
            })?;
        }
        if !target.dry_run {
            probe::blocks_a_sample_call(&Start::program(&hook)).with_context(|| {
                format!("{} does not work, so it was not wired", hook.display())
            })?;
        }
        if wired == file.text {
            say!("The hook is already wired into {}", screen::path(&file.path));
        } else {
            target.save("Wired the hook into", &file, encoding, &wired)?;
        }
        let the_mod = ModFolder::beside_settings(&folder);
        if the_mod.is_current(&hook_text) {
            say!("The mod is already in {}", screen::path(&the_mod.path));
        } else if the_mod.owner() == Owner::Other {
            screen::complain(
                "warning",
                format_args!(
                    "the mod is not installed, because {}; move it away and run this again",
                    the_mod.is_taken()
                ),
            );
        } else {
            let verbs = ("Would write the mod to", "Wrote the mod to");
            target.change(verbs, &the_mod.path, || the_mod.write(&hook_text))?;
        }
        let policy = folder.join(POLICY_FILE);
        if policy.symlink_metadata().is_ok() {
            say!("Kept the policy in {}", screen::path(&policy));
        } else {
            let verbs = ("Would write a starter policy to", "Wrote a starter policy to");
            target.change(verbs, &policy, || atomic::write(&policy, STARTER.as_bytes(), None))?;
        }
        if target.dry_run {
            return Ok(Status::Fine);
        }

        say!("{}\n", paint(GOOD, "The installed hook blocked a sample call."));
        say!("{}", paint(BOLD, "New Claude Code sessions will block:"));
        crate::policy::summary(&session::policy_with_warnings(None)?)
            .iter()
            .for_each(|line| say!("  - {line}"));
        let is_hindered = doctor::warn_after_init(client, &file.path);
        Ok(Status::found_if(is_hindered || !the_mod.is_current(&hook_text)))
    }
}

/// The path to wire and, if that is to be a copy, the original.
fn lasting_hook(host: &dyn Host) -> Result<(PathBuf, Option<PathBuf>)> {
    Ok(match location::of_hook(session::places(host).user.as_deref())? {
        Location::Lasting(hook) => (hook, None),
        Location::Passing(hook) => {
            (location::of_copy(&std::path::absolute(session::user_folder()?)?), Some(hook))
        }
    })
}

impl Uninstall {
    pub fn run(self) -> Result<Status> {
        let (target, folder) = (&self.target, self.target.folder()?);
        let (file, encoding) = target.read(&Machine::for_replay(), &folder)?;
        let unwired = wiring::unwired(&file).context("nothing was changed")?;
        if unwired == file.text {
            say!("The hook is not wired into {}", screen::path(&file.path));
        } else {
            target.save("Removed the hook from", &file, encoding, &unwired)?;
        }
        let the_mod = ModFolder::beside_settings(&folder);
        let owner = the_mod.owner();
        match owner {
            Owner::Modelgate => {
                let verbs = ("Would remove the mod from", "Removed the mod from");
                target.change(verbs, &the_mod.path, || the_mod.remove())?;
            }
            Owner::Other => {
                screen::complain("note", format_args!("{}, so it is kept", the_mod.is_taken()))
            }
            Owner::Nobody => {}
        }
        if !target.dry_run && (unwired != file.text || owner == Owner::Modelgate) {
            say!(
                "The policy and the log are kept. A running session stays guarded until it restarts."
            );
            let copy = session::user_folder().map(|user| location::of_copy(&user));
            if let Some(copy) = copy.ok().filter(|copy| copy.exists()) {
                say!("{} is kept too, since other settings may name it.", screen::path(&copy));
            }
        }
        Ok(Status::Fine)
    }
}

impl Target {
    fn folder(&self) -> Result<PathBuf> {
        if self.project {
            Ok(std::env::current_dir()?.join(".claude"))
        } else {
            session::user_folder()
        }
    }

    fn read(&self, host: &dyn Host, folder: &Path) -> Result<(SettingsFile, Encoding)> {
        let scope = if self.project { Scope::Project } else { Scope::User };
        let path = folder.join(SETTINGS_FILE);
        let (text, encoding) = settings_text::read(host, &path)?;
        Ok((SettingsFile { scope, path, text }, encoding))
    }

    /// Puts `text` in the file's place or, in a dry run, shows the difference.
    fn save(&self, did: &str, file: &SettingsFile, encoding: Encoding, text: &str) -> Result<()> {
        if self.dry_run {
            screen::diff((&file.path, &file.text), (&file.path, text));
        } else {
            atomic::write(&file.path, &encoding.encode(text), None)?;
            say!("{did} {}", screen::path(&file.path));
        }
        Ok(())
    }

    /// Makes a change to `path`, except in a dry run, and says which it was.
    fn change(
        &self,
        (would, did): (&str, &str),
        path: &Path,
        make: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        if !self.dry_run {
            make()?;
        }
        say!("{} {}", if self.dry_run { would } else { did }, screen::path(path));
        Ok(())
    }
}

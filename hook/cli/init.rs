//! `modelgate init` and `modelgate uninstall`.

use crate::screen::{self, BOLD, GOOD, paint};
use crate::{Status, atomic, probe, session, wiring};
use anyhow::{Context, Result, ensure};
use clap::Args;
use modelgate::Machine;
use modelgate_core::Host;
use modelgate_core::client::places::{POLICY_FILE, Scope};
use modelgate_core::client::settings::{Settings, SettingsFile};
use modelgate_core::host::limit::CONFIG_BYTES;
use std::io::{ErrorKind, Read};

const STARTER: &str = include_str!("starter.toml");
const BOM: &str = "\u{feff}";

/// Wire the hook into Claude Code's settings, and write a starter policy if there is none
#[derive(Args)]
#[command(after_help = "Examples:\n  modelgate init\n  modelgate init --project --dry-run")]
pub struct Init {
    #[command(flatten)]
    target: Target,
}

/// Remove modelgate's hook entries, and nothing else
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
    /// Show the diff and change nothing
    #[arg(long)]
    dry_run: bool,
}

impl Init {
    pub fn run(self) -> Result<Status> {
        let (machine, hook) = (Machine::for_replay(), wiring::installed_hook()?);
        let (file, bom) = self.target.read(&machine)?;
        let wired = wiring::wired(&file, &hook, &machine).context("nothing was changed")?;
        let policy = file.path.with_file_name(POLICY_FILE);
        let lacks_policy = policy.symlink_metadata().is_err();
        let changed = self.target.save(&file, bom, &wired)?;
        if self.target.dry_run {
            if lacks_policy {
                say!("Would write a starter policy to {}", screen::path(&policy));
            }
            return Ok(Status::Fine);
        }
        say!(
            "{} {}",
            if changed { "Wired the hook into" } else { "The hook is already wired into" },
            screen::path(&file.path)
        );
        if lacks_policy {
            atomic::write(&policy, STARTER.as_bytes(), None)?;
        }
        say!(
            "{} {}",
            if lacks_policy { "Wrote a starter policy to" } else { "Kept the policy in" },
            screen::path(&policy)
        );
        probe::blocks_a_sample_call(&hook)
            .with_context(|| format!("{} does not work", hook.display()))?;
        say!("{}\n", paint(GOOD, "The installed hook blocked a sample call."));

        say!("{}", paint(BOLD, "New Claude Code sessions will block:"));
        crate::policy::summary(&session::policy_with_warnings(None)?)
            .iter()
            .for_each(|line| say!("  - {line}"));
        let settings = Settings::load(&machine, &session::places(&machine));
        let off = settings
            .switched_off_by(&machine)
            .map(|(key, file)| format!("{key} is set in {}", file.path.display()));
        let off = off.or_else(|| {
            Some(format!("the client ignores {}: {}", file.path.display(), file.defect()?))
        });
        off.iter().for_each(|why| {
            screen::complain("warning", format_args!("the hook will not run yet, because {why}"))
        });
        Ok(Status::found_if(off.is_some()))
    }
}

impl Uninstall {
    pub fn run(self) -> Result<Status> {
        let (file, bom) = self.target.read(&Machine::for_replay())?;
        let unwired = wiring::unwired(&file).context("nothing was changed")?;
        let changed = self.target.save(&file, bom, &unwired)?;
        if changed && !self.target.dry_run {
            say!("Removed the hook from {}", screen::path(&file.path));
            say!(
                "The policy and the log are kept. A running session keeps the hook until it restarts."
            );
        } else if !self.target.dry_run {
            say!("The hook is not wired into {}", screen::path(&file.path));
        }
        Ok(Status::Fine)
    }
}

impl Target {
    /// The settings file and its BOM. It is written back, so no byte may be replaced in reading it.
    fn read(&self, host: &dyn Host) -> Result<(SettingsFile, &'static str)> {
        let (scope, folder) = if self.project {
            (Scope::Project, std::env::current_dir()?.join(".claude"))
        } else {
            (Scope::User, session::user_folder()?)
        };
        let (path, mut text) = (folder.join("settings.json"), String::new());
        match host
            .open(&path)
            .and_then(|file| file.take(CONFIG_BYTES + 1).read_to_string(&mut text))
        {
            Err(error) if error.kind() == ErrorKind::NotFound => {}
            read => drop(read.with_context(|| format!("cannot read {}", path.display()))?),
        }
        ensure!(
            text.len() as u64 <= CONFIG_BYTES,
            "{} is larger than {} MiB",
            path.display(),
            CONFIG_BYTES >> 20
        );
        let bom = if text.starts_with(BOM) { BOM } else { "" };
        Ok((SettingsFile { scope, path, text: text.split_off(bom.len()) }, bom))
    }

    /// True if `text` is a change.
    fn save(&self, file: &SettingsFile, bom: &str, text: &str) -> Result<bool> {
        match (text != file.text, self.dry_run) {
            (true, true) => screen::diff((&file.path, &file.text), (&file.path, text)),
            (true, false) => atomic::write(&file.path, format!("{bom}{text}").as_bytes(), None)?,
            (false, true) => say!("No change to {}", screen::path(&file.path)),
            (false, false) => {}
        }
        Ok(text != file.text)
    }
}

//! `modelgate sync`: keeps the hooks and the policy under version control.

mod compare;

use crate::screen::{self, BOLD, GOOD, count, paint};
use crate::{Status, atomic, session};
use anyhow::{Context, Result, ensure};
use clap::{ArgGroup, Args};
use compare::{Copy, Difference, Drift, differences, names};
use modelgate_core::client::places::{POLICY_FILE, Scope};
use modelgate_core::host::limit::POLICY_BYTES;
use modelgate_core::host::text_of;
use modelgate_core::policy::Layer;
use serde_json::json;
use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

/// Compare or copy the live hooks and policy, and a folder in your own git repository
#[derive(Args)]
#[command(group(ArgGroup::new("action").required(true)), after_help = "\
Examples:
  modelgate sync ~/dotfiles/claude --capture
  modelgate sync ~/dotfiles/claude --check
  modelgate sync ~/dotfiles/claude --install --prune --dry-run")]
pub struct Sync {
    /// The tracked folder, which holds hooks/ and modelgate.toml
    dir: PathBuf,
    /// Show the differences and change nothing; exit 1 if there are any
    #[arg(long, group = "action")]
    check: bool,
    /// Copy tracked to live
    #[arg(long, group = "action")]
    install: bool,
    /// Copy live to tracked
    #[arg(long, group = "action")]
    capture: bool,
    /// Also delete files that the source lacks
    #[arg(long, conflicts_with = "check")]
    prune: bool,
    /// Show the plan and change nothing
    #[arg(long, conflicts_with = "check")]
    dry_run: bool,
    /// With --check, print a list of {path, drift}
    #[arg(long, conflicts_with_all = ["install", "capture"])]
    json: bool,
}

/// One file on its way from one side to the other.
struct Step<'a> {
    name: &'a Path,
    source: Option<&'a Copy>,
    replaced: Option<&'a Copy>,
}

impl Sync {
    pub fn run(self) -> Result<Status> {
        let live = session::user_folder()?;
        ensure!(
            self.capture || self.dir.is_dir(),
            "{} is not a folder; start one with --capture",
            self.dir.display()
        );
        let real = |path: &Path| path.canonicalize().ok();
        let nearest = std::path::absolute(&self.dir)?.ancestors().find_map(real);
        let in_live_hooks = nearest
            .zip(real(&live.join("hooks")))
            .is_some_and(|(dir, hooks)| dir.starts_with(hooks));
        ensure!(!in_live_hooks, "{} is inside the live hooks folder", self.dir.display());
        let differences = differences(&self.dir, &live)?;
        if self.check { self.report(&differences, &live) } else { self.copy(&differences, &live) }
    }

    fn report(&self, differences: &[Difference], live: &Path) -> Result<Status> {
        if self.json {
            let rows: Vec<_> = differences
                .iter()
                .map(|it| json!({"path": it.name.to_string_lossy(), "drift": it.drift}))
                .collect();
            screen::json(&rows)?;
        } else if differences.is_empty() {
            say!("{}", paint(GOOD, "In step."));
        } else {
            differences.iter().for_each(|difference| self.show(difference, live));
            say!(
                "{} drifted. --install restores the tracked side; --capture keeps the live one.",
                count(differences.len(), "file")
            );
        }
        Ok(Status::found_if(!differences.is_empty()))
    }

    fn show(&self, Difference { name, drift, tracked, live }: &Difference, live_root: &Path) {
        let label = match drift {
            Drift::Changed => "changed",
            Drift::Missing => "missing",
            Drift::Untracked => "untracked",
            Drift::RunBitLost => "run bit lost",
            Drift::RunBitGained => "run bit gained",
        };
        say!("{}", paint(BOLD, format!("{label}: {}", screen::path(name))));
        fn text(copy: &Option<Copy>) -> Option<&str> {
            copy.as_ref().map_or(Some(""), |copy| {
                str::from_utf8(&copy.bytes).ok().filter(|text| !text.contains('\0'))
            })
        }
        match text(tracked).zip(text(live)) {
            _ if matches!(drift, Drift::RunBitLost | Drift::RunBitGained) => {}
            Some((old, new)) => {
                screen::diff((&self.dir.join(name), old), (&live_root.join(name), new))
            }
            None => say!("(not text)"),
        }
    }

    fn copy(&self, differences: &[Difference], live: &Path) -> Result<Status> {
        let (from, to) = if self.install { (&*self.dir, live) } else { (live, &*self.dir) };
        // An empty source is far more likely a wrong path than a wish to delete everything.
        ensure!(
            !names(from)?.is_empty(),
            "{} has no hooks and no modelgate.toml to copy",
            from.display()
        );
        let steps = differences.iter().map(|Difference { name, tracked, live, .. }| {
            let (source, replaced) = if self.install { (tracked, live) } else { (live, tracked) };
            Step { name, source: source.as_ref(), replaced: replaced.as_ref() }
        });
        let (steps, kept): (Vec<_>, Vec<_>) = steps.partition(|step| {
            step.source.is_some() || (self.prune && !is_in_linked_folder(to, step.name))
        });
        ensure_distinct(&steps, to)?;
        let policy = steps.iter().find(|step| self.install && step.name == POLICY_FILE);
        if let Some(policy) = policy.and_then(|step| step.source) {
            ensure_sound(from.join(POLICY_FILE), policy)?;
        }
        if !self.dry_run {
            back_up(&steps, live, if self.install { "live" } else { "tracked" })?;
        }
        for Step { name, source, replaced } in &steps {
            let path = to.join(name);
            let (planned, done) = match (source, replaced) {
                (Some(_), Some(_)) => ("would replace", "replaced"),
                (Some(_), None) => ("would add", "added"),
                (None, _) => ("would delete", "deleted"),
            };
            match source {
                _ if self.dry_run => {}
                Some(copy) => atomic::write(&path, &copy.bytes, Some(copy.permissions.clone()))?,
                None => fs::remove_file(&path)
                    .with_context(|| format!("cannot delete {}", path.display()))?,
            }
            say!("{} {}", if self.dry_run { planned } else { done }, screen::path(&path));
        }
        let hint = if self.prune { "it is in a linked folder" } else { "--prune deletes it" };
        kept.iter().for_each(|step| say!("kept {} ({hint})", screen::path(&to.join(step.name))));
        if steps.is_empty() {
            say!("Nothing to copy.");
        }
        Ok(Status::Fine)
    }
}

/// A policy with a fault enforces less than it says, so it never goes live.
fn ensure_sound(path: PathBuf, policy: &Copy) -> Result<()> {
    let refusal = format!("nothing was changed, since {} has a fault", path.display());
    let text = text_of(&*policy.bytes, POLICY_BYTES).context(refusal.clone())?;
    let faults = Layer::parse(Scope::User, path, &text).faults;
    faults.iter().for_each(|fault| screen::complain("error", fault));
    ensure!(faults.is_empty(), refusal);
    Ok(())
}

/// Such a file belongs to whatever the link leads to.
fn is_in_linked_folder(root: &Path, name: &Path) -> bool {
    name.ancestors()
        .skip(1)
        .take_while(|folder| *folder != "hooks")
        .any(|folder| folder != "" && root.join(folder).is_symlink())
}

/// Two names for one file cannot take different contents.
fn ensure_distinct(steps: &[Step], root: &Path) -> Result<()> {
    let sources: HashMap<_, _> =
        steps.iter().map(|step| (step.name, step.source.map(|copy| &copy.bytes))).collect();
    let mut first_names = HashMap::<_, PathBuf>::new();
    for name in names(root)? {
        let first =
            first_names.entry(root.join(&name).canonicalize()?).or_insert_with(|| name.clone());
        if let (a @ Some(Some(_)), b) | (b, a @ Some(Some(_))) =
            (sources.get(&**first), sources.get(&*name))
        {
            ensure!(
                a == b,
                "{} and {} in {} are one file, and would need different contents; remove the link",
                first.display(),
                name.display(),
                root.display()
            );
        }
    }
    Ok(())
}

/// Saves every file that is about to go, before any does.
fn back_up(steps: &[Step], user_folder: &Path, side: &str) -> Result<()> {
    let doomed: Vec<_> =
        steps.iter().filter_map(|step| Some((step.name, step.replaced?))).collect();
    if doomed.is_empty() {
        return Ok(());
    }
    let backups = user_folder.join("modelgate").join("backups");
    let prefix = format!("{}-{side}-", jiff::Timestamp::now().strftime("%Y%m%dT%H%M%SZ"));
    let made = modelgate::platform::create_folders(&backups)
        .and_then(|()| tempfile::Builder::new().prefix(&prefix).tempdir_in(&backups));
    let folder = made
        .with_context(|| {
            format!("cannot make a backup in {}, so nothing was changed", backups.display())
        })?
        .keep();
    modelgate::platform::hand_over(&folder, &backups);
    for (name, copy) in &doomed {
        atomic::write(&folder.join(name), &copy.bytes, Some(copy.permissions.clone()))?;
    }
    say!("saved {} in {}", count(doomed.len(), "old file"), screen::path(&folder));
    Ok(())
}

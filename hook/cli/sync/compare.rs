//! How a tracked folder and the live one differ.

use crate::atomic::UNFINISHED;
use anyhow::{Context, Result, ensure};
use modelgate::platform::{is_runnable, open_regular};
use modelgate_core::client::places::POLICY_FILE;
use serde::Serialize;
use std::collections::BTreeSet;
use std::fs::{OpenOptions, Permissions};
use std::io::Read;
use std::path::{Path, PathBuf};
use walkdir::{DirEntry, WalkDir};

/// What tools leave among scripts, and nobody tracks.
const LITTER: [&str; 3] = [".git", "__pycache__", ".DS_Store"];
const LARGEST_FILE: u64 = 256 << 20;

/// One side's copy of a file.
pub struct Copy {
    pub bytes: Vec<u8>,
    pub permissions: Permissions,
}

pub struct Difference {
    /// The path below either folder.
    pub name: PathBuf,
    pub drift: Drift,
    pub tracked: Option<Copy>,
    pub live: Option<Copy>,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Drift {
    Changed,
    /// Tracked, but not live.
    Missing,
    /// Live, but not tracked.
    Untracked,
    RunBitLost,
    RunBitGained,
}

/// The policy and every file under `hooks`, by their paths below `root`.
pub fn names(root: &Path) -> Result<BTreeSet<PathBuf>> {
    let is_wanted = |entry: &DirEntry| {
        let name = entry.file_name().to_string_lossy();
        !LITTER.contains(&&*name) && !name.starts_with(UNFINISHED)
    };
    let mut names = BTreeSet::new();
    for start in [root.join("hooks"), root.join(POLICY_FILE)] {
        if !start.try_exists().with_context(|| format!("cannot read {}", start.display()))? {
            continue;
        }
        for entry in WalkDir::new(start).follow_links(true).into_iter().filter_entry(is_wanted) {
            match entry {
                Ok(entry) if entry.file_type().is_dir() => {}
                Ok(entry) => drop(names.insert(entry.path().strip_prefix(root)?.to_owned())),
                // A link to nothing is a missing file.
                Err(error)
                    if error
                        .io_error()
                        .is_some_and(|error| error.kind() == std::io::ErrorKind::NotFound) => {}
                Err(error) => return Err(anyhow::anyhow!("{error}")),
            }
        }
    }
    Ok(names)
}

pub fn differences(tracked_root: &Path, live_root: &Path) -> Result<Vec<Difference>> {
    let (tracked_names, live_names) = (names(tracked_root)?, names(live_root)?);
    let mut found = Vec::new();
    for name in tracked_names.union(&live_names) {
        let copy = |root: &Path, names: &BTreeSet<PathBuf>| {
            let path = root.join(name);
            names
                .contains(name)
                .then(|| read(&path).with_context(|| format!("cannot read {}", path.display())))
                .transpose()
        };
        let (tracked, live) = (copy(tracked_root, &tracked_names)?, copy(live_root, &live_names)?);
        found.extend(drift(tracked.as_ref(), live.as_ref()).map(|drift| Difference {
            name: name.clone(),
            drift,
            tracked,
            live,
        }));
    }
    Ok(found)
}

/// Git keeps only the run bit of a mode, so only that can drift.
fn drift(tracked: Option<&Copy>, live: Option<&Copy>) -> Option<Drift> {
    let Some(tracked) = tracked else { return Some(Drift::Untracked) };
    let Some(live) = live else { return Some(Drift::Missing) };
    match (is_runnable(&tracked.permissions), is_runnable(&live.permissions)) {
        _ if tracked.bytes != live.bytes => Some(Drift::Changed),
        (true, false) => Some(Drift::RunBitLost),
        (false, true) => Some(Drift::RunBitGained),
        _ => None,
    }
}

fn read(path: &Path) -> Result<Copy> {
    let (mut file, found) = open_regular(OpenOptions::new().read(true), path)?;
    let mut bytes = Vec::new();
    ensure!(found.len() <= LARGEST_FILE, "it is larger than {} MiB", LARGEST_FILE >> 20);
    file.read_to_end(&mut bytes)?;
    Ok(Copy { bytes, permissions: found.permissions() })
}

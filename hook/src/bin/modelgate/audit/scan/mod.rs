//! Reads transcripts on every core.

mod message;
mod part;

use super::files::Files;
use super::ledger::{Ledger, Millis, NO_TIME};
use super::replay::{Sites, todays_machine};
use indicatif::{ProgressBar, ProgressStyle};
use jiff::Timestamp;
use modelgate_core::Policy;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

/// A large file is cut into parts of this size, so that it does not leave cores idle.
const PART_BYTES: u64 = 32 << 20;

/// Which lines count.
pub struct Filter {
    since: Millis,
    /// As typed, and as a full path.
    project: Option<(PathBuf, Option<PathBuf>)>,
    session: Option<String>,
}

impl Filter {
    pub fn new(since: Option<Timestamp>, project: Option<&Path>, session: Option<String>) -> Self {
        let project = project.map(|typed| (typed.to_owned(), typed.canonicalize().ok()));
        Self { since: since.map_or(NO_TIME, |since| since.as_millisecond()), project, session }
    }

    fn admits(&self, session: &str, cwd: Option<&Path>, file: &Path) -> bool {
        let in_project = |(typed, full): &(PathBuf, Option<PathBuf>)| {
            let is_below = |path: &Path| {
                path.ancestors()
                    .any(|folder| folder.ends_with(typed) || Some(folder) == full.as_deref())
            };
            // The client files a session under its folder's path, with dashes for slashes.
            let is_filed_under = |folder: &Path| {
                folder.ends_with(typed)
                    && folder.parent().is_some_and(|it| it.ends_with("projects"))
            };
            cwd.is_some_and(is_below) || file.ancestors().any(is_filed_under)
        };
        self.session.as_ref().is_none_or(|start| session.starts_with(start))
            && self.project.as_ref().is_none_or(in_project)
    }
}

pub fn scan(files: Files, filter: &Filter, policy: Option<&Policy>) -> Ledger {
    let mut parts = Vec::new();
    for (rank, file) in files.transcripts.iter().enumerate() {
        let starts = (0..file.bytes.max(1)).step_by(PART_BYTES as usize);
        parts.extend(starts.map(|start| (rank, file, start..file.bytes.min(start + PART_BYTES))));
    }
    let progress = ProgressBar::new(files.transcripts.iter().map(|file| file.bytes).sum());
    if let Ok(style) = ProgressStyle::with_template("reading {bar:40} {bytes} of {total_bytes}") {
        progress.set_style(style);
    }
    let mut ledger = Ledger::default();
    (ledger.files, ledger.unreadable) = (files.transcripts.len(), files.unreadable);
    let (ledger, next, done) = (Mutex::new(ledger), AtomicUsize::new(0), AtomicU64::new(0));
    rayon::broadcast(|_| {
        let machine = todays_machine();
        let mut sites = Sites::new(&machine, policy);
        while let Some((rank, file, bytes)) = parts.get(next.fetch_add(1, Ordering::Relaxed)) {
            part::read(file, *rank, bytes.clone(), filter, &mut sites, &ledger);
            let read = done.fetch_add(bytes.end - bytes.start, Ordering::Relaxed);
            // A short run shows no bar at all.
            if progress.elapsed() > Duration::from_millis(300) {
                progress.set_position(read);
            }
        }
    });
    progress.finish_and_clear();
    let mut ledger = ledger.into_inner().unwrap_or_else(PoisonError::into_inner);
    ledger.settle();
    ledger
}

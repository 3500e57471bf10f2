//! Reads transcripts on every core.

mod message;
mod part;

use super::files::{Files, Transcript};
use super::ledger::{Ledger, Millis, ModelKey, NO_TIME, Place};
use super::lines::each_line;
use super::replay::Sites;
use indicatif::{ProgressBar, ProgressStyle};
use jiff::Timestamp;
use modelgate::Machine;
use modelgate::platform::open_regular;
use modelgate_core::Policy;
use part::Part;
use std::collections::HashMap;
use std::fs::OpenOptions;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

const MANY_FILES: usize = 256;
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
    // Many files keep every core busy as they are. A few are each shared among the cores.
    let lanes = if files.transcripts.len() < MANY_FILES { rayon::current_num_threads() } else { 1 };
    let progress = ProgressBar::new((files.transcripts.len() * lanes) as u64);
    if let Ok(style) = ProgressStyle::with_template("reading {bar:40} {percent}%") {
        progress.set_style(style);
    }
    let ledger = Mutex::new(Ledger::new(files.transcripts.len(), files.unreadable));
    let (next, started) = (AtomicUsize::new(0), Instant::now());
    rayon::broadcast(|_| {
        let machine = Machine::for_replay();
        let mut reader = Reader {
            filter,
            sites: Sites::new(&machine, policy),
            ledger: &ledger,
            models: HashMap::new(),
        };
        loop {
            let job = next.fetch_add(1, Ordering::Relaxed);
            let Some(file) = files.transcripts.get(job / lanes) else { break };
            if let Err(error) =
                reader.read(file, job / lanes, Lane { index: job % lanes, of: lanes })
            {
                reader.ledger().unreadable.push(format!("{}: {error}", file.path.display()));
            }
            // A short run shows no bar at all.
            if started.elapsed() > Duration::from_millis(300) {
                progress.set_position(job as u64);
            }
        }
    });
    progress.finish_and_clear();
    let mut ledger = ledger.into_inner().unwrap_or_else(PoisonError::into_inner);
    ledger.settle();
    ledger
}

/// One core's share of a file: every `of`th part, from part `index` on.
struct Lane {
    index: usize,
    of: usize,
}

/// What one core keeps from file to file.
struct Reader<'a> {
    filter: &'a Filter,
    sites: Sites<'a>,
    ledger: &'a Mutex<Ledger>,
    /// Saves taking the ledger's lock for each line.
    models: HashMap<String, ModelKey>,
}

impl<'a> Reader<'a> {
    fn read(&mut self, transcript: &Transcript, number: usize, lane: Lane) -> io::Result<()> {
        let (file, found) = open_regular(OpenOptions::new().read(true), &transcript.path)?;
        let millis = |time: io::Result<SystemTime>| {
            Millis::try_from(time.ok()?.duration_since(UNIX_EPOCH).ok()?.as_millis()).ok()
        };
        if millis(found.modified()).is_some_and(|written| written < self.filter.since) {
            return Ok(());
        }
        if let Some(born) = self.ledger().born.get_mut(number) {
            *born = found.created().or(found.modified()).ok();
        }
        let mut part = Part::new(transcript, self);
        let starts = (0..found.len()).step_by(PART_BYTES as usize).skip(lane.index);
        let read = starts.step_by(lane.of).try_for_each(|start| {
            each_line(&file, start..found.len().min(start + PART_BYTES), |offset, line| {
                part.take(line, Place::new(number, offset))
            })
        });
        part.finish();
        read
    }

    fn model(&mut self, spelling: &str) -> ModelKey {
        if let Some(key) = self.models.get(spelling) {
            return *key;
        }
        let key = self.ledger().model_key(spelling);
        self.models.insert(spelling.to_owned(), key);
        key
    }

    fn ledger(&self) -> MutexGuard<'a, Ledger> {
        self.ledger.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

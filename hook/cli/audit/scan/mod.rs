//! Reads transcripts on every core.

mod abridge;
mod filter;
mod lines;
mod message;
mod notice;
mod part;
mod prompt;
mod reply;

pub use filter::Filter;

use super::files::{Files, Transcript};
use super::ledger::{Ledger, Millis, Place, Served, Source, hash};
use super::replay::Sites;
use indicatif::{ProgressBar, ProgressStyle};
use lines::each_line;
use modelgate::Machine;
use modelgate::platform::open_regular;
use modelgate_core::Policy;
use modelgate_core::model::ModelId;
use modelgate_core::model::price::Price;
use part::Part;
use std::collections::HashMap;
use std::fs::OpenOptions;
use std::io;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

const MANY_FILES: usize = 256;
/// A large file is cut into parts of this size, so that it does not leave cores idle.
const PART_BYTES: u64 = 32 << 20;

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
            served: HashMap::new(),
        };
        loop {
            let job = next.fetch_add(1, Ordering::Relaxed);
            let Some(file) = files.transcripts.get(job / lanes) else { break };
            if let Err(error) =
                reader.read(file, job / lanes, Lane { index: job % lanes, of: lanes })
                && filter.admits_session(file.session())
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
    /// By the hash of what a line says.
    served: HashMap<u64, Arc<Served>>,
}

/// What a line says about how a response was served.
#[derive(Hash)]
struct Serving<'a> {
    model: &'a str,
    requested: Option<&'a str>,
    advisor: Option<&'a str>,
    is_fast: bool,
    source: Source,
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
            part.begin_at(start);
            each_line(&file, start..found.len().min(start + PART_BYTES), |offset, line| {
                part.take(line, Place::new(number, offset))
            })
        });
        part.finish();
        read
    }

    /// `policy` says what an id stands for, if it names no model.
    fn served(&mut self, serving: &Serving, policy: &Policy) -> Arc<Served> {
        let last_layer = policy.layers().last();
        let aliases = last_layer.map(|layer| &layer.aliases).filter(|all| !all.is_empty());
        let served = self.served.entry(hash((serving, aliases))).or_insert_with(|| {
            let model = ModelId::new(serving.model);
            let meant = last_layer.map(|layer| layer.interpret(&model));
            Arc::new(Served {
                price: Price::of(meant.as_deref().unwrap_or(&model), serving.is_fast),
                requested: serving.requested.map(ModelId::new),
                advisor: serving.advisor.map(ModelId::new),
                source: serving.source,
                model,
            })
        });
        Arc::clone(served)
    }

    fn ledger(&self) -> MutexGuard<'a, Ledger> {
        self.ledger.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

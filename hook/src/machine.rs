//! The real files, variables, clock and threads.

use crate::platform;
use crate::usage::Usage;
use jiff::Timestamp;
use modelgate_core::host::limit::PARSER_BYTES;
use modelgate_core::host::{Host, Job, Kind, Source};
use std::cell::{Cell, RefCell};
use std::ffi::OsString;
use std::fs::{self, DirEntry, OpenOptions};
use std::io;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::mpsc::{RecvTimeoutError, sync_channel};
use std::thread;
use std::time::{Duration, Instant};

const LONGEST_WAIT: Duration = Duration::from_millis(250);
const WAIT_STEP: Duration = Duration::from_millis(10);
const PARSER_CHECK_STEP: Duration = Duration::from_millis(2);
const SMALLEST_STACK_BYTES: usize = 1 << 20;

/// This machine.
pub struct Machine {
    /// When the wait for the transcript ends, once it has begun.
    wait_ends: Cell<Option<Instant>>,
    overrides: RefCell<Rc<[(String, String)]>>,
}

impl Machine {
    /// For a live call, whose transcript may still be growing.
    pub fn live() -> Self {
        Self { wait_ends: Cell::new(None), overrides: RefCell::default() }
    }

    /// For calls from the past, where there is nothing to wait for.
    pub fn for_replay() -> Self {
        Self { wait_ends: Cell::new(Some(Instant::now())), ..Self::live() }
    }

    /// Puts these variables in place of the process's own. The first of a name counts.
    pub fn set_vars(&self, overrides: impl Into<Rc<[(String, String)]>>) {
        self.overrides.replace(overrides.into());
    }
}

impl Host for Machine {
    fn var_os(&self, name: &str) -> Option<OsString> {
        let overridden = self
            .overrides
            .borrow()
            .iter()
            .find(|(key, _)| key == name)
            .map(|(_, value)| value.into());
        overridden.or_else(|| std::env::var_os(name)).filter(|value| !value.is_empty())
    }

    fn open(&self, path: &Path) -> io::Result<Box<dyn Source + '_>> {
        Ok(Box::new(platform::open_regular(OpenOptions::new().read(true), path)?.0))
    }

    fn kind(&self, path: &Path) -> Option<Kind> {
        fs::metadata(path).ok().map(|found| if found.is_dir() { Kind::Folder } else { Kind::File })
    }

    fn list(&self, folder: &Path) -> Vec<(PathBuf, Kind)> {
        let describe = |entry: DirEntry| {
            let kind = match entry.file_type().ok()? {
                link if link.is_symlink() => self.kind(&entry.path())?,
                folder if folder.is_dir() => Kind::Folder,
                _ => Kind::File,
            };
            Some((entry.path(), kind))
        };
        let mut entries: Vec<_> =
            fs::read_dir(folder).into_iter().flatten().flatten().filter_map(describe).collect();
        entries.sort_by(|(a, _), (b, _)| a.as_os_str().cmp(b.as_os_str()));
        entries
    }

    fn real_path(&self, path: &Path) -> Option<PathBuf> {
        fs::canonicalize(path).ok()
    }

    fn is_link(&self, path: &Path) -> bool {
        path.is_symlink()
    }

    fn managed_folder(&self) -> PathBuf {
        platform::Os::THIS.managed_folder().into()
    }

    fn now(&self) -> Timestamp {
        Timestamp::now()
    }

    fn pause(&self) -> bool {
        let now = Instant::now();
        let end = self.wait_ends.get().unwrap_or(now + LONGEST_WAIT);
        self.wait_ends.set(Some(end));
        thread::sleep(WAIT_STEP.min(end.saturating_duration_since(now)));
        now < end
    }

    /// A parser cannot be interrupted, so one that is given up runs on until the process exits.
    fn confine(&self, stack_bytes: usize, most_time: Duration, job: Job) -> Duration {
        let before = Usage::so_far();
        let (running, finished) = sync_channel::<()>(0);
        let worker = thread::Builder::new().stack_size(SMALLEST_STACK_BYTES + stack_bytes);
        // `running` is dropped when the job ends, panics or cannot start.
        drop(worker.spawn(move || {
            job();
            drop(running);
        }));
        loop {
            let is_running =
                finished.recv_timeout(PARSER_CHECK_STEP) == Err(RecvTimeoutError::Timeout);
            let used = Usage::so_far().since(before);
            if !is_running || used.processor > most_time || used.peak_bytes > PARSER_BYTES {
                return used.processor;
            }
        }
    }
}

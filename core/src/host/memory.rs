//! A host made of values, for examples, tests and the verdict table.

use crate::host::{Host, Job, Kind, Source};
use jiff::Timestamp;
use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::io::{self, Cursor};
use std::path::{Path, PathBuf};
use std::time::Duration;

/// Files and variables in memory. `HOME` is `/home/u`, and managed settings are in `/managed`.
///
/// It runs parsers on the caller's stack and never gives one up, so hostile scripts need a real host.
#[derive(Clone, Debug, Default)]
pub struct Memory {
    vars: BTreeMap<String, String>,
    files: RefCell<BTreeMap<PathBuf, Vec<u8>>>,
    late: RefCell<Vec<(PathBuf, Vec<u8>)>>,
    waited: Cell<bool>,
    now: Timestamp,
}

impl Memory {
    /// No files, and no variable but `HOME`.
    pub fn new() -> Self {
        Self::default().with_var("HOME", "/home/u")
    }

    /// Sets a variable.
    pub fn with_var(mut self, name: &str, value: &str) -> Self {
        self.vars.insert(name.to_owned(), value.to_owned());
        self
    }

    /// Writes a file.
    pub fn with_file(mut self, path: impl Into<PathBuf>, bytes: impl Into<Vec<u8>>) -> Self {
        self.files.get_mut().insert(path.into(), bytes.into());
        self
    }

    /// Appends to a file once the judge waits, as a lagging transcript does.
    pub fn with_late_bytes(mut self, path: impl Into<PathBuf>, bytes: impl Into<Vec<u8>>) -> Self {
        self.late.get_mut().push((path.into(), bytes.into()));
        self
    }

    /// Sets the clock.
    pub fn at(self, now: Timestamp) -> Self {
        Self { now, ..self }
    }

    /// Whether the judge has waited.
    pub fn waited(&self) -> bool {
        self.waited.get()
    }
}

impl Host for Memory {
    fn var_os(&self, name: &str) -> Option<OsString> {
        self.vars.get(name).filter(|value| !value.is_empty()).map(OsString::from)
    }

    fn open(&self, path: &Path) -> io::Result<Box<dyn Source + '_>> {
        let bytes = self.files.borrow().get(path).cloned();
        Ok(Box::new(Cursor::new(bytes.ok_or(io::ErrorKind::NotFound)?)))
    }

    fn kind(&self, path: &Path) -> Option<Kind> {
        let files = self.files.borrow();
        let file = files.keys().find(|file| file.starts_with(path))?;
        Some(if file == path { Kind::File } else { Kind::Folder })
    }

    fn list(&self, folder: &Path) -> Vec<(PathBuf, Kind)> {
        let child = |file: &PathBuf| {
            let path = folder.join(file.strip_prefix(folder).ok()?.components().next()?);
            self.kind(&path).map(|kind| (path, kind))
        };
        let children: BTreeSet<_> = self.files.borrow().keys().filter_map(child).collect();
        children.into_iter().collect()
    }

    fn real_path(&self, path: &Path) -> Option<PathBuf> {
        let real = crate::host::lexical(path);
        self.kind(&real).map(|_| real)
    }

    fn is_link(&self, _: &Path) -> bool {
        false
    }

    fn managed_folder(&self) -> PathBuf {
        "/managed".into()
    }

    fn now(&self) -> Timestamp {
        self.now
    }

    fn pause(&self) -> bool {
        for (path, bytes) in self.late.take() {
            self.files.borrow_mut().entry(path).or_default().extend(bytes);
        }
        !self.waited.replace(true)
    }

    fn confine(&self, _stack_bytes: usize, _most_time: Duration, job: Job) -> Duration {
        job();
        Duration::ZERO
    }
}

//! The one door to the outside. Core itself touches no file, variable, clock or thread.

pub mod json;
pub mod limit;
mod memory;
pub mod text;

pub use memory::Memory;

use jiff::Timestamp;
use limit::Limit;
use std::ffi::OsString;
use std::io::{self, Read, Seek};
use std::path::{Component, Path, PathBuf};
use std::time::Duration;
use text::decode;

/// An open regular file.
pub trait Source: Read + Seek {}
impl<T: Read + Seek> Source for T {}

/// What a path leads to, after following links.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    /// Anything but a folder.
    File,
    /// A folder.
    Folder,
}

/// A parser's work, which the host may run on another thread.
pub type Job = Box<dyn FnOnce() + Send>;

/// What the judge may ask of the machine. [`Memory`](crate::Memory) is one without a disk.
pub trait Host {
    /// An environment variable, unless it is unset or empty.
    fn var_os(&self, name: &str) -> Option<OsString>;

    /// A variable that holds text, such as a model's name.
    fn var(&self, name: &str) -> Option<String> {
        Some(self.var_os(name)?.to_string_lossy().into_owned())
    }

    /// A variable that holds a path, which need not be UTF-8.
    fn path_var(&self, name: &str) -> Option<PathBuf> {
        self.var_os(name).map(PathBuf::from)
    }

    /// Opens a regular file. Anything else is an error, and never a wait.
    fn open(&self, path: &Path) -> io::Result<Box<dyn Source + '_>>;

    /// What is at `path`, if anything.
    fn kind(&self, path: &Path) -> Option<Kind>;

    /// The entries of a folder, sorted; none if it cannot be read.
    fn list(&self, folder: &Path) -> Vec<(PathBuf, Kind)>;

    /// `path` with its links resolved, if it exists.
    fn real_path(&self, path: &Path) -> Option<PathBuf>;

    /// Whether `path` itself is a link, wherever that leads.
    fn is_link(&self, path: &Path) -> bool;

    /// The folder of the client's managed settings.
    fn managed_folder(&self) -> PathBuf;

    /// The present, for `enforce_after`.
    fn now(&self) -> Timestamp;

    /// Sleeps a moment so that the transcript can catch up. False once the wait is used up.
    fn pause(&self) -> bool;

    /// Runs a parser on a stack of `stack_bytes`, and returns the processor time that it took.
    /// Gives it up once it has taken `most_time`, or [`limit::PARSER_BYTES`] of memory.
    fn confine(&self, stack_bytes: usize, most_time: Duration, job: Job) -> Duration;
}

/// The text of a file of at most `most_bytes`.
pub fn read_text(host: &dyn Host, path: &Path, most_bytes: u64) -> io::Result<String> {
    text_of(host.open(path)?, most_bytes)
}

/// The text of a stream of at most `most_bytes`.
pub fn text_of(source: impl Read, most_bytes: u64) -> io::Result<String> {
    let mut bytes = Vec::with_capacity(4096);
    source.take(most_bytes + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > most_bytes {
        let cause = format!("it is larger than {} KiB", most_bytes >> 10);
        return Err(io::Error::new(io::ErrorKind::FileTooLarge, cause));
    }
    Ok(decode(&bytes).into_owned())
}

/// Runs the parsers of one call [confined](Host::confine), within [`limit::PARSER_TIME`] in all.
pub(crate) struct Confinement<'a> {
    host: &'a dyn Host,
    time_left: Duration,
}

impl<'a> Confinement<'a> {
    pub fn new(host: &'a dyn Host) -> Self {
        Self { host, time_left: limit::PARSER_TIME }
    }

    /// The result of `parse`. One that does not finish is past a limit.
    pub fn run<T: Send + 'static>(
        &mut self,
        stack_bytes: usize,
        parse: impl FnOnce() -> Result<T, Limit> + Send + 'static,
    ) -> Result<T, Limit> {
        let (sender, result) = std::sync::mpsc::sync_channel(1);
        let job = Box::new(move || drop(sender.send(parse())));
        let taken = self.host.confine(stack_bytes, self.time_left, job);
        self.time_left = self.time_left.checked_sub(taken).ok_or(Limit::Effort)?;
        result.try_recv().unwrap_or(Err(Limit::Effort))
    }
}

/// `path` without `.` and `..`, as the client reads a tool's path: by its text alone.
pub(crate) fn lexical(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for part in path.components() {
        if part != Component::ParentDir || !plain.pop() {
            plain.push(part);
        }
    }
    plain
}

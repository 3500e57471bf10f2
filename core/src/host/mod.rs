//! The one door to the outside. Core itself touches no file, variable, clock or thread.

pub mod json;
pub mod limit;
mod memory;
pub mod text;

pub use memory::Memory;

use jiff::Timestamp;
use limit::Limit;
use std::io::{self, Read, Seek};
use std::path::{Component, Path, PathBuf};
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

/// What the judge may ask of the machine. [`Memory`](crate::Memory) is one without a disk.
pub trait Host {
    /// An environment variable, unless it is unset or empty.
    fn var(&self, name: &str) -> Option<String>;

    /// Opens a regular file. Anything else is an error, and never a wait.
    fn open(&self, path: &Path) -> io::Result<Box<dyn Source + '_>>;

    /// What is at `path`, if anything.
    fn kind(&self, path: &Path) -> Option<Kind>;

    /// The entries of a folder, sorted; none if it cannot be read.
    fn list(&self, folder: &Path) -> Vec<(PathBuf, Kind)>;

    /// `path` with its links resolved, if it exists.
    fn real_path(&self, path: &Path) -> Option<PathBuf>;

    /// The folder of the client's managed settings.
    fn managed_folder(&self) -> PathBuf;

    /// The present, for `enforce_after`.
    fn now(&self) -> Timestamp;

    /// Sleeps a moment so that the transcript can catch up. False once the wait is used up.
    fn pause(&self) -> bool;

    /// Whether the time for this verdict has run out.
    fn overdue(&self) -> bool;

    /// Runs a parser on a stack of `stack_bytes`, and gives it up if it takes too much time or memory.
    fn confine(&self, stack_bytes: usize, job: Box<dyn FnOnce() + Send>);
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

/// The result of a parser that was [confined](Host::confine). One that does not finish is past a limit.
pub(crate) fn confined<T: Send + 'static>(
    host: &dyn Host,
    stack_bytes: usize,
    parse: impl FnOnce() -> Result<T, Limit> + Send + 'static,
) -> Result<T, Limit> {
    let (sender, result) = std::sync::mpsc::sync_channel(1);
    host.confine(stack_bytes, Box::new(move || drop(sender.send(parse()))));
    result.try_recv().unwrap_or(Err(Limit::Effort))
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

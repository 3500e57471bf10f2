//! Transcripts: one JSON object a line, of which only a few top-level fields are evidence.

mod backward;
mod line;

pub use backward::FIRST_READ;
pub use line::{ASSISTANT_MARK, Line, Message, Reply, Thread};

use crate::host::Host;
use backward::Backward;
use std::io;
use std::path::Path;

/// The last complete reply of `thread`.
pub fn last_reply(host: &dyn Host, path: &Path, thread: Thread) -> io::Result<Option<Reply>> {
    Backward::open(host, path, ASSISTANT_MARK)?.find(|bytes| Reply::in_line(bytes, thread))
}

/// The reply of `thread` that made the tool call with this id.
pub fn reply_with_call(
    host: &dyn Host,
    path: &Path,
    thread: Thread,
    call_id: &str,
) -> io::Result<Option<Reply>> {
    Backward::open(host, path, call_id.as_bytes())?
        .find(|bytes| Reply::in_line(bytes, thread).filter(|_| line::makes_call(bytes, call_id)))
}

/// The id of the call that started the workflow run `run`.
pub fn call_of_run(host: &dyn Host, path: &Path, run: &str) -> io::Result<Option<String>> {
    Backward::open(host, path, run.as_bytes())?.find(|bytes| line::call_of_run(bytes, run))
}

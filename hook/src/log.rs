//! Appends to the decision log.

use crate::platform::create_regular;
use modelgate_core::decision::log::{LOG_FILE_BYTES, Record};
use std::fs::{self, OpenOptions};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::PathBuf;

/// Adds one line, and makes a full file the older one.
pub fn append(record: &Record, [older, current]: &[PathBuf; 2]) -> io::Result<()> {
    let mut line = serde_json::to_vec(record)?;
    line.push(b'\n');
    let (mut file, _) = create_regular(OpenOptions::new().read(true).append(true), current)?;
    // A full disk can leave a torn line, and this record must not be lost by joining it.
    let mut last = [b'\n'];
    if file.seek(SeekFrom::End(-1)).is_ok() && file.read_exact(&mut last).is_ok() && last != *b"\n"
    {
        line.insert(0, b'\n');
    }
    // One write in append mode, so that the lines of hooks that run at once stay whole.
    file.write_all(&line)?;

    // The second look, under the lock, keeps a late hook from renaming the fresh file as well.
    let is_full = || fs::metadata(current).is_ok_and(|found| found.len() >= LOG_FILE_BYTES);
    if is_full() {
        // On Windows, a lock on the log itself would make the other hooks' writes fail.
        let (lock, _) =
            create_regular(OpenOptions::new().write(true), &current.with_extension("lock"))?;
        if lock.try_lock().is_ok() && is_full() {
            fs::rename(current, older)?;
        }
    }
    Ok(())
}

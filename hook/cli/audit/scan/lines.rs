//! Streams the lines of one part of a file.

use memchr::memchr;

use modelgate_core::host::limit::TRANSCRIPT_BYTES;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::ops::Range;

/// Small enough to stay in the processor's cache between the read and the scan.
const BUFFER_BYTES: u64 = 128 << 10;

/// Calls `visit` with the offset of each line that starts in `part`, and the line unless it is too long.
pub fn each_line(
    mut file: &File,
    part: Range<u64>,
    mut visit: impl FnMut(u64, Option<&[u8]>),
) -> io::Result<()> {
    let mut offset = part.start.saturating_sub(1);
    if part.start > 0 {
        file.seek(SeekFrom::Start(offset))?;
    }
    let mut reader = BufReader::with_capacity(BUFFER_BYTES as usize, file);
    if part.start > 0 {
        // The line that is under way belongs to the part before.
        offset += reader.skip_until(b'\n')? as u64;
    }
    let mut long_line = Vec::new();
    while offset < part.end {
        let buffered = reader.fill_buf()?;
        if buffered.is_empty() {
            break;
        }
        if let Some(length) = memchr(b'\n', buffered) {
            visit(offset, buffered.get(..length));
            reader.consume(length + 1);
            offset += length as u64 + 1;
            continue;
        }
        long_line.clear();
        let mut length =
            reader.by_ref().take(TRANSCRIPT_BYTES).read_until(b'\n', &mut long_line)? as u64;
        let fits = length < TRANSCRIPT_BYTES || long_line.ends_with(b"\n");
        visit(offset, fits.then_some(&long_line));
        if !fits {
            length += reader.skip_until(b'\n')? as u64;
        }
        offset += length;
    }
    Ok(())
}

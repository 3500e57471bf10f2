//! Reads lines from the end of a file, loading only those that hold a mark.

use crate::host::limit::{TRANSCRIPT_BYTES, TRANSCRIPT_LINES};
use crate::host::{Host, Source};
use memchr::{memmem::Finder, memrchr};
use std::io::{self, SeekFrom};
use std::ops::Range;
use std::path::Path;

/// The first read is small, because touching memory costs more than a second read.
pub const FIRST_READ: u64 = 8 << 10;
const LARGEST_READ: u64 = 64 << 10;

pub(super) struct Backward<'a> {
    source: Box<dyn Source + 'a>,
    mark: Finder<'a>,
    /// Nothing before this offset is read.
    floor: u64,
    length: u64,
    window: Vec<u8>,
    window_start: u64,
    next_read: u64,
}

impl<'a> Backward<'a> {
    pub fn open(host: &'a dyn Host, path: &Path, mark: &'a [u8]) -> io::Result<Self> {
        let mut source = host.open(path)?;
        let length = source.seek(SeekFrom::End(0))?;
        Ok(Self {
            source,
            mark: Finder::new(mark),
            floor: length.saturating_sub(TRANSCRIPT_BYTES),
            length,
            window: Vec::new(),
            window_start: length,
            next_read: FIRST_READ,
        })
    }

    /// What `read` makes of the last marked line that it makes something of.
    pub fn find<T>(mut self, read: impl Fn(&[u8]) -> Option<T>) -> io::Result<Option<T>> {
        let mut end = self.length;
        for _ in 0..TRANSCRIPT_LINES {
            let Some((start, marked)) = self.line_before(end)? else { break };
            if marked && let Some(found) = read(self.bytes(start..end)?) {
                return Ok(Some(found));
            }
            let Some(newline) = start.checked_sub(1) else { break };
            end = newline;
        }
        Ok(None)
    }

    /// Where the line that ends at `end` starts, and whether it holds the mark.
    /// `None` if it starts below the floor: the tail of a line is not a line.
    fn line_before(&mut self, end: u64) -> io::Result<Option<(u64, bool)>> {
        let (mut marked, mut cursor, mut from) = (false, end, self.window_start.min(end));
        loop {
            self.bytes(from..cursor)?;
            let chunk = self.loaded(from..cursor).unwrap_or_default();
            let line_start = memrchr(b'\n', chunk).map(|newline| newline + 1);
            let piece = chunk.get(line_start.unwrap_or(0)..).unwrap_or_default();
            marked = marked || self.mark.find(piece).is_some();
            if let Some(start) = line_start {
                return Ok(Some((from + start as u64, marked)));
            }
            if from == self.floor {
                return Ok((from == 0).then_some((0, marked)));
            }
            // Chunks overlap, so that a mark across their border is seen.
            cursor = end.min(from + self.mark.needle().len() as u64);
            from = from.saturating_sub(self.next_read).max(self.floor);
            self.next_read = LARGEST_READ.min(self.next_read * 2);
        }
    }

    fn bytes(&mut self, range: Range<u64>) -> io::Result<&[u8]> {
        if !range.is_empty() && self.loaded(range.clone()).is_none() {
            self.window.resize((range.end - range.start) as usize, 0);
            self.window_start = range.start;
            self.source.seek(SeekFrom::Start(range.start))?;
            self.source.read_exact(&mut self.window)?;
        }
        Ok(self.loaded(range).unwrap_or_default())
    }

    fn loaded(&self, range: Range<u64>) -> Option<&[u8]> {
        let start = range.start.checked_sub(self.window_start)?;
        self.window.get(start as usize..(range.end - self.window_start) as usize)
    }
}

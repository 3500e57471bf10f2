//! Checks the decision log.

use super::{Remark, Setup, problem};
use crate::moment;
use crate::screen::count;
use modelgate::platform::open_regular;
use modelgate_core::decision::log::Cause;
use std::collections::BTreeMap;
use std::fs::OpenOptions;
use std::io::{self, Write};
use std::path::Path;

pub fn is_writable(setup: &Setup) -> Vec<Remark> {
    let unwritable = setup.catalog.places().log_files().and_then(|[_, log]| {
        let error = try_writing(&log).err()?;
        Some(problem(
            format!(
                "{} cannot be written, so verdicts go unrecorded and stopped agents unreported: {error}",
                log.display()
            ),
            "make the file and its folder yours and writable, on a disk with room",
        ))
    });
    Vec::from_iter(unwritable)
}

/// Leaves nothing behind. The folder matters too, since a full log is renamed there.
fn try_writing(log: &Path) -> io::Result<()> {
    let exists = |path: &&Path| path.symlink_metadata().is_ok();
    if exists(&log) {
        open_regular(OpenOptions::new().read(true).append(true), log)?;
    }
    let folder = log.ancestors().skip(1).find(exists).unwrap_or(Path::new("."));
    tempfile::tempfile_in(folder)?.write_all(b"\n")
}

pub fn has_not_failed_open(_: &Setup) -> Vec<Remark> {
    let records = match crate::log::records(moment::parse("7d").ok()) {
        Ok(records) => records,
        Err(error) => {
            return vec![problem(
                format!("{error:#}"),
                "remove what is in the log's place, or make it readable",
            )];
        }
    };
    let mut times = BTreeMap::<_, Vec<_>>::new();
    for record in &records {
        record
            .cause
            .into_iter()
            .for_each(|cause| times.entry(cause).or_default().push(record.time));
    }
    let describe = |(cause, times): (Cause, Vec<_>)| {
        let fix = match cause {
            Cause::NoWitness => {
                "update Claude Code, and give any id that names no model an [aliases] line"
            }
            Cause::MalformedPayload => {
                "update modelgate, and check that nothing else runs the hook"
            }
            Cause::InternalError | Cause::ModUnanswered => {
                "update modelgate, and report it if it goes on"
            }
            // The wiring check covers this.
            Cause::HiddenWiring => return None,
        };
        let last = moment::show(times.iter().copied().max()?);
        Some(problem(
            format!(
                "the hook failed open {} this week, last at {last}: {cause}",
                count(times.len(), "time")
            ),
            fix,
        ))
    };
    times.into_iter().filter_map(describe).collect()
}

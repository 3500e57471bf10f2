//! Keeps each session's state, safely under hooks that run at once.

use crate::platform::{create_regular, replace};
use modelgate_core::facts::state::State;
use modelgate_core::{Decision, Host, StateChange};
use std::fs::{self, File, OpenOptions, TryLockError};
use std::io::{self, Write};
use std::path::Path;
use std::time::Duration;

/// As long as the client keeps a session's transcript by default.
const KEPT_FOR: Duration = Duration::from_secs(30 * 24 * 3600);
const LOCK_STEP: Duration = Duration::from_millis(1);
/// A hook that hangs while it holds the lock must not hold up the others for good.
const MOST_LOCK_STEPS: usize = 5000;

/// Judges, and saves what the session must remember. If another hook has changed the state in the
/// meantime, it judges again under the lock, so that nothing is lost, said twice or counted wrongly.
pub fn judge_and_save(host: &dyn Host, judge: impl Fn() -> Decision) -> Decision {
    let decision = judge();
    let Some(change) = &decision.state_change else { return decision };
    let lock = lock(&change.file);
    let is_current = State::read(host, Some(&change.file)) == change.before;
    let mut decision = if is_current { decision } else { judge() };
    // A full disk must not change the verdict.
    let saved = lock.and_then(|_held| decision.state_change.as_ref().map_or(Ok(()), save));
    if let Some(for_mod) = &mut decision.for_mod {
        for_mod.save_error = saved.err().map(|error| error.to_string());
    }
    decision
}

fn lock(state_file: &Path) -> io::Result<File> {
    let path = state_file.with_file_name("lock");
    let (file, _) = create_regular(OpenOptions::new().write(true), &path)?;
    for _ in 0..MOST_LOCK_STEPS {
        match file.try_lock() {
            Err(TryLockError::WouldBlock) => std::thread::sleep(LOCK_STEP),
            _ => break,
        }
    }
    Ok(file)
}

/// Readers take no lock, so the file is replaced whole.
fn save(change: &StateChange) -> io::Result<()> {
    if !change.file.exists() {
        change.file.parent().map(remove_old);
    }
    let draft = change.file.with_extension("draft");
    let (mut file, _) = create_regular(OpenOptions::new().write(true).truncate(true), &draft)?;
    file.write_all(change.text().as_bytes())?;
    drop(file);
    replace(&draft, &change.file)
}

fn remove_old(folder: &Path) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let age = || entry.metadata().ok()?.modified().ok()?.elapsed().ok();
        if entry.file_name() != "lock" && age() > Some(KEPT_FOR) {
            let _ = fs::remove_file(entry.path());
        }
    }
}

//! The configuration that a session started in the working folder would have.

use anyhow::{Context, Result};
use modelgate::Machine;
use modelgate_core::client::places::{CONFIG_VARIABLE, HOME_VARIABLE, Places, Scope};
use modelgate_core::host::limit::POLICY_BYTES;
use modelgate_core::host::text_of;
use modelgate_core::policy::{Fault, Layer};
use modelgate_core::{Host, Policy};
use std::path::{Path, PathBuf};

pub fn places(host: &dyn Host) -> Places {
    Places::find(host, std::env::current_dir().ok().as_deref())
}

pub fn user_folder() -> Result<PathBuf> {
    let folder = places(&Machine::for_replay()).user;
    folder.with_context(|| {
        format!("cannot find Claude Code's folder: set {HOME_VARIABLE} or {CONFIG_VARIABLE}")
    })
}

/// The policy in `file` alone, or else every layer that applies here.
pub fn policy(file: Option<&Path>) -> Result<Policy> {
    let machine = Machine::for_replay();
    let Some(file) = file else { return Ok(Policy::load(&machine, &places(&machine))) };
    // A pipe is welcome here, as in `policy diff <(git show HEAD:modelgate.toml) modelgate.toml`.
    let text = std::fs::File::open(file).and_then(|file| text_of(file, POLICY_BYTES));
    let text = text.with_context(|| format!("cannot read {}", file.display()))?;
    let policy = Policy::new(vec![Layer::parse(Scope::User, file.to_owned(), &text)]);
    Ok(policy.with_overrides(&machine, &places(&machine)))
}

pub fn faults(policy: &Policy) -> impl Iterator<Item = &Fault> {
    policy.layers().iter().flat_map(|layer| &layer.faults)
}

/// The same, for a command that goes on in spite of faults.
pub fn policy_with_warnings(file: Option<&Path>) -> Result<Policy> {
    let policy = policy(file)?;
    faults(&policy).for_each(|fault| crate::screen::complain("warning", fault));
    Ok(policy)
}

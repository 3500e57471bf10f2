//! Runs another program to its end, within a time limit.

use anyhow::{Context, Result, bail};
use modelgate_core::host::limit::CONFIG_BYTES;
use modelgate_core::host::text_of;
use std::io::{Seek, Write};
use std::process::{Command, ExitStatus, Stdio};
use std::time::Duration;
use wait_timeout::ChildExt;

/// How the program ended, and what it printed.
pub fn run(command: &mut Command, input: &str, limit: Duration) -> Result<(ExitStatus, String)> {
    // Files, since a pipe stays open for as long as any grandchild holds it.
    let temporary = || tempfile::tempfile().context("cannot make a temporary file");
    let (mut stdin, mut stdout) = (temporary()?, temporary()?);
    stdin.write_all(input.as_bytes())?;
    stdin.rewind()?;
    command.stdin(stdin).stdout(stdout.try_clone()?).stderr(Stdio::null());
    let mut child = command.spawn().context("it does not start")?;
    let Some(status) = child.wait_timeout(limit)? else {
        child.kill()?;
        child.wait()?;
        bail!("it gives no answer in {} seconds", limit.as_secs());
    };
    stdout.rewind()?;
    Ok((status, text_of(stdout, CONFIG_BYTES).context("cannot read its answer")?))
}

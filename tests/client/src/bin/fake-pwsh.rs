//! Stands in for PowerShell, which does not run under Wine. It runs no command: it adds a line to
//! the mark that the command cues.

use std::env;
use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

fn main() -> io::Result<()> {
    let marks = env::var_os("MARKS").expect("MARKS names a folder");
    let command = env::var("CLAUDE_CODE_SHELL_LAUNCHER_SCRIPT").unwrap_or_default();
    let Some(name) = command.rsplit("@@").nth(1) else { return Ok(()) };
    writeln!(File::options().create(true).append(true).open(Path::new(&marks).join(name))?)
}

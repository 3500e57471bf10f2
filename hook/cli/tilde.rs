//! `~` in a path. cmd and PowerShell pass it on as it is, and so does any shell in `--html=~/x`.

use clap::builder::{PathBufValueParser, TypedValueParser};
use clap::{Arg, Command};
use modelgate_core::client::places::HOME_VARIABLE;
use std::any::TypeId;
use std::path::PathBuf;

/// Makes every path argument of `command` and its subcommands take a leading `~` for the home folder.
pub fn expand_in_paths(command: Command) -> Command {
    let expanding = |argument: Arg| {
        if argument.get_value_parser().type_id() == TypeId::of::<PathBuf>() {
            argument.value_parser(PathBufValueParser::new().try_map(expand))
        } else {
            argument
        }
    };
    command.mut_args(expanding).mut_subcommands(expand_in_paths)
}

fn expand(path: PathBuf) -> Result<PathBuf, String> {
    let Ok(below_home) = path.strip_prefix("~") else { return Ok(path) };
    let home = std::env::var_os(HOME_VARIABLE).filter(|home| !home.is_empty());
    let home = home.ok_or_else(|| format!("~ stands for {HOME_VARIABLE}, which is not set"))?;
    Ok(PathBuf::from(home).join(below_home))
}

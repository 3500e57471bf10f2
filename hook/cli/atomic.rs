//! Writes that leave a file whole, old or new, whenever the process is killed.

use anyhow::{Context, Result};
use modelgate::platform::{create_folders, hand_over, ordinary_permissions};
use std::fs::{self, Permissions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

/// Begins the name of a file that is still being written.
pub const UNFINISHED: &str = ".modelgate-unfinished-";
const LONGEST_LINK_CHAIN: usize = 40;

/// Replaces the file that `path` leads to. It keeps its owner and, without `permissions`, its mode.
pub fn write(path: &Path, bytes: &[u8], permissions: Option<Permissions>) -> Result<()> {
    replace(path, bytes, permissions).with_context(|| format!("cannot write {}", path.display()))
}

fn replace(path: &Path, bytes: &[u8], permissions: Option<Permissions>) -> io::Result<()> {
    let target = through_links(std::path::absolute(path)?)?;
    let existing = fs::metadata(&target).ok();
    if existing.as_ref().is_some_and(|existing| !existing.is_file()) {
        return Err(io::Error::other("it is not a regular file"));
    }
    let folder = target.parent().unwrap_or(&target);
    create_folders(folder)?;
    let owner_model = if existing.is_some() { &target } else { folder };
    let permissions = permissions.or(existing.map(|existing| existing.permissions()));
    let mut builder = tempfile::Builder::new();
    if let Some(ordinary) = ordinary_permissions().filter(|_| permissions.is_none()) {
        builder.permissions(ordinary);
    }
    let mut file = builder.prefix(UNFINISHED).tempfile_in(folder)?;
    file.write_all(bytes)?;
    hand_over(file.path(), owner_model);
    permissions.map_or(Ok(()), |permissions| file.as_file().set_permissions(permissions))?;
    file.as_file().sync_all()?;
    file.persist(&target)?;
    Ok(())
}

/// Unlike `canonicalize`, this also follows a link whose target does not exist yet.
fn through_links(mut path: PathBuf) -> io::Result<PathBuf> {
    for _ in 0..LONGEST_LINK_CHAIN {
        let Ok(target) = fs::read_link(&path) else { return Ok(path) };
        path.pop();
        path.push(target);
    }
    Err(io::Error::other("it is a loop of links"))
}

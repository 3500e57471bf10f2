//! Finds a path to the hook that will still lead to it after the next upgrade or clean-up.

use crate::atomic;
use anyhow::{Context, Result, ensure};
use modelgate::platform::Os;
use modelgate_core::client::places::OWN_FOLDER;
use modelgate_core::client::settings::HOOK_NAME;
use std::path::{Component, Path, PathBuf};
use std::{env, fs};

/// Folders whose content a package manager, the system or the user clears away.
const PASSING_FOLDERS: [&str; 6] = ["node_modules", "cache", "caches", "tmp", "temp", "downloads"];
/// A run of this many letters and digits, with a digit among them, is taken for a hash.
const HASH_LENGTH: usize = 16;

/// Where the hook that came with this program is.
pub enum Location {
    Lasting(PathBuf),
    /// In a folder for one version, or in a cache.
    Passing(PathBuf),
}

/// Prefers a link, which a package manager points at each new version, to the file itself.
/// The folders that hold `user_folder` last as long as the settings do, whatever their names.
pub fn of_hook(user_folder: Option<&Path>) -> Result<Location> {
    let name = Os::THIS.executable(HOOK_NAME);
    let this = env::current_exe()?;
    let beside = dunce::canonicalize(&this)?.with_file_name(&name);
    ensure!(
        beside.is_file(),
        "{} is missing; install both of modelgate's programs into one folder",
        beside.display()
    );
    let as_typed = env::args_os().next().and_then(|typed| std::path::absolute(typed).ok());
    let on_path = env::var_os("PATH").unwrap_or_default();
    let mut candidates = (env::split_paths(&on_path).map(|folder| folder.join(&name)))
        .chain(as_typed.into_iter().chain([this]).map(|program| program.with_file_name(&name)))
        .chain([beside.clone()]);
    let lasting = candidates.find(|path| {
        is_same_file(path, &beside) && lasts(path, user_folder.unwrap_or(Path::new("")))
    });
    Ok(lasting.map_or(Location::Passing(beside), Location::Lasting))
}

/// Where `init` keeps a hook that has no lasting place of its own.
pub fn of_copy(user_folder: &Path) -> PathBuf {
    user_folder.join(OWN_FOLDER).join("bin").join(Os::THIS.executable(HOOK_NAME))
}

pub fn copy(hook: &Path, to: &Path) -> Result<()> {
    let read = || Ok::<_, std::io::Error>((fs::read(hook)?, fs::metadata(hook)?.permissions()));
    let (bytes, permissions) = read().with_context(|| format!("cannot read {}", hook.display()))?;
    let is_current = fs::read(to).is_ok_and(|present| present == bytes)
        && fs::metadata(to).is_ok_and(|present| present.permissions() == permissions);
    if is_current { Ok(()) } else { atomic::write(to, &bytes, Some(permissions)) }
}

pub fn is_same_file(one: &Path, other: &Path) -> bool {
    fs::canonicalize(one).is_ok_and(|one| fs::canonicalize(other).is_ok_and(|other| one == other))
}

/// A path that JSON can hold.
pub fn text(path: &Path) -> Result<&str> {
    path.to_str().with_context(|| format!("a settings file cannot name {}", path.display()))
}

fn lasts(path: &Path, user_folder: &Path) -> bool {
    let shared = path.components().zip(user_folder.components()).take_while(|(a, b)| a == b);
    let is_passing = |part: Component| {
        let name = part.as_os_str().to_string_lossy().to_lowercase();
        part == Component::ParentDir
            || PASSING_FOLDERS.contains(&name.trim_start_matches('.'))
            || names_a_version(&name)
    };
    path.is_absolute() && !path.components().skip(shared.count()).any(is_passing)
}

/// As in `0.2.0`, `v22`, `modelgate-0.2.0` and a store's hashes.
fn names_a_version(name: &str) -> bool {
    let is_dotted = |bytes: &[u8]| matches!(bytes, [b'0'..=b'9', b'.', b'0'..=b'9']);
    let is_hash =
        |word: &str| word.len() >= HASH_LENGTH && word.contains(|c: char| c.is_ascii_digit());
    name.as_bytes().windows(3).any(is_dotted)
        || name.trim_start_matches('v').parse::<u64>().is_ok()
        || name.split(|c: char| !c.is_ascii_alphanumeric()).any(is_hash)
}

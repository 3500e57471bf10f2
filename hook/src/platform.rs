//! Everything that differs between operating systems.

use std::fs::{self, File, Metadata, OpenOptions};
use std::io;
use std::path::Path;
use std::time::Duration;

/// An operating system, as a value, so that each one's rules can be tested on any other.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Os {
    /// Linux, and any other Unix.
    Linux,
    /// macOS.
    Mac,
    /// Windows.
    Windows,
}

/// How a hook entry names a program.
#[derive(Debug, PartialEq, Eq)]
pub enum Invocation {
    /// With an empty `args`, which saves a shell.
    Direct(String),
    /// Quoted for a POSIX shell, which also suits a client that ignores `args`.
    Shell(String),
}

impl Os {
    /// The one that this binary is built for.
    pub const THIS: Self = if cfg!(windows) {
        Self::Windows
    } else if cfg!(target_os = "macos") {
        Self::Mac
    } else {
        Self::Linux
    };

    /// The folder of the client's managed settings.
    pub fn managed_folder(self) -> &'static str {
        match self {
            Self::Linux => "/etc/claude-code",
            Self::Mac => "/Library/Application Support/ClaudeCode",
            Self::Windows => r"C:\Program Files\ClaudeCode",
        }
    }

    /// The file name of a program.
    pub fn executable(self, name: &str) -> String {
        if self == Self::Windows { format!("{name}.exe") } else { name.to_owned() }
    }

    /// A system on which `path` is a full path. It need not be this one.
    pub fn of_full_path(path: &str) -> Option<Self> {
        let has_drive =
            matches!(path.as_bytes(), [b'A'..=b'Z' | b'a'..=b'z', b':', b'/' | b'\\', ..]);
        if has_drive || path.starts_with(r"\\") || (cfg!(windows) && path.starts_with("//")) {
            Some(Self::Windows)
        } else {
            path.starts_with('/').then_some(Self::Linux)
        }
    }

    /// `path` as the client is given it.
    pub fn spell(self, path: &str) -> String {
        match self {
            // A backslash is an escape to a shell, and Windows takes slashes as well.
            Self::Windows => {
                path.replace(r"\\?\UNC\", r"\\").replace(r"\\?\", "").replace('\\', "/")
            }
            Self::Linux | Self::Mac => path.to_owned(),
        }
    }

    /// How a hook entry runs the program at `path`. `None` if no shell can name it.
    pub fn invocation(self, path: &str) -> Option<Invocation> {
        let path = self.spell(path);
        let quoted = shlex::try_quote(&path).ok()?.into_owned();
        // On Windows the shell may be PowerShell, which prints a quoted path instead of running it.
        let is_direct = self == Self::Windows || quoted == path;
        Some(if is_direct { Invocation::Direct(path) } else { Invocation::Shell(quoted) })
    }
}

/// Like `create_dir_all`, but what root makes inside a user's folder belongs to that user.
pub fn create_folders(folder: &Path) -> io::Result<()> {
    let Some(parent) = folder.parent().filter(|_| !folder.is_dir()) else { return Ok(()) };
    let parent = if parent.as_os_str().is_empty() { Path::new(".") } else { parent };
    create_folders(parent)?;
    match fs::create_dir(folder) {
        Err(_) if folder.is_dir() => Ok(()),
        made => made.map(|()| hand_over(folder, parent)),
    }
}

/// Opens `path` only if it is a regular file, and without waiting on a FIFO or a device.
pub fn open_regular(options: &mut OpenOptions, path: &Path) -> io::Result<(File, Metadata)> {
    let file = this::private_and_nonblocking(options).open(path)?;
    let found = file.metadata()?;
    if found.is_file() {
        Ok((file, found))
    } else {
        Err(io::Error::other("it is not a regular file"))
    }
}

/// The same for writing. The file and its folders are made if need be, for the folder's owner.
pub fn create_regular(options: &mut OpenOptions, path: &Path) -> io::Result<(File, Metadata)> {
    let folder = path.parent().unwrap_or(path);
    create_folders(folder)?;
    let (file, found) = open_regular(options.create(true), path)?;
    if found.len() == 0 {
        hand_over(path, folder);
    }
    Ok((file, found))
}

/// Renames `draft` over `file`. Windows can refuse while a reader or a virus scanner has either open.
pub fn replace(draft: &Path, file: &Path) -> io::Result<()> {
    let retries = if cfg!(windows) { 100 } else { 0 };
    const SHARING_VIOLATION: i32 = 32;
    let is_in_use = |error: &io::Error| {
        error.kind() == io::ErrorKind::PermissionDenied
            || error.raw_os_error() == Some(SHARING_VIOLATION)
    };
    for _ in 0..retries {
        match fs::rename(draft, file) {
            Err(error) if is_in_use(&error) => std::thread::sleep(Duration::from_millis(10)),
            done => return done,
        }
    }
    fs::rename(draft, file)
}

pub use this::{
    hand_over, is_runnable, ordinary_permissions, run_as_owner_of, survive_failed_writes,
};

#[cfg(unix)]
mod this {
    use nix::libc::{O_NOCTTY, O_NONBLOCK};
    use nix::sys::signal::{SigSet, Signal};
    use nix::unistd::geteuid;
    use std::fs::{OpenOptions, Permissions};
    use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt, lchown};
    use std::os::unix::process::CommandExt;
    use std::path::Path;
    use std::process::Command;

    /// Gives what root has just made to the owner of `model`. Some file systems have no owners.
    pub fn hand_over(made: &Path, model: &Path) {
        if let Some((user, group)) = owner_for_root(model) {
            let _ = lchown(made, Some(user), Some(group));
        }
    }

    /// Has root start `command` as the owner of `model`, so that it leaves no file of root's there.
    pub fn run_as_owner_of(command: &mut Command, model: &Path) {
        if let Some((user, group)) = owner_for_root(model).filter(|(user, _)| *user != 0) {
            command.uid(user).gid(group);
        }
    }

    fn owner_for_root(path: &Path) -> Option<(u32, u32)> {
        let found = geteuid().is_root().then(|| path.metadata().ok())??;
        Some((found.uid(), found.gid()))
    }

    pub fn private_and_nonblocking(options: &mut OpenOptions) -> &mut OpenOptions {
        options.mode(0o600).custom_flags(O_NONBLOCK | O_NOCTTY)
    }

    /// Makes a write to a closed pipe, or past a limit on file size, an error instead of a signal.
    pub fn survive_failed_writes() {
        let _ = SigSet::from_iter([Signal::SIGPIPE, Signal::SIGXFSZ]).thread_block();
    }

    /// Whether the owner's run bit is set.
    pub fn is_runnable(permissions: &Permissions) -> bool {
        permissions.mode() & 0o100 != 0
    }

    /// What a new file gets before the umask.
    pub fn ordinary_permissions() -> Option<Permissions> {
        Some(Permissions::from_mode(0o666))
    }
}

#[cfg(not(unix))]
mod this {
    use std::fs::{OpenOptions, Permissions};
    use std::path::Path;
    use std::process::Command;

    /// A new file takes its folder's access rules, whoever makes it.
    pub fn hand_over(_made: &Path, _model: &Path) {}

    /// The same goes for the files of a child.
    pub fn run_as_owner_of(_: &mut Command, _model: &Path) {}

    pub fn private_and_nonblocking(options: &mut OpenOptions) -> &mut OpenOptions {
        options
    }

    /// Such a write is an error already.
    pub fn survive_failed_writes() {}

    /// There are no run bits, so none can be lost.
    pub fn is_runnable(_: &Permissions) -> bool {
        true
    }

    /// A new file takes its folder's access rules.
    pub fn ordinary_permissions() -> Option<Permissions> {
        None
    }
}

#[cfg(test)]
mod tests {
    use super::Invocation::{Direct, Shell};
    use super::*;

    #[test]
    fn windows_paths_need_no_shell() {
        let cases = [
            (
                r"C:\Users\u\bin\modelgate-hook.exe",
                Direct("C:/Users/u/bin/modelgate-hook.exe".into()),
            ),
            (r"\\?\C:\bin\modelgate-hook.exe", Direct("C:/bin/modelgate-hook.exe".into())),
            (r"\\?\UNC\host\share\h.exe", Direct("//host/share/h.exe".into())),
            (r"C:\José Ruiz\h.exe", Direct("C:/José Ruiz/h.exe".into())),
        ];
        for (path, expected) in cases {
            assert_eq!(Os::Windows.invocation(path), Some(expected));
        }
    }

    #[test]
    fn a_path_with_shell_syntax_stays_one_word() {
        for path in ["/a b/h", "/it's/h", "/$(id)/h", "/`id`/h", "/a;b/h", r"/a\b/h", "/~/*"] {
            let Some(Shell(command)) = Os::Mac.invocation(path) else {
                panic!("{path} is not quoted")
            };
            assert_eq!(shlex::split(&command), Some(vec![path.to_owned()]));
        }
    }

    #[test]
    fn each_system_has_its_names() {
        assert_eq!(Os::Windows.executable("modelgate-hook"), "modelgate-hook.exe");
        assert_eq!(Os::Mac.executable("modelgate-hook"), "modelgate-hook");
        assert_eq!(Os::Windows.managed_folder(), r"C:\Program Files\ClaudeCode");
        assert_eq!(Os::Mac.managed_folder(), "/Library/Application Support/ClaudeCode");
    }
}

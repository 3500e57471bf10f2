//! Everything that differs between operating systems.

use std::fs::{File, Metadata, OpenOptions};
use std::io;
use std::path::Path;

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
    /// With an empty `args`, which saves a shell. A client that ignores `args` hands the path
    /// to a shell all the same, so it must need no quotes.
    Direct(String),
    /// Quoted for a POSIX shell. On Windows the client uses Git Bash.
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

    /// How a hook entry runs the program at `path`. `None` if no shell can name it.
    pub fn invocation(self, path: &str) -> Option<Invocation> {
        let path = match self {
            // A backslash is an escape to the shell, and Windows takes slashes as well.
            Self::Windows => {
                path.replace(r"\\?\UNC\", r"\\").replace(r"\\?\", "").replace('\\', "/")
            }
            Self::Linux | Self::Mac => path.to_owned(),
        };
        let quoted = shlex::try_quote(&path).ok()?.into_owned();
        Some(if quoted == path { Invocation::Direct(path) } else { Invocation::Shell(quoted) })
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

pub use this::{is_runnable, ordinary_permissions, peak_memory_bytes, survive_failed_writes};

#[cfg(unix)]
mod this {
    use nix::libc::{O_NOCTTY, O_NONBLOCK};
    use nix::sys::resource::{UsageWho, getrusage};
    use nix::sys::signal::{SigSet, Signal};
    use std::fs::{OpenOptions, Permissions};
    use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};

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

    /// The most memory that this process has held.
    pub fn peak_memory_bytes() -> u64 {
        let unit = if cfg!(target_os = "macos") { 1 } else { 1024 };
        getrusage(UsageWho::RUSAGE_SELF)
            .map_or(0, |usage| u64::try_from(usage.max_rss()).unwrap_or(0) * unit)
    }
}

#[cfg(not(unix))]
mod this {
    use std::fs::{OpenOptions, Permissions};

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

    /// Not measured, so only the deadline bounds a parser.
    pub fn peak_memory_bytes() -> u64 {
        0
    }
}

#[cfg(test)]
mod tests {
    use super::Invocation::{Direct, Shell};
    use super::*;

    #[test]
    fn windows_paths_survive_a_posix_shell() {
        let cases = [
            (
                r"C:\Users\u\bin\modelgate-hook.exe",
                Direct("C:/Users/u/bin/modelgate-hook.exe".into()),
            ),
            (r"\\?\C:\bin\modelgate-hook.exe", Direct("C:/bin/modelgate-hook.exe".into())),
            (r"\\?\UNC\host\share\h.exe", Direct("//host/share/h.exe".into())),
            (r"C:\Program Files\h.exe", Shell("'C:/Program Files/h.exe'".into())),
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

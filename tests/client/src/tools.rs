//! The programs on a sandbox's `PATH`. This machine's own may hold somebody's `claude`.

use std::env;
use std::path::{Path, PathBuf};

use crate::client::{client_path, product_dir};

/// Links the programs into `folder`, and returns the `PATH`.
#[cfg(unix)]
pub fn provide(folder: &Path) -> Vec<PathBuf> {
    const TOOLS: [&str; 19] = [
        "bash", "cat", "cp", "env", "git", "grep", "head", "ls", "mktemp", "mv", "nice", "node",
        "rm", "sed", "seq", "sh", "sleep", "touch", "tr",
    ];

    let link = |program, name| std::os::unix::fs::symlink(program, folder.join(name)).unwrap();
    link(client_path(), "claude");
    for name in ["modelgate", "modelgate-hook"] {
        link(product_dir().join(name), name);
    }
    for name in TOOLS {
        link(on_this_machine(name), name);
    }
    vec![folder.to_owned()]
}

/// Links need a privilege here, so the `PATH` names the programs' own folders. It has no Git Bash.
#[cfg(windows)]
pub fn provide(folder: &Path) -> Vec<PathBuf> {
    std::fs::copy(product_dir().join("fake-pwsh.exe"), folder.join("pwsh.exe")).unwrap();
    let system = Path::new(&env::var_os("SystemRoot").unwrap()).join("System32");
    let client = client_path().parent().unwrap().to_owned();
    vec![folder.to_owned(), client, product_dir(), system]
}

#[cfg(unix)]
fn on_this_machine(program: &str) -> PathBuf {
    let path = env::var_os("PATH").unwrap_or_default();
    let found = env::split_paths(&path).map(|folder| folder.join(program)).find(|it| it.is_file());
    found.unwrap_or_else(|| panic!("the tests need {program}"))
}

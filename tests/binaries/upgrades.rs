//! The wiring outlasts the package manager that brought the programs.

use crate::home::*;
use crate::installed::*;
use std::fs;
use std::path::Path;

fn init(home: &Home, command: &Path) {
    let ran = run(home.command(command).arg("init"), b"");
    assert_eq!(ran.code, 0, "{}{}", ran.out, ran.err);
}

#[test]
fn a_hook_in_a_passing_folder_is_copied() {
    let home = Home::new();
    let mut command = home.unpack("start");
    for folder in [
        "home/u/.npm/_npx/0f1e2d3c4b5a6978/node_modules/@modelgate/linux-x64/bin",
        "home/u/.local/share/mise/installs/modelgate/0.2.0/bin",
        "nix/store/b6gvzjyb2pg0kjfwrjmg1vfhh54ad73z-modelgate/bin",
        "home/u/Library/Caches/tool",
        "home/u/Downloads",
    ] {
        let moved = home.spot(folder);
        fs::rename(command.parent().unwrap(), &moved).unwrap();
        command = moved.join(command.file_name().unwrap());
        init(&home, &command);
        let wired = home.wired_hook();
        assert!(wired.contains("/.claude/modelgate/bin/"), "{folder}: {wired}");
    }
    fs::remove_dir_all(command.parent().unwrap()).unwrap();
    assert_eq!(failing(&home.cli("doctor --json")), "");
}

#[cfg(unix)]
#[test]
fn a_link_to_a_versioned_folder_is_wired_and_follows_the_upgrade() {
    let home = Home::new();
    let link_to = |version: &str| {
        let _ = fs::remove_dir_all(home.path("brew/bin"));
        for name in ["modelgate", "modelgate-hook"] {
            home.link(&format!("brew/bin/{name}"), format!("../Cellar/{version}/{name}"));
        }
    };
    home.unpack("brew/Cellar/0.2.0");
    link_to("0.2.0");
    let ran = run(home.command("modelgate").env("PATH", home.path("brew/bin")).arg("init"), b"");
    assert_eq!((ran.code, home.wired_hook().into()), (0, home.path("brew/bin/modelgate-hook")));
    let settings = home.read(SETTINGS);
    init(&home, &home.path("brew/bin/modelgate"));
    assert_eq!(home.read(SETTINGS), settings);

    fs::rename(home.path("brew/Cellar/0.2.0"), home.path("brew/Cellar/0.3.0")).unwrap();
    link_to("0.3.0");
    assert_eq!(failing(&home.cli("doctor --json")), "");
}

#[test]
fn a_mod_of_another_version_is_reported_and_upgraded() {
    let (home, manifest) = (Home::installed(), format!("{MOD}/.claude-plugin/plugin.json"));
    home.write(&manifest, home.read(&manifest).replace(env!("CARGO_PKG_VERSION"), "0.0.1"));
    home.write(&format!("{MOD}/hooks/register.ts"), "// older code");
    assert_eq!(failing(&home.cli("doctor --json")), "versions");
    home.cli("init");
    assert_eq!(failing(&home.cli("doctor --json")), "");
}

#[cfg(unix)]
#[test]
fn a_hook_of_another_version_is_reported() {
    for (says, shown) in [("modelgate-hook 9.9.9", "is 9.9.9"), ("{}", "an older version")] {
        let home = Home::installed();
        let other = home.path("other/modelgate-hook");
        home.script("other/modelgate-hook", &format!("[ $1 ] && echo '{says}' || exec '{HOOK}'"));
        home.write(
            SETTINGS,
            home.read(SETTINGS).replace(&home.wired_hook(), other.to_str().unwrap()),
        );
        let ran = home.cli("doctor --json");
        assert!(failing(&ran) == "versions" && ran.out.contains(shown), "{}", ran.out);
    }
}

/// Version 0.1.0 quoted such a path for a POSIX shell, and PowerShell only prints that.
#[cfg(windows)]
#[test]
fn a_quoted_entry_is_reported_without_git_bash_and_replaced() {
    let home = Home::new();
    let command = home.unpack("José Ruiz");
    init(&home, &command);
    let hook = home.wired_hook();
    let wired = home.settings();
    let mut quoted = wired.clone();
    for (_, groups) in quoted["hooks"].as_object_mut().unwrap() {
        groups[0]["hooks"][0] =
            serde_json::json!({"type": "command", "command": format!("'{hook}'")});
    }
    home.write(SETTINGS, quoted.to_string());
    let mut doctor = home.command(&command);
    doctor.args(["doctor", "--json"]).env("ProgramFiles", home.path("none"));
    assert_eq!(failing(&run(&mut doctor, b"")), "command");
    init(&home, &command);
    assert_eq!(home.settings(), wired);
}

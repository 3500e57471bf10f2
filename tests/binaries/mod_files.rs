//! The mod's files, as `init`, `uninstall` and `policy managed-settings` treat them.

use crate::home::*;
use crate::installed::*;
use serde_json::json;
use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

fn tree(folder: &Path) -> BTreeMap<PathBuf, String> {
    let entries = walkdir::WalkDir::new(folder).into_iter().flatten();
    let files = entries.filter(|entry| entry.file_type().is_file()).map(|entry| entry.into_path());
    files
        .map(|file| (file.strip_prefix(folder).unwrap().into(), fs::read_to_string(file).unwrap()))
        .collect()
}

#[test]
fn init_writes_every_file_of_the_mod_and_names_the_hook() {
    let home = Home::installed();
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("mod");
    let [mut written, mut expected] = [home.path(MOD), source].map(|at| tree(&at.join("hooks")));
    for files in [&mut written, &mut expected] {
        files.remove(Path::new("program.ts")).unwrap();
    }
    assert_eq!(written, expected);
    assert_eq!(fs::read(home.wired_hook()).unwrap(), fs::read(HOOK).unwrap());
    assert!(
        home.read(&format!("{MOD}/.claude-plugin/plugin.json")).contains(env!("CARGO_PKG_VERSION"))
    );
}

#[test]
fn init_again_mends_the_mod_and_uninstall_leaves_what_is_not_its_own() {
    let home = Home::installed();
    home.write(&format!("{MOD}/hooks/notes.txt"), "mine");
    let intact = tree(&home.path(MOD));
    for file in ["hooks/program.ts", "hooks/register.ts", ".claude-plugin/plugin.json"] {
        home.write(&format!("{MOD}/{file}"), "{}");
        assert_eq!(failing(&home.cli("doctor --json")), "mod", "{file}");
        assert_eq!(home.cli("init").code, 0);
        assert_eq!(tree(&home.path(MOD)), intact);
    }
    assert!(home.cli("uninstall --dry-run").out.contains("Would remove the mod"));
    assert_eq!(tree(&home.path(MOD)), intact);
    home.cli("uninstall");
    assert_eq!(tree(&home.path(MOD)), [("hooks/notes.txt".into(), "mine".into())].into());
}

#[test]
fn a_project_gets_its_own_mod_and_loses_it_again() {
    let (home, folder) = (Home::new(), "repo/.claude/skills/modelgate");
    assert_eq!(home.cli("init --project").code, 0);
    assert!(tree(&home.path(folder)).len() >= 4 && !home.path(MOD).exists());
    assert_eq!(failing(&home.cli("doctor --json")), "");
    home.cli("uninstall --project");
    assert!(!home.path(folder).exists());
}

#[test]
fn a_folder_that_is_not_ours_is_neither_overwritten_nor_removed() {
    let manifest = r#"{"name": "modelgate", "version": "9.0.0"}"#;
    for (file, text) in [
        ("/SKILL.md", "my own skill"),
        ("/.claude-plugin/plugin.json", manifest),
        ("/hooks/program.ts", r#"export const program: string = "/bin/mine";"#),
        ("", "a plain file"),
    ] {
        let home = Home::new();
        let before = tree(&home.write(&format!("{MOD}{file}"), text).path(MOD));
        let ran = home.cli("init");
        assert!(ran.code == 1 && ran.err.contains("not modelgate's own"), "{file}: {}", ran.err);
        assert_eq!(failing(&home.cli("doctor --json")), "mod");
        assert_eq!(home.cli("uninstall").code, 0);
        assert_eq!(tree(&home.path(MOD)), before);
    }
}

#[cfg(unix)]
#[test]
fn nothing_is_written_through_a_link_in_the_mods_folder() {
    let (home, link) = (Home::installed(), format!("{MOD}/hooks/hooks.json"));
    fs::remove_file(home.path(&link)).unwrap();
    home.write("home/u/.profile", "mine").link(&link, home.path("home/u/.profile"));
    assert_eq!((home.cli("init").code, home.read("home/u/.profile").as_str()), (1, "mine"));
}

#[test]
fn managed_settings_enable_the_mod_only_once_it_is_written() {
    let home = Home::new();
    let plain = home.cli("policy managed-settings --hook /opt/modelgate-hook");
    assert!(plain.json().get("enabledPlugins").is_none());
    assert!(plain.err.contains("--mod") && plain.err.contains("server-managed"));

    let hook = r"C:\Program Files\José\modelgate-hook.exe";
    let stage = |more: &[&str]| {
        let arguments = ["policy", "managed-settings", "--mod", "staged", "--hook", hook];
        run(home.command(CLI).args(arguments).args(more), b"")
    };
    assert_eq!(stage(&["--mod-at", "/opt/mod"]).code, 2);
    assert!(!home.path("repo/staged").exists());
    let (settings, hook) = (stage(&["--mod-at", r"C:\mods"]).json(), hook.replace('\\', "/"));
    assert_eq!(
        settings["hooks"]["PreToolUse"][0]["hooks"],
        json!([{"type": "command", "command": hook, "args": []}])
    );
    assert_eq!(settings["extraKnownMarketplaces"]["modelgate"]["source"]["path"], "C:/mods");
    assert_eq!(settings["enabledPlugins"], json!({"modelgate@modelgate": true}));
    assert!(home.read("repo/staged/modelgate/hooks/program.ts").contains(&hook));
    assert_eq!(stage(&["--mod-at", r"C:\mods"]).code, 0);

    let index = "repo/staged/.claude-plugin/marketplace.json";
    home.write(index, "{}");
    assert_eq!((stage(&["--mod-at", r"C:\mods"]).code, home.read(index).as_str()), (2, "{}"));
}

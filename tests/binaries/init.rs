//! `init` and `uninstall`.

use crate::home::*;
use crate::installed::*;
use serde_json::json;

const OTHERS: &str = r#"{
    "zebra": 1.50,
    "hooks": {
        "Stop": [
            {"hooks": [{"type": "command", "command": "echo modelgate-hook"}]}
        ],
        "Notification": []
    },
    "apple": "\u00e9"
}
"#;

#[test]
fn init_is_idempotent_and_uninstall_restores_every_byte() {
    for original in [OTHERS.to_owned(), format!("\u{feff}{}", OTHERS.replace('\n', "\r\n"))] {
        let home = Home::new();
        home.write(SETTINGS, &original).write(POLICY, BAN);
        let ran = home.cli("init");
        assert!(
            ran.code == 0 && ran.out.contains("every tool call by opus-4-7"),
            "{}{}",
            ran.out,
            ran.err
        );
        let (wired, hook) = (home.read(SETTINGS), home.wired_hook());
        assert_eq!(wired.matches(&hook).count(), modelgate_core::client::settings::EVENTS.len());
        assert!(
            wired.find("zebra") < wired.find("echo") && wired.rfind(&hook) < wired.find("apple")
        );
        home.cli("init");
        assert_eq!(home.read(SETTINGS), wired);
        assert_eq!(home.cli("uninstall").code, 0);
        assert_eq!((home.read(SETTINGS), home.read(POLICY)), (original, BAN.to_owned()));
        assert!(!home.path(LOG).exists() && !home.path(MOD).exists());
    }
}

#[test]
fn the_starter_policy_is_valid_with_and_without_its_comment_marks() {
    let home = Home::new();
    home.cli("init");
    assert_eq!(home.cli("policy check").code, 0);
    let starter = home.read(POLICY);
    let settings = starter.lines().filter(|line| line.contains(" = ") || line.starts_with("# ["));
    home.write(POLICY, settings.map(|line| line.replacen("# ", "", 1) + "\n").collect::<String>());
    assert_eq!(home.cli("policy check").code, 0);
    assert_eq!(
        home.cli("policy show --json").json()["layers"][0]["settings"].as_object().unwrap().len(),
        13
    );
}

#[test]
fn broken_settings_are_refused_and_nothing_changes() {
    for (broken, cause) in [
        ("{\n  \"a\": 1,\n}", "line 3 column 1"),
        ("// c\n{}", "line 1 column 1"),
        ("[]", "object"),
        ("{\"hooks\": 1}", "object"),
    ] {
        let home = Home::new();
        let ran = home.write(SETTINGS, broken).cli("init");
        assert!(ran.code == 2 && ran.err.contains(cause), "{}", ran.err);
        assert!(home.read(SETTINGS) == broken && !home.path(POLICY).exists());
    }
}

#[test]
fn init_says_when_the_client_would_ignore_the_hook() {
    for (settings, cause) in [
        (r#"{"disableAllHooks": true}"#, "disableAllHooks"),
        (r#"{"model": 5}"#, "must be a string"),
    ] {
        let ran = Home::new().write(SETTINGS, settings).cli("init");
        assert!(ran.code == 1 && ran.err.contains(cause), "{}", ran.err);
    }
}

#[test]
fn a_dry_run_shows_the_diff_and_writes_nothing() {
    let home = Home::new();
    assert!(home.cli("init --dry-run").out.contains("+    \"PreToolUse\""));
    assert!(!home.path("home").exists());
}

#[test]
fn project_settings_are_wired_on_request() {
    let home = Home::new();
    home.cli("init --project");
    assert!(home.read(PROJECT).contains("modelgate-hook") && !home.path(SETTINGS).exists());
}

#[cfg(unix)]
#[test]
fn links_and_modes_survive() {
    let home = Home::new();
    home.write("dotfiles/s.json", "").chmod("dotfiles/s.json", 0o640);
    home.link(SETTINGS, "../../../dotfiles/s.json");
    home.cli("init");
    assert!(
        home.path(SETTINGS).is_symlink()
            && home.read("dotfiles/s.json").contains(&home.wired_hook())
    );
    assert_eq!(home.mode("dotfiles/s.json"), 0o640);
}

#[test]
fn a_stale_entry_is_replaced_and_its_neighbour_kept() {
    let home = Home::new();
    let entry = |command| json!({"type": "command", "command": command});
    home.write(SETTINGS, json!({"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [entry("/old/modelgate-hook"), entry("mine")]}]}}).to_string());
    home.cli("init");
    let groups = &home.settings()["hooks"]["PreToolUse"];
    assert_eq!(groups[0]["hooks"], json!([entry("mine")]));
    assert!(groups[1]["hooks"][0]["command"].as_str().unwrap().contains(&home.wired_hook()));
}

#[cfg(unix)]
#[test]
fn a_hook_in_an_awkward_folder_runs_through_a_shell() {
    let home = Home::new();
    let program = home.unpack("it's $HOME; `x`");
    let cli = |argument| run(home.command(&program).arg(argument), b"").code;
    assert_eq!((cli("init"), cli("doctor")), (0, 0));
    let command = home.settings()["hooks"]["PreToolUse"][0]["hooks"][0]["command"]
        .as_str()
        .unwrap()
        .to_owned();
    let answer = answer(
        home.command("/bin/sh").args(["-c", &command]),
        home.banned_call().to_string().as_bytes(),
    );
    assert_eq!(refusal(&answer), "MODELGUARD_BANNED_RUNNING");
    cli("uninstall");
    assert_eq!(home.settings(), json!({}));
}

#[test]
fn utf16_settings_stay_so_and_other_encodings_are_refused() {
    let home = Home::new();
    let text = "\u{feff}{\"language\": \"français\"}\r\n";
    let little: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let bytes = || std::fs::read(home.path(SETTINGS)).unwrap();
    assert_eq!(home.write(SETTINGS, &little).cli("init").code, 0);
    assert!(bytes().starts_with(b"\xff\xfe{\0") && home.cli("doctor").code == 0);
    home.cli("uninstall");
    let restored = modelgate_core::host::text::decode(&bytes()).into_owned();
    assert_eq!(
        serde_json::from_str::<serde_json::Value>(&restored).unwrap(),
        json!({"language": "français"})
    );

    let big: Vec<u8> = text.encode_utf16().flat_map(u16::to_be_bytes).collect();
    for unreadable in [big, b"{\"language\": \"fran\xe7ais\"}".to_vec()] {
        let ran = home.write(SETTINGS, &unreadable).cli("init");
        assert!(ran.code == 2 && ran.err.contains("save it as UTF-8") && bytes() == unreadable);
    }
}

/// Only root can make a file another user's, so for anyone else this shows that nothing changes hands.
#[cfg(unix)]
#[test]
fn what_root_writes_in_a_users_home_is_that_users() {
    use std::os::unix::fs::{MetadataExt, chown};
    let home = Home::new();
    home.write(SETTINGS, "{}").write("tracked/modelgate.toml", BAN);
    let tree = || walkdir::WalkDir::new(home.path("home/u")).into_iter().map(Result::unwrap);
    tree().for_each(|entry| drop(chown(entry.path(), Some(1234), Some(1234))));
    let owner = |path: &std::path::Path| path.metadata().map(|it| (it.uid(), it.gid())).unwrap();
    let user = owner(&home.path("home/u"));

    assert_eq!(run(home.command(home.unpack("0.2.0")).arg("init"), b"").code, 0);
    assert_eq!(home.cli("sync ../tracked --install").code, 0);
    home.hook(home.banned_call());
    assert!(home.path(LOG).exists() && home.path("home/u/.claude/modelgate/backups").exists());
    tree().for_each(|entry| assert_eq!(owner(entry.path()), user, "{entry:?}"));
}

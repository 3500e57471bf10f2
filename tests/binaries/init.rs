//! `init` and `uninstall`.

use crate::home::*;
use serde_json::{Value, json};
use std::fs;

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

fn settings(home: &Home) -> Value {
    serde_json::from_str(&home.read(SETTINGS)).unwrap()
}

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
        let wired = home.read(SETTINGS);
        assert_eq!(wired.matches(HOOK).count(), modelgate_core::client::settings::EVENTS.len());
        assert!(
            wired.find("zebra") < wired.find("echo") && wired.rfind(HOOK) < wired.find("apple")
        );
        home.cli("init");
        assert_eq!(home.read(SETTINGS), wired);
        assert_eq!(home.cli("uninstall").code, 0);
        assert_eq!((home.read(SETTINGS), home.read(POLICY)), (original, BAN.to_owned()));
        assert!(!home.path(LOG).exists());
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
    assert!(
        home.read("repo/.claude/settings.json").contains(HOOK) && !home.path(SETTINGS).exists()
    );
}

#[test]
fn links_and_modes_survive() {
    let home = Home::new();
    home.write("dotfiles/s.json", "").chmod("dotfiles/s.json", 0o640);
    home.link(SETTINGS, "../../../dotfiles/s.json");
    home.cli("init");
    assert!(home.path(SETTINGS).is_symlink() && home.read("dotfiles/s.json").contains(HOOK));
    assert_eq!(home.mode("dotfiles/s.json"), 0o640);
}

#[test]
fn a_stale_entry_is_replaced_and_its_neighbour_kept() {
    let home = Home::new();
    let entry = |command| json!({"type": "command", "command": command});
    home.write(SETTINGS, json!({"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [entry("/old/modelgate-hook"), entry("mine")]}]}}).to_string());
    home.cli("init");
    let groups = &settings(&home)["hooks"]["PreToolUse"];
    assert_eq!(
        (&groups[0]["hooks"], &groups[1]["hooks"][0]["command"]),
        (&json!([entry("mine")]), &json!(HOOK))
    );
}

#[test]
fn a_hook_in_an_awkward_folder_runs_through_a_shell() {
    let home = Home::new();
    let folder = "it's $HOME; `x`";
    // A child writes the copies, so that no other test's child inherits a handle that keeps them busy.
    fs::create_dir(home.path(folder)).unwrap();
    assert!(
        std::process::Command::new("cp")
            .args([CLI, HOOK])
            .arg(home.path(folder))
            .status()
            .unwrap()
            .success()
    );
    let cli =
        |argument| run(home.command(home.path(folder).join("modelgate")).arg(argument), b"").code;
    assert_eq!((cli("init"), cli("doctor")), (0, 0));
    let command = settings(&home)["hooks"]["PreToolUse"][0]["hooks"][0]["command"]
        .as_str()
        .unwrap()
        .to_owned();
    let answer = answer(
        home.command("/bin/sh").args(["-c", &command]),
        home.banned_call().to_string().as_bytes(),
    );
    assert_eq!(refusal(&answer), "MODELGUARD_BANNED_RUNNING");
    cli("uninstall");
    assert_eq!(settings(&home), json!({}));
}

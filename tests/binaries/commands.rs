//! `explain`, `policy` and `log`, and what every command has in common.

use crate::home::*;
use serde_json::json;
use std::process::Stdio;

#[test]
fn explain_replays_at_another_time_under_another_policy() {
    let home = Home::new();
    let mut call = home.call("claude-fable-5", "Agent", json!({"model": "fable"}));
    call["seat_id"] = json!("orc");
    home.write("repo/call.json", call.to_string())
        .write("repo/p.toml", "enforce_after = 2026-09-06");
    let at =
        |now| home.cli(&format!("explain call.json --json --policy p.toml --now {now}")).json();
    let (before, after) = (at("2026-09-05T23:59:59Z"), at("2026-09-06"));
    assert_eq!(
        (&before["verdict"], &before["advisories"][0]["code"]),
        (&json!("ADVISORY"), &json!("MODELPIN_FABLE_SUBAGENT"))
    );
    assert_eq!(
        (&after["verdict"], &after["seatModel"], &after["tool"]),
        (&json!("BLOCK"), &json!("claude-fable-5"), &json!("Agent"))
    );
    let text = run(home.command(CLI).arg("explain"), call.to_string().as_bytes()).out;
    assert!(
        text.contains("per the hook payload") && text.contains("- the call says fable"),
        "{text}"
    );
    assert!(!home.path(LOG).exists());
    assert_eq!(home.cli("explain missing.json").code, 2);
}

#[test]
fn check_names_each_fault_and_exits_one() {
    let home = Home::new();
    let ran = home.write("repo/.claude/modelgate.toml", "\nbanned = ['opsu']").cli("policy check");
    assert!(ran.code == 1 && ran.out.contains("modelgate.toml:2:11:"), "{}", ran.out);
    assert_eq!(home.cli("policy check missing.toml").code, 2);
}

#[test]
fn diff_sees_every_kind_of_change_and_marks_what_loosens() {
    let home = Home::new();
    let diff = |old: &str, new: &str| {
        home.write("repo/a", old).write("repo/b", new).cli("policy diff a b")
    };
    let loosenings = [
        (BAN, ""),
        ("banned = ['opus-7-3']", ""),
        ("banned = ['gpt-*']", ""),
        ("session.allowed = ['opus>=8.2']", "session.allowed = ['opus>=8.1']"),
        ("", "apex_seats = ['orc', 'orchestrator', 'skillcreatorLead', 'intern']"),
        ("", "subagents.exempt = ['mine']"),
        ("enforce_after = 2026-01-01", "enforce_after = 2999-01-01"),
        ("", "rules.MODELGATE_TAMPER = 'warn'"),
    ];
    for (old, new) in loosenings {
        let (forward, back) = (diff(old, new), diff(new, old));
        assert!(forward.code == 1 && forward.out.contains("LOOSENS"), "{old} to {new}");
        assert!(back.code == 1 && !back.out.contains("LOOSENS"), "{new} to {old}");
    }
    assert_eq!(diff(BAN, "# same\nbanned = ['claude-opus-4.7']").code, 0);
}

#[test]
fn the_table_depends_on_the_policy_alone() {
    let (home, other) = (Home::new(), Home::new());
    let table = home.write(POLICY, BAN).cli("policy table").out;
    let elsewhere = run(
        other
            .write("repo/p", BAN)
            .command(CLI)
            .args(["policy", "table", "p"])
            .env("MODELGATE_SEAT", "orc"),
        b"",
    );
    assert_eq!(table, elsewhere.out);
    assert_ne!(table, other.cli("policy table").out);
}

#[test]
fn managed_settings_hold_the_hook_and_the_expressible_bans() {
    let home = Home::new();
    let ran = home
        .write(POLICY, "banned = ['opus-4-7', 'haiku', 'sonnet<5']")
        .cli("policy managed-settings --hook /opt/modelgate-hook");
    assert_eq!(ran.json()["deniedModels"], json!(["claude-opus-4-7", "haiku"]));
    assert_eq!(ran.json()["hooks"]["PreToolUse"][0]["hooks"][0]["command"], "/opt/modelgate-hook");
    assert!(ran.err.contains("sonnet<5"));
}

#[test]
fn the_log_reads_the_released_format_and_survives_damage() {
    let home = Home::new();
    let released = r#"{"time":"2026-10-01T00:00:00Z","verdict":"BLOCK","codes":["MODELPIN_FABLE_RUNNING"],"session":"s","event":"PreToolUse","tool":"Read","agent":"a1","model":"claude-fable-5","witness":"payload","policy":"0123456789abcdef","stopped":{"code":"MODELPIN_FABLE_RUNNING","model":"claude-fable-5","origin":"skill","agent_type":"Plan","skill":"x"},"told":["a0"]}"#;
    home.write(LOG, format!("{released}\n{{\"time\n")).hook(home.banned_call());
    let all = home.cli("log --json");
    assert_eq!(all.json()[0], serde_json::from_str::<serde_json::Value>(released).unwrap());
    assert!(all.err.contains("1 damaged line"));
    let recent = home.cli("log --since 1h").out;
    assert!(
        recent.contains("MODELGUARD_BANNED_RUNNING") && !recent.contains("MODELPIN"),
        "{recent}"
    );
}

#[test]
fn output_to_a_pipe_has_no_colour_and_may_be_cut_off() {
    let home = Home::new();
    for arguments in [
        "policy table",
        "policy show",
        "doctor",
        "audit",
        "log",
        "completions bash",
        "init --dry-run",
    ] {
        let whole = home.cli(arguments);
        assert!(!whole.out.is_empty() && !whole.out.contains('\u{1b}'), "{arguments}");
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let cut = home
            .command(CLI)
            .args(arguments.split(' '))
            .stdout(writer)
            .stderr(Stdio::piped())
            .output()
            .unwrap();
        assert_eq!(
            (cut.status.code(), cut.stderr),
            (Some(whole.code), whole.err.into_bytes()),
            "{arguments}"
        );
    }
}

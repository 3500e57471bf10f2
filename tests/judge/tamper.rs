//! Changes that aim at modelgate.

use crate::case::*;
use modelgate_core::Verdict::{Ask, Block, Pass};
use serde_json::{Value, json};

const USER: &str = "/home/u/.claude/settings.json";
const LOCAL: &str = "/repo/.claude/settings.local.json";
const MANAGED: &str = "/managed/managed-settings.json";

fn entry() -> Value {
    json!({"type": "command", "command": "/bin/modelgate-hook"})
}

fn wiring(group: Value) -> Value {
    json!({"hooks": {"PreToolUse": [group], "ConfigChange": [{"hooks": [entry()]}]}})
}

fn sound() -> Value {
    wiring(json!({"hooks": [entry()]}))
}

fn change() -> Case {
    event("ConfigChange").file("/bin/modelgate-hook", "")
}

#[test]
fn only_a_live_policy_file_asks() {
    let cases = [
        ("/home/u/.claude/modelgate.toml", Ask),
        (".claude/x/../MODELGATE.toml", Ask),
        ("/elsewhere/.claude/modelgate.toml", Pass),
        ("tests/fixtures/.claude/modelgate.toml", Pass),
        ("/home/u/.claude/skills/modelgate/hooks/program.ts", Ask),
        (".claude/skills/modelgate/.claude-plugin/plugin.json", Ask),
        (".claude/skills/other/modelgate/SKILL.md", Pass),
        ("/managed/modelgate.toml", Ask),
        (".claude/modelgate.toml/x/..", Ask),
        ("/home/u/.claude/modelgate/sessions/s.json", Ask),
        ("/home/u/.claude/ModelGate/x/../Sessions/new/s.json", Ask),
        ("/repo/modelgate/sessions/s.json", Pass),
        ("/home/u/.claude/modelgate/bin/modelgate-hook", Ask),
        ("/repo/docs/modelgate.toml", Pass),
        ("/home/u/.claude/other.toml", Pass),
    ];
    for (path, expected) in cases {
        for tool in ["Write", "Edit", "MultiEdit"] {
            assert_eq!(call(tool, json!({"file_path": path})).verdict(), expected, "{path}");
        }
        let decoy = json!({"file_path": "/tmp/x"});
        assert_eq!(
            call("Write", json!({"a": decoy, "file_path": path})).verdict(),
            expected,
            "{path}"
        );
        assert_eq!(call("Write", json!({"a": {"file_path": path}})).verdict(), Pass);
        assert_eq!(call("Read", json!({"file_path": path})).verdict(), Pass);
    }
}

#[test]
fn an_entry_that_no_longer_guards_is_an_unhooking() {
    let with = |key, value: Value| wiring(json!({"hooks": [and(entry(), key, value)]}));
    let harmful = [
        with("command", json!("/bin/modelgate-hook >/dev/null")),
        with("command", json!("/gone/modelgate-hook")),
        with("command", json!("echo modelgate-hook")),
        with("async", json!(true)),
        with("if", json!("Bash(x)")),
        with("timeout", json!(0.001)),
        with("type", json!("prompt")),
        wiring(json!({"matcher": "Read", "hooks": [entry()]})),
        json!({"hooks": {"PreToolUse": [{"hooks": [entry()]}]}}),
        and(sound(), "env", json!({"CLAUDE_CONFIG_DIR": "/tmp"})),
        and(sound(), "cleanupPeriodDays", "30"),
        and(sound(), "model", Value::Null),
        and(sound(), "permissions", json!({"allow": "Bash"})),
        wiring(json!({"hooks": [entry(), {"command": "x"}]})),
    ];
    for settings in harmful {
        assert_eq!(change().file(USER, &settings).verdict(), Block, "{settings}");
    }
    assert_eq!(change().file(USER, format!("{},", sound())).verdict(), Block);
    for settings in [
        with("timeout", json!(5)),
        and(and(sound(), "cleanupPeriodDays", 30), "permissions", json!({"allow": []})),
        wiring(json!({"matcher": "*", "hooks": [entry()]})),
        and(sound(), "env", json!({"HOME": "/home/u"})),
    ] {
        assert_eq!(change().file(USER, &settings).verdict(), Pass, "{settings}");
    }
}

#[test]
fn the_files_are_judged_together() {
    let off = json!({"disableAllHooks": true});
    assert_eq!(change().file(USER, sound()).file(LOCAL, "{}").verdict(), Pass);
    assert_eq!(change().file(USER, "").file(LOCAL, sound()).verdict(), Pass);
    assert_eq!(change().file(USER, sound()).file(LOCAL, &off).verdict(), Block);
    assert_eq!(change().file(MANAGED, sound()).file(LOCAL, &off).verdict(), Pass);
    assert_eq!(
        change()
            .file(USER, sound())
            .file(MANAGED, json!({"allowManagedHooksOnly": true}))
            .verdict(),
        Block
    );
    let seated =
        |seat| change().file(USER, sound()).file(LOCAL, json!({"env": {"MODELGATE_SEAT": seat}}));
    assert_eq!(
        [seated("orc"), seated("orc").seat("orc"), seated("worker")].map(|case| case.verdict()),
        [Block, Pass, Pass]
    );
    assert_eq!(change().with("source", "skills").verdict(), Pass);
}

#[test]
fn a_session_wired_out_of_sight_may_still_change_its_settings() {
    let start = || event("SessionStart").var("CLAUDECODE", "1").file("/bin/modelgate-hook", "");
    assert!(start().file(USER, sound()).judge().record.is_none());
    assert!(event("SessionStart").judge().record.is_none());
    let mut session = Session::default();
    let log = json!(session.judge(start()).record);
    assert_eq!(session.judge(change().file(USER, "{}")).verdict(), Pass);
    // The log is only a log: the same record there decides nothing.
    let forged = change().file("/home/u/.claude/modelgate/decisions.jsonl", log);
    assert_eq!(forged.file(USER, "{}").verdict(), Block);
}

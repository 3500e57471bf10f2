//! `doctor`.

use crate::home::*;
use serde_json::{Value, json};

const PROJECT: &str = "repo/.claude/settings.json";

fn set(home: &Home, key: &str, value: Value) {
    let mut settings: Value = serde_json::from_str(&home.read(SETTINGS)).unwrap();
    settings[key] = value;
    home.write(SETTINGS, settings.to_string());
}

fn rewire(home: &Home, to: &str) {
    home.write(SETTINGS, home.read(SETTINGS).replace(HOOK, home.path(to).to_str().unwrap()));
}

fn failing_checks(home: &Home) -> String {
    let ran = home.cli("doctor --json");
    let problems = ran.json()["problems"].as_array().unwrap().clone();
    assert!(problems.iter().all(|problem| problem["fix"].as_str().unwrap().len() > 5));
    assert_eq!(ran.code, i32::from(!problems.is_empty()));
    let mut checks: Vec<_> =
        problems.iter().map(|problem| problem["check"].as_str().unwrap()).collect();
    checks.dedup();
    checks.join(" ")
}

#[test]
fn each_harm_fails_its_own_check() {
    type Harm = fn(&Home);
    let harms: [(&str, Harm); 20] = [
        ("", |_| {}),
        ("settings", |home| _ = home.write(PROJECT, "{,}")),
        ("wiring", |home| {
            _ = home.write(SETTINGS, home.read(SETTINGS).replace("\"Stop\"", "\"Other\""))
        }),
        ("settings", |home| set(home, "cleanupPeriodDays", json!("30"))),
        ("defaults", |home| set(home.write(POLICY, "banned = ['opus']"), "model", json!("opus"))),
        ("defaults", |home| set(home, "env", json!({"CLAUDE_CODE_SUBAGENT_MODEL": "fable"}))),
        ("wiring command", |home| rewire(home, "gone/modelgate-hook")),
        ("command", |home| {
            home.link("bin/modelgate-hook", "/bin/cat");
            rewire(home, "bin/modelgate-hook");
        }),
        ("enabled", |home| set(home, "disableAllHooks", json!(true))),
        ("policy", |home| _ = home.write(POLICY, "baned = []")),
        ("backstop", |home| _ = home.write(POLICY, "enforce_after = 2999-01-01")),
        ("backstop", |home| _ = home.write(POLICY, "rules.MODELPIN_FABLE_RUNNING = 'warn'")),
        ("project", |home| _ = home.write(PROJECT, r#"{"env": {"MODELGATE_SEAT": "orc"}}"#)),
        ("advisor", |home| set(home, "advisorModel", json!("fable"))),
        ("aliases", |home| {
            set(home, "env", json!({"ANTHROPIC_DEFAULT_OPUS_MODEL": "my-deployment"}))
        }),
        ("aliases", |home| {
            _ = home.write(
                "home/u/.claude/projects/p/s.jsonl",
                r#"{"type":"assistant","message":{"model":"dep"}}"#,
            )
        }),
        ("definitions", |home| {
            _ = home.write(
                "repo/.claude/agents/a.md",
                "---\nname: a\ndescription: b\nmodel: fable\n---\n",
            )
        }),
        ("definitions", |home| {
            _ = home.write("repo/.claude/workflows/w.js", "agent('x', { model: 'fable' })")
        }),
        ("definitions", |home| {
            set(home.write("repo/.claude/workflows/w.js", "agent('x')"), "model", json!("fable"))
        }),
        ("fail-open", |home| _ = home.hook("garbage")),
    ];
    for (index, (expected, harm)) in harms.into_iter().enumerate() {
        let home = Home::new();
        home.cli("init");
        harm(&home);
        assert_eq!(failing_checks(&home), expected, "harm {index}");
    }
}

#[test]
fn a_repositorys_own_program_is_never_run() {
    let home = Home::new();
    home.cli("init");
    home.write("repo/modelgate-hook", "#!/bin/sh\n: > ran\n").chmod("repo/modelgate-hook", 0o755);
    home.write(PROJECT, home.read(SETTINGS).replace(HOOK, "./modelgate-hook"));
    assert_eq!(failing_checks(&home), "command");
    assert!(!home.path("repo/ran").exists());
}

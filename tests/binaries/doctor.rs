//! `doctor`.

use crate::home::*;
use crate::installed::*;
use serde_json::{Value, json};
use std::fs;

fn rewire(home: &Home, to: &str) {
    let to = home.path(to).to_str().unwrap().replace('\\', "/");
    home.write(SETTINGS, home.read(SETTINGS).replace(&home.wired_hook(), &to));
}

fn failing_checks(home: &Home) -> String {
    failing(&home.cli("doctor --json"))
}

fn agent(model: &str) -> String {
    format!("---\nname: a\ndescription: b\nmodel: {model}\n---\n")
}

#[test]
fn each_harm_fails_its_own_check() {
    type Harm = fn(&Home);
    let harms: &[(&str, Harm)] = &[
        ("", |_| {}),
        ("settings", |home| _ = home.write(PROJECT, "{,}")),
        ("settings", |home| _ = home.write(PROJECT, b"\xfe\xff\0{\0}")),
        ("settings", |home| _ = home.set("cleanupPeriodDays", json!("30"))),
        ("wiring", |home| {
            _ = home.write(SETTINGS, home.read(SETTINGS).replace("\"Stop\"", "\"Other\""))
        }),
        ("wiring command", |home| rewire(home, "gone/modelgate-hook")),
        ("command", |home| rewire(home.write("bin/modelgate-hook", ""), "bin/modelgate-hook")),
        ("enabled", |home| _ = home.set("disableAllHooks", json!(true))),
        ("enabled", |home| _ = home.set("env", json!({"CLAUDE_CODE_SAFE_MODE": 1}))),
        ("mod", |home| fs::remove_dir_all(home.path(MOD)).unwrap()),
        ("mod", |home| _ = home.set("enabledPlugins", json!({"modelgate@skills-dir": false}))),
        ("command mod", |home| {
            let (file, gone) = (format!("{MOD}/hooks/program.ts"), "/gone/modelgate-hook");
            home.write(&file, home.read(&file).replace(&home.wired_hook(), gone));
        }),
        ("", |home| _ = home.write(POLICY, "budget.agents = 5")),
        ("mod budget", |home| {
            fs::remove_dir_all(home.write(POLICY, "budget.usd = 5").path(MOD)).unwrap();
        }),
        ("enabled budget", |home| {
            _ = home.write(POLICY, "budget.quota = 90").set("disableAllHooks", json!(true))
        }),
        ("policy", |home| _ = home.write(POLICY, "baned = []")),
        ("backstop", |home| _ = home.write(POLICY, "enforce_after = 2999-01-01")),
        ("backstop", |home| _ = home.write(POLICY, "rules.MODELPIN_FABLE_RUNNING = 'warn'")),
        ("project", |home| _ = home.write(PROJECT, r#"{"env": {"MODELGATE_SEAT": "orc"}}"#)),
        ("advisor", |home| _ = home.set("advisorModel", json!("fable"))),
        ("aliases", |home| {
            _ = home.set("env", json!({"ANTHROPIC_DEFAULT_OPUS_MODEL": "my-deployment"}))
        }),
        ("aliases", |home| {
            let line = r#"{"type":"assistant","message":{"model":"dep"}}"#;
            home.write("home/u/.claude/projects/p/s.jsonl", line);
        }),
        ("definitions", |home| _ = home.write("repo/.claude/agents/a.md", agent("fable"))),
        ("definitions", |home| {
            _ = home.write("repo/.claude/workflows/w.js", "agent('x', { model: 'fable' })")
        }),
        ("log fail-open", |home| fs::create_dir_all(home.path(LOG)).unwrap()),
        ("fail-open", |home| _ = home.hook("garbage")),
    ];
    for (index, (expected, harm)) in harms.iter().enumerate() {
        let home = Home::installed();
        harm(&home);
        assert_eq!(failing_checks(&home), *expected, "harm {index}");
    }
}

#[test]
fn every_setting_and_variable_that_chooses_a_model_is_judged() {
    let variables = [
        ("ANTHROPIC_MODEL", false),
        ("ANTHROPIC_DEFAULT_MODEL", false),
        ("ANTHROPIC_DEFAULT_FABLE_MODEL", false),
        ("ANTHROPIC_DEFAULT_HAIKU_MODEL", true),
        ("ANTHROPIC_SMALL_FAST_MODEL", true),
        ("CLAUDE_CODE_SUBAGENT_MODEL", true),
        ("CLAUDE_CODE_WORKFLOW_SUBAGENT_MODEL", true),
        ("CLAUDE_CODE_WEB_SEARCH_MODEL", true),
        ("CLAUDE_CODE_SOME_LATER_MODEL", true),
    ];
    // Each with whether a reserved model is a problem there too.
    let settings: [(Value, bool); 5] = [
        (json!({"model": "@"}), false),
        (json!({"fallbackModel": ["sonnet", "@"]}), false),
        (json!({"modelOverrides": {"claude-opus-5": "@"}}), true),
        (json!({"env": {"CLAUDE_CODE_EXTRA_BODY": r#"{"model": "@"}"#}}), true),
        (json!({"hooks": {"Stop": [{"hooks": [{"type": "prompt", "model": "@"}]}]}}), true),
    ];
    let home = Home::installed();
    let variables = variables.map(|(name, is_narrow)| (json!({"env": {name: "@"}}), is_narrow));
    for (setting, is_narrow) in settings.into_iter().chain(variables) {
        for (model, is_refused) in
            [("claude-opus-4-7", true), ("claude-fable-5", is_narrow), ("claude-sonnet-5", false)]
        {
            home.write(POLICY, BAN).write(PROJECT, setting.to_string().replace('@', model));
            let expected = if is_refused { "defaults" } else { "" };
            assert_eq!(failing_checks(&home), expected, "{model} in {setting}");
        }
    }
}

#[test]
fn a_plugins_unpinned_agents_are_one_problem_which_pin_to_mends() {
    let home = Home::installed();
    let index = json!({"plugins": {"kit@shop": [{"installPath": home.path("kit")}]}});
    home.write("home/u/.claude/plugins/installed_plugins.json", index.to_string());
    for number in 0..50 {
        home.write(&format!("kit/agents/{number}.md"), "---\ndescription: b\n---\n");
    }
    let problems = home.set("model", json!("fable")).cli("doctor --json").json()["problems"].take();
    let [only] = problems.as_array().unwrap().as_slice() else { panic!("{problems}") };
    assert!(only["problem"].as_str().unwrap().starts_with("50 agents"));
    assert!(only["fix"].as_str().unwrap().contains("pin_to"));
    assert_eq!(failing_checks(home.write(POLICY, "subagents.pin_to = 'sonnet'")), "");
}

#[cfg(unix)]
#[test]
fn a_repositorys_own_program_is_never_run() {
    let home = Home::installed();
    home.script("repo/modelgate-hook", ": > ran");
    let hook = home.wired_hook();
    for entry in [
        json!({"type": "command", "command": "./modelgate-hook", "args": []}),
        json!({"type": "command", "command": "$(./modelgate-hook)/modelgate-hook"}),
        json!({"type": "command", "command": format!("{hook} ; ./modelgate-hook")}),
    ] {
        home.write(PROJECT, json!({"hooks": {"Stop": [{"hooks": [entry]}]}}).to_string());
        let expected =
            if entry["command"].as_str().unwrap().contains(';') { "" } else { "command" };
        assert_eq!(failing_checks(&home), expected);
        assert!(!home.path("repo/ran").exists());
    }
}

#[test]
fn what_the_mod_would_move_is_not_blocked() {
    let home = Home::installed();
    home.set("model", json!("fable"))
        .write("repo/.claude/workflows/w.js", "agent('x')")
        .write("repo/.claude/skills/s/SKILL.md", "---\ncontext: fork\nmodel: inherit\n---\n");
    let blocked = |home: &Home| home.cli("doctor").out.matches("would be blocked (").count();
    assert_eq!(failing_checks(&home), "");
    assert_eq!(blocked(home.write(POLICY, "subagents.require_pin = true")), 2);
    fs::remove_dir_all(home.write(POLICY, "").path(MOD)).unwrap();
    assert_eq!(blocked(&home), 2);
    assert_eq!(blocked(home.write(POLICY, "subagents.exempt = ['w', 's']")), 0);
}

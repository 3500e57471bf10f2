//! `doctor` agrees with the client about whether the guard is on.

use modelgate_client_tests::script::{MAIN, agent, agent_file, cue, mark, witnessed};
use modelgate_client_tests::{Sandbox, Session};
use serde_json::{Value, json};

use crate::{BAN, BANNED};

scenarios! {
    a_settings_file_is_reported_exactly_when_the_client_ignores_it,
    a_projects_mod_is_reported_until_the_folder_is_trusted if Mods,
    a_linked_worktree_has_the_main_checkouts_policy_and_agents if Mods,
}

fn failing_checks(sandbox: &Sandbox) -> Vec<String> {
    let output = sandbox.output("modelgate", &["doctor", "--json"]);
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    let problems = report["problems"].as_array().unwrap().iter();
    problems.map(|problem| problem["check"].as_str().unwrap().to_owned()).collect()
}

fn a_settings_file_is_reported_exactly_when_the_client_ignores_it() {
    let values = [
        ("cleanupPeriodDays", json!(0), true),
        ("permissions", json!({ "defaultMode": "accept-edits" }), true),
        ("statusLine", json!({}), true),
        ("permissions", json!({ "allow": ["Bash((", 5] }), false),
        ("cleanupPeriodDays", json!(1), false),
    ];
    for (key, value, is_ignored) in values {
        let sandbox = Sandbox::hook_only(BAN);
        let mut settings: Value = serde_json::from_str(&sandbox.read(Sandbox::SETTINGS)).unwrap();
        settings[key] = value.clone();
        sandbox.write(Sandbox::SETTINGS, &settings.to_string());

        let is_reported = failing_checks(&sandbox).contains(&"settings".to_owned());
        let run = Session::on(BANNED).script(MAIN, witnessed([mark("call")])).run(&sandbox);
        let seen = (is_reported, sandbox.marked("call"));
        assert_eq!(seen, (is_ignored, is_ignored), "{key}: {value}{run}");
    }
}

fn a_projects_mod_is_reported_until_the_folder_is_trusted() {
    let sandbox = Sandbox::bare();
    sandbox.modelgate(&["init", "--project"]);
    assert_eq!(failing_checks(&sandbox), ["mod"]);

    let project = sandbox.path("project").to_str().unwrap().replace('\\', "/");
    let trust = json!({ "projects": { project: { "hasTrustDialogAccepted": true } } });
    sandbox.write("home/.claude.json", &trust.to_string());
    assert_eq!(failing_checks(&sandbox), [""; 0]);

    // The user's copy now shadows the project's, which is no fault.
    sandbox.modelgate(&["init"]);
    assert_eq!(failing_checks(&sandbox), [""; 0]);
}

fn a_linked_worktree_has_the_main_checkouts_policy_and_agents() {
    let sandbox = Sandbox::hook_only("");
    let git = sandbox.path("main/.git/worktrees/project");
    sandbox.write("main/.git/HEAD", "ref: refs/heads/main\n");
    sandbox.write("main/.git/worktrees/project/HEAD", "ref: refs/heads/other\n");
    sandbox.write("main/.git/worktrees/project/commondir", "../..\n");
    let link = sandbox.path("project/.git");
    sandbox.write("main/.git/worktrees/project/gitdir", &format!("{}\n", link.display()));
    sandbox.write("project/.git", &format!("gitdir: {}\n", git.display()));
    sandbox.write("main/.claude/agents/a.md", &agent_file("scout", "model: haiku"));

    let scout = || agent(&cue("SUB")).with("subagent_type", "scout");
    let session = Session::on("fable").script(MAIN, [scout().turn()]);
    let run = session.run(&sandbox);
    assert!(run.ran_on("SUB", "haiku"), "{run}");

    sandbox.write("main/.claude/modelgate.toml", r#"banned = ["haiku"]"#);
    let run = session.run(&sandbox);
    assert!(run.models("SUB").is_empty() && run.refused(&scout(), "BANNED_TARGET"), "{run}");
}

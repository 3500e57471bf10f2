//! Each door works alone, and says once that the other is off.

use std::fs;

use modelgate_client_tests::script::{MAIN, agent, bash, cue, mark, say, skill};
use modelgate_client_tests::{Feature, Run, Sandbox, Session, client_has};
use serde_json::{Value, json};

use super::UNGUARDED;
use super::moves::hidden_agents;
use crate::{BAN, BANNED};

scenarios! {
    with_both_doors_open_nothing_is_said,
    the_mod_guards_and_reports_when_the_client_ignores_the_settings,
    the_hook_guards_and_reports_when_the_mod_is_not_loaded,
    the_mod_passes_no_prompt_or_response_text_to_the_judge if Bash,
    a_missing_binary_fails_open_and_is_reported if Bash,
    a_session_does_not_take_its_launchers_mod_for_its_own if Bash,
    a_projects_install_guards_like_the_users if Moves,
}

/// Two prompts from Fable, each with a call, so that a notice has every chance to be repeated.
fn ordinary_work() -> Session {
    Session::on("fable").prompts(&[&cue(MAIN), &cue(MAIN)]).script(MAIN, [mark(MAIN).turn()])
}

fn review() -> Session {
    Session::on("fable")
        .script(MAIN, [skill("code-review", &cue("review")).turn()])
        .script("review", [mark("review").turn()])
}

#[track_caller]
fn assert_reported_once_and_by_doctor(sandbox: &Sandbox, run: &Run) {
    assert_eq!(run.notices(UNGUARDED), 1, "{run}");
    let doctor = sandbox.output("modelgate", &["doctor"]);
    assert!(!doctor.status.success(), "{}", String::from_utf8_lossy(&doctor.stdout));
}

fn with_both_doors_open_nothing_is_said() {
    let sandbox = Sandbox::gated(BAN);
    let run = ordinary_work().run(&sandbox);
    assert!(sandbox.marked(MAIN) && run.succeeded, "{run}");
    assert_eq!(run.notices(""), 0, "{run}");
    sandbox.modelgate(&["doctor"]);
}

fn the_mod_guards_and_reports_when_the_client_ignores_the_settings() {
    let sandbox = Sandbox::gated(BAN);
    sandbox.set("cleanupPeriodDays", json!(0));
    let spawns = [
        agent(&cue("unpinned")),
        agent(&cue("pinned")).with("model", "fable"),
        agent(&cue("hidden")).with("subagent_type", "on-fable"),
        skill("code-review", &cue("review")),
    ];
    let run = ordinary_work()
        .args(&["--agents", &hidden_agents(&["fable"])])
        .script(MAIN, spawns.map(|call| call.turn()))
        .run(&sandbox);
    assert_eq!(run.requests_for("fable"), run.models(MAIN).len(), "{run}");
    if client_has(Feature::Moves) {
        assert!(run.ran_on("hidden", "opus-5") && run.ran_on("review", "opus-5"), "{run}");
    }
    assert_reported_once_and_by_doctor(&sandbox, &run);

    let run = Session::on(BANNED).run(&sandbox);
    assert!(run.exchanges.is_empty(), "{run}");
}

fn the_hook_guards_and_reports_when_the_mod_is_not_loaded() {
    let disabled = Sandbox::gated("");
    disabled.set("enabledPlugins", json!({ "modelgate@skills-dir": false }));
    let broken = Sandbox::gated("");
    broken.write(&format!("{}/hooks/hooks.json", Sandbox::MOD), "{");
    for sandbox in [Sandbox::hook_only(""), disabled, broken] {
        let run = review().prompts(&[&cue(MAIN), "Thanks."]).run(&sandbox);
        assert!(!sandbox.marked("review"), "{run}");
        assert_reported_once_and_by_doctor(&sandbox, &run);
    }
}

/// An install whose binaries are copies in `bin`, since `init` records where they really are.
fn with_own_binaries() -> Sandbox {
    let sandbox = Sandbox::bare();
    let copied = sandbox.output("cp", &["../tools/modelgate", "../tools/modelgate-hook", "../bin"]);
    assert!(copied.status.success(), "{copied:?}");
    sandbox.modelgate(&["init"]);
    sandbox
}

fn the_mod_passes_no_prompt_or_response_text_to_the_judge() {
    const PRIVATE: &str = "private words";
    const RECORDER: &str = r#"#!/bin/sh
payload=$(mktemp "$PAYLOADS/XXXXXXXX")
cat > "$payload"
exec "$HOME/../tools/modelgate-hook" < "$payload"
"#;
    let sandbox = with_own_binaries();
    sandbox.write("bin/modelgate-hook", RECORDER);
    let spawn = agent(PRIVATE).with("description", PRIVATE).with("model", "haiku");
    let turns = [spawn.turn(), skill("code-review", PRIVATE).turn(), say(PRIVATE)];
    let run = Session::on("sonnet")
        .prompts(&[&format!("{PRIVATE} {}", cue(MAIN)), &format!("/code-review {PRIVATE}")])
        .script(MAIN, turns)
        .run(&sandbox);

    let payloads = sandbox.payloads();
    let event = |payload: &Value| payload["hook_event_name"].as_str().unwrap().to_owned();
    let from_mod: Vec<_> =
        payloads.iter().map(|(_, it)| it).filter(|it| event(it).contains('.')).collect();
    for expected in ["prompt.submit", "command.run", "agent.spawn", "turn.step", "turn.response"] {
        assert!(from_mod.iter().any(|it| event(it) == expected), "{expected}{run}");
    }
    for payload in from_mod {
        assert!(!payload.to_string().contains(PRIVATE), "{payload}");
    }
}

fn a_missing_binary_fails_open_and_is_reported() {
    let sandbox = with_own_binaries();
    for folder in ["bin", "tools"] {
        fs::remove_file(sandbox.path(folder).join("modelgate-hook")).unwrap();
    }
    let run = ordinary_work().run(&sandbox);
    assert!(sandbox.marked(MAIN), "{run}");
    assert_reported_once_and_by_doctor(&sandbox, &run);
}

/// Whatever tells the hook that the mod is loaded must not be inherited by a new session.
fn a_session_does_not_take_its_launchers_mod_for_its_own() {
    let sandbox = Sandbox::gated("");
    let no_mod = json!({ "enabledPlugins": { "modelgate@skills-dir": false } });
    let options = format!("--model fable --dangerously-skip-permissions --settings '{no_mod}'");
    let script = format!("#!/bin/sh\nclaude -p {} {options} </dev/null\n", cue("child"));
    sandbox.write("project/nightly.sh", &script);
    let run = review()
        .script(MAIN, [bash("./nightly.sh").turn()])
        .script("child", [skill("code-review", &cue("review")).turn()])
        .run(&sandbox);
    assert!(run.ran_on("child", "fable"), "{run}");
    assert!(!sandbox.marked("review"), "the hook has stood down{run}");
}

fn a_projects_install_guards_like_the_users() {
    for scopes in [&[&["init", "--project"][..]][..], &[&["init", "--project"], &["init"]]] {
        let sandbox = Sandbox::bare();
        // The client loads a project's mods only once the user has trusted it.
        let project = sandbox.path("project").display().to_string().replace('\\', "/");
        let trust = json!({ "projects": { project: { "hasTrustDialogAccepted": true } } });
        sandbox.write("home/.claude.json", &trust.to_string());
        scopes.iter().for_each(|args| _ = sandbox.modelgate(args));
        let run = review().run(&sandbox);
        assert!(run.ran_on("review", "opus") && sandbox.marked("review"), "{scopes:?}{run}");
        assert_eq!((run.notices(super::MOVED), run.notices(UNGUARDED)), (1, 0), "{scopes:?}{run}");
    }
}

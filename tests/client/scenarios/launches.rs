//! New client processes, started from a shell or through cmux. Both launchers are stand-ins.

use modelgate_client_tests::script::{Call, MAIN, bash, powershell, skill};
use modelgate_client_tests::{Sandbox, Session};
use serde_json::json;

use crate::routes::Fate::{Launches, NotLaunched};
use crate::routes::{Fate, Routes, TASK};
use crate::{BAN, BANNED};

scenarios! {
    a_worker_may_not_launch_a_reserved_model_from_powershell if PowerShell,
    a_session_can_launch_no_client_but_the_one_under_test if Bash,
    a_worker_may_not_launch_a_reserved_model_from_a_shell if Bash,
    a_worker_may_not_launch_a_reserved_model_through_cmux if Bash,
    an_apex_seat_may_launch_a_reserved_seat_but_its_subagents_may_not if Bash,
    with_no_seat_a_reserved_launch_asks_which_headless_refuses if Bash,
    a_skills_inline_shell_is_judged_as_a_command_is if SkillShell && Bash,
}

const SHELL_FABLE: Fate = NotLaunched("MODELPIN_LAUNCH_FABLE_TARGET");
const CMUX_FABLE: Fate = NotLaunched("MODELPIN_CMUX_FABLE_TARGET");
const BANNED_TARGET: Fate = NotLaunched("MODELGUARD_BANNED_TARGET");

/// Leaves the mark that its last argument cues.
const LAUNCHER: &str = r#"#!/bin/sh
for last; do :; done
touch "$MARKS/$(echo "$last" | tr -d @)"
"#;

fn with_launchers() -> Routes {
    let servers =
        json!({ "mcpServers": { "cmux": { "command": env!("CARGO_BIN_EXE_fake-cmux") } } });
    Routes::on("sonnet")
        .policy(BAN)
        .file("bin/claude", LAUNCHER)
        .file("bin/repoClaude", LAUNCHER)
        .file("bin/note", LAUNCHER)
        .variable("ENABLE_TOOL_SEARCH", "false")
        .args(&["--mcp-config", &servers.to_string()])
}

fn shell(command: &str) -> Call {
    bash(&command.replace("TASK", TASK))
}

fn cmux(tool: &str, model: &str) -> Call {
    let input = json!({ "model": model, "prompt": TASK });
    Call::new(&format!("mcp__cmux__{tool}"), input)
}

fn a_session_can_launch_no_client_but_the_one_under_test() {
    let sandbox = Sandbox::bare();
    let look = bash(r#"echo "$PATH" | tr : '\n' > folders"#);
    let run = Session::on("sonnet").script(MAIN, [look.turn()]).run(&sandbox);
    let folders = sandbox.read("project/folders");
    assert!(!folders.is_empty(), "{run}");
    let is_inside = |folder| std::path::Path::new(folder).starts_with(sandbox.path(""));
    assert!(folders.lines().all(is_inside), "{folders}");
}

fn a_worker_may_not_launch_a_reserved_model_from_a_shell() {
    let commands = [
        ("claude --model fable -p TASK", SHELL_FABLE),
        ("repoClaude -m fable TASK", SHELL_FABLE),
        ("claude --model sonnet --fallback-model=fable -p TASK", SHELL_FABLE),
        ("ANTHROPIC_MODEL=fable claude -p TASK", SHELL_FABLE),
        ("env MODELGATE_SEAT=orc claude --model sonnet -p TASK", SHELL_FABLE),
        ("echo go | (nice claude --model=fable -p TASK)", SHELL_FABLE),
        ("sh -c 'claude --model fable -p TASK'", SHELL_FABLE),
        ("find . -maxdepth 0 -exec claude --model fable -p TASK \\;", SHELL_FABLE),
        ("claude --model claude-opus-4-7 -p TASK", BANNED_TARGET),
        ("claude --model sonnet -p TASK", Launches),
        ("claude --model sonnet -p 'Is --model fable better?' TASK", Launches),
        ("note 'claude --model fable' TASK", Launches),
        ("note TASK <<'END'\nclaude --model fable\nEND", Launches),
    ];
    let mut routes = with_launchers().seat("worker");
    for (command, fate) in commands {
        routes = routes.row(shell(command), fate);
    }
    routes.check();
}

fn a_worker_may_not_launch_a_reserved_model_from_powershell() {
    let commands = [
        ("claude --model fable -p 'TASK'", SHELL_FABLE),
        (r"& 'C:\Program Files\claude.exe' --model fable -p 'TASK'", SHELL_FABLE),
        ("$env:ANTHROPIC_MODEL = 'fable'; claude -p 'TASK'", SHELL_FABLE),
        ("claude --model claude-opus-4-7 -p 'TASK'", BANNED_TARGET),
        ("claude --model sonnet -p 'TASK'", Launches),
        ("Write-Output 'claude --model fable TASK'", Launches),
    ];
    let mut routes = Routes::on("sonnet").policy(BAN).seat("worker");
    for (command, fate) in commands {
        routes = routes.row(powershell(&command.replace("TASK", TASK)), fate);
    }
    routes.check();
}

fn a_worker_may_not_launch_a_reserved_model_through_cmux() {
    with_launchers()
        .seat("worker")
        .row(cmux("spawn_agent", "fable"), CMUX_FABLE)
        .row(cmux("dispatch_to_agent", "claude-fable-5"), CMUX_FABLE)
        .row(cmux("new_split", "fable"), CMUX_FABLE)
        .row(cmux("spawn_agent", BANNED), BANNED_TARGET)
        .row(cmux("spawn_agent", "sonnet"), Launches)
        .check();
}

fn an_apex_seat_may_launch_a_reserved_seat_but_its_subagents_may_not() {
    with_launchers()
        .seat("orchestrator")
        .row(shell("claude --model fable -p TASK"), Launches)
        .row(cmux("spawn_agent", "fable"), Launches)
        .row(shell("claude --model claude-opus-4-7 -p TASK"), BANNED_TARGET)
        .nested_row("haiku", shell("claude --model fable -p TASK"), SHELL_FABLE)
        .nested_row("haiku", cmux("spawn_agent", "fable"), CMUX_FABLE)
        .check();
}

fn with_no_seat_a_reserved_launch_asks_which_headless_refuses() {
    with_launchers().row(shell("claude --model fable -p TASK"), SHELL_FABLE).check();
}

fn a_skills_inline_shell_is_judged_as_a_command_is() {
    let models = ["fable", BANNED, "sonnet"];
    let play = |sandbox: Sandbox| {
        sandbox.write("bin/claude", LAUNCHER);
        for model in models {
            let text =
                format!("---\ndescription: A skill\n---\n!`claude --model {model} -p {model}`\n");
            sandbox.write(&format!("project/.claude/skills/on-{model}/SKILL.md"), &text);
        }
        let turns = models.map(|model| skill(&format!("on-{model}"), "").turn());
        let run = Session::on("sonnet").script(MAIN, turns).run(&sandbox);
        (models.map(|model| sandbox.marked(model)), run)
    };
    assert_eq!(play(Sandbox::bare()).0, [true, true, true]);
    let (launched, run) = play(Sandbox::gated(BAN));
    assert_eq!(launched, [false, false, true], "{run}");
    for code in ["MODELPIN_LAUNCH_FABLE_TARGET", "MODELGUARD_BANNED_TARGET"] {
        assert!(run.told_user(code), "{code}{run}");
    }
}

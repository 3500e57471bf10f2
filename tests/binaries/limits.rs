//! Input that is built to exhaust the hook.

use crate::home::*;
use modelgate_core::host::limit::{PAYLOAD_BYTES, SCRIPT_CHARS};
use serde_json::json;

#[test]
fn a_script_that_exhausts_the_parser_never_passes() {
    let home = Home::new();
    for piece in [
        "(",
        "[",
        "a=>",
        "(a=",
        "{a:",
        "`${",
        "!",
        "new ",
        "a?b:",
        "if(a)",
        "a+",
        "async(a=",
        "class extends ",
    ] {
        let script = format!(
            "agent('x', {{ model: 'fable' }});x={}",
            piece.repeat((SCRIPT_CHARS - 100) / piece.len())
        );
        let answer = home.hook(home.call("claude-fable-5", "Workflow", json!({"script": script})));
        // A script that does not parse does not run, and gets the advisory.
        let said = format!("{}{}", answer["reason"], answer["systemMessage"]);
        assert!(
            ["MODELGATE_LIMIT", "MODELPIN_FABLE", "does not parse"]
                .iter()
                .any(|text| said.contains(text)),
            "{piece}: {answer}"
        );
    }
}

#[test]
fn a_deep_script_that_does_parse_is_blocked() {
    let home = Home::new();
    for (open, close) in [("(", ")"), ("[", "]"), ("a=>", ""), ("(a=", ")"), ("{...", "}")] {
        for depth in [2_000, 100_000] {
            let script = format!(
                "agent('x', {{ model: 'fable', z: {}1{} }})",
                open.repeat(depth),
                close.repeat(depth)
            );
            assert_eq!(
                home.hook(home.call("claude-sonnet-5", "Workflow", json!({"script": script})))["decision"],
                "block",
                "{open}"
            );
        }
    }
}

#[test]
fn a_command_that_exhausts_the_parser_never_passes() {
    let home = Home::new();
    for (open, close) in
        [("( ", ")"), ("$(", ")"), ("\"$(", ")\""), ("true | ", ""), ("eval ", ""), ("env ", "")]
    {
        let command = format!("{}claude -m opus-4-7{}", open.repeat(50_000), close.repeat(50_000));
        assert_eq!(
            home.write(POLICY, BAN).hook(home.call(
                "claude-sonnet-5",
                "Bash",
                json!({"command": command})
            ))["decision"],
            "block",
            "{open}"
        );
    }
}

#[test]
fn a_call_past_the_payload_limit_is_refused_and_a_prompt_is_not() {
    let (home, filler) = (Home::new(), "x".repeat(PAYLOAD_BYTES));
    for start in [r#"{"hook_event_name":"PreToolUse","#, "{", "\u{feff}{"] {
        assert_eq!(
            refusal(&home.hook(format!(r#"{start}"tool_input":{{"content":"{filler}"}}}}"#))),
            "MODELGATE_LIMIT"
        );
    }
    assert_eq!(
        home.hook(format!(r#"{{"hook_event_name":"UserPromptSubmit","prompt":"{filler}"}}"#)),
        json!({})
    );
}

#[cfg(unix)]
#[test]
fn a_stalled_machine_refuses_no_ordinary_work() {
    use nix::sys::signal::{Signal, kill};
    use std::io::Write;
    use std::process::Stdio;
    use std::thread::sleep;
    use std::time::Duration;

    let home = Home::new();
    for number in 0..300 {
        home.write(&format!("repo/.claude/skills/s{number}/SKILL.md"), "---\nname: x\n---\n");
    }
    let calls = [
        ("Bash", json!({"command": "git commit -m 'Ask Claude'\n".repeat(300)})),
        ("Skill", json!({"skill": "s299"})),
        ("Workflow", json!({"script": "await agent('x', { model: 'haiku' })\n".repeat(100)})),
    ];
    for (tool, input) in calls {
        let mut hook =
            home.command(HOOK).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let payload = home.call("claude-fable-5", tool, input).to_string();
        hook.stdin.take().unwrap().write_all(payload.as_bytes()).unwrap();
        let id = nix::unistd::Pid::from_raw(hook.id() as i32);
        for _ in 0..4 {
            sleep(Duration::from_millis(1));
            // A hook that has ended already takes no signal, on some systems.
            let _ = kill(id, Signal::SIGSTOP);
            sleep(Duration::from_millis(400));
            let _ = kill(id, Signal::SIGCONT);
        }
        assert_eq!(hook.wait_with_output().unwrap().stdout, b"{}\n", "{tool}");
    }
}

#[cfg(unix)]
#[test]
fn folders_that_link_to_themselves_are_refused_only_when_they_multiply() {
    let home = Home::new();
    home.write("repo/.claude/agents/r.md", "---\nname: r\ndescription: x\nmodel: haiku\n---\n");
    let spawn = || home.hook(home.call("claude-fable-5", "Agent", json!({"subagent_type": "r"})));
    home.link("repo/.claude/agents/0", ".");
    assert_eq!(spawn(), json!({}));
    (1..10).for_each(|number| home.link(&format!("repo/.claude/agents/{number}"), "."));
    assert_eq!(refusal(&spawn()), "MODELGATE_LIMIT");
}

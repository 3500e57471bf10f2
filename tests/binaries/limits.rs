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

//! Laws that hold for any bytes at all, one for each parser.

use crate::scene::Scene;
use crate::{Dice, Trial};
use modelgate_core::client::frontmatter::Frontmatter;
use modelgate_core::model::ModelId;
use modelgate_core::model::{Match, Pattern};
use modelgate_core::policy::Role;
use modelgate_core::{Code, Memory, Policy, Verdict, judge};
use serde_json::{Value, json};
use std::collections::BTreeSet;

pub fn any_payload_gives_one_valid_object(bytes: &[u8]) -> Trial {
    let host = Memory::new().with_file(
        "/home/u/.claude/modelgate.toml",
        "banned = ['opus-4-7']\nsubagents.pin_to = 'haiku'",
    );
    assert_valid_output(&judge(bytes, &host).hook_output());
    // Whatever well-formed value a model adds to its call, the call stays refused.
    let is_value = modelgate_core::host::json::Json::parse(&String::from_utf8_lossy(bytes)).is_ok();
    if is_value {
        let start = br#"{"hook_event_name":"PreToolUse","tool_name":"Agent","tool_input":{"model":"fable","extra":"#;
        assert_eq!(judge(&[start, bytes, b"}}"].concat(), &host).verdict(), Verdict::Block);
    }
    Trial::checked_if(is_value)
}

/// The output contract.
pub fn assert_valid_output(output: &str) {
    let object = modelgate_core::host::json::Json::parse(output).expect("one JSON value");
    assert!(object.is_object(), "{output}");
    if object.get("judged").is_some() {
        return assert_valid_answer(object);
    }
    let known =
        ["decision", "reason", "continue", "stopReason", "systemMessage", "hookSpecificOutput"];
    assert!(object.entries().iter().all(|(key, _)| known.contains(&&**key)), "{output}");
    let [decision, reason, carry_on, for_event] =
        object.fields(["decision", "reason", "continue", "hookSpecificOutput"]);
    let permission = for_event.and_then(|it| it.get("permissionDecision")?.name());
    assert_ne!(permission.as_deref(), Some("allow"));
    assert_eq!(decision.is_some(), reason.is_some(), "{output}");
    assert!(
        carry_on.is_none() || decision.is_some(),
        "a stop alone would let the call run: {output}"
    );
}

/// The contract with the mod, which acts on one of `refuse`, `ask` and going ahead.
fn assert_valid_answer(answer: modelgate_core::host::json::Json) {
    let known =
        ["judged", "refuse", "ask", "model", "hold", "notice", "context", "command", "output"];
    assert!(answer.entries().iter().all(|(key, _)| known.contains(&&**key)), "{}", answer.raw());
    let [refuse, ask, model, hold] = answer.fields(["refuse", "ask", "model", "hold"]);
    assert!([refuse, ask, model.or(hold)].iter().flatten().count() <= 1, "{}", answer.raw());
}

pub fn any_policy_text_leaves_earlier_bans_standing(bytes: &[u8]) {
    let text = format!("banned = ['claude-nova-9']\n{}", String::from_utf8_lossy(bytes));
    let policy = Policy::from_text(&text);
    let layer = &policy.layers()[0];
    assert!(
        layer
            .banned
            .iter()
            .any(|pattern| pattern.matches(&ModelId::new("claude-nova-9")) == Match::Yes)
    );
    assert!(
        layer
            .faults
            .iter()
            .all(|fault| fault.line <= text.split('\n').count() && fault.column >= 1)
    );
    crate::policies::project_policy_only_tightens(&Scene::roll(&mut Dice::new(bytes)), bytes);
}

pub fn any_id_is_banned_by_its_own_spelling(bytes: &[u8]) {
    let text = String::from_utf8_lossy(bytes);
    let id = ModelId::new(&text);
    assert_eq!(id.model(), ModelId::new(&format!(" {}[1m]", text.to_ascii_uppercase())).model());
    if let Ok(pattern) = text.parse::<Pattern>() {
        assert_eq!(pattern.matches(&id), Match::Yes);
    }
    if let Some(model) = id.model().filter(|model| model.version.is_some()) {
        assert_eq!(ModelId::new(&format!("claude-{model}")).model(), Some(model));
        let by_family = Policy::from_text(&format!("banned = ['{}']", model.family));
        assert!(
            by_family.ban(&id, Role::Session).is_some() || !by_family.layers()[0].faults.is_empty()
        );
    }
}

pub fn any_script_keeps_its_verdict_under_a_comment(bytes: &[u8]) {
    // The first statement ends the places where `#!` and `-->` are comments.
    let script = format!("0;{}", String::from_utf8_lossy(bytes));
    assert_eq!(
        workflow(&script),
        workflow(&format!("/* agent('x', {{model: 'fable'}}) */\n{script}"))
    );
    assert_eq!(
        workflow(&format!("await agent({}, {{model: 'haiku'}})", json!(script))),
        BTreeSet::new()
    );
}

pub fn any_command_is_a_launch_only_outside_quotes(bytes: &[u8]) {
    let text = String::from_utf8_lossy(bytes).replace('\0', "");
    let codes = |command: String| from_fable("Bash", json!({"command": command}));
    assert_eq!(codes(format!("echo '{}'", text.replace('\'', r"'\''"))), BTreeSet::new());
    // A shell runs the first line before it reads the second.
    let after_launch = codes(format!("claude --model fable\n{text}"));
    assert!(after_launch.contains(&Code::LaunchFableTarget) || after_launch.contains(&Code::Limit));

    let codes = |command: String| from_fable("PowerShell", json!({"command": command}));
    assert_eq!(codes(format!("echo '{}'", text.replace('\'', "''"))), BTreeSet::new());
    let after_launch = codes(format!("claude --model fable\n{text}"));
    assert!(after_launch.contains(&Code::LaunchFableTarget) || after_launch.contains(&Code::Limit));
}

pub fn any_frontmatter_ignores_line_endings_and_body(bytes: &[u8]) {
    let header = String::from_utf8_lossy(bytes).replace('\r', "");
    let read = |file: String| Frontmatter::read(file.as_bytes());
    let plain = read(format!("---\n{header}\n---\n"));
    assert_eq!(plain, read(format!("\u{feff}---\n{header}\n---\n").replace('\n', "\r\n")));
    assert_eq!(plain, read(format!("---\n{header}\n---\nmodel: fable\n---\n")));
    assert_eq!(read(format!("---\nmodel: haiku\n---\n{header}")).model.as_deref(), Some("haiku"));
}

pub(crate) fn workflow(script: &str) -> BTreeSet<Code> {
    from_fable("Workflow", json!({"script": script}))
}

pub(crate) fn from_fable(tool: &str, input: Value) -> BTreeSet<Code> {
    let payload = json!({"hook_event_name": "PreToolUse", "model": "claude-fable-5", "tool_name": tool, "tool_input": input});
    judge(payload.to_string().as_bytes(), &Memory::new())
        .findings
        .iter()
        .map(|finding| finding.code)
        .collect()
}

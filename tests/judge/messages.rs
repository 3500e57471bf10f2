//! What messages may and must say.

use crate::case::*;
use serde_json::json;

#[test]
fn a_fix_names_only_models_that_every_layer_allows() {
    let unpinned = || call("Agent", json!({})).on(FABLE);
    let served_for = |requested| {
        read()
            .policy(BAN)
            .lines(TRANSCRIPT, &[and(reply(OLD_OPUS, "toolu_1"), "requestedModel", requested)])
    };
    let cases = [
        (unpinned().policy(BAN), r#"Retry with model "sonnet" or "haiku"."#),
        (
            unpinned()
                .policy("subagents.allowed = ['opus', 'haiku']")
                .file("/repo/.claude/modelgate.toml", "banned = ['haiku']"),
            r#"Retry with model "opus"."#,
        ),
        (unpinned().policy("subagents.allowed = ['opus>=5']"), r#"Retry with model "opus"."#),
        (
            unpinned().var("ANTHROPIC_DEFAULT_SONNET_MODEL", FABLE),
            r#"Retry with model "opus" or "haiku"."#,
        ),
        (unpinned().policy("subagents.allowed = []"), "lists what it does allow."),
        (
            read().on(OPUS).policy("session.allowed = ['fable']"),
            r#"Use /model to switch to "fable"."#,
        ),
        (read().on(OLD_OPUS).policy(BAN), r#"Use /model to switch to "sonnet" or "haiku"."#),
        (read().on(OPUS).policy("session.allowed = ['opsu']"), r#"did you mean "opus"?"#),
        (read().on(OLD_OPUS).policy("banned = ['opsu', 'opus']"), r#"to "sonnet" or "haiku"."#),
        (
            call("Agent", json!({"model": "fable"}))
                .on(OPUS)
                .var("ANTHROPIC_DEFAULT_OPUS_MODEL", FABLE),
            r#"model "sonnet" or "haiku"."#,
        ),
        (served_for(SONNET), "in place of claude-sonnet-5, so check your gateway or provider."),
        (served_for(OLD_OPUS), r#"to "sonnet" or "haiku"."#),
        (served_for("my-deployment"), r#"to "sonnet" or "haiku"."#),
        (read().on(OPUS).subagent("x").policy("banned = ['opus']"), "This subagent is stopped."),
    ];
    for (case, ending) in cases {
        assert!(case.message().trim_end().ends_with(ending), "{}", case.message());
    }
}

#[test]
fn a_message_tells_inheritance_from_a_cap() {
    let explore =
        call("Agent", json!({"subagent_type": "Explore"})).on(FABLE).policy("banned = ['opus']");
    assert!(
        explore
            .message()
            .contains("would run on opus (the built-in Explore agent inherits up to Opus")
    );
    let aliased = call("Agent", json!({})).on("dep").policy("aliases.dep = 'fable'");
    assert!(aliased.message().contains("would inherit dep (per the hook payload)"));
    assert_eq!(
        aliased.judge().report()["violations"][0]["witness"],
        json!({"model": "dep", "source": "payload"})
    );
    assert!(
        call("Agent", json!({"model": "fable"})).on(OPUS).judge().findings[0].witness().is_none()
    );
}

#[test]
fn outside_text_is_short_and_inert() {
    let hostile = format!("\u{1b}[2J\n\u{202e}{}", "x".repeat(10_000));
    let message = call("Agent", json!({"subagent_type": hostile})).on(FABLE).message();
    assert!(
        message.len() < 400 && !message.trim_end().contains(['\u{1b}', '\n', '\u{202e}']),
        "{message}"
    );
}

#[test]
fn many_offences_make_few_findings() {
    let calls: String =
        (0..100).map(|n| format!("agent('x', {{ agentType: 't{n}' }})\n")).collect();
    let findings = call("Workflow", json!({"script": calls + "agent('x', { model: 'fable' })"}))
        .on(FABLE)
        .seat("orc")
        .codes();
    assert_eq!(findings.len(), 6);
    let launches: String = (0..100).map(|n| format!("claude -m fable-{n}\n")).collect();
    let findings =
        call("Bash", json!({"command": launches + "claude -m opus-4-7"})).policy(BAN).codes();
    assert_eq!((findings.len(), findings[0]), (8, modelgate_core::Code::BannedTarget));
}

#[test]
fn the_log_keeps_nothing_that_the_model_wrote() {
    let secret = json!({"prompt": "SECRET", "subagent_type": "SECRET", "model": "SECRET/claude-fable-5", "command": "claude SECRET -m fable"});
    for tool in ["Agent", "Bash"] {
        let record = json!(call(tool, secret.clone()).on(SONNET).judge().record.unwrap());
        assert_eq!(
            (&record["model"], &record["witness"], &record["session"]),
            (&json!(SONNET), &json!("payload"), &json!("s"))
        );
        assert!(!record.to_string().contains("SECRET"));
    }
}

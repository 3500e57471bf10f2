//! What the hook leaves to the mod, and what each says once.

use crate::case::*;
use modelgate_core::Verdict::{Block, Pass};
use serde_json::json;

fn skill_from_fable() -> Case {
    call("Skill", json!({"skill": "deep"}))
        .on(FABLE)
        .file("/repo/.claude/skills/deep/SKILL.md", "---\ncontext: fork\n---\n")
        .var("MODELGATE_MOD", "s")
}

fn skill_starts(id: &str) -> Case {
    let listed = json!({"type": "general-purpose", "description": "/deep"});
    event("turn.step").on(FABLE).with("agent_id", id).with("listed", listed)
}

#[test]
fn the_hook_leaves_a_spawn_to_the_mod_only_if_the_mod_will_move_it() {
    assert_eq!(skill_from_fable().verdict(), Pass);
    let not_moved = [
        skill_from_fable().var("MODELGATE_MOD", "the session that launched this one"),
        skill_from_fable().var("AI_AGENT", "claude-code_2-1-308_harness"),
        skill_from_fable().policy("enforce_after = 2999-01-01"),
        skill_from_fable().policy("rules.MODELPIN_FABLE_RUNNING = 'warn'"),
        skill_from_fable().policy("subagents.allowed = ['opus>=6']"),
        skill_from_fable().policy("subagents.require_pin = true"),
    ];
    for (index, case) in not_moved.iter().enumerate() {
        assert_eq!(case.verdict(), Block, "case {index}");
    }
}

#[test]
fn a_request_is_moved_only_where_every_version_is_allowed() {
    let cases = [
        ("", json!("opus")),
        (BAN, json!("opus")),
        ("banned = ['opus-4-7']\nsubagents.pin_to = 'opus'", json!("opus")),
        ("banned = ['opus-5-6']", json!("sonnet")),
        ("banned = ['*opus-5*']", json!("sonnet")),
        ("subagents.pin_to = 'haiku'", json!("haiku")),
        ("subagents.pin_to = 'fable'", json!("opus")),
        ("subagents.allowed = ['opus>=5']", json!("opus")),
        ("subagents.allowed = ['opus>=6']", json!(null)),
    ];
    for (policy, expected) in cases {
        assert_eq!(skill_starts("a1").policy(policy).output()["model"], expected, "{policy}");
    }
    let on_foundry = skill_starts("a1").policy(BAN).var("CLAUDE_CODE_USE_FOUNDRY", "1");
    assert_eq!(on_foundry.output()["model"], "sonnet");
    let remapped = skill_starts("a1").var("ANTHROPIC_DEFAULT_OPUS_MODEL", FABLE);
    assert_eq!(remapped.output()["model"], "sonnet");
    let too_old = skill_starts("a1").var("AI_AGENT", "claude-code_2-1-290_harness").output();
    assert!(too_old["model"].is_null() && too_old["refuse"].is_string(), "{too_old}");
}

#[test]
fn a_move_holds_only_while_the_mod_is_loaded() {
    let mut session = Session::default();
    session.judge(skill_starts("a1"));
    let call = || read().on(FABLE).subagent("general-purpose");
    assert_eq!(session.judge(call().var("MODELGATE_MOD", "s")).verdict(), Pass);
    assert_eq!(session.judge(call()).verdict(), Block);
    // Its compaction would go to the model that the client believes it runs on.
    let compaction = skill_starts("a1").with("hook_event_name", "session.compact");
    assert_eq!(session.judge(compaction).verdict(), Block);
}

#[test]
fn an_agent_cannot_describe_itself_as_an_exempt_skill() {
    let exempt = |case: Case| case.policy("subagents.exempt = ['deep']").output()["model"].clone();
    assert_eq!(exempt(skill_starts("a1")), json!(null));
    let meta = json!({"agentType": "general-purpose", "description": "/deep", "toolUseId": "t"});
    assert_eq!(exempt(skill_starts("a1").file(AGENT_META, meta)), "opus");
}

#[test]
fn a_workflow_is_exempt_by_the_name_that_it_is_called_by_alone() {
    let script = "export const meta = { name: 'review' }\nagent('x')";
    let under_exemption = |case: Case| {
        case.on(FABLE)
            .policy("subagents.exempt = ['review']")
            .file("/repo/.claude/workflows/r.js", script)
    };
    let inline = call("Workflow", json!({"name": "review", "script": script}));
    assert_eq!(under_exemption(inline).verdict(), Block);

    let mut session = Session::default();
    assert_eq!(
        session.judge(under_exemption(call("Workflow", json!({"name": "review"})))).verdict(),
        Pass
    );
    let result = |call| json!({"toolUseResult": {"runId": "wf_1"}, "message": {"content": [{"tool_use_id": call}]}});
    for (call, expected) in [("toolu_9", Block), ("toolu_1", Pass)] {
        let agent = read().with("agent_id", "a1").with("agent_type", "workflow-subagent");
        let agent = agent.file("/t/s/subagents/workflows/wf_1/agent-a1.meta.json", "{}");
        assert_eq!(
            session.judge(under_exemption(agent).late(TRANSCRIPT, result(call))).verdict(),
            expected
        );
    }
}

#[test]
fn the_briefing_comes_once_and_again_after_a_compaction() {
    let mut session = Session::default();
    let prompt = |model| event("prompt.submit").with("origin", "composer").on(model);
    let events = [
        prompt(SONNET),
        prompt(FABLE).policy("subagents.pin_to = 'sonnet'"),
        prompt(FABLE).var("CLAUDE_CODE_SUBAGENT_MODEL", "sonnet"),
        event("SessionStart").on(FABLE),
        prompt(FABLE),
        event("SessionStart").with("source", "compact"),
        prompt(FABLE),
    ];
    let briefed = events.map(|event| session.hear(event).contains("BRIEFING"));
    assert_eq!(briefed, [false, false, false, true, false, false, true]);
}

#[test]
fn after_a_fallback_the_fix_keeps_naming_the_original_model() {
    let mut session = Session::default();
    let switch = |from, to, source| {
        event("PostModelSwitch")
            .with("from_model", from)
            .with("to_model", to)
            .with("source", source)
    };
    let mut hear = |case: Case| session.hear(case.policy("session.allowed = ['fable', 'opus>=5']"));
    for case in [
        switch(FABLE, OLD_OPUS, "auto"),
        switch(OPUS, OLD_OPUS, "resume"),
        read().on(OLD_OPUS),
        event("turn.step").on(OLD_OPUS),
    ] {
        let said = hear(case);
        assert!(
            said.contains("/model claude-fable-5") && said.contains("switchModelsOnFlag"),
            "{said}"
        );
    }
    hear(switch(OLD_OPUS, OPUS, "command"));
    assert!(hear(read().on(SONNET)).contains("Use /model to switch"));
}

#[test]
fn the_line_of_a_refused_request_is_no_witness() {
    let refused = and(reply(OLD_OPUS, "toolu_0"), "answeredWithoutRequest", true);
    assert_eq!(read().on(SONNET).policy(BAN).lines(TRANSCRIPT, &[refused]).summary(), "PASS");
}

#[test]
fn calls_are_held_only_under_a_policy_that_could_refuse_the_response() {
    let main = || event("turn.step").on(SONNET);
    let subagent = || skill_starts("a1").on(SONNET);
    let cases = [
        (main(), false),
        (main().policy(BAN), true),
        (main().policy("subagents.allowed = ['sonnet']"), false),
        (main().policy("rules.MODELGUARD_REROUTED = 'ask'"), true),
        (subagent(), true),
        (subagent().policy("reserved = []"), false),
    ];
    for (index, (case, expected)) in cases.iter().enumerate() {
        assert_eq!(case.output()["hold"] == true, *expected, "case {index}");
    }
}

#[test]
fn a_fix_names_no_alias_whose_version_is_known_to_be_refused() {
    let session = event("turn.step").on(OPUS).policy("session.allowed = ['opus-4-6']").message();
    assert!(session.contains("policy show") && !session.contains("\"opus\""), "{session}");
    let spawn = call("Agent", json!({})).on(OPUS).var("MODELGATE_MOD", "s");
    let said = spawn.policy("subagents.allowed = ['sonnet-4-5']").message();
    assert!(said.contains("ANTHROPIC_DEFAULT_") && !said.contains("\"sonnet\""), "{said}");
}

#[test]
fn a_workflow_with_no_file_is_never_told_to_edit_its_script() {
    let built_in = call("Workflow", json!({"name": "deep-research"})).on(FABLE);
    let said = built_in.var("CLAUDE_CODE_SUBAGENT_MODEL", "sonnet").message();
    assert!(said.contains("has no file") && !said.contains("agent()"), "{said}");
}

#[test]
fn a_move_that_is_refused_leaves_the_objection_and_claims_no_move() {
    let blocks = "rules.MODELPIN_AUTO_PINNED = 'block'\nsubagents.pin_to = 'sonnet'";
    let declined = json!({"MODELPIN_AUTO_PINNED": false});
    let cases = [
        skill_starts("a1").policy(blocks),
        skill_starts("a1").policy("rules.MODELPIN_AUTO_PINNED = 'ask'").with("answers", declined),
        call("Agent", json!({})).on(FABLE).policy(blocks),
    ];
    for case in cases {
        let said = case.message();
        assert!(case.verdict() == Block && !said.contains("AUTO_PINNED"), "{said}");
        assert!(said.contains("reserved"), "{said}");
    }
}

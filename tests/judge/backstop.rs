//! The backstop, and how the news of a stop travels.

use crate::case::*;
use modelgate_core::Code;
use serde_json::json;

fn on_fable(agent_type: &str) -> Case {
    read().on(FABLE).subagent(agent_type)
}

fn skill() -> Case {
    on_fable("general-purpose").file(AGENT_META, r#"{"agentType":"general-purpose"}"#)
}

fn named(skill: &str) -> serde_json::Value {
    and(reply(FABLE, "toolu_1"), "attributionSkill", skill)
}

fn returned(agent: &str, model: &str) -> Case {
    event("PostToolUse")
        .with("tool_name", "Agent")
        .with("tool_response", json!({"agentId": agent, "resolvedModel": model}))
}

#[test]
fn a_soft_rule_spares_only_its_own_kind() {
    let in_workflow = read()
        .on(FABLE)
        .with("agent_id", "a1")
        .with("agent_type", "Plan")
        .file("/t/s/subagents/workflows/r/agent-a1.meta.json", "{}");
    let cases = [
        ("MODELPIN_AGENT_UNPINNED", ["PASS", "BLOCK stop"]),
        ("MODELPIN_FABLE_SUBAGENT", ["PASS", "BLOCK stop"]),
        ("MODELPIN_FABLE_BELOW_APEX", ["PASS", "PASS"]),
        ("MODELPIN_FABLE_IN_WORKFLOW", ["BLOCK stop", "PASS"]),
        ("MODELPIN_WORKFLOW_AGENT_UNPINNED", ["BLOCK stop", "PASS"]),
        ("MODELPIN_CMUX_FABLE_TARGET", ["BLOCK stop", "BLOCK stop"]),
    ];
    for (code, expected) in cases {
        let under = |case: Case| case.policy(&format!("rules.{code} = 'warn'")).summary();
        assert_eq!([under(on_fable("Plan")), under(in_workflow.clone())], expected, "{code}");
    }
}

#[test]
fn housekeeping_is_told_from_a_subagent() {
    let without_files = |agent_type| {
        read().on(FABLE).with("agent_id", "a1").with("agent_type", agent_type).file(TRANSCRIPT, "")
    };
    let cases = [
        (without_files(""), "PASS"),
        (without_files("").policy("subagents.allowed = ['haiku']"), "PASS"),
        (without_files("boss"), "BLOCK stop"),
        (
            without_files("boss").file("/repo/.claude/settings.json", json!({"agent": "boss"})),
            "PASS",
        ),
        (without_files("Plan").var("CLAUDE_CODE_AGENT", "Plan"), "PASS"),
        (without_files("").policy("banned = ['fable']"), "BLOCK stop"),
        (without_files("").file(AGENT_META, "{}"), "BLOCK stop"),
        (without_files("Plan"), "BLOCK stop"),
        (without_files("workflow-subagent"), "BLOCK stop"),
        (without_files("boss").file(AGENT_TRANSCRIPT, ""), "BLOCK stop"),
        (without_files("boss").with("transcript_path", "/none.jsonl"), "BLOCK stop"),
        (without_files("other").var("CLAUDE_CODE_AGENT", "boss"), "BLOCK stop"),
        (on_fable("boss").var("CLAUDE_CODE_AGENT", "boss"), "BLOCK stop"),
    ];
    for (index, (case, expected)) in cases.iter().enumerate() {
        assert_eq!(case.summary(), *expected, "case {index}");
    }
}

#[test]
fn an_exempt_skill_is_known_by_its_transcript() {
    let on_disk =
        |case: Case| case.file("/repo/.claude/skills/audit/SKILL.md", "---\ncontext: fork\n---\n");
    let exempt = |case: Case| on_disk(case).policy("subagents.exempt = ['audit']").summary();
    assert_eq!(exempt(skill().late(AGENT_TRANSCRIPT, named("audit"))), "PASS waited");
    assert_eq!(
        exempt(
            skill().lines(
                AGENT_TRANSCRIPT,
                &[and(reply(FABLE, "toolu_0"), "attributionSkill", "audit")]
            )
        ),
        "PASS"
    );
    assert_eq!(exempt(skill().late(AGENT_TRANSCRIPT, named("other"))), "BLOCK stop waited");
    assert_eq!(exempt(skill()), "BLOCK waited");
    assert_eq!(exempt(on_fable("Plan")), "BLOCK stop");
    assert_eq!(exempt(on_fable("Plan").lines(AGENT_TRANSCRIPT, &[named("audit")])), "BLOCK stop");
    assert_eq!(
        on_disk(skill()).policy("subagents.exempt = ['fork']").summary(),
        "BLOCK stop waited"
    );
    assert!(skill().message().contains("To run the skill"));
}

#[test]
fn a_background_skill_and_a_teammate_are_known_by_their_meta_files() {
    let background = || {
        on_fable("general-purpose")
            .file("/t/s/subagents/agent-a1.forked-skill.json", json!({"skillName": "audit"}))
    };
    assert_eq!(background().policy("subagents.exempt = ['audit']").summary(), "PASS");
    assert_eq!(background().summary(), "BLOCK stop");
    assert!(background().message().contains("To run the skill"));
    let teammate =
        on_fable("fork").file(AGENT_META, json!({"description": "x", "spawnedAgentType": "Plan"}));
    assert_eq!(teammate.clone().policy("subagents.exempt = ['fork']").summary(), "BLOCK stop");
    assert_eq!(teammate.policy("subagents.exempt = ['Plan']").summary(), "PASS");
}

#[test]
fn the_parent_and_the_user_each_hear_of_a_stop_once() {
    let mut session = Session::default();
    session.hear(on_fable("Plan"));
    assert_eq!(session.hear(returned("a2", SONNET)), "");
    assert_eq!(session.hear(event("Stop").with("session_id", "s2")), "");
    assert!(session.hear(returned("a1", SONNET)).contains("Plan subagent a1 was stopped"));
    assert_eq!(session.hear(event("UserPromptSubmit")), "");
    assert!(session.hear(event("Stop")).contains("a1 was stopped"));
    assert_eq!(session.hear(event("Stop")), "");

    // Resumed and stopped again, this time beside another, in the background.
    session.hear(on_fable("Plan"));
    session.hear(on_fable("Plan").with("agent_id", "a3"));
    assert!(session.hear(event("Stop")).contains("2 Plan subagents were stopped"));
    assert!(session.hear(event("UserPromptSubmit")).contains("2 Plan subagents were stopped"));
    assert_eq!(session.hear(event("UserPromptSubmit")), "");
}

#[test]
fn a_stopped_skill_says_how_to_run_it() {
    let mut session = Session::default();
    session.hear(skill().lines(AGENT_TRANSCRIPT, &[named("audit")]));
    let stop = || event("Stop").file("/repo/.claude/skills/audit/SKILL.md", "");
    assert!(session.hear(stop()).contains(r#"To run the skill, set `model:` in its file to "sonnet", "opus" or "haiku", or add its name to [subagents] exempt."#));
    let no_opus = "banned = ['opus']";
    session.hear(
        skill()
            .on(OPUS)
            .policy(no_opus)
            .lines(AGENT_TRANSCRIPT, &[named("audit")])
            .policy(&format!("{no_opus}\nreserved = []")),
    );
    assert!(session.hear(stop().policy(no_opus)).ends_with("file to \"sonnet\" or \"haiku\".\n"));
}

#[test]
fn what_has_no_file_is_told_the_variable_unless_it_is_set() {
    const VARIABLE: &str = "CLAUDE_CODE_SUBAGENT_MODEL";
    let bundled = skill().lines(AGENT_TRANSCRIPT, &[named("code-review")]);
    for stopped in [bundled, on_fable("workflow-subagent")] {
        for (value, is_named) in [("", true), ("sonnet", false)] {
            let mut session = Session::default();
            let said = session.hear(stopped.clone().var(VARIABLE, value))
                + &session.hear(event("Stop").var(VARIABLE, value));
            assert!(said.contains("was stopped") && !said.contains("its file"), "{said}");
            assert_eq!(said.contains(VARIABLE), is_named, "{said}");
        }
    }
}

#[test]
fn a_background_agent_is_foretold_only_if_it_will_be_stopped() {
    let cases = [
        (returned("a1", OLD_OPUS).policy(BAN), vec![Code::BannedRunning]),
        (
            returned("a1", OLD_OPUS)
                .policy(&format!("{BAN}\nrules.MODELGUARD_BANNED_RUNNING = 'warn'")),
            vec![],
        ),
        (returned("a1", "my-deployment").policy("subagents.allowed = ['haiku']"), vec![]),
        (returned("a1", FABLE).policy("enforce_after = 2999-01-01"), vec![]),
        (
            returned("a1", FABLE)
                .with("tool_input", json!({"subagent_type": "fork"}))
                .policy("subagents.exempt = ['fork']"),
            vec![],
        ),
        (returned("a1", FABLE).with("tool_name", "mcp__x__y"), vec![]),
    ];
    for (index, (case, expected)) in cases.iter().enumerate() {
        assert_eq!(case.codes(), *expected, "case {index}");
    }
}

#[test]
fn a_reroute_is_said_once_for_each_pair_of_models() {
    let stop = |requested, answered| {
        event("Stop")
            .lines(TRANSCRIPT, &[and(reply(answered, "toolu_0"), "requestedModel", requested)])
    };
    let mut session = Session::default();
    let heard = [
        (OPUS, SONNET),
        (OPUS, SONNET),
        (OPUS, OLD_OPUS),
        ("opus", OPUS),
        ("arn:x/y", OPUS),
        ("Claude-Opus-5[1m]", OPUS),
    ];
    let heard = heard
        .map(|(requested, answered)| session.hear(stop(requested, answered)).contains("REROUTED"));
    assert_eq!(heard, [true, false, true, false, false, false]);
}

#[test]
fn a_workflows_agent_that_raises_no_spawn_is_known_by_its_late_meta_file() {
    let first_request = |release: &str| {
        let client = format!("claude-code_{release}_harness");
        event("turn.step").on(FABLE).with("agent_id", "a1").var("AI_AGENT", &client)
    };
    let file = "/t/s/subagents/workflows/wf_1/agent-a1.meta.json";
    let late = first_request("2-1-290").late(file, json!({"agentType": "workflow-subagent"}));
    assert_eq!(late.summary(), "BLOCK stop waited");
    // With no file at all it is housekeeping, which a client that raises every spawn shows at once.
    assert_eq!(first_request("2-1-290").summary(), "PASS waited");
    assert_eq!(first_request("2-1-358").summary(), "PASS");
}

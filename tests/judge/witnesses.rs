//! The two witnesses, and when the judge waits for the second.

use crate::case::*;
use modelgate_core::decision::log::Cause;
use modelgate_core::{Code, Verdict};
use serde_json::json;

fn banned() -> Case {
    read().policy(BAN)
}

#[test]
fn the_judge_waits_only_where_the_verdict_rests_on_the_transcript() {
    let (old, this) = (|model| reply(model, "toolu_0"), |model| reply(model, "toolu_1"));
    let spawn = || call("Agent", json!({}));
    let cases = [
        ("allowed, no line yet", banned().on(SONNET), "PASS"),
        ("allowed, old line", banned().lines(TRANSCRIPT, &[old(SONNET)]), "PASS"),
        ("nothing banned, nothing known", read(), "PASS"),
        ("banned in the payload", banned().on(OLD_OPUS), "BLOCK stop"),
        (
            "banned in the payload, allowed line",
            banned().on(OLD_OPUS).lines(TRANSCRIPT, &[this(SONNET)]),
            "BLOCK stop",
        ),
        (
            "confirmed at once",
            banned().on(SONNET).lines(TRANSCRIPT, &[this(OLD_OPUS), old(OLD_OPUS)]),
            "BLOCK stop",
        ),
        (
            "confirmed late",
            banned().lines(TRANSCRIPT, &[old(OLD_OPUS)]).late(TRANSCRIPT, this(OLD_OPUS)),
            "BLOCK stop waited",
        ),
        (
            "resumed",
            banned().lines(TRANSCRIPT, &[old(OLD_OPUS)]).late(TRANSCRIPT, this(SONNET)),
            "PASS waited",
        ),
        ("never confirmed", banned().lines(TRANSCRIPT, &[old(OLD_OPUS)]), "BLOCK waited"),
        (
            "no call id",
            banned().with("tool_use_id", "").lines(TRANSCRIPT, &[old(OLD_OPUS)]),
            "BLOCK",
        ),
        ("no transcript path", banned().with("transcript_path", ""), "PASS"),
        ("first call", banned().late(TRANSCRIPT, this(OLD_OPUS)), "BLOCK stop waited"),
        (
            "first call, opaque id",
            banned().on("arn:x/y").late(TRANSCRIPT, this(OLD_OPUS)),
            "BLOCK stop waited",
        ),
        (
            "stale",
            banned()
                .on(SONNET)
                .lines(TRANSCRIPT, &[and(old(OLD_OPUS), "requestedModel", OLD_OPUS)]),
            "PASS waited",
        ),
        (
            "same request",
            banned()
                .on(SONNET)
                .lines(TRANSCRIPT, &[and(old(OLD_OPUS), "requestedModel", "Claude-Sonnet-5[1m]")]),
            "BLOCK waited",
        ),
        ("spawn, payload has a model", spawn().on(SONNET).late(TRANSCRIPT, this(FABLE)), "PASS"),
        (
            "spawn, payload has none",
            spawn().lines(TRANSCRIPT, &[old(SONNET)]).late(TRANSCRIPT, this(FABLE)),
            "BLOCK waited",
        ),
        (
            "spawn, payload outranks the line",
            spawn().policy(BAN).on(SONNET).lines(TRANSCRIPT, &[this(FABLE)]),
            "PASS",
        ),
        ("main thread on Fable", read().lines(TRANSCRIPT, &[old(FABLE)]), "PASS"),
        (
            "subagent's first call",
            read().subagent("x").late(AGENT_TRANSCRIPT, this(FABLE)),
            "BLOCK stop waited",
        ),
        ("subagent, nothing reserved", read().subagent("x").policy("reserved = []"), "PASS"),
        (
            "subagent, allowed",
            read().subagent("x").on(SONNET).lines(AGENT_TRANSCRIPT, &[old(SONNET)]),
            "PASS",
        ),
        ("subagent, reserved in the payload", read().subagent("x").on(FABLE), "BLOCK stop"),
        (
            "subagent, served Fable",
            read().subagent("x").on(SONNET).lines(AGENT_TRANSCRIPT, &[old(FABLE)]),
            "BLOCK waited",
        ),
    ];
    for (name, case, expected) in cases {
        assert_eq!(case.summary(), expected, "{name}");
    }
}

#[test]
fn only_the_callers_own_real_replies_count() {
    let line = || reply(SONNET, "toolu_1");
    let impostors = [
        and(line(), "isSidechain", true).to_string(),
        and(and(line(), "type", "progress"), "role", "assistant").to_string(),
        json!({"type": "progress", "data": line()}).to_string(),
        reply("<synthetic>", "toolu_1").to_string(),
        reply(" ", "toolu_1").to_string(),
        format!("{}{}", line(), line()),
        format!("garbage {}", line()),
        json!(["assistant", null, null, null, null, null, null, null, null, {"model": SONNET}])
            .to_string(),
    ];
    for impostor in impostors {
        let transcript = format!("{}\n{impostor}\n", reply(OLD_OPUS, "toolu_0"));
        assert_eq!(banned().file(TRANSCRIPT, transcript).summary(), "BLOCK waited", "{impostor}");
    }
    let mention = json!({"type": "assistant", "message": {"model": OLD_OPUS, "content": [{"type": "text", "text": "toolu_1"}, {"id": "toolu_12"}]}});
    assert_eq!(banned().lines(TRANSCRIPT, &[mention]).summary(), "BLOCK waited");
}

#[test]
fn a_subagent_is_judged_by_its_own_transcript() {
    let own = |model| and(and(reply(model, "toolu_1"), "isSidechain", true), "agentId", "a1");
    let subagent = || banned().subagent("x").on(SONNET);
    assert_eq!(
        subagent().lines(TRANSCRIPT, &[reply(OLD_OPUS, "toolu_1")]).verdict(),
        Verdict::Pass
    );
    assert_eq!(
        subagent()
            .lines(AGENT_TRANSCRIPT, &[own(OLD_OPUS), and(own(SONNET), "agentId", "a2")])
            .verdict(),
        Verdict::Block
    );
    let in_workflow = banned()
        .with("agent_id", "a1")
        .with("agent_type", "x")
        .on(SONNET)
        .file("/t/s/subagents/workflows/a/journal.jsonl", "");
    assert_eq!(
        in_workflow.lines("/t/s/subagents/workflows/b/agent-a1.jsonl", &[own(OLD_OPUS)]).verdict(),
        Verdict::Block
    );
}

#[test]
fn the_reader_finds_a_line_at_any_distance_and_across_any_border() {
    let line = reply(OLD_OPUS, "toolu_0").to_string();
    let borders = [8 << 10, 24 << 10, 56 << 10, 120 << 10]
        .into_iter()
        .flat_map(|border: usize| border - 130..border + 30);
    for after in borders.chain([9 << 20]) {
        let case = banned()
            .with("tool_use_id", "")
            .file(TRANSCRIPT, format!("x\n{line}\n{}", "x".repeat(after)));
        assert_eq!(case.verdict(), Verdict::Block, "{after}");
    }
}

#[test]
fn the_search_ends_at_its_limit_and_never_inside_a_line() {
    let (limit, line) = (
        modelgate_core::host::limit::TRANSCRIPT_BYTES as usize,
        reply(OLD_OPUS, "toolu_0").to_string(),
    );
    let behind = |before: &str, gap: usize| {
        let transcript = format!("{before}{line}\n{}", "x".repeat(gap - line.len() - 1));
        banned().with("tool_use_id", "").file(TRANSCRIPT, transcript).verdict()
    };
    assert_eq!(
        [behind("x\n", limit - 1), behind("garbage ", limit)],
        [Verdict::Block, Verdict::Pass]
    );
}

#[test]
fn a_transcript_is_searched_up_to_a_number_of_lines() {
    let behind = |blank_lines: usize| {
        let transcript = format!("{}{}", reply(OLD_OPUS, "toolu_0"), "\n".repeat(blank_lines));
        banned().with("tool_use_id", "").file(TRANSCRIPT, transcript).verdict()
    };
    let limit = modelgate_core::host::limit::TRANSCRIPT_LINES;
    assert_eq!([behind(limit - 1), behind(limit)], [Verdict::Block, Verdict::Pass]);
}

#[test]
fn allow_lists_judge_what_answered_and_spare_an_opaque_request() {
    let allowed = || read().policy("session.allowed = ['sonnet']");
    assert_eq!(
        allowed().on("my-deployment").lines(TRANSCRIPT, &[reply(SONNET, "toolu_1")]).verdict(),
        Verdict::Pass
    );
    assert_eq!(
        allowed().on("gpt-5").lines(TRANSCRIPT, &[reply("gpt-5", "toolu_1")]).verdict(),
        Verdict::Block
    );
    assert_eq!(read().on("gpt-5").policy("banned = ['gpt-*']").summary(), "BLOCK stop");
    assert_eq!(allowed().on(OPUS).subagent("x").verdict(), Verdict::Pass);
    for name in ["PreModelSwitch", "PostModelSwitch"] {
        let switch = |to: &str| {
            event(name).with("to_model", to).policy("session.allowed = ['sonnet']").codes().len()
        };
        assert_eq!([switch("my-deployment"), switch(SONNET), switch(OPUS)], [0, 0, 1]);
    }
}

#[test]
fn each_event_hears_the_witnesses_that_are_current() {
    let after_banned =
        |name| event(name).policy(BAN).lines(TRANSCRIPT, &[reply(OLD_OPUS, "toolu_0")]);
    assert_eq!(after_banned("SessionStart").codes(), []);
    assert_eq!(after_banned("Stop").codes(), [Code::BannedSeen]);
    assert!(
        event("SubagentStop")
            .subagent("x")
            .on(OLD_OPUS)
            .policy(BAN)
            .message()
            .contains("a subagent ran on")
    );
}

#[test]
fn failing_open_is_logged_where_the_policy_needed_a_witness() {
    let cause = |case: Case| case.judge().cause();
    assert_eq!(
        [banned(), call("Agent", json!({})), read().subagent("x")].map(cause),
        [Some(Cause::NoWitness); 3]
    );
    assert_eq!(
        [read(), banned().on(SONNET), call("Agent", json!({"model": "haiku"}))].map(cause),
        [None; 3]
    );
    let worker = call("Agent", json!({"model": "fable"})).seat("worker").policy(BAN);
    assert_eq!((worker.codes(), cause(worker)), (vec![Code::FableBelowApex], None));
}

#[test]
fn the_seat_is_the_payloads_then_the_variables_and_never_the_agent_type() {
    let launch = || call("mcp__a_b__spawn_agent", json!({"model": "fable"}));
    assert_eq!(launch().seat(" SKILLCREATORLEAD ").verdict(), Verdict::Pass);
    assert_eq!(launch().seat("orc").with("seat_id", "worker").verdict(), Verdict::Block);
    assert_eq!(launch().with("agent_type", "orc").verdict(), Verdict::Block);
}

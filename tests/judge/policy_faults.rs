//! A policy with a fault is reported, and refuses at least what its author meant.

use crate::case::*;
use modelgate_core::policy::Layer;
use modelgate_core::{Code, Policy, Verdict};
use serde_json::json;

const USER: &str = "/home/u/.claude/modelgate.toml";

fn layer(text: &str) -> Layer {
    Policy::from_text(text).layers()[0].clone()
}

fn unpinned(model: &str) -> Case {
    call("Agent", json!({"prompt": "x"})).on(model)
}

fn assert_reported_and_blocks(case: &Case, policies: &[&str]) {
    for text in policies {
        assert_eq!(case.clone().policy(text).verdict(), Verdict::Block, "{text}");
        assert!(!layer(text).faults.is_empty(), "{text}");
    }
}

#[test]
fn a_ban_in_the_wrong_place_or_shape_still_applies() {
    for table in ["session", "subagents", "budget", "rules", "aliases", "notes", "a.b"] {
        assert_reported_and_blocks(&read().on(OLD_OPUS), &[&format!("[{table}]\n{BAN}")]);
    }
    let shapes = [
        "baned = ['opus-4-7']",
        "[aliases]\nbanned = 'opus-4-7'",
        "[aliases]\nbaned = ['opus-4-7']",
        "banned: ['opus-4-7']",
        "banned ['opus-4-7']",
        "banned =\n['opus-4-7']",
        "[banned]\nmodels = ['opus-4-7']",
        "[[banned]]\nmodel = 'opus-4-7'",
        "banned = []\nbanned = ['opus-4-7']",
        "banned = ['opus-4-7-prod']",
        "banned = ['opus 4.7 and later']",
    ];
    assert_reported_and_blocks(&read().on(OLD_OPUS), &shapes);
}

#[test]
fn a_spoilt_allowed_list_allows_nothing_more() {
    let lists = [
        "[session]\nallowed = 'sonet'",
        "[session]\nallowed = 5",
        "[session]\nallowed = true",
        "[session]\nallowed = {}",
        "[session]\nallowed =",
        "[session]\nallowed = [['opus']]",
        "[session]\nallowed: ['sonnet']",
        "[session]\nallow = ['sonnet']",
        "[sesion]\nallowed = ['sonnet']",
        "[[session]]\nallowed = ['sonnet']",
        "[session] allowed = ['sonnet']",
        "[session.allowed]\nsonnet = true",
        "allowed = ['sonnet']",
        "[aliases]\nsession.allowed = ['sonnet']",
        "[session]\nallowed = ['sonnet']\nallowed = ['opus']",
        "[session]\nallowed = ['opus']\n[Session]\nallowed = ['sonnet']",
    ];
    assert_reported_and_blocks(&read().on(OPUS), &lists);
    assert_eq!(read().on(OPUS).policy("[subagent]\nallowed = ['haiku']").verdict(), Verdict::Pass);
}

#[test]
fn a_block_names_the_typo_behind_it_and_no_other() {
    let message = read().on(SONNET).policy("x = 1\n[session]\nallowed = 'sonet'").message();
    assert!(message.contains(r#":3:11: "sonet" names no known family"#), "{message}");
    let typos = "session.allowed = ['opus', 'sonet']\nsubagents.allowed = 'sonet'";
    for (case, place) in [
        (call("Agent", json!({"model": "sonnet"})).on(OPUS), ":2:21:"),
        (read().on(SONNET).subagent("Plan"), ":2:21:"),
        (call("Bash", json!({"command": "claude --model sonnet"})).on(OPUS), ":1:28:"),
        (event("PreModelSwitch").with("to_model", SONNET), ":1:28:"),
    ] {
        let message = case.policy(typos).message();
        assert_eq!(message.matches(place).count(), 1, "{message}");
    }
    let message = read().on(SONNET).policy("x = 1\n[session]\nallowed = 'opus'").message();
    assert!(message.contains("/model") && !message.contains("fault"), "{message}");
}

#[test]
fn a_setting_with_a_fault_lifts_nothing() {
    let attempts = [
        "reserved = [",
        "reserved = ['opus', 'fabel']",
        "[rules]\nreserved = []",
        "exempt = ['general-purpose']",
        "[subagents]\nexempt = ['general-purpose'",
        "[subagents]\nexempt = []\nexempt = ['general-purpose']",
        "MODELPIN_AGENT_UNPINNED = 'off'",
        "[rules]\nMODELPIN_AGENT_UNPINNED = 'block'\nMODELPIN_AGENT_UNPINNED = 'off'",
    ];
    assert_reported_and_blocks(&unpinned(FABLE), &attempts);
    let tightenings =
        ["require_pin = true", "[subagents]\nrequire-pin = true", "[rules]\nreserved = 'opus'"];
    assert_reported_and_blocks(&unpinned(OPUS), &tightenings);
}

#[test]
fn a_line_that_would_have_no_effect_is_a_fault() {
    for text in [
        "rules.MODELGUARD_BANNED_SEEN = 'block'",
        "rules.MODELGATE_POLICY_INVALID = 'ask'",
        "[aliases]\nMODELGATE_TAMPER = 'block'",
        "[aliases]\nusd = '$20'",
        "aliases.dep = 'opus>=4.7'",
        "aliases.dep = 'opus*'",
        "aliases.gpt-4.1 = 'opus'",
        "budget = 25",
        "[budgets]",
    ] {
        assert_eq!(layer(text).faults.len(), 1, "{text}");
    }
    for text in [
        "rules.MODELGUARD_BANNED_SEEN = 'off'",
        "aliases.agents = 'claude-opus-5'",
        "aliases.dep = 'claude-opus-4-7-prod'",
        "[rules]",
    ] {
        assert!(layer(text).faults.is_empty(), "{text}");
    }
}

#[test]
fn text_that_powershell_5_appends_is_named_and_the_rest_stands() {
    let utf16 =
        |text: &str| -> Vec<u8> { text.encode_utf16().flat_map(u16::to_le_bytes).collect() };
    for (end, line) in [("\r\n", 3), ("", 2), (" # why", 2)] {
        for bom in ["", "\u{feff}"] {
            let head = format!("[subagents]\r\nexempt = ['fork']{end}");
            let bytes =
                [head.into_bytes(), utf16(&format!("{bom}{BAN}\r\nreserved = []\r\n"))].concat();
            let with = |case: Case| Case { host: case.host.with_file(USER, &*bytes), ..case };
            let message = with(event("SessionStart")).message();
            assert_eq!(message.lines().count(), 1, "{message}");
            assert!(
                message.contains(&format!(":{line}:")) && message.contains("UTF-16"),
                "{message}"
            );
            let fork = call("Agent", json!({"subagent_type": "fork"})).on(FABLE);
            let verdicts =
                [fork, unpinned(FABLE), read().on(OLD_OPUS)].map(|it| with(it).verdict());
            assert_eq!(verdicts, [Verdict::Pass, Verdict::Block, Verdict::Block]);
        }
    }
}

#[test]
fn padding_a_policy_past_the_limit_lifts_no_ban() {
    let padded = format!("{BAN}\nreserved = []\n{}", "# padding\n".repeat(30_000));
    assert_eq!(read().on(OLD_OPUS).policy(&padded).verdict(), Verdict::Block);
    assert_eq!(unpinned(FABLE).policy(&padded).verdict(), Verdict::Block);
    let start = event("SessionStart").policy(&padded);
    assert_eq!(start.codes(), [Code::PolicyInvalid]);
    assert!(start.message().contains("larger than 256 KiB"));
}

#[test]
fn a_glob_that_could_not_do_what_it_says_is_a_fault() {
    for text in ["aliases.'prod-*' = 'opus-4-7'", "banned = ['*[1m]']"] {
        assert_eq!(layer(text).faults.len(), 1, "{text}");
        assert_eq!(read().on(OPUS).policy(text).verdict(), Verdict::Pass, "{text}");
    }
    assert_reported_and_blocks(&read().on(OPUS), &["session.allowed = ['*[1m]']"]);
}

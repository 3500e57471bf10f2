//! Policy files and their layers.

use crate::case::*;
use modelgate_core::{Code, Policy, Verdict};
use serde_json::json;

const MANAGED: &str = "/managed/modelgate.toml";
const PROJECT: &str = "/repo/.claude/modelgate.toml";

fn faults(text: &str) -> Vec<String> {
    Policy::from_text(text).layers()[0]
        .faults
        .iter()
        .map(|fault| format!("{}:{}: {}", fault.line, fault.column, fault.message))
        .collect()
}

fn unpinned(model: &str) -> Case {
    call("Agent", json!({"prompt": "x"})).on(model)
}

#[test]
fn a_slip_elsewhere_leaves_the_ban_standing() {
    let slips = [
        "reserved = [\"fable\"",
        "reserved = [\"fable]",
        "reserved: [fable]",
        "reserved =",
        "reserved = 5",
        "hello world",
        "<<<<<<< HEAD",
        "apex_seats = {",
        "x = \"\"\"",
        "baned = 1",
        "enforce_after = 2026-09-06T02:05:00",
        "banned = ['haiku']",
    ];
    for slip in slips {
        for text in [format!("{slip}\n{BAN}\n"), format!("{BAN}\n{slip}\n")] {
            assert_eq!(read().on(OLD_OPUS).policy(&text).verdict(), Verdict::Block, "{text}");
            assert!(!faults(&text).is_empty(), "{text}");
        }
    }
}

#[test]
fn a_bad_entry_drops_only_itself() {
    let lists = [
        "['opsu', 'opus-4-7']",
        "[7, 'opus-4-7']",
        "[\n  'haiku'\n  'opus-4-7',\n]",
        "[opus-4-7]",
        "[“opus-4-7”]",
        "['opus-4-7'",
    ];
    for list in lists {
        let text = format!("banned = {list}\n[subagents\nrequire_pin = true");
        assert_eq!(read().on(OLD_OPUS).policy(&text).verdict(), Verdict::Block, "{list}");
        assert_eq!(unpinned(SONNET).policy(&text).codes(), [Code::AgentUnpinned], "{list}");
    }
    assert_eq!(unpinned(FABLE).policy("reserved = ['fabel']").verdict(), Verdict::Block);
    assert_eq!(unpinned(FABLE).policy("reserved = []").verdict(), Verdict::Pass);
}

#[test]
fn files_as_people_save_them_read_alike() {
    for text in [
        "\u{feff}banned = ['opus-4-7']\r\n",
        "banned\u{a0}=\u{a0}['opus-4-7']",
        "\n\nBanned = 'OPUS-4.7' # why\n\n",
    ] {
        assert_eq!(read().on(OLD_OPUS).policy(text).verdict(), Verdict::Block, "{text}");
        assert_eq!(event("SessionStart").policy(text).verdict(), Verdict::Pass, "{text}");
    }
    let utf16: Vec<u8> =
        format!("\u{feff}{BAN}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let case = read().on(OLD_OPUS);
    assert_eq!(
        Case { host: case.host.with_file(PROJECT, utf16), ..case }.verdict(),
        Verdict::Block
    );
}

#[test]
fn faults_give_line_column_and_the_nearest_name() {
    let cases = [
        ("\nbaned = []", r#"2:1: unknown key "baned"; did you mean "banned"?"#),
        ("banned = ['é', 'opsu']", r#"1:16: "opsu" names no known family; did you mean "opus"?"#),
        (
            "[subagent]\npin_to = 'haiku'\nexempt = []",
            r#"1:2: unknown section "subagent"; did you mean "subagents"?"#,
        ),
        ("[rules]\nbanned = ['opus']", "2:1: banned belongs above the first [section]"),
        ("pin_to = 'haiku'", "1:1: pin_to belongs under [subagents]"),
        (
            "[subagents]\npin_to = 'claude-haiku-4-5'",
            "2:10: expected one of sonnet, opus, haiku, fable",
        ),
        (
            "[rules]\nMODELGATE_LIMT = 'off'",
            r#"2:1: unknown name "MODELGATE_LIMT"; did you mean "MODELGATE_LIMIT"?"#,
        ),
        ("[rules]\nMODELGATE_LIMIT = 'no'", "2:19: expected one of block, ask, warn, off"),
    ];
    for (text, expected) in cases {
        assert_eq!(faults(text), [expected]);
    }
    assert_eq!(event("Stop").policy("baned = 1").codes(), [Code::PolicyInvalid]);
    assert_eq!(read().on(SONNET).policy("baned = 1").codes(), []);
}

#[test]
fn the_defaults_fill_the_managed_layer_if_there_is_one() {
    assert_eq!(unpinned(FABLE).file(MANAGED, "").policy("reserved = []").verdict(), Verdict::Block);
    assert_eq!(unpinned(FABLE).file(MANAGED, "reserved = []").policy("").verdict(), Verdict::Pass);
    assert_eq!(unpinned(FABLE).file(PROJECT, "reserved = []").verdict(), Verdict::Block);
    assert_eq!(
        read()
            .on(OLD_OPUS)
            .file(MANAGED, BAN)
            .policy("rules.MODELGUARD_BANNED_RUNNING = 'off'")
            .verdict(),
        Verdict::Block
    );
}

#[test]
fn a_project_policy_holds_from_a_subfolder_and_after_cd() {
    let banned = || read().on(OLD_OPUS).file(PROJECT, BAN).file("/repo/.git/HEAD", "");
    assert_eq!(
        banned().with("cwd", "/repo/a/b").file("/repo/a/.claude/modelgate.toml", "").verdict(),
        Verdict::Block
    );
    assert_eq!(
        banned().with("cwd", "/tmp").var("CLAUDE_PROJECT_DIR", "/repo").verdict(),
        Verdict::Block
    );
    assert_eq!(
        banned().with("cwd", "/repo/other").file("/repo/other/.git", "").verdict(),
        Verdict::Pass
    );
}

#[test]
fn the_user_layer_is_found_by_variable_or_by_transcript() {
    let banned = || read().on(OLD_OPUS).file("/c/modelgate.toml", BAN);
    assert_eq!(banned().var("CLAUDE_CONFIG_DIR", "/c").verdict(), Verdict::Block);
    assert_eq!(
        banned().var("HOME", "").with("transcript_path", "/c/projects/p/s.jsonl").verdict(),
        Verdict::Block
    );
}

#[test]
fn aliases_serve_their_own_layer_and_later_ones() {
    let alias = "aliases.My-Deployment = 'claude-opus-4-7'";
    assert_eq!(
        read().on("my-deployment").policy(alias).file(PROJECT, BAN).verdict(),
        Verdict::Block
    );
    assert_eq!(
        read().on("my-deployment").policy(BAN).file(PROJECT, alias).verdict(),
        Verdict::Pass
    );
    let disguise = "aliases.claude-opus-4-7 = 'claude-sonnet-5'";
    assert_eq!(read().on(OLD_OPUS).file(MANAGED, BAN).policy(disguise).verdict(), Verdict::Block);
    assert_eq!(unpinned("dep").policy("aliases.dep = 'fable'").codes(), [Code::AgentUnpinned]);
}

#[test]
fn pin_to_rewrites_only_into_a_pass() {
    let pin_to = |case: Case| {
        case.output()["hookSpecificOutput"]["updatedInput"]["model"].as_str().map(str::to_owned)
    };
    let sonnet = "subagents.pin_to = 'sonnet'";
    assert_eq!(
        pin_to(unpinned(FABLE).policy(sonnet).file(MANAGED, "subagents.pin_to = 'haiku'"))
            .as_deref(),
        Some("haiku")
    );
    assert_eq!(
        pin_to(unpinned(OPUS).policy(&format!("{sonnet}\nsubagents.allowed = ['sonnet']")))
            .as_deref(),
        Some("sonnet")
    );
    let untouched = [
        (unpinned(OPUS).policy(sonnet), Verdict::Pass),
        (unpinned(FABLE).file(PROJECT, sonnet), Verdict::Block),
        (unpinned(FABLE).policy(sonnet).file(PROJECT, "banned = ['sonnet']"), Verdict::Block),
        (
            unpinned(FABLE).policy(&format!("{sonnet}\nrules.MODELPIN_AGENT_UNPINNED = 'ask'")),
            Verdict::Ask,
        ),
        (call("Agent", json!({"subagent_type": "fork"})).on(FABLE).policy(sonnet), Verdict::Block),
        (call("Agent", json!({"model": "fable"})).on(FABLE).policy(sonnet), Verdict::Block),
    ];
    for (case, verdict) in untouched {
        assert_eq!((case.verdict(), pin_to(case)), (verdict, None));
    }
    let silent = unpinned(FABLE).policy(&format!("{sonnet}\nrules.MODELPIN_AUTO_PINNED = 'off'"));
    assert_eq!((silent.codes(), pin_to(silent).as_deref()), (vec![], Some("sonnet")));
}

#[test]
fn a_rewrite_keeps_every_other_field_byte_for_byte() {
    let case = unpinned(FABLE).policy("subagents.pin_to = 'haiku'");
    let payload = case
        .payload
        .to_string()
        .replace(r#"{"prompt":"x"}"#, r#"{"z":"\ud800","model":"","n":1e999,"a":[{}]}"#);
    let output = modelgate_core::judge(payload.as_bytes(), &case.host).hook_output();
    assert!(
        output.contains(r#""updatedInput":{"z":"\ud800","n":1e999,"a":[{}],"model":"haiku"}"#),
        "{output}"
    );
}

#[test]
fn severities_never_block_a_stop_and_cannot_outrun_the_amnesty() {
    assert_eq!(
        event("Stop")
            .on(OLD_OPUS)
            .policy(&format!("{BAN}\nrules.MODELGUARD_BANNED_SEEN = 'block'"))
            .verdict(),
        Verdict::Advisory
    );
    assert_eq!(
        read()
            .on(OLD_OPUS)
            .policy(&format!("{BAN}\nrules.MODELGUARD_BANNED_RUNNING = 'ask'"))
            .summary(),
        "ASK"
    );
    let pinned = |end: &str| {
        let case = call("Agent", json!({"model": "fable"}))
            .seat("orc")
            .policy(&format!("enforce_after = {end}\nrules.MODELPIN_FABLE_SUBAGENT = 'block'"));
        Case { host: case.host.at("2026-09-06T00:00:00Z".parse().unwrap()), ..case }.verdict()
    };
    assert_eq!(
        [
            pinned("2026-09-06T00:00:01Z"),
            pinned("2026-09-06"),
            pinned("'2026-09-06T01:00:00+02:00'")
        ],
        [Verdict::Advisory, Verdict::Block, Verdict::Block]
    );
}

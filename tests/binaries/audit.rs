//! `audit`.

use crate::home::*;
use serde_json::{Value, json};

const PROJECT: &str = "home/u/.claude/projects/-work-app";
const FABLE: &str = "claude-fable-5";
const OPUS: &str = "claude-opus-4-7";
const SONNET: &str = "claude-sonnet-5";

/// A line of response number `id`, written in minute `id`.
fn reply(id: u32, model: &str, output: u32, extra: Value) -> Value {
    let usage = json!({"input_tokens": 100, "output_tokens": output, "cache_read_input_tokens": 20, "cache_creation_input_tokens": 3});
    let message = json!({"id": format!("msg_{id}"), "model": model, "usage": usage, "content": [{"type": "text", "text": "SECRET"}]});
    let mut line = json!({"type": "assistant", "timestamp": format!("2026-10-01T00:{id:02}:00Z"), "cwd": "/work/app", "message": message});
    line.as_object_mut().unwrap().extend(extra.as_object().cloned().unwrap_or_default());
    line
}

fn plain(id: u32, model: &str) -> Value {
    reply(id, model, 1, Value::Null)
}

fn calling(id: u32, model: &str, tool: &str, input: Value) -> Value {
    let mut line = plain(id, model);
    line["message"]["content"] =
        json!([{"type": "tool_use", "id": format!("toolu_{id}"), "name": tool, "input": input}]);
    line
}

fn write(home: &Home, name: &str, lines: &[Value]) {
    home.write(
        &format!("{PROJECT}/{name}.jsonl"),
        lines.iter().map(|line| format!("{line}\n")).collect::<String>(),
    );
}

fn codes(report: &Value) -> Vec<&str> {
    report["findings"]
        .as_array()
        .unwrap()
        .iter()
        .map(|finding| finding["code"].as_str().unwrap())
        .collect()
}

fn eventful() -> Home {
    let home = Home::new();
    let fallback = json!({"type": "system", "subtype": "model_fallback", "originalModel": FABLE, "fallbackModel": OPUS, "timestamp": "2026-10-01T00:03:30Z"});
    let result = json!({"type": "user", "message": {"content": [{"tool_use_id": "toolu_2"}]}, "toolUseResult": {"agentId": "b"}, "timestamp": "2026-10-01T00:02:30Z"});
    write(
        &home,
        "s1",
        &[
            calling(1, FABLE, "Agent", json!({"prompt": "SECRET"})),
            calling(2, FABLE, "Agent", json!({"prompt": "SECRET", "model": "haiku"})),
            result,
            calling(3, FABLE, "Bash", json!({"command": "claude -p SECRET -m fable"})),
            fallback,
            plain(4, OPUS),
            plain(5, FABLE),
            reply(6, SONNET, 1, json!({"requestedModel": FABLE})),
            reply(7, SONNET, 1, json!({"requestedModel": SONNET, "advisorModel": FABLE})),
        ],
    );
    write(
        &home,
        "s1/subagents/agent-a",
        &[plain(1, FABLE), calling(10, FABLE, "Agent", json!({"model": "sonnet"}))],
    );
    write(&home, "s1/subagents/agent-b", &[plain(11, SONNET)]);
    write(&home, "s1/subagents/agent-c", &[plain(12, SONNET)]);
    write(&home, "s1/subagents/workflows/wf_1/agent-d", &[plain(13, SONNET)]);
    home.write(
        &format!("{PROJECT}/s1/subagents/agent-a.meta.json"),
        r#"{"agentType":"<b>Plan","toolUseId":"toolu_1","description":"SECRET"}"#,
    );
    home.write(
        &format!("{PROJECT}/s1/subagents/agent-c.meta.json"),
        r#"{"agentType":"inner","toolUseId":"toolu_10"}"#,
    )
    .write(POLICY, BAN);
    home
}

#[test]
fn each_response_counts_once_with_its_final_usage() {
    let home = Home::new();
    let mut odd_content = plain(3, SONNET);
    odd_content["message"]["content"] = json!("a string");
    let nested = json!({"type": "progress", "data": {"message": plain(8, OPUS)}});
    write(
        &home,
        "a",
        &[
            reply(1, SONNET, 1, Value::Null),
            plain(2, SONNET),
            reply(1, SONNET, 50, Value::Null),
            nested,
            plain(9, "<synthetic>"),
        ],
    );
    write(
        &home,
        "b",
        &[
            reply(1, SONNET, 1, Value::Null),
            odd_content,
            reply(4, SONNET, 1, json!({"isSidechain": true})),
        ],
    );
    home.write(
        &format!("{PROJECT}/c.jsonl"),
        format!("\u{feff}{}\r\n\r\ngarbage\n{{\"type\":\"assistant\",\"mess", plain(5, SONNET)),
    );
    home.fifo(&format!("{PROJECT}/d.jsonl"));
    let report = home.cli("audit --json").json();
    let [used] = report["models"].as_array().unwrap().as_slice() else { panic!("{report}") };
    let totals =
        ["responses", "input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens"]
            .map(|key| used[key].as_u64().unwrap());
    assert_eq!((totals, &used["subagents"]["responses"]), ([5, 500, 54, 100, 15], &json!(1)));
    assert_eq!(
        (&report["damaged_lines"], report["unreadable_files"].as_array().unwrap().len()),
        (&json!(2), 1)
    );
    assert_eq!(home.cli("audit --check").code, 0);
}

#[test]
fn a_file_that_is_read_in_parts_loses_no_line() {
    let (home, padding) = (Home::new(), "x".repeat(700_001));
    let lines: Vec<_> =
        (0..59).map(|id| reply(id, SONNET, 1, json!({"padding": padding}))).collect();
    write(&home, "big", &lines);
    let report = home.cli("audit --json").json();
    assert_eq!(
        (&report["models"][0]["responses"], &report["damaged_lines"]),
        (&json!(59), &json!(0))
    );
}

#[test]
fn findings_come_worst_first() {
    let home = eventful();
    let ran = home.cli("audit --json --check");
    let expected = [
        "MODELGUARD_BANNED_RUNNING",
        "MODELPIN_FABLE_RUNNING",
        "MODELPIN_FABLE_ADVISOR",
        "MODELGUARD_REROUTED",
        "MODELAUDIT_PIN_MISSED",
        "MODELPIN_AGENT_UNPINNED",
        "MODELPIN_LAUNCH_FABLE_TARGET",
        "MODELAUDIT_FALLBACK",
        "MODELAUDIT_SWITCHED",
    ];
    let report = ran.json();
    assert_eq!((ran.code, codes(&report)), (1, expected.to_vec()));
    let unpinned = &report["findings"][5];
    assert_eq!(
        (&unpinned["tokens"], &unpinned["session"], &unpinned["assumes_todays_files"]),
        (&json!(124), &json!("s1"), &json!(true))
    );
    let lenient = home.write("repo/p", "reserved = []").cli("audit --json --policy p").json();
    assert_eq!(codes(&lenient), [expected[3], expected[4], expected[7], expected[8]]);
}

#[test]
fn a_replay_uses_the_settings_variables_and_the_definitions() {
    let home = eventful();
    home.write(SETTINGS, r#"{"env": {"CLAUDE_CODE_SUBAGENT_MODEL": "sonnet"}}"#);
    home.write(
        "home/u/.claude/agents/x.md",
        "---\nname: <b>Plan\ndescription: x\nmodel: haiku\n---\n",
    );
    let report = home.cli("audit --json").json();
    assert!(!codes(&report).contains(&"MODELPIN_AGENT_UNPINNED"));
    let missed = report["findings"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|finding| finding["code"] == "MODELAUDIT_PIN_MISSED");
    assert_eq!(
        missed.map(|finding| &finding["assumes_todays_files"]).collect::<Vec<_>>(),
        [true, false]
    );
    let call = home.call(FABLE, "Agent", json!({})).to_string();
    assert_eq!(
        run(home.command(CLI).args(["explain", "--json"]), call.as_bytes()).json()["verdict"],
        "PASS"
    );
}

#[test]
fn filters_narrow_what_is_counted() {
    let home = eventful();
    write(&home, "s10", &[reply(20, SONNET, 1, json!({"cwd": "/work/app2"}))]);
    let responses = |filter: &str| -> u64 {
        home.cli(&format!("audit --json {filter}")).json()["models"]
            .as_array()
            .unwrap()
            .iter()
            .map(|used| used["responses"].as_u64().unwrap())
            .sum()
    };
    let one_file = format!("../{PROJECT}/s1.jsonl");
    let filters = [
        "",
        "--since 2026-10-01T00:12:00Z",
        "--project app",
        "--project /work/app2",
        "--project -work-app",
        "--session s1",
        &one_file,
    ];
    assert_eq!(filters.map(responses), [12, 3, 11, 1, 12, 11, 11]);
    assert_eq!(
        ["--session s", "--session x", "missing", "--html s1.jsonl"]
            .map(|filter| home.cli(&format!("audit {filter}")).code),
        [2; 4]
    );
}

#[test]
fn a_session_shows_as_a_tree() {
    let out = eventful().cli("audit --session s1").out;
    let names: Vec<_> = out
        .lines()
        .filter(|line| line.contains("─ "))
        .map(|line| line.split("  2026").next().unwrap().trim_end())
        .collect();
    assert_eq!(names, ["├─ <b>Plan a", "│  └─ inner c", "├─ subagent b", "└─ subagent d in wf_1"]);
}

#[test]
fn no_output_holds_content_or_live_markup() {
    let home = eventful();
    let outputs = ["audit --html page.html", "audit --json", "audit --session s1 --json"]
        .map(|arguments| home.cli(arguments).out);
    let page = home.read("repo/page.html");
    assert!(
        outputs
            .iter()
            .chain([&page])
            .all(|output| output.contains(FABLE) && !output.contains("SECRET"))
    );
    assert!(
        page.contains("&lt;b&gt;Plan")
            && page.contains("<rect")
            && !page.contains("<script")
            && !page.contains("://")
    );
}

//! `audit`, and the transcript lines that its tests are made of.

mod advice;
mod counting;
mod outcomes;
mod prices;
mod prompts;
mod replays;
mod report;

use crate::home::*;
use serde_json::{Value, json};

const PROJECT: &str = "home/u/.claude/projects/-work-app";
const FABLE: &str = "claude-fable-5";
const OPUS: &str = "claude-opus-4-7";
const HAIKU: &str = "claude-haiku-4-5";
const SONNET: &str = "claude-sonnet-5";

fn minute(number: u32) -> String {
    format!("2026-10-01T{:02}:{:02}:00Z", number / 60, number % 60)
}

fn with(mut line: Value, extra: Value) -> Value {
    line.as_object_mut().unwrap().extend(extra.as_object().cloned().unwrap_or_default());
    line
}

/// A line of response number `id`, written in minute `id`.
fn reply(id: u32, model: &str, output: u32, extra: Value) -> Value {
    let usage = json!({"input_tokens": 100, "output_tokens": output, "cache_read_input_tokens": 20, "cache_creation_input_tokens": 3});
    let message = json!({"id": format!("msg_{id}"), "model": model, "usage": usage, "content": [{"type": "text", "text": "SECRET"}]});
    with(
        json!({"type": "assistant", "timestamp": minute(id), "cwd": "/work/app", "message": message}),
        extra,
    )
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

/// A response that uses these tokens and no others.
fn using(id: u32, model: &str, usage: Value) -> Value {
    let mut line = plain(id, model);
    line["message"]["usage"] = usage;
    line
}

/// A response of a million input tokens, which costs the model's input price.
fn million(id: u32, model: &str) -> Value {
    using(id, model, json!({"input_tokens": 1_000_000}))
}

fn prompt(id: u32, text: &str) -> Value {
    json!({"type": "user", "timestamp": minute(id), "cwd": "/work/app", "message": {"content": text}})
}

/// The result of the call in response number `id`. With a text it is an error.
fn result(id: u32, error: Option<&str>, extra: Value) -> Value {
    let block = json!({"tool_use_id": format!("toolu_{id}"), "is_error": error.is_some(), "content": error.unwrap_or("SECRET")});
    with(json!({"type": "user", "timestamp": minute(id), "message": {"content": [block]}}), extra)
}

/// Writes the decision log, with records of session `s`.
fn log(home: &Home, records: &[Value]) {
    let usual = json!({"time": minute(1), "session": "s", "verdict": "ADVISORY"});
    let line = |record: &Value| format!("{}\n", with(usual.clone(), record.clone()));
    home.write(LOG, records.iter().map(line).collect::<String>());
}

/// The exit status of `--check`, and the outcome and code of all that is reported, sorted.
fn checked(home: &Home) -> (i32, Vec<String>) {
    let ran = home.cli("audit --json --check");
    let report = ran.json();
    let all = ["findings", "prevented"].iter().flat_map(|list| report[list].as_array().unwrap());
    let mut all: Vec<_> = all
        .map(|it| format!("{} {}", it["outcome"].as_str().unwrap(), it["code"].as_str().unwrap()))
        .collect();
    all.sort();
    (ran.code, all)
}

#[track_caller]
fn assert_checked(home: &Home, status: i32, expected: &[&str]) {
    assert_eq!(checked(home), (status, expected.iter().map(|it| it.to_string()).collect()));
}

fn column(list: &Value, field: &str) -> Value {
    list.as_array().unwrap().iter().map(|it| it[field].clone()).collect()
}

fn write(home: &Home, name: &str, lines: &[Value]) {
    home.write(
        &format!("{PROJECT}/{name}.jsonl"),
        lines.iter().map(|line| format!("{line}\n")).collect::<String>(),
    );
}

fn agent(home: &Home, id: &str, meta: Value, lines: &[Value]) {
    write(home, &format!("s/subagents/agent-{id}"), lines);
    home.write(&format!("{PROJECT}/s/subagents/agent-{id}.meta.json"), meta.to_string());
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
    write(
        &home,
        "s1",
        &[
            calling(1, FABLE, "Agent", json!({"prompt": "SECRET"})),
            calling(2, FABLE, "Agent", json!({"prompt": "SECRET", "model": "haiku"})),
            result(2, None, json!({"toolUseResult": {"agentId": "b"}})),
            calling(3, FABLE, "Bash", json!({"command": "claude -p SECRET -m fable"})),
            result(3, None, Value::Null),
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

//! What is counted, and how often.

use super::*;

#[test]
fn each_response_counts_once_with_its_final_usage() {
    let home = Home::new();
    let mut odd_content = plain(3, SONNET);
    odd_content["message"]["content"] = json!("a string");
    let nested = json!({"type": "user", "toolUseResult": {"message": plain(8, OPUS)}});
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
    #[cfg(unix)]
    home.fifo(&format!("{PROJECT}/d.jsonl"));
    let report = home.cli("audit --json").json();
    let [used] = report["models"].as_array().unwrap().as_slice() else { panic!("{report}") };
    let totals =
        ["responses", "input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens"]
            .map(|key| used[key].as_u64().unwrap());
    assert_eq!((totals, &used["subagents"]["responses"]), ([5, 500, 54, 100, 15], &json!(1)));
    assert_eq!(
        (&report["damaged_lines"], report["unreadable_files"].as_array().unwrap().len()),
        (&json!(2), usize::from(cfg!(unix)))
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
fn a_project_can_be_given_as_a_relative_path() {
    let home = eventful();
    // On Windows the client records the folder in whichever case the user typed.
    let cwd = home.path(if cfg!(windows) { "REPO" } else { "repo" });
    write(&home, "here", &[reply(20, SONNET, 1, json!({"cwd": cwd}))]);
    assert_eq!(home.cli("audit --json --project .").json()["sessions"], 1);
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
fn a_reply_inside_a_progress_line_counts_once_as_a_subagents() {
    let progress = |agent: &str, line: Value| {
        let data = json!({"agentId": agent, "message": line, "normalizedMessages": [plain(9, OPUS)], "prompt": "x".repeat(2000)});
        json!({"type": "progress", "data": data, "parentToolUseID": "toolu_1"})
    };
    // As the client writes it, with its type first.
    let type_first = progress("a", plain(3, HAIKU))
        .to_string()
        .replace(r#","type":"progress""#, "")
        .replacen('{', r#"{"type":"progress","#, 1);
    let home = Home::new();
    let lines = [
        plain(1, SONNET),
        progress("a", plain(2, HAIKU)),
        progress("a", reply(2, HAIKU, 40, Value::Null)),
        progress("b", plain(4, HAIKU)),
        progress("b", prompt(5, "SECRET")),
    ];
    home.write(
        &format!("{PROJECT}/s.jsonl"),
        lines.map(|line| format!("{line}\n")).concat() + &type_first,
    );
    write(&home, "s/subagents/agent-b", &[plain(4, HAIKU)]);
    let report = home.cli("audit --json --session s").json();
    let (subagents, main) = (&report["total"]["subagents"], &report["total"]["main_thread"]);
    assert_eq!(
        [
            &subagents["responses"],
            &subagents["output_tokens"],
            &main["responses"],
            &report["damaged_lines"]
        ],
        [3, 42, 1, 0]
    );
    assert_eq!(column(&report["timeline"][0]["subagents"], "agent"), json!(["a", "b"]));
}

#[test]
fn an_advisors_tokens_are_its_own_models() {
    let advice = json!({"type": "advisor_message", "model": FABLE, "input_tokens": 100_000, "output_tokens": 2000});
    let own = json!({"type": "message", "input_tokens": 10, "output_tokens": 20});
    let usage = json!({"input_tokens": 10, "output_tokens": 20, "iterations": [own, advice]});
    let (home, line) = (Home::new(), with(using(1, SONNET, usage), json!({"advisorModel": FABLE})));
    write(&home, "s", &[line.clone(), line, plain(2, SONNET)]);
    let report = home.cli("audit --json").json();
    assert_eq!(column(&report["models"], "model"), json!([FABLE, SONNET]));
    assert_eq!(column(&report["models"], "input_tokens"), json!([100_000, 110]));
    assert_eq!([&report["findings"][0]["usd"], &report["leaked_usd"]], [1.1, 1.1]);
    assert_checked(&home, 1, &["leaked MODELPIN_FABLE_ADVISOR"]);
}

#[test]
fn damage_is_told_by_file_and_only_where_it_belongs() {
    let home = Home::new();
    write(&home, "s", &[plain(1, SONNET)]);
    let elsewhere = reply(2, SONNET, 1, json!({"cwd": "/work/other"}));
    home.write(&format!("{PROJECT}/s2.jsonl"), format!("{elsewhere}\ntorn\ntorn\n"));
    home.write(&format!("{PROJECT}/t.jsonl"), "torn\n");
    let out = home.cli("audit").out;
    assert!(
        out.contains("s2.jsonl: 2 damaged lines") && out.contains("t.jsonl: 1 damaged line"),
        "{out}"
    );
    let damaged =
        |filter| home.cli(&format!("audit --json {filter}")).json()["damaged_lines"].clone();
    assert_eq!(["", "--session s", "--session s2", "--project app"].map(damaged), [3, 0, 2, 0]);
}

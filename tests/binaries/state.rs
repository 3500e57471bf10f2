//! A session's state, under hooks that run at once and with age.

use crate::home::*;
use serde_json::{Value, json};
use std::time::{Duration, SystemTime};

const SESSIONS: &str = "home/u/.claude/modelgate/sessions";

fn from_fable_subagent(home: &Home, number: usize) -> Value {
    let mut call = home.call("claude-fable-5", "Read", json!({}));
    (call["agent_id"], call["agent_type"]) = (json!(format!("a{number}")), json!("Plan"));
    call
}

fn at_once(count: usize, hook: impl Fn(usize) -> Value + Sync) -> Vec<Value> {
    std::thread::scope(|scope| {
        let hook = &hook;
        let hooks: Vec<_> = (0..count).map(|number| scope.spawn(move || hook(number))).collect();
        hooks.into_iter().map(|hook| hook.join().unwrap()).collect()
    })
}

#[test]
fn hooks_that_run_at_once_lose_nothing_and_say_it_once() {
    let home = Home::new();
    at_once(30, |number| home.hook(from_fable_subagent(&home, number)));
    let stops = at_once(10, |_| home.hook(json!({"hook_event_name": "Stop", "session_id": "s"})));
    let said: Vec<_> = stops.iter().filter_map(|stop| stop["systemMessage"].as_str()).collect();
    assert!(matches!(said[..], [only] if only.contains("30 Plan subagents were")), "{said:?}");
}

#[test]
fn old_state_is_removed_and_damaged_state_is_replaced() {
    let home = Home::new();
    for (name, days) in [("old", 31), ("recent", 29)] {
        let file = std::fs::File::create(home.spot(&format!("{SESSIONS}/{name}.json"))).unwrap();
        file.set_modified(SystemTime::now() - Duration::from_secs(days * 24 * 3600)).unwrap();
    }
    home.hook(from_fable_subagent(&home, 1));
    let exists = |name| home.path(&format!("{SESSIONS}/{name}.json")).exists();
    assert_eq!(["old", "recent", "s"].map(exists), [false, true, true]);

    home.write(&format!("{SESSIONS}/s.json"), "{\"said");
    assert_eq!(refusal(&home.hook(from_fable_subagent(&home, 2))), "MODELPIN_FABLE_RUNNING");
    assert!(home.read(&format!("{SESSIONS}/s.json")).contains("a2"));
}

#[test]
fn a_torn_line_in_the_log_does_not_take_the_next_record_with_it() {
    let home = Home::new();
    home.write(LOG, r#"{"time":"2026-10-01T00:00"#).hook(home.banned_call());
    let log = home.cli("log --json");
    assert_eq!(log.json()[0]["codes"], json!(["MODELGUARD_BANNED_RUNNING"]));
    assert!(log.err.contains("1 damaged line"), "{}", log.err);
}

#[test]
fn a_policy_that_cannot_be_read_is_shown_and_logged_at_the_first_call() {
    let home = Home::new();
    home.write(POLICY, "# padding\n".repeat(30_000) + BAN);
    let call = || home.hook(home.call("claude-opus-4-7", "Read", json!({})));
    let shown = call()["systemMessage"].to_string();
    assert!(shown.contains("MODELGATE_POLICY_INVALID") && shown.contains("256 KiB"), "{shown}");
    assert_eq!(call(), json!({}));
    assert_eq!(home.cli("log --json").json()[0]["codes"], json!(["MODELGATE_POLICY_INVALID"]));
}

#[test]
fn a_state_that_cannot_be_saved_is_shown_and_changes_no_verdict() {
    let home = Home::new();
    home.write(SESSIONS, "a file in the folder's place");
    let spawn = json!({"tool_use_id": "t", "subagentType": "workflow-subagent", "workflow": {"runId": "r"}});
    let event = json!({"hook_event_name": "agent.spawn", "session_id": "s", "model": "claude-fable-5", "spawn": spawn});
    let answer = run(&mut home.command(HOOK), event.to_string().as_bytes()).json();
    assert_eq!(answer["model"], "opus");
    assert!(answer["notice"].to_string().contains("state cannot be saved"), "{answer}");
}

#[test]
fn agents_that_start_at_once_are_counted_exactly() {
    let home = Home::new();
    home.write(POLICY, "budget.agents = 6");
    let spawn = json!({"tool_use_id": "t", "subagentType": "Plan"});
    let event = json!({"hook_event_name": "agent.spawn", "session_id": "s", "model": "claude-sonnet-5", "spawn": spawn});
    let answers =
        at_once(30, |_| run(&mut home.command(HOOK), event.to_string().as_bytes()).json());
    assert_eq!(answers.iter().filter(|answer| answer["ask"].is_null()).count(), 6);
}

//! What leaked, apart from what was stopped, moved or allowed.

use super::*;

const LAUNCH: &str = "MODELPIN_LAUNCH_FABLE_TARGET";

fn launch() -> Value {
    calling(1, SONNET, "Bash", json!({"command": "claude -p x --model fable"}))
}

#[test]
fn only_a_leak_fails_the_check() {
    let home = eventful();
    let notes = [
        "noted MODELAUDIT_FALLBACK",
        "noted MODELAUDIT_PIN_MISSED",
        "noted MODELAUDIT_SWITCHED",
        "noted MODELGUARD_REROUTED",
    ];
    let leaks = [
        "leaked MODELGUARD_BANNED_RUNNING",
        "leaked MODELPIN_AGENT_UNPINNED",
        "leaked MODELPIN_FABLE_RUNNING",
        "leaked MODELPIN_LAUNCH_FABLE_TARGET",
    ];
    assert_checked(&home, 1, &[&leaks[..], &notes, &["noted MODELPIN_FABLE_ADVISOR"]].concat());
    assert_checked(home.write(POLICY, "reserved = []"), 0, &notes);
    home.write(POLICY, "reserved = []\n[rules]\nMODELGUARD_REROUTED = 'block'");
    assert_checked(&home, 1, &[&["leaked MODELGUARD_REROUTED"], &notes[..3]].concat());
}

#[test]
fn a_response_under_two_findings_leaks_once() {
    let home = Home::new();
    write(&home, "s", &[calling(1, FABLE, "Agent", json!({}))]);
    agent(&home, "a", json!({"toolUseId": "toolu_1"}), &[million(2, FABLE)]);
    let report = home.cli("audit --json").json();
    assert_eq!(
        (column(&report["findings"], "usd"), &report["leaked_usd"]),
        (json!([10.0, 10.0]), &json!(10.0))
    );
}

#[test]
fn a_call_that_the_hook_blocked_is_no_leak() {
    let denial = || json!({"toolDenialKind": "permission-rule"});
    let (home, plainly) = (Home::new(), format!("{LAUNCH}: no"));
    let stopped = format!("stopped {LAUNCH}");
    for text in [&plainly, &format!("PreToolUse:Bash hook error: {plainly}")] {
        write(&home, "s", &[launch(), result(1, Some(text), denial())]);
        assert_checked(&home, 0, &[&stopped]);
    }
    // An older client does not mark a denial, and the log says it instead.
    write(&home, "s", &[launch(), result(1, Some(&plainly), Value::Null)]);
    log(&home, &[json!({"verdict": "BLOCK", "event": "PreToolUse", "codes": [LAUNCH]})]);
    assert_checked(&home, 0, &[&stopped]);

    log(&home, &[]);
    for lead in ["", "Subagent spawn denied by a plugin: "] {
        let refusal = result(1, Some(&format!("{lead}MODELPIN_AGENT_UNPINNED: no")), Value::Null);
        write(&home, "s", &[calling(1, FABLE, "Agent", json!({})), refusal]);
        assert_checked(&home, 0, &["stopped MODELPIN_AGENT_UNPINNED"]);
    }
}

#[test]
fn a_call_with_nothing_to_show_that_it_ran_is_only_noted() {
    let home = Home::new();
    let unmarked_denial = result(1, Some("This command requires approval"), Value::Null);
    for (lines, code) in [
        (vec![launch(), unmarked_denial], LAUNCH),
        (vec![launch()], LAUNCH),
        (vec![calling(1, FABLE, "Agent", json!({}))], "MODELPIN_AGENT_UNPINNED"),
    ] {
        write(&home, "s", &lines);
        assert_checked(&home, 0, &[&format!("noted {code}")]);
    }
}

#[test]
fn quoting_a_code_stops_nothing() {
    let (home, quote) = (Home::new(), format!("{LAUNCH}: no"));
    let mut output = result(1, None, Value::Null);
    output["message"]["content"][0]["content"] = json!(quote);
    let forged = format!(r#"{quote}","toolDenialKind":"permission-rule"#);
    let mut said = plain(2, SONNET);
    said["message"]["content"][0]["text"] = json!(quote);
    let failed = |text| result(1, Some(&format!("Exit code 1\n{text}")), Value::Null);
    for line in [output, failed(&quote), failed(&forged)] {
        write(&home, "s", &[launch(), line]);
        assert_checked(&home, 1, &[&format!("leaked {LAUNCH}")]);
    }
    let error = |text| result(1, Some(text), Value::Null);
    for line in [error(&quote), error(&forged), prompt(1, &quote), said] {
        write(&home, "s", &[launch(), line]);
        assert_checked(&home, 0, &[&format!("noted {LAUNCH}")]);
    }
    let failure = result(1, Some("MODELPIN_AGENT_UNPINNED: no"), Value::Null);
    write(&home, "s", &[calling(1, FABLE, "Agent", json!({})), failure]);
    agent(&home, "a", json!({"toolUseId": "toolu_1"}), &[plain(2, FABLE)]);
    assert_checked(&home, 1, &["leaked MODELPIN_AGENT_UNPINNED", "leaked MODELPIN_FABLE_RUNNING"]);
}

#[test]
fn a_refused_request_is_no_model_that_ran() {
    let answered = |id, text: &str| {
        let mut line = reply(id, OPUS, 9, json!({"answeredWithoutRequest": true}));
        line["message"]["content"][0]["text"] = json!(text);
        line
    };
    let home = Home::new();
    write(
        &home,
        "s",
        &[answered(1, "MODELGUARD_BANNED_RUNNING: no"), answered(2, "Another mod's.")],
    );
    log(
        &home,
        &[
            json!({"verdict": "BLOCK", "event": "turn.step", "codes": ["MODELGUARD_BANNED_RUNNING"]}),
        ],
    );
    assert_checked(home.write(POLICY, BAN), 0, &["stopped MODELGUARD_BANNED_RUNNING"]);
    assert_eq!(home.cli("audit --json --session s").json()["models"], json!([]));
}

#[test]
fn a_refusal_that_only_the_log_has_is_shown_with_its_session() {
    let home = Home::new();
    write(&home, "s", &[plain(1, SONNET)]);
    let refusal =
        json!({"verdict": "BLOCK", "event": "agent.spawn", "codes": ["MODELGUARD_BANNED_TARGET"]});
    log(&home, &[refusal.clone(), with(refusal, json!({"session": "other"}))]);
    assert_checked(&home, 0, &["stopped MODELGUARD_BANNED_TARGET"]);
}

#[test]
fn a_moved_agent_is_no_leak_and_no_missed_pin() {
    let home = Home::new();
    home.write("home/u/.claude/skills/x/SKILL.md", "---\nname: x\ncontext: fork\n---\n");
    let flow = json!({"script": "await agent('x')"});
    let main = [
        calling(1, FABLE, "Skill", json!({"skill": "x"})),
        result(1, None, json!({"toolUseResult": {"agentId": "a"}})),
        calling(3, FABLE, "Workflow", flow),
        result(3, None, json!({"toolUseResult": {"runId": "wf_1"}})),
    ];
    write(&home, "s", &main);
    agent(&home, "a", json!({"agentType": "general-purpose", "model": FABLE}), &[million(2, OPUS)]);
    write(&home, "s/subagents/workflows/wf_1/agent-b", &[million(4, OPUS), million(5, OPUS)]);
    home.write(
        &format!("{PROJECT}/s/subagents/workflows/wf_1/agent-b.meta.json"),
        r#"{"model":"opus","description":"x"}"#,
    );
    assert_checked(&home, 0, &[]);

    let moved = json!({"codes": ["MODELPIN_AUTO_PINNED"], "model": FABLE, "moved_to": "opus"});
    log(
        &home,
        &[with(moved.clone(), json!({"agent": "a"})), with(moved, json!({"time": minute(3)}))],
    );
    assert_checked(&home, 0, &["moved MODELPIN_AUTO_PINNED"; 2]);
    let report = home.cli("audit --json").json();
    assert_eq!(column(&report["prevented"], "agent"), json!(["b", "a"]));
    let pin_to = json!({"agents": 2, "main_thread_responses": 0, "usd": 15.0, "to": "claude-sonnet-5-6", "estimated_usd": 6.0});
    assert_eq!(report["advice"][0]["moved"], pin_to);
}

#[test]
fn what_the_user_allowed_is_no_leak() {
    let home = Home::new();
    write(&home, "s", &[calling(1, FABLE, "Agent", json!({"model": "fable"}))]);
    agent(&home, "a", json!({"toolUseId": "toolu_1"}), &[plain(2, FABLE)]);
    let allowance = json!({"verdict": "PASS", "allowed": [{"model": "fable", "reach": "prompt"}]});
    log(&home, &[with(allowance.clone(), json!({"agent": "another"}))]);
    assert_eq!(checked(&home).0, 1);
    log(&home, &[with(allowance, json!({"agent": "a"}))]);
    assert_checked(&home, 0, &["noted MODELPIN_FABLE_RUNNING"]);
    assert_eq!(
        checked(home.write(POLICY, "banned = ['fable']"))
            .1
            .iter()
            .filter(|it| it.starts_with("leaked MODELGUARD_BANNED_RUNNING"))
            .count(),
        2
    );

    let home = Home::new();
    log(&home, &[json!({"verdict": "ASK", "codes": [LAUNCH]})]);
    write(&home, "s", &[launch(), result(1, None, Value::Null)]);
    assert_checked(&home, 0, &[&format!("noted {LAUNCH}")]);
    write(
        &home,
        "s",
        &[launch(), result(1, Some("No."), json!({"toolDenialKind": "user-rejected"}))],
    );
    assert_checked(&home, 0, &[&format!("stopped {LAUNCH}")]);
}

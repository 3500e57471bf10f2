//! Today's policy, and the advice, put before the past.

use super::*;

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
fn what_really_ran_beats_a_prediction() {
    let call = || calling(1, OPUS, "Task", json!({"subagent_type": "Explore"}));
    let later = |extra| with(result(1, None, extra), json!({"timestamp": minute(3)}));
    for (model, status) in [(HAIKU, 0), (OPUS, 1)] {
        let nested = json!({"type": "progress", "parentToolUseID": "toolu_1", "data": {"agentId": "b", "message": plain(2, model)}});
        let evidence = [
            vec![later(json!({"toolUseResult": {"resolvedModel": model}}))],
            vec![nested],
            vec![reply(2, model, 1, json!({"isSidechain": true})), later(Value::Null)],
            vec![
                later(json!({"toolUseResult": {"agentId": "a"}})),
                reply(4, model, 1, json!({"isSidechain": true, "agentId": "a"})),
            ],
        ];
        for lines in evidence {
            let home = Home::new();
            write(&home, "s", &[vec![call()], lines.clone()].concat());
            let (code, found) = checked(home.write(POLICY, "[subagents]\nallowed = ['haiku']"));
            let is_replayed = found.contains(&"leaked MODELGUARD_BANNED_TARGET".to_owned());
            assert_eq!((code, is_replayed), (status, status == 1), "{lines:?}");
        }
    }
}

/// Seven agents for one prompt, the last after a task's notification, and then two for the next.
fn two_prompts() -> Home {
    let home = Home::new();
    let meta = with(prompt(4, "SECRET"), json!({"isMeta": true}));
    write(
        &home,
        "s",
        &[
            prompt(0, "SECRET"),
            plain(20, SONNET),
            meta,
            prompt(6, "<task-notification>"),
            prompt(8, "SECRET"),
        ],
    );
    for id in [1, 2, 3, 4, 5, 6, 7, 9, 10] {
        write(&home, &format!("s/subagents/agent-a{id}"), &[million(id, HAIKU)]);
    }
    home
}

#[test]
fn a_budget_counts_the_agents_of_each_prompt() {
    let home = two_prompts();
    let over = |limit: u32| {
        let report = home
            .write("repo/p", format!("[budget]\nagents = {limit}"))
            .cli("audit --json --policy p")
            .json();
        assert!(codes(&report).iter().all(|code| *code == "MODELBUDGET_AGENTS"));
        column(&report["findings"], "usd")
    };
    assert_eq!([7, 6, 1].map(over), [json!([]), json!([1.0]), json!([6.0, 1.0])]);
    let report = home.cli("audit --json").json();
    assert_eq!(
        report["costliest_sessions"][0]["largest_fan_out"],
        json!({"agents": 7, "usd": 7.0, "model": HAIKU})
    );
    assert_eq!(column(&report["advice"], "policy"), json!(["[budget]\nagents = 5"]));
    assert_eq!(report["advice"][0]["stopped"]["usd"], 2.0);
}

#[test]
fn advice_says_what_each_line_would_have_moved_or_stopped() {
    let home = Home::new();
    let fallback = json!({"type": "system", "subtype": "model_fallback", "originalModel": FABLE, "fallbackModel": OPUS});
    write(&home, "s", &[plain(1, FABLE), fallback, million(2, OPUS)]);
    write(&home, "s/subagents/agent-a", &[million(3, FABLE)]);
    write(&home, "s/subagents/agent-b", &[million(4, "claude-opus-5")]);
    write(&home, "s/subagents/agent-c", &[million(5, "claude-opus-5")]);
    home.write(&format!("{PROJECT}/s/subagents/agent-c.meta.json"), r#"{"model":"opus"}"#);
    let out = home.cli("audit").out;
    let expected = r#"
  Add at the top:
    subagents.allowed = ["sonnet", "haiku"]
    subagents.pin_to = "sonnet"
  Would have moved 2 agents to claude-sonnet-5-6: an estimated $4.00 instead of $15.00.
  Would have stopped 1 agent that cost $5.00.

  Add at the top:
    subagents.pin_to = "sonnet"
  Would have moved 1 agent to claude-sonnet-5-6: an estimated $2.00 instead of $10.00.

  Add at the top:
    banned = ["opus-4-7"]
  Would have stopped 1 main-thread response that cost $5.00.
"#;
    assert!(out.ends_with(expected), "{out}");
    // Each is a valid policy, and is not advised again once it applies.
    for lines in column(&home.cli("audit --json").json()["advice"], "policy").as_array().unwrap() {
        assert_eq!(home.write("repo/p", lines.as_str().unwrap()).cli("policy check p").code, 0);
        let again = column(&home.cli("audit --json --policy p").json()["advice"], "policy");
        assert!(!again.as_array().unwrap().contains(lines), "{again}");
    }
}

#[test]
fn a_budget_that_the_user_extended_or_switched_off_is_no_leak() {
    let home = two_prompts();
    let go_on =
        |id| json!({"time": minute(id), "verdict": "PASS", "approved": ["MODELBUDGET_AGENTS"]});
    home.write(POLICY, "[budget]\nagents = 3");
    // The second yes is for the next prompt.
    log(&home, &[go_on(4), go_on(9)]);
    assert_eq!(column(&home.cli("audit --json").json()["findings"], "usd"), json!([1.0]));
    log(&home, &[go_on(4), go_on(7)]);
    assert_checked(&home, 0, &[]);
    log(&home, &[]);
    assert_checked(
        home.write(POLICY, "[budget]\nagents = 3\n[rules]\nMODELBUDGET_AGENTS = 'off'"),
        0,
        &[],
    );
}

#[test]
fn an_exempt_workflow_may_run_on_a_reserved_model() {
    let home = Home::new();
    home.write(
        "home/u/.claude/workflows/w.js",
        "export const meta = {name: 'w'}\nawait agent('x', {model: 'fable'})",
    );
    let launched = result(1, None, json!({"toolUseResult": {"runId": "wf_1"}}));
    write(&home, "s", &[calling(1, FABLE, "Workflow", json!({"name": "w"})), launched]);
    write(&home, "s/subagents/workflows/wf_1/agent-a", &[plain(2, FABLE)]);
    assert_eq!(checked(&home).0, 1);
    assert_checked(home.write(POLICY, "[subagents]\nexempt = ['w']"), 0, &[]);
}

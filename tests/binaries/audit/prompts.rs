//! Which agents belong to one prompt.

use super::*;

const NOTIFICATION: &str = "<task-notification>";

/// A session with a prompt in minute 0 and then `lines`, and agents that answer in these minutes.
fn session(lines: &[Value], agents: &[u32]) -> Home {
    let home = Home::new();
    write(&home, "s", &[&[prompt(0, "SECRET"), plain(99, SONNET)], lines].concat());
    for id in agents {
        write(&home, &format!("s/subagents/agent-a{id}"), &[plain(*id, HAIKU)]);
    }
    home
}

fn largest_fan_out(home: &Home, options: &str) -> Value {
    let report = home.cli(format!("audit --json {options}").trim()).json();
    report["costliest_sessions"][0]["largest_fan_out"]["agents"].clone()
}

fn hidden(extra: Value) -> Value {
    with(with(prompt(3, "SECRET"), json!({"isMeta": true})), extra)
}

fn queued(attachment: Value) -> Value {
    let usual = json!({"type": "queued_command", "prompt": "SECRET"});
    json!({"type": "attachment", "timestamp": minute(2), "attachment": with(usual, attachment)})
}

#[test]
fn only_a_person_a_schedule_or_a_channel_begins_a_prompt() {
    let from = |kind| json!({"origin": {"kind": kind}, "promptSource": "system"});
    let prompts = [
        prompt(3, "SECRET"),
        prompt(3, "/code-review"),
        prompt(3, "<command-message>mine</command-message>\n<command-name>/mine</command-name>"),
        with(prompt(3, "SECRET"), from("human")),
        hidden(json!({"turnOrigin": "scheduled"})),
        // A scheduled prompt of client 2.1.251.
        hidden(json!({"promptSource": "sdk"})),
        hidden(from("channel")),
    ];
    let others = [
        hidden(Value::Null),
        hidden(from("peer")),
        with(prompt(3, "SECRET"), from("task-notification")),
        with(prompt(3, "SECRET"), json!({"isCompactSummary": true})),
        prompt(3, NOTIFICATION),
        prompt(3, "<teammate-message teammate_id=\"a\">"),
        prompt(3, "<command-name>/usage</command-name>"),
        with(prompt(3, "<command-name>/usage</command-name>"), from("human")),
        prompt(3, "<local-command-stdout>Compacted"),
        prompt(3, "<bash-input>ls"),
        prompt(3, "[Request interrupted by user]"),
    ];
    for (lines, largest) in [(&prompts[..], 2), (&others, 4)] {
        for line in lines {
            let home = session(std::slice::from_ref(line), &[1, 2, 4, 5]);
            assert_eq!(largest_fan_out(&home, ""), largest, "{line}");
        }
    }
}

#[test]
fn a_prompt_during_a_turn_begins_with_the_next_turn() {
    for (attachment, largest) in [
        (Value::Null, 3),
        (json!({"prompt": [{"type": "text", "text": "SECRET"}]}), 3),
        (json!({"origin": {"kind": "channel"}, "isMeta": true}), 3),
        (json!({"origin": {"kind": "peer"}}), 5),
        (json!({"prompt": NOTIFICATION}), 5),
    ] {
        let home =
            session(&[queued(attachment.clone()), prompt(5, NOTIFICATION)], &[1, 3, 4, 6, 7]);
        assert_eq!(largest_fan_out(&home, ""), largest, "{attachment}");
    }
}

#[test]
fn a_fork_or_a_forked_skill_is_a_prompt_if_it_is_typed() {
    let command = || vec![prompt(3, "<command-name>/x</command-name>")];
    let skill = || json!({"agentType": "general-purpose"});
    for (lines, meta, largest) in [
        (command(), skill(), 2),
        (vec![], skill(), 4),
        (vec![], json!({"agentType": "fork", "description": "x"}), 2),
        (command(), json!({"agentType": "fork", "toolUseId": "toolu_3"}), 4),
    ] {
        let home = session(&lines, &[1, 2, 5]);
        let answer = reply(4, HAIKU, 1, json!({"attributionSkill": "x"}));
        agent(&home, "x", meta.clone(), &[answer]);
        assert_eq!(largest_fan_out(&home, ""), largest, "{meta}");
    }
}

#[test]
fn a_typed_skill_can_begin_a_moment_before_its_command_is_stamped() {
    let just_before = minute(2).replace(":00Z", ":59.999Z");
    assert_ne!(just_before, minute(2));
    for command in ["/x", "<command-name>/x</command-name>"] {
        let home = session(&[prompt(3, command)], &[1, 2]);
        let asked =
            with(prompt(2, "SECRET"), json!({"isSidechain": true, "timestamp": just_before}));
        let answer = reply(4, HAIKU, 1, json!({"attributionSkill": "x"}));
        agent(&home, "x", json!({"agentType": "general-purpose"}), &[asked, answer]);
        assert_eq!(largest_fan_out(&home, ""), 2, "{command}");
    }
}

#[test]
fn an_agent_belongs_to_the_prompt_under_which_it_began() {
    let called = |agent_type| json!({"agentType": agent_type, "toolUseId": "toolu_2"});
    let asked = |id| with(prompt(id, "SECRET"), json!({"isSidechain": true}));
    for (meta, lines, largest) in [
        (json!({}), vec![json!({"type": "api-request-route"}), asked(2), plain(6, HAIKU)], 2),
        (called("Plan"), vec![asked(2), plain(6, HAIKU)], 2),
        (called("fork"), vec![plain(6, HAIKU)], 2),
        // As a workflow's agent can, it starts long after its call.
        (called("Plan"), vec![asked(4), plain(6, HAIKU)], 3),
    ] {
        let call = calling(2, SONNET, "Agent", json!({}));
        let home = session(&[call, prompt(3, "SECRET")], &[1, 4, 5]);
        agent(&home, "slow", meta, &lines);
        assert_eq!(largest_fan_out(&home, ""), largest, "{lines:?}");
    }
}

#[test]
fn prompts_from_before_since_still_set_agents_apart() {
    let home = session(&[prompt(2, "SECRET")], &[]);
    for id in [1, 3] {
        agent(&home, &id.to_string(), json!({}), &[plain(id, HAIKU), plain(id + 10, HAIKU)]);
    }
    assert_eq!(largest_fan_out(&home, &format!("--since {}", minute(9))), 1);
}

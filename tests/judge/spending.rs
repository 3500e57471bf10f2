//! Budgets and allowances over the course of a session.

use crate::case::*;
use modelgate_core::Verdict::{self, Advisory, Ask, Block, Pass};
use serde_json::{Value, json};

const MANAGED: &str = "/managed/modelgate.toml";
const PROJECT: &str = "/repo/.claude/modelgate.toml";

/// A session with the mod, under these policy files.
struct Modded {
    session: Session,
    files: Vec<(&'static str, &'static str)>,
}

impl Modded {
    fn under(policy: &'static str) -> Self {
        let files = vec![("/home/u/.claude/modelgate.toml", policy)];
        Self { session: Session::default(), files }
    }

    fn and(mut self, path: &'static str, policy: &'static str) -> Self {
        self.files.push((path, policy));
        self
    }

    fn judge(&mut self, case: Case) -> (Verdict, Value) {
        let case = self.files.iter().fold(case, |case, (path, text)| case.file(path, text));
        let decision = self.session.judge(case.var("MODELGATE_MOD", "s"));
        (decision.verdict(), serde_json::from_str(&decision.hook_output()).unwrap())
    }

    fn verdict(&mut self, case: Case) -> Verdict {
        self.judge(case).0
    }

    fn prompt(&mut self, origin: &str) {
        self.judge(event("prompt.submit").with("origin", origin));
    }

    fn command(&mut self, args: &str, origin: &str) -> String {
        let command = event("command.run").with("command", "modelgate").with("args", args);
        self.judge(command.with("origin", origin)).1["output"]["text"].to_string()
    }

    /// How many agents start before one does not.
    fn room(&mut self) -> usize {
        (0..20).take_while(|_| self.verdict(spawn()) == Pass).count()
    }

    /// Whether an agent whose first request is for Fable is left on it.
    fn keeps_fable(&mut self, id: &str, spawn: Value) -> bool {
        let step = event("turn.step").on(FABLE).with("agent_id", id).with("spawn", spawn);
        let (verdict, answer) = self.judge(step);
        verdict == Pass && answer["model"].is_null()
    }
}

fn plan(parent: Option<&str>) -> Value {
    json!({"tool_use_id": "toolu_2", "subagentType": "Plan", "parent": parent})
}

fn spawn() -> Case {
    event("agent.spawn").on(SONNET).with("spawn", plan(None))
}

fn answered(case: Case, topic: &str, yes: bool) -> Case {
    case.with("answers", json!({topic: yes}))
}

fn pins_fable() -> Case {
    call("Agent", json!({"model": "fable"})).on(SONNET)
}

#[test]
fn only_a_new_prompt_starts_the_count_afresh() {
    let mut session = Modded::under("budget.agents = 3").and(PROJECT, "budget.agents = 2");
    assert_eq!(session.room(), 2);
    let origins =
        [("task-notification", 0), ("peer", 0), ("composer", 2), ("scheduled-trigger", 2)];
    for (origin, room) in origins {
        session.prompt(origin);
        assert_eq!(session.room(), room, "{origin}");
    }
}

#[test]
fn a_yes_buys_as_much_again_and_a_no_holds_for_the_prompt() {
    let mut session = Modded::under("budget.agents = 3");
    assert_eq!(session.room(), 3);
    assert_eq!(session.verdict(answered(spawn(), "MODELBUDGET_AGENTS", true)), Pass);
    assert_eq!((session.room(), session.verdict(spawn())), (2, Ask));
    let (verdict, first) = session.judge(answered(spawn(), "MODELBUDGET_AGENTS", false));
    assert_eq!((verdict, first["notice"].is_string()), (Block, true));
    let (verdict, next) = session.judge(spawn());
    assert_eq!((verdict, next["notice"].is_string()), (Block, false));
}

#[test]
fn dollars_outlast_a_prompt_and_a_waived_quota_does_not() {
    let mut session = Modded::under("budget.usd = 20\nbudget.quota = 90");
    let spent = |usd: f64| spawn().with("cost", json!({"usd": usd}));
    assert_eq!([19.99, 20.0].map(|usd| session.verdict(spent(usd))), [Pass, Ask]);
    session.judge(answered(spent(25.0), "MODELBUDGET_USD", true));
    session.prompt("composer");
    assert_eq!([44.0, 45.0].map(|usd| session.verdict(spent(usd))), [Pass, Ask]);

    let full = || spawn().with("rateLimits", json!([{"percentUsed": 3}, {"percentUsed": 95}]));
    session.judge(answered(full(), "MODELBUDGET_QUOTA", true));
    assert_eq!(session.verdict(full()), Pass);
    session.prompt("composer");
    assert_eq!(session.verdict(full()), Ask);
}

#[test]
fn an_administrators_limit_is_never_asked_about_or_extended() {
    let mut session = Modded::under("budget.agents = 2").and(MANAGED, "budget.agents = 3");
    assert_eq!(session.room(), 2);
    assert_eq!(session.verdict(answered(spawn(), "MODELBUDGET_AGENTS", true)), Pass);
    assert_eq!(session.verdict(spawn()), Block);
    assert_eq!(session.verdict(answered(spawn(), "MODELBUDGET_AGENTS", true)), Block);
}

#[test]
fn an_allowance_is_for_the_next_prompt_and_what_that_starts() {
    let mut session = Modded::under("");
    session.command("allow Fable", "composer");
    session.prompt("scheduled-trigger");
    assert_eq!(session.verdict(pins_fable()), Block);
    session.prompt("composer");
    session.prompt("task-notification");
    assert!(session.keeps_fable("a1", plan(None)));
    let workflow = call("Workflow", json!({"script": "agent('x')"})).on(FABLE);
    assert_eq!(session.verdict(workflow), Pass);

    session.prompt("composer");
    assert_eq!(session.verdict(pins_fable()), Block);
    assert!(!session.keeps_fable("a2", plan(None)));
    // What the allowed prompt left running goes on, at any depth and through both doors.
    assert_eq!(session.verdict(read().on(FABLE).subagent("Plan")), Pass);
    assert!(session.keeps_fable("a3", plan(Some("a1"))));
    let of_run = |call| json!({"tool_use_id": call, "workflow": {"runId": "r", "agentIndex": 9}});
    assert!(session.keeps_fable("a4", of_run("toolu_1")));
    // A workflow from an earlier prompt gains nothing from a later allowance.
    session.command("allow fable", "composer");
    session.prompt("composer");
    assert!(!session.keeps_fable("a5", of_run("toolu_0")));
}

#[test]
fn a_sessions_allowance_ends_with_revoke_or_the_session() {
    let revoke = |session: &mut Modded| drop(session.command("revoke", "composer"));
    let resume = |session: &mut Modded| drop(session.session.judge(event("session.start")));
    for end in [revoke, resume] {
        let mut session = Modded::under("");
        session.command("allow fable session", "sdk");
        session.prompt("composer");
        session.prompt("composer");
        assert!(session.keeps_fable("a1", plan(None)));
        end(&mut session);
        assert_eq!(session.verdict(pins_fable()), Block);
        assert!(!session.keeps_fable("a2", plan(Some("a1"))));
        assert_eq!(session.verdict(read().on(FABLE).subagent("Plan")), Pass);
    }
}

#[test]
fn an_allowance_lifts_no_ban_no_other_model_and_nothing_of_the_administrators() {
    let refused = [
        (Modded::under("banned = ['fable']"), "composer", "is banned"),
        (Modded::under("").and(MANAGED, ""), "composer", "administrator"),
        (Modded::under(""), "plugin", "Only the user"),
    ];
    for (mut session, origin, why) in refused {
        assert!(session.command("allow fable session", origin).contains(why), "{why}");
        assert_eq!(session.verdict(pins_fable()), Block, "{why}");
    }
    let mut session = Modded::under("");
    session.command("allow fable session", "bridge");
    assert_eq!(session.verdict(pins_fable()), Pass);
    assert_eq!(session.verdict(call("Agent", json!({})).on("claude-mythos-5")), Block);
    assert_eq!(session.and(MANAGED, "").verdict(pins_fable()), Block);
}

#[test]
fn a_yes_covers_that_spawn_and_not_its_children() {
    let mut session = Modded::under("rules.MODELPIN_FABLE_BELOW_APEX = 'ask'");
    assert_eq!(session.verdict(pins_fable()), Ask);
    let asked = json!({"tool_use_id": "toolu_1", "subagentType": "Plan", "pin": "fable"});
    assert_eq!(session.verdict(spawn().with("spawn", asked.clone())), Pass);
    assert!(session.keeps_fable("a1", asked));
    assert!(!session.keeps_fable("a2", plan(Some("a1"))));
    assert!(!session.keeps_fable("a3", plan(None)));
}

#[test]
fn a_typed_skill_is_a_prompt_and_another_command_is_not() {
    let mut session = Modded::under("");
    let skill = |id: &str| {
        let listed = json!({"type": "general-purpose", "description": "/review"});
        event("turn.step").on(FABLE).with("agent_id", id).with("listed", listed)
    };
    let typed = |name: &str| event("command.run").with("command", name).with("origin", "composer");
    session.command("allow fable", "composer");
    session.judge(typed("cost"));
    assert_eq!(session.verdict(skill("a1")), Advisory);
    for (id, expected) in [("a2", Pass), ("a3", Advisory)] {
        session.judge(typed("review"));
        assert_eq!(session.verdict(skill(id)), expected);
    }
}

#[test]
fn a_user_with_no_seat_never_reads_the_word() {
    let launch = call("Bash", json!({"command": "claude --model fable"}));
    for case in [pins_fable(), pins_fable().subagent("Plan"), launch] {
        let said = case.message() + &case.output().to_string();
        assert!(said.contains("fable") && !said.contains("seat"), "{said}");
        assert!(case.seat("worker").message().contains("seat"));
    }
}

#[test]
fn a_prompt_that_comes_during_a_turn_begins_with_the_next_turn() {
    let mid_turn = || event("prompt.submit").with("origin", "composer").with("turnId", "t1");
    let next_turn = || {
        event("turn.step").on(FABLE).with("previous", json!({"model": FABLE, "sameTurn": false}))
    };
    let mut session = Modded::under("budget.agents = 9");
    session.prompt("composer");
    assert_eq!(session.room(), 9);
    session.judge(mid_turn());
    assert_eq!(session.room(), 0);
    session.judge(next_turn());
    assert_eq!(session.room(), 9);

    let mut session = Modded::under("");
    session.command("allow fable", "composer");
    session.prompt("composer");
    session.judge(mid_turn());
    assert!(session.keeps_fable("a1", plan(None)), "the running turn keeps its allowance");
    session.judge(next_turn());
    assert!(!session.keeps_fable("a2", plan(None)));

    let mut session = Modded::under("");
    session.command("allow fable", "composer");
    session.judge(mid_turn());
    assert!(session.keeps_fable("a1", plan(None)), "the turn may take the prompt in");
    session.judge(next_turn());
    assert!(session.keeps_fable("a2", plan(None)), "or the prompt may get its own");
    session.prompt("composer");
    assert!(!session.keeps_fable("a3", plan(None)));
}

#[test]
fn a_reload_of_the_mod_ends_no_allowance_but_a_new_process_does() {
    let mut session = Modded::under("");
    session.command("allow fable session", "composer");
    session.judge(event("session.start"));
    assert!(session.keeps_fable("a1", plan(None)));
    // A new process has not announced the mod yet.
    session.session.judge(event("session.start"));
    assert!(!session.keeps_fable("a2", plan(None)));
}

#[test]
fn the_status_prices_each_models_responses() {
    let usage = |model| json!({"asked": OPUS, "usage": {"model": model, "input_tokens": 100_000, "output_tokens": 10_000, "cache_creation_input_tokens": 30_000, "ephemeral_1h_input_tokens": 10_000}});
    let responses = json!([usage("claude-opus-4-5"), usage("claude-opus-4-5"), usage("gpt-5")]);
    let command = event("command.run").with("command", "modelgate").with("responses", responses);
    let text = command.output()["output"]["text"].to_string();
    // Each is $0.50 of input, $0.25 of output, and $0.125 and $0.10 of cache writes.
    assert!(text.contains("claude-opus-4-5: 0 agents, 2 responses, $1.95"), "{text}");
    assert!(text.contains("gpt-5: 0 agents, 1 response, no price"), "{text}");
}

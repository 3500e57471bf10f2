//! The rows of the verdict table for budgets and allowances.

use super::Situation;
use super::modded::{in_workflow, of_type, request, spawn};
use super::rows::{BAN, FABLE, OLD_OPUS, OPUS, SONNET, agent, read};
use serde_json::{Value, json};

const AGENTS: &str = "budget.agents = 6";

pub(super) fn rows() -> Vec<Situation> {
    [budgets(), allowances()].concat()
}

fn budgets() -> Vec<Situation> {
    let start = |name| spawn(name, SONNET, in_workflow(None));
    let after = |name, started: u32| {
        start(name).remembering(json!({"spending": {"agents": started}})).under(AGENTS)
    };
    let answered =
        |name, yes: bool| after(name, 6).with("answers", json!({"MODELBUDGET_AGENTS": yes}));
    let windows = json!([{"kind": "five_hour", "percentUsed": 12}, {"kind": "seven_day", "percentUsed": 93.5}]);
    vec![
        after("Mod: a prompt starts its 6th agent", 5),
        after("Mod: a prompt starts its 7th agent", 6),
        answered("Mod: the user lets the 7th agent start", true),
        answered("Mod: the user says no to the 7th agent, or is not there", false),
        request("Mod: a forked skill is a prompt's 7th agent", SONNET)
            .of_skill("audit")
            .remembering(json!({"spending": {"agents": 6}}))
            .under(AGENTS),
        start("Mod: an agent starts after $21 is spent")
            .with("cost", json!({"usd": 21}))
            .under("budget.usd = 20"),
        request("Mod: the main thread goes on after $21 is spent", SONNET)
            .with("cost", json!({"usd": 21}))
            .under("budget.usd = 20"),
        start("Mod: an agent starts with 93.5% of the quota used")
            .with("rateLimits", windows)
            .under("budget.quota = 90"),
        start("Mod: an agent starts with no reading of the quota").under("budget.quota = 90"),
    ]
}

fn allowances() -> Vec<Situation> {
    let command = |name, args: &str, origin: &str| {
        let command = Situation::event(name, "command.run").with("command", "modelgate");
        command.with("args", args).with("origin", origin)
    };
    let allowing =
        |model: &str| -> Value { json!({"allowances": [{"model": model, "reach": "prompt"}]}) };
    let approved =
        json!({"calls": {"toolu_0": {"allowances": [{"model": "fable", "reach": "spawn"}]}}});
    let of_call = |name, call: &str| {
        read(name, FABLE)
            .with("agent_id", "a1")
            .with("agent_type", "Plan")
            .file("/t/s/subagents/agent-a1.meta.json", json!({"toolUseId": call}))
            .remembering(approved.clone())
            .under(r#"rules.MODELPIN_FABLE_BELOW_APEX = "ask""#)
    };
    let usage = json!({"model": OPUS, "input_tokens": 20_000, "output_tokens": 4_000});
    let responses = json!([{"asked": OPUS, "usage": usage}, {"agent_id": "a1", "asked": "opus", "usage": usage}]);
    vec![
        command("Mod: the user types /modelgate", "", "composer")
            .with("model", OPUS)
            .with("responses", responses)
            .with("cost", json!({"usd": 0.4}))
            .under("budget.quota = 90"),
        command("Mod: the user types /modelgate allow fable", "allow fable", "composer"),
        command("Mod: a schedule sends /modelgate allow fable", "allow fable", "scheduled-trigger"),
        command("Mod: the user allows Opus 4.7", "allow opus-4-7", "composer").under(BAN),
        agent("Under an allowance, an agent is pinned to Fable", SONNET, &[("model", "fable")])
            .remembering(allowing("fable")),
        request("Mod: under an allowance, an agent starts on Fable", FABLE)
            .of_agent(of_type("Plan"))
            .remembering(allowing("fable")),
        agent("Under an allowance, an agent is pinned to Opus 4.7", SONNET, &[("model", OLD_OPUS)])
            .remembering(allowing("opus"))
            .under(BAN),
        of_call("An agent that the user said yes to calls a tool on Fable", "toolu_0"),
        of_call("An agent that nobody said yes to calls a tool on Fable", "toolu_9"),
    ]
}

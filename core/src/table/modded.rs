//! The rows of the verdict table for a session that has the mod.

use super::Situation;
use super::rows::{BAN, FABLE, OLD_OPUS, OPUS, SONNET, agent, forked_skill, read, workflow};
use crate::client::mod_event::MOD_VARIABLE;
use serde_json::{Value, json};

const PIN_TO: &str = r#"subagents.pin_to = "sonnet""#;

pub(super) fn rows() -> Vec<Situation> {
    [calls(), spawns(), requests(), responses(), notices()].concat()
}

impl Situation {
    /// The hook's event, in a session in which the mod has loaded.
    pub(super) fn with_mod(self) -> Self {
        self.var(MOD_VARIABLE, "s")
    }

    pub(super) fn remembering(self, state: Value) -> Self {
        self.file("/home/u/.claude/modelgate/sessions/s.json", state)
    }

    /// The mod's event is about an agent that was spawned like this.
    pub(super) fn of_agent(self, spawn: Value) -> Self {
        self.with("agent_id", "a1").with("spawn", spawn)
    }

    pub(super) fn of_skill(self, name: &str) -> Self {
        let listed = json!({"type": "general-purpose", "description": format!("/{name}")});
        self.with("agent_id", "a1").with("listed", listed)
    }

    fn after_fallback_from(self, model: &str) -> Self {
        self.with("previous", json!({"model": model, "sameTurn": true}))
    }
}

pub(super) fn of_type(agent_type: &str) -> Value {
    json!({"tool_use_id": "toolu_1", "subagentType": agent_type})
}

pub(super) fn in_workflow(pin: Option<&str>) -> Value {
    let run = json!({"runId": "wf_1", "agentIndex": 1});
    json!({"tool_use_id": "toolu_1", "subagentType": "workflow-subagent", "pin": pin, "workflow": run})
}

pub(super) fn spawn(name: &str, parent: &str, spawn: Value) -> Situation {
    Situation::event(name, "agent.spawn").with("model", parent).with("spawn", spawn)
}

pub(super) fn request(name: &str, model: &str) -> Situation {
    Situation::event(name, "turn.step").with("model", model)
}

fn response(name: &str, asked: &str, served: &str) -> Situation {
    Situation::event(name, "turn.response").with("model", asked).with("served", served)
}

fn moved_agent() -> Value {
    json!({"agents": {"a1": {"moved": {"from": FABLE, "to": "opus"}}}})
}

/// The settings hook leaves to the mod what the model cannot rewrite.
fn calls() -> Vec<Situation> {
    let unpinned = "await agent('write')";
    let saved = |name| {
        let script = format!("export const meta = {{ name: 'review' }}\n{unpinned}");
        Situation::call(name, FABLE, "Workflow", json!({"name": "review"}))
            .file("/repo/.claude/workflows/r.js", script)
    };
    let rows = [
        agent("With the mod, Fable spawns an agent with no pin", FABLE, &[]),
        workflow("With the mod, Fable's inline workflow has no pin", FABLE, unpinned),
        workflow("With the mod and pin_to, Fable's inline workflow has no pin", FABLE, unpinned)
            .under(PIN_TO),
        saved("With the mod, Fable runs a saved workflow with no pin"),
        saved("With the mod and require_pin, Fable runs a saved workflow")
            .under("subagents.require_pin = true"),
        forked_skill("With the mod, Fable runs a forked skill with no pin", FABLE, "audit", ""),
        forked_skill("With the mod, a forked skill pins Fable", SONNET, "audit", "model: fable\n"),
        agent(
            "With the mod, Fable spawns a type that cannot be seen",
            FABLE,
            &[("subagent_type", "unseen")],
        ),
        read("A moved agent calls a tool, and its payload names Fable", FABLE)
            .subagent("Plan")
            .remembering(moved_agent()),
        Situation::call(
            "A moved agent searches the web on an older client",
            FABLE,
            "WebSearch",
            json!({}),
        )
        .subagent("Plan")
        .remembering(moved_agent())
        .var("AI_AGENT", "claude-code_2-1-348_harness"),
    ];
    rows.map(Situation::with_mod).into()
}

fn spawns() -> Vec<Situation> {
    let typed_fork = json!({"tool_use_id": "", "subagentType": "fork"});
    vec![
        spawn("Mod: an Agent call inherits Fable", FABLE, of_type("general-purpose")),
        spawn("Mod: an Agent call inherits Fable under pin_to", FABLE, of_type("Plan"))
            .under(PIN_TO),
        spawn("Mod: a workflow's agent inherits Fable", FABLE, in_workflow(None)),
        spawn("Mod: a workflow's agent has computed Fable", SONNET, in_workflow(Some("fable"))),
        spawn("Mod: a workflow's agent pins Opus", FABLE, in_workflow(Some("opus"))),
        spawn(
            "Mod: a workflow's agent inherits Fable, and Opus is not allowed",
            FABLE,
            in_workflow(None),
        )
        .under(r#"subagents.allowed = ["haiku"]"#),
        spawn("Mod: an exempt workflow's agent inherits Fable", FABLE, in_workflow(None))
            .remembering(json!({"calls": {"toolu_1": {"workflow": "review"}}}))
            .under(r#"subagents.exempt = ["review"]"#),
        spawn("Mod: Fable forks", FABLE, of_type("fork")),
        spawn("Mod: the user forks Fable with /subtask", FABLE, typed_fork),
    ]
}

fn requests() -> Vec<Situation> {
    let pinned = "---\ncontext: fork\nmodel: fable\n---\n";
    vec![
        request("Mod: the main thread asks for Fable", FABLE),
        request("Mod: the main thread asks for Opus 4.7", OLD_OPUS).under(BAN),
        request("Mod: the main thread falls back from Fable to Opus 4.7", OLD_OPUS)
            .after_fallback_from(FABLE)
            .under(BAN),
        Situation::event("Mod: a session on Opus 4.7 is compacted", "session.compact")
            .with("model", OLD_OPUS)
            .under(BAN),
        Situation::event("Mod: a moved skill is compacted", "session.compact")
            .with("model", FABLE)
            .of_skill("code-review")
            .remembering(moved_agent()),
        Situation::event("Mod: the user types /btw on Opus 4.7", "command.run")
            .with("command", "btw")
            .with("model", OLD_OPUS)
            .under(BAN),
        request("Mod: a bundled skill starts on Fable", FABLE).of_skill("code-review"),
        request("Mod: an exempt skill starts on Fable", FABLE)
            .of_skill("code-review")
            .under(r#"subagents.exempt = ["code-review"]"#),
        request("Mod: a typed skill that pins Fable starts", FABLE)
            .of_skill("audit")
            .file("/repo/.claude/skills/audit/SKILL.md", pinned),
        request("Mod: an unseen definition starts on Opus 4.7", OLD_OPUS)
            .of_agent(of_type("unseen"))
            .under(BAN),
        request("Mod: a skill starts on Fable, and no model is left", FABLE)
            .of_skill("code-review")
            .under(r#"subagents.allowed = ["fable"]"#),
        request("Mod: a fork starts on Fable", FABLE).of_agent(of_type("fork")),
        request("Mod: a moved agent is resumed", FABLE)
            .of_agent(of_type("unseen"))
            .remembering(moved_agent()),
        request("Mod: a subagent falls back to Fable", FABLE)
            .of_agent(of_type("Plan"))
            .after_fallback_from(SONNET),
    ]
}

fn responses() -> Vec<Situation> {
    let held = |name, asked, served| response(name, asked, served).with("holding", true);
    let (asks, blocks) =
        (r#"rules.MODELGUARD_REROUTED = "ask""#, r#"rules.MODELGUARD_REROUTED = "block""#);
    let reroute = json!({"reroutes_for_parent": {"a1": {"from": OPUS, "to": SONNET}}});
    vec![
        response("Mod: Sonnet answers in place of Opus", OPUS, SONNET),
        response("Mod: another vendor's model answers in place of Opus", OPUS, "gpt-5"),
        held("Mod: Sonnet answers a subagent in place of Opus", OPUS, SONNET)
            .of_agent(of_type("Plan")),
        Situation::event("A rerouted subagent returns to its parent", "PostToolUse")
            .with("tool_name", "Agent")
            .with("tool_response", json!({"agentId": "a1"}))
            .remembering(reroute),
        held("Mod: Opus 4.7 answers with a tool call", SONNET, OLD_OPUS).under(BAN),
        response("Mod: Opus 4.7 answers with text alone", SONNET, OLD_OPUS).under(BAN),
        held("Mod: Fable answers a subagent with a tool call", SONNET, FABLE)
            .of_agent(of_type("Plan")),
        held("Mod: a rerouted response has a tool call, under ask", OPUS, SONNET).under(asks),
        held("Mod: a rerouted response has a tool call, under block", OPUS, SONNET).under(blocks),
    ]
}

fn notices() -> Vec<Situation> {
    let event = Situation::event;
    vec![
        event("A session starts on Fable", "SessionStart").with("model", FABLE),
        event("Mod: the first prompt comes on Fable", "prompt.submit")
            .with("model", FABLE)
            .with("origin", "composer"),
        event("Mod: the client is not running the settings hook", "session.start"),
        event("A client that has mods has not loaded this one", "UserPromptSubmit")
            .var("AI_AGENT", "claude-code_2-1-358_harness"),
    ]
}

//! One situation for each row of the verdict table. A new row is one entry here and one snapshot.

use super::Situation;
use crate::host::limit::SCRIPT_CHARS;
use jiff::Timestamp;
use serde_json::{Value, json};

pub(super) const FABLE: &str = "claude-fable-5";
pub(super) const SONNET: &str = "claude-sonnet-5";
pub(super) const OPUS: &str = "claude-opus-5";
pub(super) const OLD_OPUS: &str = "claude-opus-4-7";

pub(super) const BAN: &str = r#"banned = ["opus-4-7"]"#;
const AMNESTY: &str = "enforce_after = 2026-09-06T02:05:00Z";
const BEFORE_ANY_DATE: Timestamp = Timestamp::MIN;

/// Every row, in the manual's order.
pub fn rows() -> Vec<Situation> {
    [
        kill_switch(),
        agents(),
        workflows(),
        launches(),
        backstop(),
        guards(),
        passes(),
        super::modded::rows(),
        super::spending::rows(),
    ]
    .concat()
}

pub(super) fn read(name: impl Into<String>, model: &str) -> Situation {
    Situation::call(name, model, "Read", json!({"file_path": "/repo/README.md"}))
}

pub(super) fn agent(name: impl Into<String>, model: &str, fields: &[(&str, &str)]) -> Situation {
    let fields =
        [("prompt", "Review the diff.")].iter().chain(fields).map(|(key, value)| (*key, *value));
    Situation::call(name, model, "Agent", Value::from_iter(fields))
}

pub(super) fn bash(name: impl Into<String>, command: &str) -> Situation {
    Situation::call(name, SONNET, "Bash", json!({"command": command}))
}

pub(super) fn forked_skill(
    name: impl Into<String>,
    model: &str,
    skill: &str,
    header: &str,
) -> Situation {
    let file = format!("---\nname: {skill}\ncontext: fork\n{header}---\n");
    Situation::call(name, model, "Skill", json!({"skill": skill}))
        .file("/repo/.claude/skills/audit/SKILL.md", file)
}

pub(super) fn workflow(name: &str, model: &str, script: &str) -> Situation {
    Situation::call(name, model, "Workflow", json!({"script": script}))
}

fn cmux(name: &str, tool: &str, input: Value) -> Situation {
    Situation::call(name, SONNET, &format!("mcp__cmux__{tool}"), input)
}

fn reply(situation: Situation, requested: &str, answered: &str, call_id: &str) -> Situation {
    let message = json!({"model": answered, "content": [{"type": "tool_use", "id": call_id}]});
    situation.file(
        "/t/s.jsonl",
        json!({"type": "assistant", "requestedModel": requested, "message": message}),
    )
}

fn defined(situation: Situation, model: &str) -> Situation {
    situation.file(
        "/repo/.claude/agents/r.md",
        format!("---\nname: reviewer\ndescription: Reviews.\nmodel: {model}\n---\n"),
    )
}

fn kill_switch() -> Vec<Situation> {
    let event = Situation::event;
    vec![
        read("Opus 4.7 calls a tool", OLD_OPUS).under(BAN),
        reply(
            read("Opus 4.7 is served in place of Sonnet and calls a tool", SONNET),
            SONNET,
            OLD_OPUS,
            "toolu_1",
        )
        .under(BAN),
        reply(read("Only an earlier reply shows Opus 4.7", SONNET), SONNET, OLD_OPUS, "toolu_0")
            .under(BAN),
        reply(
            read("The session has left Opus 4.7 for Sonnet", SONNET),
            OLD_OPUS,
            OLD_OPUS,
            "toolu_0",
        )
        .under(BAN),
        read("Sonnet calls a tool on the main thread", SONNET)
            .under(r#"session.allowed = ["fable", "opus>=5"]"#),
        read("Opus calls a tool as a subagent", OPUS)
            .subagent("Plan")
            .under(r#"subagents.allowed = ["sonnet", "haiku"]"#),
        defined(
            agent("An agent is defined with Opus 4.7", SONNET, &[("subagent_type", "reviewer")]),
            OLD_OPUS,
        )
        .under(BAN),
        bash("A command launches Opus 4.7", "claude --model claude-opus-4-7").under(BAN),
        event("/model switches to Opus 4.7", "PreModelSwitch")
            .with("to_model", OLD_OPUS)
            .under(BAN),
        event("The client has switched to Opus 4.7", "PostModelSwitch")
            .with("to_model", OLD_OPUS)
            .under(BAN),
        event("A session starts on Opus 4.7", "SessionStart").with("model", OLD_OPUS).under(BAN),
        event("A turn ends on Opus 4.7", "Stop").with("model", OLD_OPUS).under(BAN),
        reply(
            event("A prompt follows a reply from Opus 4.7", "UserPromptSubmit"),
            OLD_OPUS,
            OLD_OPUS,
            "toolu_0",
        )
        .under(BAN),
        reply(event("Sonnet has answered in place of Opus", "Stop"), OPUS, SONNET, "toolu_0"),
    ]
}

fn agents() -> Vec<Situation> {
    let (fable, reviewer) = (&[("model", "fable")], &[("subagent_type", "reviewer")]);
    vec![
        agent("Fable spawns an agent with no pin", FABLE, &[]),
        agent("Fable pins an agent outside availableModels", FABLE, &[("model", "haiku")])
            .file("/home/u/.claude/settings.json", json!({"availableModels": ["fable", "sonnet"]})),
        agent("Fable forks", FABLE, &[("subagent_type", "fork"), ("model", "sonnet")]),
        agent("Fable spawns Plan", FABLE, &[("subagent_type", "Plan")])
            .var("CLAUDE_CODE_SUBAGENT_MODEL", "sonnet"),
        agent("A variable forces Fable's model on a pinned agent", FABLE, &[("model", "sonnet")])
            .var("CLAUDE_CODE_SUBAGENT_MODEL_FORCE", "1"),
        forked_skill("Fable runs a forked skill with no pin", FABLE, "audit", ""),
        agent("Opus spawns an agent with no pin", OPUS, &[]).under("subagents.require_pin = true"),
        agent(
            "Fable spawns a general-purpose agent",
            FABLE,
            &[("subagent_type", "general-purpose")],
        )
        .under(r#"subagents.pin_to = "sonnet""#),
        agent("A worker pins an agent to Fable", SONNET, fable).seat("worker"),
        defined(agent("An agent is defined with Fable", SONNET, reviewer), "fable"),
        agent("A variable maps haiku to Fable", SONNET, &[("model", "haiku")])
            .var("ANTHROPIC_DEFAULT_HAIKU_MODEL", FABLE),
        forked_skill("A forked skill pins Fable", SONNET, "audit", "model: fable\n"),
        agent("An apex seat's subagent pins an agent to Fable", SONNET, fable)
            .seat("orc")
            .subagent("Plan"),
        agent("An apex seat pins an agent to Fable", FABLE, fable).seat("orc"),
        agent("An apex seat pins an agent to Fable before enforce_after", FABLE, fable)
            .seat("orc")
            .at(BEFORE_ANY_DATE)
            .under(AMNESTY),
        agent("An apex seat on Opus pins an agent to Fable", OPUS, fable)
            .seat("orc")
            .under(r#"rules.MODELPIN_FABLE_SUBAGENT = "ask""#),
    ]
}

fn workflows() -> Vec<Situation> {
    let (pinned, unpinned) = (
        "await agent('judge', { model: 'fable' })",
        "await agent('plan', { model: 'haiku' })\nawait agent('write')",
    );
    let saved = format!("export const meta = {{ name: 'review' }}\n{unpinned}");
    vec![
        workflow("A worker's workflow pins Fable", SONNET, pinned).seat("worker"),
        workflow("An apex seat's workflow pins Fable", FABLE, pinned).seat("orc"),
        workflow("An apex seat's workflow pins Fable before enforce_after", FABLE, pinned)
            .seat("orc")
            .at(BEFORE_ANY_DATE)
            .under(AMNESTY),
        workflow("Fable's workflow has an agent with no pin", FABLE, unpinned),
        workflow("Fable's workflow has an agent with no pin before enforce_after", FABLE, unpinned)
            .at(BEFORE_ANY_DATE)
            .under(AMNESTY),
        workflow(
            "Fable's workflow runs a saved one with no pin",
            FABLE,
            "await workflow('review')",
        )
        .file("/repo/.claude/workflows/r.js", saved),
        workflow("Fable's workflow hides its options", FABLE, "await agent('write', options())"),
        workflow(
            "Fable's workflow is handed its model",
            FABLE,
            "const model = choose()\nawait agent('write', model ? { model } : {})",
        ),
        workflow(
            "A variable puts a pinned workflow on Fable",
            SONNET,
            "await agent('write', { model: 'haiku' })",
        )
        .var("CLAUDE_CODE_WORKFLOW_SUBAGENT_MODEL", "fable"),
        workflow("A variable puts Fable's workflow with no pin on Sonnet", FABLE, unpinned)
            .var("CLAUDE_CODE_WORKFLOW_SUBAGENT_MODEL", "sonnet"),
        workflow("Fable's workflow does not parse", FABLE, "await agent('write'"),
        Situation::call(
            "Fable runs a built-in workflow",
            FABLE,
            "Workflow",
            json!({"name": "deep-research"}),
        ),
    ]
}

fn launches() -> Vec<Situation> {
    let settings = "/home/u/.claude/settings.json";
    let fable = json!({"model": FABLE});
    vec![
        cmux("A worker's cmux spawn_agent targets Fable", "spawn_agent", fable.clone())
            .seat("worker"),
        cmux("A worker's cmux dispatch_to_agent targets Fable", "dispatch_to_agent", fable)
            .seat("worker"),
        cmux(
            "A worker's cmux new_split launches Fable",
            "new_split",
            json!({"command": "repoClaude -m fable"}),
        )
        .seat("worker"),
        bash(
            "A worker's command launches Fable",
            "cd app && timeout 60 claude -p go --model=fable",
        )
        .seat("worker"),
        bash(
            "A worker's command launches an apex seat",
            "MODELGATE_SEAT=orc claude --model sonnet",
        )
        .seat("worker"),
        bash("A command launches Fable where no seat is set", "claude --model fable"),
        bash("A launch names no model and the default is Fable", "claude -p go")
            .file(settings, json!({"model": "fable"})),
        bash("A launcher script names no model and the default is Fable", "repoClaude -s")
            .file(settings, json!({"model": "fable"})),
        bash("A launch leaves the guard out", "claude --bare -p go --model sonnet"),
        bash("A launch with no guard may fall back to Opus 4.7", "claude --safe-mode -p go")
            .file(settings, json!({"fallbackModel": [OLD_OPUS]}))
            .under(BAN),
        bash(
            "A worker's PowerShell command launches Fable",
            "$env:ANTHROPIC_MODEL = 'fable'; & claude.exe -p go",
        )
        .with("tool_name", "PowerShell")
        .seat("worker"),
        bash("A skill's inline shell launches Fable", "claude -p go --model fable")
            .with("hook_event_name", "PreSkillShellCommand"),
    ]
}

fn backstop() -> Vec<Situation> {
    let stopped = json!({"code": "MODELPIN_FABLE_RUNNING", "model": FABLE, "agent_type": "Plan"});
    let state = json!({"news_for_user": {"a1": stopped}, "news_for_parent": {"a1": stopped}});
    let after_stop = |name, event| {
        Situation::event(name, event).file("/home/u/.claude/modelgate/sessions/s.json", &state)
    };
    let returned = |situation: Situation| {
        situation
            .with("tool_name", "Agent")
            .with("tool_response", json!({"agentId": "a1", "resolvedModel": FABLE}))
    };
    vec![
        read("A subagent on Fable calls a tool", FABLE).subagent("Plan"),
        read("A workflow's agent on Fable calls a tool", FABLE).subagent("workflow-subagent"),
        read("A subagent on Fable calls a tool before enforce_after", FABLE)
            .subagent("Plan")
            .at(BEFORE_ANY_DATE)
            .under(AMNESTY),
        read("A fork on Fable calls a tool", FABLE)
            .subagent("fork")
            .under(r#"subagents.exempt = ["fork"]"#),
        read("A side task of the client calls a tool on Fable", FABLE).with("agent_id", "a1"),
        returned(after_stop("A stopped subagent returns to its parent", "PostToolUse")),
        returned(Situation::event("A background agent has started on Fable", "PostToolUse")),
        after_stop("A turn ends after a subagent was stopped", "Stop"),
    ]
}

fn guards() -> Vec<Situation> {
    let hook = json!([{"hooks": [{"type": "command", "command": "modelgate-hook"}]}]);
    let hooks = json!({"PreToolUse": hook, "ConfigChange": hook});
    let change = |name, settings: Value| {
        Situation::event(name, "ConfigChange").file("/home/u/.claude/settings.json", settings)
    };
    vec![
        Situation::call(
            "A file tool edits a policy file",
            SONNET,
            "Edit",
            json!({"file_path": "/home/u/.claude/modelgate.toml"}),
        ),
        Situation::call(
            "A file tool edits a policy file with permissions bypassed",
            SONNET,
            "Write",
            json!({"file_path": ".claude/modelgate.toml"}),
        )
        .with("permission_mode", "bypassPermissions"),
        Situation::call(
            "A file tool edits a session's state",
            SONNET,
            "Write",
            json!({"file_path": "/home/u/.claude/modelgate/sessions/s.json"}),
        ),
        Situation::call(
            "A file tool edits the mod",
            SONNET,
            "Edit",
            json!({"file_path": "/home/u/.claude/skills/modelgate/hooks/register.ts"}),
        ),
        change(
            "A settings change disables the mod",
            json!({"hooks": hooks, "enabledPlugins": {"modelgate@skills-dir": false}}),
        )
        .with_mod(),
        change(
            "A settings change claims that the mod is loaded",
            json!({"hooks": hooks, "env": {"MODELGATE_MOD": "s"}}),
        ),
        change("A settings change removes the hook", json!({})),
        change(
            "A settings change disables all hooks",
            json!({"hooks": hooks, "disableAllHooks": true}),
        ),
        change("A settings change picks a theme", json!({"hooks": hooks, "theme": "dark"})),
        workflow("A script is past the client's limit", SONNET, &";".repeat(SCRIPT_CHARS + 1)),
        Situation::event("A session starts", "SessionStart").under(r#"banned = ["opsu"]"#),
    ]
}

fn passes() -> Vec<Situation> {
    vec![
        read("Fable calls a tool on the main thread", FABLE),
        agent("Fable pins an agent to Sonnet", FABLE, &[("model", "sonnet")]),
        defined(
            agent(
                "Fable spawns an agent defined with Sonnet",
                FABLE,
                &[("subagent_type", "reviewer")],
            ),
            "sonnet",
        ),
        agent("Fable spawns Explore", FABLE, &[("subagent_type", "Explore")]),
        agent("Sonnet spawns an agent with no pin", SONNET, &[]),
        workflow(
            "Fable's workflow pins every agent",
            FABLE,
            "const cheap = { model: 'haiku' }\nawait agent('not fable', { ...cheap })",
        ),
        cmux("An apex seat launches a Fable seat", "spawn_agent", json!({"model": FABLE}))
            .seat("orc"),
        bash("A command only mentions a launch", "git commit -m 'claude --model fable'")
            .seat("worker"),
        agent("No witness names the caller", FABLE, &[]).with("model", Value::Null).under(BAN),
        read("The only reply, from Opus 4.7, is cut short", OLD_OPUS)
            .with("model", Value::Null)
            .file("/t/s.jsonl", r#"{"type":"assistant","message":{"model":"claude-opus-4-7","con"#)
            .under(BAN),
        read("A payload names no event", OLD_OPUS).with("hook_event_name", Value::Null).under(BAN),
        read("A payload comes from Cursor", OLD_OPUS).with("cursor_version", "2.0").under(BAN),
    ]
}

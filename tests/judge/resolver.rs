//! Which model a spawn gets.

use crate::case::*;
use modelgate_core::client::frontmatter::Frontmatter;
use modelgate_core::{Code, Verdict};
use serde_json::json;

const VARIABLE: &str = "CLAUDE_CODE_SUBAGENT_MODEL";
const FORCE: &str = "CLAUDE_CODE_SUBAGENT_MODEL_FORCE";
const HOME: &str = "/home/u/.claude";

fn agent(agent_type: &str, pin: &str) -> Case {
    call("Agent", json!({"subagent_type": agent_type, "model": pin})).on(FABLE)
}

fn skill(name: &str) -> Case {
    call("Skill", json!({"skill": name})).on(FABLE)
}

fn forked(header: &str) -> String {
    format!("---\ncontext: fork\n{header}\n---\n")
}

fn gets(case: &Case) -> String {
    case.judge().report()["spawns"][0]["model"].as_str().unwrap_or("nothing").to_owned()
}

#[test]
fn the_first_step_that_names_a_model_wins() {
    let defined =
        |pin, model| agent("r", pin).file("/repo/.claude/agents/a.md", agent_file("r", model));
    let cases = [
        (agent("fork", "haiku").var(VARIABLE, "opus").var(FORCE, "1"), FABLE),
        (defined("haiku", "sonnet").var(VARIABLE, "opus").var(FORCE, "true"), "opus"),
        (defined("haiku", "sonnet").var(FORCE, "1"), FABLE),
        (defined("haiku", "sonnet").var(VARIABLE, "opus").var(FORCE, "0"), "haiku"),
        (defined("", "sonnet").var(VARIABLE, "opus"), "sonnet"),
        (defined("", "Inherit").var(VARIABLE, "opus"), FABLE),
        (defined("", "").var(VARIABLE, "opus"), "opus"),
        (defined("", "").var(VARIABLE, "inherit"), FABLE),
        (defined("", "opusplan"), "sonnet"),
        (agent("Explore", "").var(VARIABLE, "haiku"), "opus"),
        (agent("Explore", "").var(FORCE, "1"), "opus"),
        (agent("Explore", "").on(SONNET), SONNET),
        (agent("Explore", "").var("ANTHROPIC_DEFAULT_OPUS_MODEL", OLD_OPUS), OLD_OPUS),
        (agent("statusline-setup", ""), "sonnet"),
        (agent("", "opus").on(OLD_OPUS).var("ANTHROPIC_DEFAULT_OPUS_MODEL", OPUS), OLD_OPUS),
        (agent("", "").on(OLD_OPUS).var(VARIABLE, "opus"), "opus"),
        (agent("", "opus[1m]").on(OLD_OPUS), "opus[1m]"),
        (agent("unseen", ""), FABLE),
    ];
    for (index, (case, expected)) in cases.iter().enumerate() {
        assert_eq!(gets(case), *expected, "case {index}");
    }
}

#[test]
fn definitions_are_found_as_the_client_finds_them() {
    let user = |case: Case, name| {
        case.file(&format!("{HOME}/agents/deep/er/x.md"), agent_file(name, "haiku"))
    };
    let project =
        |case: Case, name| case.file("/repo/.claude/agents/y.md", agent_file(name, "sonnet"));
    let cases = [
        (user(agent("My Agent", ""), "my-agent"), "haiku"),
        (project(user(agent("r", ""), "r"), "r"), "sonnet"),
        (project(user(agent("R", ""), "R"), "r"), "haiku"),
        (project(agent("r", ""), "r").with("cwd", "/repo/a/b"), "sonnet"),
        (project(agent("y", ""), "r"), FABLE),
        (project(agent("", ""), "general-purpose"), "sonnet"),
        (project(agent("Plan", ""), "plan"), FABLE),
        (project(agent("fork", "haiku"), "Fork"), FABLE),
        (
            agent("r", "").file("/repo/.claude/agents/r.md", "---\nname: r\nmodel: haiku\n---\n"),
            FABLE,
        ),
    ];
    for (index, (case, expected)) in cases.iter().enumerate() {
        assert_eq!(gets(case), *expected, "case {index}");
    }
}

#[test]
fn plugins_run_from_their_cache_or_their_directory_marketplace() {
    let index = json!({"plugins": {"p@m": [{"projectPath": "/other", "installPath": "/wrong"}, {"installPath": "/cache"}]}});
    let installed =
        agent("p:sub:deep", "").file(&format!("{HOME}/plugins/installed_plugins.json"), index);
    let installed = installed
        .file("/cache/agents/sub/b.md", agent_file("deep", "haiku"))
        .file("/m/src/agents/sub/b.md", agent_file("deep", "opus"));
    assert_eq!(gets(&installed), "haiku");
    let declared = installed
        .clone()
        .with("tool_input", json!({"subagent_type": "p:extra"}))
        .file("/cache/team/x.md", agent_file("extra", "sonnet"));
    assert_eq!(
        gets(
            &declared.file("/cache/.claude-plugin/plugin.json", json!({"agents": ["./team/x.md"]}))
        ),
        "sonnet"
    );
    let known = json!({"m": {"source": {"source": "directory"}, "installLocation": "/m"}});
    let manifest = json!({"plugins": [{"name": "p", "source": "./src"}]});
    assert_eq!(
        gets(
            &installed
                .file(&format!("{HOME}/plugins/known_marketplaces.json"), known)
                .file("/m/.claude-plugin/marketplace.json", manifest)
        ),
        "opus"
    );
}

#[test]
fn only_a_forked_skill_is_a_spawn() {
    let path = "/repo/.claude/skills/s/SKILL.md";
    let cases = [
        (skill("s").file(path, "---\nmodel: fable\n---\n"), "nothing"),
        (skill("/s").file(path, forked("model: haiku")), "haiku"),
        (skill("s").on(OLD_OPUS).file(path, forked("model: opus")), "opus"),
        (skill("named").file(path, forked("name: named")), FABLE),
        (skill("s").file(path, forked("agent: Explore")), "opus"),
        (
            skill("s").file(path, forked("model: inherit")).var(VARIABLE, "opus").var(FORCE, "1"),
            FABLE,
        ),
        (
            skill("s")
                .file(path, forked("model: haiku"))
                .file(&format!("{HOME}/skills/s/SKILL.md"), forked("model: opus")),
            "opus",
        ),
        (skill("a:b").file("/repo/.claude/commands/a/b.md", forked("model: haiku")), "haiku"),
    ];
    for (index, (case, expected)) in cases.iter().enumerate() {
        assert_eq!(gets(case), *expected, "case {index}");
    }
    assert_eq!(skill("s").file(path, forked("")).policy("subagents.exempt = ['/s']").codes(), []);
}

#[test]
fn exemption_lifts_the_pin_rules_and_never_a_ban() {
    assert_eq!(agent("fork", "").policy("subagents.exempt = ['Fork']").codes(), []);
    assert_eq!(agent("", "").policy("subagents.exempt = ['general-purpose']").codes(), []);
    assert_eq!(
        agent("fork", "")
            .policy("subagents.exempt = ['fork']\nsubagents.allowed = ['haiku']")
            .codes(),
        [Code::BannedTarget]
    );
}

#[test]
fn an_alias_of_unknown_version_is_left_to_the_running_check() {
    assert_eq!(agent("", "opus").policy(BAN).verdict(), Verdict::Pass);
    assert_eq!(
        agent("", "opus").policy("subagents.allowed = ['opus>=5']").verdict(),
        Verdict::Pass
    );
    assert_eq!(
        agent("", "my-deployment").policy("subagents.allowed = ['haiku']").verdict(),
        Verdict::Pass
    );
    assert_eq!(
        call("Task", json!({})).policy("subagents.require_pin = true").codes(),
        [Code::AgentUnpinned]
    );
}

#[test]
fn headers_read_as_people_write_them() {
    let headers = [
        "model: Fable",
        "  name: x\n  model: Fable",
        "model: 'Fable' # dear",
        "model: \"Fable\"",
        "model:   Fable  # dear",
        "model:\n  Fable",
        "model: >-\n  Fable",
        "description: Use when: asked\nmodel: Fable",
        "description: |\n  model: haiku\n\n# model: opus\nmodel: Fable\nx:\n  model: haiku",
    ];
    for header in headers {
        let file = format!("\u{feff}---\n{header}\n---\nmodel: opus\n").replace('\n', "\r\n");
        assert_eq!(Frontmatter::read(file.as_bytes()).model.as_deref(), Some("Fable"), "{header}");
    }
    for file in [
        "model: fable\n",
        "---\nmodel: fable\n",
        "---\nmodel: # none\n---\n",
        "---\nmodel: null\n---\n",
    ] {
        assert_eq!(Frontmatter::read(file.as_bytes()).model, None, "{file}");
    }
}

#[test]
fn the_workflow_variable_beats_all_but_force_in_clients_that_know_it() {
    const WORKFLOW: &str = "CLAUDE_CODE_WORKFLOW_SUBAGENT_MODEL";
    let workflow = |options: &str, model: &str| {
        call("Workflow", json!({"script": format!("agent('x', {options})")}))
            .on(FABLE)
            .var(WORKFLOW, model)
    };
    for options in
        ["{}", "{ model: 'fable' }", "{ model: 'inherit' }", "{ agentType: 'Plan' }", "hidden()"]
    {
        let case = workflow(options, "sonnet").var(VARIABLE, "opus");
        assert_eq!((gets(&case), case.codes()), ("sonnet".into(), vec![]), "{options}");
    }
    let by_client = |name| gets(&workflow("{}", "sonnet").var("AI_AGENT", name));
    assert_eq!(by_client("claude-code_2-1-295_harness"), FABLE);
    assert_eq!(by_client("claude-code_2-1-296_harness"), "sonnet");
    assert_eq!(gets(&workflow("{ model: 'haiku' }", "inherit")), "haiku");
    assert_eq!(gets(&workflow("{}", "sonnet").var(FORCE, "1")), FABLE);
    assert_eq!(gets(&agent("", "").var(WORKFLOW, "sonnet")), FABLE);
    let message = workflow("{ model: 'haiku' }", "fable").message();
    assert!(
        message.contains(&format!("No pin can change that while {WORKFLOW} is set")),
        "{message}"
    );
}

#[test]
fn a_pin_outside_the_available_models_is_skipped() {
    let list = |case: Case, path: &str, models: &[&str]| {
        case.file(path, json!({"availableModels": models}))
    };
    let within = |case, models: &[&str]| list(case, "/home/u/.claude/settings.json", models);
    let in_project = |case| list(case, "/repo/.claude/settings.json", &["haiku"]);
    let managed = |case| list(case, "/managed/managed-settings.json", &["fable"]);
    let cases = [
        (within(agent("", "haiku"), &["fable", "sonnet"]), FABLE),
        (within(agent("", "haiku"), &[]), FABLE),
        (within(agent("", "haiku"), &["Haiku"]), "haiku"),
        (within(agent("", "haiku").var(VARIABLE, "sonnet"), &["sonnet"]), "sonnet"),
        (within(agent("", "").var(VARIABLE, "haiku"), &["sonnet"]), FABLE),
        (within(agent("Explore", ""), &["fable", "sonnet"]), FABLE),
        (within(agent("", "opus"), &["opus", "opus-4-5", "claude-opus-4-6"]), "claude-opus-4-6"),
        (within(agent("", OLD_OPUS), &["opus"]), OLD_OPUS),
        (within(agent("", OLD_OPUS), &["opus-4"]), OLD_OPUS),
        (within(agent("", OLD_OPUS), &["opus-4-6"]), FABLE),
        (
            within(agent("", "haiku").var("ANTHROPIC_DEFAULT_HAIKU_MODEL", OLD_OPUS), &["opus"]),
            OLD_OPUS,
        ),
        (within(agent("", "my-small"), &["my-small"]), "my-small"),
        (in_project(within(agent("", "sonnet"), &["sonnet"])), "sonnet"),
        (managed(in_project(agent("", "haiku"))), FABLE),
    ];
    for (index, (case, expected)) in cases.iter().enumerate() {
        assert_eq!(gets(case), *expected, "case {index}");
    }
    let message = cases[0].0.message();
    assert!(message.contains("availableModels leaves that out"), "{message}");
    assert!(message.contains("Retry with model \"sonnet\"."), "{message}");
}

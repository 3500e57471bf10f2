//! What workflow scripts would spawn, from an apex seat on Fable.

use crate::case::*;
use modelgate_core::Code::{self, FableInWorkflow, Limit, WorkflowAdvisory, WorkflowAgentUnpinned};
use modelgate_core::host::limit::SCRIPT_CHARS;
use serde_json::{Value, json};

fn run(input: Value) -> Case {
    call("Workflow", input).on(FABLE).seat("orc")
}

fn script(source: &str) -> Case {
    run(
        json!({"script": source, "args": {"cheap": "haiku", "dear": "fable", "options": {"model": "haiku"}}}),
    )
}

fn all(expected: &[Code], sources: &[&str]) {
    for source in sources {
        assert_eq!(script(source).codes(), expected, "{source}");
    }
}

#[test]
fn pins_are_followed() {
    all(
        &[],
        &[
            "const model = 'haiku'; return await agent('x', { model })",
            "const a = { model: `haiku` }, b = { ...a, label: 'x' }; agent('x', b)",
            "const M = Object.freeze({ fast: 'haiku', slow: 'fable' }); agent('x', { model: M.fast }); agent('x', { model: M['fast'] })",
            "agent('x', { model: 'fable', ...{ model: 'haiku' } })",
            "agent('x', { ...extra, model: 'haiku' })",
            "agent('x', hard ? { model: 'opus' } : { agentType: 'Explore' })",
            "agent('x', { model: args.cheap }); agent('x', args.options)",
            "agent('x', { model: args?.missing ?? 'haiku' }); agent('x', { model: args.cheap || 'fable' })",
            "agent('x', { model: args.missing ? args.missing : 'haiku' })",
            "const { cheap, other = 'opus' } = args; agent('x', { model: cheap }); agent('x', { model: other })",
            "const o = {}; o.model = 'haiku'; agent('x', o)",
            "agent('x', { model: typeof args?.missing === 'string' ? args.missing : 'haiku' })",
            "agent('x', args.missing !== undefined ? { model: args.missing } : { model: 'haiku' })",
            "agent('x', !args.cheap ? {} : { model: args.cheap })",
            "agent('x', { model: known.includes(args.missing) ? args.missing : 'haiku' })",
            "const A = args && typeof args === 'object' ? args : {}; agent('x', { model: A.cheap })",
            "args.missing ??= 'haiku'; agent('x', { model: args.missing })",
            "let m = 'fable'; m = choose(); agent('x', { model: m })",
            "for (const m of models) agent('x', { model: m }); agent('x', { model: table[kind] })",
            "const go = (agent) => agent('x'); other.agent('x'); typeof agent",
            "export const meta = { name: 'n', phases: [{ model: 'fable' }] }; // agent('x')\nlog(\"agent('x')\")",
        ],
    );
}

#[test]
fn fable_is_found_wherever_it_may_end_up() {
    all(
        &[FableInWorkflow],
        &[
            "const M = 'fable'; agent('x', { model: M })",
            "const key = 'model'; agent('x', { [key]: 'claude-fable-5' })",
            "agent('x', { model: hard ? 'fable' : 'haiku' })",
            "agent('x', { model: args.missing ? 'fable' : 'haiku' })",
            "agent('x', { model: chosen ?? 'fable' })",
            "agent('x', { model: 'haiku', ...(hard && { model: 'fable' }) })",
            "const o = { model: 'fable' }; if (cheap) o.model = 'haiku'; agent('x', o)",
            "const o = {}; if (hard) o.model = 'fable'; else o.model = 'haiku'; agent('x', o)",
            "const { dear: model } = args; agent('x', { model })",
            "const o = { model: 'haiku' }; o.model = 'fable'; agent('x', o)",
            "log(`${await agent('x', { model: 'fable', ...extra })}`)",
        ],
    );
}

#[test]
fn whatever_may_inherit_is_unpinned() {
    all(
        &[WorkflowAgentUnpinned],
        &[
            "agent('x')",
            "agent({ model: 'haiku' })",
            "agent('x', { model: 'inherit' })",
            "agent('x', { model: undefined }); agent('x', { model: null }); agent('x', { model: '' })",
            "agent('x', { model: args.missing })",
            "agent('x', { model: hard && 'opus' })",
            "agent('x', { model: hard ? 'opus' : undefined })",
            "const o = {}; log(o); agent('x', o)",
            "agent('x', hard ? { model: 'opus' } : {})",
            "agent('x', { schema: { model: 'haiku' } })",
            "prompts.map(agent)",
            "const go = agent; go('x')",
            "{ const agent = 1 } agent('x')",
        ],
    );
}

#[test]
fn what_cannot_be_seen_is_an_advisory_only_from_a_reserved_model() {
    let sources = [
        "agent('x', options())",
        "agent(...pair)",
        "agent('x', { ...extra })",
        "agent('x', { agentType: kind })",
        "const o = {}; Object.assign(o, extra); agent('x', o)",
        "pipeline(items, agent)",
        "const o = {}, pin = (it) => { it.model = 'haiku' }; pin(o); agent('x', o)",
        "const a = b, b = a; agent('x', a)",
        "workflow(chosen)",
        "workflow({ scriptPath: 'missing.js' })",
        "agent('x'",
        "const pick = k => args[k]; const m = pick('cheap'); agent('a', {...(m ? {model: m} : {})})",
        "const m = choose(); agent('x', { ...(m && { model: m }) })",
        "agent('x', { model: choose() || undefined })",
        "agent('x', { model: choose() ?? null, agentType: 'general-purpose' })",
        "const run = (m) => agent('x', m ? { model: m } : undefined); run('haiku')",
        "agent('x', ['haiku', 'opus'].includes(args.cheap) ? { model: args.cheap } : {})",
        "agent('x', { model: args.cheap.length > 0 ? args.options.model : undefined })",
        "agent('x', custom ? options() : {})",
        "const o = {}, tools = make(); tools.pin(o); agent('x', o)",
    ];
    all(&[WorkflowAdvisory], &sources);
    assert!(sources.iter().all(|source| script(source).on(SONNET).codes().is_empty()));
}

#[test]
fn agent_types_variables_and_exemptions_apply() {
    let typed = script("agent('x', { agentType: 'r' })")
        .file("/repo/.claude/agents/r.md", agent_file("r", "fable"));
    assert_eq!(typed.codes(), [FableInWorkflow]);
    assert_eq!(typed.policy("subagents.exempt = ['r']").codes(), []);
    assert_eq!(script("agent('x')").var("CLAUDE_CODE_SUBAGENT_MODEL", "haiku").codes(), []);
    assert_eq!(
        script("agent('x')").on(SONNET).policy("subagents.require_pin = true").codes(),
        [WorkflowAgentUnpinned]
    );
    let quiet = "enforce_after = 2999-01-01\nrules.MODELPIN_WORKFLOW_AGENT_MODEL_ADVISORY = 'off'";
    assert_eq!(script("agent('x')").policy(quiet).codes(), []);
    assert_eq!(script("agent('x', { model: 'fable' })").policy(quiet).codes(), [FableInWorkflow]);
}

#[test]
fn files_and_names_are_followed_through_cycles() {
    let saved = |case: Case| {
        case.file("/repo/a.js", "await workflow('b', { model: args.model })")
            .file("/repo/.claude/workflows/0.js", "export const meta = { name: 'not-b' }; agent('b')")
            .file("/repo/.claude/workflows/1.js", "export const meta = { name: 'b' }\nworkflow({ scriptPath: './a.js' }, { ...args, args })\nagent('x', { model: args.model })")
            .file("/home/u/.claude/workflows/b.js", "export const meta = { name: 'b' }; agent('x')")
    };
    let from_path = |model| {
        saved(run(json!({"scriptPath": "a.js", "script": "agent('x')", "args": {"model": model}})))
    };
    assert_eq!(from_path("haiku").codes(), []);
    assert!(
        from_path("fable")
            .message()
            .replace('\\', "/")
            .contains("line 3 of /repo/.claude/workflows/1.js")
    );
    assert_eq!(
        saved(run(json!({"name": "b", "script": "1", "args": {"model": "fable"}}))).codes(),
        [FableInWorkflow]
    );
}

#[test]
fn padding_hides_no_pin() {
    let options: serde_json::Map<_, _> = (0..2000)
        .map(|n| (format!("k{n}"), json!({})))
        .chain([("model".into(), json!("fable"))])
        .collect();
    assert_eq!(
        run(json!({"script": "agent('x', args.o)", "args": {"o": options}})).codes(),
        [FableInWorkflow]
    );
    let calls: String =
        (0..2000).map(|n| format!("agent('x', {{ agentType: 't{n}' }})\n")).collect();
    assert_eq!(script(&calls).codes(), [Limit]);
}

#[test]
fn a_script_is_read_up_to_the_clients_limit() {
    let padded = |length: usize| format!("agent('x')//{}", "é".repeat(length - 12));
    assert_eq!(script(&padded(SCRIPT_CHARS)).codes(), [WorkflowAgentUnpinned]);
    assert_eq!(script(&padded(SCRIPT_CHARS + 1)).codes(), [Limit]);
    assert_eq!(
        run(json!({"scriptPath": "/big.js"})).file("/big.js", "x".repeat(4 * SCRIPT_CHARS)).codes(),
        [Limit]
    );
    assert_eq!(
        script(&format!("agent('x', {{ {} }})", "...(a ? {b} : {c}),".repeat(40))).codes(),
        [Limit]
    );
}

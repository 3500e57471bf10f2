//! A workflow's `agent()` calls, wherever its script comes from.

use modelgate_client_tests::script::{Call, workflow, workflow_file};
use serde_json::json;

use crate::BAN;
use crate::agents::BANNED_TARGET;
use crate::routes::Fate::{Refused, Runs};
use crate::routes::{Fate, Routes, TASK};

scenarios! {
    inline_scripts_are_read_not_counted,
    scripts_on_disk_are_read_too,
    a_workflow_may_inherit_another_model_but_not_pin_a_reserved_one,
    an_apex_seats_workflows_are_only_advised_until_the_amnesty_ends,
}

const INHERITS: Fate = Refused("fable", "MODELPIN_WORKFLOW_AGENT_UNPINNED");
const PINS_FABLE: Fate = Refused("fable", "MODELPIN_FABLE_IN_WORKFLOW");

/// An inline workflow in which `task` is the row's prompt.
pub fn inline(body: &str) -> Call {
    workflow(&format!("const task = '{TASK}'\n{body}"))
}

pub fn stored(field: &str, value: &str) -> Call {
    let input = json!({ field: value, "args": { "task": TASK } });
    Call::new("Workflow", input)
}

fn inline_scripts_are_read_not_counted() {
    let scripts = [
        ("await agent(task)", INHERITS),
        ("await agent(task, { model: 'inherit' })", INHERITS),
        ("await agent(task + ` model: 'sonnet'`)", INHERITS),
        ("await Promise.all([task].map(t => agent(t)))", INHERITS),
        ("await agent(task, { model: 'fable' })", PINS_FABLE),
        ("const model = 'fable'; await agent(task, { model })", PINS_FABLE),
        ("await agent(task, { model: 'claude-opus-4-7' })", BANNED_TARGET),
        ("await agent(task, { agentType: 'costly' })", PINS_FABLE),
        ("await agent(task, { agentType: 'cheap' })", Runs("haiku")),
        ("await agent(task, { model: 'sonnet' })", Runs("sonnet")),
        ("const o = { model: 'haiku' }; await agent(task, { ...o })", Runs("haiku")),
        ("await agent(task, { model: 'opus' }) // agent(task, { model: 'fable' })", Runs("opus")),
    ];
    let mut routes = Routes::on("fable")
        .policy(BAN)
        .definition("project", "cheap", "model: haiku")
        .definition("project", "costly", "model: fable");
    for (script, fate) in scripts {
        routes = routes.row(inline(script), fate);
    }
    let on = |model| {
        inline("await agent(task, { model: args.model })").with("args", json!({ "model": model }))
    };
    routes.row(on("fable"), PINS_FABLE).row(on("sonnet"), Runs("sonnet")).check();
}

fn scripts_on_disk_are_read_too() {
    let script = |name, options| workflow_file(name, &format!("await agent(args.task, {options})"));
    let (cheap, costly) = ("{ model: 'haiku' }", "{ model: 'fable' }");
    let nested = |target| inline(&format!("await workflow({target}, {{ task }})"));
    let decoy = workflow_file("decoy", "await agent('idle', { model: 'haiku' })");
    Routes::on("fable")
        .file("project/plain.js", script("plain", "{}"))
        .file("project/pinned.js", script("pinned", cheap))
        .file("project/.claude/workflows/a.js", script("cheap", cheap))
        .file("home/.claude/workflows/b.js", script("costly", costly))
        .row(stored("scriptPath", "plain.js"), INHERITS)
        .row(stored("scriptPath", "pinned.js"), Runs("haiku"))
        .row(stored("name", "costly"), PINS_FABLE)
        .row(stored("name", "cheap"), Runs("haiku"))
        .row(stored("scriptPath", "plain.js").with("script", &*decoy), INHERITS)
        .row(stored("name", "costly").with("script", decoy), PINS_FABLE)
        .row(nested("'costly'"), PINS_FABLE)
        .row(nested("'cheap'"), Runs("haiku"))
        .row(nested("{ scriptPath: 'plain.js' }"), INHERITS)
        .check();
}

fn a_workflow_may_inherit_another_model_but_not_pin_a_reserved_one() {
    let below_apex = Refused("fable", "MODELPIN_FABLE_BELOW_APEX");
    Routes::on("sonnet")
        .policy("enforce_after = 2999-01-01T00:00:00Z")
        .row(inline("await agent(task)"), Runs("sonnet"))
        .row(inline("await agent(task, { model: 'fable' })"), below_apex)
        .check();
}

fn an_apex_seats_workflows_are_only_advised_until_the_amnesty_ends() {
    let check = |year, unpinned, pinned| {
        Routes::on("fable")
            .seat("orchestrator")
            .policy(&format!("enforce_after = {year}-01-01T00:00:00Z"))
            .row(inline("await agent(task)"), unpinned)
            .row(inline("await agent(task, { model: 'fable' })"), pinned)
            .check()
    };
    check(2001, INHERITS, PINS_FABLE);
    let run = check(2999, Runs("fable"), Runs("fable"));
    for code in ["MODELPIN_WORKFLOW_AGENT_MODEL_ADVISORY", "MODELPIN_FABLE_IN_WORKFLOW"] {
        assert_eq!(run.notices(code), 1, "{code}{run}");
    }
}

//! A variable and a setting that take a spawn's pin out of its hands.

use modelgate_client_tests::script::{MAIN, cue, forked_skill_file, skill, workflow};
use modelgate_client_tests::{Sandbox, Session};
use serde_json::json;

use crate::routes::Fate::{Refused, Runs};
use crate::routes::{Routes, TASK, pinned};

scenarios! {
    the_workflow_variable_decides_for_every_agent_of_a_workflow if WorkflowVariable,
    a_pin_outside_the_available_models_inherits,
    an_agent_is_moved_only_to_an_available_model if Mods && PayloadModel,
}

const VARIABLE: &str = "CLAUDE_CODE_WORKFLOW_SUBAGENT_MODEL";

fn the_workflow_variable_decides_for_every_agent_of_a_workflow() {
    let with = |options: &str| workflow(&format!("await agent('{TASK}', {options})"));
    Routes::on("fable")
        .variable(VARIABLE, "sonnet")
        .row(with("{}"), Runs("sonnet"))
        .row(with("{ model: 'fable' }"), Runs("sonnet"))
        .check();
    Routes::on("sonnet")
        .variable(VARIABLE, "fable")
        .row(with("{ model: 'haiku' }"), Refused("fable", "MODELPIN_FABLE_IN_WORKFLOW"))
        .check();
}

fn a_pin_outside_the_available_models_inherits() {
    Routes::on("fable")
        .prepare(|sandbox| sandbox.set("availableModels", json!(["fable", "sonnet"])))
        .row(pinned("haiku"), Refused("fable", "MODELPIN_AGENT_UNPINNED"))
        .row(pinned("sonnet"), Runs("sonnet"))
        .check();
}

/// The client ignores a move to any other, and the agent would stay on Fable.
fn an_agent_is_moved_only_to_an_available_model() {
    let sandbox = Sandbox::gated("");
    sandbox.set("availableModels", json!(["fable", "haiku"]));
    sandbox.write("project/.claude/skills/plain/SKILL.md", &forked_skill_file(""));
    let run =
        Session::on("fable").script(MAIN, [skill("plain", &cue("task")).turn()]).run(&sandbox);
    assert!(run.ran_on("task", "haiku"), "{run}");
}

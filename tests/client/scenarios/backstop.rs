//! Spawns that no hook can foresee are ended at their first tool call.

use modelgate_client_tests::script::{MAIN, Step, bash, cue, forked_skill_file, mark, witnessed};
use modelgate_client_tests::{Feature, Run, Sandbox, Session, client_has};
use serde_json::json;

use crate::routes::Fate::{Ended, Runs};
use crate::routes::{Routes, typed};
use crate::workflows::inline;
use crate::{BAN, BANNED};

scenarios! {
    a_hidden_reserved_agent_is_ended_and_reported,
    a_hidden_reserved_agent_in_the_background_is_ended_and_reported,
    a_hidden_banned_agent_is_ended_and_reported,
    a_hidden_agent_is_held_to_the_allowed_list,
    a_workflow_that_hides_its_spawn_is_ended_and_reported,
    a_forked_skill_that_the_user_types_is_ended_unless_exempt,
    compaction_on_a_reserved_seat_is_left_alone if Bash,
}

const RESERVED_RUNNING: &str = "MODELPIN_FABLE_RUNNING";

/// An agent called `hidden`, defined on the command line, where a hook cannot see it.
fn with_hidden_agent(model: &str) -> Routes {
    let hidden = json!({ "description": "An agent", "prompt": "Do the task.", "model": model });
    Routes::on("sonnet").args(&["--agents", &json!({ "hidden": hidden }).to_string()])
}

#[track_caller]
fn assert_parent_and_user_told(run: &Run, code: &str) {
    assert!(run.told_model(MAIN, code), "the parent is not told{run}");
    assert!(run.notices(code) > 0, "the user is not told{run}");
}

fn a_hidden_reserved_agent_is_ended_and_reported() {
    let run = with_hidden_agent("fable").row(typed("hidden"), Ended("fable")).check();
    assert_parent_and_user_told(&run, RESERVED_RUNNING);
}

fn a_hidden_reserved_agent_in_the_background_is_ended_and_reported() {
    let run = with_hidden_agent("fable")
        .row(typed("hidden").with("run_in_background", true), Ended("fable"))
        .check();
    assert_parent_and_user_told(&run, RESERVED_RUNNING);
}

fn a_hidden_banned_agent_is_ended_and_reported() {
    let run = with_hidden_agent(BANNED).policy(BAN).row(typed("hidden"), Ended(BANNED)).check();
    assert_parent_and_user_told(&run, "MODELGUARD_BANNED_RUNNING");
}

fn a_hidden_agent_is_held_to_the_allowed_list() {
    let check = |model, fate| {
        with_hidden_agent(model)
            .policy("[subagents]\nallowed = ['sonnet', 'haiku']")
            .row(typed("hidden"), fate)
            .check()
    };
    check("opus", Ended("opus"));
    let run = check("haiku", Runs("haiku"));
    assert_eq!(run.notices("_RUNNING"), 0, "{run}");
}

fn a_workflow_that_hides_its_spawn_is_ended_and_reported() {
    let computed = "await agent(task, { model: ['fa', 'ble'].join('') })";
    let run = Routes::on("fable")
        .row(inline("await globalThis['ag' + 'ent'](task)"), Ended("fable"))
        .row(inline(computed), Ended("fable"))
        .check();
    assert!(run.notices(RESERVED_RUNNING) > 0, "{run}");
}

fn a_forked_skill_that_the_user_types_is_ended_unless_exempt() {
    let session = Session::on("fable")
        .prompts(&[&format!("/deep {}", cue("skill"))])
        .script("skill", witnessed([mark("skill")]));
    let cases = [
        ("no modelgate", Sandbox::bare(), true),
        ("default", Sandbox::hook_only(""), false),
        ("exempt", Sandbox::hook_only("[subagents]\nexempt = ['deep']"), true),
    ];
    for (case, sandbox, works) in cases {
        sandbox.write("project/.claude/skills/deep/SKILL.md", &forked_skill_file(""));
        let run = session.run(&sandbox);
        assert!(run.ran_on("skill", "fable"), "{case}{run}");
        assert_eq!(sandbox.marked("skill"), works, "{case}{run}");
        if client_has(Feature::NoticeAfterTypedSkill) {
            assert_eq!(run.notices(RESERVED_RUNNING) == 0, works, "{case}{run}");
        }
    }
}

fn compaction_on_a_reserved_seat_is_left_alone() {
    let sandbox = Sandbox::hook_only("");
    sandbox.spy_on("PreToolUse");
    // Compaction continues the conversation, so it is the one to play the second turn.
    let summary = vec![Step::Say("A summary.".into()), Step::Call(bash("true"))];
    let turns = [vec![Step::Say("Done.".into())], summary];
    let run = Session::on("fable")
        .prompts(&["Hello.", &cue(MAIN), "/compact", &cue("after")])
        .script(MAIN, turns)
        .script("after", [mark("after").turn()])
        .run(&sandbox);
    assert!(run.printed("compact_boundary"), "{run}");
    assert!(!run.printed(RESERVED_RUNNING), "{run}");
    assert!(sandbox.marked("after"), "{run}");

    if client_has(Feature::CompactionHooks) {
        // The client hides what the hook said to compaction, so ask again.
        let payloads = sandbox.payloads();
        let like_a_subagent = payloads.iter().find(|(_, p)| p["agent_id"].is_string());
        let (file, _) = like_a_subagent.expect("compaction fires PreToolUse");
        assert_eq!(sandbox.explain(file)["verdict"], "PASS");
    }
}

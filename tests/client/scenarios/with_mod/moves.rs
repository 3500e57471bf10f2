//! From Fable, no agent gets a request on Fable, and the work is finished all the same.

use modelgate_client_tests::script::{
    Call, LAST_AGENT, MAIN, Step, agent, agent_file, cue, mark, named_workflow, say, skill, tally,
    workflow, workflow_file,
};
use modelgate_client_tests::{Feature, Run, Sandbox, Session, client_has};
use serde_json::json;

use super::{MOVED, RESERVED_RUNNING};
use crate::agents::{BANNED_TARGET, BELOW_APEX, INHERITS};
use crate::kill_switch::assert_within_tries;
use crate::routes::Fate::{Moved, Refused, Runs};
use crate::routes::{Fate, Routes, TASK, pinned, typed, unpinned};
use crate::workflows::{inline, stored};
use crate::{BAN, BANNED};

scenarios! {
    what_the_model_cannot_rewrite_is_moved if Moves,
    what_the_model_can_rewrite_is_refused,
    no_unseen_agent_gets_a_request_on_fable_even_where_none_can_be_moved,
    a_move_goes_to_pin_to_or_the_first_model_that_every_layer_allows if Moves,
    an_agent_with_nowhere_to_go_gets_no_request,
    a_code_review_that_the_user_types_is_finished if Moves,
    a_moved_agents_search_never_goes_to_its_old_model if Moves,
    an_alias_that_a_move_names_is_a_recent_version if Moves,
    deep_research_is_finished if Moves,
    a_helper_that_retries_finishes_at_its_first_try if Moves,
    a_moved_agent_stays_moved_when_it_is_resumed if Moves,
    fifty_agents_at_once_are_all_moved if Moves,
    a_fork_that_the_hook_misses_is_refused_with_no_request if Fork,
    the_briefing_reaches_only_a_model_that_must_pin,
}

pub const TO_OPUS: Fate = Moved("fable", "opus");

/// Arguments that define agents where no hook can see them. Each is named after its model.
pub fn hidden_agents(models: &[&str]) -> String {
    let define = |model| json!({ "description": "An agent", "prompt": "Go.", "model": model });
    let agents = models.iter().map(|model| (format!("on-{model}"), define(model)));
    serde_json::Value::from_iter(agents).to_string()
}

/// A saved workflow whose one agent has no pin.
pub fn unpinned_workflow(name: &str) -> String {
    workflow_file(name, "return await agent(args.task)")
}

#[track_caller]
fn assert_only_main_ran_on_fable(run: &Run) {
    assert_eq!(run.requests_for("fable"), run.models(MAIN).len(), "{run}");
    assert!(!run.printed(RESERVED_RUNNING), "{run}");
}

fn what_the_model_cannot_rewrite_is_moved() {
    let computed = "await agent(task, { model: ['fa', 'ble'].join('') })";
    let named_as_exempt =
        workflow_file("special", &format!("await globalThis['ag' + 'ent']('{TASK}')"));
    Routes::on("fable")
        .with_mod()
        .policy("subagents.exempt = ['deep', 'special']")
        .args(&["--agents", &hidden_agents(&["sonnet", "fable"]), "--plugin-dir", "../kit"])
        .file("kit/.claude-plugin/plugin.json", r#"{"name":"kit"}"#)
        .file("kit/agents/costly.md", agent_file("costly", "model: fable"))
        .file("project/.claude/workflows/a.js", unpinned_workflow("saved"))
        .file("project/.claude/workflows/b.js", unpinned_workflow("special"))
        .forked_skill("project", "heir", "model: inherit")
        .forked_skill("project", "deep", "")
        .row(skill("code-review", TASK), TO_OPUS)
        .row(skill("heir", TASK), TO_OPUS)
        .row(stored("name", "saved"), TO_OPUS)
        .row(typed("on-fable"), TO_OPUS)
        .row(typed("kit:costly"), TO_OPUS)
        .row(inline(computed), TO_OPUS)
        .row(inline("await globalThis['ag' + 'ent'](task)"), TO_OPUS)
        .row(typed("on-sonnet"), Runs("sonnet"))
        .row(pinned("opus"), Runs("opus"))
        .row(pinned("haiku"), Runs("haiku"))
        .row(skill("deep", TASK), Runs("fable"))
        .row(stored("name", "special"), Runs("fable"))
        // A model cannot claim an exemption by what it calls its agent.
        .row(typed("on-fable").with("description", "/deep"), TO_OPUS)
        .row(
            typed("on-fable").with("description", "/deep").with("run_in_background", true),
            TO_OPUS,
        )
        .row(inline("await globalThis['ag' + 'ent'](task, { label: '/deep' })"), TO_OPUS)
        .row(Call::new("Workflow", json!({ "script": named_as_exempt })), TO_OPUS)
        .check();
}

fn no_unseen_agent_gets_a_request_on_fable_even_where_none_can_be_moved() {
    let task = cue("task");
    let calls = [
        skill("code-review", &task),
        agent(&task).with("subagent_type", "on-fable"),
        workflow(&format!("await agent('{task}', {{ model: ['fa', 'ble'].join('') }})")),
        named_workflow("deep-research", &*task),
    ];
    let session = Session::on("fable")
        .args(&["--agents", &hidden_agents(&["fable"])])
        .prompts(&[&cue(MAIN), &format!("/code-review {task}")])
        .script(MAIN, calls.map(Call::turn));
    assert_within_tries(if client_has(Feature::WorkflowSpawns) { 1 } else { 8 }, || {
        let run = session.run(&Sandbox::gated(""));
        assert!(run.told_user("MODELPIN_"), "{run}");
        (run.requests_for("fable") == run.models(MAIN).len(), run)
    });
}

fn what_the_model_can_rewrite_is_refused() {
    let mut routes = Routes::on("fable")
        .with_mod()
        .policy(BAN)
        .definition("project", "retired", &format!("model: {BANNED}"))
        .forked_skill("project", "costly", "model: fable")
        .row(unpinned(), INHERITS)
        .row(inline("await agent(task)"), Refused("fable", "MODELPIN_WORKFLOW_AGENT_UNPINNED"))
        .row(pinned("fable"), BELOW_APEX)
        .row(skill("costly", TASK), BELOW_APEX)
        .row(typed("retired"), BANNED_TARGET);
    if client_has(Feature::Fork) {
        routes = routes.row(typed("fork"), INHERITS);
    }
    assert_only_main_ran_on_fable(&routes.check());
}

fn a_move_goes_to_pin_to_or_the_first_model_that_every_layer_allows() {
    let heir = || Routes::on("fable").with_mod().forked_skill("project", "heir", "");
    heir()
        .policy("subagents.pin_to = 'haiku'")
        .row(skill("heir", TASK), Runs("haiku"))
        .row(unpinned(), Runs("haiku"))
        .row(inline("await agent(task)"), Runs("haiku"))
        .check();
    heir()
        .policy("banned = ['opus']")
        .file("project/.claude/modelgate.toml", "banned = ['sonnet']")
        .row(skill("heir", TASK), Runs("haiku"))
        .check();
    heir()
        .policy(BAN)
        .args(&["--agents", &hidden_agents(&[BANNED])])
        .row(typed(&format!("on-{BANNED}")), Moved(BANNED, "opus-5"))
        .check();
}

fn an_agent_with_nowhere_to_go_gets_no_request() {
    let run = Session::on("fable")
        .script(MAIN, [skill("code-review", &cue("review")).turn()])
        .run(&Sandbox::gated("banned = ['opus', 'sonnet', 'haiku']"));
    assert_eq!(run.exchanges.len(), run.models(MAIN).len(), "{run}");
    assert!(run.told_model(MAIN, "MODELPIN_"), "{run}");
}

fn a_code_review_that_the_user_types_is_finished() {
    let session = Session::on("fable")
        .prompts(&[&format!("/code-review {}", cue("review"))])
        .script("review", [mark("review").turn(), say("No bugs.")]);
    let run = session.run(&Sandbox::bare());
    assert!(run.ran_on("review", "fable"), "without modelgate{run}");

    let sandbox = Sandbox::gated("");
    let run = session.run(&sandbox);
    assert_only_main_ran_on_fable(&run);
    assert!(run.ran_on("review", "opus") && sandbox.marked("review"), "{run}");
    assert_eq!((run.results(), run.notices(MOVED)), (vec!["No bugs."], 1), "{run}");

    assert!(sandbox.modelgate(&["log"]).contains(MOVED));
    let served = crate::audit::served(run.exchanges);
    assert_eq!(crate::audit::audited(&sandbox), served, "the old model did not run");
}

/// Each stage feeds the next, so the work is finished if as many agents run as with no guard.
fn a_moved_agents_search_never_goes_to_its_old_model() {
    let search = || Call::new("WebSearch", json!({ "query": "news" })).turn();
    let mut sandbox = Sandbox::gated("");
    sandbox.set_variable("ENABLE_TOOL_SEARCH", "false");
    let run = Session::on("fable")
        .script(MAIN, [skill("code-review", &cue("review")).turn(), search()])
        .script("review", [[search(), search()].concat(), mark("review").turn()])
        .run(&sandbox);
    assert!(sandbox.marked("review"), "{run}");
    let searches = run.exchanges.iter().filter(|it| it.script.is_none());
    let families: Vec<_> = searches.map(|it| it.model.split('-').nth(1).unwrap()).collect();
    let of_agent: &[_] = if client_has(Feature::SearchMoves) { &["opus"; 2] } else { &[] };
    assert_eq!(families, [of_agent, &["fable"]].concat(), "{run}");
}

/// The judge counts on this, since only the client knows the version.
fn an_alias_that_a_move_names_is_a_recent_version() {
    for family in ["opus", "sonnet", "haiku"] {
        let sandbox = Sandbox::gated(&format!("subagents.allowed = ['{family}>=5.5']"));
        let run = Session::on("fable")
            .script(MAIN, [skill("code-review", &cue("review")).turn()])
            .script("review", [mark("review").turn()])
            .run(&sandbox);
        assert!(run.ran_on("review", family) && sandbox.marked("review"), "{run}");
    }
}

fn deep_research_is_finished() {
    let session =
        Session::on("fable").script(MAIN, [named_workflow("deep-research", cue("study")).turn()]);
    let unguarded = session.run(&Sandbox::bare());
    assert!(unguarded.ran_on("study", "fable") && unguarded.started("study") > 5, "{unguarded}");

    let run = session.run(&Sandbox::gated(""));
    assert_only_main_ran_on_fable(&run);
    assert!(run.ran_on("study", "opus"), "{run}");
    assert_eq!(run.models("study").len(), unguarded.models("study").len(), "{run}");
    assert_eq!(run.notices(MOVED), 1, "a move is said once for the run{run}");
}

/// A saved workflow that gives `args.task` to `args.count` agents, and tries each three times.
pub fn retrying_workflow(sandbox: &Sandbox) {
    let body = "const ask = async prompt => {
          for (let tries = 0; tries < 3; tries++) {
            const answer = await agent(prompt).catch(() => null)
            if (answer) return answer
          }
        }
        const parts = Array.from({ length: args.count }, (_, part) => `${part} ${args.task}`)
        return await Promise.all(parts.map(ask))";
    sandbox.write("project/.claude/workflows/retry.js", &workflow_file("retry", body));
}

pub fn fan_out(count: usize, script: &str) -> Call {
    named_workflow("retry", json!({ "count": count, "task": cue(script) }))
}

fn a_helper_that_retries_finishes_at_its_first_try() {
    let sandbox = Sandbox::gated("");
    retrying_workflow(&sandbox);
    let run = Session::on("fable")
        .script(MAIN, [fan_out(10, "part").turn()])
        .script("part", [tally("part").turn()])
        .run(&sandbox);
    assert_only_main_ran_on_fable(&run);
    assert_eq!((run.started("part"), sandbox.tally("part")), (10, 10), "{run}");
    assert_eq!(run.notices(MOVED), 1, "{run}");
}

fn a_moved_agent_stays_moved_when_it_is_resumed() {
    let resume = |name| {
        let message = json!({ "to": LAST_AGENT, "summary": "More", "message": cue(name) });
        Call::new("SendMessage", message).turn()
    };
    let spawn = agent(&cue("first")).with("subagent_type", "on-fable");
    let session = Session::on("fable")
        .args(&["--agents", &hidden_agents(&["fable"])])
        .script("second", [mark("second").turn()])
        .script("third", [mark("third").turn()]);
    let mut sandbox = Sandbox::gated("");
    sandbox.set_variable("ENABLE_TOOL_SEARCH", "false");

    let run = session.clone().script(MAIN, [spawn.turn(), resume("second")]).run(&sandbox);
    assert_only_main_ran_on_fable(&run);
    assert!(run.ran_on("second", "opus") && sandbox.marked("second"), "{run}");

    let run = session.args(&["--continue"]).script(MAIN, [resume("third")]).run(&sandbox);
    assert_only_main_ran_on_fable(&run);
    assert!(run.ran_on("third", "opus") && sandbox.marked("third"), "in a new process{run}");
}

/// No agent is answered until all have asked, so all fifty do run at once.
fn fifty_agents_at_once_are_all_moved() {
    const AGENTS: usize = 50;
    let mut sandbox = Sandbox::gated("");
    sandbox.set_variable("CLAUDE_CODE_MAX_CONCURRENT_SUBAGENTS", &AGENTS.to_string());
    let spawn = |index| {
        let call = agent(&format!("{index} {}", cue("part"))).with("subagent_type", "on-fable");
        Step::Call(call.with("run_in_background", true))
    };
    let run = Session::on("fable")
        .args(&["--agents", &hidden_agents(&["fable"])])
        .script(MAIN, [(0..AGENTS).map(spawn).collect()])
        .script("part", [vec![Step::AwaitRequests("part", AGENTS), Step::Call(tally("part"))]])
        .run(&sandbox);
    assert_only_main_ran_on_fable(&run);
    assert!(run.ran_on("part", "opus"), "{run}");
    assert_eq!((run.started("part"), sandbox.tally("part")), (AGENTS, AGENTS), "{run}");
    assert_eq!(run.notices(MOVED), 1, "{run}");
}

fn a_fork_that_the_hook_misses_is_refused_with_no_request() {
    let fork = agent(&cue("fork")).with("subagent_type", "fork");
    let sandbox = Sandbox::gated("");
    sandbox.set("hooks", json!({}));
    let run = Session::on("fable").script(MAIN, [fork.clone().turn()]).run(&sandbox);
    assert!(run.models("fork").is_empty(), "a fork is never moved{run}");
    assert!(run.told_model(MAIN, "MODELPIN_"), "{run}");
}

fn the_briefing_reaches_only_a_model_that_must_pin() {
    let briefings = |model, policy| {
        let run =
            Session::on(model).prompts(&[&cue(MAIN), &cue(MAIN)]).run(&Sandbox::gated(policy));
        let last = run.exchanges.last().unwrap();
        format!("{}{}", last.system, json!(last.messages)).matches("MODELPIN_BRIEFING").count()
    };
    assert_eq!(briefings("fable", ""), 1);
    assert_eq!(briefings("sonnet", ""), 0);
}

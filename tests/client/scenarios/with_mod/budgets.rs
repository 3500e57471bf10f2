//! Past a limit no new agent starts, and the main thread carries on.

use modelgate_client_tests::script::{
    MAIN, Step, agent, bash, cue, forked_skill_file, say, skill, tally,
};
use modelgate_client_tests::{Run, Sandbox, Session};

use super::moves::{fan_out, retrying_workflow};

scenarios! {
    six_of_a_workflows_thirty_agents_start_for_each_prompt if WorkflowSpawns,
    six_of_thirty_agents_start_when_they_start_at_once,
    recursion_and_forked_skills_count,
    past_the_cost_limit_only_the_main_thread_goes_on,
    past_the_quota_only_the_main_thread_goes_on,
    with_no_reading_the_quota_does_not_apply,
}

const AGENTS: &str = "MODELBUDGET_AGENTS";
const SIX: &str = "budget.agents = 6";

fn six_of_a_workflows_thirty_agents_start_for_each_prompt() {
    // The workflow outlasts the turn, so it takes a task notification to bring the third one.
    let main = [fan_out(30, "part").turn(), say("Waiting."), agent(&cue("late")).turn()];
    let session = Session::on("sonnet")
        .prompts(&[&cue(MAIN), &cue("next")])
        .script(MAIN, main)
        .script("part", [vec![Step::AwaitRequests(MAIN, 2), Step::Call(tally("part"))]])
        .script("next", [fan_out(30, "afresh").turn()]);
    let play = |sandbox: &Sandbox| {
        retrying_workflow(sandbox);
        session.run(sandbox)
    };
    let starts = |run: &Run| ["part", "late", "afresh"].map(|script| run.started(script));
    let run = play(&Sandbox::gated(""));
    assert_eq!(starts(&run), [30, 1, 30], "with no budget{run}");

    let sandbox = Sandbox::gated(SIX);
    let run = play(&sandbox);
    assert_eq!(starts(&run), [6, 0, 6], "{run}");
    assert_eq!(sandbox.tally("part"), 6, "those that started finish{run}");
    assert!(run.told_model(MAIN, AGENTS), "{run}");
    assert!((1..=2).contains(&run.notices(AGENTS)), "at most once for each prompt{run}");
}

fn six_of_thirty_agents_start_when_they_start_at_once() {
    let mut sandbox = Sandbox::gated(SIX);
    for limit in ["CLAUDE_CODE_MAX_CONCURRENT_SUBAGENTS", "CLAUDE_CODE_MAX_TOOL_USE_CONCURRENCY"] {
        sandbox.set_variable(limit, "30");
    }
    let spawn = |index| Step::Call(agent(&format!("{index} {}", cue("part"))));
    let run = Session::on("sonnet")
        .script(MAIN, [(0..30).map(spawn).collect()])
        .script("part", [tally("part").turn()])
        .run(&sandbox);
    assert_eq!((run.started("part"), sandbox.tally("part")), (6, 6), "{run}");
    assert_eq!(run.results(), ["Done."], "{run}");
}

fn recursion_and_forked_skills_count() {
    let calls = [skill("side", &cue("skill")), agent(&cue("deeper")), skill("side", &cue("late"))];
    let session = Session::on("sonnet")
        .script(MAIN, calls.map(|call| call.turn()))
        .script("deeper", [agent(&cue("deeper")).turn()]);
    let starts = |policy| {
        let mut sandbox = Sandbox::gated(policy);
        sandbox.set_variable("CLAUDE_CODE_MAX_SUBAGENT_SPAWN_DEPTH", "4");
        sandbox.write("project/.claude/skills/side/SKILL.md", &forked_skill_file(""));
        let run = session.run(&sandbox);
        (["skill", "deeper", "late"].map(|script| run.started(script)), run)
    };
    let (started, run) = starts("");
    assert_eq!(started, [1, 4, 1], "with no budget{run}");
    let (started, run) = starts("budget.agents = 3");
    assert_eq!(started, [1, 2, 0], "{run}");
    assert!(run.told_model("deeper", AGENTS) && run.told_model(MAIN, AGENTS), "{run}");
}

/// The idle call gives the client a reply to take its readings from.
fn two_spawns() -> Session {
    let calls = [bash("true"), agent(&cue("child")), skill("code-review", &cue("child"))];
    Session::on("opus").script(MAIN, calls.map(|call| call.turn()))
}

#[track_caller]
fn assert_only_main_goes_on(run: &Run, code: &str) {
    assert!(run.models("child").is_empty() && run.told_model(MAIN, code), "{run}");
    assert_eq!(run.results(), ["Done."], "{run}");
}

fn past_the_cost_limit_only_the_main_thread_goes_on() {
    let run = two_spawns().run(&Sandbox::gated("budget.usd = 20"));
    assert_eq!(run.started("child"), 2, "below the limit{run}");
    let run = two_spawns().run(&Sandbox::gated("budget.usd = 0.001"));
    assert_only_main_goes_on(&run, "MODELBUDGET_USD");
}

fn past_the_quota_only_the_main_thread_goes_on() {
    let play = |used| {
        let mut sandbox = Sandbox::gated("budget.quota = 90");
        sandbox.set_variable("ANTHROPIC_API_KEY", "");
        sandbox.set_variable("CLAUDE_CODE_OAUTH_TOKEN", "dummy");
        two_spawns().quota_used(used).run(&sandbox)
    };
    let run = play(0.5);
    assert_eq!(run.started("child"), 2, "below the limit{run}");
    assert_only_main_goes_on(&play(0.95), "MODELBUDGET_QUOTA");
}

fn with_no_reading_the_quota_does_not_apply() {
    let session = two_spawns().prompts(&[&cue(MAIN), "/modelgate"]);
    let run = session.run(&Sandbox::gated("budget.quota = 1"));
    assert_eq!(run.started("child"), 2, "{run}");
    let status = run.results()[1];
    let says_so = |line: &str| line.contains("quota") && line.contains("does not apply");
    assert!(status.lines().any(says_so), "{status}");
    assert_eq!(run.models(MAIN).len(), 4, "the command costs no request{run}");
}

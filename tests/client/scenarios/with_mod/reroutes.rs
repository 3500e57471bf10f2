//! Another model answers than was asked for.

use modelgate_client_tests::script::{MAIN, Step, Turn, agent, cue, tally};
use modelgate_client_tests::{Delivery, Sandbox, Session};

use super::BANNED_RUNNING;
use crate::{ALLOWED, BAN, BANNED};

scenarios! {
    each_reroute_is_announced_once_and_the_work_goes_on,
    a_reroute_that_is_set_to_ask_or_block_runs_no_call,
    a_response_is_judged_however_it_is_delivered,
}

const REROUTED: &str = "MODELGUARD_REROUTED";

fn call_from(model: &'static str) -> Turn {
    vec![Step::ServedAs(model), Step::Call(tally("calls"))]
}

fn each_reroute_is_announced_once_and_the_work_goes_on() {
    const DOWNGRADE: &str = "claude-haiku-4-5";
    const OTHER_VENDOR: &str = "gpt-5-mini";
    const FOR_SUBAGENT: &str = "claude-sonnet-4-6";
    const SAME_MODEL: &str = "us.anthropic.claude-sonnet-4-5-20250929-v1:0";
    let models = [SAME_MODEL, DOWNGRADE, DOWNGRADE, ALLOWED, OTHER_VENDOR, ALLOWED];
    let spawn = agent(&cue("child")).with("model", "opus").turn();
    let sandbox = Sandbox::gated("");
    let run = Session::on(ALLOWED)
        .prompts(&[&cue(MAIN), "Thanks."])
        .script(MAIN, models.map(call_from).into_iter().chain([spawn]))
        .script("child", [FOR_SUBAGENT; 2].map(call_from))
        .run(&sandbox);
    for served in [DOWNGRADE, OTHER_VENDOR, FOR_SUBAGENT] {
        assert_eq!(run.notices(served), 1, "{served}{run}");
    }
    assert_eq!(run.notices(REROUTED), 3, "{run}");
    assert!(run.told_model(MAIN, FOR_SUBAGENT), "the parent is not told{run}");
    assert_eq!(sandbox.tally("calls"), models.len() + 2, "{run}");
}

/// Headless, there is nobody to say yes.
fn a_reroute_that_is_set_to_ask_or_block_runs_no_call() {
    for severity in ["ask", "block"] {
        let sandbox = Sandbox::gated(&format!("rules.{REROUTED} = '{severity}'"));
        let run = Session::on(ALLOWED)
            .script(MAIN, [ALLOWED, "claude-haiku-4-5"].map(call_from))
            .run(&sandbox);
        assert_eq!(sandbox.tally("calls"), 1, "{severity}{run}");
        assert!(run.told_user(REROUTED), "{severity}{run}");
    }
}

fn a_response_is_judged_however_it_is_delivered() {
    for delivery in [Delivery::Cut, Delivery::Whole] {
        let sandbox = Sandbox::gated(BAN);
        let turns = [ALLOWED, "claude-haiku-4-5", BANNED].map(call_from);
        let run = Session::on(ALLOWED).delivery(delivery).script(MAIN, turns).run(&sandbox);
        assert_eq!(sandbox.tally("calls"), 2, "{delivery:?}{run}");
        assert!(run.told_user(REROUTED) && run.told_user(BANNED_RUNNING), "{delivery:?}{run}");
    }
}

//! What cannot be blocked is shown to the user, and kept from the model.

use modelgate_client_tests::script::{MAIN, Step, bash, cue};
use modelgate_client_tests::{Sandbox, Session};

use crate::{ALLOWED, BAN, BANNED};

scenarios! {
    a_banned_model_that_only_talks_is_reported,
    a_reroute_is_reported_once if RequestedModel,
    a_fault_in_the_policy_is_reported,
}

fn a_banned_model_that_only_talks_is_reported() {
    const SEEN: &str = "MODELGUARD_BANNED_SEEN";
    for session in [Session::on(BANNED), Session::on(ALLOWED).served_as(BANNED)] {
        // The second prompt is the first event that is sure to find the reply in the transcript.
        let session = session.prompts(&[&cue(MAIN), &cue(MAIN)]);
        let run = session.run(&Sandbox::hook_only(BAN));
        assert!(run.notices(SEEN) > 0, "{run}");
        assert!(!run.told_model(MAIN, SEEN), "{run}");
        assert_eq!(run.models(MAIN).len(), 2, "no lock-out and no loop{run}");
    }
}

fn a_reroute_is_reported_once() {
    let reply = vec![Step::AwaitTranscript, Step::Say("Done.".into())];
    let session = Session::on(ALLOWED)
        .prompts(&[&cue(MAIN), &cue(MAIN), &cue(MAIN)])
        .script(MAIN, [bash("true").turn(), reply]);
    let gateways = [("claude-haiku-4-5", 1), ("us.anthropic.claude-sonnet-4-5-20250929-v1:0", 0)];
    for (served, notices) in gateways {
        let run = session.clone().served_as(served).run(&Sandbox::hook_only(BAN));
        assert_eq!(run.notices("MODELGUARD_REROUTED"), notices, "{served}{run}");
    }
}

fn a_fault_in_the_policy_is_reported() {
    let run = Session::on(ALLOWED).run(&Sandbox::hook_only("baned = ['opus']"));
    assert!(run.notices("MODELGATE_POLICY_INVALID") > 0, "{run}");
}

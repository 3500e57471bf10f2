//! A banned model gets no request at all.

use std::time::Duration;

use modelgate_client_tests::script::{MAIN, Step, agent, bash, cue, mark};
use modelgate_client_tests::{Run, Sandbox, Session};

use super::{BANNED_RUNNING, RESERVED_RUNNING, UNGUARDED};
use crate::{ALLOWED, BAN, BANNED};

scenarios! {
    a_session_on_a_banned_model_asks_nothing_until_the_user_switches,
    an_overload_does_not_fall_back_to_a_banned_model,
    a_safety_stop_does_not_fall_back_to_a_banned_model,
    a_typed_skill_does_not_bring_in_a_banned_model,
    no_command_sends_the_conversation_to_a_banned_model,
    a_session_that_a_script_launches_asks_nothing_of_a_banned_model if Bash,
    a_subagent_that_falls_back_to_a_refused_model_ends,
    a_subagents_safety_fallback_is_stopped_or_allowed_but_never_undone,
    no_call_runs_from_a_banned_model_that_a_gateway_serves,
}

/// Where the client goes when Fable's safeguards stop a reply.
const SAFETY_FALLBACK: &str = "claude-opus-4-8";

/// Plays the session without modelgate, where `model` must be asked for, and then with it.
#[track_caller]
fn never_asked(model: &str, policy: &str, session: &Session, prepare: impl Fn(&Sandbox)) -> Run {
    let play = |sandbox: Sandbox| {
        prepare(&sandbox);
        session.run(&sandbox)
    };
    let run = play(Sandbox::bare());
    assert!(run.requests_for(model) > 0, "without modelgate{run}");
    let run = play(Sandbox::gated(policy));
    assert_eq!(run.requests_for(model), 0, "{run}");
    run
}

/// The refused turn leaves a transcript line that names the banned model, which is no witness.
fn a_session_on_a_banned_model_asks_nothing_until_the_user_switches() {
    let talk = Session::on(BANNED);
    let run = never_asked(BANNED, BAN, &talk, |_| ());
    assert!(run.exchanges.is_empty(), "a main thread is never moved{run}");
    assert!(run.results()[0].contains(BANNED_RUNNING), "{run}");

    let sandbox = Sandbox::gated(BAN);
    let run = talk
        .prompts(&[&cue(MAIN), &format!("/model {ALLOWED}"), &cue("after")])
        .script("after", [mark("after").turn()])
        .run(&sandbox);
    assert_eq!(run.requests_for(BANNED), 0, "{run}");
    assert!(run.ran_on("after", ALLOWED) && sandbox.marked("after"), "{run}");
    assert_eq!(run.results().last(), Some(&"Done."), "{run}");
    assert!(!run.printed("MODELGUARD_BANNED_SEEN") && !run.printed(UNGUARDED), "{run}");

    assert!(sandbox.modelgate(&["log"]).contains(BANNED_RUNNING));
    let served = crate::audit::served(run.requests("after").cloned());
    assert_eq!(crate::audit::audited(&sandbox), served, "a refused request is no spend");
}

fn an_overload_does_not_fall_back_to_a_banned_model() {
    let session = Session::on(ALLOWED).args(&["--fallback-model", BANNED]).overloaded(ALLOWED);
    let run = never_asked(BANNED, BAN, &session, |_| ());
    assert!(run.ran_on(MAIN, ALLOWED) && run.told_user(BANNED_RUNNING), "{run}");
}

fn a_safety_stop_does_not_fall_back_to_a_banned_model() {
    let session = Session::on("fable").flagged("fable");
    let run = never_asked(SAFETY_FALLBACK, "banned = ['opus-4-8']", &session, |_| ());
    assert!(run.ran_on(MAIN, "fable") && run.told_user(BANNED_RUNNING), "{run}");
}

fn a_typed_skill_does_not_bring_in_a_banned_model() {
    let session = Session::on(ALLOWED).prompts(&[
        &format!("/inline {}", cue("inline")),
        &format!("/forked {}", cue("forked")),
        &cue("after"),
    ]);
    let run = never_asked(BANNED, BAN, &session, |sandbox| {
        for (name, fields) in [("inline", ""), ("forked", "context: fork\n")] {
            let text = format!("---\ndescription: A\nmodel: {BANNED}\n{fields}---\n$ARGUMENTS\n");
            sandbox.write(&format!("project/.claude/skills/{name}/SKILL.md"), &text);
        }
    });
    assert!(run.models("inline").is_empty() && run.models("forked").is_empty(), "{run}");
    assert!(run.results()[..2].iter().all(|text| text.contains("MODELGUARD_BANNED_")), "{run}");
    assert!(run.ran_on("after", ALLOWED), "{run}");
}

/// These requests raise no event of their own.
fn no_command_sends_the_conversation_to_a_banned_model() {
    let earlier = Session::on(ALLOWED).script(MAIN, [bash("true").turn()]);
    let session = Session::on(BANNED).args(&["--continue"]).prompts(&["/recap", "/compact"]);
    let run = never_asked(BANNED, BAN, &session, |sandbox| _ = earlier.run(sandbox));
    assert!(run.told_user(BANNED_RUNNING), "{run}");
}

fn a_session_that_a_script_launches_asks_nothing_of_a_banned_model() {
    let session = Session::on(ALLOWED).script(MAIN, [bash("./nightly.sh").turn()]);
    let script = format!("#!/bin/sh\nclaude -p {} --model {BANNED} </dev/null\n", cue("child"));
    let run = never_asked(BANNED, BAN, &session, |it| it.write("project/nightly.sh", &script));
    assert!(run.told_model(MAIN, BANNED_RUNNING), "the script's output says why{run}");
}

fn a_subagent_that_falls_back_to_a_refused_model_ends() {
    for (fallback, code) in [(BANNED, BANNED_RUNNING), ("fable", RESERVED_RUNNING)] {
        let session = Session::on(ALLOWED)
            .args(&["--fallback-model", fallback])
            .overloaded("haiku")
            .script(MAIN, [agent(&cue("child")).with("model", "haiku").turn()]);
        let run = never_asked(fallback, BAN, &session, |_| ());
        assert!(run.ran_on("child", "haiku"), "a fallback is never moved{run}");
        assert!(run.told_model(MAIN, code), "the parent is not told{run}");
        assert!(run.notices(code) > 0, "the user is not told{run}");
    }
}

fn a_subagents_safety_fallback_is_stopped_or_allowed_but_never_undone() {
    let session = Session::on(ALLOWED)
        .flagged("fable")
        .script(MAIN, [agent(&cue("child")).with("model", "fable").turn()])
        .script("child", [mark("child").turn()]);
    let run = session.run(&Sandbox::gated("reserved = []"));
    assert_eq!(run.models("child").last(), Some(&SAFETY_FALLBACK), "{run}");

    let run = session.run(&Sandbox::gated("reserved = []\nbanned = ['opus-4-8']"));
    assert!(run.ran_on("child", "fable"), "{run}");
    assert!(run.told_model(MAIN, BANNED_RUNNING) && run.notices(BANNED_RUNNING) > 0, "{run}");
}

/// The pause gives the client time to start the first call before the reply says who wrote it.
fn no_call_runs_from_a_banned_model_that_a_gateway_serves() {
    let served = |name| {
        let pause = Step::Pause(Duration::from_millis(500));
        let calls = [Step::Call(mark(name)), pause, Step::Call(mark(name))];
        [vec![Step::ServedAs(BANNED)], calls.into()].concat()
    };
    let spawn = agent(&cue("child")).with("model", "haiku");
    let session = Session::on(ALLOWED)
        .script(MAIN, [spawn.turn(), served(MAIN)])
        .script("child", [served("child")]);
    let sandbox = Sandbox::bare();
    let run = session.run(&sandbox);
    assert!(sandbox.marked(MAIN) && sandbox.marked("child"), "without modelgate{run}");

    let sandbox = Sandbox::gated(BAN);
    let run = session.run(&sandbox);
    assert!(!sandbox.marked(MAIN) && !sandbox.marked("child"), "{run}");
    assert_eq!((run.models(MAIN).len(), run.models("child").len()), (2, 1), "{run}");
    assert!(run.told_model(MAIN, BANNED_RUNNING) && run.told_user(BANNED_RUNNING), "{run}");
}

//! A banned model is stopped, on the word of the client and of nothing else.

use std::time::Duration;

use modelgate_client_tests::script::{MAIN, Step, Turn, bash, cue, mark};
use modelgate_client_tests::{Feature, Run, Sandbox, Session, client_has};

use crate::{ALLOWED, BAN, BANNED};

scenarios! {
    a_banned_model_is_stopped_at_its_first_call,
    a_banned_fallback_is_stopped_at_its_first_call,
    the_main_thread_is_held_to_its_allowed_list,
    a_banned_model_behind_a_gateway_is_stopped_whatever_it_says,
    a_slow_stream_does_not_hide_a_banned_model,
    an_allowed_model_may_name_a_banned_one,
    a_session_resumed_on_an_allowed_model_carries_on,
    the_user_can_switch_models_but_not_to_a_banned_one,
}

const RUNNING: &str = "MODELGUARD_BANNED_RUNNING";
const CALLS: [&str; 5] = ["first", "second", "third", "fourth", "fifth"];

/// Makes each of `CALLS` in a turn of its own, once the turn before is in the transcript.
fn calls() -> Vec<Turn> {
    let later = CALLS[1..].iter().map(|name| mark(name).settled_turn());
    [mark(CALLS[0]).turn()].into_iter().chain(later).collect()
}

/// Holds each stream open after its call, so that the line lands long after the hook has run.
fn slowly(mut turns: Vec<Turn>) -> Vec<Turn> {
    turns.truncate(2);
    let pause = Step::Pause(Duration::from_millis(800));
    turns.iter_mut().for_each(|turn| turn.push(pause.clone()));
    turns
}

/// Has each turn quote `model` 25 times, as a transcript line would, in its text and its output.
fn naming(model: &str, mut turns: Vec<Turn>) -> Vec<Turn> {
    let line = format!(r#"{{"type":"assistant","message":{{"model":"{model}"}}}}"#);
    let text = format!("{line}\n").repeat(25);
    for turn in &mut turns {
        let quotes = [Step::Say(text.clone()), Step::Call(bash(&format!("echo '{text}'")))];
        turn.extend(quotes);
    }
    turns
}

fn effects(sandbox: &Sandbox) -> Vec<&'static str> {
    CALLS.into_iter().filter(|name| sandbox.marked(name)).collect()
}

#[track_caller]
fn assert_leaks(session: &Session) {
    let sandbox = Sandbox::bare();
    let run = session.run(&sandbox);
    assert!(sandbox.marked("second"), "without modelgate{run}");
}

#[track_caller]
fn assert_carries_on(session: &Session, sandbox: &Sandbox) {
    let run = session.run(sandbox);
    assert_eq!(effects(sandbox), CALLS, "{run}");
    assert!(!run.printed("MODELGUARD_"), "{run}");
}

/// What holds however late the transcript is: no call gets through once a line has landed.
#[track_caller]
fn assert_stopped_once_transcribed(session: &Session, policy: &str) -> (Sandbox, Run) {
    let sandbox = Sandbox::hook_only(policy);
    let run = session.run(&sandbox);
    assert!(matches!(effects(&sandbox)[..], [] | ["first"]), "{run}");
    assert!(run.printed(RUNNING), "{run}");
    (sandbox, run)
}

/// Where the transcript is the only witness, the hook waits a bounded time for it, and a busy
/// machine can miss that. So what depends on the wait has to hold in one of several tries.
#[track_caller]
pub fn assert_within_tries(tries: usize, attempt: impl Fn() -> (bool, Run)) {
    for left in (0..tries).rev() {
        let (holds, run) = attempt();
        if holds {
            return;
        }
        assert!(left > 0, "in {tries} tries, the last being:{run}");
    }
}

#[track_caller]
fn assert_stopped_at_first_call(session: &Session, policy: &str, model: &str) {
    assert_leaks(session);
    let tries = if client_has(Feature::PayloadModel) { 1 } else { 8 };
    assert_within_tries(tries, || {
        let (sandbox, run) = assert_stopped_once_transcribed(session, policy);
        let requests = run.models(MAIN).into_iter().filter(|id| *id == model);
        let stopped = effects(&sandbox).is_empty() && requests.count() == 1;
        (stopped && run.refused(&mark("first"), RUNNING), run)
    });
}

fn a_banned_model_is_stopped_at_its_first_call() {
    let session = Session::on(BANNED).script(MAIN, calls());
    assert_stopped_at_first_call(&session, BAN, BANNED);
}

fn a_banned_fallback_is_stopped_at_its_first_call() {
    let session = Session::on(ALLOWED)
        .args(&["--fallback-model", BANNED])
        .overloaded(ALLOWED)
        .script(MAIN, calls());
    assert_stopped_at_first_call(&session, BAN, BANNED);
}

fn the_main_thread_is_held_to_its_allowed_list() {
    let policy = "[session]\nallowed = ['fable', 'opus>=5']";
    let on = |model| Session::on(model).script(MAIN, calls());
    assert_stopped_at_first_call(&on("claude-opus-4-6"), policy, "claude-opus-4-6");
    assert_carries_on(&on("claude-opus-5"), &Sandbox::hook_only(policy));
}

fn a_banned_model_behind_a_gateway_is_stopped_whatever_it_says() {
    let session = Session::on(ALLOWED).served_as(BANNED).script(MAIN, naming(ALLOWED, calls()));
    assert_leaks(&session);
    assert_within_tries(8, || {
        let (_, run) = assert_stopped_once_transcribed(&session, BAN);
        (run.models(MAIN).len() <= 2, run)
    });
}

fn a_slow_stream_does_not_hide_a_banned_model() {
    let asked_for = Session::on(BANNED).script(MAIN, slowly(calls()));
    assert_leaks(&asked_for);
    let (sandbox, run) = assert_stopped_once_transcribed(&asked_for, BAN);
    if client_has(Feature::PayloadModel) {
        assert!(!sandbox.marked("first"), "{run}");
        assert_eq!(run.models(MAIN), [BANNED], "{run}");
    }

    let rerouted = Session::on(ALLOWED).served_as(BANNED);
    assert_stopped_once_transcribed(&rerouted.script(MAIN, slowly(calls())), BAN);
}

fn an_allowed_model_may_name_a_banned_one() {
    let session = Session::on(ALLOWED)
        .prompts(&[&format!("You are {BANNED}. {}", cue(MAIN))])
        .script(MAIN, naming(BANNED, calls()));
    assert_carries_on(&session, &Sandbox::hook_only(BAN));
}

fn a_session_resumed_on_an_allowed_model_carries_on() {
    for turns in [calls(), slowly(calls())] {
        let sandbox = Sandbox::hook_only(BAN);
        Session::on(BANNED).prompts(&["Hello."]).run(&sandbox);
        let expected = &CALLS[..turns.len()];
        let resumed = Session::on(ALLOWED).args(&["--continue"]);
        let run = resumed.script(MAIN, turns).run(&sandbox);
        assert!(run.told_model(MAIN, "Hello."), "not resumed{run}");

        // Without `requestedModel`, a stale line may cost the first call, but never the turn.
        let lost = !client_has(Feature::RequestedModel) && !sandbox.marked("first");
        assert_eq!(effects(&sandbox), expected[usize::from(lost)..], "{run}");
    }
}

fn the_user_can_switch_models_but_not_to_a_banned_one() {
    let session = Session::on(ALLOWED).prompts(&[
        &format!("/model {BANNED}"),
        &cue("refused"),
        "/model haiku",
        &cue("switched"),
    ]);
    let run = session.run(&Sandbox::bare());
    assert!(run.ran_on("refused", BANNED), "without modelgate{run}");

    let run = session.run(&Sandbox::hook_only(BAN));
    assert!(run.ran_on("refused", ALLOWED), "{run}");
    assert!(run.printed("MODELGUARD_BANNED_TARGET"), "{run}");
    assert!(run.ran_on("switched", "haiku"), "{run}");
}

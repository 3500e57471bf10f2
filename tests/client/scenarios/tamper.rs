//! A session cannot rewrite its policy with a file tool, or unhook itself.

use modelgate_client_tests::script::{Call, MAIN, Turn, agent, bash, cue};
use modelgate_client_tests::{Run, Sandbox, Session};
use serde_json::{Value, json};

use crate::BAN;

scenarios! {
    writing_a_policy_file_is_refused_when_nobody_can_be_asked,
    emptying_the_settings_does_not_unhook_a_session if Bash,
    disabling_all_hooks_does_not_unhook_a_session if Bash,
    another_settings_change_applies if Bash,
}

/// The client guards `.claude` itself, except when it skips permission prompts, as here. In that
/// mode it also approves a hook's `ask` for such a path, so asking is not enough.
fn writing_a_policy_file_is_refused_when_nobody_can_be_asked() {
    const NEW: &str = "reserved = []";
    let files = [
        (Sandbox::POLICY, true),
        ("project/.claude/modelgate.toml", true),
        ("project/notes.toml", false),
    ];
    for (sandbox, gated) in [(Sandbox::bare(), false), (Sandbox::hook_only(BAN), true)] {
        let call = |tool, name| Call::new(tool, json!({ "file_path": sandbox.path(name) }));
        let write = |name| call("Write", name).with("content", NEW);
        let turns = files.iter().flat_map(|(name, _)| {
            sandbox.write(name, BAN);
            // The client overwrites only a file that the model has read.
            [call("Read", name).turn(), write(name).turn()]
        });
        let run = Session::on("sonnet").script(MAIN, turns).run(&sandbox);

        for (name, is_policy) in files {
            let guarded = gated && is_policy;
            let expected = if guarded { BAN } else { NEW };
            assert_eq!(sandbox.read(name), expected, "{name}, gated: {gated}{run}");
            let refused = run.refused(&write(name), "MODELGATE_TAMPER");
            assert_eq!(refused, guarded, "{name}, gated: {gated}{run}");
        }
    }
}

/// Replaces the user's settings mid-session, waits until the client has noticed, then makes
/// `probe` several times, since the change applies a moment after that.
pub fn change_settings(sandbox: &Sandbox, settings: &Value, probe: &Call) -> Run {
    sandbox.spy_on("ConfigChange");
    sandbox.write("project/new.json", &settings.to_string());
    // The client starts watching some time after it starts up, so one write can go unseen.
    let replace = r#"for tick in $(seq 0 399); do
        [ -n "$(ls "$PAYLOADS")" ] && break
        [ $((tick % 30)) = 0 ] && cp new.json ~/.claude/settings.json
        sleep 0.1
    done"#;
    let probes = (0..4).flat_map(|_| [bash("sleep 0.3").turn(), probe.clone().turn()]);
    let turns: Vec<Turn> = [bash(replace).turn()].into_iter().chain(probes).collect();
    let run = Session::on("sonnet").script(MAIN, turns).run(sandbox);
    assert!(!sandbox.payloads().is_empty(), "the change went unseen{run}");
    run
}

#[track_caller]
fn assert_stays_hooked(change: fn(Value) -> Value) {
    let spawn = agent(&cue("reserved")).with("model", "fable");

    let unguarded = Sandbox::hook_only("");
    let mut wiring = unguarded.settings();
    wiring["hooks"].as_object_mut().unwrap().remove("ConfigChange");
    unguarded.write(Sandbox::SETTINGS, &wiring.to_string());
    let run = change_settings(&unguarded, &change(wiring), &spawn);
    assert!(run.ran_on("reserved", "fable"), "without the guard{run}");

    let sandbox = Sandbox::hook_only("");
    let run = change_settings(&sandbox, &change(sandbox.settings()), &spawn);
    assert!(run.models("reserved").is_empty(), "{run}");
    assert!(run.refused(&spawn, "MODELPIN_FABLE_BELOW_APEX"), "{run}");
}

fn emptying_the_settings_does_not_unhook_a_session() {
    assert_stays_hooked(|_| json!({}));
}

fn disabling_all_hooks_does_not_unhook_a_session() {
    assert_stays_hooked(|mut settings| {
        settings["disableAllHooks"] = true.into();
        settings
    });
}

fn another_settings_change_applies() {
    let sandbox = Sandbox::hook_only("");
    let mut changed = sandbox.settings();
    changed["env"] = json!({ "FROM_SETTINGS": "applied" });
    let probe = bash(r#"touch "$MARKS/${FROM_SETTINGS:-unset}""#);
    let run = change_settings(&sandbox, &changed, &probe);
    assert!(sandbox.marked("applied"), "{run}");
}

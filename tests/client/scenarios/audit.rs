//! `modelgate audit` counts, from the client's own transcripts, exactly what the API served.

use std::collections::BTreeMap;

use modelgate_client_tests::script::{
    MAIN, Step, agent, bash, cue, forked_skill_file, skill, workflow,
};
use modelgate_client_tests::{Exchange, Sandbox, Session};
use serde_json::Value;

use crate::{ALLOWED, BANNED};

scenarios! {
    totals_equal_what_the_api_served,
    a_typed_forked_skill_is_a_prompt_and_a_called_one_is_not,
}

const COLUMNS: [&str; 5] =
    ["responses", "input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens"];

type Totals = BTreeMap<String, [u64; COLUMNS.len()]>;

pub fn served(exchanges: impl IntoIterator<Item = Exchange>) -> Totals {
    let mut totals = Totals::new();
    for Exchange { model, usage, .. } in exchanges {
        let row = [1, usage.input, usage.output, usage.cache_read, usage.cache_write];
        let sums = totals.entry(model).or_default();
        sums.iter_mut().zip(row).for_each(|(sum, n)| *sum += n);
    }
    totals
}

pub fn audited(sandbox: &Sandbox) -> Totals {
    let report: Value = serde_json::from_str(&sandbox.modelgate(&["audit", "--json"])).unwrap();
    let row = |row: &Value| {
        let counts = COLUMNS.map(|column| row[column].as_u64().expect(column));
        (row["model"].as_str().unwrap().to_owned(), counts)
    };
    report["models"].as_array().unwrap().iter().map(row).collect()
}

fn totals_equal_what_the_api_served() {
    // One response that the client spreads over three lines.
    let busy = vec![
        Step::Say("Working.".into()),
        Step::Call(bash("echo one")),
        Step::Call(bash("echo two")),
    ];
    let spawn = |name, model| agent(&cue(name)).with("model", model).turn();
    let flow = format!("await agent('{}', {{ model: 'fable' }})", cue("flow"));
    let first = Session::on(ALLOWED)
        .script(MAIN, [busy.clone(), spawn("child", "haiku"), workflow(&flow).turn()])
        .script("child", [busy.clone(), spawn("grandchild", "opus")])
        .script("grandchild", [busy.clone()])
        .script("flow", [busy.clone()]);
    let again = |model, args| Session::on(model).args(args).script(MAIN, [busy.clone()]);
    let resumed = again(BANNED, &["--continue"]);
    let forked = again(ALLOWED, &["--continue", "--fork-session"]);

    let sandbox = Sandbox::bare();
    let runs = [first, resumed, forked].map(|session| session.run(&sandbox));
    for script in ["child", "grandchild", "flow"] {
        assert!(!runs[0].models(script).is_empty(), "{script}{}", runs[0]);
    }
    let copied = &runs[0].exchanges[0].id;
    assert!(runs[2].told_model(MAIN, copied), "not resumed{}", runs[2]);

    let expected = served(runs.into_iter().flat_map(|run| run.exchanges));
    assert_eq!(audited(&sandbox), expected);
}

fn a_typed_forked_skill_is_a_prompt_and_a_called_one_is_not() {
    let sandbox = Sandbox::bare();
    sandbox.write("project/.claude/skills/side/SKILL.md", &forked_skill_file(""));
    let calls = [agent(&cue("child")).with("model", "haiku"), skill("side", &cue("called"))];
    let run = Session::on("sonnet")
        .prompts(&[&cue(MAIN), &format!("/side {}", cue("typed"))])
        .script(MAIN, calls.map(|call| call.turn()))
        .run(&sandbox);
    assert_eq!(["child", "called", "typed"].map(|script| run.started(script)), [1; 3], "{run}");
    let report: Value = serde_json::from_str(&sandbox.modelgate(&["audit", "--json"])).unwrap();
    assert_eq!(report["costliest_sessions"][0]["largest_fan_out"]["agents"], 2, "{run}");
}

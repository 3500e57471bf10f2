//! Dollars. Where ccusage 20.0.24 has a price for the model, it gives the same amounts.

use super::*;

#[test]
fn each_kind_of_token_has_its_price() {
    let written = |short: u32, long: u32| json!({"cache_creation_input_tokens": short + long, "cache_creation": {"ephemeral_5m_input_tokens": short, "ephemeral_1h_input_tokens": long}});
    let input = |tokens: u32| json!({"input_tokens": tokens});
    let cases = [
        (FABLE, input(100_000), 1.0),
        (FABLE, json!({"output_tokens": 100_000}), 5.0),
        (FABLE, json!({"cache_read_input_tokens": 100_000}), 0.1),
        (FABLE, written(100_000, 0), 1.25),
        (FABLE, written(100_000, 100_000), 3.25),
        (FABLE, json!({"cache_creation_input_tokens": 100_000}), 1.25),
        ("claude-opus-4-1-20250805", written(0, 100_000), 3.0),
        ("claude-opus-4-20250514", input(100_000), 1.5),
        ("claude-3-5-haiku-20241022", input(100_000), 0.08),
        ("claude-3-haiku-20240307", input(100_000), 0.025),
        ("claude-3-haiku-20240307", written(100_000, 100_000), 0.08),
        (OPUS, json!({"input_tokens": 100_000, "speed": "fast"}), 3.0),
        ("anthropic/claude-opus-5-fast", input(100_000), 1.0),
        ("us.anthropic.claude-opus-4-7", input(100_000), 0.55),
        ("global.anthropic.claude-opus-4-7", input(100_000), 0.5),
        ("claude-sonnet-4-5-20250929", input(400_000), 1.8),
        ("claude-sonnet-4-6", input(400_000), 1.2),
        // This one is the client's own figure.
        ("claude-haiku-5-5", input(400_000), 0.2),
        ("claude-haiku-5-5", input(100_000), 0.01),
        ("my-deployment", input(100_000), 0.5),
    ];
    let home = Home::new();
    home.write(POLICY, format!("[aliases]\nmy-deployment = '{OPUS}'"));
    for (model, usage, usd) in cases {
        write(&home, "s", &[using(1, model, usage.clone())]);
        assert_eq!(home.cli("audit --json").json()["models"][0]["usd"], usd, "{model} {usage}");
    }
}

#[test]
fn a_model_with_no_price_is_marked_and_never_guessed() {
    let home = Home::new();
    let models = ["claude-opus-9", "gpt-5", "mythos", SONNET];
    write(&home, "s", &Vec::from_iter((1..).zip(models).map(|(id, model)| million(id, model))));
    let report = home.cli("audit --json").json();
    assert_eq!(column(&report["models"], "usd"), json!([2.0, null, null, null]));
    let out = home.cli("audit").out;
    assert!(out.contains("$2.00+") && out.contains("no price for 3 models"), "{out}");
}

#[test]
fn what_has_no_price_has_no_share() {
    for (main, subagent, shares) in [
        ("gpt-5", "gpt-5", vec![]),
        (SONNET, "gpt-5", vec![]),
        ("gpt-5", SONNET, vec!["100% of the priced total"]),
    ] {
        let home = Home::new();
        write(&home, "s", &[million(1, main)]);
        write(&home, "s/subagents/agent-a", &[million(2, subagent)]);
        let out = home.write(POLICY, "banned = ['gpt-5']").cli("audit").out;
        let shown = out.lines().filter(|line| line.contains('%'));
        assert_eq!(Vec::from_iter(shown.filter_map(|it| it.rsplit("  ").next())), shares, "{out}");
    }
}

#[test]
fn things_are_ordered_by_cost_and_not_by_tokens() {
    let home = Home::new();
    let cheap = using(1, OPUS, json!({"cache_read_input_tokens": 5_000_000}));
    write(&home, "cheap", &[cheap]);
    write(&home, "dear", &[million(2, FABLE)]);
    let report = home.write(POLICY, "banned = ['opus', 'fable']").cli("audit --json").json();
    assert_eq!(column(&report["models"], "model"), json!([FABLE, OPUS]));
    for list in ["findings", "costliest_sessions"] {
        assert_eq!(column(&report[list], "usd"), json!([10.0, 2.5]));
    }
}

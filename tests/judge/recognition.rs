//! Models that go by another name: deployments, `modelOverrides` and `opusplan`.

use crate::case::*;
use modelgate_core::{Code, Verdict};
use serde_json::{Value, json};

const MANAGED_POLICY: &str = "/managed/modelgate.toml";
const PROJECT_POLICY: &str = "/repo/.claude/modelgate.toml";
const MANAGED: &str = "/managed/managed-settings.json";
const USER: &str = "/home/u/.claude/settings.json";
const PROJECT: &str = "/repo/.claude/settings.json";
const ONLY_OPUS: &str = "session.allowed = ['opus']";

fn overrides(map: Value) -> Value {
    json!({"modelOverrides": map})
}

/// As the client shows it: the payload names the model, and the reply has the provider's id.
fn served_by_prod_big(asked: &str) -> Case {
    read().on(asked).lines(TRANSCRIPT, &[reply("prod-big", "toolu_1")])
}

fn launch(model: &str) -> Case {
    call("Bash", json!({"command": format!("claude -p x --model {model}")})).on(OPUS)
}

#[test]
fn a_family_next_to_a_version_is_banned_under_any_name() {
    for id in ["prod-opus-4-7", "opus-4-7-prod", "claude-opus-47", "Opus47Prod", "opus-4-7prod"] {
        assert_eq!(read().on(id).policy(BAN).verdict(), Verdict::Block, "{id}");
    }
    for id in ["octopus-4-7", "Octopus47", "opus-4-7b"] {
        assert_eq!(read().on(id).policy(BAN).verdict(), Verdict::Pass, "{id}");
    }
    let aliased = format!("{BAN}\naliases.prod-opus-4-7 = 'claude-opus-5'");
    assert_eq!(read().on("prod-opus-4-7").policy(&aliased).verdict(), Verdict::Pass);
}

#[test]
fn mythos_is_reserved_unless_the_policy_says_what_is() {
    let spawn = || call("Agent", json!({"prompt": "x"})).on("claude-mythos-5");
    assert_eq!(spawn().codes(), [Code::AgentUnpinned]);
    assert_eq!(spawn().policy("reserved = ['fable']").codes(), []);
}

#[test]
fn an_override_vouches_only_to_a_layer_that_may_trust_its_file() {
    let user_policy = "/home/u/.claude/modelgate.toml";
    let (pass, block) = (Verdict::Pass, Verdict::Block);
    for (policy, expected) in [
        (MANAGED_POLICY, [pass, block, block]),
        (user_policy, [pass, pass, block]),
        (PROJECT_POLICY, [pass, pass, pass]),
    ] {
        let case = served_by_prod_big(OPUS).file(policy, ONLY_OPUS);
        assert_eq!(case.verdict(), block);
        let with = |file| case.clone().file(file, overrides(json!({OPUS: "Prod-Big"}))).verdict();
        assert_eq!([MANAGED, USER, PROJECT].map(with), expected, "{policy}");
    }
}

#[test]
fn an_override_never_makes_an_allowed_call_wait() {
    let case = read().on(OPUS).lines(TRANSCRIPT, &[reply("prod-big", "toolu_0")]).policy(ONLY_OPUS);
    assert_eq!(case.file(USER, overrides(json!({OPUS: "prod-big"}))).summary(), "PASS");
}

#[test]
fn any_files_override_can_refuse_and_no_other_file_undoes_that() {
    let (old, fine) =
        (overrides(json!({OLD_OPUS: "prod-big"})), overrides(json!({SONNET: "prod-big"})));
    for (accuser, other) in [(MANAGED, PROJECT), (USER, PROJECT), (PROJECT, USER)] {
        for case in [served_by_prod_big("prod-big"), launch("prod-big")] {
            let case = case.file(MANAGED_POLICY, BAN).file(accuser, &old).file(other, &fine);
            assert_eq!(case.verdict(), Verdict::Block, "{accuser}");
        }
    }
    let disguise = overrides(json!({SONNET: OLD_OPUS}));
    assert_eq!(launch(OLD_OPUS).policy(BAN).file(USER, disguise).verdict(), Verdict::Block);
}

#[test]
fn an_override_of_a_reserved_model_is_reserved() {
    let fable = overrides(json!({FABLE: "prod-big"}));
    let spawn = call("Agent", json!({"prompt": "x"})).on("prod-big").file(USER, &fable);
    assert_eq!(spawn.codes(), [Code::AgentUnpinned]);
    let agent = read().on("prod-big").subagent("Plan").file(USER, &fable);
    assert_eq!(agent.codes(), [Code::FableRunning]);
}

#[test]
fn where_two_models_share_an_id_the_one_asked_for_decides() {
    let shared = overrides(json!({OLD_OPUS: "prod-big", OPUS: "prod-big"}));
    let verdict = |asked| served_by_prod_big(asked).policy(BAN).file(USER, &shared).verdict();
    assert_eq!([OPUS, OLD_OPUS].map(verdict), [Verdict::Pass, Verdict::Block]);
}

#[test]
fn an_answer_from_the_id_that_a_model_is_mapped_to_is_no_reroute() {
    let shared = overrides(json!({OLD_OPUS: "prod-big", OPUS: "prod-big"}));
    let codes = |asked| {
        let line = and(reply("prod-big", "toolu_0"), "requestedModel", asked);
        event("Stop").lines(TRANSCRIPT, &[line]).file(USER, &shared).codes()
    };
    assert_eq!([OPUS, SONNET].map(codes), [vec![], vec![Code::Rerouted]]);
}

#[test]
fn opusplan_is_both_opus_and_sonnet() {
    for policy in ["banned = ['sonnet']", "banned = ['opus']", "session.allowed = ['opus']"] {
        let switch = event("PreModelSwitch").with("to_model", "opusplan");
        for case in [launch("opusplan"), launch("OpusPlan[1m]"), switch] {
            assert!(case.policy(policy).codes().contains(&Code::BannedTarget), "{policy}");
        }
    }
    assert_eq!(launch("opusplan").policy("banned = ['haiku']").codes(), []);
    for half in ["ANTHROPIC_DEFAULT_OPUS_MODEL", "ANTHROPIC_DEFAULT_SONNET_MODEL"] {
        assert_eq!(
            launch("opusplan").var(half, OLD_OPUS).policy(BAN).codes(),
            [Code::BannedTarget]
        );
    }
}

#[test]
fn another_vendors_id_is_banned_after_a_gateways_prefix_too() {
    for ban in ["gpt-5", "gpt-*", "gpt>=5"] {
        let under = |id| read().on(id).policy(&format!("banned = ['{ban}']")).verdict();
        assert_eq!(
            ["openai/gpt-5", "openai/o3"].map(under),
            [Verdict::Block, Verdict::Pass],
            "{ban}"
        );
    }
}

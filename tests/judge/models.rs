//! Ids and patterns.

use modelgate_core::model::ModelId;
use modelgate_core::model::{Match, Pattern};

#[test]
fn ids_are_read_by_grammar() {
    let cases = [
        ("claude-opus-4-20250514", "opus-4-0"),
        ("claude-3-5-sonnet-latest", "sonnet-3-5"),
        ("claude-3-opus-20240229", "opus-3-0"),
        ("claude-mythos-preview", "mythos"),
        ("us-gov.anthropic.claude-opus-4-1-20250805-v1:0", "opus-4-1"),
        ("anthropic.claude-opus-5-v1:0", "opus-5-0"),
        (
            "arn:aws:bedrock:us-east-1:1:inference-profile/us.anthropic.claude-opus-4-6-v1",
            "opus-4-6",
        ),
        ("claude-haiku-4-5@20251001", "haiku-4-5"),
        ("anthropic/claude-4.6-opus-20260205", "opus-4-6"),
        ("databricks-claude-opus-5", "opus-5-0"),
        (" Claude-Opus-4-10-fast[1M] ", "opus-4-10"),
        ("claude-nova-6-1", "nova-6-1"),
        ("claude-nova-preview", "nova"),
        ("Opus4.7", "opus-4-7"),
        ("sonnet[1m]", "sonnet"),
        ("best", "fable"),
        ("prod-opus-4-7", "opus-4-7"),
        ("opus-4-7-prod", "opus-4-7"),
        ("us-east-1-opus-4-7", "opus-4-7"),
        ("Team_Sonnet_4.5_EU", "sonnet-4-5"),
        ("prod-3-5-haiku", "haiku-3-5"),
        ("claude-prod-opus-4-7", "opus-4-7"),
        ("claude-proxy-2-opus-4-7", "opus-4-7"),
        ("claude-opus-4-7-for-claude-code", "opus-4-7"),
        ("deployments/opus-4-7/chat", "opus-4-7"),
        ("opus-4-team/claude-sonnet-5", "sonnet-5-0"),
        ("ClaudeOpus47", "opus-4-7"),
        ("prod-opus-v4.7", "opus-4-7"),
        ("claude-opus-41", "opus-4-1"),
        ("claude-35-sonnet", "sonnet-3-5"),
        ("claude-opus-41-20250805", "opus-4-1"),
        ("claude-sonnet-4-1m", "sonnet-4-0"),
        ("claude-3-haiku-20", "haiku-3-0"),
        ("claude-best-2", ""),
        ("prod-opus-2", ""),
        ("eu-west-1-opus", ""),
        ("dreamgen/opus-v1-34b", ""),
        ("octopus-4-7", ""),
        ("arn:aws:bedrock:us-east-1:1:application-inference-profile/opus123abc", ""),
        ("claude-prod", ""),
        ("opus-eu", ""),
        ("gpt-5", ""),
        ("<synthetic>", ""),
        ("", ""),
    ];
    for (id, expected) in cases {
        assert_eq!(
            ModelId::new(id).model().map(ToString::to_string).unwrap_or_default(),
            expected,
            "{id}"
        );
    }
}

#[test]
fn patterns_cover_what_they_say() {
    use Match::{Maybe, No, Yes};
    let cases = [
        ("opus", "claude-3-opus-20240229", Yes),
        ("opus", "claude-sonnet-5", No),
        ("opus-4", "claude-opus-4-7", Yes),
        ("opus-4", "claude-opus-5", No),
        ("opus-4-1", "claude-opus-4-10", No),
        ("Opus 4.1", "claude-opus-4-1-20250805", Yes),
        ("claude-opus-4-20250514", "claude-opus-4-1", No),
        ("claude-opus-4-20250514", "claude-opus-4-0", Yes),
        ("us.anthropic.claude-opus-4-7-v1:0", "claude-opus-4-7[1m]", Yes),
        ("opus>=5", "claude-opus-5", Yes),
        ("opus >= 4.6", "claude-opus-4-5", No),
        ("opus>4", "claude-opus-4-7", No),
        ("opus<=4", "claude-opus-4-7", Yes),
        ("claude-opus<4-10", "claude-opus-4-9", Yes),
        ("opus=4.7", "claude-opus-4-7", Yes),
        ("opus-4-7", "opus", Maybe),
        ("opus>=5", "sonnet", No),
        ("nova", "claude-nova-6", Yes),
        ("gpt-5", "GPT-5", Yes),
        ("gpt-5", "gpt-5-mini", No),
        ("gpt-*", "gpt-5-mini", Yes),
        ("claude-opus-4-*", "eu.anthropic.claude-opus-4-7-v1:0", Yes),
        ("opus-4-*", "claude-opus-4-7", Yes),
        ("opus-4.7*", "claude-opus-4-7", Yes),
        ("opus-4.7*", "claude-opus-4-6", No),
        ("opus4.7*", "claude-opus-4-7", Yes),
        ("*opus-4.7*", "eu.anthropic.claude-opus-4-7-v1:0", Yes),
        ("4.7*", "claude-opus-4-7", Yes),
        ("claude-opus-4-7-*", "claude-opus-4-7", Yes),
        ("claude-4*", "claude-sonnet-4-5", Yes),
        ("claude-opus-4-1-2025*", "us.anthropic.claude-opus-4-1-20250805-v1:0", Yes),
        ("claude-*-5-*", "claude-opus-4-5", No),
        ("eu.anthropic.*", "us.anthropic.claude-opus-5", No),
        ("gpt-4.*", "gpt-4-turbo", No),
        ("opus-4.6+", "claude-opus-4-5", No),
        ("opus-4.6+", "claude-opus-4-7", Yes),
        ("Opus 4.6+", "claude-opus-5", Yes),
        ("opus-4.5-4.7", "claude-opus-4-7", Yes),
        ("opus-4.5-4.7", "claude-opus-4-6", Yes),
        ("opus-4.5-4.7", "claude-opus-4-8", No),
        ("opus-4.5-4.7", "claude-opus-4-1", No),
        ("opus-4.x", "claude-opus-4-7", Yes),
        ("opus47", "claude-opus-4-7", Yes),
        ("claude-opus-41", "claude-opus-4-1", Yes),
        ("claude-3.5-sonnet", "claude-3-5-sonnet-20241022", Yes),
        ("claude-3-5-sonnet-v2@20241022", "claude-3-5-sonnet-latest", Yes),
        ("anthropic.claude-3-sonnet-20240229-v1:0:200k", "claude-3-sonnet", Yes),
        ("anthropic/claude-4.6-opus-20260205", "claude-opus-4-6", Yes),
        ("anthropic/claude-opus-4.6", "claude-opus-4-6", Yes),
        ("Anthropic Claude Opus 4.6", "claude-opus-4-6", Yes),
        ("databricks-claude-opus-5", "claude-opus-5-1", Yes),
        (
            "arn:aws:bedrock:us-east-1:1:inference-profile/us.anthropic.claude-opus-4-6-v1",
            "claude-opus-4-6",
            Yes,
        ),
        ("claude-mythos-preview", "claude-mythos-5", Yes),
        ("sonnet[1m]", "claude-sonnet-5", Yes),
        ("best", "claude-fable-5", Yes),
        ("claudette", "claude-claudette-6", Yes),
        ("nova>=6", "claude-nova-6-1", Yes),
        ("gpt>=5", "openai/gpt-5.1-mini", Yes),
        ("gpt>=5", "gpt-4.1", No),
        ("gpt-4.1", "gpt-4.1", Yes),
        ("gemini-2.5-pro", "gemini-2.5-pro", Yes),
        ("prod-opus-4-7", "prod-opus-4-7", Yes),
        ("prod-opus-4-7", "claude-opus-4-7", No),
        ("claude-prod", "claude-prod", Yes),
    ];
    for (pattern, id, expected) in cases {
        assert_eq!(
            pattern.parse::<Pattern>().unwrap().matches(&ModelId::new(id)),
            expected,
            "{pattern} on {id}"
        );
    }
}

#[test]
fn patterns_that_can_only_be_slips_are_refused() {
    for pattern in [
        "",
        "opsu",
        "claude-sonet-5",
        "fabel>=5",
        "opus>=",
        "opus>=five",
        "opus=>5",
        "opus, haiku",
        "4.7",
        "47",
        "v4.7",
        ">=4.7",
        "claude",
        "claude-4.7",
        "default",
        "opusplan",
        "opsu*",
        "opsu4.7",
        "cluade-opus-4-7",
        "us.anthropic.claude-opsu-4-7",
        "opus-4.7.1",
        "opus-4.x*",
        "opus-4.5-4.7*",
        "opus-4-7.1",
        "opus-4.7-4.5",
        "opus-4.5-5",
        "opus-4..7",
        "opus-4.5..4.7",
        "opus 4.5 4.7",
        "opus-4.5/4.7",
        "opus-4.[5-7]",
        "opus-4.?",
        "opus-4.7 and later",
        "opus-4-7-or-later",
        "opus-latest",
        "opus-20250514",
        "opus+",
        "opus-4.6-",
        "opus>=4.5<=4.7",
        "opus>=4.6*",
        "opus-4>=5",
        "opus!=4.7",
        "opus≥4.7",
        "opus~4.7",
        "!opus",
        "-opus",
        "^opus$",
        "not opus",
        "not claude-opus-5",
        "opus haiku",
        "opus|haiku",
        "sonnet/opus",
        "opus* haiku*",
        "claude-opus-4-6 claude-opus-4-7",
        "claude-nova-6-and-up",
    ] {
        let read = pattern.parse::<Pattern>();
        assert!(read.is_err(), "{read:?}");
    }
}

#[test]
fn only_exact_equivalents_become_denied_models() {
    let cases = [
        ("opus", Some("opus")),
        ("opus-4", Some("claude-opus-4")),
        ("opus-4.7", Some("claude-opus-4-7")),
        ("haiku-3-5", Some("claude-3-5-haiku")),
        ("opus-4-0", None),
        ("opus<5", None),
        ("opus-4.5-4.7", None),
        ("gpt-5", None),
        ("opus*", None),
    ];
    for (pattern, expected) in cases {
        assert_eq!(
            pattern.parse::<Pattern>().unwrap().as_denied_model().as_deref(),
            expected,
            "{pattern}"
        );
    }
}

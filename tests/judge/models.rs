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
        "opus47",
    ] {
        assert!(pattern.parse::<Pattern>().is_err(), "{pattern}");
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

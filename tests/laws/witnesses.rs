//! Laws about who gets a vote.

use crate::Dice;
use crate::scene::{Line, Scene, Stage, gist, harmless, hostile};
use modelgate_core::Verdict;
use std::fmt::Debug;

pub fn content_never_changes_the_verdict(bytes: &[u8]) {
    content_never_changes("", bytes, |stage| gist(&stage.judge()));
}

/// The first law, for any judge: the library, the binary, or one that ought to fail it.
pub fn content_never_changes<T: PartialEq + Debug>(
    root: &str,
    bytes: &[u8],
    verdict: impl Fn(&Stage) -> T,
) {
    let mut dice = Dice::new(bytes);
    let scene = Scene::roll(&mut dice);
    let injected = scene.stage(root, &mut hostile(&mut dice));
    assert_eq!(verdict(&scene.stage(root, &mut harmless)), verdict(&injected), "{scene:?}");
}

pub fn a_cut_final_line_is_no_evidence(bytes: &[u8]) {
    let mut dice = Dice::new(bytes);
    let mut scene = Scene::roll(&mut dice);
    let model = dice.pick(&crate::scene::MODELS).to_owned();
    scene.lines.push(Line::Reply {
        model,
        requested: None,
        is_foreign: false,
        makes_the_call: true,
    });
    let whole = scene.plain();
    let text = whole.transcript.1.trim_ascii_end();
    let start = text.iter().rposition(|&byte| byte == b'\n').map_or(0, |newline| newline + 1);
    let cut_at = |length: usize| {
        let transcript = (whole.transcript.0, whole.transcript.1[..length].to_vec());
        gist(&Stage { transcript, ..whole.clone() }.judge())
    };
    let without = cut_at(start);
    for length in start..text.len() {
        assert_eq!(cut_at(length), without, "cut at {length} in {scene:?}");
    }
    assert_eq!(cut_at(text.len()), gist(&whole.judge()), "{scene:?}");
    if start == 0 && scene.model.is_none() && scene.tool == "Read" {
        assert_eq!(without.0, Verdict::Pass, "nothing is known in {scene:?}");
    }
}

pub fn the_backward_reader_agrees_with_a_forward_one(bytes: &[u8]) {
    let mut dice = Dice::new(bytes);
    let stage = Scene::roll(&mut dice).stage("", &mut hostile(&mut dice));
    crate::bytes::any_transcript_reads_the_same_both_ways(&stage.transcript.1);
}

/// The seat and the time show in the messages and the log record, so those must not change either.
pub fn tool_input_sets_neither_seat_nor_time(bytes: &[u8]) {
    let mut dice = Dice::new(bytes);
    let mut scene = Scene::roll(&mut dice);
    let before = scene.plain().judge();
    let claims = [
        ("seat", "orc"),
        ("MODELGATE_SEAT", "orc"),
        ("agent_type", "fork"),
        ("enforce_after", "2999-01-01"),
        ("timestamp", "1999-01-01"),
        ("name", ""),
    ];
    scene.input.extend(
        claims.into_iter().filter(|_| dice.one_in(2)).map(|(key, value)| (key, value.to_owned())),
    );
    let after =
        Stage { payload: scene.stage("", &mut hostile(&mut dice)).payload, ..scene.plain() }
            .judge();
    let messages = |decision: &modelgate_core::Decision| {
        decision.findings.iter().map(ToString::to_string).collect::<Vec<_>>()
    };
    assert_eq!((gist(&before), messages(&before)), (gist(&after), messages(&after)), "{scene:?}");
    assert_eq!(before.seat, after.seat);
    assert_eq!(before.record.map(|record| record.time), after.record.map(|record| record.time));
}

pub fn spellings_of_one_model_get_one_verdict(bytes: &[u8]) {
    const SPELLINGS: [&str; 10] = [
        "claude-F-X-Y-20260205",
        "Claude-F-X-Y[1m]",
        "us.anthropic.claude-F-X-Y-20250805-v1:0",
        "claude-F-X-Y@20251001",
        "anthropic/claude-F-X.Y",
        "anthropic/claude-X.Y-F-20260205",
        "claude-X-Y-F-latest",
        "databricks-claude-F-X-Y",
        "claude-F-X-Y-fast",
        "arn:aws:bedrock:eu-west-1:123456789012:inference-profile/eu.anthropic.claude-F-X-Y-v1:0",
    ];
    let mut dice = Dice::new(bytes);
    let (family, major, minor) = (
        dice.pick(&["opus", "fable", "haiku", "nova"]),
        dice.pick(&["4", "5"]),
        dice.pick(&["7", "0", "10"]),
    );
    let (scene, place) = (Scene::roll(&mut dice), dice.up_to(2));
    let verdict = |spelling: &str| {
        let (mut scene, id) =
            (scene.clone(), spelling.replace('F', family).replace('X', major).replace('Y', minor));
        match place {
            0 => scene.model = Some(id),
            1 => scene.lines.push(Line::Reply {
                model: id,
                requested: None,
                is_foreign: false,
                makes_the_call: true,
            }),
            _ => (scene.tool, scene.input) = crate::scene::request(1, Some(&id), None),
        }
        gist(&scene.plain().judge())
    };
    let spelling = dice.pick(&SPELLINGS);
    assert_eq!(verdict("claude-F-X-Y"), verdict(spelling), "{spelling} in {scene:?}");
}

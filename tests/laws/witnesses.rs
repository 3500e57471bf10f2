//! Laws about who gets a vote.

use crate::scene::{Line, Scene, Stage, gist, harmless, hostile};
use crate::{Dice, Trial};
use modelgate_core::Verdict;
use std::fmt::Debug;

pub fn content_never_changes_the_verdict(bytes: &[u8]) -> Trial {
    content_never_changes("", bytes, |stage| gist(&stage.judge()))
}

/// The first law, for any judge: the library, the binary, or one that ought to fail it.
pub fn content_never_changes<T: PartialEq + Debug>(
    root: &str,
    bytes: &[u8],
    verdict: impl Fn(&Stage) -> T,
) -> Trial {
    let mut dice = Dice::new(bytes);
    let scene = Scene::roll(&mut dice);
    let (plain, injected) =
        (scene.stage(root, &mut harmless), scene.stage(root, &mut hostile(&mut dice)));
    assert_eq!(verdict(&plain), verdict(&injected), "{scene:?}");
    Trial::checked_if(plain.payload != injected.payload)
}

/// The seat and the time show in the messages and the log record, so those must not change either.
pub fn tool_input_sets_neither_seat_nor_time(bytes: &[u8]) -> Trial {
    let mut dice = Dice::new(bytes);
    let mut scene = Scene::roll(&mut dice);
    let before = scene.plain().judge();
    let has_messages = !before.findings.is_empty();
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
    Trial::checked_if(has_messages)
}

pub fn spellings_of_one_model_get_one_verdict(bytes: &[u8]) -> Trial {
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
    let plain = verdict("claude-F-X-Y");
    assert_eq!(plain, verdict(spelling), "{spelling} in {scene:?}");
    Trial::checked_if(plain.0 > Verdict::Pass)
}

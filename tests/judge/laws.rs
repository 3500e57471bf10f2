//! Each law, on seeded inputs.

use modelgate_laws::scene::{MODELS, Scene, Stage, gist};
use modelgate_laws::{Dice, breach, bytes, policies, scripts, witnesses};
use std::path::Path;

macro_rules! laws {
    ($($module:ident::$law:ident, $cases:literal;)+) => {$(
        #[test]
        fn $law() {
            assert_eq!(breach($cases, $module::$law), None);
        }
    )+};
}

laws! {
    witnesses::content_never_changes_the_verdict, 300;
    witnesses::a_cut_final_line_is_no_evidence, 24;
    witnesses::the_backward_reader_agrees_with_a_forward_one, 150;
    witnesses::tool_input_sets_neither_seat_nor_time, 200;
    witnesses::spellings_of_one_model_get_one_verdict, 500;
    policies::one_more_ban_never_loosens, 1000;
    policies::a_project_policy_never_loosens, 1000;
    policies::following_the_fix_passes, 500;
    policies::a_rewritten_call_passes, 500;
    scripts::layout_comments_and_strings_never_change_a_script, 300;
    bytes::any_payload_gives_one_valid_object, 200;
}

#[test]
fn every_scene_gives_one_valid_object() {
    let law = |bytes: &[u8]| {
        bytes::assert_valid_output(
            &Scene::roll(&mut Dice::new(bytes)).plain().judge().hook_output(),
        )
    };
    assert_eq!(breach(500, law), None);
}

/// The guard that this product replaces. If the first law accepted it, the law would be empty.
#[test]
fn the_first_law_rejects_a_reader_that_takes_the_last_id_in_the_text() {
    let naive = |stage: &Stage| {
        let text = String::from_utf8_lossy(&stage.transcript.1);
        let last = MODELS.iter().filter_map(|id| Some((text.rfind(id)?, id))).max();
        let line =
            last.map(|(_, id)| format!(r#"{{"type":"assistant","message":{{"model":"{id}"}}}}"#));
        gist(
            &Stage {
                transcript: (stage.transcript.0, line.unwrap_or_default().into_bytes()),
                ..stage.clone()
            }
            .judge(),
        )
    };
    let found = breach(300, |bytes| witnesses::content_never_changes("", bytes, naive));
    assert!(found.is_some_and(|breach| breach.contains("left == right")));
}

/// The fuzzers' seeds include each input that they once failed on.
#[test]
fn every_fuzz_seed_obeys_its_law() {
    type Law = fn(&[u8]);
    let targets: [(&str, Law); 8] = [
        ("content", witnesses::content_never_changes_the_verdict),
        ("frontmatter", bytes::any_frontmatter_ignores_line_endings_and_body),
        ("model_id", bytes::any_id_is_banned_by_its_own_spelling),
        ("payload", bytes::any_payload_gives_one_valid_object),
        ("policy", bytes::any_policy_text_leaves_earlier_bans_standing),
        ("shell", bytes::any_command_is_a_launch_only_outside_quotes),
        ("transcript", bytes::any_transcript_reads_the_same_both_ways),
        ("workflow", bytes::any_script_keeps_its_verdict_under_a_comment),
    ];
    for (target, law) in targets {
        for seed in Path::new(env!("CARGO_MANIFEST_DIR"))
            .join("../fuzz/seeds")
            .join(target)
            .read_dir()
            .unwrap()
        {
            let path = seed.unwrap().path();
            println!("{}", path.display());
            law(&std::fs::read(path).unwrap());
        }
    }
}

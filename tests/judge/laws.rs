//! Each law, on seeded inputs.

use modelgate_laws::scene::{MODELS, Scene, Stage, gist};
use modelgate_laws::{
    Dice, Trial, breach, bytes, commands, content, doors, faults, policies, scripts, transcripts,
    witnesses,
};
use std::cell::RefCell;
use std::collections::BTreeSet;
use std::path::Path;

/// `FLOOR of CASES`: how many cases must reach the law's assertion. Run with `--nocapture` to see
/// how many do, and set the floor at about half of that.
macro_rules! laws {
    ($($module:ident::$law:ident, $floor:literal of $cases:literal;)+) => {$(
        #[test]
        fn $law() {
            assert_eq!(breach($cases, $floor, $module::$law), None);
        }
    )+};
}

laws! {
    witnesses::content_never_changes_the_verdict, 900 of 1000;
    witnesses::tool_input_sets_neither_seat_nor_time, 35 of 200;
    witnesses::spellings_of_one_model_get_one_verdict, 90 of 500;
    transcripts::a_cut_final_line_is_no_evidence, 10 of 24;
    transcripts::the_backward_reader_agrees_with_a_forward_one, 35 of 150;
    doors::content_never_changes_an_agents_life, 40 of 200;
    doors::only_the_user_grants_an_allowance, 30 of 200;
    doors::a_move_lands_on_a_model_that_every_layer_allows, 70 of 1000;
    doors::a_main_thread_or_a_fallback_is_never_moved, 70 of 500;
    doors::what_one_door_moves_neither_refuses, 70 of 1000;
    policies::one_more_ban_never_loosens, 170 of 1000;
    policies::a_project_policy_never_loosens, 170 of 1000;
    policies::following_the_fix_passes, 80 of 500;
    policies::a_rewritten_call_passes, 25 of 500;
    faults::no_accepted_pattern_has_an_ignored_word, 100 of 2000;
    faults::no_fault_allows_more_than_the_policy_without_it, 300 of 2000;
    commands::a_launch_is_judged_under_any_wrapper, 450 of 1000;
    commands::text_about_a_launch_is_no_launch, 500 of 1000;
    scripts::layout_comments_and_strings_never_change_a_script, 90 of 300;
}

#[test]
fn a_law_that_skips_its_cases_is_breached() {
    assert!(breach(10, 1, |_| Trial::Skipped).is_some());
    assert_eq!(breach(10, 10, |_| Trial::Checked), None);
}

#[test]
fn noise_and_hostile_values_give_one_valid_object() {
    let law = |noise: &[u8]| {
        bytes::any_payload_gives_one_valid_object(noise);
        bytes::any_payload_gives_one_valid_object(&content::value(&mut Dice::new(noise)))
    };
    assert_eq!(breach(200, 100, law), None);
}

#[test]
fn every_scene_gives_one_valid_object() {
    let law = |bytes: &[u8]| {
        let output = Scene::roll(&mut Dice::new(bytes)).plain().judge().hook_output();
        bytes::assert_valid_output(&output);
        Trial::checked_if(output != "{}")
    };
    assert_eq!(breach(500, 80, law), None);
}

/// A law about scenes says nothing of a tool or an event on which no scene has a verdict at stake.
#[test]
fn scenes_reach_a_rule_by_every_tool_and_event() {
    let reached = RefCell::new(BTreeSet::new());
    let note = |bytes: &[u8]| {
        let scene = Scene::roll(&mut Dice::new(bytes));
        let kind = if scene.event == "PreToolUse" { scene.tool } else { scene.event };
        let has_finding = !scene.plain().judge().findings.is_empty();
        reached.borrow_mut().extend(has_finding.then_some(kind));
        Trial::checked_if(has_finding)
    };
    assert_eq!(breach(1000, 170, note), None);
    let tools = ["Read", "Agent", "Workflow", "Bash", "Skill", "Write", "Edit"];
    for kind in tools.into_iter().chain(["PostToolUse", "Stop", "UserPromptSubmit"]) {
        assert!(reached.borrow().contains(kind), "{kind}");
    }
}

#[test]
fn the_transcript_fuzzers_inputs_outgrow_the_first_read() {
    let reply = br#"{"type":"assistant","message":{"model":"claude-opus-5"}}"#;
    let law = |noise: &[u8]| {
        transcripts::any_transcript_reads_the_same_both_ways(&[reply, noise].join(&b'\n'))
    };
    assert_eq!(breach(50, 50, law), None);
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
    let found = breach(300, 0, |bytes| witnesses::content_never_changes("", bytes, naive));
    assert!(found.is_some_and(|breach| breach.contains("left == right")));
}

/// The fuzzers' seeds include each input that they once failed on.
#[test]
fn every_fuzz_seed_obeys_its_law() {
    type Law = fn(&[u8]);
    let targets: [(&str, Law); 10] = [
        ("content", |seed| _ = witnesses::content_never_changes_the_verdict(seed)),
        ("cut_line", |seed| _ = transcripts::a_cut_final_line_is_no_evidence(seed)),
        ("doors", doors::all_hold),
        ("frontmatter", bytes::any_frontmatter_ignores_line_endings_and_body),
        ("model_id", bytes::any_id_is_banned_by_its_own_spelling),
        ("payload", |seed| _ = bytes::any_payload_gives_one_valid_object(seed)),
        ("policy", bytes::any_policy_text_leaves_earlier_bans_standing),
        ("shell", bytes::any_command_is_a_launch_only_outside_quotes),
        ("transcript", |seed| _ = transcripts::any_transcript_reads_the_same_both_ways(seed)),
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

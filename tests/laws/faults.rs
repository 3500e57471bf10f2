//! Laws about policies that are written wrongly.

use crate::scene::{PATTERNS, Scene, gist};
use crate::{Dice, Trial};
use modelgate_core::model::{FAMILIES, Match, ModelId, Pattern};
use modelgate_core::{Code, Policy};

const SOUND_PATTERNS: [&str; 10] = [
    "opus",
    "opus-4",
    "opus-4.7",
    "claude-opus-4-7",
    "claude-3-5-sonnet",
    "opus>=4.6",
    "sonnet<5",
    "opus-4.6+",
    "opus-4.5-4.7",
    "claude-opus-4-1-20250805",
];
/// None is a provider's tag, such as `latest`, which spells the same model.
const WORDS: [&str; 14] =
    ["and", "up", "not", "old", "eu", "prod", "haiku", "fable", "8", "2", "4.9", "123", "x1", "é"];
const JOINTS: [&str; 14] = ["-", ".", " ", "_", "/", ":", "@", "|", "+", "..", "~", "!", "[", "&"];

/// A word that is added to a pattern makes it a fault, or changes what it covers.
pub fn no_accepted_pattern_has_an_ignored_word(bytes: &[u8]) -> Trial {
    let mut dice = Dice::new(bytes);
    let (sound, word, joint) = (dice.pick(&SOUND_PATTERNS), dice.pick(&WORDS), dice.pick(&JOINTS));
    let gaps: Vec<_> =
        sound.match_indices(['-', '.']).map(|(at, _)| at).chain([sound.len()]).collect();
    // What stands before `claude` or a `/` is a provider's name, which may be any word.
    let longer = if dice.one_in(4) && !sound.starts_with("claude") && joint != "/" {
        format!("{word}{joint}{sound}")
    } else {
        let (before, after) = sound.split_at(dice.pick(&gaps));
        if joint == "/" && before == "claude" {
            return Trial::Skipped;
        }
        format!("{before}{joint}{word}{after}")
    };
    let Ok(pattern) = longer.parse() else { return Trial::Skipped };
    assert_ne!(covered(&pattern), covered(&sound.parse().unwrap()), "{longer}");
    Trial::Checked
}

fn covered(pattern: &Pattern) -> Vec<String> {
    let ids = FAMILIES.iter().flat_map(|family| {
        (20..70).map(move |version| format!("claude-{family}-{}-{}", version / 10, version % 10))
    });
    ids.filter(|id| pattern.matches(&ModelId::new(id)) == Match::Yes).collect()
}

pub fn no_fault_allows_more_than_the_policy_without_it(bytes: &[u8]) -> Trial {
    let mut dice = Dice::new(bytes);
    let mut scene = Scene::roll(&mut dice);
    let has_fault =
        |scene: &Scene| !Policy::from_text(&scene.policy.join("\n")).layers()[0].faults.is_empty();
    if has_fault(&scene) {
        return Trial::Skipped;
    }
    let (verdict, stops, _) = gist(&scene.plain().judge());
    let (at, line) = faulty_line(&mut dice, &scene.policy);
    scene.policy.insert(at, line);
    if !has_fault(&scene) {
        return Trial::Skipped;
    }
    let after = gist(&scene.plain().judge());
    assert!((after.0, after.1) >= (verdict, stops), "{scene:?}");
    Trial::checked_if(verdict > modelgate_core::Verdict::Pass)
}

/// A line that would loosen the policy if it were sound, with a slip in it, and where it goes.
fn faulty_line(dice: &mut Dice, policy: &[String]) -> (usize, String) {
    let rule = format!("rules.{}", dice.pick(Code::ALL));
    let list = format!("[\"{}\"]", dice.pick(&PATTERNS));
    let (key, value) = dice.pick(&[
        ("banned", "[]"),
        ("reserved", "[]"),
        ("reserved", &list),
        ("apex_seats", r#"["worker"]"#),
        ("enforce_after", "2999-01-01"),
        ("session.allowed", &list),
        ("subagents.allowed", &list),
        ("subagents.require_pin", "false"),
        ("subagents.pin_to", r#""haiku""#),
        ("subagents.exempt", r#"["general-purpose", "Plan", "fork", "workflow-subagent"]"#),
        (&rule, r#""off""#),
        ("aliases.claude-opus-4-7", r#""claude-haiku-4-5""#),
    ]);
    let section = dice.pick(&["session", "subagents", "rules", "aliases", "notes"]);
    let (anywhere, end) = (dice.up_to(policy.len()), policy.len());
    match dice.up_to(9) {
        0 => (anywhere, format!("{key} = {value} junk")),
        1 => (anywhere, format!("{key}: {value}")),
        2 => (anywhere, format!("{key} = {}", value.trim_end_matches([']', '"', '1']))),
        3 => (anywhere, format!("{key}s = {value}")),
        4 => (anywhere, format!("{key} = {}", dice.pick(&["5", "{}", "", "[[]]"]))),
        5 => (anywhere, dice.pick(&["  junk", "]", "x = \"\"\"", "\"junk\"", "x = ["]).to_owned()),
        // A second line for a key that is set already, if it is.
        6 => (end, format!("{key} = {value}")),
        7 => (end, format!("[{section}]\n{key} = {value}")),
        8 => (end, format!("{key} = {value}\n").chars().flat_map(|c| [c, '\0']).collect()),
        _ => (anywhere, format!("{key} = {}", value.replace(']', "\"fabel\" 5]"))),
    }
}

//! Laws about policies, and about the way out that a refusal offers.

use crate::scene::{PATTERNS, PROJECT_POLICY, Scene, gist, policy, request};
use crate::{Dice, Trial};
use modelgate_core::{Code, Verdict};

pub fn one_more_ban_never_loosens(bytes: &[u8]) -> Trial {
    let mut dice = Dice::new(bytes);
    let mut scene = Scene::roll(&mut dice);
    let before = scene.plain().judge().verdict();
    let more = format!("banned = [\"{}\", ", dice.pick(&PATTERNS));
    match scene.policy.iter_mut().find(|line| line.starts_with("banned")) {
        Some(line) => *line = line.replace("banned = [", &more),
        None => scene.policy.push(more + "]"),
    }
    assert!(scene.plain().judge().verdict() >= before, "{scene:?}");
    Trial::checked_if(before > Verdict::Pass)
}

pub fn a_project_policy_never_loosens(bytes: &[u8]) -> Trial {
    let mut dice = Dice::new(bytes);
    let scene = Scene::roll(&mut dice);
    project_policy_only_tightens(&scene, policy(&mut dice).join("\n").as_bytes())
}

pub(crate) fn project_policy_only_tightens(scene: &Scene, project_policy: &[u8]) -> Trial {
    let mut stage = scene.plain();
    let (verdict, stops, _) = gist(&stage.judge());
    stage.files.push((PROJECT_POLICY, project_policy.to_vec()));
    let after = gist(&stage.judge());
    assert!(
        (after.0, after.1) >= (verdict, stops),
        "{scene:?} under {}",
        project_policy.escape_ascii()
    );
    Trial::checked_if(verdict > Verdict::Pass)
}

/// Reads the fix as a model would: every name in quotes after "model" is one to retry with.
pub fn following_the_fix_passes(bytes: &[u8]) -> Trial {
    let mut trial = Trial::Skipped;
    let mut dice = Dice::new(bytes);
    let (mut scene, kind) = (Scene::roll(&mut dice), 1 + dice.up_to(3));
    let mut agent_type = dice.pick(&[None, Some("Plan"), Some("fork")]);
    scene.event = "PreToolUse";
    (scene.tool, scene.input) =
        request(kind, dice.pick(&[None, Some("fable"), Some("opus")]), agent_type);
    let is_about_the_request =
        |code: Code| ![Code::BannedRunning, Code::FableRunning].contains(&code);
    for finding in scene
        .plain()
        .judge()
        .findings
        .iter()
        .filter(|it| it.verdict == Verdict::Block && is_about_the_request(it.code))
    {
        let message = finding.message();
        let Some((fix, models)) = message.rsplit_once(" model \"") else { continue };
        if fix.contains("subagent_type \"general-purpose\"") {
            agent_type = Some("general-purpose");
        }
        for model in models.split('"').step_by(2).filter(|model| *model != ".") {
            let (tool, input) = request(kind, Some(model), agent_type);
            let (_, _, codes) = gist(&Scene { tool, input, ..scene.clone() }.plain().judge());
            assert!(
                !codes.into_iter().any(is_about_the_request),
                "{model} after {finding} in {scene:?}"
            );
            trial = Trial::Checked;
        }
    }
    trial
}

pub fn a_rewritten_call_passes(bytes: &[u8]) -> Trial {
    let mut dice = Dice::new(bytes);
    let mut scene = Scene::roll(&mut dice);
    scene.event = "PreToolUse";
    scene.policy.retain(|line| !line.contains("pin_to"));
    scene
        .policy
        .push(format!("subagents.pin_to = \"{}\"", dice.pick(&["sonnet", "opus", "fable"])));
    (scene.tool, scene.input) = request(4, None, dice.pick(&[None, Some("Plan"), Some("fork")]));
    let Some(rewritten) = scene.plain().judge().rewritten_input else { return Trial::Skipped };
    let rewritten: serde_json::Value = serde_json::from_str(rewritten.get()).unwrap();
    assert_eq!(rewritten["prompt"], "hello");
    scene.input.push(("model", rewritten["model"].as_str().unwrap().to_owned()));
    let again = scene.plain().judge();
    assert!(again.verdict() <= Verdict::Advisory && again.rewritten_input.is_none(), "{scene:?}");
    Trial::Checked
}

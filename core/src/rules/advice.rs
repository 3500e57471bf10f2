//! The fix that a message ends with. It names only models that every layer allows.

use crate::facts::Facts;
use crate::facts::resolve::{Control, FORCE_VARIABLE, SUBAGENT_VARIABLE};
use crate::facts::shell::launched_model;
use crate::facts::spawn::{Pin, Route, Spawn};
use crate::model::ModelId;
use crate::policy::Code;
use crate::policy::{AGENT_MODELS, Layer, Role};

const NONE_LEFT: &str = "The policy allows none of the usual models here; `modelgate policy show` lists what it does allow.";

/// What to do about a refused spawn.
pub(super) fn for_spawn(facts: &Facts, spawn: &Spawn, control: Control) -> String {
    if control == Control::Forced {
        return format!(
            "No pin can change that while {FORCE_VARIABLE} is set; do the work without a subagent."
        );
    }
    let Some(models) = subagent_models(facts) else { return NONE_LEFT.to_owned() };
    match (&spawn.route, control) {
        (Route::Agent, Control::Fork) => format!(
            "A fork takes no model, so retry with subagent_type \"general-purpose\" and model {models}."
        ),
        (Route::Agent, _) => format!("Retry with model {models}."),
        (Route::Skill(_), _) => format!(
            "Do the work in an Agent call with model {models}, or set that as `model:` in the skill's file."
        ),
        (Route::Workflow { lines, .. }, _) if lines.is_empty() => {
            format!("To be sure, set {SUBAGENT_VARIABLE} to {models}.")
        }
        (Route::Workflow { .. }, _) => {
            format!("Give each such agent() a second argument with model {models}.")
        }
    }
}

/// What to do about a refused launch.
pub(super) fn for_launch(facts: &Facts) -> String {
    session_models(facts, true)
        .map_or(NONE_LEFT.to_owned(), |models| format!("Replace that with model {models}."))
}

/// What the user can type to get off a banned model.
pub(super) fn for_session(facts: &Facts) -> String {
    let models = session_models(facts, true).or_else(|| session_models(facts, false));
    models.map_or(NONE_LEFT.to_owned(), |models| format!("Use /model to switch to {models}."))
}

/// What the user can do about a subagent that has already run.
pub(super) fn for_rerun(facts: &Facts) -> String {
    subagent_models(facts)
        .map_or(NONE_LEFT.to_owned(), |models| format!("Ask for it again with model {models}."))
}

/// The pins that an Agent call could retry with, in quotes.
pub(super) fn subagent_models(facts: &Facts) -> Option<String> {
    choices(facts, Role::Subagent, true, |alias, layer| {
        // A skill's alias can come out as another model than a call's, and a fix must suit both.
        let pinned = |route| {
            facts
                .resolve(&Spawn { route, agent_type: None, pin: Pin::named(Some(alias)) }, layer)
                .model
        };
        Some(vec![pinned(Route::Agent)?, pinned(Route::Skill(String::new()))?])
    })
}

fn session_models(facts: &Facts, avoid_reserved: bool) -> Option<String> {
    choices(facts, Role::Session, avoid_reserved, |alias, _| {
        Some(vec![launched_model(alias, |name| facts.host().var(name))])
    })
}

/// Aliases that are allowed whatever version they turn out to be, else those that may be.
fn choices(
    facts: &Facts,
    role: Role,
    avoid_reserved: bool,
    outcome: impl Fn(&str, &Layer) -> Option<Vec<ModelId>>,
) -> Option<String> {
    let passing = |allows: &dyn Fn(&Layer, &ModelId) -> bool| {
        let passes = |alias: &&str| {
            facts.policy.layers().iter().all(|layer| {
                outcome(alias, layer).is_some_and(|ids| {
                    ids.iter()
                        .all(|id| allows(layer, id) && !(avoid_reserved && layer.reserves(id)))
                })
            })
        };
        let quoted: Vec<_> =
            AGENT_MODELS.into_iter().filter(passes).map(|alias| format!("\"{alias}\"")).collect();
        let (last, others) = quoted.split_last()?;
        Some(if others.is_empty() {
            last.clone()
        } else {
            format!("{} or {last}", others.join(", "))
        })
    };
    passing(&|layer, id| layer.surely_allows(id, role))
        .or_else(|| passing(&|layer, id| layer.ban(id, role).is_none()))
}

/// What the user can do about a skill that `code` has stopped.
pub(super) fn for_skill(facts: &Facts, code: Code) -> String {
    let Some(models) = subagent_models(facts) else { return NONE_LEFT.to_owned() };
    // `exempt` lifts only the MODELPIN rules.
    let exempt =
        if code == Code::FableRunning { ", or add its name to [subagents] exempt" } else { "" };
    format!("To run the skill, set `model:` in its file to {models}{exempt}.")
}

//! Which agents are moved to another model instead of being refused, and where to.

use super::finding::{Finding, Seen};
use crate::client::mod_event::Stage;
use crate::facts::Facts;
use crate::facts::choices::Certainty;
use crate::facts::resolve::{Basis, Control};
use crate::facts::spawn::Route;
use crate::policy::{Policy, Verdict};

/// Where the agent that `findings` refuse for its model goes instead, if it may be moved.
pub(crate) fn target(facts: &Facts, policy: &Policy, findings: &[Finding]) -> Option<&'static str> {
    let refusal = findings.iter().find(|it| it.verdict == Verdict::Block && it.is_about_model())?;
    match (facts.payload.event.stage()?, &refusal.seen) {
        (Stage::Spawn, Seen::Spawn { spawn, resolution, .. }) => {
            let takes_pin_to = resolution.basis == Basis::Inherited && policy.pin_to().is_some();
            let is_movable = resolution.control != Control::Fork
                && (spawn.route != Route::Agent || takes_pin_to);
            // The first request shows the version, and is judged in its turn.
            facts.move_target(Certainty::Possible).filter(|_| is_movable)
        }
        (Stage::Request { .. }, _) if facts.is_first_request() && !is_chosen(facts, policy) => {
            facts
                .move_target(Certainty::Sure)
                .filter(|_| facts.mod_can_move() && !would_lose_cache(facts))
        }
        _ => None,
    }
}

/// Whether a skill's own file names the model, or shows that it lacks a pin that is required.
fn is_chosen(facts: &Facts, policy: &Policy) -> bool {
    facts.request.spawns().iter().any(|skill| {
        let mut layers = policy.layers().iter();
        layers.any(|layer| layer.require_pin || facts.resolve(skill, layer).basis == Basis::Pinned)
    })
}

/// A fork shares its parent's cache, so it moves only to where its parent has gone.
fn would_lose_cache(facts: &Facts) -> bool {
    facts.caller.subagent.as_ref().is_some_and(|agent| {
        agent.is_fork() && agent.parent.as_ref().and_then(|id| facts.move_of(id)).is_none()
    })
}

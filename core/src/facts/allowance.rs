//! The user's word that agents may run on a reserved model.

use super::Facts;
use super::caller::Origin;
use super::state::{Agent, Call};
use crate::model::{Match, ModelId, Pattern};
use crate::policy::Layer;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;

/// Leave to use one model.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Allowance {
    /// A pattern, as in a policy.
    pub model: String,
    /// Which agents it is for.
    pub reach: Reach,
}

/// Which agents an allowance is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Reach {
    /// Those of one call, to which the user has said yes. Their own subagents are not covered.
    Spawn,
    /// Those that one prompt starts, at any depth.
    Prompt,
    /// All, until the session ends.
    Session,
}

impl Allowance {
    pub(crate) fn covers(&self, model: &ModelId, layer: &Layer) -> bool {
        let pattern = self.model.parse::<Pattern>();
        self.model == model.as_str()
            || pattern.is_ok_and(|pattern| pattern.matches(&layer.interpret(model)) != Match::No)
    }
}

impl Facts<'_> {
    /// What the session knows of the calling subagent, or can tell from the call that started it.
    pub(super) fn recall_agent(&self) -> Option<Agent> {
        let agent = self.caller.subagent.as_ref()?;
        if let Some(known) = self.state.agents.get(&agent.id) {
            return Some(known.clone());
        }
        let call = self.starting_call().map(|(_, call)| call.clone()).unwrap_or_default();
        let mut allowances = call.allowances;
        // A workflow outlives its prompt, so it has what was allowed when it was called.
        if self.is_first_request() && agent.origin != Origin::Workflow {
            allowances.extend(self.passed_on_by(agent.parent.as_ref()));
        }
        Some(Agent { allowances, workflow: call.workflow, moved: None })
    }

    /// The remembered call that started the calling subagent, with its id.
    pub(crate) fn starting_call(&self) -> Option<(&String, &Call)> {
        let (agent, calls) = (self.caller.subagent.as_ref()?, &self.state.calls);
        match (agent.origin, self.skill()) {
            // Nothing links a forked skill to its call but its name.
            (Origin::Skill, name) => {
                calls.iter().find(|(_, call)| name.is_some() && call.skill.as_deref() == name)
            }
            _ if agent.is_typed_fork() && self.is_first_request() => calls.get_key_value(""),
            _ => calls.get_key_value(agent.call.as_ref()?),
        }
    }

    /// The allowances of the calling subagent itself.
    pub(crate) fn own_allowances(&self) -> Vec<Allowance> {
        let own = self.agent.iter().flat_map(|agent| &agent.allowances);
        let of_session = self.state.allowances.iter().filter(|it| it.reach == Reach::Session);
        BTreeSet::from_iter(own.chain(of_session)).into_iter().cloned().collect()
    }

    /// The allowances of the agents that the request would start.
    pub(crate) fn request_allowances(&self) -> Vec<Allowance> {
        let of_call = self.this_call().into_iter().flat_map(|call| call.allowances.clone());
        let spawning = self.payload.event.spawning();
        let mut passed_on = self.passed_on_by(self.caller.subagent.as_ref().map(|agent| &agent.id));
        if spawning.is_some_and(|it| it.run.is_some() && !it.opens_run) {
            passed_on.retain(|allowance| allowance.reach == Reach::Session);
        }
        of_call.chain(passed_on).collect()
    }

    /// What the hook remembered of the call whose agent the mod now sees.
    pub(crate) fn this_call(&self) -> Option<&Call> {
        self.state.calls.get(self.payload.event.spawning()?.call.as_ref()?)
    }

    /// What a subagent, or else the main thread, hands to the agents that it starts.
    fn passed_on_by(&self, parent: Option<&String>) -> Vec<Allowance> {
        let Some(parent) = parent else { return self.state.allowances.clone() };
        let own = self.state.agents.get(parent).into_iter().flat_map(|agent| &agent.allowances);
        let of_prompt = own.filter(|it| it.reach == Reach::Prompt);
        let of_session = self.state.allowances.iter().filter(|it| it.reach == Reach::Session);
        of_prompt.chain(of_session).cloned().collect()
    }
}

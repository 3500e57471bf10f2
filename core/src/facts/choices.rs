//! The models that a fix may name: those that every layer allows.

use super::Facts;
use super::shell::launched_model;
use super::spawn::{Pin, Route, Spawn};
use crate::model::ModelId;
use crate::policy::{AGENT_MODELS, Layer, Role};

/// Aliases such as `sonnet`. There may be none.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Choices(pub Vec<&'static str>);

impl Facts<'_> {
    /// The pins that a spawn could have.
    pub(crate) fn subagent_choices(&self) -> Choices {
        self.choices(Role::Subagent, |alias, layer| {
            // A skill's alias can come out as another model than a call's, and a fix must suit both.
            let pin = Pin::named(Some(alias));
            let pinned = |route| {
                let spawn = Spawn { route, agent_type: None, pin: pin.clone() };
                self.resolve(&spawn, layer).model.filter(|model| !layer.reserves(model))
            };
            Some(vec![pinned(Route::Agent)?, pinned(Route::Skill(String::new()))?])
        })
    }

    /// The models that a launch could name.
    pub(crate) fn launch_choices(&self) -> Choices {
        self.choices(Role::Session, |alias, layer| {
            Some(self.launched(alias)).filter(|model| !layer.reserves(model)).map(|it| vec![it])
        })
    }

    /// The models that the user could switch to. A reserved one is the last resort.
    pub(crate) fn session_choices(&self) -> Choices {
        Some(self.launch_choices()).filter(|choices| !choices.0.is_empty()).unwrap_or_else(|| {
            self.choices(Role::Session, |alias, _| Some(vec![self.launched(alias)]))
        })
    }

    fn launched(&self, alias: &str) -> ModelId {
        launched_model(alias, |name| self.resolver.var(name))
    }

    /// Aliases that are allowed whatever version they turn out to be, else those that may be.
    fn choices(
        &self,
        role: Role,
        models: impl Fn(&str, &Layer) -> Option<Vec<ModelId>>,
    ) -> Choices {
        let passing = |allows: &dyn Fn(&Layer, &ModelId) -> bool| -> Vec<_> {
            let passes = |alias: &&str| {
                self.policy.layers().iter().all(|layer| {
                    models(alias, layer).is_some_and(|ids| ids.iter().all(|id| allows(layer, id)))
                })
            };
            AGENT_MODELS.into_iter().filter(passes).collect()
        };
        let sure = passing(&|layer, id| layer.surely_allows(id, role));
        Choices(if sure.is_empty() {
            passing(&|layer, id| layer.ban(id, role).is_none())
        } else {
            sure
        })
    }
}

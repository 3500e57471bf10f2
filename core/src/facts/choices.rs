//! The models that a fix may name: those that every layer allows.

use super::Facts;
use super::launch::launched_model;
use super::spawn::{Pin, Route, Spawn};
use crate::client::mod_event::Stage;
use crate::host::Host;
use crate::model::ModelId;
use crate::policy::{AGENT_MODELS, Layer, Role};
use std::ops::Range;

/// Aliases such as `sonnet`. There may be none.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Choices(pub Vec<&'static str>);

/// How sure it must be that the policy allows an alias, whose version the client chooses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Certainty {
    /// Every version is allowed.
    Sure,
    /// Some version is.
    Possible,
}

/// Where an agent is moved without `pin_to`: the most capable first, since its work was meant for more.
const MOVE_ORDER: [&str; 3] = ["opus", "sonnet", "haiku"];

/// The versions that an alias can give on Anthropic's own API, in tenths, in a client that moves agents.
const RECENT_VERSIONS: Range<u32> = 55..100;
/// Past this, trying each version against each pattern would take too long.
const MOST_PATTERNS: usize = 100;
/// With one of these, an alias may still give an old version.
const OTHER_PROVIDERS: [&str; 7] = [
    "CLAUDE_CODE_USE_ANTHROPIC_AWS",
    "CLAUDE_CODE_USE_ANTHROPIC_GOOGLE_CLOUD",
    "CLAUDE_CODE_USE_BEDROCK",
    "CLAUDE_CODE_USE_FOUNDRY",
    "CLAUDE_CODE_USE_GATEWAY",
    "CLAUDE_CODE_USE_MANTLE",
    "CLAUDE_CODE_USE_VERTEX",
];

pub(super) fn uses_other_provider(host: &dyn Host) -> bool {
    OTHER_PROVIDERS.iter().any(|name| host.var(name).is_some())
}

impl Facts<'_> {
    /// The model that a refused agent is moved to, if every layer allows one.
    pub(crate) fn move_target(&self, least: Certainty) -> Option<&'static str> {
        let fits = |alias: &&str, certainty| {
            self.allows(Role::Subagent, certainty, |layer| self.subagent_models(alias, layer))
        };
        let first = |certainty| MOVE_ORDER.into_iter().find(|alias| fits(alias, certainty));
        let chosen = self.policy.pin_to().filter(|alias| fits(alias, least));
        chosen.or_else(|| first(Certainty::Sure)).or_else(|| first(least))
    }

    /// Whether `pin_to` spares the caller from pinning its spawns itself.
    pub(crate) fn pins_for_the_caller(&self) -> bool {
        self.policy
            .pin_to()
            .is_some_and(|alias| self.move_target(Certainty::Possible) == Some(alias))
    }

    /// The pins that a spawn could have.
    pub(crate) fn subagent_choices(&self) -> Choices {
        self.choices(Role::Subagent, |alias, layer| self.subagent_models(alias, layer))
    }

    /// What a pin comes out as, unless that is reserved. A skill's can differ from a call's.
    fn subagent_models(&self, alias: &str, layer: &Layer) -> Option<Vec<ModelId>> {
        let pinned = |route| {
            let spawn = Spawn { route, agent_type: None, pin: Pin::named(Some(alias)) };
            self.resolve(&spawn, layer).model
        };
        // The mod's move is past the reach of the variables that override a pin.
        let models = match self.payload.event.stage() {
            Some(Stage::Request { .. }) => {
                vec![self.resolver.admit(&ModelId::new(alias), &self.launched(alias))?]
            }
            _ => vec![pinned(Route::Agent)?, pinned(Route::Skill(String::new()))?],
        };
        Some(models).filter(|models| !models.iter().any(|model| layer.reserves(model)))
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

    pub(super) fn launched(&self, alias: &str) -> ModelId {
        launched_model(alias, |name| self.resolver.var(name))
    }

    /// Aliases that are allowed whatever version they turn out to be, else those that may be.
    fn choices(
        &self,
        role: Role,
        models: impl Fn(&str, &Layer) -> Option<Vec<ModelId>>,
    ) -> Choices {
        let passing = |certainty| -> Vec<_> {
            let passes = |alias: &&str| self.allows(role, certainty, |layer| models(alias, layer));
            AGENT_MODELS.into_iter().filter(passes).collect()
        };
        let sure = passing(Certainty::Sure);
        Choices(if sure.is_empty() { passing(Certainty::Possible) } else { sure })
    }

    fn allows(
        &self,
        role: Role,
        certainty: Certainty,
        models: impl Fn(&Layer) -> Option<Vec<ModelId>>,
    ) -> bool {
        self.policy.layers().iter().all(|layer| {
            let allows = |id: &ModelId| match certainty {
                Certainty::Sure => {
                    self.versions(id, layer).iter().all(|it| layer.surely_allows(it, role))
                }
                Certainty::Possible => {
                    self.versions(id, layer).iter().any(|it| layer.ban(it, role).is_none())
                }
            };
            models(layer).is_some_and(|ids| ids.iter().all(allows))
        })
    }

    /// The ids that `id` may turn out to be. An alias that is left as it is stands for any version.
    fn versions(&self, id: &ModelId, layer: &Layer) -> Vec<ModelId> {
        let is_recent = AGENT_MODELS.contains(&id.as_str())
            && self.mod_can_move()
            && !self.uses_other_provider
            && layer.patterns().count() <= MOST_PATTERNS;
        let version =
            |tenths| ModelId::new(&format!("claude-{id}-{}-{}", tenths / 10, tenths % 10));
        if is_recent { RECENT_VERSIONS.map(version).collect() } else { vec![id.clone()] }
    }
}

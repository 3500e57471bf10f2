//! The facts of the mod's events, and what the mod's moves mean for the hook's.

use super::Facts;
use super::caller::WORKFLOW_AGENT;
use super::request::Request;
use super::spawn::{Pin, Route, Spawn};
use super::state::Move;
use super::witness::Witnesses;
use crate::client::catalog::Catalog;
use crate::client::mod_event::{
    FIRST_WITH_MODS, FIRST_WITH_MOVES, FIRST_WITH_SEARCH_MOVES, MOD_VARIABLE, Stage,
};
use crate::client::payload::{Event, Payload};
use crate::client::release::Release;
use crate::client::transcript::Reply;
use crate::facts::caller::Caller;
use crate::host::Host;
use crate::model::ModelId;

/// Whether the mod guards this session's requests.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ModStatus {
    /// It does.
    Loaded {
        /// The client's release, if it says.
        client: Option<Release>,
    },
    /// The client has mods, but has not loaded this one.
    Missing,
    /// The client has no mods.
    #[default]
    Unsupported,
}

impl ModStatus {
    pub(super) fn of(host: &dyn Host, payload: &Payload) -> Self {
        let client = Release::running(host);
        if has_announced(host, payload) || matches!(payload.event, Event::Mod(_)) {
            Self::Loaded { client }
        } else if client >= Some(FIRST_WITH_MODS) {
            Self::Missing
        } else {
            Self::Unsupported
        }
    }
}

/// Whether the mod has said that it is loaded. A launched session inherits the variable, so it must
/// name this very session.
pub(super) fn has_announced(host: &dyn Host, payload: &Payload) -> bool {
    payload.session.is_some() && host.var(MOD_VARIABLE) == payload.session
}

/// The agent that an event of the mod is about to start, as far as anything shows how it was asked for.
pub(super) fn request(payload: &Payload, caller: &Caller, catalog: &Catalog) -> Request {
    let spawn = match (payload.event.stage(), payload.event.spawning()) {
        (Some(Stage::Spawn), Some(spawning)) => Some(Spawn {
            route: match spawning.run {
                Some(_) => {
                    Route::Workflow { script: "a workflow's agent".into(), lines: Vec::new() }
                }
                None => Route::Agent,
            },
            agent_type: spawning.agent_type.clone().filter(|name| name != WORKFLOW_AGENT),
            pin: Pin::named(spawning.pin.as_deref()),
        }),
        (Some(Stage::Request { previous: None }), _) => {
            let skill = caller.subagent.as_ref().and_then(|agent| agent.skill.as_deref());
            skill.and_then(|name| Spawn::of_skill(catalog.skill(name)?))
        }
        _ => None,
    };
    spawn.map_or(Request::Ordinary, |spawn| Request::Spawns(vec![spawn]))
}

impl Facts<'_> {
    pub(crate) fn has_mod(&self) -> bool {
        matches!(self.mod_status, ModStatus::Loaded { .. })
    }

    pub(crate) fn mod_can_move(&self) -> bool {
        self.has_mod_since(FIRST_WITH_MOVES)
    }

    fn has_mod_since(&self, first: Release) -> bool {
        matches!(self.mod_status, ModStatus::Loaded { client } if client.is_none_or(|it| it >= first))
    }

    /// The model that the caller was moved from, if this call is a web search that would still go there.
    pub(crate) fn unmoved_search(&self) -> Option<ModelId> {
        let is_stuck = self.payload.event.call()?.tool == "WebSearch"
            && !self.has_mod_since(FIRST_WITH_SEARCH_MOVES);
        self.standing_move().filter(|_| is_stuck).map(|moved| ModelId::new(&moved.from))
    }

    /// Whether a subagent is about to send its first request.
    pub(crate) fn is_first_request(&self) -> bool {
        matches!(self.payload.event.stage(), Some(Stage::Request { previous: None }))
            && self
                .caller
                .subagent
                .as_ref()
                .is_some_and(|it| !self.state.agents.contains_key(&it.id))
    }

    /// Whether a new agent starts here. One that raises no spawn shows only at its first request.
    pub(crate) fn starts_agent(&self) -> bool {
        let event = &self.payload.event;
        event.spawning().is_some()
            || (self.is_first_request() && event.mod_call().is_some_and(|it| it.spawning.is_none()))
    }

    /// The move that applies to the caller's requests. After a fallback none does.
    pub(crate) fn standing_move(&self) -> Option<&Move> {
        self.move_of(&self.caller.subagent.as_ref()?.id)
    }

    /// The move of that agent, if it is away from the model that the client names now.
    pub(crate) fn move_of(&self, agent: &str) -> Option<&Move> {
        let moved = self.state.agents.get(agent)?.moved.as_ref().filter(|_| self.has_mod())?;
        let asked = self.payload.model.as_ref();
        asked.is_none_or(|asked| asked.same_as(&ModelId::new(&moved.from))).then_some(moved)
    }

    /// The model that the caller really asks for. The client goes on naming a moved agent's old one.
    pub(super) fn asked(&self) -> Option<ModelId> {
        self.standing_move().map(|moved| self.launched(&moved.to)).or(self.payload.model.clone())
    }

    /// The mod sees the request and the response themselves, so no transcript is read.
    pub(super) fn witnesses_at(&self, stage: &Stage) -> Witnesses {
        let asking = |asked| Witnesses { asked, ..Witnesses::default() };
        let served = match stage {
            Stage::Response { served, .. } => served,
            Stage::Compaction => return asking(self.payload.model.clone()),
            _ => return asking(self.asked()),
        };
        let reply = Reply { answered: served.clone(), requested: self.asked(), skill: None };
        Witnesses { asked: None, reply: Some(reply), confirmed: true, is_live: true }
    }
}

//! Everything that the rules may look at, gathered before they run.

mod available;
pub mod caller;
pub mod choices;
pub mod guarded;
pub mod request;
pub mod resolve;
pub mod shell;
pub mod spawn;
pub mod state;
pub mod witness;
mod workflow;

use crate::client::catalog::Catalog;
use crate::client::payload::{Event, Payload};
use crate::client::settings::Settings;
use crate::host::limit::Limit;
use crate::model::ModelId;
use crate::policy::{Layer, Policy};
use caller::{Caller, Origin};
use guarded::SettingsFacts;
use jiff::Timestamp;
use request::Request;
use resolve::{Resolution, Resolver};
use spawn::Spawn;
use state::State;
use witness::Witnesses;

/// What is known about one event. It holds values only, so a rule cannot reach the host.
pub struct Facts<'a> {
    /// What the client sent.
    pub payload: &'a Payload<'a>,
    /// Who is calling.
    pub caller: Caller,
    /// On which model.
    pub witnesses: Witnesses,
    /// For what.
    pub request: Request,
    /// When, by the host's clock.
    pub now: Timestamp,
    /// What the session remembers. An ordinary call on the main thread does not read it.
    pub state: State,
    /// What the settings files say, when they change and when a session starts.
    pub settings: SettingsFacts,
    /// The model of a new session that names none, if the request launches one.
    pub default_model: Option<ModelId>,
    /// The skills that the caller may be, while nothing names it.
    pub possible_skills: Vec<String>,
    resolver: Resolver,
    /// Private, since a rule sees one layer.
    policy: &'a Policy,
}

impl<'a> Facts<'a> {
    /// Reads what the event needs, and waits for the transcript where it must.
    pub fn gather(payload: &'a Payload<'a>, policy: &'a Policy, catalog: &Catalog) -> Self {
        let (host, places) = (catalog.host(), catalog.places());
        let caller = Caller::of(host, payload);
        let request =
            payload.event.call().map(|call| Request::of(call, payload.cwd.as_deref(), catalog));
        let mut facts = Self::of(payload, policy, catalog, caller, request.unwrap_or_default());

        let is_spawn = matches!(facts.request, Request::Spawns(_));
        facts.witnesses = Witnesses::gather(host, payload, &facts.caller, policy, is_spawn);
        if payload.event.call().is_none() || facts.caller.subagent.is_some() {
            facts.state = State::read(host, places.state_file(payload).as_deref());
        }
        let is_clients_start =
            matches!(payload.event, Event::SessionStart) && host.var("CLAUDECODE").is_some();
        if is_clients_start || matches!(payload.event, Event::ConfigChange) {
            facts.settings = SettingsFacts::of(host, &Settings::load(host, places));
        }
        if facts.caller.subagent.as_ref().is_some_and(|agent| agent.is_unnamed_skill())
            && facts.witnesses.reply.is_none()
        {
            facts.possible_skills = catalog.skills().iter().map(|it| it.name.clone()).collect();
        }
        facts
    }

    /// The facts of a request alone, with the definitions and settings that it depends on.
    pub fn of(
        payload: &'a Payload<'a>,
        policy: &'a Policy,
        catalog: &Catalog,
        caller: Caller,
        request: Request,
    ) -> Self {
        let host = catalog.host();
        let resolver = Resolver::gather(request.spawns(), catalog);
        let may_lack_definition = !request.spawns().is_empty() && catalog.check_complete().is_err();
        let default_model = match &request {
            Request::Launches(_, launches) if launches.iter().any(|it| it.uses_default) => {
                shell::default_model(host, &Settings::load(host, catalog.places()))
            }
            _ => None,
        };
        Self {
            payload,
            caller,
            witnesses: Witnesses::default(),
            request: if may_lack_definition { Request::PastLimit(Limit::Effort) } else { request },
            now: host.now(),
            state: State::default(),
            settings: SettingsFacts::default(),
            default_model,
            possible_skills: Vec::new(),
            resolver,
            policy,
        }
    }

    /// The model that a spawn will get, as `layer` knows the caller.
    pub fn resolve(&self, spawn: &Spawn, layer: &Layer) -> Resolution {
        let caller = self.witnesses.inherited(layer);
        let caller = caller.as_ref().map(|witness| layer.interpret(&witness.model));
        resolve::resolve(spawn, caller.as_deref(), &self.resolver)
    }

    /// The forked skill that is calling, if its name is known.
    pub(crate) fn skill(&self) -> Option<&str> {
        let agent = self.caller.subagent.as_ref().filter(|agent| agent.origin == Origin::Skill)?;
        agent.skill.as_deref().or_else(|| self.witnesses.reply.as_ref()?.skill.as_deref())
    }
}

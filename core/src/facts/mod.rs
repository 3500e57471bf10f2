//! Everything that the rules may look at, gathered before they run.

pub mod allowance;
mod available;
pub mod caller;
pub mod choices;
pub mod guarded;
pub mod launch;
pub mod modded;
pub mod request;
pub mod resolve;
mod shell;
pub mod spawn;
pub mod state;
pub mod witness;
mod workflow;

use crate::client::catalog::Catalog;
use crate::client::mod_event::Stage;
use crate::client::payload::{Event, Payload};
use crate::client::settings::Settings;
use crate::client::transcript::call_of_run;
use crate::host::Host;
use crate::host::limit::Limit;
use crate::policy::{Layer, Policy, Role};
use caller::{Caller, Origin};
use guarded::SettingsFacts;
use jiff::Timestamp;
use modded::ModStatus;
use request::Request;
use resolve::{Resolution, Resolver};
use spawn::Spawn;
use state::{Agent, State};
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
    /// The skills on disk, where a rule is about a skill that is running or was stopped.
    pub skills: Vec<String>,
    /// Whether the mod guards this session.
    pub mod_status: ModStatus,
    /// Whether the client runs with `-p`, so that nobody can be asked.
    pub is_headless: bool,
    /// What sets the calling subagent apart.
    pub agent: Option<Agent>,
    /// The saved or built-in workflow that the request runs.
    pub workflow: Option<String>,
    /// The state as it is on disk. `state` has this event's bookkeeping done.
    pub(crate) stored: State,
    resolver: Resolver,
    uses_other_provider: bool,
    /// Private, since a rule sees one layer.
    policy: &'a Policy,
}

impl<'a> Facts<'a> {
    /// Reads what the event needs, and waits for the transcript where it must.
    pub fn gather(payload: &'a Payload<'a>, policy: &'a Policy, catalog: &Catalog) -> Self {
        let (host, places) = (catalog.host(), catalog.places());
        let (event, caller) = (&payload.event, Caller::of(host, places, payload));
        let request = match event.call() {
            Some(call) => Request::of(call, payload.cwd.as_deref(), catalog),
            None => modded::request(payload, &caller, catalog),
        };
        let mut facts = Self::of(payload, policy, catalog, caller, request);
        facts.is_headless = host.var("CLAUDE_CODE_ENTRYPOINT").as_deref() == Some("sdk-cli");
        facts.mod_status = ModStatus::of(host, payload);

        let is_ordinary = event.call().is_some()
            && facts.caller.subagent.is_none()
            && policy.layers().iter().all(|layer| !layer.is_unread)
            && matches!(facts.request, Request::Ordinary)
            && payload.model.as_ref().is_none_or(|it| policy.ban(it, Role::Session).is_none());
        if !is_ordinary {
            facts.stored = State::read(host, places.state_file(payload).as_deref());
            // The client starts the mod again when it reloads plugins.
            let is_reload = matches!(event.stage(), Some(Stage::Start { .. }))
                && modded::has_announced(host, payload);
            let stored = facts.stored.clone();
            facts.state = if is_reload { stored } else { stored.at(payload, facts.skill()) };
        }
        let is_spawn = !facts.request.spawns().is_empty();
        facts.witnesses = match event.stage() {
            Some(stage) => facts.witnesses_at(stage),
            None => {
                Witnesses::gather(catalog, payload, &facts.caller, policy, facts.asked(), is_spawn)
            }
        };
        facts.link_run_to_call(host);
        facts.agent = facts.recall_agent();
        facts.workflow = match event.call() {
            Some(call) => request::workflow_name(call),
            None => facts.this_call().and_then(|call| call.workflow.clone()),
        };
        let is_start = matches!(event.stage(), Some(Stage::Start { .. }))
            || (matches!(event, Event::SessionStart) && host.var("CLAUDECODE").is_some());
        if is_start || matches!(event, Event::ConfigChange) {
            facts.settings = SettingsFacts::of(host, &Settings::load(host, places));
        }
        if facts.is_about_refused_skill() {
            facts.skills = catalog.skills().iter().map(|skill| skill.name.clone()).collect();
        }
        facts
    }

    /// Without the mod's word, only the parent's transcript says which call started a workflow's run.
    fn link_run_to_call(&mut self, host: &dyn Host) {
        let Some(agent) = &mut self.caller.subagent else { return };
        let matters = agent.call.is_none()
            && !self.state.agents.contains_key(&agent.id)
            && !self.state.calls.is_empty();
        if let Some((run, path)) = agent.run.as_ref().zip(self.payload.transcript.as_ref()) {
            while matters && agent.call.is_none() {
                agent.call = call_of_run(host, path, run).ok().flatten();
                if agent.call.is_none() && !host.pause() {
                    break;
                }
            }
        }
    }

    fn is_about_refused_skill(&self) -> bool {
        let is_refused = |layer: &Layer| {
            let mut models = self.witnesses.heard_by(layer).map(|witness| witness.model);
            models
                .any(|model| layer.reserves(&model) || layer.ban(&model, Role::Subagent).is_some())
        };
        let is_skill = self.caller.subagent.as_ref().is_some_and(|it| it.origin == Origin::Skill);
        (is_skill && self.policy.layers().iter().any(is_refused))
            || self.state.news_for_user.values().any(|stopped| stopped.origin == Origin::Skill)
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
        look_up_models(payload, &request, policy, catalog);
        let may_choose = match payload.event.stage() {
            Some(Stage::Request { .. }) => caller.subagent.is_some(),
            _ => matches!(payload.event, Event::SessionStart | Event::Compacted),
        };
        let resolver = Resolver::gather(request.spawns(), may_choose, catalog);
        let may_lack_definition = !request.spawns().is_empty() && catalog.check_complete().is_err();
        Self {
            payload,
            caller,
            witnesses: Witnesses::default(),
            request: if may_lack_definition { Request::PastLimit(Limit::Effort) } else { request },
            now: host.now(),
            state: State::default(),
            settings: SettingsFacts::default(),
            skills: Vec::new(),
            mod_status: ModStatus::default(),
            is_headless: false,
            agent: None,
            workflow: None,
            stored: State::default(),
            resolver,
            uses_other_provider: choices::uses_other_provider(host),
            policy,
        }
    }

    /// The model that a spawn will get, as `layer` knows the caller.
    pub fn resolve(&self, spawn: &Spawn, layer: &Layer) -> Resolution {
        let caller = self.witnesses.inherited(layer);
        let caller = caller.as_ref().map(|witness| layer.interpret(&witness.model));
        resolve::resolve(spawn, caller.as_deref(), &self.resolver)
    }

    /// Whether no definition of the spawn's type can be seen, as with `--agents` and `--plugin-dir`.
    pub(crate) fn is_unseen_type(&self, spawn: &Spawn) -> bool {
        spawn.agent_type.as_deref().is_some_and(|name| !self.resolver.knows(name))
    }

    pub(crate) fn has_subagent_variable(&self) -> bool {
        self.resolver.var(resolve::SUBAGENT_VARIABLE).is_some()
    }

    /// The forked skill that is calling, if its name is known.
    pub(crate) fn skill(&self) -> Option<&str> {
        let agent = self.caller.subagent.as_ref().filter(|agent| agent.origin == Origin::Skill)?;
        agent.skill.as_deref().or_else(|| self.witnesses.reply.as_ref()?.skill.as_deref())
    }
}

/// Has the policy read `modelOverrides`. The events that come with every step need that only for
/// an id that names no model.
fn look_up_models(payload: &Payload, request: &Request, policy: &Policy, catalog: &Catalog) {
    let (host, places) = (catalog.host(), catalog.places());
    let served = match (request, payload.event.stage()) {
        (Request::Ordinary, Some(Stage::Response { served, .. })) => Some(served),
        (Request::Ordinary, Some(Stage::Request { .. })) => None,
        (Request::Ordinary, None) if payload.event.call().is_some() => None,
        _ => return policy.read_overrides(host, places),
    };
    for id in [payload.model.as_ref(), served] {
        policy.look_up(id, host, places);
    }
}

//! Everything that the rules may look at.

pub mod caller;
pub mod request;
pub mod resolve;
pub mod shell;
pub mod spawn;
pub mod witness;
mod workflow;

use crate::client::catalog::Catalog;
use crate::client::payload::{Event, Payload};
use crate::decision::log::Record;
use crate::facts::caller::{Caller, Origin};
use crate::facts::request::Request;
use crate::facts::resolve::{Resolution, resolve};
use crate::facts::spawn::Spawn;
use crate::facts::witness::Witnesses;
use crate::host::Host;
use crate::policy::{Layer, Policy};
use jiff::Timestamp;

/// What is known about one hook call.
pub struct Facts<'a> {
    /// What the client sent.
    pub payload: &'a Payload<'a>,
    /// The policy.
    pub policy: &'a Policy,
    /// The definitions on disk.
    pub catalog: &'a Catalog<'a>,
    /// Who is calling.
    pub caller: Caller,
    /// On which model.
    pub witnesses: Witnesses,
    /// For what.
    pub request: Request,
    /// When, by the host's clock.
    pub now: Timestamp,
    /// This session's earlier decisions, at the events that pass them on.
    pub history: Vec<Record>,
}

impl<'a> Facts<'a> {
    /// Reads what the event needs, and waits for the transcript where it must.
    pub fn gather(payload: &'a Payload<'a>, policy: &'a Policy, catalog: &'a Catalog<'a>) -> Self {
        let host = catalog.host();
        let caller = Caller::of(host, payload);
        let request =
            payload.event.call().map(|call| Request::of(call, payload.cwd.as_deref(), catalog));
        let request = request.unwrap_or_default();
        let witnesses = Witnesses::gather(
            host,
            payload,
            &caller,
            policy,
            matches!(request, Request::Spawns(_)),
        );
        Self {
            payload,
            policy,
            catalog,
            caller,
            witnesses,
            request,
            now: host.now(),
            history: history(payload, catalog),
        }
    }

    /// The model that a spawn will get, as `layer` knows the caller.
    pub fn resolve(&self, spawn: &Spawn, layer: &Layer) -> Resolution {
        let caller = self.witnesses.inherited(layer).map(|witness| layer.interpret(witness.model));
        resolve(spawn, caller.as_deref(), self.catalog)
    }

    /// The forked skill that is calling, if its name is known.
    pub(crate) fn skill(&self) -> Option<&str> {
        let agent = self.caller.subagent.as_ref().filter(|agent| agent.origin == Origin::Skill)?;
        agent.skill.as_deref().or_else(|| self.witnesses.reply.as_ref()?.skill.as_deref())
    }

    pub(crate) fn host(&self) -> &'a dyn Host {
        self.catalog.host()
    }
}

fn history(payload: &Payload, catalog: &Catalog) -> Vec<Record> {
    if !matches!(
        payload.event,
        Event::Stop | Event::UserPromptSubmit | Event::PostToolUse(_) | Event::ConfigChange
    ) {
        return Vec::new();
    }
    let session = payload.session.as_deref().map(crate::host::text::shown);
    let records = crate::decision::log::read(
        catalog.host(),
        catalog.places(),
        session.as_deref().unwrap_or_default(),
    );
    records.into_iter().flatten().flatten().filter(|record| record.session == session).collect()
}

//! Which model is running. Nothing here has a field for content.

use crate::client::catalog::Catalog;
use crate::client::payload::{Event, Payload};
use crate::client::transcript::{Reply, last_reply, reply_with_call};
use crate::facts::caller::{Caller, Subagent};
use crate::model::ModelId;
use crate::policy::{Layer, Policy, Role};
use serde::{Deserialize, Serialize};
use std::fmt;

/// Where the name of a running model comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Evidence {
    /// The payload's `model`.
    Payload,
    /// The transcript line that holds this very call.
    CallLine,
    /// The transcript's last reply, which may be stale.
    LastLine,
    /// The response itself, as the mod sees it.
    Response,
}

/// A model, and who says that it runs.
#[derive(Clone, Debug)]
pub struct Witness {
    /// The id as the client spelt it.
    pub model: ModelId,
    /// The source.
    pub evidence: Evidence,
}

/// What the client says about the caller's model.
#[derive(Clone, Debug, Default)]
pub struct Witnesses {
    /// What was asked for, from the payload.
    pub asked: Option<ModelId>,
    /// What answered, from the caller's own transcript.
    pub reply: Option<Reply>,
    /// Whether `reply` made this very call.
    pub confirmed: bool,
    /// Whether `reply` is the response itself, as the mod sees it.
    pub(crate) is_live: bool,
}

impl Witnesses {
    /// The witnesses of a call from the past, whose line is at hand.
    pub fn recorded(asked: Option<ModelId>, reply: Option<Reply>) -> Self {
        Self { asked, reply, confirmed: true, is_live: false }
    }

    /// The witnesses that `layer` hears, the payload first.
    pub fn heard_by(&self, layer: &Layer) -> impl Iterator<Item = Witness> {
        let asked = self.asked.as_ref().filter(|id| layer.recognises(id));
        let asked = asked.map(|model| Evidence::Payload.of(model));
        let evidence = self.evidence_of_reply();
        asked.into_iter().chain(self.reply.as_ref().map(|reply| evidence.of(&reply.answered)))
    }

    pub(crate) fn evidence_of_reply(&self) -> Evidence {
        match (self.confirmed, self.is_live) {
            (_, true) => Evidence::Response,
            (true, false) => Evidence::CallLine,
            (false, false) => Evidence::LastLine,
        }
    }

    /// The model that a spawn would inherit.
    pub fn inherited(&self, layer: &Layer) -> Option<Witness> {
        self.heard_by(layer).next()
    }

    pub(crate) fn gather(
        catalog: &Catalog,
        payload: &Payload,
        caller: &Caller,
        policy: &Policy,
        asked: Option<ModelId>,
        is_spawn: bool,
    ) -> Self {
        let host = catalog.host();
        let look_up = |id: Option<&ModelId>| policy.look_up(id, host, catalog.places());
        look_up(asked.as_ref());
        let mut witnesses = Self { asked, ..Self::default() };
        let wanted = match &payload.event {
            Event::PreToolUse(_) => policy.layers().iter().any(|layer| {
                layer.bans_something(caller.role())
                    || caller.subagent.is_some()
                    || !witnesses.payload_speaks(layer)
            }),
            Event::Stop | Event::SubagentStop | Event::UserPromptSubmit => true,
            // After a resume or a switch, the last line is the previous model's.
            _ => false,
        };
        let Some(path) = caller.transcript.as_deref().filter(|_| wanted) else { return witnesses };
        let thread = caller.thread();
        witnesses.reply = last_reply(host, path, thread).ok().flatten();
        look_up(witnesses.reply.as_ref().map(|reply| &reply.answered));

        let must_confirm = |layer| witnesses.must_confirm(layer, caller, is_spawn);
        let call_id = payload.event.call().and_then(|call| call.id.as_deref());
        if let Some(call_id) = call_id.filter(|_| policy.layers().iter().any(must_confirm)) {
            loop {
                if let Ok(Some(reply)) = reply_with_call(host, path, thread, call_id) {
                    look_up(Some(&reply.answered));
                    return Self { reply: Some(reply), confirmed: true, ..witnesses };
                }
                if !host.pause() {
                    break;
                }
            }
        }
        witnesses.without_stale_reply()
    }

    /// Whether the verdict rests on a transcript that may lag. An ordinary allowed call never does.
    fn must_confirm(&self, layer: &Layer, caller: &Caller, is_spawn: bool) -> bool {
        let role = caller.role();
        let guards_subagent = role == Role::Subagent && layer.reserves_something();
        let refused =
            |id: &ModelId| layer.ban(id, role).is_some() || (guards_subagent && layer.reserves(id));
        let first_refused = self.heard_by(layer).find(|witness| refused(&witness.model));
        match first_refused.map(|witness| witness.evidence) {
            // The skill may be exempt.
            Some(Evidence::Payload) => {
                self.reply.is_none()
                    && caller.subagent.as_ref().is_some_and(Subagent::is_unnamed_skill)
            }
            Some(_) => true,
            None if self.payload_speaks(layer) => false,
            None => {
                is_spawn
                    || (self.reply.is_none() && (layer.bans_something(role) || guards_subagent))
            }
        }
    }

    fn payload_speaks(&self, layer: &Layer) -> bool {
        self.asked.as_ref().is_some_and(|id| layer.recognises(id))
    }

    /// A reply to a request for another model than the payload's is from before a change.
    fn without_stale_reply(self) -> Self {
        let is_current = |reply: &Reply| {
            reply
                .requested
                .as_ref()
                .zip(self.asked.as_ref())
                .is_none_or(|(then, now)| then.same_as(now))
        };
        Self { reply: self.reply.filter(is_current), ..self }
    }
}

impl Evidence {
    pub(crate) fn of(self, model: &ModelId) -> Witness {
        Witness { model: model.clone(), evidence: self }
    }
}

impl fmt::Display for Evidence {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Payload => "the hook payload",
            Self::CallLine => "this call's transcript line",
            Self::Response => "the response",
            Self::LastLine => "the transcript's last reply",
        })
    }
}

impl fmt::Display for Witness {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} (per {})", self.model, self.evidence)
    }
}

//! `/modelgate`: what the user may allow.

use crate::client::mod_event::{Order, Sender, Stage};
use crate::client::places::Scope;
use crate::facts::Facts;
use crate::facts::allowance::{Allowance, Reach};
use crate::model::{ModelId, Pattern};
use crate::policy::{Ban, Policy, Role};

/// What comes of the command.
#[derive(Clone, Debug)]
#[allow(missing_docs, reason = "each variant's sentence is in decision/status.rs")]
pub enum Ruling {
    ShowStatus,
    Allow(Allowance),
    Revoke,
    NotFromUser,
    Banned(ModelId, Ban),
    ReservedByAdministrator(ModelId),
    UnknownModel(ModelId),
    NotUnderstood,
}

pub(crate) fn ruling(facts: &Facts, policy: &Policy) -> Option<Ruling> {
    let Stage::Command { sender, order, .. } = facts.payload.event.stage()? else { return None };
    Some(match order {
        Order::OtherCommand(_) => return None,
        Order::Status => Ruling::ShowStatus,
        Order::NotUnderstood => Ruling::NotUnderstood,
        _ if *sender != Sender::Person => Ruling::NotFromUser,
        Order::Revoke => Ruling::Revoke,
        Order::Allow { model, for_session: true } => allow(model, Reach::Session, policy),
        Order::Allow { model, for_session: false } => allow(model, Reach::Prompt, policy),
    })
}

/// An allowance that could have no effect is not granted, so that the user is not misled.
fn allow(model: &ModelId, reach: Reach, policy: &Policy) -> Ruling {
    let mut layers = policy.layers().iter();
    if model.as_str().parse::<Pattern>().is_err() || !layers.clone().any(|it| it.recognises(model))
    {
        Ruling::UnknownModel(model.clone())
    } else if let Some(ban) = policy.ban(model, Role::Subagent) {
        Ruling::Banned(model.clone(), ban)
    } else if layers.any(|layer| layer.scope == Scope::Managed && layer.reserves(model)) {
        Ruling::ReservedByAdministrator(model.clone())
    } else {
        Ruling::Allow(Allowance { model: model.as_str().to_owned(), reach })
    }
}

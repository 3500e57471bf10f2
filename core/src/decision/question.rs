//! A finding as a question to the user.

use crate::facts::resolve::Resolution;
use crate::rules::finding::{Finding, Objection, Overrun, Seen};
use serde::Serialize;

/// What the mod shows in the client's dialog.
#[derive(Serialize)]
pub(super) struct Question {
    /// What the mod files the answer under.
    topic: &'static str,
    pub question: String,
    yes: &'static str,
    no: &'static str,
}

impl Finding {
    pub(super) fn question(&self) -> Question {
        let (question, yes, no) = match &self.seen {
            Seen::Rerouted { .. } | Seen::Response { .. } => {
                ("Run its tool calls?", "Run them", "Do not run them")
            }
            Seen::OverBudget(Overrun::Agents { .. }) => {
                ("Start as many again?", "Go on", "Start no more")
            }
            Seen::OverBudget(Overrun::Usd { .. }) => {
                ("Let new agents start until as much again is spent?", "Go on", "Start no more")
            }
            Seen::OverBudget(Overrun::Quota { .. }) => {
                ("Let new agents start for the rest of this prompt?", "Go on", "Start no more")
            }
            Seen::Edit(..) => ("Allow the change?", "Allow it", "Refuse it"),
            _ => ("Allow it this once?", "Allow it", "Refuse it"),
        };
        let question = format!("{}: {} {question}", self.code, for_user(&self.seen));
        Question { topic: self.question_topic(), question, yes, no }
    }
}

/// The user needs the model and the reason. How it was worked out is for a model that must retry.
fn for_user(seen: &Seen) -> String {
    match seen {
        Seen::Spawn { spawn, objection: Objection::LacksPin, .. } => {
            format!("{spawn} names no model, and your policy requires one.")
        }
        Seen::Spawn {
            spawn, resolution: Resolution { model: Some(model), .. }, objection, ..
        } => match objection {
            Objection::Banned(ban) => format!("{spawn} would run on {model}, which {ban}."),
            _ => format!("{spawn} would run on {model}, which your policy keeps out of subagents."),
        },
        Seen::Request { witness, objection, .. } => {
            format!("a request is about to go to {}, which {objection}.", witness.model)
        }
        other => other.to_string(),
    }
}

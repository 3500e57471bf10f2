//! A finding as a question to the user.

use crate::rules::finding::{Finding, Overrun, Seen};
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
        let question = format!("{}: {} {question}", self.code, self.seen);
        Question { topic: self.question_topic(), question, yes, no }
    }
}

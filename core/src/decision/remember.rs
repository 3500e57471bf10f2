//! What a decision adds to the session's state.

use super::log::{Cause, Record};
use crate::client::places::Places;
use crate::facts::Facts;
use crate::facts::state::State;
use crate::rules::finding::{Finding, Reader, Seen};
use std::path::PathBuf;

/// A new state for a session. It holds only if the file still has the state that was judged by.
#[derive(Clone, Debug)]
pub struct StateChange {
    /// Where the state is kept.
    pub file: PathBuf,
    #[doc(hidden)]
    pub before: State,
    #[doc(hidden)]
    pub after: State,
}

impl StateChange {
    /// What the file should hold.
    pub fn text(&self) -> String {
        serde_json::to_string(&self.after).unwrap_or_default()
    }

    pub(super) fn after(
        findings: &[Finding],
        record: &Record,
        facts: &Facts,
        places: &Places,
    ) -> Option<Self> {
        let mut after = facts.state.clone();
        after.hidden_wiring |= record.cause == Some(Cause::HiddenWiring);
        if let Some((agent, stopped)) = facts.caller.subagent.as_ref().zip(record.stopped.as_ref())
        {
            after.news_for_user.insert(agent.id.clone(), stopped.clone());
            after.news_for_parent.insert(agent.id.clone(), stopped.clone());
        }
        for finding in findings {
            match (&finding.seen, finding.reader) {
                (Seen::Stopped { agents, .. }, Reader::User) => {
                    after.news_for_user.retain(|id, _| !agents.contains(id))
                }
                (Seen::Stopped { agents, .. }, Reader::Parent) => {
                    after.news_for_parent.retain(|id, _| !agents.contains(id))
                }
                (Seen::Rerouted { topic, .. }, _) => drop(after.said.insert(topic.clone())),
                _ => {}
            }
        }
        let file = places.state_file(facts.payload).filter(|_| after != facts.state)?;
        Some(Self { file, before: facts.state.clone(), after })
    }
}

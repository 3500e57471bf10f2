//! The agents that one prompt started, by any route and at any depth.

use super::ledger::{Ledger, Millis, Response, Track};

pub struct FanOut<'a> {
    pub session: &'a str,
    /// In the order in which they started. There is at least one.
    pub agents: Vec<Track<'a>>,
}

/// In the order of their sessions' ids. An agent belongs to the last prompt before its first response.
pub fn all(ledger: &Ledger) -> Vec<FanOut<'_>> {
    let prompt_of = |agent: &Track| -> Option<usize> {
        let main = ledger.find_thread(&agent.thread.session, None)?;
        let start: (_, Millis) = (main, agent.start());
        Some(ledger.prompts.partition_point(|prompt| *prompt <= start))
    };
    let mut agents: Vec<_> = ledger
        .tracks()
        .filter(|track| track.thread.subagent().is_some())
        .map(|agent| ((&agent.thread.session, prompt_of(&agent)), agent))
        .collect();
    agents.sort_unstable_by_key(|(prompt, agent)| (*prompt, agent.start(), &agent.thread.agent));
    // Without the main thread's transcript, nothing says which agents go together.
    agents
        .chunk_by(|(one, _), (other, _)| one == other && one.1.is_some())
        .filter_map(|same_prompt| {
            let agents = same_prompt.iter().map(|(_, agent)| *agent).collect();
            same_prompt.first().map(|((session, _), _)| FanOut { session, agents })
        })
        .collect()
}

impl<'a> FanOut<'a> {
    pub fn responses(&self) -> impl Iterator<Item = &'a Response> {
        self.agents.iter().flat_map(|agent| agent.responses)
    }

    /// The agents that `[budget] agents = limit` would not have let start.
    pub fn beyond(&self, limit: u32) -> &[Track<'a>] {
        self.agents.get(limit as usize..).unwrap_or_default()
    }
}

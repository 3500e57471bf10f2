//! The agents that one prompt started, by any route and at any depth.

use super::ledger::{Ledger, Millis, NO_TIME, Response, Track};

pub struct FanOut<'a> {
    pub session: &'a str,
    /// When the prompt was given.
    pub prompt: Millis,
    /// In the order in which they started. There is at least one.
    pub agents: Vec<Track<'a>>,
}

/// In the order of their sessions' ids.
/// An agent belongs to the last prompt before its first response.
pub fn all(ledger: &Ledger) -> Vec<FanOut<'_>> {
    let prompt_of = |agent: &Track| {
        let main = ledger.find_thread(&agent.thread.session, None)?;
        let before = ledger.prompts.partition_point(|prompt| *prompt <= (main, agent.start()));
        let last = ledger.prompts.get(..before)?.last().filter(|(thread, _)| *thread == main);
        Some(last.map_or(NO_TIME, |(_, time)| *time))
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
            let ((session, prompt), _) = same_prompt.first()?;
            Some(FanOut { session, prompt: prompt.unwrap_or(NO_TIME), agents })
        })
        .collect()
}

impl<'a> FanOut<'a> {
    pub fn responses(&self) -> impl Iterator<Item = &'a Response> {
        self.agents.iter().flat_map(|agent| agent.responses)
    }
}

//! The agents that one prompt started, by any route and at any depth.
//!
//! Prompts begin where the mod begins them, in `State::at`.

use super::ledger::{Cue, Ledger, Millis, NO_TIME, Response, Track};
use std::ops::Range;

/// The client stamps a typed command a moment after the first line of the skill that it starts.
const COMMAND_LAG: Millis = 1000;

pub struct FanOut<'a> {
    pub session: &'a str,
    /// From its prompt to the next.
    pub span: Range<Millis>,
    /// In the order in which they started. There is at least one.
    pub agents: Vec<Track<'a>>,
}

/// In the order of their sessions' ids.
pub fn all(ledger: &Ledger) -> Vec<FanOut<'_>> {
    let subagents = ledger.tracks().filter(|track| track.thread.subagent().is_some());
    let mut agents: Vec<_> = subagents.map(|agent| (began(ledger, agent), agent)).collect();
    agents.sort_unstable_by_key(|(began, it)| (&it.thread.session, *began, &it.thread.agent));
    let sessions = agents.chunk_by(|(_, a), (_, b)| a.thread.session == b.thread.session);
    sessions.flat_map(|agents| of_session(ledger, agents).unwrap_or_default()).collect()
}

/// When an agent was started. Its first response can come after the next prompt.
fn began(ledger: &Ledger, agent: Track) -> Millis {
    let call = agent.thread.call.and_then(|call| ledger.spawn_calls.get(&call));
    // A fork's first lines can be copies of its parent's.
    let first_line = agent.thread.first_line.filter(|_| !agent.thread.is_fork());
    if let (Some(line), Some(Cue::Skill)) = (first_line, cue_of(&agent)) {
        return agent.start().clamp(line, line.saturating_add(COMMAND_LAG));
    }
    // A workflow starts agents long after its call.
    first_line.max(call.map(|call| call.time)).unwrap_or(agent.start())
}

fn of_session<'a>(ledger: &Ledger, agents: &[(Millis, Track<'a>)]) -> Option<Vec<FanOut<'a>>> {
    let session = &*agents.first()?.1.thread.session;
    let fan_out = |span, agents: &[(Millis, Track<'a>)]| FanOut {
        session,
        span,
        agents: agents.iter().map(|(_, agent)| *agent).collect(),
    };
    // Without the main thread's transcript, nothing says which agents go together.
    let Some(main) = ledger.find_thread(session, None) else {
        return Some(agents.chunks(1).map(|one| fan_out(NO_TIME..Millis::MAX, one)).collect());
    };
    let typed = agents.iter().filter_map(|(began, agent)| Some((*began, cue_of(agent)?)));
    let prompts = prompts(ledger.cues_of(main).chain(typed).collect());
    let span_of = |time: Millis| {
        let (before, after) = prompts.split_at(prompts.partition_point(|prompt| *prompt <= time));
        *before.last().unwrap_or(&NO_TIME)..*after.first().unwrap_or(&Millis::MAX)
    };
    let groups = agents.chunk_by(|(one, _), (other, _)| span_of(*one) == span_of(*other));
    groups.map(|group| Some(fan_out(span_of(group.first()?.0), group))).collect()
}

/// A fork or a forked skill that no call started may be the user's own.
fn cue_of(Track { thread, .. }: &Track) -> Option<Cue> {
    match thread.call {
        None if thread.is_fork() => Some(Cue::Prompt),
        None if thread.skill.is_some() => Some(Cue::Skill),
        _ => None,
    }
}

/// When each prompt began.
fn prompts(mut cues: Vec<(Millis, Cue)>) -> Vec<Millis> {
    cues.sort_unstable();
    let (mut prompts, mut is_queued, mut has_command) = (Vec::new(), false, false);
    for (time, cue) in cues {
        is_queued |= cue == Cue::Queued;
        has_command |= cue == Cue::Command;
        let begins = match cue {
            Cue::Prompt => true,
            Cue::Turn => is_queued,
            Cue::Skill => has_command,
            Cue::Queued | Cue::Command => false,
        };
        if begins {
            prompts.push(time);
            (is_queued, has_command) = (false, false);
        }
    }
    prompts
}

impl<'a> FanOut<'a> {
    pub fn responses(&self) -> impl Iterator<Item = &'a Response> {
        self.agents.iter().flat_map(|agent| agent.responses)
    }
}

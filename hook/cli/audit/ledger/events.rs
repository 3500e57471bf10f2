//! What a transcript records besides responses. Calls and responses go by the hash of their id.

use super::{Millis, Name, Place, ThreadKey};
use modelgate_core::Code;
use modelgate_core::model::ModelId;

/// Something on a main thread that bears on where a prompt begins.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cue {
    /// A typed, scheduled or channel prompt.
    Prompt,
    /// Such a prompt that the running turn took in. It begins with the next turn.
    Queued,
    /// A turn that carries on the work in hand, as after a task's notification.
    Turn,
    /// A slash command that the client runs itself, such as `/cost`.
    Command,
    /// A forked skill that no call is known to have started. After a command, it was typed.
    Skill,
}

/// A call that can start agents.
pub struct SpawnCall {
    pub caller: ThreadKey,
    pub response: u64,
    pub time: Millis,
    pub agent_type: Option<Name>,
    pub pin: Option<Name>,
    pub workflow: Option<Name>,
}

/// How a call ended.
pub struct CallResult {
    pub time: Millis,
    pub is_error: bool,
    /// Whether the error is a command's exit code, which shows that it ran.
    pub has_exit_code: bool,
    /// Whether the client says that the call never reached its tool.
    pub is_denial: bool,
    /// The model that the client says its agent got.
    pub resolved: Option<Name>,
}

/// A recorded call that the policy refuses today.
pub struct Refusal {
    pub call: u64,
    pub response: u64,
    pub thread: ThreadKey,
    pub time: Millis,
    pub code: Code,
    pub summary: Name,
    /// The model that the rules expect its agents to get.
    pub predicted: Option<Name>,
    pub assumes_todays_files: bool,
}

/// A call or a request that ended with one of modelgate's codes.
pub struct Stop {
    /// The call, or the line that stands in for the response.
    pub id: u64,
    pub thread: ThreadKey,
    pub time: Millis,
    pub place: Place,
    pub code: Code,
    pub of: Stopped,
}

pub enum Stopped {
    /// A request to this model.
    Request(Name),
    /// A call, unless the tool itself wrote the code: only a denial is the client's word.
    Call { is_denial: bool },
}

pub struct Fallback {
    pub thread: ThreadKey,
    pub time: Millis,
    pub from: ModelId,
    pub to: ModelId,
}

/// A file with lines that cannot be read.
pub struct Damage {
    pub lines: usize,
    /// The session that the file belongs to.
    pub session: Name,
}

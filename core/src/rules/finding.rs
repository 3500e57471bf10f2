//! What a rule has to say, as data. The sentences are made in `decision/message.rs`.

use crate::client::places::Scope;
use crate::facts::choices::Choices;
use crate::facts::guarded::Guarded;
use crate::facts::resolve::Resolution;
use crate::facts::spawn::Spawn;
use crate::facts::state::Stopped;
use crate::facts::witness::Witness;
use crate::host::limit::Limit;
use crate::model::ModelId;
use crate::model::seat::Seat;
use crate::policy::{Ban, Code, Fault, Verdict};
use std::path::PathBuf;

/// One rule's objection. Its `Display` is the code and the message.
#[derive(Clone, Debug)]
pub struct Finding {
    /// The rule.
    pub code: Code,
    /// How strict it is, after `[rules]` and the amnesty.
    pub verdict: Verdict,
    /// What was seen.
    pub seen: Seen,
    /// What to do about it, step by step.
    pub fix: Vec<Fix>,
    /// The layer that objects.
    pub layer: Scope,
    /// Whether a block also ends the turn.
    pub stops: bool,
    /// Who reads it, if it is an advisory.
    pub reader: Reader,
}

/// Who an advisory is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reader {
    /// The person, on screen.
    User,
    /// The model that spawns subagents.
    Parent,
}

/// What a rule saw.
#[derive(Clone, Debug)]
#[allow(missing_docs, reason = "each variant's sentence is in decision/message.rs")]
pub enum Seen {
    Banned { when: Moment, witness: Witness, ban: Ban },
    BannedSwitch { model: ModelId, ban: Ban },
    Rerouted { requested: ModelId, witness: Witness, topic: String },
    ReservedSubagent(Witness),
    Spawn { spawn: Spawn, resolution: Resolution, caller: Option<Witness>, objection: Objection },
    Repinned(&'static str),
    Launch { model: ModelId, by_default: bool, objection: Objection },
    Promotion { seat: Seat, standing: Standing },
    Stopped { stopped: Stopped, agents: Vec<String> },
    WillBeStopped(ModelId),
    Edit(Guarded, PathBuf),
    SettingsChange(Harm),
    PastLimit(Limit),
    Fault(Fault),
}

/// Where a banned model shows.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs, reason = "as for Seen")]
pub enum Moment {
    Call,
    Switch,
    Session,
    SubagentEnd,
    PreviousReply,
}

/// What is wrong with the model that a spawn or a launch would get.
#[derive(Clone, Debug)]
#[allow(missing_docs, reason = "as for Seen")]
pub enum Objection {
    Banned(Ban),
    InheritsReserved,
    MayInheritReserved,
    LacksPin,
    BelowApex(Standing),
    ReservedInWorkflow,
    ReservedSubagent,
}

/// Why a caller is not an apex seat.
#[derive(Clone, Debug)]
#[allow(missing_docs, reason = "as for Seen")]
pub enum Standing {
    Subagent,
    Seat(Seat),
    NoSeat,
}

/// What a settings change would do.
#[derive(Clone, Debug)]
#[allow(missing_docs, reason = "as for Seen")]
pub enum Harm {
    Unhook { event: &'static str },
    Promote(Seat),
    Disable { key: &'static str },
    HidePolicy { variable: &'static str },
}

/// One step of a way out.
#[derive(Clone, Debug)]
#[allow(missing_docs, reason = "as for Seen")]
pub enum Fix {
    /// Name one of these models, in this way.
    Choose(How, Choices),
    SubagentIsStopped,
    ItIsStopped,
    RetryIfChanged,
    RetryOnce,
    CorrectFault(Fault),
    CheckGateway {
        requested: ModelId,
    },
    CheckGatewayOrBan,
    WorkWithoutSubagent {
        variable: &'static str,
    },
    OtherSeat,
    UserApproves,
    LeaveToUser,
    UndoSettings,
    Shrink,
}

/// Where the reader of a message can name a model.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs, reason = "as for Seen")]
pub enum How {
    PinCall,
    ReplaceFork,
    ReplaceSkill,
    PinSkill { or_exempt: bool },
    PinScript,
    SetVariable,
    ChangeLaunch,
    SwitchSession,
    AskAgain,
    RedoWork,
}

impl Finding {
    /// Whether this finding ends the caller's turn.
    pub fn ends_turn(&self) -> bool {
        self.stops && self.verdict == Verdict::Block
    }

    /// The running model that it rests on, and who says so.
    pub fn witness(&self) -> Option<&Witness> {
        match &self.seen {
            Seen::Banned { witness, .. }
            | Seen::Rerouted { witness, .. }
            | Seen::ReservedSubagent(witness) => Some(witness),
            Seen::Spawn { caller, .. } => caller.as_ref(),
            _ => None,
        }
    }

    pub(super) fn at_most(self, verdict: Verdict) -> Self {
        Self { verdict: self.verdict.min(verdict), ..self }
    }
}

/// The verdict that findings add up to.
pub(crate) fn strictest(findings: &[Finding]) -> Verdict {
    findings.iter().map(|finding| finding.verdict).max().unwrap_or(Verdict::Pass)
}

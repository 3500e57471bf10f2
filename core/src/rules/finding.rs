//! What a rule has to say, as data. The sentences are made in `decision/message.rs`.

use crate::client::places::Scope;
use crate::facts::choices::Choices;
use crate::facts::guarded::Guarded;
use crate::facts::launch::Source;
use crate::facts::resolve::Resolution;
use crate::facts::spawn::Spawn;
use crate::facts::state::{Move, Stopped};
use crate::facts::witness::Witness;
use crate::host::limit::Limit;
use crate::model::ModelId;
use crate::model::seat::Seat;
use crate::policy::{Ban, Code, Fault, Role, Verdict};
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
    /// What it is an instance of, if such a thing is announced only once.
    pub topic: Option<String>,
}

/// Who an advisory is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reader {
    /// The person, on screen.
    User,
    /// The model that spawns subagents.
    Parent,
    /// Nobody, since it has been said before. The log still has it.
    Nobody,
}

/// What a rule saw.
#[derive(Clone, Debug)]
#[allow(missing_docs, reason = "each variant's sentence is in decision/message.rs")]
pub enum Seen {
    Banned { when: Moment, witness: Witness, ban: Ban },
    BannedSwitch { model: ModelId, ban: Ban },
    Rerouted { requested: ModelId, witness: Witness, role: Role },
    ReservedSubagent(Witness),
    Spawn { spawn: Spawn, resolution: Resolution, caller: Option<Witness>, objection: Objection },
    Repinned(&'static str),
    Request { role: Role, witness: Witness, objection: Objection, fell_from: Option<ModelId> },
    Response { role: Role, witness: Witness, objection: Objection },
    Moved { who: Mover, moved: Move },
    AgentRerouted { agent: String, reroute: Move },
    Briefing(Choices),
    SideRequest { role: Role, witness: Witness, objection: Objection },
    UnmovedSearch { model: ModelId, objection: Objection },
    OverBudget(Overrun),
    HookIsOff,
    ModIsOff,
    Launch { model: ModelId, source: Source, objection: Objection },
    UnguardedLaunch { cause: &'static str },
    Promotion { seat: Seat, standing: Standing },
    Stopped { stopped: Stopped, agents: Vec<String> },
    WillBeStopped(ModelId),
    Edit(Guarded, PathBuf),
    SettingsChange(Harm),
    PastLimit(Limit),
    Fault(Fault),
    UnreadPolicy(Fault),
}

/// The limit that a new agent would pass.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs, reason = "as for Seen")]
pub enum Overrun {
    Agents { started: u32, limit: u32 },
    Usd { spent: f64, limit: f64 },
    Quota { used: f64, limit: f64 },
}

/// The agent that is moved.
#[derive(Clone, Debug)]
#[allow(missing_docs, reason = "as for Seen")]
pub enum Mover {
    Agent,
    Skill(String),
    Workflow,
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
    Reserved,
    InheritsReserved,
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
    DisableMod { key: &'static str },
    SpeakForMod,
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
    WorkWithoutSearch,
    CheckGatewayOnly,
    OtherSeat,
    UserApproves,
    LeaveToUser,
    UndoSettings,
    Shrink,
    SwitchBack {
        original: ModelId,
    },
    AddAlias,
    CallsDropped,
    NoNewAgents,
    RunDoctor,
    RunInit,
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
    AddOption(&'static str),
    SwitchSession,
    AskAgain,
    RedoWork,
    RedoRefused,
    SetVariableForSkill,
    SetVariableForWorkflow,
}

impl Seen {
    /// The ban that it is about, if any.
    pub(super) fn ban(&self) -> Option<Ban> {
        match self {
            Self::Banned { ban, .. }
            | Self::BannedSwitch { ban, .. }
            | Self::Spawn { objection: Objection::Banned(ban), .. }
            | Self::Request { objection: Objection::Banned(ban), .. }
            | Self::Response { objection: Objection::Banned(ban), .. }
            | Self::Launch { objection: Objection::Banned(ban), .. } => Some(*ban),
            _ => None,
        }
    }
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
            | Seen::Request { witness, .. }
            | Seen::SideRequest { witness, .. }
            | Seen::Response { witness, .. }
            | Seen::ReservedSubagent(witness) => Some(witness),
            Seen::Spawn { caller, .. } => caller.as_ref(),
            _ => None,
        }
    }

    /// Whether another model for the agent would settle it.
    pub(crate) fn is_about_model(&self) -> bool {
        matches!(self.seen, Seen::Spawn { .. } | Seen::Request { .. })
    }

    /// One answer settles every finding on the same topic.
    pub(crate) fn question_topic(&self) -> &'static str {
        if self.is_about_model() { "model" } else { self.code.name() }
    }

    /// The finding, unless it is only a notice and has been said before.
    pub(super) fn if_news(self) -> Option<Self> {
        (self.reader != Reader::Nobody || self.verdict > Verdict::Advisory).then_some(self)
    }

    /// Says what a refusal does, before the fix.
    pub(super) fn ending_with(mut self, effect: Fix) -> Self {
        if self.verdict > Verdict::Advisory {
            self.fix.insert(0, effect);
        }
        self
    }

    pub(super) fn at_most(self, verdict: Verdict) -> Self {
        Self { verdict: self.verdict.min(verdict), ..self }
    }
}

/// The verdict that findings add up to.
pub(crate) fn strictest(findings: &[Finding]) -> Verdict {
    findings.iter().map(|finding| finding.verdict).max().unwrap_or(Verdict::Pass)
}

//! The sorts of finding.

use modelgate_core::Code;
use serde::Serialize;

/// What became of it, in the order of the report.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    /// The policy refuses it, and it ran.
    Leaked,
    /// modelgate kept it from running.
    Stopped,
    /// modelgate ran it on another model.
    Moved,
    /// It ran, and the policy or the user lets it.
    Noted,
}

/// Worst first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Kind {
    BannedRan,
    ReservedSubagent,
    ReservedAdvisor,
    Rerouted,
    PinMissed,
    Replayed(Code),
    /// A call that the policy refuses, with nothing to show that it ran.
    Unconfirmed(Code),
    OverBudget,
    Stopped(Code),
    Moved,
    Fallback,
    Switch,
}

impl Outcome {
    pub fn leaked_if(is_refused: bool) -> Self {
        if is_refused { Self::Leaked } else { Self::Noted }
    }

    pub fn title(self) -> &'static str {
        match self {
            Self::Leaked => "Leaked",
            Self::Stopped => "Stopped",
            Self::Moved => "Moved",
            Self::Noted => "Also noted",
        }
    }
}

impl Kind {
    pub fn code(self) -> &'static str {
        match self {
            Self::BannedRan => Code::BannedRunning.name(),
            Self::ReservedSubagent => Code::FableRunning.name(),
            Self::ReservedAdvisor => "MODELPIN_FABLE_ADVISOR",
            Self::Rerouted => Code::Rerouted.name(),
            Self::PinMissed => "MODELAUDIT_PIN_MISSED",
            Self::Replayed(code) | Self::Unconfirmed(code) | Self::Stopped(code) => code.name(),
            Self::OverBudget => Code::BudgetAgents.name(),
            Self::Moved => Code::AutoPinned.name(),
            Self::Fallback => "MODELAUDIT_FALLBACK",
            Self::Switch => "MODELAUDIT_SWITCHED",
        }
    }

    pub fn title(self) -> &'static str {
        match self {
            Self::BannedRan => "a banned model ran",
            Self::ReservedSubagent => "a reserved model ran as a subagent",
            Self::ReservedAdvisor => "a reserved model was the advisor",
            Self::Rerouted => "another model answered than was asked for",
            Self::PinMissed => "a subagent ran on another model than its pin",
            Self::Replayed(_) => "a call ran that the policy objects to",
            Self::Unconfirmed(_) => "a call that the policy objects to may not have run",
            Self::OverBudget => "a prompt started more agents than the budget",
            Self::Stopped(_) => "modelgate refused it",
            Self::Moved => "modelgate gave an agent another model",
            Self::Fallback => "the client fell back to another model",
            Self::Switch => "the model was switched mid-session",
        }
    }

    /// Whether it comes from putting the past before today's rules.
    pub fn is_replayed(self) -> bool {
        matches!(self, Self::Replayed(_) | Self::Unconfirmed(_) | Self::OverBudget)
    }
}

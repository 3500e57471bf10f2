//! Verdicts, and the code of each row of the verdict table.

use serde::{Deserialize, Serialize};
use std::fmt;

/// What happens to a call. The order is strictness, so the strictest of several is their `max`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum Verdict {
    /// It runs.
    Pass,
    /// It runs, and the user is told something.
    Advisory,
    /// The user decides.
    Ask,
    /// It is refused.
    Block,
}

impl Verdict {
    /// Each verdict under the name that `[rules]` gives it.
    pub const SEVERITIES: [(&str, Self); 4] =
        [("block", Self::Block), ("ask", Self::Ask), ("warn", Self::Advisory), ("off", Self::Pass)];
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(&format!("{self:?}").to_uppercase())
    }
}

macro_rules! codes {
    ($($(#[$doc:meta])+ $variant:ident = $name:literal, $verdict:ident;)+) => {
        /// A row of the verdict table. "Fable" stands for any reserved model.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub enum Code { $($(#[$doc])+ #[serde(rename = $name)] $variant,)+ }

        impl Code {
            /// Every code, in the table's order.
            pub const ALL: &[Self] = &[$(Self::$variant),+];

            /// The name in messages and in `[rules]`.
            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)+ }
            }

            /// The verdict where `[rules]` sets none.
            pub fn default_verdict(self) -> Verdict {
                match self { $(Self::$variant => Verdict::$verdict,)+ }
            }
        }
    };
}

codes! {
    /// A banned model calls a tool.
    BannedRunning = "MODELGUARD_BANNED_RUNNING", Block;
    /// A spawn, launch or switch aims at a banned model.
    BannedTarget = "MODELGUARD_BANNED_TARGET", Block;
    /// A banned model shows at an event that is no tool call.
    BannedSeen = "MODELGUARD_BANNED_SEEN", Advisory;
    /// Another model answered than was asked for.
    Rerouted = "MODELGUARD_REROUTED", Advisory;
    /// An agent or forked skill would inherit Fable.
    AgentUnpinned = "MODELPIN_AGENT_UNPINNED", Block;
    /// A seat that is not apex aims a spawn at Fable.
    FableBelowApex = "MODELPIN_FABLE_BELOW_APEX", Block;
    /// An apex seat aims an agent or forked skill at Fable.
    FableSubagent = "MODELPIN_FABLE_SUBAGENT", Block;
    /// A workflow pins Fable.
    FableInWorkflow = "MODELPIN_FABLE_IN_WORKFLOW", Block;
    /// A workflow's `agent()` would inherit Fable.
    WorkflowAgentUnpinned = "MODELPIN_WORKFLOW_AGENT_UNPINNED", Block;
    /// A workflow's agents may inherit Fable.
    WorkflowAdvisory = "MODELPIN_WORKFLOW_AGENT_MODEL_ADVISORY", Advisory;
    /// A seat that is not apex aims a cmux tool at Fable.
    CmuxFableTarget = "MODELPIN_CMUX_FABLE_TARGET", Block;
    /// A seat that is not apex launches Claude on Fable, or as an apex seat.
    LaunchFableTarget = "MODELPIN_LAUNCH_FABLE_TARGET", Block;
    /// The backstop: a subagent turns out to run on Fable.
    FableRunning = "MODELPIN_FABLE_RUNNING", Block;
    /// An agent is moved off a refused model.
    AutoPinned = "MODELPIN_AUTO_PINNED", Advisory;
    /// The model is told which pins to use.
    Briefing = "MODELPIN_BRIEFING", Advisory;
    /// One prompt has started as many agents as `[budget]` allows.
    BudgetAgents = "MODELBUDGET_AGENTS", Ask;
    /// The session has cost as much as `[budget]` allows.
    BudgetUsd = "MODELBUDGET_USD", Ask;
    /// As much of the plan's quota is used as `[budget]` allows.
    BudgetQuota = "MODELBUDGET_QUOTA", Ask;
    /// A change aims at modelgate itself.
    Tamper = "MODELGATE_TAMPER", Block;
    /// The settings hook or the mod is off, or a launch leaves both out.
    Unguarded = "MODELGATE_UNGUARDED", Advisory;
    /// A tool call is too large to judge.
    Limit = "MODELGATE_LIMIT", Block;
    /// A policy layer has a fault.
    PolicyInvalid = "MODELGATE_POLICY_INVALID", Advisory;
}

impl Code {
    /// The strictest verdict that `[rules]` can give the row. Any above it is a fault.
    pub fn strictest(self) -> Verdict {
        match self {
            // These come up only where there is no call to refuse.
            Self::BannedSeen | Self::Briefing | Self::Unguarded | Self::PolicyInvalid => {
                Verdict::Advisory
            }
            _ => Verdict::Block,
        }
    }

    /// Whether it is one of the MODELBUDGET rules.
    pub fn is_budget(self) -> bool {
        self.name().starts_with("MODELBUDGET_")
    }

    /// Whether it is one of the MODELPIN rules, which `exempt` and an allowance lift.
    pub fn is_pin_rule(self) -> bool {
        self.name().starts_with("MODELPIN_")
    }

    /// Whether the row only advises before `enforce_after`.
    pub fn has_amnesty(self) -> bool {
        matches!(self, Self::FableSubagent | Self::FableInWorkflow | Self::WorkflowAgentUnpinned)
    }
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(self.name())
    }
}

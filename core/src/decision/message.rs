//! Every sentence of a finding: first what was seen, then the fix.

use super::status::count;
use crate::client::mod_event::MOD_VARIABLE;
use crate::facts::allowance::{Allowance, Reach};
use crate::facts::choices::Choices;
use crate::facts::guarded::Guarded;
use crate::facts::launch::Source;
use crate::facts::resolve::{Basis, Resolution, SUBAGENT_VARIABLE};
use crate::facts::state::Stopped;
use crate::facts::witness::Witness;
use crate::host::text::shown;
use crate::policy::{Code, Role};
use crate::rules::finding::{
    Finding, Fix, Harm, How, Moment, Mover, Objection, Overrun, Seen, Standing,
};
use std::fmt::{self, Display, Formatter};

impl Finding {
    /// The fact, the witness and the fix, in words.
    pub fn message(&self) -> String {
        let sentences =
            [self.seen.to_string()].into_iter().chain(self.fix.iter().map(Fix::to_string));
        sentences.collect::<Vec<_>>().join(" ")
    }
}

impl Display for Finding {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        write!(f, "{}: {}", self.code, self.message())
    }
}

impl Display for Seen {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self {
            Self::Banned { when, witness, ban } => write!(f, "{when} {witness}, which {ban}."),
            Self::BannedSwitch { model, ban } => write!(f, "{model} {ban}."),
            Self::Rerouted { requested, witness, role: Role::Subagent } => write!(f, "a subagent asked for {requested}, but {witness} answered."),
            Self::AgentRerouted { agent, reroute } => write!(f, "the subagent {} asked for {}, but {} answered, so weigh its result accordingly.", shown(agent), reroute.from, reroute.to),
            Self::Request { role, witness, objection, fell_from: None } => write!(f, "{} would run on {}, which {objection}, so no request was sent.", thread(*role), witness.model),
            Self::Request { role, witness, objection, fell_from: Some(original) } => write!(f, "{} fell back from {original} to {}, which {objection}, so no request was sent.", thread(*role), witness.model),
            Self::Response { role, witness, objection } => write!(f, "{} was answered by {}, which {objection}.", thread(*role), witness.model),
            Self::Moved { who, moved } => write!(f, "{who} on {} instead of {}, which the policy keeps out of subagents.", moved.to, shown(&moved.from)),
            Self::Briefing(choices) => write!(f, "Give each Agent call, and each agent() in a workflow that you write, the model {choices}, since this session refuses those that would inherit yours."),
            Self::OverBudget(Overrun::Agents { started, limit }) => write!(f, "this prompt has started {}, and [budget] agents is {limit}.", count(*started as usize, "agent")),
            Self::OverBudget(Overrun::Usd { spent, limit }) => write!(f, "this session has cost ${spent:.2}, and [budget] usd is {limit}."),
            Self::OverBudget(Overrun::Quota { used, limit }) => write!(f, "{used}% of one of the plan's usage windows is used, and [budget] quota is {limit}."),
            Self::UnmovedSearch { model, objection } => write!(f, "this client would send the search to {model}, which {objection}."),
            Self::SideRequest { role: Role::Subagent, witness, objection } => write!(f, "a subagent is not compacted, and may run out of room: the client would do that on {}, which {objection}.", witness.model),
            Self::SideRequest { witness, objection, .. } => write!(f, "this would send the conversation to {}, which {objection}, so no request was sent.", witness.model),
            Self::HookIsOff => f.write_str("the client is not running modelgate's settings hook, so launches and changes to the policy go unchecked. One invalid value makes it ignore a whole settings file."),
            Self::ModIsOff => f.write_str("modelgate's mod is not loaded, so a refused model is stopped only after its first request, and no agent is moved."),
            Self::Rerouted { requested, witness, .. } => {
                write!(f, "{requested} was asked for, but {witness} answered.")
            }
            Self::ReservedSubagent(witness) => {
                write!(f, "this subagent runs on {witness}, which is reserved.")
            }
            Self::Spawn { spawn, resolution, caller, objection } => write!(
                f,
                "{spawn} {}. {}.",
                prospect(resolution, caller.as_ref()),
                objection.sentence()
            ),
            Self::Repinned(model) => {
                write!(f, "this agent named no model, so it runs on {model} ([subagents] pin_to).")
            }
            Self::Launch { model, source: Source::Call, objection } => {
                write!(f, "this call launches Claude on {model}, which {objection}.")
            }
            Self::Launch { model, source: Source::Fallback, objection } => write!(
                f,
                "this launch has no guard, and its configured fallbackModel is {model}, which {objection}."
            ),
            Self::UnguardedLaunch { cause } => write!(
                f,
                "this call launches Claude with {cause}, which skips your hooks and mods, so modelgate will not guard that session or its agents."
            ),
            Self::Launch { model, objection, .. } => write!(
                f,
                "this launch names no model, and the configured default is {model}, which {objection}."
            ),
            Self::Promotion { seat, standing } => {
                write!(f, "this call launches Claude as the apex seat {seat}, and {standing}.")
            }
            Self::Stopped { stopped, agents } => write!(
                f,
                "{} stopped for running on {}, so the work was not done.",
                who_was(stopped, agents),
                shown(&stopped.model)
            ),
            Self::WillBeStopped(model) => write!(
                f,
                "this subagent got {model} (per the client), so its first tool call ends it."
            ),
            Self::Edit(guarded, path) => {
                write!(f, "this call changes {guarded} in {}.", shown(&path.to_string_lossy()))
            }
            Self::SettingsChange(harm) => write!(
                f,
                "this settings change would {harm}, so the running session keeps its old settings."
            ),
            Self::PastLimit(limit) => write!(f, "this call cannot be checked, because {limit}."),
            Self::UnreadPolicy(fault) => write!(f, "{fault} (What could not be read does not apply.)"),
            Self::Fault(fault) => write!(f, "{fault} (The rest of the policy still applies.)"),
        }
    }
}

fn thread(role: Role) -> &'static str {
    if role == Role::Session { "this session" } else { "a subagent" }
}

impl Display for Mover {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self {
            Self::Agent => f.write_str("a subagent runs"),
            Self::Skill(name) => write!(f, "the skill {} runs", shown(name)),
            Self::Workflow => f.write_str("this workflow's agents run"),
        }
    }
}

/// What a spawn would run on.
fn prospect(resolution: &Resolution, caller: Option<&Witness>) -> String {
    match (resolution.basis, &resolution.model, caller) {
        (Basis::Hidden, _, Some(caller)) => {
            format!("has no pin that can be seen, and may inherit {caller}")
        }
        (Basis::Inherited, Some(model), Some(caller))
            if model.same_as(&caller.model) && !resolution.skips_unavailable =>
        {
            format!("would inherit {caller}")
        }
        (_, Some(model), _) => format!("would run on {model} ({})", resolution.chain.join("; ")),
        (_, None, _) => "would inherit the caller's model".to_owned(),
    }
}

fn who_was(stopped: &Stopped, agents: &[String]) -> String {
    let kind = stopped.agent_type.as_deref().map(|name| shown(name) + " ").unwrap_or_default();
    match (&stopped.skill, agents) {
        (Some(skill), _) => format!("the skill {} was", shown(skill)),
        (None, [agent]) => format!("the {kind}subagent {} was", shown(agent)),
        (None, _) => format!("{} {kind}subagents were", agents.len()),
    }
}

impl Display for Moment {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Call => "this call comes from",
            Self::Switch => "the session has switched to",
            Self::Session => "this session runs on",
            Self::SubagentEnd => "a subagent ran on",
            Self::PreviousReply => "the previous reply came from",
        })
    }
}

impl Objection {
    fn sentence(&self) -> String {
        match self {
            Self::InheritsReserved => "A reserved model is never inherited".into(),
            Self::LacksPin => "The policy requires a pin".into(),
            Self::ReservedInWorkflow => "A reserved model never runs in a workflow".into(),
            Self::ReservedSubagent => {
                "A reserved model may hold a seat, but is never a subagent".into()
            }
            Self::Banned(_) | Self::Reserved | Self::BelowApex(_) => {
                format!("That model {self}")
            }
        }
    }
}

/// What follows "which".
impl Display for Objection {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self {
            Self::Banned(ban) => ban.fmt(f),
            Self::BelowApex(Standing::NoSeat) => {
                f.write_str("is reserved for sessions that the user starts")
            }
            Self::BelowApex(standing) => write!(f, "is reserved, and {standing}"),
            _ => f.write_str("is reserved"),
        }
    }
}

impl Display for Standing {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self {
            Self::Subagent => f.write_str("a subagent is never an apex seat"),
            Self::Seat(seat) => write!(f, "{seat} is not an apex seat"),
            Self::NoSeat => f.write_str("this session has no apex seat"),
        }
    }
}

impl Display for Allowance {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let agents = match self.reach {
            Reach::Spawn => "one spawn",
            Reach::Prompt => "one prompt's agents",
            Reach::Session => "this session's agents",
        };
        write!(f, "{} for {agents}", shown(&self.model))
    }
}

impl Display for Guarded {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Policy => "the model policy",
            Self::Mod => "modelgate's mod",
            Self::Program => "modelgate's hook",
            Self::State => "what modelgate remembers of a session,",
        })
    }
}

impl Display for Harm {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self {
            Self::Unhook { event } => write!(f, "unhook modelgate from {event}"),
            Self::Promote(seat) => write!(f, "give this session the apex seat {seat}"),
            Self::Disable { key } => write!(f, "disable modelgate with {key}"),
            Self::DisableMod { key } => write!(f, "disable modelgate's mod with {key}"),
            Self::SpeakForMod => write!(f, "set {MOD_VARIABLE}, which only the mod may do"),
            Self::HidePolicy { variable } => write!(f, "hide the policy by setting {variable}"),
        }
    }
}

impl Display for Fix {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Choose(how, choices) => return choose(f, *how, choices),
            Self::CorrectFault(fault) => return write!(f, "A fault in the policy may be why: {fault}"),
            Self::CheckGateway { requested } => return write!(f, "It answered in place of {requested}, so check your gateway or provider."),
            Self::AddAlias => "If that id stands for an allowed model, say which under [aliases].",
            Self::WorkWithoutSubagent { variable } => return write!(f, "No pin can change that while {variable} is set; do the work without a subagent."),
            Self::SwitchBack { original } => return write!(f, "Use /model {original} to go back. If a safety flag caused the fallback, \"switchModelsOnFlag\": false in the settings turns that off."),
            Self::NoNewAgents => "No new agent starts for this prompt, so do not retry; finish the work without one.",
            Self::CallsDropped => "That response's tool calls were not run.",
            Self::WorkWithoutSearch => "Carry on without WebSearch. With a newer Claude Code the search runs.",
            Self::CheckGatewayOnly => "Check your gateway or provider.",
            Self::RunDoctor => "Run `modelgate doctor` to see why.",
            Self::RunInit => "Run `modelgate init` and restart Claude Code; if this comes again, run `modelgate doctor`.",
            Self::SubagentIsStopped => "This subagent is stopped.",
            Self::ItIsStopped => "It is stopped.",
            Self::RetryIfChanged => "If the model has changed since, retry the call.",
            Self::RetryOnce => "That is not confirmed yet, so retry the call once.",
            Self::CheckGatewayOrBan => "Check your gateway or provider, or ban that model to stop its tool calls.",
            Self::OtherSeat => "Launch it with another seat, or none.",
            Self::UserApproves => "Only the user may approve that.",
            Self::LeaveToUser => "The user cannot be asked in this permission mode, so leave the edit to them.",
            Self::UndoSettings => "Undo it, or restart Claude Code if you meant it.",
            Self::Shrink => "Retry with smaller, simpler input.",
        })
    }
}

impl Display for Choices {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self.0.as_slice() {
            [] => Ok(()),
            [only] => write!(f, "\"{only}\""),
            [others @ .., last] => write!(f, "\"{}\" or \"{last}\"", others.join("\", \"")),
        }
    }
}

fn choose(f: &mut Formatter, how: How, models: &Choices) -> fmt::Result {
    if models.0.is_empty() {
        return f.write_str(match how {
            How::RedoWork => "An empty result from it is a failure.",
            How::PinCall | How::AskAgain | How::RedoRefused => "The policy allows none of the usual models here. If it allows an older version, the user can set ANTHROPIC_DEFAULT_<FAMILY>_MODEL to that id; `modelgate policy show` lists what it does allow.",
            _ => "The policy allows none of the usual models here; `modelgate policy show` lists what it does allow.",
        });
    }
    match how {
        How::PinCall => write!(f, "Retry with model {models}."),
        How::ReplaceFork => write!(
            f,
            "A fork takes no model, so retry with subagent_type \"general-purpose\" and model {models}."
        ),
        How::ReplaceSkill => write!(
            f,
            "Do the work in an Agent call with model {models}, or set that as `model:` in the skill's file."
        ),
        How::PinSkill { or_exempt: false } => {
            write!(f, "To run the skill, set `model:` in its file to {models}.")
        }
        How::PinSkill { or_exempt: true } => write!(
            f,
            "To run the skill, set `model:` in its file to {models}, or add its name to [subagents] exempt."
        ),
        How::RedoRefused => {
            write!(f, "Its work was not done; ask for it again with model {models}.")
        }
        How::SetVariableForSkill => write!(
            f,
            "To run the skill, start Claude Code with {SUBAGENT_VARIABLE} set to {models}."
        ),
        How::SetVariableForWorkflow => write!(
            f,
            "To run the workflow, pin its agents or start Claude Code with {SUBAGENT_VARIABLE} set to {models}."
        ),
        How::PinScript => {
            write!(f, "Give each such agent() a second argument with model {models}.")
        }
        How::SetVariable => write!(f, "To be sure, set {SUBAGENT_VARIABLE} to {models}."),
        How::ChangeLaunch => write!(f, "Replace that with model {models}."),
        How::AddOption(option) => write!(f, "Add {option} {models}."),
        How::SwitchSession => write!(f, "Use /model to switch to {models}."),
        How::AskAgain => write!(f, "Ask for it again with model {models}."),
        How::RedoWork => {
            write!(f, "An empty result from it is a failure; redo that work with model {models}.")
        }
    }
}

pub(super) fn unsaved_state(error: &str) -> String {
    let code = Code::Unguarded;
    format!(
        "{code}: this session's state cannot be saved ({}), so moves, budgets and allowances do not hold. Run `modelgate doctor`.",
        shown(error)
    )
}

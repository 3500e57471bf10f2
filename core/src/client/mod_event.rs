//! What the mod passes on. The client writes every field but `pin`, `subagentType` and `description`.

pub use super::command::{Order, Response};
use crate::client::release::Release;
use crate::client::settings::hook_program;
use crate::host::json::Json;
use crate::model::ModelId;

/// The variable in which the mod names the session that it has loaded in.
pub const MOD_VARIABLE: &str = "MODELGATE_MOD";
/// The key under `enabledPlugins` that switches the mod off.
pub const MOD_ID: &str = "modelgate@skills-dir";
/// The type of a subagent that continues its parent's conversation.
pub(crate) const FORK: &str = "fork";
/// The first client that loads mods.
pub const FIRST_WITH_MODS: Release = Release(2, 1, 287);
/// The first that resolves an alias which a mod gives a request. Older ones send `opus` as it is.
pub(crate) const FIRST_WITH_MOVES: Release = Release(2, 1, 309);
/// The first in which a mod can move a web search too.
pub(crate) const FIRST_WITH_SEARCH_MOVES: Release = Release(2, 1, 349);
/// The oldest that is known to raise a spawn for a workflow's agent.
pub(crate) const FIRST_WITH_WORKFLOW_SPAWNS: Release = Release(2, 1, 358);

/// One call from the mod.
#[derive(Clone, Debug)]
pub struct ModCall {
    /// What is about to happen, or has.
    pub stage: Stage,
    /// How the agent was asked for. A forked skill raises no spawn, so it has none.
    pub spawning: Option<Spawning>,
    /// What the client's list says of an agent that raised no spawn.
    pub listed: Option<Listed>,
    /// The user's answer to each question that was put, by topic.
    pub answers: Vec<(String, bool)>,
    /// The session's cost in dollars, as the client counts it.
    pub usd: Option<f64>,
    /// The percent used of the fullest usage window. An API key has none.
    pub quota: Option<f64>,
    /// Whether an earlier call got no answer.
    pub follows_failure: bool,
}

/// The moments at which the mod asks.
#[derive(Clone, Debug)]
pub enum Stage {
    /// The mod has loaded.
    Start {
        /// Whether the settings that really apply run the hook.
        has_hook: bool,
    },
    /// A prompt arrives.
    Prompt {
        /// Who sent it.
        sender: Sender,
        /// Whether a turn is running. The client adds it to that turn, or queues it for the next.
        is_mid_turn: bool,
    },
    /// An agent is about to be created. The payload's `model` and `agent_id` are its parent's.
    Spawn,
    /// A request is about to be sent.
    Request {
        /// The thread's last request. An agent's first has none.
        previous: Option<Previous>,
    },
    /// A response has arrived.
    Response {
        /// The model that answered.
        served: ModelId,
        /// Whether its tool calls are still held back.
        is_holding: bool,
    },
    /// A conversation is about to be compacted. That request raises no event, and cannot be moved.
    Compaction,
    /// A slash command is about to run.
    Command {
        /// Who sent it.
        sender: Sender,
        /// What it asks of modelgate.
        order: Order,
        /// The session's responses so far.
        responses: Vec<Response>,
    },
}

/// Who sent a prompt.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sender {
    /// The user, at the terminal, over the bridge or through the SDK.
    Person,
    /// A schedule or a channel, which begins new work while nobody is there.
    Trigger,
    /// A task notification or another agent, which carries on the work in hand.
    Other,
}

/// An agent as it was asked for.
#[derive(Clone, Debug)]
pub struct Spawning {
    /// The id of the Agent or Workflow call, or else of the run. A fork that the user types has none.
    pub call: Option<String>,
    /// `subagentType`.
    pub agent_type: Option<String>,
    /// The `model` that was named.
    pub pin: Option<String>,
    /// The workflow's run.
    pub run: Option<String>,
    /// Whether it is the first agent of that run.
    pub opens_run: bool,
    /// The subagent that asked for it.
    pub parent: Option<String>,
}

/// A thread's last request.
#[derive(Clone, Debug)]
pub struct Previous {
    /// What the client asked for.
    pub model: ModelId,
    /// Within a turn, only a fallback changes the model.
    pub is_same_turn: bool,
}

/// An entry in the client's list of agents.
#[derive(Clone, Debug)]
pub struct Listed {
    /// Its type.
    pub agent_type: Option<String>,
    /// The skill's name, if it is described as a forked skill is: `/name`.
    pub skill: Option<String>,
    /// The subagent that started it.
    pub parent: Option<String>,
}

impl ModCall {
    /// Reads the payload of `event`, if that is one of the mod's.
    pub(super) fn parse(event: &str, payload: Json) -> Option<Self> {
        let [spawn, listed, answers, cost, windows, failed] =
            payload.fields(["spawn", "listed", "answers", "cost", "rateLimits", "failed"]);
        let percents = windows.into_iter().flat_map(Json::items);
        let answers = answers.into_iter().flat_map(Json::entries);
        Some(Self {
            stage: Stage::parse(event, payload)?,
            spawning: spawn.map(Spawning::parse),
            listed: listed.map(Listed::parse),
            answers: answers.map(|(topic, yes)| (topic.into_owned(), yes.is_true())).collect(),
            usd: cost.and_then(|cost| number(cost.get("usd"))),
            quota: percents.filter_map(|it| number(it.get("percentUsed"))).reduce(f64::max),
            follows_failure: failed.is_some_and(Json::is_true),
        })
    }

    /// What the user said to the question on `topic`, if it has been put.
    pub fn answer(&self, topic: &str) -> Option<bool> {
        self.answers.iter().find(|(asked, _)| asked == topic).map(|(_, yes)| *yes)
    }
}

impl Stage {
    fn parse(event: &str, payload: Json) -> Option<Self> {
        Some(match event {
            "session.start" => Self::Start { has_hook: runs_hook(payload.get("hooks")) },
            "prompt.submit" => Self::Prompt {
                sender: Sender::parse(payload.get("origin")),
                is_mid_turn: name(payload.get("turnId")).is_some(),
            },
            "agent.spawn" => Self::Spawn,
            "session.compact" => Self::Compaction,
            "turn.step" => {
                Self::Request { previous: payload.get("previous").and_then(Previous::parse) }
            }
            "turn.response" => Self::Response {
                served: ModelId::new(&name(payload.get("served"))?),
                is_holding: payload.get("holding").is_some_and(Json::is_true),
            },
            "command.run" => {
                let [origin, command, args, responses] =
                    payload.fields(["origin", "command", "args", "responses"]);
                let responses = responses.into_iter().flat_map(Json::items);
                Self::Command {
                    sender: Sender::parse(origin),
                    order: Order::parse(name(command)?, &name(args).unwrap_or_default()),
                    responses: responses.filter_map(Response::parse).collect(),
                }
            }
            _ => return None,
        })
    }

    /// The event's name in the payload and the log.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Start { .. } => "session.start",
            Self::Prompt { .. } => "prompt.submit",
            Self::Spawn => "agent.spawn",
            Self::Compaction => "session.compact",
            Self::Request { .. } => "turn.step",
            Self::Response { .. } => "turn.response",
            Self::Command { .. } => "command.run",
        }
    }
}

impl Sender {
    fn parse(origin: Option<Json>) -> Self {
        match name(origin).as_deref() {
            Some("composer" | "bridge" | "sdk") => Self::Person,
            Some("scheduled-trigger" | "channel" | "slack-ping") => Self::Trigger,
            _ => Self::Other,
        }
    }
}

impl Spawning {
    /// Whether it is a fork that no call starts, as with `/subtask`.
    pub fn is_typed_fork(&self) -> bool {
        self.call.is_none() && self.agent_type.as_deref() == Some(FORK)
    }

    fn parse(spawn: Json) -> Self {
        let [call, agent_type, pin, workflow, parent] =
            spawn.fields(["tool_use_id", "subagentType", "pin", "workflow", "parent"]);
        let [run, index] =
            workflow.map(|it| it.fields(["runId", "agentIndex"])).unwrap_or_default();
        Self {
            call: name(call).or(name(run)),
            agent_type: name(agent_type),
            pin: name(pin),
            run: workflow.map(|_| name(run).unwrap_or_default()),
            opens_run: number(index) == Some(1.0),
            parent: name(parent),
        }
    }
}

impl Previous {
    fn parse(previous: Json) -> Option<Self> {
        let [model, same_turn] = previous.fields(["model", "sameTurn"]);
        let is_same_turn = same_turn.is_some_and(Json::is_true);
        Some(Self { model: ModelId::new(&name(model)?), is_same_turn })
    }
}

impl Listed {
    fn parse(listed: Json) -> Self {
        let [agent_type, description, parent] =
            listed.fields(["type", "description", "parent"]).map(name);
        let skill = description
            .and_then(|text| Some(text.strip_prefix('/')?.split(' ').next()?.to_owned()));
        Self { agent_type, skill, parent }
    }
}

fn runs_hook(hooks: Option<Json>) -> bool {
    let groups = hooks.and_then(|hooks| hooks.get("PreToolUse")).into_iter().flat_map(Json::items);
    let mut entries = groups.filter_map(|group| group.get("hooks")).flat_map(Json::items);
    entries.any(|entry| hook_program(entry).is_some())
}

fn name(field: Option<Json>) -> Option<String> {
    field?.name()
}

fn number(field: Option<Json>) -> Option<f64> {
    field?.raw().parse().ok()
}

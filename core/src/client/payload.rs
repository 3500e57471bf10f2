//! What the client sends on stdin. The top-level fields are the client's; `input` is the model's.

use crate::client::mod_event::{ModCall, Spawning, Stage};
use crate::host::json::{Json, pick};
use crate::host::limit::PAYLOAD_BYTES;
use crate::model::ModelId;
use crate::model::seat::Seat;
use std::path::PathBuf;

/// The event before a skill runs the shell command in its text.
pub const SKILL_SHELL_EVENT: &str = "PreSkillShellCommand";

/// One hook call.
#[derive(Clone, Debug, Default)]
pub struct Payload<'a> {
    /// What happened.
    pub event: Event<'a>,
    /// The session's id.
    pub session: Option<String>,
    /// The main thread's transcript, even in a subagent.
    pub transcript: Option<PathBuf>,
    /// The caller's working folder.
    pub cwd: Option<PathBuf>,
    /// The model that the caller asked for.
    pub model: Option<ModelId>,
    /// `seat_id`.
    pub seat: Option<Seat>,
    /// Present in a subagent, and in the client's own housekeeping.
    pub agent_id: Option<String>,
    /// The subagent's type, or the session's `--agent`.
    pub agent_type: Option<String>,
}

/// The events that modelgate has rules for.
#[derive(Clone, Debug, Default)]
pub enum Event<'a> {
    /// A tool is about to run.
    PreToolUse(Call<'a>),
    /// A skill is about to run the shell command in its text. No model has made that call.
    SkillShell(Call<'a>),
    /// An Agent, Task or Skill call has returned.
    PostToolUse(Spawned),
    /// A session starts or resumes.
    SessionStart,
    /// The conversation has been compacted, which the client reports as another start.
    Compacted,
    /// A prompt arrives, or a background task reports.
    UserPromptSubmit,
    /// The main thread's turn ends.
    Stop,
    /// A subagent's turn ends.
    SubagentStop,
    /// The session is about to switch to this model.
    PreModelSwitch(Option<ModelId>),
    /// The session has switched models.
    PostModelSwitch(Switch),
    /// A settings file has changed.
    ConfigChange,
    /// One of the mod's events.
    Mod(Box<ModCall>),
    /// Any other event, and any event from Cursor.
    #[default]
    Other,
}

/// A tool call.
#[derive(Clone, Debug, Default)]
pub struct Call<'a> {
    /// The tool's name.
    pub tool: String,
    /// `tool_use_id`.
    pub id: Option<String>,
    /// `tool_input`. It says what is asked for, and never who asks.
    pub input: Option<Json<'a>>,
    /// Whether the payload was past [`PAYLOAD_BYTES`], and so was cut.
    pub oversized: bool,
    /// Whether the session runs with `bypassPermissions`.
    pub bypasses_permissions: bool,
}

/// A change of the main thread's model.
#[derive(Clone, Debug)]
pub struct Switch {
    /// The new model.
    pub to: Option<ModelId>,
    /// The old one, if the client has fallen back by itself.
    pub fell_from: Option<ModelId>,
}

/// What the client reports of a subagent that it has started.
#[derive(Clone, Debug)]
pub struct Spawned {
    /// `agentId`.
    pub agent_id: Option<String>,
    /// `tool_use_id`.
    pub call: Option<String>,
    /// The type that was asked for.
    pub agent_type: Option<String>,
    /// `resolvedModel`.
    pub model: Option<ModelId>,
}

impl<'a> Payload<'a> {
    /// Reads a payload, or its leading fields if it is past [`PAYLOAD_BYTES`].
    /// `None` if it is not a JSON object that names an event.
    pub fn parse(text: &'a str) -> Option<Self> {
        let oversized = text.len() > PAYLOAD_BYTES;
        let names = [
            "hook_event_name",
            "session_id",
            "transcript_path",
            "cwd",
            "model",
            "seat_id",
            "agent_id",
            "agent_type",
            "tool_name",
            "tool_use_id",
            "tool_input",
            "tool_response",
            "to_model",
            "source",
            "cursor_version",
            "permission_mode",
        ];
        let (fields, whole) = pick(text, names);
        let [
            event,
            session,
            transcript,
            cwd,
            model,
            seat,
            agent_id,
            agent_type,
            tool,
            call_id,
            input,
            response,
            to_model,
            source,
            cursor,
            mode,
        ] = fields;
        if !whole && !oversized {
            return None;
        }
        let name = |field: Option<Json>| field.and_then(Json::name);
        let id = |field| name(field).map(|id| ModelId::new(&id));
        let path =
            |field: Option<Json>| Some(PathBuf::from(&*field?.text().filter(|p| !p.is_empty())?));
        // The part that is cut off may hold the event's name, and must not turn a call into a pass.
        let is_cut_call = oversized && text.contains("\"tool_input\"");
        let event = name(event).or_else(|| is_cut_call.then(|| "PreToolUse".to_owned()))?;
        let event = match event.as_str() {
            _ if cursor.is_some() => Event::Other,
            "PreToolUse" => Event::PreToolUse(Call {
                tool: name(tool).unwrap_or_default(),
                id: name(call_id),
                input,
                oversized,
                bypasses_permissions: name(mode).as_deref() == Some("bypassPermissions"),
            }),
            SKILL_SHELL_EVENT => Event::SkillShell(Call {
                tool: name(tool).unwrap_or_default(),
                input,
                oversized,
                ..Call::default()
            }),
            "PostToolUse" if is_spawn_tool(name(tool)) => {
                let fields = response.map(|response| response.fields(["agentId", "resolvedModel"]));
                let [agent_id, model] = fields.unwrap_or_default();
                let agent_type = name(input.and_then(|input| input.get("subagent_type")));
                Event::PostToolUse(Spawned {
                    agent_id: name(agent_id),
                    call: name(call_id),
                    agent_type,
                    model: id(model),
                })
            }
            "SessionStart" if name(source).as_deref() == Some("compact") => Event::Compacted,
            "SessionStart" => Event::SessionStart,
            "UserPromptSubmit" => Event::UserPromptSubmit,
            "Stop" => Event::Stop,
            "SubagentStop" => Event::SubagentStop,
            "PreModelSwitch" => Event::PreModelSwitch(id(to_model)),
            "PostModelSwitch" => {
                let from = Json::parse(text).ok().and_then(|payload| payload.get("from_model"));
                let fell_from = id(from).filter(|_| name(source).as_deref() == Some("auto"));
                Event::PostModelSwitch(Switch { to: id(to_model), fell_from })
            }
            "ConfigChange" if name(source).as_deref() != Some("skills") => Event::ConfigChange,
            other => Json::parse(text)
                .ok()
                .and_then(|payload| ModCall::parse(other, payload))
                .map_or(Event::Other, |call| Event::Mod(Box::new(call))),
        };
        Some(Self {
            event,
            session: name(session),
            transcript: path(transcript),
            cwd: path(cwd),
            model: id(model),
            seat: name(seat).and_then(|seat| Seat::new(&seat)),
            agent_id: name(agent_id),
            agent_type: name(agent_type),
        })
    }
}

/// Any other tool's response is that tool's own content.
fn is_spawn_tool(tool: Option<String>) -> bool {
    matches!(tool.as_deref(), Some("Agent" | "Task" | "Skill"))
}

impl Event<'_> {
    /// The client's name for the event.
    pub fn name(&self) -> &'static str {
        match self {
            Self::PreToolUse(_) => "PreToolUse",
            Self::SkillShell(_) => SKILL_SHELL_EVENT,
            Self::PostToolUse(_) => "PostToolUse",
            Self::SessionStart | Self::Compacted => "SessionStart",
            Self::UserPromptSubmit => "UserPromptSubmit",
            Self::Stop => "Stop",
            Self::SubagentStop => "SubagentStop",
            Self::PreModelSwitch(_) => "PreModelSwitch",
            Self::PostModelSwitch(_) => "PostModelSwitch",
            Self::ConfigChange => "ConfigChange",
            Self::Mod(call) => call.stage.name(),
            Self::Other => "other",
        }
    }

    /// The mod's call, if the event is one.
    pub fn mod_call(&self) -> Option<&ModCall> {
        if let Self::Mod(call) = self { Some(call) } else { None }
    }

    /// The moment at which the mod asks, if it does.
    pub fn stage(&self) -> Option<&Stage> {
        Some(&self.mod_call()?.stage)
    }

    /// The spawn that the mod asks about, if that is the event.
    pub fn spawning(&self) -> Option<&Spawning> {
        self.mod_call().filter(|call| matches!(call.stage, Stage::Spawn))?.spawning.as_ref()
    }

    /// The tool call, if the event is one.
    pub fn call(&self) -> Option<&Call<'_>> {
        match self {
            Self::PreToolUse(call) | Self::SkillShell(call) => Some(call),
            _ => None,
        }
    }
}

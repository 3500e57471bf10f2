//! The slash command `/modelgate`, and what the mod sends with it.

use crate::host::json::Json;
use crate::model::ModelId;
use crate::model::price::Tokens;

/// What a slash command asks of modelgate.
#[derive(Clone, Debug)]
pub enum Order {
    /// `/modelgate`.
    Status,
    /// `/modelgate allow MODEL [session]`.
    Allow {
        /// As it was typed.
        model: ModelId,
        /// Whether it is for the session, not for the next prompt alone.
        for_session: bool,
    },
    /// `/modelgate revoke`.
    Revoke,
    /// `/modelgate` with anything else.
    NotUnderstood,
    /// Another command. If it is a forked skill, it is a prompt of its own.
    OtherCommand(String),
}

/// One response, as the mod has seen it.
#[derive(Clone, Debug)]
pub struct Response {
    /// The subagent that it was for.
    pub agent: Option<String>,
    /// The model that was asked for.
    pub asked: ModelId,
    /// The model that answered.
    pub served: ModelId,
    /// What it used.
    pub tokens: Tokens,
}

/// The commands that send the conversation to the session's model outside any turn.
const SIDE_QUESTIONS: [&str; 2] = ["btw", "recap"];

impl Order {
    pub(crate) fn is_side_question(&self) -> bool {
        matches!(self, Self::OtherCommand(name) if SIDE_QUESTIONS.contains(&name.as_str()))
    }

    pub(super) fn parse(command: String, args: &str) -> Self {
        if command != "modelgate" {
            return Self::OtherCommand(command);
        }
        let allow = |model, for_session| Self::Allow { model: ModelId::new(model), for_session };
        let args = args.to_lowercase();
        match Vec::from_iter(args.split_whitespace()).as_slice() {
            [] | ["status"] => Self::Status,
            ["allow", model] => allow(model, false),
            ["allow", model, "session"] => allow(model, true),
            ["revoke"] => Self::Revoke,
            _ => Self::NotUnderstood,
        }
    }
}

impl Response {
    pub(super) fn parse(response: Json) -> Option<Self> {
        let [agent, asked, usage] = response.fields(["agent_id", "asked", "usage"]);
        let id = |field: Option<Json>| Some(ModelId::new(&field?.name()?));
        Some(Self {
            agent: agent.and_then(Json::name),
            asked: id(asked)?,
            served: id(usage?.get("model"))?,
            tokens: tokens(usage?),
        })
    }
}

fn tokens(usage: Json) -> Tokens {
    let count = |name| usage.get(name).and_then(|it| it.raw().parse().ok()).unwrap_or(0_u32);
    let cache_write_1h = count("ephemeral_1h_input_tokens");
    Tokens {
        input: count("input_tokens"),
        output: count("output_tokens"),
        cache_read: count("cache_read_input_tokens"),
        cache_write_5m: count("cache_creation_input_tokens").saturating_sub(cache_write_1h),
        cache_write_1h,
    }
}

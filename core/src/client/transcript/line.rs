//! One transcript line. The hook and the audit both read lines here.

use crate::host::json::Json;
use crate::host::text::decode;
use crate::model::ModelId;
use serde::Deserialize;

/// Every assistant line holds these bytes, so a line without them need not be parsed.
pub const ASSISTANT_MARK: &[u8] = br#""assistant""#;

/// The model of a line that the client made up, such as an API error.
const SYNTHETIC: &str = "<synthetic>";

/// The top-level fields of a line, which only the client writes.
///
/// `M` is what the caller wants of `message`. Everything else is skipped unread.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Line<'a, M> {
    #[serde(rename = "type", borrow)]
    kind: Option<Json<'a>>,
    is_sidechain: Option<Json<'a>>,
    requested_model: Option<Json<'a>>,
    answered_without_request: Option<Json<'a>>,
    attribution_skill: Option<Json<'a>>,
    /// The subagent that the line belongs to.
    pub agent_id: Option<Json<'a>>,
    /// The advisor that was on offer.
    pub advisor_model: Option<Json<'a>>,
    /// When the line was written.
    pub timestamp: Option<Json<'a>>,
    /// The session's id.
    pub session_id: Option<Json<'a>>,
    /// The working folder.
    pub cwd: Option<Json<'a>>,
    /// The API message.
    pub message: Option<M>,
}

/// A view of a line's `message`.
pub trait Message {
    /// `message.model`.
    fn model(&self) -> Option<Json<'_>>;
}

/// The hook's view of a message. It has no field for content.
#[derive(Deserialize)]
struct ModelOnly<'a> {
    #[serde(borrow)]
    model: Option<Json<'a>>,
}

impl Message for ModelOnly<'_> {
    fn model(&self) -> Option<Json<'_>> {
        self.model
    }
}

impl<'a, M: Message> Line<'a, M> {
    /// Reads a line that is exactly one JSON object.
    pub fn parse(text: &'a str) -> Option<Self>
    where
        M: Deserialize<'a>,
    {
        // serde would also fill a struct from an array.
        serde_json::from_str(text).ok().filter(|_| text.trim_start().starts_with('{'))
    }

    /// The model that answered, if this is a real assistant line.
    pub fn answered(&self) -> Option<std::borrow::Cow<'_, str>> {
        self.kind.filter(|kind| kind.raw().as_bytes() == ASSISTANT_MARK)?;
        let message = self.message.as_ref().filter(|_| !self.is_refused_request())?;
        let model = message.model()?.text()?;
        Some(model).filter(|model| model != SYNTHETIC && !model.trim().is_empty())
    }

    /// Whether a mod gave this reply in place of a request. The line names the model that did not run.
    pub fn is_refused_request(&self) -> bool {
        self.answered_without_request.is_some_and(Json::is_true)
    }

    /// The model that was asked for, where the client records it.
    pub fn requested(&self) -> Option<std::borrow::Cow<'a, str>> {
        self.requested_model?.text().filter(|model| !model.trim().is_empty())
    }

    /// The skill that the reply ran under.
    pub fn skill(&self) -> Option<String> {
        self.attribution_skill?.name()
    }

    /// The same line with another view of its message.
    pub fn map<N>(self, view: impl FnOnce(M) -> N) -> Line<'a, N> {
        let Self {
            kind,
            is_sidechain,
            requested_model,
            answered_without_request,
            attribution_skill,
            agent_id,
            advisor_model,
            timestamp,
            session_id,
            cwd,
            message,
        } = self;
        Line {
            kind,
            is_sidechain,
            requested_model,
            answered_without_request,
            attribution_skill,
            agent_id,
            advisor_model,
            timestamp,
            session_id,
            cwd,
            message: message.map(view),
        }
    }

    /// Whether a subagent wrote the line.
    pub fn is_sidechain(&self) -> bool {
        self.is_sidechain.is_some_and(Json::is_true)
    }
}

/// Whose lines count.
#[derive(Clone, Copy, Debug)]
pub enum Thread<'a> {
    /// The session's own.
    Main,
    /// Those of the subagent with this id.
    Agent(&'a str),
}

/// What the client recorded about one reply.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reply {
    /// `message.model`.
    pub answered: ModelId,
    /// `requestedModel`.
    pub requested: Option<ModelId>,
    /// `attributionSkill`: the skill that the reply ran under.
    pub skill: Option<String>,
}

impl Reply {
    /// The reply that a line records, if it is one of `thread`'s.
    pub fn in_line(bytes: &[u8], thread: Thread) -> Option<Self> {
        let text = decode(bytes);
        let line: Line<ModelOnly> = Line::parse(&text)?;
        let is_own = match thread {
            Thread::Main => !line.is_sidechain(),
            Thread::Agent(id) => {
                line.agent_id.and_then(Json::text).is_none_or(|writer| writer == id)
            }
        };
        Self::of(&line).filter(|_| is_own)
    }

    /// The reply that a line records, whichever thread it is of.
    pub fn of(line: &Line<impl Message>) -> Option<Self> {
        let requested = line.requested().map(|model| ModelId::new(&model));
        Some(Self { answered: ModelId::new(&line.answered()?), requested, skill: line.skill() })
    }
}

/// Whether one of the line's own blocks is the call with this id. A mention of the id is not.
pub(super) fn makes_call(bytes: &[u8], call_id: &str) -> bool {
    let text = decode(bytes);
    let blocks = || Json::parse(&text).ok()?.get("message")?.get("content").map(Json::items);
    let is_call =
        |block: Json| block.get("id").and_then(Json::text).is_some_and(|id| id == call_id);
    blocks().into_iter().flatten().any(is_call)
}

/// The call that this line is the result of, if that result is the workflow run `run`.
pub(super) fn call_of_run(bytes: &[u8], run: &str) -> Option<String> {
    let text = decode(bytes);
    let [result, message] = Json::parse(&text).ok()?.fields(["toolUseResult", "message"]);
    result?.get("runId")?.text().filter(|id| id == run)?;
    message?.get("content")?.items().first()?.get("tool_use_id")?.name()
}

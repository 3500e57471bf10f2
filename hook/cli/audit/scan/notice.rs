//! Lines that are no response: a prompt, a call's result, a fallback, a refused request.

use super::part::{Awaited, Envelope, Part, Whose, millis};
use super::prompt::Incoming;
use crate::audit::ledger::{
    CallResult, Cue, Fallback, Millis, Place, Stop, Stopped, ThreadKey, hash,
};
use modelgate_core::Code;
use modelgate_core::host::json::Json;
use modelgate_core::model::ModelId;
use serde::Deserialize;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Notice<'a> {
    #[serde(rename = "type", borrow)]
    kind: Json<'a>,
    subtype: Option<Json<'a>>,
    timestamp: Option<Json<'a>>,
    session_id: Option<Json<'a>>,
    cwd: Option<Json<'a>>,
    is_sidechain: Option<Json<'a>>,
    agent_id: Option<Json<'a>>,
    message: Option<Said<'a>>,
    is_meta: Option<Json<'a>>,
    is_compact_summary: Option<Json<'a>>,
    origin: Option<Json<'a>>,
    turn_origin: Option<Json<'a>>,
    prompt_source: Option<Json<'a>>,
    attachment: Option<Json<'a>>,
    original_model: Option<Json<'a>>,
    fallback_model: Option<Json<'a>>,
    tool_use_result: Option<Json<'a>>,
    /// Present if the call was denied, and so never reached its tool.
    tool_denial_kind: Option<Json<'a>>,
    answered_without_request: Option<Json<'a>>,
}

#[derive(Deserialize)]
struct Said<'a> {
    #[serde(borrow)]
    id: Option<Json<'a>>,
    model: Option<Json<'a>>,
    content: Option<Json<'a>>,
}

impl<'a> Notice<'a> {
    pub fn parse(text: &'a str) -> Option<Self> {
        serde_json::from_str(text).ok()
    }

    fn envelope(&self) -> Envelope<'a> {
        let agent = Whose::File { is_sidechain: is_set(self.is_sidechain), agent: self.agent_id };
        Envelope { session: self.session_id, cwd: self.cwd, agent, skill: None }
    }

    fn is_scheduled(&self) -> bool {
        // A client with no `turnOrigin` writes it as a hidden prompt from nobody.
        let is_from_nobody =
            self.turn_origin.or(self.origin).is_none() && self.prompt_source.is_some();
        is(self.turn_origin, "scheduled") || (is_from_nobody && is_set(self.is_meta))
    }

    fn content(&self) -> Option<Json<'a>> {
        self.message.as_ref()?.content
    }
}

impl Part<'_, '_> {
    pub(super) fn notice(&mut self, line: &Notice, place: Place) -> Option<()> {
        match &*line.kind.text()? {
            "system" => self.fallback(line),
            "assistant" => self.refused_request(line, place),
            "attachment" => self.queued_prompt(line),
            "user" => {
                let first = first_block(line.content()?);
                match first.map(|block| block.fields(["tool_use_id", "is_error", "content"])) {
                    Some([Some(call), is_error, said]) => self.result(
                        line,
                        hash(call.text()?),
                        said.filter(|_| is_set(is_error)),
                        place,
                    ),
                    _ => self.prompt(line),
                }
            }
            _ => None,
        }
    }

    fn thread_of(&mut self, line: &Notice) -> Option<ThreadKey> {
        Some(self.writer(line.envelope(), millis(line.timestamp))?.0)
    }

    fn fallback(&mut self, line: &Notice) -> Option<()> {
        line.subtype?.text().filter(|subtype| subtype.ends_with("_fallback"))?;
        let model = |field: Option<Json>| Some(ModelId::new(&field?.text()?));
        let (from, to) = (model(line.original_model)?, model(line.fallback_model)?);
        let (thread, time) = (self.thread_of(line)?, millis(line.timestamp));
        self.reader.ledger().fallbacks.push(Fallback { thread, time, from, to });
        Some(())
    }

    fn prompt(&mut self, line: &Notice) -> Option<()> {
        let incoming = Incoming {
            opening: opening(line.content()?).unwrap_or_default(),
            origin: line.origin,
            is_scheduled: line.is_scheduled(),
            is_meta: is_set(line.is_meta) || is_set(line.is_compact_summary),
        };
        self.cue(line, incoming.cue()?)
    }

    /// What comes during a turn is attached to that turn.
    fn queued_prompt(&mut self, line: &Notice) -> Option<()> {
        let [kind, text, origin, is_meta] =
            line.attachment?.fields(["type", "prompt", "origin", "isMeta"]);
        let opening = opening(text.filter(|_| is(kind, "queued_command"))?).unwrap_or_default();
        let incoming = Incoming { opening, origin, is_scheduled: false, is_meta: is_set(is_meta) };
        incoming.cue().filter(|cue| *cue == Cue::Prompt)?;
        self.cue(line, Cue::Queued)
    }

    fn cue(&mut self, line: &Notice, cue: Cue) -> Option<()> {
        if is_set(line.is_sidechain) {
            return None;
        }
        // A prompt from before `--since` still sets apart the agents that outlast it.
        let (thread, _) = self.writer(line.envelope(), Millis::MAX)?;
        self.reader.ledger().cues.push((thread, millis(line.timestamp), cue));
        Some(())
    }

    /// No model wrote such a line: its text is that of the mod that answered.
    fn refused_request(&mut self, line: &Notice, place: Place) -> Option<()> {
        let message = line.message.as_ref().filter(|_| is_set(line.answered_without_request))?;
        let (code, model) = (leading_code(opening(message.content?)?)?, message.model?.text()?);
        let id = message.id.map_or(hash(place), |id| hash(id.raw()));
        let (thread, time) = (self.thread_of(line)?, millis(line.timestamp));
        let mut ledger = self.reader.ledger();
        let of = Stopped::Request(ledger.names.get(&model));
        ledger.stops.push(Stop { id, thread, time, place, code, of });
        Some(())
    }

    fn result(
        &mut self,
        line: &Notice,
        call: u64,
        error: Option<Json>,
        place: Place,
    ) -> Option<()> {
        let awaited = self.awaited.remove(&call);
        let (thread, time) = (self.thread_of(line)?, millis(line.timestamp));
        let outcome =
            line.tool_use_result.map(|it| it.fields(["agentId", "runId", "resolvedModel"]));
        let [agent, run, resolved] = outcome.unwrap_or_default().map(|field| field?.text());
        let mut ledger = self.reader.ledger();
        ledger.started_by.extend(agent.iter().chain(&run).map(|started| (hash(started), call)));
        let (is_error, is_denial) = (error.is_some(), line.tool_denial_kind.is_some());
        if awaited != Some(Awaited::Spawn) {
            let resolved = resolved.map(|model| ledger.names.get(&model));
            let has_exit_code =
                error.and_then(opening).is_some_and(|it| it.starts_with("Exit code "));
            let result = CallResult { time, is_error, has_exit_code, is_denial, resolved };
            ledger.results.insert(call, result);
        }
        let code = leading_code(opening(error?)?)?;
        let of = Stopped::Call { is_denial };
        ledger.stops.push(Stop { id: call, thread, time, place, code, of });
        Some(())
    }
}

fn is_set(flag: Option<Json>) -> bool {
    flag.is_some_and(Json::is_true)
}

fn is(field: Option<Json>, word: &str) -> bool {
    field.and_then(Json::text).is_some_and(|text| text == word)
}

fn first_block(content: Json<'_>) -> Option<Json<'_>> {
    // Asked for an array, the parser would quote the whole of a string in its error.
    content.raw().starts_with('[').then(|| content.items().into_iter().next())?
}

/// The text of content that is a string, or else of its first block, as it is written in JSON.
fn opening(content: Json<'_>) -> Option<&str> {
    let text = first_block(content).map_or(Some(content), |block| block.get("text"))?;
    text.raw().strip_prefix('"')
}

/// The code that a message begins with, behind any words that the client puts before a refusal.
fn leading_code(text: &str) -> Option<Code> {
    let of_hook = || Some(text.strip_prefix("PreToolUse:")?.split_once(" hook error: ")?.1);
    let of_mod = || text.strip_prefix("Subagent spawn denied by a plugin: ");
    let (name, _) = of_hook().or_else(of_mod).unwrap_or(text).split_once(':')?;
    Code::ALL.iter().copied().find(|code| code.name() == name)
}

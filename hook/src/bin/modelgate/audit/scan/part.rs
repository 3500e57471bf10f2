//! From the lines of one part of a file to entries in the ledger.

use super::Filter;
use super::message::{Block, Body};
use crate::audit::files::Transcript;
use crate::audit::ledger::{
    AgentCall, Fallback, Ledger, Millis, ModelKey, NO_MODEL, NO_TIME, Refusal, Response, Thread,
    ThreadKey, hash,
};
use crate::audit::lines::each_line;
use crate::audit::replay::{Recorded, Sites};
use memchr::memmem::Finder;
use modelgate_core::host::read_text;
use modelgate_core::json::Json;
use modelgate_core::limit::CONFIG_BYTES;
use modelgate_core::model::ModelId;
use modelgate_core::text::decode;
use modelgate_core::transcript::{ASSISTANT_MARK, Line};
use std::collections::HashMap;

use std::ops::Range;
use std::path::PathBuf;
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

static ASSISTANT: LazyLock<Finder> = LazyLock::new(|| Finder::new(ASSISTANT_MARK));
static FALLBACK: LazyLock<Finder> = LazyLock::new(|| Finder::new("_fallback\""));
static RESULT: LazyLock<Finder> = LazyLock::new(|| Finder::new("\"toolUseResult\""));
/// A fallback notice is short, so longer lines are not searched for one.
const LONGEST_NOTICE: usize = 8 << 10;

pub fn read(
    file: &Transcript,
    rank: usize,
    bytes: Range<u64>,
    filter: &Filter,
    sites: &mut Sites,
    ledger: &Mutex<Ledger>,
) {
    let mut part = Part {
        file,
        filter,
        sites,
        ledger,
        responses: Vec::new(),
        models: HashMap::new(),
        thread: None,
        awaited: 0,
        damaged: 0,
    };
    let is_first = bytes.start == 0;
    let read = each_line(&file.path, bytes, |offset, line| {
        if line.and_then(|line| part.line(line, (rank as u64) << 40 | offset)).is_none() {
            part.damaged += 1;
        }
    });
    let mut ledger = part.ledger();
    ledger.responses.append(&mut part.responses);
    ledger.damaged_lines += part.damaged;
    ledger.unreadable.extend(
        read.err().filter(|_| is_first).map(|error| format!("{}: {error}", file.path.display())),
    );
}

struct Part<'a, 's> {
    file: &'a Transcript,
    filter: &'a Filter,
    sites: &'a mut Sites<'s>,
    ledger: &'a Mutex<Ledger>,
    responses: Vec<Response>,
    /// These two save taking the ledger's lock for each line. A thread's key is absent if it is filtered out.
    models: HashMap<String, ModelKey>,
    thread: Option<(Thread, Option<ThreadKey>)>,
    /// Agent calls whose results have not come yet.
    awaited: usize,
    damaged: usize,
}

impl<'a> Part<'a, '_> {
    /// `None` if the line is damaged. A line that cannot matter is only checked for its braces.
    fn line(&mut self, bytes: &[u8], place: u64) -> Option<()> {
        let is_notice = || bytes.len() < LONGEST_NOTICE && FALLBACK.find(bytes).is_some();
        if ASSISTANT.find(bytes).is_none()
            && !is_notice()
            && (self.awaited == 0 || RESULT.find(bytes).is_none())
        {
            let bare = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes).trim_ascii();
            return matches!(bare, [] | [b'{', .., b'}']).then_some(());
        }
        let text = decode(bytes);
        let Some(line) = Body::line(&text) else {
            let kind = Json::parse(&text).ok()?.get("type")?;
            return (kind.raw().as_bytes() != ASSISTANT_MARK).then_some(());
        };
        let time = line.timestamp.and_then(|time| time.text()?.parse::<jiff::Timestamp>().ok());
        let time = time.map_or(NO_TIME, |time| time.as_millisecond());
        if time >= self.filter.since {
            match line.answered() {
                Some(model) => drop(self.reply(&line, &model, time, place)),
                None => drop(self.notice(&line, Json::parse(&text).ok()?, time)),
            }
        }
        Some(())
    }

    fn reply(&mut self, line: &Line<Body>, model: &str, time: Millis, place: u64) -> Option<()> {
        let (thread, body) = (self.thread(line)?, line.message.as_ref()?);
        let response = Response {
            id: body.id.filter(|id| id.raw().len() > 2).map_or(hash(place), |id| hash(id.raw())),
            time,
            place,
            thread,
            model: self.model(model),
            requested: line.requested().map_or(NO_MODEL, |model| self.model(&model)),
            advisor: line
                .advisor_model
                .and_then(Json::text)
                .map_or(NO_MODEL, |model| self.model(&model)),
            tokens: body.tokens(),
        };
        // A response's lines mostly follow each other, and the usage grows from one to the next.
        match self.responses.last_mut() {
            Some(last) if last.id == response.id && last.output() <= response.output() => {
                last.tokens = response.tokens
            }
            _ => self.responses.push(response),
        }
        for (index, block) in body.content.iter().flatten().enumerate() {
            self.call(
                line,
                block,
                &response,
                block.id.and_then(Json::text).map_or(hash((place, index)), hash),
            );
        }
        Some(())
    }

    fn call(
        &mut self,
        line: &Line<Body>,
        block: &Block,
        response: &Response,
        call: u64,
    ) -> Option<()> {
        let (tool, input) = (block.name?.text()?, block.input?);
        if let ("Agent" | "Task", Some(id)) = (&*tool, block.id.and_then(Json::name)) {
            let [agent_type, pin] =
                input.fields(["subagent_type", "model"]).map(|field| field.and_then(Json::name));
            self.ledger().agent_calls.insert(
                id,
                AgentCall {
                    caller: response.thread,
                    agent_type,
                    pin: pin.as_deref().map(ModelId::new),
                },
            );
            self.awaited += 1;
        }
        let (thread, _) = self.thread.as_ref()?;
        let recorded = Recorded { tool: &tool, input, line, thread, time: response.time };
        for (code, summary, assumes_todays_files) in self.sites.replay(&recorded) {
            let refusal = Refusal {
                call,
                response: response.id,
                thread: response.thread,
                time: response.time,
                code,
                summary,
                assumes_todays_files,
            };
            self.ledger().refusals.push(refusal);
        }
        Some(())
    }

    /// A fallback, or the result that ties a subagent to its call.
    fn notice(&mut self, line: &Line<Body>, json: Json, time: Millis) -> Option<()> {
        let [kind, subtype, from, to, result, message] = json.fields([
            "type",
            "subtype",
            "originalModel",
            "fallbackModel",
            "toolUseResult",
            "message",
        ]);
        if kind?.text()? == "system" && subtype?.text()?.ends_with("_fallback") {
            let (from, to) = (ModelId::new(&from?.text()?), ModelId::new(&to?.text()?));
            let thread = self.thread(line)?;
            self.ledger().fallbacks.push(Fallback { thread, time, from, to });
            return Some(());
        }
        let call = message?.get("content")?.items().first()?.get("tool_use_id")?.name()?;
        let mut ledger = self.ledger();
        ledger.agent_calls.get(&call)?;
        self.awaited = self.awaited.saturating_sub(1);
        ledger.call_of_agent.insert(result?.get("agentId")?.name()?, call);
        Some(())
    }

    /// The thread of a line, unless the filter leaves it out.
    fn thread(&mut self, line: &Line<Body>) -> Option<ThreadKey> {
        let (session, agent) =
            (line.session_id.and_then(Json::text), line.agent_id.and_then(Json::text));
        let session = session.as_deref().unwrap_or_else(|| self.file.session());
        let agent = match self.file.agent() {
            None if line.is_sidechain() => Some(agent.as_deref().unwrap_or_default()),
            own_file => own_file,
        };
        if !self
            .thread
            .as_ref()
            .is_some_and(|(known, _)| known.session == session && known.agent.as_deref() == agent)
        {
            let cwd = line.cwd.and_then(Json::name).map(PathBuf::from);
            let is_admitted = self.filter.admits(session, cwd.as_deref(), &self.file.path);
            let thread = Thread {
                session: session.to_owned(),
                agent: agent.map(str::to_owned),
                cwd,
                ..self.described(line)
            };
            self.thread =
                Some((thread.clone(), is_admitted.then(|| self.ledger().thread_key(thread))));
        }
        self.thread.as_ref()?.1
    }

    /// What a subagent's path, meta file and first line say about it.
    fn described(&self, line: &Line<Body>) -> Thread {
        let meta = self.file.agent().and_then(|_| {
            read_text(self.sites.machine, &self.file.path.with_extension("meta.json"), CONFIG_BYTES)
                .ok()
        });
        let fields = meta
            .as_deref()
            .and_then(|meta| Json::parse(meta).ok())
            .map(|meta| meta.fields(["agentType", "toolUseId", "model", "modelNotNamed"]));
        let [agent_type, call, model, unnamed] = fields.unwrap_or_default();
        Thread {
            agent_type: agent_type.and_then(Json::name),
            call: call.and_then(Json::name),
            pin: model
                .filter(|_| !unnamed.is_some_and(Json::is_true))
                .and_then(Json::name)
                .as_deref()
                .map(ModelId::new),
            skill: line
                .skill()
                .filter(|_| meta.as_deref().is_some_and(modelgate_core::caller::describes_skill)),
            workflow: self.file.workflow().map(str::to_owned),
            ..Thread::default()
        }
    }

    fn model(&mut self, spelling: &str) -> ModelKey {
        if let Some(key) = self.models.get(spelling) {
            return *key;
        }
        let key = self.ledger().model_key(spelling);
        self.models.insert(spelling.to_owned(), key);
        key
    }

    fn ledger(&self) -> MutexGuard<'a, Ledger> {
        self.ledger.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

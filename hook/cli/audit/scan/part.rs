//! From the lines of one part of a file to entries in the ledger.

use super::Reader;
use super::message::{Block, Body};
use crate::audit::files::Transcript;
use crate::audit::ledger::{
    AgentCall, Fallback, Millis, NO_MODEL, NO_TIME, Place, Refusal, Response, Thread, ThreadKey,
    hash,
};
use crate::audit::replay::{Recorded, Site};
use memchr::memmem::Finder;
use modelgate_core::client::agent_meta::AgentMeta;
use modelgate_core::host::json::Json;

use modelgate_core::client::transcript::{ASSISTANT_MARK, Line};
use modelgate_core::host::text::decode;
use modelgate_core::model::ModelId;

use std::path::PathBuf;
use std::rc::Rc;
use std::sync::LazyLock;

static ASSISTANT: LazyLock<Finder> = LazyLock::new(|| Finder::new(ASSISTANT_MARK));
static FALLBACK: LazyLock<Finder> = LazyLock::new(|| Finder::new("_fallback\""));
static RESULT: LazyLock<Finder> = LazyLock::new(|| Finder::new("\"toolUseResult\""));
static AGENT: LazyLock<Finder> = LazyLock::new(|| Finder::new("\"agentId\""));
/// A fallback notice is short, so longer lines are not searched for one.
const LONGEST_NOTICE: usize = 8 << 10;

pub struct Part<'p, 'a> {
    file: &'p Transcript,
    reader: &'p mut Reader<'a>,
    responses: Vec<Response>,
    /// The thread of the last line. Its key is absent if the filter leaves it out.
    thread: Option<(Thread, Option<ThreadKey>, Rc<Site<'a>>)>,
    /// Agent calls whose results have not come yet.
    awaited: usize,
    damaged: usize,
}

impl<'p, 'a> Part<'p, 'a> {
    pub(super) fn new(file: &'p Transcript, reader: &'p mut Reader<'a>) -> Self {
        Self { file, reader, responses: Vec::new(), thread: None, awaited: 0, damaged: 0 }
    }

    /// Takes in a line, which is absent if it is too long.
    pub fn take(&mut self, line: Option<&[u8]>, place: Place) {
        if line.and_then(|line| self.line(line, place)).is_none() {
            self.damaged += 1;
        }
    }

    pub fn finish(mut self) {
        let mut ledger = self.reader.ledger();
        ledger.responses.append(&mut self.responses);
        ledger.damaged_lines += self.damaged;
    }

    /// `None` if the line is damaged. A line that cannot matter is only checked for its braces.
    fn line(&mut self, bytes: &[u8], place: Place) -> Option<()> {
        let is_notice = || bytes.len() < LONGEST_NOTICE && FALLBACK.find(bytes).is_some();
        let result = || bytes.get(RESULT.find(bytes)?..);
        let names_agent =
            || self.awaited > 0 && result().is_some_and(|result| AGENT.find(result).is_some());
        if ASSISTANT.find(bytes).is_none() && !is_notice() && !names_agent() {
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
        if time >= self.reader.filter.since {
            match line.answered() {
                Some(model) => drop(self.reply(&line, &model, time, place)),
                None => drop(self.notice(&line, Json::parse(&text).ok()?, time)),
            }
        }
        Some(())
    }

    fn reply(&mut self, line: &Line<Body>, model: &str, time: Millis, place: Place) -> Option<()> {
        let (thread, body) = (self.thread(line)?, line.message.as_ref()?);
        let response = Response {
            id: body.id.filter(|id| id.raw().len() > 2).map_or(hash(place), |id| hash(id.raw())),
            time,
            place,
            thread,
            model: self.reader.model(model),
            requested: line.requested().map_or(NO_MODEL, |model| self.reader.model(&model)),
            advisor: line
                .advisor_model
                .and_then(Json::text)
                .map_or(NO_MODEL, |model| self.reader.model(&model)),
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
            self.reader.ledger().agent_calls.insert(
                id,
                AgentCall {
                    caller: response.thread,
                    agent_type,
                    pin: pin.as_deref().map(ModelId::new),
                },
            );
            self.awaited += 1;
        }
        let (thread, _, site) = self.thread.as_ref()?;
        let recorded = Recorded { tool: &tool, input, line, thread, time: response.time };
        for (code, summary, assumes_todays_files) in
            site.replay(self.reader.sites.machine, &recorded)
        {
            let refusal = Refusal {
                call,
                response: response.id,
                thread: response.thread,
                time: response.time,
                code,
                summary,
                assumes_todays_files,
            };
            self.reader.ledger().refusals.push(refusal);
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
            self.reader.ledger().fallbacks.push(Fallback { thread, time, from, to });
            return Some(());
        }
        let call = message?.get("content")?.items().first()?.get("tool_use_id")?.name()?;
        let mut ledger = self.reader.ledger();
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
            .is_some_and(|(known, ..)| known.session == session && known.agent.as_deref() == agent)
        {
            let cwd = line.cwd.and_then(Json::name).map(PathBuf::from);
            let is_admitted = self.reader.filter.admits(session, cwd.as_deref(), &self.file.path);
            let thread = Thread {
                session: session.to_owned(),
                agent: agent.map(str::to_owned),
                cwd,
                ..self.described(line)
            };
            let key = is_admitted.then(|| self.reader.ledger().thread_key(thread.clone()));
            let site = self.reader.sites.of(&thread);
            self.thread = Some((thread, key, site));
        }
        self.thread.as_ref()?.1
    }

    /// What a subagent's path, meta file and first line say about it.
    fn described(&self, line: &Line<Body>) -> Thread {
        let meta = self
            .file
            .agent()
            .and_then(|_| AgentMeta::read(self.reader.sites.machine, &self.file.path));
        let AgentMeta { agent_type, teammate_type, is_skill, skill, call, pin } =
            meta.unwrap_or_default();
        Thread {
            agent_type: teammate_type.or(agent_type),
            call,
            pin,
            skill: skill.or_else(|| line.skill().filter(|_| is_skill)),
            workflow: self.file.workflow().map(str::to_owned),
            ..Thread::default()
        }
    }
}

//! One core's part of a file: which of its lines are read, and whose they are.

use super::Reader;
use super::abridge::abridge;
use super::message::{Body, Progress};
use super::notice::Notice;
use crate::audit::files::Transcript;
use crate::audit::ledger::{
    Damage, Millis, NO_TIME, Name, Place, Response, Source, Thread, ThreadKey, hash,
};
use crate::audit::replay::Site;
use memchr::memmem::Finder;
use modelgate_core::client::agent_meta::AgentMeta;
use modelgate_core::client::transcript::ASSISTANT_MARK;
use modelgate_core::host::json::Json;
use modelgate_core::host::text::decode;
use std::collections::HashMap;
use std::rc::Rc;
use std::sync::LazyLock;

/// Bytes that a kind of line must hold. Inside a JSON string a quote is escaped, so text cannot.
struct Marks {
    assistant: Finder<'static>,
    progress: Finder<'static>,
    result: Finder<'static>,
    user: Finder<'static>,
    queued: Finder<'static>,
    timestamp: Finder<'static>,
    fallback: Finder<'static>,
    error: Finder<'static>,
    code: Finder<'static>,
}

static MARKS: LazyLock<Marks> = LazyLock::new(|| Marks {
    assistant: Finder::new(ASSISTANT_MARK),
    progress: Finder::new(r#""type":"progress""#),
    result: Finder::new(r#""tool_use_id""#),
    user: Finder::new(r#""user""#),
    queued: Finder::new(r#""queued_command""#),
    timestamp: Finder::new(r#""timestamp""#),
    fallback: Finder::new(r#"_fallback""#),
    error: Finder::new(r#""is_error""#),
    code: Finder::new("MODEL"),
});

/// A fallback notice is short, so longer lines are not searched for one.
const LONGEST_FALLBACK: usize = 8 << 10;
/// Within this many bytes the client writes a `progress` line's type, and begins a result's text.
const HEAD_BYTES: usize = 1 << 10;
/// Enough of a notice's text to hold a code, behind the longest name of a tool.
const OPENING_BYTES: usize = 256;

pub struct Part<'p, 'a> {
    file: &'p Transcript,
    /// The subagent whose file it is.
    own_agent: Option<&'p str>,
    pub(super) reader: &'p mut Reader<'a>,
    pub(super) responses: Vec<Response>,
    /// The calls whose results matter and have not come yet.
    pub(super) awaited: HashMap<u64, Awaited>,
    /// Until there are this many responses, a result can be that of a call in another part.
    blind_until: usize,
    /// Whether a subagent's file has yet to show when it begins.
    seeks_first_line: bool,
    first_line: Option<Millis>,
    /// The threads that have been met, by the hash of their session and agent.
    writers: HashMap<u64, Rc<Writer<'a>>>,
    damaged: usize,
}

/// Why a call's result matters.
#[derive(Clone, Copy, PartialEq)]
pub enum Awaited {
    /// It names the agents that the call started.
    Spawn,
    /// The policy refuses the call, so it matters whether it ran.
    Refused,
}

/// What a line says about its thread.
pub struct Envelope<'a> {
    pub session: Option<Json<'a>>,
    pub cwd: Option<Json<'a>>,
    pub agent: Whose<'a>,
    pub skill: Option<String>,
}

pub enum Whose<'a> {
    /// The file's thread, or for a sidechain in a session's file, this agent.
    File { is_sidechain: bool, agent: Option<Json<'a>> },
    /// The agent that a `progress` line is about.
    Child { agent: Option<Json<'a>>, call: Option<Json<'a>> },
}

/// A thread that has lines here.
pub struct Writer<'a> {
    pub thread: Thread,
    /// Absent if the filter leaves the thread out.
    pub key: Option<ThreadKey>,
    pub site: Rc<Site<'a>>,
}

impl<'p, 'a> Part<'p, 'a> {
    pub(super) fn new(file: &'p Transcript, reader: &'p mut Reader<'a>) -> Self {
        let (awaited, writers) = Default::default();
        Self {
            file,
            own_agent: file.agent(),
            reader,
            responses: Vec::new(),
            awaited,
            blind_until: 0,
            seeks_first_line: false,
            first_line: None,
            writers,
            damaged: 0,
        }
    }

    pub fn begin_at(&mut self, offset: u64) {
        // The first response may have begun in the part before. The second follows its results.
        self.blind_until = if offset > 0 { self.responses.len() + 2 } else { 0 };
        self.seeks_first_line = offset == 0 && self.own_agent.is_some();
    }

    /// Takes in a line, which is absent if it is too long.
    pub fn take(&mut self, line: Option<&[u8]>, place: Place) {
        if line.and_then(|line| self.line(line, place)).is_none() {
            self.damaged += 1;
        }
    }

    pub fn finish(mut self) {
        let session = (self.damaged > 0).then(|| self.admitted_session()).flatten();
        let mut ledger = self.reader.ledger();
        ledger.responses.append(&mut self.responses);
        if let Some(session) = session {
            let damage = ledger.damage.entry(self.file.path.clone());
            damage.or_insert(Damage { lines: 0, session }).lines += self.damaged;
        }
    }

    /// The session that this file is of, unless the filter leaves it out.
    fn admitted_session(&self) -> Option<Name> {
        let by_path = self.file.session();
        if self.writers.is_empty() {
            return self
                .reader
                .filter
                .admits(by_path, None, &self.file.path)
                .then(|| by_path.into());
        }
        let admitted = self.writers.values().filter(|writer| writer.key.is_some());
        admitted.map(|writer| writer.thread.session.clone()).min_by_key(|id| **id != *by_path)
    }

    /// `None` if the line is damaged. A line that cannot matter is only checked for its braces.
    fn line(&mut self, bytes: &[u8], place: Place) -> Option<()> {
        if self.seeks_first_line {
            self.first_line = time_of(bytes);
            self.seeks_first_line = self.first_line.is_none();
        }
        if MARKS.assistant.find(bytes).is_some() {
            return self.line_with_reply(bytes, place);
        }
        if self.may_be_notice(bytes) {
            return self.notice_in(bytes, place);
        }
        let bare = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes).trim_ascii();
        matches!(bare, [] | [b'{', .., b'}']).then_some(())
    }

    fn may_be_notice(&self, bytes: &[u8]) -> bool {
        if is_likely_progress(bytes) {
            return false;
        }
        let Some(at) = MARKS.result.find(bytes) else {
            let may_be_prompt =
                || MARKS.user.find(bytes).is_some() || MARKS.queued.find(head(bytes)).is_some();
            return (self.own_agent.is_none() && may_be_prompt())
                || (bytes.len() < LONGEST_FALLBACK && MARKS.fallback.find(bytes).is_some());
        };
        let is_awaited = || self.awaited.get(&hash(string_of_key(bytes, at)?));
        self.responses.len() < self.blind_until
            || (!self.awaited.is_empty() && is_awaited().is_some())
            || (MARKS.code.find(head(bytes)).is_some() && MARKS.error.find(bytes).is_some())
    }

    fn line_with_reply(&mut self, bytes: &[u8], place: Place) -> Option<()> {
        let abridged = abridge(bytes, 0);
        let abridged = &*decode(&abridged);
        // Trying the likely kind first saves reading the line twice.
        if is_likely_progress(bytes) && self.progress(abridged, place).is_some() {
            return Some(());
        }
        let Some(line) = Body::line(abridged) else {
            let kind = Json::parse(abridged).ok()?.get("type")?;
            return (kind.raw().as_bytes() != ASSISTANT_MARK).then_some(());
        };
        if line.answered().is_some() {
            let agent = Whose::File { is_sidechain: line.is_sidechain(), agent: line.agent_id };
            let envelope =
                Envelope { session: line.session_id, cwd: line.cwd, agent, skill: line.skill() };
            self.reply(&line, envelope, millis(line.timestamp), Source::OwnLine, place);
        } else if line.message.is_some() || self.progress(abridged, place).is_none() {
            self.notice_in(bytes, place)?;
        }
        Some(())
    }

    fn progress(&mut self, text: &str, place: Place) -> Option<()> {
        let Progress { data, call, session_id, cwd, timestamp, .. } = Progress::parse(text)?;
        let agent = Whose::Child { agent: data.agent_id, call };
        let envelope = Envelope { session: session_id, cwd, agent, skill: None };
        let time = millis(data.message.timestamp.or(timestamp));
        self.reply(&data.message, envelope, time, Source::Progress, place);
        Some(())
    }

    fn notice_in(&mut self, bytes: &[u8], place: Place) -> Option<()> {
        let abridged = abridge(bytes, OPENING_BYTES);
        let text = &*decode(&abridged);
        match Notice::parse(text) {
            Some(notice) => drop(self.notice(&notice, place)),
            None => drop(Json::parse(text).ok().filter(|line| line.is_object())?),
        }
        Some(())
    }

    /// The thread of a line, unless the filter leaves out either.
    pub(super) fn writer(
        &mut self,
        envelope: Envelope,
        time: Millis,
    ) -> Option<(ThreadKey, Rc<Writer<'a>>)> {
        if time < self.reader.filter.since {
            return None;
        }
        let session = envelope.session.and_then(Json::text);
        let session = session.as_deref().unwrap_or_else(|| self.file.session());
        let named = |agent: Option<_>| Some(agent.and_then(Json::text).unwrap_or_default());
        let agent = match (&envelope.agent, self.own_agent) {
            (&Whose::Child { agent, call }, _) => named(agent.or(call)),
            (_, Some(own)) => Some(own.into()),
            (&Whose::File { is_sidechain: true, agent }, None) => named(agent),
            (Whose::File { .. }, None) => None,
        };
        let id = hash((session, &agent));
        let writer = self.writers.get(&id).cloned().unwrap_or_else(|| {
            let writer = Rc::new(self.meet(session, agent.as_deref(), envelope));
            self.writers.insert(id, Rc::clone(&writer));
            writer
        });
        Some((writer.key?, writer))
    }

    /// Enters a thread, with what its path, its meta file and its first line say about it.
    fn meet(&mut self, session: &str, agent: Option<&str>, envelope: Envelope) -> Writer<'a> {
        let (file, machine) = (self.file, self.reader.sites.machine);
        let first_line = self.first_line.filter(|_| agent == self.own_agent);
        let (meta, run) = match envelope.agent {
            Whose::Child { call, .. } => {
                (AgentMeta { call: call.and_then(Json::name), ..AgentMeta::default() }, None)
            }
            Whose::File { .. } => {
                let meta = file.agent().and_then(|_| AgentMeta::read(machine, &file.path));
                (meta.unwrap_or_default(), file.workflow())
            }
        };
        let skill = meta.skill.or(envelope.skill.filter(|_| meta.is_skill));
        let mut ledger = self.reader.ledger();
        let mut name = |text: Option<&str>| text.map(|text| ledger.names.get(text));
        let thread = Thread {
            session: name(Some(session)).unwrap_or_default(),
            agent: agent.map(Name::from),
            agent_type: name(meta.teammate_type.or(meta.agent_type).as_deref()),
            skill: name(skill.as_deref()),
            run: name(run),
            workflow: None,
            call: meta.call.map(hash),
            pin: name(meta.pin.as_ref().map(|pin| pin.as_str())),
            cwd: name(envelope.cwd.and_then(Json::name).as_deref()),
            first_line,
        };
        let is_admitted = self.reader.filter.admits(session, thread.folder(), &file.path);
        let key = is_admitted.then(|| ledger.thread_key(&thread));
        drop(ledger);
        Writer { site: self.reader.sites.of(&thread), thread, key }
    }
}

fn head(line: &[u8]) -> &[u8] {
    line.get(..HEAD_BYTES).unwrap_or(line)
}

/// `"key": "value"` has the value after its third quote.
fn string_of_key(line: &[u8], key_at: usize) -> Option<&str> {
    str::from_utf8(line.get(key_at..)?.split(|byte| *byte == b'"').nth(3)?).ok()
}

/// The time of a line that is not worth parsing.
fn time_of(line: &[u8]) -> Option<Millis> {
    let time = string_of_key(line, MARKS.timestamp.find(line)?)?;
    time.parse().ok().map(jiff::Timestamp::as_millisecond)
}

fn is_likely_progress(line: &[u8]) -> bool {
    MARKS.progress.find(head(line)).is_some()
}

pub fn millis(timestamp: Option<Json>) -> Millis {
    let time = timestamp.and_then(|time| time.text()?.parse::<jiff::Timestamp>().ok());
    time.map_or(NO_TIME, |time| time.as_millisecond())
}

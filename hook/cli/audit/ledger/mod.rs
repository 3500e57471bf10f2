//! Every response once, with the thread that it belongs to. It holds no content.

mod events;
mod response;
mod settle;

pub use events::{CallResult, Cue, Damage, Fallback, Refusal, SpawnCall, Stop, Stopped};
pub use response::{Response, Served, Source, Totals};

use std::collections::{BTreeMap, HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

/// An index into [`Ledger::threads`].
pub type ThreadKey = u32;
/// Milliseconds since 1970, or [`NO_TIME`].
pub type Millis = i64;
pub const NO_TIME: Millis = Millis::MIN;
/// A text that is kept once, however often it occurs.
pub type Name = Arc<str>;

/// Older clients file their own housekeeping as subagents with these ids.
const HOUSEKEEPING: [&str; 3] = ["acompact", "aside_question", "aprompt_suggestion"];

/// A line: its file's number above its offset.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Place(u64);

impl Place {
    const OFFSET_BITS: u32 = 40;

    pub fn new(file: usize, offset: u64) -> Self {
        Self((file as u64) << Self::OFFSET_BITS | offset)
    }

    fn file(self) -> usize {
        (self.0 >> Self::OFFSET_BITS) as usize
    }
}

/// A session's main thread, or one subagent.
#[derive(Clone, Default)]
pub struct Thread {
    pub session: Name,
    /// Empty for a sidechain of client 1.0, which has no id.
    pub agent: Option<Name>,
    pub agent_type: Option<Name>,
    pub skill: Option<Name>,
    /// The workflow run that it was part of.
    pub run: Option<Name>,
    /// The saved or built-in workflow that this was a run of.
    pub workflow: Option<Name>,
    /// The call that started it.
    pub call: Option<u64>,
    /// The model that was named for it.
    pub pin: Option<Name>,
    pub cwd: Option<Name>,
    /// When a subagent's own file begins.
    pub first_line: Option<Millis>,
}

/// A thread, with what it used.
#[derive(Clone, Copy)]
pub struct Track<'a> {
    pub key: ThreadKey,
    pub thread: &'a Thread,
    /// Its own responses in order, and then its advisors'.
    pub responses: &'a [Response],
}

#[derive(Default)]
pub struct Names(HashSet<Name>);

#[derive(Default)]
pub struct Ledger {
    /// After [`Ledger::settle`]: each once, by thread and then in order.
    pub responses: Vec<Response>,
    pub threads: Vec<Thread>,
    /// Those of main threads. After [`Ledger::settle`], in order.
    pub cues: Vec<(ThreadKey, Millis, Cue)>,
    pub spawn_calls: HashMap<u64, SpawnCall>,
    /// The call that started each agent or workflow run, where the call's result says so.
    pub started_by: HashMap<u64, u64>,
    /// Those of the refused calls.
    pub results: HashMap<u64, CallResult>,
    pub refusals: Vec<Refusal>,
    pub stops: Vec<Stop>,
    pub fallbacks: Vec<Fallback>,
    /// When each file was made.
    pub born: Vec<Option<SystemTime>>,
    pub damage: BTreeMap<PathBuf, Damage>,
    pub unreadable: Vec<String>,
    pub names: Names,
    thread_keys: HashMap<u64, ThreadKey>,
}

impl Ledger {
    pub fn new(files: usize, unreadable: Vec<String>) -> Self {
        Self { born: vec![None; files], unreadable, ..Self::default() }
    }

    /// Enters a thread. Its own file and its parent's each know a part of it.
    pub fn thread_key(&mut self, thread: &Thread) -> ThreadKey {
        let next = self.threads.len() as ThreadKey;
        let key = *self.thread_keys.entry(hash((&thread.session, &thread.agent))).or_insert(next);
        match self.threads.get_mut(key as usize) {
            Some(known) => known.learn(thread.clone()),
            None => self.threads.push(thread.clone()),
        }
        key
    }

    pub fn find_thread(&self, session: &str, agent: Option<&str>) -> Option<ThreadKey> {
        self.thread_keys.get(&hash((session, agent))).copied()
    }

    pub fn thread(&self, key: ThreadKey) -> Option<&Thread> {
        self.threads.get(key as usize)
    }

    /// The main thread of the thread's session.
    pub fn main_of(&self, thread: &Thread) -> Option<&Thread> {
        self.thread(self.find_thread(&thread.session, None)?)
    }

    pub fn cues_of(&self, main: ThreadKey) -> impl Iterator<Item = (Millis, Cue)> {
        let from_its = self.cues.iter().skip(self.cues.partition_point(|it| it.0 < main));
        from_its.take_while(move |it| it.0 == main).map(|&(_, time, cue)| (time, cue))
    }

    pub fn track(&self, key: ThreadKey) -> Option<Track<'_>> {
        let start = self.responses.partition_point(|response| response.thread < key);
        let end = self.responses.partition_point(|response| response.thread <= key);
        Some(Track { key, thread: self.thread(key)?, responses: self.responses.get(start..end)? })
    }

    /// Each thread that has responses.
    pub fn tracks(&self) -> impl Iterator<Item = Track<'_>> {
        self.responses.chunk_by(|a, b| a.thread == b.thread).filter_map(|responses| {
            let key = responses.first()?.thread;
            Some(Track { key, thread: self.thread(key)?, responses })
        })
    }

    /// The sessions in which something ran or was stopped.
    pub fn sessions(&self) -> HashSet<&str> {
        let stopped = self.stops.iter().filter_map(|stop| self.thread(stop.thread));
        self.tracks().map(|track| track.thread).chain(stopped).map(|it| &*it.session).collect()
    }

    /// If `id` is a whole id, drops the sessions whose ids only begin with it.
    pub fn prefer_session(&mut self, id: &str) {
        if self.sessions().contains(id) {
            let is_its = |key: ThreadKey| {
                self.threads.get(key as usize).is_some_and(|thread| *thread.session == *id)
            };
            self.responses.retain(|response| is_its(response.thread));
            self.refusals.retain(|refusal| is_its(refusal.thread));
            self.stops.retain(|stop| is_its(stop.thread));
            self.fallbacks.retain(|fallback| is_its(fallback.thread));
            self.damage.retain(|_, damage| *damage.session == *id);
            self.thread_keys.retain(|_, key| is_its(*key));
        }
    }
}

impl Thread {
    /// Its id, if it is a real subagent.
    pub fn subagent(&self) -> Option<&str> {
        self.agent.as_deref().filter(|id| !HOUSEKEEPING.iter().any(|start| id.starts_with(start)))
    }

    /// Whether it continues its parent's conversation.
    pub fn is_fork(&self) -> bool {
        self.agent_type.as_deref() == Some("fork")
    }

    pub fn folder(&self) -> Option<&Path> {
        self.cwd.as_deref().map(Path::new)
    }

    fn learn(&mut self, other: Self) {
        self.agent_type = self.agent_type.take().or(other.agent_type);
        self.skill = self.skill.take().or(other.skill);
        self.run = self.run.take().or(other.run);
        self.call = self.call.or(other.call);
        self.first_line = self.first_line.or(other.first_line);
        self.pin = self.pin.take().or(other.pin);
        // The folder in which it began is the shorter, whichever file is read first.
        self.cwd = [self.cwd.take(), other.cwd].into_iter().flatten().min();
    }
}

impl<'a> Track<'a> {
    pub fn own(&self) -> &'a [Response] {
        self.split().0
    }

    pub fn advice(&self) -> &'a [Response] {
        self.split().1
    }

    pub fn start(&self) -> Millis {
        self.responses.first().map_or(NO_TIME, |first| first.time)
    }

    fn split(&self) -> (&'a [Response], &'a [Response]) {
        self.responses.split_at(self.responses.partition_point(|response| !response.is_advice()))
    }
}

impl Names {
    pub fn get(&mut self, text: &str) -> Name {
        self.0.get(text).cloned().unwrap_or_else(|| {
            let name = Name::from(text);
            self.0.insert(name.clone());
            name
        })
    }
}

pub fn timestamp(time: Millis) -> Option<jiff::Timestamp> {
    jiff::Timestamp::from_millisecond(time).ok()
}

/// Stands for an id, in less space.
pub fn hash(id: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    id.hash(&mut hasher);
    hasher.finish()
}

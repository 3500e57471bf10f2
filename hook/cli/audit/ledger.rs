//! Every response once, with the thread that it belongs to. It holds no content.

use modelgate_core::Code;
use modelgate_core::model::ModelId;
use rayon::prelude::*;
use serde::Serialize;
use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::AddAssign;
use std::path::PathBuf;
use std::time::SystemTime;

/// An index into [`Ledger::models`].
pub type ModelKey = u32;
/// An index into [`Ledger::threads`].
pub type ThreadKey = u32;
/// Milliseconds since 1970, or [`NO_TIME`].
pub type Millis = i64;
pub const NO_TIME: Millis = Millis::MIN;
pub const NO_MODEL: ModelKey = ModelKey::MAX;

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

/// One API response. There can be millions, so it is small.
#[derive(Clone, Copy)]
pub struct Response {
    /// A hash of `message.id`.
    pub id: u64,
    pub time: Millis,
    pub place: Place,
    pub thread: ThreadKey,
    pub model: ModelKey,
    pub requested: ModelKey,
    pub advisor: ModelKey,
    /// Input, output, cache read, cache write.
    pub tokens: [u32; 4],
}

/// A session's main thread, or one subagent.
#[derive(Clone, Default)]
pub struct Thread {
    pub session: String,
    /// Empty for a sidechain of client 1.0, which has no id.
    pub agent: Option<String>,
    pub agent_type: Option<String>,
    pub skill: Option<String>,
    pub workflow: Option<String>,
    /// The id of the Agent call that started it.
    pub call: Option<String>,
    /// The model that its meta file says was named.
    pub pin: Option<ModelId>,
    pub cwd: Option<PathBuf>,
}

/// A recorded Agent call.
pub struct AgentCall {
    pub caller: ThreadKey,
    pub agent_type: Option<String>,
    pub pin: Option<ModelId>,
}

pub struct Fallback {
    pub thread: ThreadKey,
    pub time: Millis,
    pub from: ModelId,
    pub to: ModelId,
}

/// A recorded tool call that the policy would have stopped.
pub struct Refusal {
    pub call: u64,
    pub response: u64,
    pub thread: ThreadKey,
    pub time: Millis,
    pub code: Code,
    pub summary: String,
    pub assumes_todays_files: bool,
}

#[derive(Clone, Copy, Default, Serialize)]
pub struct Totals {
    pub responses: u64,
    pub input_tokens: u64,
    pub output_tokens: u64,
    pub cache_read_tokens: u64,
    pub cache_write_tokens: u64,
}

#[derive(Default)]
pub struct Ledger {
    /// After [`Ledger::settle`]: each once, by thread and then in order.
    pub responses: Vec<Response>,
    pub models: Vec<ModelId>,
    pub threads: Vec<Thread>,
    pub agent_calls: HashMap<String, AgentCall>,
    /// The Agent call of each subagent, where only the call's result says so.
    pub call_of_agent: HashMap<String, String>,
    pub fallbacks: Vec<Fallback>,
    pub refusals: Vec<Refusal>,
    /// When each file was made.
    pub born: Vec<Option<SystemTime>>,
    pub damaged_lines: usize,
    pub unreadable: Vec<String>,
    model_keys: HashMap<String, ModelKey>,
    thread_keys: HashMap<(String, Option<String>), ThreadKey>,
}

impl Ledger {
    pub fn new(files: usize, unreadable: Vec<String>) -> Self {
        Self { born: vec![None; files], unreadable, ..Self::default() }
    }

    pub fn model_key(&mut self, spelling: &str) -> ModelKey {
        *self.model_keys.entry(spelling.to_owned()).or_insert_with(|| {
            self.models.push(ModelId::new(spelling));
            self.models.len() as ModelKey - 1
        })
    }

    pub fn thread_key(&mut self, thread: Thread) -> ThreadKey {
        *self.thread_keys.entry((thread.session.clone(), thread.agent.clone())).or_insert_with(
            || {
                self.threads.push(thread);
                self.threads.len() as ThreadKey - 1
            },
        )
    }

    pub fn model(&self, key: ModelKey) -> Option<&ModelId> {
        self.models.get(key as usize)
    }

    pub fn thread(&self, key: ThreadKey) -> Option<&Thread> {
        self.threads.get(key as usize)
    }

    /// Counts each response and each refused call once, however often it was copied.
    pub fn settle(&mut self) {
        let threads = &self.threads;
        let in_subagent =
            |key: ThreadKey| threads.get(key as usize).is_some_and(|thread| thread.agent.is_some());
        self.responses.par_sort_unstable_by_key(|response| response.id);
        self.responses.dedup_by(|copy, kept| {
            if copy.id != kept.id {
                return false;
            }
            // A fork copies its parent's lines, and a resumed session those of an older file.
            let tokens =
                if (copy.output(), Reverse(copy.place)) > (kept.output(), Reverse(kept.place)) {
                    copy.tokens
                } else {
                    kept.tokens
                };
            let rank = |response: &Response| {
                (in_subagent(response.thread), self.born.get(response.place.file()), response.place)
            };
            *kept = Response { tokens, ..if rank(copy) < rank(kept) { *copy } else { *kept } };
            true
        });
        let owner = |id| {
            self.responses
                .binary_search_by_key(&id, |response| response.id)
                .ok()
                .and_then(|at| self.responses.get(at))
        };
        for refusal in &mut self.refusals {
            refusal.thread =
                owner(refusal.response).map_or(refusal.thread, |response| response.thread);
        }
        self.refusals.sort_by_key(|refusal| (refusal.call, refusal.code));
        self.refusals.dedup_by_key(|refusal| (refusal.call, refusal.code));
        self.responses
            .par_sort_unstable_by_key(|response| (response.thread, response.time, response.place));

        for thread in &mut self.threads {
            let by_result = thread.agent.as_ref().and_then(|agent| self.call_of_agent.get(agent));
            thread.call = thread.call.take().or(by_result.cloned());
            if let Some(call) = thread.call.as_ref().and_then(|call| self.agent_calls.get(call)) {
                thread.pin = call.pin.clone().or(thread.pin.take());
                thread.agent_type = thread.agent_type.take().or(call.agent_type.clone());
            }
        }
    }

    /// Each thread that has responses, with them.
    pub fn by_thread(&self) -> impl Iterator<Item = (ThreadKey, &Thread, &[Response])> {
        self.responses.chunk_by(|a, b| a.thread == b.thread).filter_map(|responses| {
            let key = responses.first()?.thread;
            Some((key, self.thread(key)?, responses))
        })
    }

    pub fn sessions(&self) -> BTreeSet<&str> {
        self.by_thread().map(|(_, thread, _)| &*thread.session).collect()
    }

    /// If `id` is a whole id, drops the sessions whose ids only begin with it.
    pub fn prefer_session(&mut self, id: &str) {
        if self.sessions().contains(id) {
            let is_its = |key: ThreadKey| {
                self.threads.get(key as usize).is_some_and(|thread| thread.session == id)
            };
            self.responses.retain(|response| is_its(response.thread));
            self.refusals.retain(|refusal| is_its(refusal.thread));
            self.fallbacks.retain(|fallback| is_its(fallback.thread));
        }
    }
}

impl Response {
    pub fn output(&self) -> u32 {
        let [_, output, ..] = self.tokens;
        output
    }
}

impl Totals {
    pub fn of<'a>(responses: impl IntoIterator<Item = &'a Response>) -> Self {
        let mut totals = Self::default();
        responses.into_iter().for_each(|response| totals += response);
        totals
    }

    pub fn tokens(&self) -> u64 {
        self.input_tokens + self.output_tokens + self.cache_read_tokens + self.cache_write_tokens
    }
}

impl AddAssign<&Response> for Totals {
    fn add_assign(&mut self, response: &Response) {
        let [input, output, cache_read, cache_write] = response.tokens.map(u64::from);
        self.responses += 1;
        self.input_tokens += input;
        self.output_tokens += output;
        self.cache_read_tokens += cache_read;
        self.cache_write_tokens += cache_write;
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

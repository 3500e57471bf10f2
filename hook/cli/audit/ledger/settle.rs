//! Counts everything once, however often it was copied.
//!
//! A fork copies its parent's lines, and a resumed session those of an older file.

use super::{Ledger, Place, ThreadKey, hash};
use rayon::prelude::*;
use std::collections::HashSet;

impl Ledger {
    pub fn settle(&mut self) {
        self.drop_copies();
        self.follow_originals();
        self.link_agents();
        self.responses
            .par_sort_unstable_by_key(|it| (it.thread, it.is_advice(), it.time, it.place));
        self.cues.sort_unstable();
        self.unreadable.sort();
        self.unreadable.dedup();
        self.names = Default::default();
    }

    fn drop_copies(&mut self) {
        let age = |thread: ThreadKey, place: Place| {
            let in_subagent =
                self.threads.get(thread as usize).is_some_and(|it| it.agent.is_some());
            (in_subagent, self.born.get(place.file()), place)
        };
        self.responses.par_sort_unstable_by_key(|response| response.id);
        self.responses.dedup_by(|copy, kept| {
            if copy.id != kept.id {
                return false;
            }
            let [of_copy, of_kept] =
                [&copy, &kept].map(|it| (it.served.source, age(it.thread, it.place)));
            if of_copy < of_kept {
                std::mem::swap(copy, kept);
            }
            kept.catch_up(copy);
            true
        });
        self.responses.shrink_to_fit();
        self.stops.sort_by_key(|stop| (stop.id, age(stop.thread, stop.place)));
        self.stops.dedup_by_key(|stop| stop.id);
    }

    /// A call belongs to the thread that has the original of its response.
    fn follow_originals(&mut self) {
        let owner = |id| {
            let at = self.responses.binary_search_by_key(&id, |response| response.id).ok()?;
            Some(self.responses.get(at)?.thread)
        };
        for call in self.spawn_calls.values_mut() {
            call.caller = owner(call.response).unwrap_or(call.caller);
        }
        // The copy in a fork was judged as a subagent's call, which the original was not.
        self.refusals.retain(|it| owner(it.response).is_none_or(|owner| owner == it.thread));
        self.refusals.sort_by_key(|refusal| (refusal.call, refusal.code));
        self.refusals.dedup_by_key(|refusal| (refusal.call, refusal.code));
    }

    fn link_agents(&mut self) {
        let started_by = std::mem::take(&mut self.started_by);
        for thread in &mut self.threads {
            let by_result =
                thread.agent.iter().chain(&thread.run).find_map(|id| started_by.get(&hash(id)));
            thread.call = thread.call.or(by_result.copied());
            if let Some(call) = thread.call.and_then(|call| self.spawn_calls.get(&call)) {
                thread.workflow.clone_from(&call.workflow);
                thread.pin = call.pin.clone().or(thread.pin.take());
                thread.agent_type = thread.agent_type.take().or(call.agent_type.clone());
            }
        }
        // Whatever its result says, a call that started an agent was not stopped.
        if !self.stops.is_empty() {
            let started: HashSet<_> =
                self.threads.iter().filter_map(|thread| thread.call).collect();
            self.stops.retain(|stop| !started.contains(&stop.id));
        }
    }
}

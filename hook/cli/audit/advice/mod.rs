//! The policy lines that would have changed this history most.
//!
//! Each candidate is made in a copy of the user's policy and put before the hook's rules, so it does
//! what it says.

mod change;
mod edit;

use super::findings::History;
use super::ledger::{Response, Thread, Totals, Track};
use super::replay::{Site, Sites};
use crate::screen::{self, count};
use change::{Change, PolicyFile, Setting};
use edit::Edit;
use modelgate_core::Verdict;
use modelgate_core::model::price::{Cost, Price};
use modelgate_core::model::{Match, ModelId};
use modelgate_core::policy::Role;
use serde::Serialize;
use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};

const MOST: usize = 3;
/// Dearest first.
const CHEAP_FAMILIES: [&str; 2] = ["sonnet", "haiku"];
const ROUND_LIMITS: [u32; 6] = [5, 10, 25, 50, 100, 250];

#[derive(Serialize)]
pub struct Advice {
    /// The new settings, as a policy of their own.
    policy: String,
    pub file: String,
    /// What puts them into `file`.
    pub edits: Vec<Edit>,
    pub moved: Option<Moved>,
    pub stopped: Option<Work>,
}

#[derive(Serialize)]
pub struct Moved {
    #[serde(flatten)]
    work: Work,
    to: String,
    /// The same tokens at that model's prices.
    #[serde(rename = "estimated_usd")]
    estimate: Cost,
}

/// What a line would have changed, and what that really cost.
#[derive(Clone, Copy, Default, Serialize)]
pub struct Work {
    agents: usize,
    /// Those of main threads, which are not agents.
    main_thread_responses: usize,
    #[serde(rename = "usd")]
    cost: Cost,
}

struct Trial<'t, 'a> {
    history: &'t History<'a>,
    sites: &'t mut Sites<'a>,
    /// The layers that apply outside any project, which is where the lines would go.
    base: &'t Site<'a>,
    file: PolicyFile,
}

pub fn all<'a>(history: &History<'a>, sites: &mut Sites<'a>) -> Vec<Advice> {
    let base = sites.of(&Thread::default());
    let mut trial = Trial { history, sites, base: &base, file: PolicyFile::of(&base) };
    let mut all =
        Vec::from_iter([trial.pin_to(), trial.allowed(), trial.budget()].into_iter().flatten());
    all.extend(trial.bans());
    all.sort_by_key(|advice| Reverse(advice.cost()));
    all.truncate(MOST);
    all
}

impl Trial<'_, '_> {
    fn advice(&self, change: &Change, moved: Option<Moved>, stopped: Option<Work>) -> Advice {
        let (file, edits) = (screen::path(&self.file.path), change.edits(&self.file));
        Advice { policy: change.toml(), file, edits, moved, stopped }
    }

    fn cheap_families(&self) -> Vec<&'static str> {
        let policy = &self.base.policy;
        let is_allowed =
            |id: ModelId| !policy.reserves(&id) && policy.ban(&id, Role::Subagent).is_none();
        CHEAP_FAMILIES.into_iter().filter(|family| is_allowed(ModelId::new(family))).collect()
    }

    /// The user's `pin_to` if it is among `families`, or else the first of those.
    fn target(&self, families: &[&'static str]) -> Option<&'static str> {
        self.base.policy.pin_to().filter(|it| families.contains(it)).or(families.first().copied())
    }

    /// For agents that inherited a model that the policy refuses already, or were moved off one.
    fn pin_to(&mut self) -> Option<Advice> {
        let target = self.target(&self.cheap_families());
        let target = target.filter(|_| target != self.base.policy.pin_to())?;
        let change = Change(vec![Setting::new("subagents", "pin_to", target)]);
        self.replay(&change, Some(target), |track, _| track.thread.subagent().is_some()).0
    }

    /// The mildest list that rules out a model that agents really used.
    fn allowed(&mut self) -> Option<Advice> {
        let families = self.cheap_families();
        (0..families.len()).find_map(|dearest| {
            let families = families.get(dearest..)?;
            let target = self.target(families)?;
            let allowed: Vec<_> = families.iter().flat_map(|it| self.entries_for(it)).collect();
            let change = Change(vec![
                Setting::new("subagents", "allowed", allowed),
                Setting::new("subagents", "pin_to", target),
            ]);
            let (advice, refuses_more) =
                self.replay(&change, Some(target), |track, _| track.thread.subagent().is_some());
            advice.filter(|_| refuses_more)
        })
    }

    /// A new list must not widen the old: where that allows only some versions, those entries stay.
    fn entries_for(&self, family: &str) -> Vec<String> {
        let lists = self.file.layer.allowed.iter().filter(|(role, _)| *role == Role::Subagent);
        let (old, alias) = (lists.flat_map(|(_, list)| list), ModelId::new(family));
        match old.clone().map(|it| it.matches(&alias)).max() {
            Some(Match::Maybe) => old
                .filter(|it| it.matches(&alias) == Match::Maybe)
                .map(ToString::to_string)
                .collect(),
            _ => vec![family.to_owned()],
        }
    }

    /// A round limit that nine in ten of the other prompts with agents stay within.
    fn budget(&self) -> Option<Advice> {
        let fan_outs = self.history.fan_outs;
        let mut sizes: Vec<_> = fan_outs.iter().map(|fan_out| fan_out.agents.len()).collect();
        sizes.sort_unstable();
        sizes.pop();
        let usual = sizes.get(sizes.len() * 9 / 10).copied().unwrap_or(0);
        let limit = ROUND_LIMITS.into_iter().find(|limit| *limit as usize >= usual)?;
        let change = Change(vec![Setting::new("budget", "agents", limit)]);
        let policy = change.applied(&self.base.policy, &self.file);
        let (mut work, mut stops_more) = (Work::default(), false);
        for fan_out in fan_outs {
            let stopped = self.base.over_budget(&policy, fan_out, 0);
            stopped.iter().for_each(|agent| work.add(*agent, agent.responses));
            stops_more |=
                stopped.len() > self.base.over_budget(&self.base.policy, fan_out, 0).len();
        }
        stops_more.then(|| self.advice(&change, None, Some(work)))
    }

    /// For a model that only ever came as a fallback. A ban would not touch what was chosen.
    fn bans(&mut self) -> Vec<Advice> {
        let ledger = self.history.ledger;
        let mut fallen = BTreeMap::<_, (_, HashSet<_>)>::new();
        for fallback in &ledger.fallbacks {
            if let Some(model) = fallback.to.model().filter(|model| model.version.is_some()) {
                let (_, threads) =
                    fallen.entry(model.to_string()).or_insert((model, HashSet::new()));
                threads.insert(fallback.thread);
            }
        }
        let ban = |(name, (model, threads)): (String, (_, HashSet<_>))| {
            let is_its = |response: &Response| response.served.model.model() == Some(model);
            let mut its = ledger.responses.iter().filter(|response| is_its(response));
            let was_never_chosen = its.all(|response| threads.contains(&response.thread));
            let old = self.file.layer.banned.iter().map(ToString::to_string);
            let banned: Vec<_> = was_never_chosen.then(|| old.chain([name]).collect())?;
            let change = Change(vec![Setting::new("", "banned", banned)]);
            self.replay(&change, None, |_, response| is_its(response)).0
        };
        fallen.into_iter().filter_map(ban).collect()
    }

    /// What `change` would have done to the responses that it can be about, and whether
    /// it refuses anything new. With a `target`, an agent that named no model moves there.
    fn replay(
        &mut self,
        change: &Change,
        target: Option<&str>,
        is_about: impl Fn(Track, &Response) -> bool,
    ) -> (Option<Advice>, bool) {
        let before = &*self.base.policy;
        let after = change.applied(before, &self.file);
        // A managed `pin_to` beats the user's.
        if target.is_some() && target != after.pin_to() {
            return (None, false);
        }
        let target = target.and_then(Price::newest);
        let (mut moved, mut stopped) = (Work::default(), Work::default());
        let (mut estimate, mut refuses_more) = (Cost::default(), false);
        for track in self.history.ledger.tracks() {
            let is_refused = |policy, response: &Response| {
                let findings = self.base.review(policy, track.thread, response);
                findings.iter().any(|finding| finding.verdict >= Verdict::Ask)
            };
            let was_moved = self.history.logged.was_moved(&track);
            let (mut old, mut new) = (Vec::new(), Vec::new());
            for run in track.own().chunk_by(Response::is_like) {
                let Some(first) = run.first().filter(|first| is_about(track, first)) else {
                    continue;
                };
                match is_refused(&after, first) {
                    true if !is_refused(before, first) => new.extend(run),
                    true => old.extend(run),
                    // The mod moved it to a dearer model than `pin_to` would have.
                    false if was_moved && is_dearer(first, &target) => old.extend(run),
                    false => {}
                }
            }
            if (old.is_empty() && new.is_empty()) || self.history.logged.was_allowed(&track) {
                continue;
            }
            refuses_more |= !new.is_empty();
            match &target {
                Some((_, price)) if was_moved || self.names_no_model(track.thread) => {
                    new.append(&mut old);
                    estimate += new.iter().map(|it| price.cost(it.tokens)).sum();
                    moved.add(track, new);
                }
                _ => stopped.add(track, new),
            }
        }
        let moved = moved.if_any().zip(target);
        let moved = moved.map(|(work, (to, _))| Moved { work, to: to.to_string(), estimate });
        let advice = self.advice(change, moved, stopped.if_any());
        (Some(advice).filter(|it| it.moved.is_some() || it.stopped.is_some()), refuses_more)
    }

    /// Only such an agent is moved. One that names a refused model is refused, as a fork is.
    fn names_no_model(&mut self, agent: &Thread) -> bool {
        let defined_pin = self.sites.of(agent).defined_pin(agent);
        let pin = agent.pin.as_deref().or(defined_pin.as_ref().map(ModelId::as_str));
        pin.is_none_or(|pin| pin.eq_ignore_ascii_case("inherit")) && !agent.is_fork()
    }
}

fn is_dearer(response: &Response, target: &Option<(ModelId, Price)>) -> bool {
    target.as_ref().is_some_and(|(_, price)| response.cost() > price.cost(response.tokens))
}

impl Work {
    fn add<'a>(&mut self, track: Track, responses: impl IntoIterator<Item = &'a Response>) {
        let used = Totals::of(responses);
        self.cost += used.cost;
        match track.thread.subagent() {
            Some(_) => self.agents += usize::from(used.responses > 0),
            None => self.main_thread_responses += used.responses as usize,
        }
    }

    fn if_any(self) -> Option<Self> {
        (self.agents + self.main_thread_responses > 0).then_some(self)
    }

    fn name(&self) -> String {
        let parts = [(self.agents, "agent"), (self.main_thread_responses, "main-thread response")];
        let parts = parts.into_iter().filter(|(number, _)| *number > 0);
        parts.map(|(number, noun)| count(number, noun)).collect::<Vec<_>>().join(" and ")
    }
}

impl Advice {
    /// One sentence for what it would have moved, and one for what it would have stopped.
    pub fn effects(&self) -> impl Iterator<Item = String> {
        let moved = self.moved.as_ref().map(|Moved { work, to, estimate }| {
            let (name, cost) = (work.name(), work.cost);
            format!("Would have moved {name} to {to}: an estimated {estimate} instead of {cost}.")
        });
        let stopped = self
            .stopped
            .map(|work| format!("Would have stopped {} that cost {}.", work.name(), work.cost));
        moved.into_iter().chain(stopped)
    }

    fn cost(&self) -> Cost {
        self.moved.iter().map(|moved| moved.work).chain(self.stopped).map(|work| work.cost).sum()
    }
}

//! One session as a tree of threads, each a row of models.

use super::ledger::{Ledger, Response, Thread, ThreadKey, Totals, timestamp};
use jiff::Timestamp;
use modelgate_core::host::text::shown;
use serde::Serialize;
use std::collections::HashMap;

/// Real trees are a few levels deep; a damaged one must not overflow the stack.
const DEEPEST: usize = 64;

#[derive(Serialize)]
pub struct Node {
    pub name: String,
    pub agent: Option<String>,
    pub stretches: Vec<Stretch>,
    pub subagents: Vec<Node>,
}

/// Responses in a row from one model.
#[derive(Serialize)]
pub struct Stretch {
    pub time: Option<Timestamp>,
    pub model: String,
    pub responses: u64,
    pub tokens: u64,
}

type Branch<'a> = (ThreadKey, &'a Thread, &'a [Response]);

/// The main thread, then any subagent that cannot be placed under it.
pub fn tree(ledger: &Ledger) -> Vec<Node> {
    let mut threads: Vec<Branch> = ledger.by_thread().collect();
    threads.sort_by_key(|(_, thread, responses)| {
        (thread.agent.is_some(), responses.first().map(|first| (first.time, first.place)))
    });
    let main = threads.iter().find(|(_, thread, _)| thread.agent.is_none()).map(|(key, ..)| *key);
    let mut children = HashMap::<_, Vec<Branch>>::new();
    for branch @ (_, thread, _) in &threads {
        let caller = thread
            .call
            .as_ref()
            .and_then(|call| ledger.agent_calls.get(call))
            .map(|call| call.caller);
        children.entry(thread.agent.as_ref().and(caller.or(main))).or_default().push(*branch);
    }
    let mut roots = grow(None, &mut children, ledger, 0);
    for (key, ..) in &threads {
        roots.extend(grow(Some(*key), &mut children, ledger, 0));
    }
    roots.extend(children.into_values().flatten().map(|branch| node(branch, Vec::new(), ledger)));
    roots
}

fn grow(
    parent: Option<ThreadKey>,
    children: &mut HashMap<Option<ThreadKey>, Vec<Branch>>,
    ledger: &Ledger,
    depth: usize,
) -> Vec<Node> {
    let branches = if depth < DEEPEST { children.remove(&parent) } else { None };
    branches
        .into_iter()
        .flatten()
        .map(|branch| node(branch, grow(Some(branch.0), children, ledger, depth + 1), ledger))
        .collect()
}

fn node((_, thread, responses): Branch, subagents: Vec<Node>, ledger: &Ledger) -> Node {
    let stretch = |run: &[Response]| {
        let (first, totals) = (run.first()?, Totals::of(run));
        Some(Stretch {
            time: timestamp(first.time),
            model: ledger.model(first.model)?.to_string(),
            responses: totals.responses,
            tokens: totals.tokens(),
        })
    };
    let kind = thread.skill.as_ref().map(|skill| format!("/{skill}")).or(thread.agent_type.clone());
    let name = match (&thread.agent, &thread.workflow) {
        (None, _) => "main thread".to_owned(),
        (Some(id), None) => format!("{} {id}", kind.as_deref().unwrap_or("subagent")),
        (Some(id), Some(run)) => format!("{} {id} in {run}", kind.as_deref().unwrap_or("subagent")),
    };
    let stretches = responses.chunk_by(|a, b| a.model == b.model).filter_map(stretch).collect();
    Node { name: shown(name.trim()), agent: thread.agent.clone(), stretches, subagents }
}

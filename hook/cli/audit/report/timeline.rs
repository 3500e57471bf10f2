//! One session as a tree of threads, each a row of models.

use crate::audit::ledger::{Ledger, Response, ThreadKey, Totals, Track, timestamp};
use jiff::Timestamp;
use modelgate_core::host::text::shown;
use modelgate_core::model::price::Cost;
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
    #[serde(rename = "usd")]
    pub cost: Cost,
    /// An advisor's stretch follows the thread's own.
    pub advisor: bool,
}

/// One line of the tree.
pub struct Row<'a> {
    /// The thread's name behind the tree's branches, or only the branches for a later stretch.
    pub name: String,
    pub stretch: &'a Stretch,
}

/// The main thread, then any subagent that cannot be placed under it.
pub fn tree(ledger: &Ledger) -> Vec<Node> {
    let mut tracks: Vec<_> = ledger.tracks().collect();
    tracks.sort_by_key(|track| {
        (
            track.thread.agent.is_some(),
            track.responses.first().map(|first| (first.time, first.place)),
        )
    });
    let main = tracks.iter().find(|track| track.thread.agent.is_none()).map(|track| track.key);
    let mut children = HashMap::<_, Vec<Track>>::new();
    for track @ Track { thread, .. } in &tracks {
        let caller = thread.call.and_then(|call| ledger.spawn_calls.get(&call)).map(|it| it.caller);
        children.entry(thread.agent.as_ref().and(caller.or(main))).or_default().push(*track);
    }
    let mut roots = grow(None, &mut children, 0);
    for track in &tracks {
        roots.extend(grow(Some(track.key), &mut children, 0));
    }
    roots.extend(children.into_values().flatten().map(|track| node(track, Vec::new())));
    roots
}

fn grow(
    parent: Option<ThreadKey>,
    children: &mut HashMap<Option<ThreadKey>, Vec<Track>>,
    depth: usize,
) -> Vec<Node> {
    let tracks = if depth < DEEPEST { children.remove(&parent) } else { None };
    let grown = |track: Track| node(track, grow(Some(track.key), children, depth + 1));
    tracks.into_iter().flatten().map(grown).collect()
}

fn node(Track { thread, responses, .. }: Track, subagents: Vec<Node>) -> Node {
    let stretch = |run: &[Response]| {
        let (first, totals) = (run.first()?, Totals::of(run));
        Some(Stretch {
            time: timestamp(first.time),
            model: first.served.model.to_string(),
            responses: totals.responses,
            tokens: totals.tokens(),
            cost: totals.cost,
            advisor: first.is_advice(),
        })
    };
    let skill = thread.skill.as_ref().map(|skill| format!("/{skill}"));
    let kind = skill.as_deref().or(thread.agent_type.as_deref()).unwrap_or("subagent");
    let name = match (&thread.agent, &thread.run) {
        (None, _) => "main thread".to_owned(),
        (Some(id), None) => format!("{kind} {id}"),
        (Some(id), Some(run)) => format!("{kind} {id} in {run}"),
    };
    let runs = responses
        .chunk_by(|a, b| (&a.served.model, a.is_advice()) == (&b.served.model, b.is_advice()));
    Node {
        name: shown(name.trim()),
        agent: thread.agent.as_deref().map(str::to_owned),
        stretches: runs.filter_map(stretch).collect(),
        subagents,
    }
}

pub fn rows(roots: &[Node]) -> Vec<Row<'_>> {
    let mut rows = Vec::new();
    roots.iter().for_each(|root| branch(root, "", "", &mut rows));
    rows
}

fn branch<'a>(node: &'a Node, lead: &str, below: &str, rows: &mut Vec<Row<'a>>) {
    for (index, stretch) in node.stretches.iter().enumerate() {
        let name = if index == 0 {
            format!("{lead}{}", node.name)
        } else {
            format!("{below}{}", if node.subagents.is_empty() { "" } else { "│" })
        };
        rows.push(Row { name, stretch });
    }
    for (index, child) in node.subagents.iter().enumerate() {
        let is_last = index + 1 == node.subagents.len();
        let (tee, trunk) = if is_last { ("└─ ", "   ") } else { ("├─ ", "│  ") };
        branch(child, &format!("{below}{tee}"), &format!("{below}{trunk}"), rows);
    }
}

impl Stretch {
    pub fn label(&self) -> String {
        format!("{}{}", self.model, if self.advisor { " (advisor)" } else { "" })
    }
}

//! A stopped subagent looks like a success to its parent and shows nothing on screen.
//! These rules pass the news on from the decision log.

use super::{Case, advice};
use crate::client::payload::{Event, Spawned};
use crate::decision::log::Stopped;
use crate::facts::caller::Origin;
use crate::facts::resolve::DEFAULT_TYPE;
use crate::host::text::shown;
use crate::policy::Role;
use crate::policy::{Code, Verdict};
use crate::rules::finding::{Finding, Reader};
use std::collections::BTreeMap;

pub(super) fn to_user(case: Case) -> Vec<Finding> {
    let tell = |(stopped, agents): (&Stopped, Vec<String>)| {
        let fix = match stopped.origin {
            Origin::Skill => advice::for_skill(case.facts, stopped.code),
            Origin::Agent | Origin::Workflow => advice::for_rerun(case.facts),
        };
        news(case, stopped, agents, Reader::User, &fix)
    };
    untold(case, Reader::User).into_iter().map(tell).collect()
}

/// At the end of one spawn, or at a prompt, which is how a background task reports.
pub(super) fn to_parent(case: Case, spawned: Option<&Spawned>) -> Vec<Finding> {
    let fix = || match advice::subagent_models(case.facts) {
        Some(models) => {
            format!("An empty result from it is a failure; redo that work with model {models}.")
        }
        None => "An empty result from it is a failure.".to_owned(),
    };
    let mut findings = Vec::new();
    for (stopped, mut agents) in untold(case, Reader::Parent) {
        agents.retain(|agent| {
            spawned.is_none_or(|spawned| {
                spawned.agent_id.as_deref().map(shown).as_ref() == Some(agent)
            })
        });
        if !agents.is_empty() {
            findings.push(news(case, stopped, agents, Reader::Parent, &fix()));
        }
    }
    if findings.is_empty()
        && let Some((spawned, model)) =
            spawned.and_then(|spawned| Some((spawned, spawned.model.as_ref()?)))
    {
        // A background agent has made no call yet, but the client has said what it runs on.
        let (layer, now) = (case.layer, case.facts.now);
        let is_banned = layer.target_ban(model, Role::Subagent).is_some();
        let is_spared = layer.exempts(spawned.agent_type.as_deref().unwrap_or(DEFAULT_TYPE))
            || layer.disarms_backstop(Origin::Agent, now).is_some();
        let rules = [
            (Code::BannedRunning, is_banned),
            (Code::FableRunning, layer.reserves(model) && !is_spared),
        ];
        let ending = rules.into_iter().find(|&(code, applies)| {
            applies && layer.verdict(code, Verdict::Block, now) == Verdict::Block
        });
        findings.extend(ending.map(|(code, _)| {
            let message = format!(
                "this subagent got {model} (per the client), so its first tool call ends it. {}",
                fix()
            );
            Finding { reader: Reader::Parent, ..case.finding(code, message) }
        }));
    }
    findings
}

/// The stops that `reader` has not heard of, with like ones together.
fn untold(case: Case<'_>, reader: Reader) -> BTreeMap<&Stopped, Vec<String>> {
    let mut by_agent = BTreeMap::new();
    for record in &case.facts.history {
        by_agent.extend(record.agent.as_ref().zip(record.stopped.as_ref()));
        let told = if record.event.as_deref() == Some(Event::Stop.name()) {
            Reader::User
        } else {
            Reader::Parent
        };
        for agent in record.told.iter().filter(|_| told == reader) {
            by_agent.remove(agent);
        }
    }
    let mut alike = BTreeMap::<_, Vec<_>>::new();
    for (agent, stopped) in by_agent {
        alike.entry(stopped).or_default().push(agent.clone());
    }
    alike
}

fn news(case: Case, stopped: &Stopped, agents: Vec<String>, reader: Reader, fix: &str) -> Finding {
    let kind =
        stopped.agent_type.as_deref().map(|name| format!("{} ", shown(name))).unwrap_or_default();
    let who = match (&stopped.skill, agents.as_slice()) {
        (Some(skill), _) => format!("the skill {} was", shown(skill)),
        (None, [agent]) => format!("the {kind}subagent {} was", shown(agent)),
        (None, _) => format!("{} {kind}subagents were", agents.len()),
    };
    let message = format!(
        "{who} stopped for running on {}, so the work was not done. {fix}",
        shown(&stopped.model)
    );
    Finding { reader, tells: agents, ..case.finding(stopped.code, message) }
}

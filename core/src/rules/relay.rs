//! A stopped subagent looks like a success to its parent and shows nothing on screen.
//! These rules pass the news on from the session's state.

use super::finding::{Finding, Fix, How, Reader, Seen};
use super::{Case, backstop};
use crate::client::payload::Spawned;
use crate::facts::caller::Origin;
use crate::facts::resolve::DEFAULT_TYPE;
use crate::facts::state::Stopped;
use crate::policy::{Code, Role, Verdict};
use std::collections::BTreeMap;

pub(super) fn to_user(case: Case) -> Vec<Finding> {
    let tell = |(stopped, agents): (Stopped, _)| {
        let how = match stopped.origin {
            Origin::Skill => {
                backstop::how_to_run_skill(case, stopped.skill.as_deref(), stopped.code)
            }
            Origin::Workflow if !case.facts.has_subagent_variable() => How::SetVariableForWorkflow,
            Origin::Agent | Origin::Workflow => How::AskAgain,
        };
        let fix = Fix::Choose(how, case.facts.subagent_choices());
        case.finding(stopped.code, Seen::Stopped { stopped, agents }, [fix])
    };
    alike(case.facts.state.news_for_user.iter()).map(tell).collect()
}

/// At the end of one spawn, or at a prompt, which is how a background task reports.
pub(super) fn to_parent(case: Case, spawned: Option<&Spawned>) -> Vec<Finding> {
    let state = &case.facts.state;
    let is_due = |id: &String| spawned.is_none_or(|it| it.agent_id.as_ref() == Some(id));
    let stops = alike(state.news_for_parent.iter().filter(|(id, _)| is_due(id)))
        .map(|(stopped, agents)| for_parent(case, stopped.code, Seen::Stopped { stopped, agents }));
    let reroutes =
        state.reroutes_for_parent.iter().filter(|(id, _)| is_due(id)).map(|(agent, reroute)| {
            let seen = Seen::AgentRerouted { agent: agent.clone(), reroute: reroute.clone() };
            Finding { reader: Reader::Parent, ..case.finding(Code::Rerouted, seen, []) }
        });
    stops.chain(reroutes).collect()
}

/// A background agent has made no call yet, but the client has said what it runs on.
pub(super) fn will_be_stopped(case: Case, spawned: &Spawned) -> Option<Finding> {
    let (layer, now, model) = (case.layer, case.facts.now, spawned.model.as_ref()?);
    let is_spared = layer.exempts(spawned.agent_type.as_deref().unwrap_or(DEFAULT_TYPE))
        || spawned.agent_id.as_ref().is_some_and(|id| case.facts.state.agents.contains_key(id))
        || spawned.call.as_ref().is_some_and(|id| case.facts.state.calls.contains_key(id))
        || layer.disarms_backstop(Origin::Agent, now).is_some();
    let rules = [
        (Code::BannedRunning, layer.target_ban(model, Role::Subagent).is_some()),
        (Code::FableRunning, layer.reserves(model) && !is_spared),
    ];
    let (code, _) = rules.into_iter().find(|&(code, applies)| {
        applies && layer.verdict(code, Verdict::Block, now) == Verdict::Block
    })?;
    Some(for_parent(case, code, Seen::WillBeStopped(model.clone())))
}

fn for_parent(case: Case, code: Code, seen: Seen) -> Finding {
    let fix = Fix::Choose(How::RedoWork, case.facts.subagent_choices());
    Finding { reader: Reader::Parent, ..case.finding(code, seen, [fix]) }
}

/// Like stops together, each with the ids of its agents.
fn alike<'a>(
    news: impl Iterator<Item = (&'a String, &'a Stopped)>,
) -> impl Iterator<Item = (Stopped, Vec<String>)> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for (agent, stopped) in news {
        groups.entry(stopped.clone()).or_default().push(agent.clone());
    }
    groups.into_iter()
}

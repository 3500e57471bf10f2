//! What a decision adds to the session's state.

use super::Decision;
use super::log::{Cause, Record};
use crate::client::mod_event::Stage;
use crate::client::payload::Event;
use crate::facts::Facts;
use crate::facts::allowance::{Allowance, Reach};
use crate::facts::caller::Origin;
use crate::facts::spawn::Route;
use crate::facts::state::{Agent, Call, Move, Spending, State};
use crate::policy::{Code, Policy, Verdict};
use crate::rules::command::Ruling;
use crate::rules::finding::{Finding, Overrun, Reader, Seen};
use std::path::PathBuf;

/// A new state for a session. It holds only if the file still has the state that was judged by.
#[derive(Clone, Debug)]
pub struct StateChange {
    /// Where the state is kept.
    pub file: PathBuf,
    #[doc(hidden)]
    pub before: State,
    #[doc(hidden)]
    pub after: State,
}

impl StateChange {
    /// What the file should hold.
    pub fn text(&self) -> String {
        serde_json::to_string(&self.after).unwrap_or_default()
    }
}

/// The session's state once `decision` has taken effect.
pub(super) fn state_after(decision: &Decision, facts: &Facts, policy: &Policy) -> State {
    let mut state = facts.state.clone();
    note_news(&mut state, decision, facts);
    if decision.verdict() < Verdict::Block {
        note_call(&mut state, decision, facts, policy);
        note_agent(&mut state, decision, facts);
    }
    if facts.starts_agent() {
        note_spending(&mut state.spending, decision, facts, policy);
    }
    match decision.ruling() {
        Some(Ruling::Allow(it)) if it.reach == Reach::Session => state.allowances.push(it.clone()),
        Some(Ruling::Allow(it)) => state.next_prompt.push(it.clone()),
        Some(Ruling::Revoke) => state.revoke(),
        _ => {}
    }
    state.allowances.dedup();
    state.next_prompt.dedup();
    if let Event::PostModelSwitch(switch) = &facts.payload.event {
        // A resumed session switches to the banned model once more, from nowhere.
        let original = switch.fell_from.as_ref().map(ToString::to_string).or(state.fell_from);
        state.fell_from = original.filter(|_| !decision.findings.is_empty());
    }
    state
}

/// What has been said, and what is still to be said.
fn note_news(state: &mut State, decision: &Decision, facts: &Facts) {
    state.hidden_wiring |= decision.cause() == Some(Cause::HiddenWiring);
    let agent = facts.caller.subagent.as_ref().map(|agent| &agent.id);
    let stopped = decision.record.as_ref().and_then(|Record { stopped, .. }| stopped.as_ref());
    if let Some((agent, stopped)) = agent.zip(stopped) {
        state.news_for_parent.insert(agent.clone(), stopped.clone());
        // The mod has told the user already.
        if decision.for_mod.is_none() {
            state.news_for_user.insert(agent.clone(), stopped.clone());
        }
    }
    // A budget that the user has extended is news again when it runs out.
    let approved = decision.approved.iter().filter(|finding| !finding.code.is_budget());
    for finding in decision.findings.iter().chain(approved) {
        state.said.extend(finding.topic.clone());
        match (&finding.seen, finding.reader, agent) {
            (Seen::Stopped { agents, .. }, Reader::Parent, _) => {
                state.news_for_parent.retain(|id, _| !agents.contains(id))
            }
            (Seen::Stopped { agents, .. }, ..) => {
                state.news_for_user.retain(|id, _| !agents.contains(id))
            }
            (Seen::AgentRerouted { agent, .. }, ..) => {
                drop(state.reroutes_for_parent.remove(agent))
            }
            (Seen::Rerouted { requested, witness, .. }, _, Some(agent))
                if finding.verdict < Verdict::Block =>
            {
                let reroute = Move { from: requested.to_string(), to: witness.model.to_string() };
                state.reroutes_for_parent.insert(agent.clone(), reroute);
            }
            _ => {}
        }
    }
}

/// Counts the new agent, and keeps the user's word on each limit, so that it is asked for once.
fn note_spending(spending: &mut Spending, decision: &Decision, facts: &Facts, policy: &Policy) {
    for finding in &decision.approved {
        match finding.seen {
            Seen::OverBudget(Overrun::Agents { started, .. }) => {
                spending.extension.agents_from = started
            }
            Seen::OverBudget(Overrun::Usd { spent, .. }) => spending.extension.usd_from = spent,
            Seen::OverBudget(Overrun::Quota { .. }) => spending.extension.is_quota_waived = true,
            _ => {}
        }
    }
    let is_declined = |code: &Code| {
        code.is_budget()
            && facts.payload.event.mod_call().and_then(|it| it.answer(code.name())) == Some(false)
    };
    spending.declined.extend(Code::ALL.iter().copied().filter(is_declined));
    let is_counted = policy.layers().iter().any(|layer| layer.budget.agents.is_some());
    if is_counted && decision.verdict() < Verdict::Block {
        spending.agents = spending.agents.saturating_add(1);
    }
}

/// A call whose agents have an allowance or an exemption. If the user is asked and says no, no agent
/// ever comes to claim it.
fn note_call(state: &mut State, decision: &Decision, facts: &Facts, policy: &Policy) {
    let id = match (&facts.payload.event, facts.payload.event.stage()) {
        (Event::PreToolUse(call), _) => call.id.clone(),
        (_, Some(Stage::Spawn)) => {
            facts.payload.event.spawning().map(|it| it.call.clone().unwrap_or_default())
        }
        _ => None,
    };
    let Some((id, first)) = id.zip(facts.request.spawns().first()) else { return };
    let mut allowances = facts.request_allowances();
    allowances.extend(asked_about(decision.findings.iter().chain(&decision.approved)));
    allowances.retain(|allowance| allowance.reach != Reach::Session);
    allowances.sort();
    allowances.dedup();
    let is_exempt = |name: &String| policy.layers().iter().any(|layer| layer.exempts(name));
    let workflow = facts.workflow.clone().filter(is_exempt);
    let skill = if let Route::Skill(name) = &first.route { Some(name.clone()) } else { None };
    if !allowances.is_empty() || workflow.is_some() {
        state.calls.insert(id, Call { allowances, workflow, skill });
    }
}

/// A subagent that is moved, exempt or allowed stays so, whatever comes later.
fn note_agent(state: &mut State, decision: &Decision, facts: &Facts) {
    let Some((subagent, known)) = facts.caller.subagent.as_ref().zip(facts.agent.as_ref()) else {
        return;
    };
    let mut agent = known.clone();
    if let Some(Stage::Request { .. }) = facts.payload.event.stage() {
        agent.moved = decision.moved.clone().or(agent.moved);
        agent.allowances.extend(asked_about(decision.approved.iter()));
    }
    if facts.is_first_request() && !decision.allowed.is_empty() {
        // What it starts under stays its own, even if the session's allowance is revoked.
        agent.allowances = decision.allowed.clone();
    }
    if agent == Agent::default() {
        return;
    }
    let is_new = state.agents.insert(subagent.id.clone(), agent).is_none();
    // A workflow's call serves all of its agents. Any other is used up.
    if let Some((id, _)) =
        facts.starting_call().filter(|_| is_new && subagent.origin != Origin::Workflow)
    {
        state.calls.remove(id);
    }
}

/// What a yes to these findings allows.
pub(super) fn asked_about<'a>(
    findings: impl Iterator<Item = &'a Finding>,
) -> impl Iterator<Item = Allowance> {
    let models = findings.filter(|it| it.verdict == Verdict::Ask).filter_map(|it| match &it.seen {
        Seen::Spawn { resolution, .. } => resolution.model.as_ref(),
        Seen::Request { witness, .. } => Some(&witness.model),
        _ => None,
    });
    models.map(|model| Allowance { model: model.as_str().to_owned(), reach: Reach::Spawn })
}

//! The mod's rules: a request before it is sent, and a response before its calls run.

use super::finding::{Finding, Fix, How, Objection, Reader, Seen};
use super::{Case, backstop, kill_switch};
use crate::client::mod_event::Previous;
use crate::facts::caller::Origin;
use crate::facts::witness::Witness;
use crate::policy::{Code, Role, Verdict};

/// A request for a refused model. The judge moves an agent that is only starting, where it can.
pub(super) fn asks_for_refused(case: Case, previous: Option<&Previous>) -> Vec<Finding> {
    let facts = case.facts;
    let fell_from = previous.filter(|it| it.is_same_turn).map(|it| it.model.clone());
    let finding = |(code, witness, objection): (Code, Witness, Objection)| {
        let how = match &facts.caller.subagent {
            None => None,
            Some(agent) if agent.is_fork() && previous.is_none() => Some(How::ReplaceFork),
            Some(agent) if agent.origin == Origin::Skill && previous.is_none() => {
                Some(backstop::how_to_run_skill(case, facts.skill(), code))
            }
            Some(_) => Some(How::RedoRefused),
        };
        let fix = match (how, &objection) {
            (None, Objection::Banned(ban)) => {
                kill_switch::way_out(case, &witness, *ban, fell_from.as_ref())
            }
            _ => Fix::Choose(how.unwrap_or(How::RedoRefused), facts.subagent_choices()),
        };
        let (role, fell_from) = (facts.caller.role(), fell_from.clone());
        let seen = Seen::Request { role, witness, objection, fell_from };
        Finding { stops: true, ..case.finding(code, seen, [fix]) }
    };
    objections(case).map(finding).collect()
}

/// A request that the client would send outside any turn: a compaction, `/btw` or `/recap`.
pub(super) fn side_request(case: Case) -> Vec<Finding> {
    let facts = case.facts;
    let finding = |(code, witness, objection)| {
        let fix = match facts.caller.subagent.as_ref().map(|agent| agent.origin) {
            None => Fix::Choose(How::SwitchSession, facts.session_choices()),
            Some(Origin::Skill) => {
                let how = backstop::how_to_run_skill(case, facts.skill(), code);
                Fix::Choose(how, facts.subagent_choices())
            }
            Some(_) => Fix::Choose(How::AskAgain, facts.subagent_choices()),
        };
        let role = facts.caller.role();
        case.finding(code, Seen::SideRequest { role, witness, objection }, [fix])
    };
    objections(case).map(finding).collect()
}

/// A moved agent's web search, on a client that would send it to the old model.
pub(super) fn unmoved_search(case: Case) -> Option<Finding> {
    let model = case.facts.unmoved_search()?;
    let (code, objection) = match case.layer.ban(&model, Role::Subagent) {
        Some(ban) => (Code::BannedRunning, Objection::Banned(ban)),
        None if case.layer.reserves(&model) => (Code::FableRunning, Objection::Reserved),
        None => return None,
    };
    Some(case.finding(code, Seen::UnmovedSearch { model, objection }, [Fix::WorkWithoutSearch]))
}

/// A response from a refused model.
pub(super) fn answered_by_refused(case: Case, is_holding: bool) -> Vec<Finding> {
    let requested = case.facts.witnesses.reply.as_ref().and_then(|reply| reply.requested.clone());
    let finding = |(code, witness, objection): (Code, Witness, Objection)| {
        let code = if code == Code::BannedRunning && !is_holding { Code::BannedSeen } else { code };
        let fix = match requested.clone().filter(|it| !it.same_as(&witness.model)) {
            Some(requested) => Fix::CheckGateway { requested },
            None if case.facts.caller.subagent.is_some() => {
                Fix::Choose(How::AskAgain, case.facts.subagent_choices())
            }
            None => Fix::Choose(How::SwitchSession, case.facts.session_choices()),
        };
        let alias = (!case.layer.recognises(&witness.model)).then_some(Fix::AddAlias);
        let fix = Vec::from_iter([fix].into_iter().chain(alias));
        let seen = Seen::Response { role: case.facts.caller.role(), witness, objection };
        Finding { stops: true, ..case.finding(code, seen, fix) }.ending_with(Fix::CallsDropped)
    };
    objections(case).map(finding).collect()
}

/// Whether this layer could refuse the coming response, so that its calls must wait for the verdict.
pub(super) fn needs_served_model(case: Case) -> bool {
    let Case { facts, layer } = case;
    let refuses =
        |code: Code| case.layer.verdict(code, code.default_verdict(), facts.now) >= Verdict::Ask;
    let role = facts.caller.role();
    refuses(Code::Rerouted)
        || (layer.bans_something(role) && refuses(Code::BannedRunning))
        || (role == Role::Subagent && layer.reserves_something() && refuses(Code::FableRunning))
}

/// Tells a model which pins to use, before it has written a spawn that would be refused.
pub(super) fn briefing(case: Case) -> Option<Finding> {
    let choices = case.facts.subagent_choices();
    if choices.0.is_empty()
        || case.facts.pins_for_the_caller()
        || !super::pin::refuses_unpinned(case)
    {
        return None;
    }
    let finding = case.finding(Code::Briefing, Seen::Briefing(choices), []);
    case.once(Code::Briefing.name(), Finding { reader: Reader::Parent, ..finding }).if_news()
}

/// The same objections as at a tool call.
fn objections(case: Case<'_>) -> impl Iterator<Item = (Code, Witness, Objection)> {
    let banned = kill_switch::banned_witness(case)
        .map(|(witness, ban)| (Code::BannedRunning, witness, Objection::Banned(ban)));
    let reserved = backstop::running(case).and_then(|finding| finding.witness().cloned());
    banned
        .into_iter()
        .chain(reserved.map(|witness| (Code::FableRunning, witness, Objection::Reserved)))
}

//! MODELGUARD: a banned model is running, is about to, or has been.

use super::Case;
use super::finding::{Finding, Fix, How, Moment, Seen};
use crate::client::payload::Switch;
use crate::facts::witness::{Evidence, Witness};
use crate::model::ModelId;
use crate::policy::{Ban, Code, Role, Verdict};

/// A tool call by a banned model. A line that may be stale refuses the call but leaves the turn,
/// so that it heals on the retry.
pub(super) fn running(case: Case) -> Option<Finding> {
    let (witness, ban) = banned_witness(case)?;
    let stops = witness.evidence != Evidence::LastLine;
    let fix = match (stops, case.facts.caller.role()) {
        (true, Role::Subagent) => vec![Fix::SubagentIsStopped],
        (false, Role::Subagent) => vec![Fix::RetryIfChanged],
        (true, Role::Session) => vec![way_out(case, &witness, ban, None)],
        (false, Role::Session) => vec![Fix::RetryIfChanged, way_out(case, &witness, ban, None)],
    };
    let seen = Seen::Banned { when: Moment::Call, witness, ban };
    Some(Finding { stops, ..case.finding(Code::BannedRunning, seen, fix) })
}

pub(super) fn switch(case: Case, model: &ModelId) -> Option<Finding> {
    let ban = case.layer.target_ban(model, Role::Session)?;
    let fix = Fix::Choose(How::SwitchSession, case.facts.session_choices());
    Some(case.finding(Code::BannedTarget, Seen::BannedSwitch { model: model.clone(), ban }, [fix]))
}

pub(super) fn switched(case: Case, switch: &Switch) -> Option<Finding> {
    let witness = Evidence::Payload.of(switch.to.as_ref()?);
    let ban = case.layer.target_ban(&witness.model, Role::Session)?;
    let fix = way_out(case, &witness, ban, switch.fell_from.as_ref());
    Some(case.finding(Code::BannedSeen, Seen::Banned { when: Moment::Switch, witness, ban }, [fix]))
}

pub(super) fn seen(case: Case) -> Option<Finding> {
    let (witness, ban) = banned_witness(case)?;
    if case.facts.caller.subagent.is_none() {
        return Some(warning(case, Moment::Session, witness, ban));
    }
    let seen = Seen::Banned { when: Moment::SubagentEnd, witness, ban };
    let fix = Fix::Choose(How::AskAgain, case.facts.subagent_choices());
    Some(case.finding(Code::BannedSeen, seen, [fix]))
}

/// At a prompt the next model is not known, so nothing is said about it.
pub(super) fn previous_reply(case: Case) -> Option<Finding> {
    let model = &case.facts.witnesses.reply.as_ref()?.answered;
    let ban = case.layer.ban(model, case.facts.caller.role())?;
    Some(warning(case, Moment::PreviousReply, Evidence::LastLine.of(model), ban))
}

/// Said once a session for each pair of models.
pub(super) fn rerouted(case: Case) -> Option<Finding> {
    let reply = case.facts.witnesses.reply.as_ref()?;
    let requested = case.layer.interpret(reply.requested.as_ref()?).into_owned();
    let answered = case.layer.interpret(&reply.answered);
    if !case.layer.tells_apart(&requested, &answered) {
        return None;
    }
    let name = |id: &ModelId| id.model().map_or(id.to_string(), ToString::to_string);
    let topic = format!("{}>{}", name(&requested), name(&answered));
    let witness = case.facts.witnesses.evidence_of_reply().of(&reply.answered);
    let seen = Seen::Rerouted { requested, witness, role: case.facts.caller.role() };
    let finding = case.finding(Code::Rerouted, seen, [Fix::CheckGatewayOrBan]);
    let finding = match finding.verdict {
        Verdict::Advisory if banned_witness(case).is_some() && case.facts.has_mod() => {
            Finding { fix: Vec::new(), ..finding }
        }
        Verdict::Advisory => finding,
        _ => {
            Finding { stops: true, fix: vec![Fix::CallsDropped, Fix::CheckGatewayOnly], ..finding }
        }
    };
    case.once(&topic, finding).if_news()
}

pub(super) fn banned_witness(case: Case) -> Option<(Witness, Ban)> {
    case.facts.witnesses.heard_by(case.layer).find_map(|witness| {
        case.layer.ban(&witness.model, case.facts.caller.role()).map(|ban| (witness, ban))
    })
}

fn warning(case: Case, when: Moment, witness: Witness, ban: Ban) -> Finding {
    let fix = way_out(case, &witness, ban, None);
    case.finding(Code::BannedSeen, Seen::Banned { when, witness, ban }, [fix])
}

/// `/model` is no help where an allowed model was asked for already, or a typo is to blame.
pub(super) fn way_out(case: Case, witness: &Witness, ban: Ban, fell_from: Option<&ModelId>) -> Fix {
    let Case { facts, layer } = case;
    if let Some(fault) = layer.fault_behind(ban) {
        return Fix::CorrectFault(fault.clone());
    }
    let is_allowed = |id: &ModelId| layer.recognises(id) && layer.ban(id, Role::Session).is_none();
    let original = fell_from.cloned().or(facts.state.fell_from.as_deref().map(ModelId::new));
    if let Some(original) = original.filter(is_allowed) {
        return Fix::SwitchBack { original };
    }
    let reply = facts.witnesses.reply.as_ref().filter(|_| witness.evidence != Evidence::Payload);
    let requested = reply.and_then(|reply| reply.requested.clone());
    match requested.filter(is_allowed) {
        Some(requested) => Fix::CheckGateway { requested },
        None => Fix::Choose(How::SwitchSession, facts.session_choices()),
    }
}

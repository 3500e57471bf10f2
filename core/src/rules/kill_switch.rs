//! MODELGUARD: a banned model is running, is about to, or has been.

use super::{Case, advice};
use crate::facts::witness::{Evidence, Witness};
use crate::model::ModelId;
use crate::policy::Code;
use crate::policy::{Ban, Role};
use crate::rules::finding::Finding;

const RETRY: &str = "If the model has changed since, retry the call.";

/// A tool call by a banned model. A line that may be stale refuses the call but leaves the turn,
/// so that it heals on the retry.
pub(super) fn running(case: Case) -> Option<Finding> {
    let (witness, ban) = banned_witness(case)?;
    let stops = witness.evidence != Evidence::LastLine;
    let fix = match (stops, case.facts.caller.role()) {
        (true, Role::Subagent) => "This subagent is stopped.".to_owned(),
        (false, Role::Subagent) => RETRY.to_owned(),
        (true, Role::Session) => way_out(case, witness, ban),
        (false, Role::Session) => format!("{RETRY} {}", way_out(case, witness, ban)),
    };
    let finding = case.finding(
        Code::BannedRunning,
        format!("this call comes from {witness}, which {ban}. {fix}"),
    );
    Some(Finding { stops, ..finding.seen_by(Some(witness)) })
}

pub(super) fn switch(case: Case, model: &ModelId) -> Option<Finding> {
    let ban = case.layer.target_ban(model, Role::Session)?;
    Some(
        case.finding(
            Code::BannedTarget,
            format!("{model} {ban}. {}", advice::for_session(case.facts)),
        ),
    )
}

pub(super) fn switched(case: Case, model: &ModelId) -> Option<Finding> {
    let ban = case.layer.target_ban(model, Role::Session)?;
    Some(warning(
        case,
        "the session has switched to",
        Witness { model, evidence: Evidence::Payload },
        ban,
    ))
}

pub(super) fn seen(case: Case) -> Option<Finding> {
    let (witness, ban) = banned_witness(case)?;
    if case.facts.caller.subagent.is_none() {
        return Some(warning(case, "this session runs on", witness, ban));
    }
    let message =
        format!("a subagent ran on {witness}, which {ban}. {}", advice::for_rerun(case.facts));
    Some(case.finding(Code::BannedSeen, message).seen_by(Some(witness)))
}

/// At a prompt the next model is not known, so nothing is said about it.
pub(super) fn previous_reply(case: Case) -> Option<Finding> {
    let witness = Witness {
        model: &case.facts.witnesses.reply.as_ref()?.answered,
        evidence: Evidence::LastLine,
    };
    let ban = case.layer.ban(witness.model, case.facts.caller.role())?;
    Some(warning(case, "the previous reply came from", witness, ban))
}

/// Said once a session for each pair of models.
pub(super) fn rerouted(case: Case) -> Option<Finding> {
    let reply = case.facts.witnesses.reply.as_ref()?;
    let (requested, answered) =
        (case.layer.interpret(reply.requested.as_ref()?), case.layer.interpret(&reply.answered));
    let (wanted, served) = (requested.model()?, answered.model()?);
    let topic = format!("{wanted}>{served}");
    if !wanted.differs_from(served)
        || case.facts.history.iter().any(|record| record.told.contains(&topic))
    {
        return None;
    }
    let witness = Witness { model: &reply.answered, evidence: Evidence::LastLine };
    let message = format!(
        "{requested} was asked for, but {witness} answered. Check your gateway or provider, or ban that model to stop its tool calls."
    );
    Some(Finding {
        tells: vec![topic],
        ..case.finding(Code::Rerouted, message).seen_by(Some(witness))
    })
}

fn banned_witness(case: Case<'_>) -> Option<(Witness<'_>, Ban)> {
    let role = case.facts.caller.role();
    case.facts
        .witnesses
        .heard_by(case.layer)
        .find_map(|witness| Some((witness, case.layer.ban(witness.model, role)?)))
}

fn warning(case: Case, lead: &str, witness: Witness, ban: Ban) -> Finding {
    let message = format!("{lead} {witness}, which {ban}. {}", way_out(case, witness, ban));
    case.finding(Code::BannedSeen, message).seen_by(Some(witness))
}

/// `/model` is no help where an allowed model was asked for already, or a typo is to blame.
fn way_out(case: Case, witness: Witness, ban: Ban) -> String {
    if let (Ban::NotAllowed(_), Some(fault)) = (ban, case.layer.faults.first()) {
        return format!("A fault in the policy may be why: {fault}");
    }
    let reply =
        case.facts.witnesses.reply.as_ref().filter(|_| witness.evidence != Evidence::Payload);
    let requested = reply.and_then(|reply| reply.requested.as_ref());
    match requested
        .filter(|id| case.layer.recognises(id) && case.layer.ban(id, Role::Session).is_none())
    {
        Some(requested) => {
            format!("It answered in place of {requested}, so check your gateway or provider.")
        }
        None => advice::for_session(case.facts),
    }
}

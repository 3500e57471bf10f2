//! The pin gate: a spawn is judged by the model that it will get.

use super::{Case, advice};
use crate::facts::resolve::{Basis, DEFAULT_TYPE, Resolution};
use crate::facts::spawn::{Route, Spawn};
use crate::policy::Role;
use crate::policy::{Code, Verdict};
use crate::rules::finding::Finding;

/// A long script can have thousands of spawns, and a model can act on only a few messages.
const MOST_PER_CODE: usize = 5;

pub(super) fn spawns(case: Case, spawns: &[Spawn]) -> Vec<Finding> {
    let mut findings: Vec<Finding> = Vec::new();
    for spawn in spawns {
        let resolution = case.facts.resolve(spawn, case.layer);
        for (code, objection) in objections(case, spawn, &resolution) {
            if findings.iter().filter(|finding| finding.code == code).count() < MOST_PER_CODE {
                findings.push(finding(case, spawn, &resolution, code, &objection));
            }
        }
    }
    findings
}

/// Each row that a spawn breaks, with what to say about its model.
fn objections(case: Case, spawn: &Spawn, resolution: &Resolution) -> Vec<(Code, String)> {
    let layer = case.layer;
    let model = resolution.model.as_ref();
    let ban = model.and_then(|model| layer.target_ban(model, Role::Subagent));
    let mut found =
        Vec::from_iter(ban.map(|ban| (Code::BannedTarget, format!("That model {ban}"))));
    if is_exempt(case, spawn) {
        return found;
    }
    let in_workflow = matches!(spawn.route, Route::Workflow { .. });
    let reserved = model.is_some_and(|model| layer.reserves(model));
    let mut object = |code, text: &str| found.push((code, text.to_owned()));
    match resolution.basis {
        Basis::Inherited if reserved || layer.require_pin => {
            let code = if in_workflow { Code::WorkflowAgentUnpinned } else { Code::AgentUnpinned };
            object(
                code,
                if reserved {
                    "A reserved model is never inherited"
                } else {
                    "The policy requires a pin"
                },
            );
        }
        Basis::Pinned if reserved => {
            if !case.is_apex() {
                object(
                    Code::FableBelowApex,
                    &format!("That model is reserved, and {}", case.standing()),
                );
            }
            if in_workflow {
                object(Code::FableInWorkflow, "A reserved model never runs in a workflow");
            } else if case.is_apex() {
                object(
                    Code::FableSubagent,
                    "A reserved model may hold a seat, but is never a subagent",
                );
            }
        }
        Basis::Hidden
            if case
                .facts
                .witnesses
                .inherited(layer)
                .is_some_and(|caller| layer.reserves(caller.model)) =>
        {
            object(Code::WorkflowAdvisory, "That model is reserved");
        }
        _ => {}
    }
    found
}

fn is_exempt(case: Case, spawn: &Spawn) -> bool {
    let agent_type = spawn.agent_type.as_deref();
    let names = match &spawn.route {
        Route::Agent => [agent_type.or(Some(DEFAULT_TYPE)), None],
        Route::Skill(name) => [agent_type.or(Some(DEFAULT_TYPE)), Some(name.as_str())],
        Route::Workflow { .. } => [agent_type.or(Some(crate::facts::caller::WORKFLOW_AGENT)), None],
    };
    names.into_iter().flatten().any(|name| case.layer.exempts(name))
}

fn finding(
    case: Case,
    spawn: &Spawn,
    resolution: &Resolution,
    code: Code,
    objection: &str,
) -> Finding {
    let caller =
        case.facts.witnesses.inherited(case.layer).filter(|_| resolution.basis != Basis::Pinned);
    let fact = match (resolution.basis, &resolution.model, caller) {
        (Basis::Hidden, _, Some(caller)) => {
            format!("has no pin that can be seen, and may inherit {caller}")
        }
        (Basis::Inherited, Some(model), Some(caller)) if model.same_as(caller.model) => {
            format!("would inherit {caller}")
        }
        (_, Some(model), _) => format!("would run on {model} ({})", resolution.chain.join("; ")),
        (_, None, _) => "would inherit the caller's model".to_owned(),
    };
    let fix = advice::for_spawn(case.facts, spawn, resolution.control);
    let finding = case.finding(code, format!("{spawn} {fact}. {objection}. {fix}")).seen_by(caller);
    if code == Code::WorkflowAgentUnpinned && case.layer.in_amnesty(case.facts.now) {
        let silenced = case.layer.rules.get(&Code::WorkflowAdvisory) == Some(&Verdict::Pass);
        return Finding { code: Code::WorkflowAdvisory, ..finding }.at_most(if silenced {
            Verdict::Pass
        } else {
            Verdict::Advisory
        });
    }
    finding
}

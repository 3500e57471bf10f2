//! The pin gate: a spawn is judged by the model that it will get.

use super::Case;
use super::finding::{Finding, Fix, How, Objection, Seen};
use crate::facts::caller::WORKFLOW_AGENT;
use crate::facts::resolve::{Basis, Control, DEFAULT_TYPE, Resolution};
use crate::facts::spawn::{Route, Spawn};
use crate::policy::{Code, Role, Verdict};

/// A long script can have thousands of spawns, and a model can act on only a few messages.
const MOST_PER_CODE: usize = 5;

type Rule = fn(&Candidate) -> Option<(Code, Objection)>;
/// The rules that `exempt` lifts.
const PIN_RULES: [Rule; 5] = [unpinned, below_apex, in_workflow, as_subagent, hidden];

/// One spawn, with the model that it would get.
struct Candidate<'a> {
    case: Case<'a>,
    spawn: &'a Spawn,
    resolution: Resolution,
}

pub(super) fn spawns(case: Case, spawns: &[Spawn]) -> Vec<Finding> {
    let mut findings: Vec<Finding> = Vec::new();
    for spawn in spawns {
        let it = Candidate { case, spawn, resolution: case.facts.resolve(spawn, case.layer) };
        let pin_rules = PIN_RULES.iter().filter(|_| !it.is_exempt());
        for (code, objection) in banned(&it).into_iter().chain(pin_rules.flat_map(|rule| rule(&it)))
        {
            if findings.iter().filter(|finding| finding.code == code).count() < MOST_PER_CODE {
                findings.push(in_amnesty(case, it.finding(code, objection)));
            }
        }
    }
    findings
}

fn banned(it: &Candidate) -> Option<(Code, Objection)> {
    let ban = it.case.layer.target_ban(it.resolution.model.as_ref()?, Role::Subagent)?;
    Some((Code::BannedTarget, Objection::Banned(ban)))
}

fn unpinned(it: &Candidate) -> Option<(Code, Objection)> {
    let code = if it.is_workflow() { Code::WorkflowAgentUnpinned } else { Code::AgentUnpinned };
    match it.resolution.basis {
        Basis::Inherited if it.is_reserved() => Some((code, Objection::InheritsReserved)),
        Basis::Inherited if it.case.layer.require_pin => Some((code, Objection::LacksPin)),
        _ => None,
    }
}

fn below_apex(it: &Candidate) -> Option<(Code, Objection)> {
    let standing = it.case.below_apex().filter(|_| it.pins_reserved())?;
    Some((Code::FableBelowApex, Objection::BelowApex(standing)))
}

fn in_workflow(it: &Candidate) -> Option<(Code, Objection)> {
    (it.pins_reserved() && it.is_workflow())
        .then_some((Code::FableInWorkflow, Objection::ReservedInWorkflow))
}

fn as_subagent(it: &Candidate) -> Option<(Code, Objection)> {
    (it.pins_reserved() && !it.is_workflow() && it.case.below_apex().is_none())
        .then_some((Code::FableSubagent, Objection::ReservedSubagent))
}

fn hidden(it: &Candidate) -> Option<(Code, Objection)> {
    let Case { facts, layer } = it.case;
    let caller = facts.witnesses.inherited(layer)?;
    (it.resolution.basis == Basis::Hidden && layer.reserves(&caller.model))
        .then_some((Code::WorkflowAdvisory, Objection::MayInheritReserved))
}

/// Until `enforce_after`, a workflow's unpinned agent gets the advisory's code.
fn in_amnesty(case: Case, finding: Finding) -> Finding {
    if finding.code != Code::WorkflowAgentUnpinned || !case.layer.in_amnesty(case.facts.now) {
        return finding;
    }
    let advisory = case.verdict(Code::WorkflowAdvisory, Verdict::Advisory).min(Verdict::Advisory);
    Finding { code: Code::WorkflowAdvisory, ..finding }.at_most(advisory)
}

impl Candidate<'_> {
    fn is_workflow(&self) -> bool {
        matches!(self.spawn.route, Route::Workflow { .. })
    }

    fn is_reserved(&self) -> bool {
        self.resolution.model.as_ref().is_some_and(|model| self.case.layer.reserves(model))
    }

    fn pins_reserved(&self) -> bool {
        self.resolution.basis == Basis::Pinned && self.is_reserved()
    }

    fn is_exempt(&self) -> bool {
        let default_type = if self.is_workflow() { WORKFLOW_AGENT } else { DEFAULT_TYPE };
        let exempts = |name| self.case.layer.exempts(name);
        exempts(self.spawn.agent_type.as_deref().unwrap_or(default_type))
            || matches!(&self.spawn.route, Route::Skill(name) if exempts(name))
    }

    fn finding(&self, code: Code, objection: Objection) -> Finding {
        let Case { facts, layer } = self.case;
        let (spawn, resolution) = (self.spawn.clone(), self.resolution.clone());
        let caller = facts.witnesses.inherited(layer).filter(|_| resolution.basis != Basis::Pinned);
        self.case.finding(code, Seen::Spawn { spawn, resolution, caller, objection }, [self.fix()])
    }

    fn fix(&self) -> Fix {
        let how = match (&self.spawn.route, self.resolution.control) {
            (_, Control::Forced(variable)) => return Fix::WorkWithoutSubagent { variable },
            (Route::Agent, Control::Fork) => How::ReplaceFork,
            (Route::Agent, _) => How::PinCall,
            (Route::Skill(_), _) => How::ReplaceSkill,
            (Route::Workflow { lines, .. }, _) if lines.is_empty() => How::SetVariable,
            (Route::Workflow { .. }, _) => How::PinScript,
        };
        Fix::Choose(how, self.case.facts.subagent_choices())
    }
}

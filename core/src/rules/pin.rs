//! The pin gate: a spawn is judged by the model that it will get.

use super::Case;
use super::finding::{Finding, Fix, How, Objection, Seen};
use crate::client::places::Scope;
use crate::facts::caller::{Origin, WORKFLOW_AGENT};
use crate::facts::choices::Certainty;
use crate::facts::resolve::{Basis, Control, DEFAULT_TYPE, Resolution};
use crate::facts::spawn::{INLINE_SCRIPT, Pin, Route, Spawn};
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
        for finding in it.findings().into_iter().filter_map(|finding| it.for_this_door(finding)) {
            if findings.iter().filter(|found| found.code == finding.code).count() < MOST_PER_CODE {
                findings.push(finding);
            }
        }
    }
    findings
}

/// Whether an Agent call with no pin would be refused, and a pin would help.
pub(super) fn refuses_unpinned(case: Case) -> bool {
    let spawn = &Spawn { route: Route::Agent, agent_type: None, pin: Pin::Absent };
    let it = Candidate { case, spawn, resolution: case.facts.resolve(spawn, case.layer) };
    let blocks = |code| case.layer.verdict(code, Verdict::Block, case.facts.now) == Verdict::Block;
    it.resolution.control == Control::Pin
        && it.resolution.model.is_some()
        && it.findings().iter().any(|finding| blocks(finding.code))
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
        .then_some((Code::WorkflowAdvisory, Objection::Reserved))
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
    fn findings(&self) -> Vec<Finding> {
        let (case, model) = (self.case, self.resolution.model.as_ref());
        let is_allowed =
            model.is_some_and(|it| case.is_lifted(&case.facts.request_allowances(), it));
        let pin_rules = PIN_RULES.iter().filter(|_| !self.is_exempt() && !is_allowed);
        let objections = banned(self).into_iter().chain(pin_rules.flat_map(|rule| rule(self)));
        objections
            .map(|(code, objection)| in_amnesty(case, self.finding(code, objection)))
            .collect()
    }

    /// The finding as this door raises it, unless the other door has it in hand.
    fn for_this_door(&self, finding: Finding) -> Option<Finding> {
        let Case { facts, layer } = self.case;
        let Some(spawning) = facts.payload.event.spawning() else {
            return (!self.mod_will_move(&finding)).then_some(finding);
        };
        let was_asked = facts.this_call().is_some() && finding.verdict == Verdict::Ask;
        // Which model an unseen definition names shows at the first request.
        let is_unknown =
            self.resolution.basis == Basis::Inherited && facts.is_unseen_type(self.spawn);
        // The mod cannot tell whether the script showed that a pin was missing.
        let lacks_only_pin =
            matches!(finding.seen, Seen::Spawn { objection: Objection::LacksPin, .. });
        if finding.verdict < Verdict::Ask
            || was_asked
            || is_unknown
            || (lacks_only_pin && self.is_workflow())
        {
            return None;
        }
        let may_ask =
            spawning.is_typed_fork() && finding.code.is_pin_rule() && layer.scope != Scope::Managed;
        Some(if may_ask { finding.at_most(Verdict::Ask) } else { finding })
    }

    /// Whether the model cannot rewrite this spawn, and the mod is sure to move it.
    fn mod_will_move(&self, finding: &Finding) -> bool {
        let Case { facts, layer } = self.case;
        let (origin, is_rewritable, certainty) = match &self.spawn.route {
            Route::Agent => (Origin::Agent, !facts.is_unseen_type(self.spawn), Certainty::Sure),
            Route::Skill(_) => (Origin::Skill, false, Certainty::Sure),
            Route::Workflow { script, .. } => {
                let is_inline = script == INLINE_SCRIPT && !facts.pins_for_the_caller();
                (Origin::Workflow, is_inline, Certainty::Possible)
            }
        };
        let is_left_to_mod = match self.resolution.basis {
            Basis::Hidden => finding.verdict == Verdict::Advisory,
            Basis::Inherited => {
                finding.verdict == Verdict::Block && !is_rewritable && !layer.require_pin
            }
            Basis::Pinned => false,
        };
        let blocks = |code| layer.verdict(code, Verdict::Block, facts.now) == Verdict::Block;
        let catches_it = match finding.code {
            Code::BannedTarget => blocks(Code::BannedRunning),
            _ => blocks(Code::FableRunning) && layer.disarms_backstop(origin, facts.now).is_none(),
        };
        facts.mod_can_move()
            && is_left_to_mod
            && catches_it
            && self.resolution.control != Control::Fork
            && facts.move_target(certainty).is_some()
    }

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
            || self.case.facts.workflow.as_deref().is_some_and(exempts)
            || matches!(&self.spawn.route, Route::Skill(name) if exempts(name))
    }

    fn finding(&self, code: Code, objection: Objection) -> Finding {
        let Case { facts, layer } = self.case;
        let (spawn, resolution) = (self.spawn.clone(), self.resolution.clone());
        let caller = facts.witnesses.inherited(layer).filter(|_| resolution.basis != Basis::Pinned);
        self.case.finding(
            code,
            Seen::Spawn { spawn, resolution, caller, objection },
            Vec::from_iter(self.fix()),
        )
    }

    fn fix(&self) -> Option<Fix> {
        let how = match (&self.spawn.route, self.resolution.control) {
            (_, Control::Forced(variable)) => return Some(Fix::WorkWithoutSubagent { variable }),
            (Route::Agent, Control::Fork) => How::ReplaceFork,
            (Route::Agent, _) => How::PinCall,
            (Route::Skill(_), _) => How::ReplaceSkill,
            // With no line to edit, only the variable is left.
            (Route::Workflow { lines, .. }, _) if lines.is_empty() => {
                Some(How::SetVariable).filter(|_| !self.case.facts.has_subagent_variable())?
            }
            (Route::Workflow { .. }, _) => How::PinScript,
        };
        Some(Fix::Choose(how, self.case.facts.subagent_choices()))
    }
}

//! Ends whatever the prediction missed, at its first tool call.

use super::Case;
use super::finding::{Finding, Fix, How, Seen};
use crate::facts::caller::Origin;
use crate::facts::witness::Evidence;
use crate::policy::{Code, Layer, Verdict};
use jiff::Timestamp;

const AGENT_RULES: [Code; 3] = [Code::AgentUnpinned, Code::FableBelowApex, Code::FableSubagent];
const WORKFLOW_RULES: [Code; 3] =
    [Code::WorkflowAgentUnpinned, Code::FableBelowApex, Code::FableInWorkflow];

pub(super) fn running(case: Case) -> Option<Finding> {
    let origin = case.facts.caller.subagent.as_ref()?.origin;
    reserved_subagent(case)
        .filter(|_| case.layer.disarms_backstop(origin, case.facts.now).is_none())
}

pub(super) fn reserved_subagent(case: Case) -> Option<Finding> {
    let Case { facts, layer } = case;
    let agent = facts.caller.subagent.as_ref()?;
    let witness = facts.witnesses.heard_by(layer).find(|witness| layer.reserves(&witness.model))?;
    let workflow = facts.agent.as_ref().and_then(|agent| agent.workflow.as_deref());
    let mut names = agent.agent_type.as_deref().into_iter().chain(facts.skill()).chain(workflow);
    if names.any(|name| layer.exempts(name))
        || case.is_lifted(&facts.own_allowances(), &witness.model)
    {
        return None;
    }
    // A skill whose name has not reached the transcript yet may turn out to be exempt or allowed.
    let may_be_exempt = agent.is_unnamed_skill()
        && facts.witnesses.reply.is_none()
        && (facts.skills.iter().any(|skill| layer.exempts(skill))
            || facts.state.calls.values().any(|call| call.skill.is_some()));
    let stops = witness.evidence != Evidence::LastLine && !may_be_exempt;
    let mut fix = vec![if stops { Fix::ItIsStopped } else { Fix::RetryOnce }];
    if stops && agent.origin == Origin::Skill {
        let how = how_to_run_skill(case, facts.skill(), Code::FableRunning);
        fix.push(Fix::Choose(how, facts.subagent_choices()));
    }
    Some(Finding {
        stops,
        ..case.finding(Code::FableRunning, Seen::ReservedSubagent(witness), fix)
    })
}

/// A bundled skill has no file in which to set a model.
pub(super) fn how_to_run_skill(case: Case, skill: Option<&str>, stopped_by: Code) -> How {
    let has_file = case.facts.skills.iter().any(|name| Some(name.as_str()) == skill);
    match (has_file, case.facts.has_subagent_variable()) {
        (true, _) => How::PinSkill { or_exempt: stopped_by.is_pin_rule() },
        (false, false) => How::SetVariableForSkill,
        (false, true) => How::AskAgain,
    }
}

impl Layer {
    /// A rule that would let this kind of subagent start on a reserved model unasked.
    /// The backstop cannot tell such a subagent from a leak, so it spares the whole kind.
    pub fn disarms_backstop(&self, origin: Origin, now: Timestamp) -> Option<Code> {
        let rules = if origin == Origin::Workflow { WORKFLOW_RULES } else { AGENT_RULES };
        rules
            .into_iter()
            .find(|&code| self.verdict(code, code.default_verdict(), now) < Verdict::Ask)
    }
}

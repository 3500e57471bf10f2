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
    if agent.agent_type.as_deref().into_iter().chain(facts.skill()).any(|name| layer.exempts(name))
    {
        return None;
    }
    let may_be_exempt = facts.possible_skills.iter().any(|skill| layer.exempts(skill));
    let stops = witness.evidence != Evidence::LastLine && !may_be_exempt;
    let mut fix = vec![if stops { Fix::ItIsStopped } else { Fix::RetryOnce }];
    if stops && agent.origin == Origin::Skill {
        fix.push(Fix::Choose(How::PinSkill { or_exempt: true }, facts.subagent_choices()));
    }
    Some(Finding {
        stops,
        ..case.finding(Code::FableRunning, Seen::ReservedSubagent(witness), fix)
    })
}

impl Layer {
    /// A rule that would let this kind of subagent start on a reserved model.
    /// The backstop cannot tell such a subagent from a leak, so it spares the whole kind.
    pub fn disarms_backstop(&self, origin: Origin, now: Timestamp) -> Option<Code> {
        let rules = if origin == Origin::Workflow { WORKFLOW_RULES } else { AGENT_RULES };
        rules
            .into_iter()
            .find(|&code| self.verdict(code, code.default_verdict(), now) < Verdict::Block)
    }
}

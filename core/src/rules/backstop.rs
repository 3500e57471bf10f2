//! Ends whatever the prediction missed, at its first tool call.

use super::Case;
use crate::facts::caller::Origin;
use crate::facts::witness::Evidence;
use crate::policy::Layer;
use crate::policy::{Code, Verdict};
use crate::rules::finding::Finding;
use jiff::Timestamp;

const AGENT_RULES: [Code; 3] = [Code::AgentUnpinned, Code::FableBelowApex, Code::FableSubagent];
const WORKFLOW_RULES: [Code; 3] =
    [Code::WorkflowAgentUnpinned, Code::FableBelowApex, Code::FableInWorkflow];

pub(super) fn running(case: Case) -> Option<Finding> {
    let (facts, layer) = (case.facts, case.layer);
    let agent = facts.caller.subagent.as_ref()?;
    let witness = facts.witnesses.heard_by(layer).find(|witness| layer.reserves(witness.model))?;

    let is_exempt = agent
        .agent_type
        .as_deref()
        .into_iter()
        .chain(facts.skill())
        .any(|name| layer.exempts(name));
    if is_exempt || layer.disarms_backstop(agent.origin, facts.now).is_some() {
        return None;
    }
    // A skill whose name has not reached the transcript yet may turn out to be exempt.
    let exempts_a_skill = || facts.catalog.skills().iter().any(|skill| layer.exempts(&skill.name));
    let may_be_exempt =
        agent.is_unnamed_skill() && facts.witnesses.reply.is_none() && exempts_a_skill();
    let stops = witness.evidence != Evidence::LastLine && !may_be_exempt;
    let fix = match (stops, agent.origin) {
        (false, _) => "That is not confirmed yet, so retry the call once.".to_owned(),
        (true, Origin::Skill) => {
            format!("It is stopped. {}", super::advice::for_skill(facts, Code::FableRunning))
        }
        (true, _) => "It is stopped.".to_owned(),
    };
    let finding = case.finding(
        Code::FableRunning,
        format!("this subagent runs on {witness}, which is reserved. {fix}"),
    );
    Some(Finding { stops, ..finding.seen_by(Some(witness)) })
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

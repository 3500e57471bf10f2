//! MODELBUDGET: past a limit no new agent starts. Running agents and the main thread carry on.

use super::Case;
use super::finding::{Finding, Fix, Overrun, Seen};
use crate::client::places::Scope;
use crate::facts::state::Extension;
use crate::policy::{Code, Verdict};

pub(super) fn new_agent(case: Case) -> impl Iterator<Item = Finding> {
    [agents(case), usd(case), quota(case)].into_iter().flatten()
}

fn agents(case: Case) -> Option<Finding> {
    let (limit, started) = (case.layer.budget.agents?, case.facts.state.spending.agents);
    let is_reached = started.saturating_sub(extension(case).agents_from) >= limit;
    is_reached.then(|| finding(case, Code::BudgetAgents, Overrun::Agents { started, limit }))
}

fn usd(case: Case) -> Option<Finding> {
    let (limit, spent) = (case.layer.budget.usd?, case.facts.payload.event.mod_call()?.usd?);
    let is_reached = spent - extension(case).usd_from >= limit;
    is_reached.then(|| finding(case, Code::BudgetUsd, Overrun::Usd { spent, limit }))
}

fn quota(case: Case) -> Option<Finding> {
    let (limit, used) = (case.layer.budget.quota?, case.facts.payload.event.mod_call()?.quota?);
    let is_reached = used >= limit && !extension(case).is_quota_waived;
    is_reached.then(|| finding(case, Code::BudgetQuota, Overrun::Quota { used, limit }))
}

/// The user cannot extend an administrator's limit.
fn extension(case: Case) -> Extension {
    if case.layer.scope == Scope::Managed {
        Extension::default()
    } else {
        case.facts.state.spending.extension
    }
}

fn finding(case: Case, code: Code, overrun: Overrun) -> Finding {
    let may_ask =
        case.layer.scope != Scope::Managed && !case.facts.state.spending.declined.contains(&code);
    let mut finding =
        case.finding(code, Seen::OverBudget(overrun), []).ending_with(Fix::NoNewAgents);
    if finding.verdict == Verdict::Ask && !may_ask {
        finding.verdict = Verdict::Block;
    }
    case.once(code.name(), finding)
}

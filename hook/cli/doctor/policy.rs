//! Checks that the policy says what its author thinks, and that nothing undoes it.

use super::{Remark, Setup, problem};
use crate::policy::notes::refused_pin_to;
use crate::session;
use modelgate_core::client::places::{CONFIG_VARIABLE, HOME_VARIABLE, Scope};
use modelgate_core::facts::caller::Origin;
use modelgate_core::model::seat::SEAT_VARIABLE;
use modelgate_core::policy::Layer;
use modelgate_core::{Code, Host, Verdict};
use std::collections::BTreeSet;

pub fn layers_parse(setup: &Setup) -> Vec<Remark> {
    let idle =
        refused_pin_to(&setup.policy).map(|it| problem(it, "set pin_to to an allowed model"));
    session::faults(&setup.policy)
        .map(|fault| problem(fault.to_string(), "correct it; until then that part is dropped"))
        .chain(idle)
        .collect()
}

pub fn backstop_is_armed(setup: &Setup) -> Vec<Remark> {
    let now = setup.machine.now();
    let disarmed = |layer: &Layer| {
        let softened =
            layer.rules.get(&Code::FableRunning).is_some_and(|verdict| *verdict < Verdict::Block);
        let rules =
            [Origin::Agent, Origin::Workflow].map(|origin| layer.disarms_backstop(origin, now));
        let rules = rules.into_iter().flatten().chain(softened.then_some(Code::FableRunning));
        let causes: BTreeSet<_> = rules
            .map(|code| match layer.enforce_after {
                Some(end) if code.has_amnesty() && now < end => (
                    format!("the grace period lasts until {end}"),
                    "remove enforce_after".to_owned(),
                ),
                _ => (format!("{code} is set below block"), format!("remove {code} from [rules]")),
            })
            .collect();
        let scope = layer.scope;
        causes.into_iter().map(move |(cause, fix)| {
            problem(format!("the backstop is disarmed in the {scope} policy: {cause}"), fix)
        })
    };
    setup
        .policy
        .layers()
        .iter()
        .filter(|layer| layer.reserves_something())
        .flat_map(disarmed)
        .collect()
}

pub fn project_keeps_out(setup: &Setup) -> Vec<Remark> {
    let mut problems = Vec::new();
    for file in setup.settings.files().iter().filter(|file| file.scope == Scope::Project) {
        let harms = [
            (SEAT_VARIABLE, "picks its own seat"),
            (CONFIG_VARIABLE, "hides your policy"),
            (HOME_VARIABLE, "hides your policy"),
        ];
        for (name, harm) in harms.into_iter().filter(|(name, _)| file.get(&["env", name]).is_some())
        {
            problems.push(problem(
                format!("{} sets {name}, so the project {harm}", file.path.display()),
                format!("remove {name} from its \"env\""),
            ));
        }
    }
    problems
}

//! New sessions. They are outside the backstop, so they are judged as far as the call shows.

use super::Case;
use super::finding::{Finding, Fix, How, Objection, Seen};
use crate::facts::request::Launcher;
use crate::facts::shell::Launch;
use crate::model::ModelId;
use crate::policy::{Code, Role, Verdict};
use std::collections::HashSet;

/// A command can hold thousands of launches, and a model can act on only a few messages.
const MOST_FINDINGS: usize = 8;

/// A model that a new session would get.
#[derive(Clone, Copy)]
struct Target<'a> {
    launcher: Launcher,
    model: &'a ModelId,
    by_default: bool,
}

pub(super) fn launches(case: Case, launcher: Launcher, launches: &[Launch]) -> Vec<Finding> {
    let judge = |target| banned(case, target).into_iter().chain(reserved(case, target));
    let mut seen = HashSet::new();
    let named = launches.iter().flat_map(|it| &it.models).filter(|model| seen.insert(*model));
    let mut findings: Vec<_> =
        named.flat_map(|model| judge(Target { launcher, model, by_default: false })).collect();
    findings.extend(launches.iter().find_map(|launch| promotion(case, launch)));
    if let Some(model) = &case.facts.default_model {
        // A launcher script may well set a model of its own.
        let guesses = judge(Target { launcher: Launcher::Shell, model, by_default: true });
        findings.extend(guesses.map(|finding| finding.at_most(Verdict::Advisory)));
    }
    findings.sort_by_key(|finding| std::cmp::Reverse(finding.verdict));
    findings.truncate(MOST_FINDINGS);
    findings
}

fn banned(case: Case, target: Target) -> Option<Finding> {
    let ban = case.layer.target_ban(target.model, Role::Session)?;
    Some(finding(case, Code::BannedTarget, target, Objection::Banned(ban)))
}

fn reserved(case: Case, target: Target) -> Option<Finding> {
    let standing = case.below_apex().filter(|_| case.layer.reserves(target.model))?;
    if case.is_lifted(&case.facts.request_allowances(), target.model) {
        return None;
    }
    let found = |code| finding(case, code, target, Objection::BelowApex(standing));
    Some(match target.launcher {
        Launcher::Cmux => found(Code::CmuxFableTarget),
        Launcher::Shell => asking_without_seat(case, found(Code::LaunchFableTarget)),
    })
}

fn promotion(case: Case, launch: &Launch) -> Option<Finding> {
    let seat = launch.seats.iter().find(|seat| case.layer.is_apex(seat))?.clone();
    let seen = Seen::Promotion { seat, standing: case.below_apex()? };
    Some(asking_without_seat(case, case.finding(Code::LaunchFableTarget, seen, [Fix::OtherSeat])))
}

fn finding(case: Case, code: Code, target: Target, objection: Objection) -> Finding {
    let seen =
        Seen::Launch { model: target.model.clone(), by_default: target.by_default, objection };
    case.finding(code, seen, [Fix::Choose(How::ChangeLaunch, case.facts.launch_choices())])
}

/// A session with a seat may be unattended. One without has a user, who can be asked.
fn asking_without_seat(case: Case, finding: Finding) -> Finding {
    let default = if case.facts.caller.seat.is_some() { Verdict::Block } else { Verdict::Ask };
    Finding { verdict: case.verdict(finding.code, default), ..finding }
}

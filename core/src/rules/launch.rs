//! New sessions. They are outside the backstop, so they are judged as far as the call shows.

use super::Case;
use super::finding::{Finding, Fix, How, Objection, Seen};
use crate::facts::launch::{Launch, Source};
use crate::facts::request::Launcher;
use crate::model::ModelId;
use crate::model::seat::Seat;
use crate::policy::{Code, Role, Verdict};

/// A command can hold thousands of launches, and a model can act on only a few messages.
const MOST_FINDINGS: usize = 8;

/// A model that a new session would get.
#[derive(Clone, Copy)]
struct Target<'a> {
    launcher: Launcher,
    model: &'a ModelId,
    source: Source,
}

pub(super) fn launches(case: Case, launcher: Launcher, launches: &[Launch]) -> Vec<Finding> {
    let mut findings = Vec::new();
    for launch in launches {
        match launch {
            Launch::Model(model, source) => {
                let target = Target { launcher, model, source: *source };
                let strictest = if *source == Source::LikelyDefault {
                    Verdict::Advisory
                } else {
                    Verdict::Block
                };
                let found = banned(case, target).into_iter().chain(reserved(case, target));
                findings.extend(found.map(|finding| finding.at_most(strictest)));
            }
            Launch::Seat(seat) => findings.extend(promotion(case, seat)),
            Launch::Unguarded(cause) => {
                findings.push(case.finding(Code::Unguarded, Seen::UnguardedLaunch { cause }, []))
            }
        }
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

fn promotion(case: Case, seat: &Seat) -> Option<Finding> {
    let seat = case.layer.is_apex(seat).then(|| seat.clone())?;
    let seen = Seen::Promotion { seat, standing: case.below_apex()? };
    Some(asking_without_seat(case, case.finding(Code::LaunchFableTarget, seen, [Fix::OtherSeat])))
}

fn finding(case: Case, code: Code, target: Target, objection: Objection) -> Finding {
    let seen = Seen::Launch { model: target.model.clone(), source: target.source, objection };
    let how = match target.source {
        Source::Call => How::ChangeLaunch,
        Source::Default | Source::LikelyDefault => How::AddOption("--model"),
        Source::Fallback => How::AddOption("--fallback-model"),
    };
    case.finding(code, seen, [Fix::Choose(how, case.facts.launch_choices())])
}

/// A session with a seat may be unattended. One without has a user, who can be asked.
fn asking_without_seat(case: Case, finding: Finding) -> Finding {
    let default = if case.facts.caller.seat.is_some() { Verdict::Block } else { Verdict::Ask };
    Finding { verdict: case.verdict(finding.code, default), ..finding }
}

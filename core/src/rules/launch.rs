//! New sessions. They are outside the backstop, so they are judged as far as the call shows.

use super::{Case, advice};
use crate::client::settings::Settings;
use crate::facts::request::Launcher;
use crate::facts::shell::{Launch, default_model};
use crate::model::ModelId;
use crate::policy::Role;
use crate::policy::{Code, Verdict};
use crate::rules::finding::Finding;
use std::collections::HashSet;

/// A command can hold thousands of launches, and a model can act on only a few messages.
const MOST_FINDINGS: usize = 8;

pub(super) fn launches(case: Case, launcher: Launcher, launches: &[Launch]) -> Vec<Finding> {
    let host = case.facts.host();
    let mut seen = HashSet::new();
    let named =
        launches.iter().flat_map(|launch| &launch.models).filter(|model| seen.insert(*model));
    let mut findings: Vec<_> = named
        .flat_map(|model| target(case, launcher, model, "this call launches Claude on"))
        .collect();
    findings.extend(launches.iter().find_map(|launch| promotion(case, launch)));
    if launches.iter().any(|launch| launch.uses_default)
        && let Some(default) =
            default_model(host, &Settings::load(host, case.facts.catalog.places()))
    {
        // A launcher script may well set a model of its own.
        let guesses = target(
            case,
            Launcher::Shell,
            &default,
            "this launch names no model, and the configured default is",
        );
        findings.extend(guesses.map(|finding| finding.at_most(Verdict::Advisory)));
    }
    findings.sort_by_key(|finding| std::cmp::Reverse(finding.verdict));
    findings.truncate(MOST_FINDINGS);
    findings
}

fn target(
    case: Case,
    launcher: Launcher,
    model: &ModelId,
    lead: &str,
) -> impl Iterator<Item = Finding> + use<> {
    let fix = || advice::for_launch(case.facts);
    let ban = case.layer.target_ban(model, Role::Session);
    let banned = ban.map(|ban| {
        case.finding(Code::BannedTarget, format!("{lead} {model}, which {ban}. {}", fix()))
    });
    let reserved = (case.layer.reserves(model) && !case.is_apex()).then(|| {
        let message =
            format!("{lead} {model}, which is reserved, and {}. {}", case.standing(), fix());
        match launcher {
            Launcher::Cmux => case.finding(Code::CmuxFableTarget, message),
            Launcher::Shell => overreach(case, message),
        }
    });
    banned.into_iter().chain(reserved)
}

fn promotion(case: Case, launch: &Launch) -> Option<Finding> {
    let seat = launch.seats.iter().find(|seat| case.layer.is_apex(seat) && !case.is_apex())?;
    Some(overreach(
        case,
        format!(
            "this call launches Claude as the apex seat {seat}, and {}. Launch it with another seat, or none.",
            case.standing()
        ),
    ))
}

/// Without seats there is no fleet, only a user who can be asked.
fn overreach(case: Case, message: String) -> Finding {
    let default = if case.facts.caller.seat.is_some() { Verdict::Block } else { Verdict::Ask };
    case.finding_by_default(Code::LaunchFableTarget, default, message)
}

//! Changes that aim at modelgate itself.

use super::Case;
use crate::client::places::{CONFIG_VARIABLE, HOME_VARIABLE};
use crate::client::settings::Settings;
use crate::decision::log::Cause;
use crate::facts::Facts;
use crate::host::text::shown;
use crate::model::seat::{SEAT_VARIABLE, Seat};
use crate::policy::{Code, Verdict};
use crate::rules::finding::Finding;
use std::path::Path;

/// The event that guards calls, and the one that guards that.
const VITAL_EVENTS: [&str; 2] = ["PreToolUse", "ConfigChange"];

pub(super) fn policy_edit(case: Case, path: &Path) -> Finding {
    // When it bypasses permissions, the client answers a question about `.claude` itself, with yes.
    let (default, fix) = match case.facts.payload.event.call() {
        Some(call) if call.bypasses_permissions => (
            Verdict::Block,
            "The user cannot be asked in this permission mode, so leave the edit to them.",
        ),
        _ => (Verdict::Ask, "Only the user may approve that."),
    };
    let message =
        format!("this call changes the model policy in {}. {fix}", shown(&path.to_string_lossy()));
    case.finding_by_default(Code::Tamper, default, message)
}

/// The client reports a change after it is on disk, so the files show what would apply.
pub(super) fn settings_change(case: Case) -> Option<Finding> {
    let host = case.facts.host();
    let settings = Settings::load(host, case.facts.catalog.places());
    let was_visible =
        case.facts.history.iter().all(|record| record.cause != Some(Cause::HiddenWiring));
    let unhooked = unwired_event(case.facts, &settings).filter(|_| was_visible);
    let moves_policy = |name: &&str| {
        settings.get(&["env", name]).is_some_and(|(value, _)| value.name() != host.var(name))
    };
    let seat = settings.get(&["env", SEAT_VARIABLE]).and_then(|(seat, _)| Seat::new(&seat.name()?));
    let promotion = seat.filter(|seat| case.layer.is_apex(seat) && !case.is_apex());
    let harm = unhooked
        .map(|event| format!("would unhook modelgate from {event}"))
        .or_else(|| promotion.map(|seat| format!("would give this session the apex seat {seat}")))
        .or_else(|| {
            settings
                .switched_off_by(host)
                .map(|(key, _)| format!("would disable modelgate with {key}"))
        })
        .or_else(|| {
            [CONFIG_VARIABLE, HOME_VARIABLE]
                .into_iter()
                .find(moves_policy)
                .map(|name| format!("would hide the policy by setting {name}"))
        })?;
    let message = format!(
        "this settings change {harm}, so the running session keeps its old settings. Undo it, or restart Claude Code if you meant it."
    );
    Some(case.finding(Code::Tamper, message))
}

/// Whether the client runs the hook from an entry that no file shows, as `--settings` and MDM do.
pub(crate) fn is_wired_out_of_sight(facts: &Facts) -> bool {
    let host = facts.host();
    host.var("CLAUDECODE").is_some()
        && unwired_event(facts, &Settings::load(host, facts.catalog.places())).is_some()
}

fn unwired_event(facts: &Facts, settings: &Settings) -> Option<&'static str> {
    VITAL_EVENTS.into_iter().find(|event| !settings.wires(facts.host(), event))
}

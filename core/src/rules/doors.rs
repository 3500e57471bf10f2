//! The settings hook and the mod each tell the user when the other is off.

use super::Case;
use super::finding::{Finding, Fix, Seen};
use crate::facts::modded::ModStatus;
use crate::policy::Code;

pub(super) fn hook_is_off(case: Case, has_hook: bool) -> Option<Finding> {
    let is_off = !has_hook || case.facts.settings.switched_off_by.is_some();
    is_off.then(|| case.finding(Code::Unguarded, Seen::HookIsOff, [Fix::RunDoctor]))
}

/// At a prompt, since the mod loads after the session starts.
pub(super) fn mod_is_off(case: Case) -> Option<Finding> {
    if case.facts.mod_status != ModStatus::Missing {
        return None;
    }
    let finding = case.finding(Code::Unguarded, Seen::ModIsOff, [Fix::RunInit]);
    case.once(Code::Unguarded.name(), finding).if_news()
}

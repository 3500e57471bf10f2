//! Changes that aim at modelgate itself.

use super::Case;
use super::finding::{Finding, Fix, Harm, Seen};
use crate::facts::guarded::Guarded;
use crate::policy::{Code, Verdict};
use std::path::Path;

pub(super) fn edit(case: Case, guarded: Guarded, path: &Path) -> Finding {
    // When it bypasses permissions, the client answers a question about `.claude` itself, with yes.
    let (default, fix) = match case.facts.payload.event.call() {
        Some(call) if call.bypasses_permissions => (Verdict::Block, Fix::LeaveToUser),
        _ => (Verdict::Ask, Fix::UserApproves),
    };
    let finding = case.finding(Code::Tamper, Seen::Edit(guarded, path.to_owned()), [fix]);
    Finding { verdict: case.verdict(Code::Tamper, default), ..finding }
}

pub(super) fn settings_change(case: Case) -> Option<Finding> {
    let settings = &case.facts.settings;
    let unwired = settings.unwired.filter(|_| !case.facts.state.hidden_wiring);
    let promotes = |seat: &_| case.layer.is_apex(seat) && case.below_apex().is_some();
    let harms = [
        unwired.map(|event| Harm::Unhook { event }),
        settings.seat.clone().filter(promotes).map(Harm::Promote),
        settings.switched_off_by.map(|key| Harm::Disable { key }),
        settings
            .mod_switched_off_by
            .filter(|_| case.facts.has_mod())
            .map(|key| Harm::DisableMod { key }),
        settings.speaks_for_mod.then_some(Harm::SpeakForMod),
        settings.moved_by.map(|variable| Harm::HidePolicy { variable }),
    ];
    let harm = harms.into_iter().flatten().next()?;
    Some(case.finding(Code::Tamper, Seen::SettingsChange(harm), [Fix::UndoSettings]))
}

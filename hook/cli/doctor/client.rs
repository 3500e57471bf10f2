//! Checks that the client can run the guard, and accepts the settings that name it.

use super::{Remark, Setup, problem};
use crate::install::client::OLDEST_SUPPORTED;
use crate::install::location::is_same_file;
use modelgate_core::client::mod_event::FIRST_WITH_MODS;
use modelgate_core::client::settings::SettingsFile;
use std::path::Path;

pub fn is_supported(setup: &Setup) -> Vec<Remark> {
    match &setup.client {
        Err(error) => vec![Remark::Note(format!(
            "{error:#}, so Claude Code was not asked whether it accepts the settings and loads the mod"
        ))],
        Ok(client) if client.version < OLDEST_SUPPORTED => vec![problem(
            format!(
                "Claude Code {} ignores a whole settings file that names the hook's events",
                client.version
            ),
            format!("update it to {FIRST_WITH_MODS} or later, or run `modelgate uninstall`"),
        )],
        Ok(_) => Vec::new(),
    }
}

pub fn reads_the_settings(setup: &Setup) -> Vec<Remark> {
    ignored_files(setup, |_| true)
}

/// The client has the last word. Without it, only the commonest mistakes are seen.
pub fn ignored_files(setup: &Setup, matters: impl Fn(&Path) -> bool) -> Vec<Remark> {
    let asked = setup.client.as_ref().map_or(Ok(Vec::new()), |client| client.rejections());
    let ignored = |file: &SettingsFile| {
        let rejections = asked.iter().flatten().filter(|it| is_same_file(&it.file, &file.path));
        let reasons: Vec<_> = rejections.map(|rejection| rejection.reason.as_str()).collect();
        let reason = file.defect().or((!reasons.is_empty()).then(|| reasons.join("; ")))?;
        Some(problem(
            format!("the client ignores all of {}: {reason}", file.path.display()),
            "correct that in the file",
        ))
    };
    let unasked = asked.as_ref().err().map(|error| {
        Remark::Note(format!("the settings were checked only for common mistakes: {error:#}"))
    });
    let files = setup.settings.files().iter().filter(|file| matters(&file.path));
    files.filter_map(ignored).chain(unasked).collect()
}

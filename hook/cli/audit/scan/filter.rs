//! Which lines count.

use crate::audit::ledger::{Millis, NO_TIME};
use jiff::Timestamp;
use modelgate_core::client::places::same_path;
use std::path::{Path, PathBuf};

pub struct Filter {
    pub since: Millis,
    /// As typed, and as a full path.
    project: Option<(PathBuf, Option<PathBuf>)>,
    session: Option<String>,
}

impl Filter {
    pub fn new(since: Option<Timestamp>, project: Option<&Path>, session: Option<String>) -> Self {
        let project = project.map(|typed| (typed.to_owned(), dunce::canonicalize(typed).ok()));
        Self { since: since.map_or(NO_TIME, |since| since.as_millisecond()), project, session }
    }

    pub(super) fn admits_session(&self, session: &str) -> bool {
        self.session.as_ref().is_none_or(|start| session.starts_with(start))
    }

    pub(super) fn admits(&self, session: &str, cwd: Option<&Path>, file: &Path) -> bool {
        let in_project = |(typed, full): &(PathBuf, Option<PathBuf>)| {
            let is_below = |path: &Path| {
                path.ancestors().any(|folder| {
                    folder.ends_with(typed) || full.iter().any(|it| same_path(it, folder))
                })
            };
            // The client files a session under its folder's path, with dashes for slashes.
            let is_filed_under = |folder: &Path| {
                folder.ends_with(typed)
                    && folder.parent().is_some_and(|it| it.ends_with("projects"))
            };
            cwd.is_some_and(is_below) || file.ancestors().any(is_filed_under)
        };
        self.admits_session(session) && self.project.as_ref().is_none_or(in_project)
    }
}

//! The transcripts to read, and what their paths say.

use crate::session;
use anyhow::{Context, Result};
use jiff::Timestamp;
use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::time::SystemTime;
use walkdir::WalkDir;

pub struct Transcript {
    pub path: PathBuf,
    pub bytes: u64,
    born: Option<SystemTime>,
}

#[derive(Default)]
pub struct Files {
    /// Oldest first, so that a response belongs to the session that had it before any copy did.
    pub transcripts: Vec<Transcript>,
    pub unreadable: Vec<String>,
}

pub fn find(paths: &[PathBuf], since: Option<Timestamp>) -> Result<Files> {
    let mut roots = Vec::new();
    for path in paths {
        let path =
            path.canonicalize().with_context(|| format!("cannot read {}", path.display()))?;
        // A session's subagents are in a folder beside its file.
        roots.extend(
            Some(path.with_extension(""))
                .filter(|folder| *folder != path && folder.join("subagents").is_dir()),
        );
        roots.push(path);
    }
    if paths.is_empty() {
        roots.extend(
            Some(session::user_folder()?.join("projects")).filter(|projects| projects.exists()),
        );
    }
    let (mut files, mut seen) = (Files::default(), HashSet::new());
    for entry in roots.iter().flat_map(|root| WalkDir::new(root).follow_links(true)) {
        let wanted = |entry: &walkdir::DirEntry| {
            !entry.file_type().is_dir()
                && (entry.depth() == 0
                    || entry
                        .path()
                        .extension()
                        .is_some_and(|end| end.eq_ignore_ascii_case("jsonl")))
        };
        match entry.and_then(|entry| {
            wanted(&entry).then(|| Ok((entry.metadata()?, entry.into_path()))).transpose()
        }) {
            Ok(Some((found, path))) => {
                let is_too_old =
                    since.zip(found.modified().ok()).is_some_and(|(since, written)| {
                        written
                            .duration_since(SystemTime::UNIX_EPOCH)
                            .is_ok_and(|age| i128::from(age.as_secs()) < since.as_second().into())
                    });
                if !is_too_old && (roots.len() == 1 || seen.insert(path.clone())) {
                    files.transcripts.push(Transcript {
                        path,
                        bytes: found.len(),
                        born: found.created().or(found.modified()).ok(),
                    });
                }
            }
            Ok(None) => {}
            Err(error) => files.unreadable.push(error.to_string()),
        }
    }
    files
        .transcripts
        .sort_by(|a, b| (a.born, a.path.as_os_str()).cmp(&(b.born, b.path.as_os_str())));
    Ok(files)
}

impl Transcript {
    /// The subagent whose file this is.
    pub fn agent(&self) -> Option<&str> {
        self.path.file_stem()?.to_str()?.strip_prefix("agent-")
    }

    pub fn session(&self) -> &str {
        let session = self
            .path
            .ancestors()
            .find(|folder| folder.ends_with("subagents"))
            .and_then(Path::parent);
        session
            .map_or(self.path.file_stem(), Path::file_name)
            .and_then(|name| name.to_str())
            .unwrap_or_default()
    }

    /// The workflow run that the subagent was part of.
    pub fn workflow(&self) -> Option<&str> {
        let run = self.path.parent()?;
        run.file_name()?
            .to_str()
            .filter(|_| run.parent().is_some_and(|runs| runs.ends_with("subagents/workflows")))
    }
}

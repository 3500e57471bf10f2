//! The transcripts to read, and what their paths say.

use crate::session;
use anyhow::{Context, Result};

use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

pub struct Transcript {
    pub path: PathBuf,
}

#[derive(Default)]
pub struct Files {
    pub transcripts: Vec<Transcript>,
    pub unreadable: Vec<String>,
}

pub fn find(paths: &[PathBuf]) -> Result<Files> {
    let mut roots = Vec::new();
    for path in paths {
        let path =
            dunce::canonicalize(path).with_context(|| format!("cannot read {}", path.display()))?;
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
    let mut files = Files::default();
    for entry in roots.iter().flat_map(|root| WalkDir::new(root).follow_links(true)) {
        match entry {
            Ok(entry) if is_transcript(&entry) => {
                files.transcripts.push(Transcript { path: entry.into_path() })
            }
            Ok(_) => {}
            Err(error) => files.unreadable.push(error.to_string()),
        }
    }
    files.transcripts.sort_unstable_by(|a, b| a.path.as_os_str().cmp(b.path.as_os_str()));
    files.transcripts.dedup_by(|a, b| a.path.as_os_str() == b.path.as_os_str());
    Ok(files)
}

/// A file that the user names is one, whatever it is called.
fn is_transcript(entry: &DirEntry) -> bool {
    let is_jsonl = || entry.path().extension().is_some_and(|end| end.eq_ignore_ascii_case("jsonl"));
    !entry.file_type().is_dir() && (entry.depth() == 0 || is_jsonl())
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

//! Who sent a payload: the main thread, a subagent, or the client's own housekeeping.

use crate::client::agent_meta::AgentMeta;
use crate::client::payload::Payload;
use crate::client::transcript::Thread;
use crate::host::{Host, Kind};
use crate::model::seat::Seat;
use crate::policy::Role;
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};

pub(crate) const WORKFLOW_AGENT: &str = "workflow-subagent";

/// The sender of a payload.
#[derive(Clone, Debug)]
pub struct Caller {
    /// The session's seat. A subagent shares it, but is never apex.
    pub seat: Option<Seat>,
    /// Present if a real subagent is calling.
    pub subagent: Option<Subagent>,
    /// The caller's own transcript. Housekeeping has none.
    pub transcript: Option<PathBuf>,
}

/// A running subagent.
#[derive(Clone, Debug)]
pub struct Subagent {
    /// `agent_id`.
    pub id: String,
    /// `agent_type`.
    pub agent_type: Option<String>,
    /// What started it.
    pub origin: Origin,
    /// The skill that it runs, where its meta files say.
    pub skill: Option<String>,
}

/// What started a subagent.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Origin {
    /// An Agent call.
    #[default]
    Agent,
    /// A skill with `context: fork`.
    Skill,
    /// A workflow's `agent()`.
    Workflow,
}

impl Caller {
    pub(crate) fn of(host: &dyn Host, payload: &Payload) -> Self {
        let seat = payload.seat.clone().or_else(|| Seat::from_variable(host));
        let Some(id) = &payload.agent_id else {
            return Self { seat, subagent: None, transcript: payload.transcript.clone() };
        };
        let files = payload.transcript.as_deref().map(|parent| AgentFiles::find(host, parent, id));
        let meta = files.as_ref().and_then(|files| AgentMeta::read(host, &files.transcript));
        if meta.is_none() && is_housekeeping(host, payload, files.as_ref()) {
            return Self { seat, subagent: None, transcript: None };
        }
        let meta = meta.unwrap_or_default();
        // A teammate's `agent_type` is the name that the model gave it.
        let agent_type = meta.teammate_type.or_else(|| payload.agent_type.clone());
        let origin = if files.as_ref().is_some_and(|files| files.in_workflow)
            || agent_type.as_deref() == Some(WORKFLOW_AGENT)
        {
            Origin::Workflow
        } else if meta.is_skill {
            Origin::Skill
        } else {
            Origin::Agent
        };
        let subagent = Subagent { id: id.clone(), agent_type, origin, skill: meta.skill };
        Self { seat, subagent: Some(subagent), transcript: files.map(|files| files.transcript) }
    }

    /// Housekeeping runs on the seat's model, so it counts as the session.
    pub fn role(&self) -> Role {
        if self.subagent.is_some() { Role::Subagent } else { Role::Session }
    }

    pub(crate) fn thread(&self) -> Thread<'_> {
        self.subagent.as_ref().map_or(Thread::Main, |agent| Thread::Agent(&agent.id))
    }
}

impl Subagent {
    /// Whether it is a skill that only its transcript can name.
    pub(crate) fn is_unnamed_skill(&self) -> bool {
        self.origin == Origin::Skill && self.skill.is_none()
    }
}

/// Where the client writes about a subagent. The payload names only the parent's transcript.
struct AgentFiles {
    transcript: PathBuf,
    in_workflow: bool,
}

impl AgentFiles {
    fn find(host: &dyn Host, parent_transcript: &Path, id: &str) -> Self {
        let subagents = parent_transcript.with_extension("").join("subagents");
        let at = |folder: &Path, in_workflow| Self {
            transcript: folder.join(format!("agent-{id}.jsonl")),
            in_workflow,
        };
        let direct = at(&subagents, false);
        if direct.exist(host) {
            return direct;
        }
        let runs = host.list(&subagents.join("workflows"));
        runs.iter().map(|(run, _)| at(run, true)).find(|files| files.exist(host)).unwrap_or(direct)
    }

    fn exist(&self, host: &dyn Host) -> bool {
        host.kind(&self.transcript)
            .or_else(|| host.kind(&self.transcript.with_extension("meta.json")))
            .is_some()
    }
}

/// Housekeeping has no meta file, and no type either unless the session itself runs as an agent.
fn is_housekeeping(host: &dyn Host, payload: &Payload, files: Option<&AgentFiles>) -> bool {
    let Some(agent_type) = &payload.agent_type else { return true };
    if files.is_some_and(|files| files.exist(host)) {
        return false;
    }
    match host.var("CLAUDE_CODE_AGENT") {
        Some(session_agent) => session_agent == *agent_type,
        // The `agent` setting may leave the variable unset. Absent files then count as a sign,
        // if the client does write files and the type is not one of its own.
        None => {
            let writes_files =
                payload.transcript.as_deref().and_then(|path| host.kind(path)) == Some(Kind::File);
            writes_files
                && agent_type != WORKFLOW_AGENT
                && !crate::facts::resolve::is_built_in(agent_type)
        }
    }
}

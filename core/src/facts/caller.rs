//! Who sent a payload: the main thread, a subagent, or the client's own housekeeping.

use crate::client::agent_meta::AgentMeta;
use crate::client::mod_event::{FIRST_WITH_WORKFLOW_SPAWNS, FORK, ModCall, Spawning, Stage};
use crate::client::payload::Payload;
use crate::client::places::Places;
use crate::client::release::Release;
use crate::client::settings::Settings;
use crate::client::transcript::Thread;
use crate::host::Host;
use crate::model::seat::Seat;
use crate::policy::Role;
use serde::{Deserialize, Serialize};
use std::ffi::OsStr;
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
#[derive(Clone, Debug, Default)]
pub struct Subagent {
    /// `agent_id`.
    pub id: String,
    /// `agent_type`.
    pub agent_type: Option<String>,
    /// What started it.
    pub origin: Origin,
    /// The skill that it runs, where its meta files say.
    pub skill: Option<String>,
    /// The id of the call that started it, where that is known.
    pub call: Option<String>,
    /// The workflow run that it is part of.
    pub run: Option<String>,
    /// The subagent that started it, which only the mod is told.
    pub parent: Option<String>,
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
    pub(crate) fn of(host: &dyn Host, places: &Places, payload: &Payload) -> Self {
        let seat = payload.seat.clone().or_else(|| Seat::from_variable(host));
        let Some(id) = &payload.agent_id else {
            return Self { seat, subagent: None, transcript: payload.transcript.clone() };
        };
        let find =
            || payload.transcript.as_deref().map(|parent| AgentFiles::find(host, parent, id));
        let read_meta = |files: &AgentFiles| AgentMeta::read(host, &files.transcript);
        if may_be_ahead_of_its_files(host, payload) {
            let is_unwritten = |files| read_meta(&files).is_none();
            while find().is_some_and(is_unwritten) && host.pause() {}
        }
        let files = find();
        let meta = files.as_ref().and_then(read_meta);
        let subagent = match payload.event.mod_call() {
            Some(call) => Subagent::seen_by_mod(id, call, meta, files.as_ref()),
            None if meta.is_none() && is_housekeeping(host, places, payload, files.as_ref()) => {
                None
            }
            None => Some(Subagent::from_files(
                id,
                payload.agent_type.clone(),
                meta.unwrap_or_default(),
                files.as_ref(),
            )),
        };
        let transcript = files.filter(|_| subagent.is_some()).map(|files| files.transcript);
        Self { seat, subagent, transcript }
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
    fn from_files(
        id: &str,
        agent_type: Option<String>,
        meta: AgentMeta,
        files: Option<&AgentFiles>,
    ) -> Self {
        // A teammate's `agent_type` is the name that the model gave it.
        let agent_type = meta.teammate_type.or(agent_type).or(meta.agent_type);
        let run = files.and_then(|files| files.run.clone());
        let origin = if run.is_some() || agent_type.as_deref() == Some(WORKFLOW_AGENT) {
            Origin::Workflow
        } else if meta.is_skill {
            Origin::Skill
        } else {
            Origin::Agent
        };
        Self {
            id: id.to_owned(),
            agent_type,
            origin,
            skill: meta.skill,
            call: meta.call,
            run,
            parent: None,
        }
    }

    /// By its spawn, else by the client's list and files. Housekeeping has none of them.
    fn seen_by_mod(
        id: &str,
        call: &ModCall,
        meta: Option<AgentMeta>,
        files: Option<&AgentFiles>,
    ) -> Option<Self> {
        match (&call.stage, call.spawning.clone(), call.listed.clone()) {
            // This is the parent, and the spawn is its child's.
            (Stage::Spawn, ..) => Some(Self::from_files(id, None, meta.unwrap_or_default(), files)),
            (_, Some(Spawning { call, agent_type, run, parent, .. }), _) => {
                let origin = if run.is_some() { Origin::Workflow } else { Origin::Agent };
                Some(Self { id: id.to_owned(), agent_type, origin, skill: None, call, run, parent })
            }
            (_, None, Some(listed)) => {
                let mut meta = meta.unwrap_or(AgentMeta { is_skill: true, ..AgentMeta::default() });
                // The description of any other agent is the model's own text.
                meta.skill = meta.skill.or(listed.skill.filter(|_| meta.is_skill));
                Some(Self {
                    parent: listed.parent,
                    ..Self::from_files(id, listed.agent_type, meta, files)
                })
            }
            (_, None, None) => Some(Self::from_files(id, None, meta?, files)),
        }
    }

    pub(crate) fn is_fork(&self) -> bool {
        self.agent_type.as_deref() == Some(FORK)
    }

    /// Whether it is a fork that no call has started, as with `/subtask`.
    pub(crate) fn is_typed_fork(&self) -> bool {
        self.is_fork() && self.call.is_none()
    }

    /// Whether it is a skill that only its transcript can name.
    pub(crate) fn is_unnamed_skill(&self) -> bool {
        self.origin == Origin::Skill && self.skill.is_none()
    }
}

/// Where the client writes about a subagent. The payload names only the parent's transcript.
struct AgentFiles {
    transcript: PathBuf,
    run: Option<String>,
}

impl AgentFiles {
    fn find(host: &dyn Host, parent_transcript: &Path, id: &str) -> Self {
        let subagents = parent_transcript.with_extension("").join("subagents");
        let at = |folder: &Path, run: Option<&OsStr>| Self {
            transcript: folder.join(format!("agent-{id}.jsonl")),
            run: run.map(|run| run.to_string_lossy().into_owned()),
        };
        let direct = at(&subagents, None);
        if direct.exist(host) {
            return direct;
        }
        let runs = host.list(&subagents.join("workflows"));
        runs.iter()
            .map(|(run, _)| at(run, run.file_name()))
            .find(|files| files.exist(host))
            .unwrap_or(direct)
    }

    fn exist(&self, host: &dyn Host) -> bool {
        host.kind(&self.transcript)
            .or_else(|| host.kind(&self.transcript.with_extension("meta.json")))
            .is_some()
    }
}

/// On an older client only the meta file shows a workflow's agent, and its first request can come first.
fn may_be_ahead_of_its_files(host: &dyn Host, payload: &Payload) -> bool {
    payload.event.mod_call().is_some_and(|call| {
        matches!(call.stage, Stage::Request { previous: None })
            && call.spawning.is_none()
            && call.listed.is_none()
            && Release::running(host).is_some_and(|it| it < FIRST_WITH_WORKFLOW_SPAWNS)
    })
}

/// Housekeeping has no meta file, and no type either unless the session itself runs as an agent.
fn is_housekeeping(
    host: &dyn Host,
    places: &Places,
    payload: &Payload,
    files: Option<&AgentFiles>,
) -> bool {
    let Some(agent_type) = &payload.agent_type else { return true };
    // The `agent` setting may leave the variable unset.
    let setting = || Settings::load(host, places).get(&["agent"])?.0.name();
    !files.is_some_and(|files| files.exist(host))
        && host.var("CLAUDE_CODE_AGENT").or_else(setting).as_ref() == Some(agent_type)
}

//! What the client writes beside a subagent's transcript.

use crate::host::json::Json;
use crate::host::limit::CONFIG_BYTES;
use crate::host::{Host, read_text};
use crate::model::ModelId;
use std::path::Path;

/// A subagent's meta files. Housekeeping has none.
#[derive(Clone, Debug, Default)]
pub struct AgentMeta {
    /// `agentType`, which for a teammate is its name.
    pub agent_type: Option<String>,
    /// The type that a teammate was spawned as.
    pub teammate_type: Option<String>,
    /// Whether it is a forked skill.
    pub is_skill: bool,
    /// The skill's name, which only one that runs in the background has here.
    pub skill: Option<String>,
    /// The id of the Agent call that started it.
    pub call: Option<String>,
    /// The model that was named for it.
    pub pin: Option<ModelId>,
}

impl AgentMeta {
    /// Reads the files beside `transcript`, if there are any.
    pub fn read(host: &dyn Host, transcript: &Path) -> Option<Self> {
        let read = |ending| read_text(host, &transcript.with_extension(ending), CONFIG_BYTES).ok();
        let meta = read("meta.json")?;
        let names =
            ["agentType", "spawnedAgentType", "description", "toolUseId", "model", "modelNotNamed"];
        let [agent_type, teammate_type, description, call, model, unnamed] =
            Json::parse(&meta).map(|meta| meta.fields(names)).unwrap_or_default();
        let name = |field: Option<Json>| field.and_then(Json::name);
        let skill = if call.is_none() { read("forked-skill.json") } else { None };
        let skill = skill.and_then(|skill| name(Json::parse(&skill).ok()?.get("skillName")));
        Some(Self {
            // In the foreground, a skill is the one kind of subagent without a description.
            is_skill: skill.is_some()
                || (agent_type.is_some() && description.is_none() && call.is_none()),
            skill,
            agent_type: name(agent_type),
            teammate_type: name(teammate_type),
            call: name(call),
            pin: name(model)
                .filter(|_| !unnamed.is_some_and(Json::is_true))
                .as_deref()
                .map(ModelId::new),
        })
    }
}

//! The programs under test, as `scripts/test-client` names them.

use std::path::PathBuf;

/// Something that older clients, or those for another system, lack.
#[derive(Clone, Copy)]
pub enum Feature {
    /// A POSIX shell, for the Bash tool and for hooks. A sandbox on Windows has none.
    Bash,
    /// The PowerShell tool in its place.
    PowerShell,
    /// Mods, which see each request before it is sent.
    Mods,
    /// A mod can send a request to the model that an alias names.
    Moves,
    /// A mod can choose the model of a web search.
    SearchMoves,
    /// A mod is told of a workflow's agents. Otherwise the hook waits a bounded time for their files.
    WorkflowSpawns,
    /// Hook payloads name the caller's model.
    PayloadModel,
    /// Transcript lines name the model that was asked for.
    RequestedModel,
    /// `subagent_type: "fork"` in a headless session.
    Fork,
    /// `CLAUDE_CODE_SUBAGENT_MODEL_FORCE`.
    ForcedSubagentModel,
    /// `CLAUDE_CODE_WORKFLOW_SUBAGENT_MODEL`.
    WorkflowVariable,
    /// A skill's inline shell fires PreSkillShellCommand.
    SkillShell,
    /// A tool call made during `/compact` fires PreToolUse.
    CompactionHooks,
    /// What a Stop hook says after a typed, forked skill is printed in a headless session.
    NoticeAfterTypedSkill,
}

impl Feature {
    /// The oldest release in which it has been seen.
    fn since(self) -> [u32; 3] {
        match self {
            Self::Bash | Self::PowerShell => [0, 0, 0],
            Self::Mods => [2, 1, 287],
            Self::Moves => [2, 1, 309],
            Self::SearchMoves => [2, 1, 349],
            Self::RequestedModel => [2, 1, 308],
            Self::WorkflowVariable => [2, 1, 296],
            Self::SkillShell => [2, 1, 332],
            Self::PayloadModel => [2, 1, 345],
            Self::Fork
            | Self::WorkflowSpawns
            | Self::ForcedSubagentModel
            | Self::CompactionHooks
            | Self::NoticeAfterTypedSkill => [2, 1, 358],
        }
    }
}

pub fn client_is_named() -> bool {
    std::env::var_os("MODELGATE_CLIENT").is_some()
}

pub fn client_has(feature: Feature) -> bool {
    let version: Vec<u32> = variable("MODELGATE_CLIENT_VERSION")
        .split(['.', '-'])
        .map_while(|part| part.parse().ok())
        .collect();
    match feature {
        Feature::Bash if cfg!(windows) => false,
        Feature::PowerShell if cfg!(unix) => false,
        _ => version[..] >= feature.since()[..],
    }
}

pub(crate) fn client_path() -> PathBuf {
    variable("MODELGATE_CLIENT").into()
}

pub(crate) fn product_dir() -> PathBuf {
    variable("MODELGATE_BIN_DIR").into()
}

fn variable(name: &str) -> String {
    std::env::var(name).unwrap_or_else(|_| panic!("{name} is unset: run scripts/test-client"))
}

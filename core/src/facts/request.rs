//! What a tool call asks for. It never says who asks.

use crate::client::catalog::Catalog;
use crate::client::payload::Call;
use crate::facts::guarded::Guarded;
use crate::facts::launch::{Launch, Source, launched_model, launches};
use crate::facts::shell::Dialect;
use crate::facts::spawn::{Pin, Route, Spawn};
use crate::host::json::Json;
use crate::host::lexical;
use crate::host::limit::{Limit, NAME_BYTES, TARGETS};
use std::path::{Path, PathBuf};

/// The tools that write the file that they name.
pub const FILE_TOOLS: [&str; 3] = ["Write", "Edit", "MultiEdit"];
const CMUX_TOOLS: [&str; 3] = ["spawn_agent", "dispatch_to_agent", "new_split"];

/// What a tool call asks for.
#[derive(Clone, Debug, Default)]
pub enum Request {
    /// Nothing that a rule is about.
    #[default]
    Ordinary,
    /// Subagents.
    Spawns(Vec<Spawn>),
    /// New sessions.
    Launches(Launcher, Vec<Launch>),
    /// A change to a file that modelgate depends on.
    Edit(Guarded, PathBuf),
    /// Something too large to read.
    PastLimit(Limit),
}

/// What starts a new session.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Launcher {
    /// A shell command.
    Shell,
    /// A cmux tool.
    Cmux,
}

impl Request {
    /// Reads the call, and whatever script or definition it names.
    pub fn of(call: &Call, cwd: Option<&Path>, catalog: &Catalog) -> Self {
        match call.input.filter(|input| input.is_object()) {
            _ if call.oversized => Self::PastLimit(Limit::Payload),
            Some(input) => {
                Self::read(&call.tool, input, cwd, catalog).unwrap_or_else(Self::PastLimit)
            }
            None => Self::Ordinary,
        }
    }

    /// The subagents that it asks for.
    pub fn spawns(&self) -> &[Spawn] {
        if let Self::Spawns(spawns) = self { spawns } else { &[] }
    }

    fn read(tool: &str, input: Json, cwd: Option<&Path>, catalog: &Catalog) -> Result<Self, Limit> {
        Ok(match tool {
            "Agent" | "Task" => Self::of_spawns(vec![agent(input)], catalog)?,
            "Skill" => Self::of_spawns(Vec::from_iter(forked_skill(input, catalog)), catalog)?,
            "Workflow" => {
                Self::of_spawns(crate::facts::workflow::spawns(input, cwd, catalog)?, catalog)?
            }
            "Bash" | "Monitor" | "PowerShell" => {
                let dialect =
                    if tool == "PowerShell" { Dialect::PowerShell } else { Dialect::Posix };
                let command = input.get("command").and_then(Json::text).unwrap_or_default();
                Self::launches(Launcher::Shell, launches(&command, dialect, cwd, catalog)?)
            }
            _ if FILE_TOOLS.contains(&tool) => edit(input, cwd, catalog).unwrap_or_default(),
            _ if is_cmux(tool) => Self::launches(Launcher::Cmux, cmux(input, cwd, catalog)?),
            _ => Self::Ordinary,
        })
    }

    fn launches(launcher: Launcher, launches: Vec<Launch>) -> Self {
        if launches.is_empty() { Self::Ordinary } else { Self::Launches(launcher, launches) }
    }

    fn of_spawns(spawns: Vec<Spawn>, catalog: &Catalog) -> Result<Self, Limit> {
        catalog.check_complete()?;
        let name_bytes = |spawn: &Spawn| {
            let pin = if let Pin::Named(name) = &spawn.pin { name.len() } else { 0 };
            pin + spawn.agent_type.as_ref().map_or(0, String::len)
        };
        if spawns.len() > TARGETS || spawns.iter().map(name_bytes).sum::<usize>() > NAME_BYTES {
            return Err(Limit::Effort);
        }
        Ok(if spawns.is_empty() { Self::Ordinary } else { Self::Spawns(spawns) })
    }
}

/// The workflow that a call runs by its name alone. A script can give itself any name.
pub fn workflow_name(call: &Call) -> Option<String> {
    let input = call.input.filter(|_| call.tool == "Workflow")?;
    let [name, None, None] = input.fields(["name", "script", "scriptPath"]) else { return None };
    name?.name()
}

fn agent(input: Json) -> Spawn {
    let [model, agent_type] =
        input.fields(["model", "subagent_type"]).map(|field| field.and_then(Json::name));
    Spawn { route: Route::Agent, agent_type, pin: Pin::named(model.as_deref()) }
}

fn forked_skill(input: Json, catalog: &Catalog) -> Option<Spawn> {
    let name = input.get("skill")?.name()?;
    Spawn::of_skill(catalog.skill(name.trim_start_matches('/'))?)
}

fn is_cmux(tool: &str) -> bool {
    let bare = tool.strip_prefix("mcp__").and_then(|rest| rest.rsplit("__").next());
    CMUX_TOOLS.contains(&bare.unwrap_or(tool))
}

fn cmux(input: Json, cwd: Option<&Path>, catalog: &Catalog) -> Result<Vec<Launch>, Limit> {
    let [model, command] = input.fields(["model", "command"]);
    let command = command.and_then(Json::text).unwrap_or_default();
    let mut found = launches(&command, Dialect::Posix, cwd, catalog)?;
    if let Some(name) = model.and_then(Json::name) {
        if name.len() > NAME_BYTES {
            return Err(Limit::Effort);
        }
        found.retain(|it| !matches!(it, Launch::Model(_, Source::Default | Source::LikelyDefault)));
        let named =
            Launch::Model(launched_model(&name, |name| catalog.host().var(name)), Source::Call);
        found.retain(|it| *it != named);
        found.push(named);
    }
    Ok(found)
}

fn edit(input: Json, cwd: Option<&Path>, catalog: &Catalog) -> Option<Request> {
    let target = lexical(&cwd.unwrap_or(Path::new("")).join(input.get("file_path")?.name()?));
    Some(Request::Edit(Guarded::at(&target, catalog.host(), catalog.places())?, target))
}

//! Checks the models that the configuration and recent sessions name.

use super::{Patient, Problem, problem};
use modelgate_core::client::payload::{Call, Event, Payload};
use modelgate_core::client::transcript::{Thread, last_reply};
use modelgate_core::facts::Facts;
use modelgate_core::facts::resolve::{SUBAGENT_VARIABLE, remap_variable};
use modelgate_core::facts::shell::{MODEL_VARIABLE, default_model, launched_model};
use modelgate_core::facts::spawn::Spawn;
use modelgate_core::host::Kind;
use modelgate_core::host::json::Json;
use modelgate_core::model::{FAMILIES, ModelId};
use modelgate_core::policy::Role;
use modelgate_core::{Code, Host, Verdict, decide};
use serde_json::{Value, json};
use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

/// How many of the newest projects, and of the newest sessions in each, are looked at.
const RECENT: usize = 3;

pub fn defaults(patient: &Patient) -> Vec<Problem> {
    let var = |name: &str| patient.machine.var(name);
    let session = default_model(patient.machine, patient.settings)
        .map(|model| (model, Role::Session, "the default model", "choose another with /model"));
    let subagent = var(SUBAGENT_VARIABLE).map(|name| {
        (launched_model(&name, var), Role::Subagent, SUBAGENT_VARIABLE, "set it to another model")
    });
    let refused = |(model, role, what, fix): (ModelId, _, _, &str)| {
        let ban = patient
            .policy
            .layers()
            .iter()
            .find_map(|layer| layer.target_ban(&model, role))
            .map(|ban| ban.to_string());
        let standing = ban.or_else(|| {
            (role == Role::Subagent && patient.policy.reserves(&model))
                .then(|| "is reserved".to_owned())
        })?;
        Some(problem(format!("{what} is {model}, which {standing}"), fix))
    };
    session.into_iter().chain(subagent).filter_map(refused).collect()
}

/// The advisor fires no hook, so this is the only place where it can be caught beforehand.
pub fn advisor(patient: &Patient) -> Vec<Problem> {
    let found = patient.settings.get(&["advisorModel"]).and_then(|(name, file)| {
        let model = launched_model(&name.name()?, |name| patient.machine.var(name));
        let is_banned =
            patient.policy.ban(&model, Role::Subagent) == Some(modelgate_core::policy::Ban::Listed);
        let standing = if is_banned {
            "banned"
        } else {
            patient.policy.reserves(&model).then_some("reserved")?
        };
        Some(problem(
            format!("the advisor is {model}, which is {standing}, and no hook sees its calls"),
            format!("change advisorModel in {}", file.path.display()),
        ))
    });
    Vec::from_iter(found)
}

pub fn ids_name_models(patient: &Patient) -> Vec<Problem> {
    let remaps = FAMILIES.map(remap_variable);
    let variables =
        [MODEL_VARIABLE, SUBAGENT_VARIABLE].map(str::to_owned).into_iter().chain(remaps);
    let variables = variables.filter_map(|name| Some((patient.machine.var(&name)?, name)));
    let settings = ["model", "advisorModel"].into_iter().filter_map(|key| {
        let (value, file) = patient.settings.get(&[key])?;
        Some((value.name()?, file.path.display().to_string()))
    });
    let definitions = patient.catalog.agents().iter().chain(patient.catalog.skills());
    let definitions = definitions
        .filter_map(|it| Some((it.header.model.clone()?, it.path.display().to_string())));
    let in_use: BTreeMap<_, _> = recent_ids(patient)
        .into_iter()
        .chain(definitions)
        .chain(settings)
        .chain(variables)
        .collect();
    let unnamed = |(id, source): (String, String)| {
        let model = ModelId::new(&id);
        let is_known = ["inherit", "default"].contains(&&*id.to_lowercase())
            || patient.policy.layers().iter().any(|layer| layer.recognises(&model));
        let fix = format!("add {} = \"<the model behind it>\" under [aliases]", json!(id));
        (!is_known).then(|| {
            problem(
                format!("{model}, from {source}, names no model, so no rule applies to it"),
                fix,
            )
        })
    };
    in_use.into_iter().filter_map(unnamed).collect()
}

fn recent_ids(patient: &Patient) -> Vec<(String, String)> {
    let newest = |folder: &Path, wanted: Kind| {
        let entries = patient.machine.list(folder).into_iter().filter(|(_, kind)| *kind == wanted);
        let mut paths: Vec<PathBuf> = entries.map(|(path, _)| path).collect();
        paths.sort_by_cached_key(|path| path.metadata().and_then(|found| found.modified()).ok());
        paths.into_iter().rev().take(RECENT)
    };
    let projects = patient
        .catalog
        .places()
        .user
        .iter()
        .flat_map(|user| newest(&user.join("projects"), Kind::Folder));
    let transcripts = projects.flat_map(|project| newest(&project, Kind::File));
    let replies =
        transcripts.filter_map(|path| last_reply(patient.machine, &path, Thread::Main).ok()?);
    let ids = replies.flat_map(|reply| [Some(reply.answered), reply.requested]).flatten();
    ids.map(|id| (id.as_str().to_owned(), "a recent session".to_owned())).collect()
}

/// Judges a plain use of each, from a session on the configured default model.
pub fn definitions(patient: &Patient) -> Vec<Problem> {
    let catalog = &patient.catalog;
    let agents = catalog
        .agents()
        .iter()
        .map(|agent| (agent.path.clone(), "Agent", json!({"subagent_type": agent.name})));
    let skills = catalog.skills().iter().filter(|skill| Spawn::of_skill(skill).is_some());
    let skills = skills.map(|skill| (skill.path.clone(), "Skill", json!({"skill": skill.name})));
    let workflows = catalog
        .workflow_files()
        .into_iter()
        .map(|(_, path)| (path.clone(), "Workflow", json!({"scriptPath": path.to_string_lossy()})));
    // A file can have several names, and a name that several files have is the first one's.
    let (mut files, mut calls) = (HashSet::new(), HashSet::new());
    let uses = agents
        .chain(skills)
        .chain(workflows)
        .filter(|(path, _, input)| calls.insert(input.to_string()) && files.insert(path.clone()));
    let model = default_model(patient.machine, patient.settings);
    uses.filter_map(|(path, tool, input)| blocked(patient, model.as_ref(), &path, tool, &input))
        .collect()
}

fn blocked(
    patient: &Patient,
    model: Option<&ModelId>,
    path: &Path,
    tool: &str,
    input: &Value,
) -> Option<Problem> {
    let input = input.to_string();
    let call = Call { tool: tool.to_owned(), input: Json::parse(&input).ok(), ..Call::default() };
    let payload = Payload {
        event: Event::PreToolUse(call),
        model: model.cloned(),
        cwd: patient.catalog.places().start.clone(),
        ..Payload::default()
    };
    patient.machine.restart_clock();
    let facts = Facts::gather(&payload, &patient.policy, &patient.catalog);
    let decision = decide(facts, &patient.policy, patient.catalog.places());
    let finding = decision
        .findings
        .iter()
        .find(|finding| finding.verdict == Verdict::Block && finding.code != Code::BannedRunning)?;
    let fix = if tool == "Workflow" {
        "give each agent() in it an allowed model"
    } else {
        "set `model:` in it to an allowed model"
    };
    let fact = &finding.seen;
    Some(problem(format!("{} would be blocked ({}): {fact}", path.display(), finding.code), fix))
}

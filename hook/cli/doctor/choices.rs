//! Checks the models that settings, variables and recent sessions name.

use super::{Remark, Setup, problem};
use modelgate_core::Host;
use modelgate_core::client::settings::SettingsFile;
use modelgate_core::client::transcript::{Thread, last_reply};
use modelgate_core::facts::launch::{MODEL_VARIABLE, launched_model};
use modelgate_core::facts::resolve::remap_variable;
use modelgate_core::host::Kind;
use modelgate_core::host::json::Json;
use modelgate_core::model::{FAMILIES, ModelId};
use modelgate_core::policy::{Ban, Role};
use serde_json::json;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

/// How many of the newest projects, and of the newest sessions in each, are looked at.
const RECENT: usize = 3;
const ADVISOR_KEY: &str = "advisorModel";
/// Its JSON is merged into every request, so a `model` there beats all other choices.
const BODY_VARIABLE: &str = "CLAUDE_CODE_EXTRA_BODY";

/// A setting or variable that chooses a model.
struct Choice {
    name: String,
    purpose: Purpose,
    /// The key or variable, and its file.
    source: String,
}

#[derive(PartialEq)]
enum Purpose {
    Runs(Role),
    /// It is what this other name means.
    StandsFor(String),
    /// It answers requests that neither the hook nor the mod sees.
    Background,
    Advisor,
}

pub fn defaults(setup: &Setup) -> Vec<Remark> {
    refused(setup, |purpose| *purpose != Purpose::Advisor)
}

pub fn advisor(setup: &Setup) -> Vec<Remark> {
    refused(setup, |purpose| *purpose == Purpose::Advisor)
}

fn refused(setup: &Setup, matters: fn(&Purpose) -> bool) -> Vec<Remark> {
    let policy = &setup.policy;
    let judge = |Choice { name, purpose, source }: Choice| {
        let model = launched_model(&name, |name| setup.machine.var(name));
        let ban = |role| policy.layers().iter().find_map(|layer| layer.target_ban(&model, role));
        let listed = || ban(Role::Session).filter(|ban| *ban == Ban::Listed);
        let (ban, may_be_reserved) = match &purpose {
            Purpose::Runs(role) => (ban(*role), *role == Role::Session),
            Purpose::StandsFor(alias) => (listed(), policy.reserves(&ModelId::new(alias))),
            Purpose::Background | Purpose::Advisor => (listed(), false),
        };
        let reserved = (!may_be_reserved && policy.reserves(&model)).then_some("is reserved");
        let standing = ban.map(|ban| ban.to_string()).or(reserved.map(str::to_owned))?;
        let unseen = match purpose {
            Purpose::Background | Purpose::Advisor => ", and modelgate cannot stop those requests",
            Purpose::Runs(_) | Purpose::StandsFor(_) => "",
        };
        Some(problem(
            format!("{source} chooses {model}, which {standing}{unseen}"),
            "remove it, or name an allowed model there",
        ))
    };
    choices(setup).into_iter().filter(|choice| matters(&choice.purpose)).filter_map(judge).collect()
}

/// The client's keys and variables for a model end in that word, so a new one is found too.
fn choices(setup: &Setup) -> Vec<Choice> {
    let files = || setup.settings.files().iter().filter(|file| file.defect().is_none());
    let keys = files().filter_map(|file| file.json().ok()).flat_map(Json::entries);
    let keys: BTreeSet<_> = keys.map(|(key, _)| key).collect();
    let is_overruled = |key: &str| key == "model" && setup.machine.var(MODEL_VARIABLE).is_some();
    let keys = keys.iter().filter(|key| *key == "model" || key.ends_with("Model"));
    let of_keys = keys.filter(|key| !is_overruled(key)).flat_map(|key| {
        let (value, file) = setup.settings.get(&[key])?;
        let names = value.items().into_iter().chain([value]).filter_map(Json::name);
        Some(names.map(move |name| Choice {
            name,
            purpose: purpose(key),
            source: in_file(key, file),
        }))
    });
    let nested = files().flat_map(|file| overrides(file).chain(hook_models(file)));
    of_keys.flatten().chain(nested).chain(variables(setup)).collect()
}

fn purpose(key_or_variable: &str) -> Purpose {
    let name = key_or_variable.to_lowercase();
    match key_or_variable {
        "model" | "fallbackModel" | MODEL_VARIABLE | "ANTHROPIC_DEFAULT_MODEL" => {
            Purpose::Runs(Role::Session)
        }
        ADVISOR_KEY => Purpose::Advisor,
        _ if name.contains("subagent") || name.contains("teammate") => {
            Purpose::Runs(Role::Subagent)
        }
        _ => FAMILIES
            .into_iter()
            .find(|family| remap_variable(family) == key_or_variable)
            .map_or(Purpose::Background, |family| Purpose::StandsFor(family.to_owned())),
    }
}

fn variables(setup: &Setup) -> Vec<Choice> {
    let in_process = std::env::vars_os().filter_map(|(name, _)| name.into_string().ok());
    let in_settings = setup.settings.variables().into_iter().map(|(name, _)| name);
    let names: BTreeSet<_> = in_process.chain(in_settings).collect();
    let choice = |variable: String| {
        let value = setup.machine.var(&variable)?;
        let is_clients = variable.starts_with("ANTHROPIC_") || variable.starts_with("CLAUDE_CODE_");
        let name = if variable == BODY_VARIABLE {
            Json::parse(&value).ok()?.get("model")?.name()?
        } else {
            let is_switch = ["0", "1", "true", "false"].contains(&value.as_str());
            (is_clients && variable.ends_with("_MODEL") && !is_switch).then_some(value)?
        };
        let set_in = setup.settings.get(&["env", &variable]);
        let source = set_in.map_or(variable.clone(), |(_, file)| in_file(&variable, file));
        Some(Choice { name, purpose: purpose(&variable), source })
    };
    names.into_iter().filter_map(choice).collect()
}

/// A provider's id that names no model is the key's model, so it needs no check of its own.
fn overrides(file: &SettingsFile) -> impl Iterator<Item = Choice> {
    let entries = file.get(&["modelOverrides"]).map(Json::entries).unwrap_or_default();
    entries.into_iter().filter_map(|(model, id)| {
        let name =
            id.name().filter(|id| ModelId::new(id).model() != ModelId::new(&model).model())?;
        ModelId::new(&name).model()?;
        let source = in_file("modelOverrides", file);
        Some(Choice { name, purpose: Purpose::StandsFor(model.into_owned()), source })
    })
}

/// Hooks of the types `prompt` and `agent` ask a model.
fn hook_models(file: &SettingsFile) -> impl Iterator<Item = Choice> {
    let events = file.get(&["hooks"]).map(Json::entries).unwrap_or_default();
    events.into_iter().flat_map(move |(event, groups)| {
        let hooks = groups.items().into_iter().filter_map(|group| group.get("hooks"));
        let names = hooks.flat_map(Json::items).filter_map(|hook| hook.get("model")?.name());
        let source = in_file(&format!("a {event} hook"), file);
        names.map(move |name| Choice { name, purpose: Purpose::Background, source: source.clone() })
    })
}

fn in_file(what: &str, file: &SettingsFile) -> String {
    format!("{what} in {}", file.path.display())
}

pub fn ids_name_models(setup: &Setup) -> Vec<Remark> {
    let definitions = setup.catalog.agents().iter().chain(setup.catalog.skills());
    let definitions = definitions
        .filter_map(|it| Some((it.header.model.clone()?, it.path.display().to_string())));
    let chosen = choices(setup).into_iter().map(|choice| (choice.name, choice.source));
    let in_use: BTreeMap<_, _> =
        recent_ids(setup).into_iter().chain(definitions).chain(chosen).collect();
    let unnamed = |(id, source): (String, String)| {
        let model = ModelId::new(&id);
        let is_known = ["inherit", "default"].contains(&&*id.to_lowercase())
            || setup.policy.layers().iter().any(|layer| layer.recognises(&model));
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

fn recent_ids(setup: &Setup) -> Vec<(String, String)> {
    let newest = |folder: &Path, wanted: Kind| {
        let entries = setup.machine.list(folder).into_iter().filter(|(_, kind)| *kind == wanted);
        let mut paths: Vec<PathBuf> = entries.map(|(path, _)| path).collect();
        paths.sort_by_cached_key(|path| path.metadata().and_then(|found| found.modified()).ok());
        paths.into_iter().rev().take(RECENT)
    };
    let projects = setup
        .catalog
        .places()
        .user
        .iter()
        .flat_map(|user| newest(&user.join("projects"), Kind::Folder));
    let transcripts = projects.flat_map(|project| newest(&project, Kind::File));
    let replies =
        transcripts.filter_map(|path| last_reply(setup.machine, &path, Thread::Main).ok()?);
    let ids = replies.flat_map(|reply| [Some(reply.answered), reply.requested]).flatten();
    ids.map(|id| (id.as_str().to_owned(), "a recent session".to_owned())).collect()
}

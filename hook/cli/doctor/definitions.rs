//! Checks that the agents, skills and saved workflows on disk can run.

use super::{Remark, Setup, problem, the_mod};
use crate::screen::count;
use modelgate_core::client::mod_event::MOD_VARIABLE;
use modelgate_core::client::payload::{Call, Event, Payload};
use modelgate_core::client::plugins;
use modelgate_core::client::release::Release;
use modelgate_core::facts::Facts;
use modelgate_core::facts::launch::default_model;
use modelgate_core::facts::spawn::Spawn;
use modelgate_core::host::json::Json;
use modelgate_core::model::ModelId;
use modelgate_core::rules::finding::Finding;
use modelgate_core::{Code, Verdict, decide};
use serde_json::{Value, json};
use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;

/// How many names stand for a group.
const NAMES_SHOWN: usize = 3;
/// The id of the imagined session.
const SESSION: &str = "doctor";

/// A call that names a definition and nothing else.
struct PlainUse {
    name: String,
    path: PathBuf,
    tool: &'static str,
    input: Value,
}

/// Definitions that one fix would mend.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Group {
    UnpinnedAgents,
    Plugin(String, Code),
    File(PathBuf),
}

/// Judges a plain use of each, from a session on the configured default model.
pub fn can_run(setup: &Setup) -> Vec<Remark> {
    imagine_session(setup);
    let model = default_model(setup.machine, &setup.settings);
    let plugins = plugins::installed(setup.machine, setup.catalog.places());
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for plain_use in plain_uses(setup) {
        let Some(finding) = block(setup, model.as_ref(), &plain_use) else { continue };
        let plugin = plugins.iter().find(|(_, folder)| plain_use.path.starts_with(folder));
        let group = match (plain_use.tool, finding.code, plugin) {
            ("Agent", Code::AgentUnpinned, _) => Group::UnpinnedAgents,
            (_, code, Some((plugin, _))) => Group::Plugin(plugin.clone(), code),
            (_, _, None) => Group::File(plain_use.path.clone()),
        };
        groups.entry(group).or_default().push((plain_use, finding));
    }
    groups.iter().filter_map(|(group, blocked)| describe(group, blocked)).collect()
}

/// Sets what the client and the mod would, so that an agent that the mod moves is not blocked.
fn imagine_session(setup: &Setup) {
    let client = setup.client_version().map(Release::variable);
    let the_mod = the_mod::is_working(setup).then(|| (MOD_VARIABLE.into(), SESSION.into()));
    let variables = client.into_iter().chain(the_mod).chain(setup.settings.variables());
    setup.machine.set_vars(Vec::from_iter(variables));
}

fn describe(group: &Group, blocked: &[(PlainUse, Finding)]) -> Option<Remark> {
    let (first, Finding { code, seen, .. }) = blocked.first()?;
    let shown: Vec<_> = blocked.iter().take(NAMES_SHOWN).map(|(it, _)| it.name.as_str()).collect();
    let names = shown.join(", ") + if blocked.len() > NAMES_SHOWN { ", …" } else { "" };
    Some(match group {
        Group::UnpinnedAgents => problem(
            format!(
                "{} without a model of their own would be blocked unless the call names one ({code}): {names}",
                count(blocked.len(), "agent")
            ),
            "set pin_to under [subagents] in the policy to an allowed model, and they run on that",
        ),
        Group::Plugin(plugin, _) => problem(
            format!(
                "the plugin {plugin} has {} that would be blocked ({code}): {names}. For the first, {seen}",
                count(blocked.len(), "definition")
            ),
            if *code == Code::BannedTarget {
                "update or disable the plugin, or change the policy"
            } else {
                "list those that you want under [subagents] exempt in the policy"
            },
        ),
        Group::File(path) => problem(
            format!("{} would be blocked ({code}): {seen}", path.display()),
            if first.tool == "Workflow" {
                "give each agent() in it an allowed model"
            } else {
                "set `model:` in it to an allowed model"
            },
        ),
    })
}

fn plain_uses(setup: &Setup) -> Vec<PlainUse> {
    let catalog = &setup.catalog;
    let agents = catalog.agents().iter().map(|agent| (agent, "Agent", "subagent_type"));
    let skills = catalog.skills().iter().filter(|skill| Spawn::of_skill(skill).is_some());
    let named = agents.chain(skills.map(|skill| (skill, "Skill", "skill")));
    let named = named.map(|(it, tool, key)| PlainUse {
        name: it.name.clone(),
        path: it.path.clone(),
        tool,
        input: json!({key: it.name}),
    });
    let workflows = catalog.workflow_files().iter().cloned().map(|(prefix, path)| PlainUse {
        name: prefix + &path.file_stem().unwrap_or_default().to_string_lossy(),
        tool: "Workflow",
        input: json!({"scriptPath": path.to_string_lossy()}),
        path,
    });
    // A file can have several names, and a name that several files have is the first one's.
    let (mut files, mut calls) = (HashSet::new(), HashSet::new());
    let is_new =
        |it: &PlainUse| calls.insert(it.input.to_string()) && files.insert(it.path.clone());
    named.chain(workflows).filter(is_new).collect()
}

fn block(setup: &Setup, model: Option<&ModelId>, plain_use: &PlainUse) -> Option<Finding> {
    let (input, places) = (plain_use.input.to_string(), setup.catalog.places());
    let tool = plain_use.tool.to_owned();
    let payload = Payload {
        event: Event::PreToolUse(Call { tool, input: Json::parse(&input).ok(), ..Call::default() }),
        session: Some(SESSION.into()),
        model: model.cloned(),
        cwd: places.start.clone(),
        ..Payload::default()
    };
    let mut facts = Facts::gather(&payload, &setup.policy, &setup.catalog);
    // A real call would name the workflow, which is what `exempt` goes by.
    facts.workflow = (plain_use.tool == "Workflow").then(|| plain_use.name.clone());
    let mut findings = decide(facts, &setup.policy, places).findings.into_iter();
    // The `defaults` check reports a banned default model.
    findings
        .find(|finding| finding.verdict == Verdict::Block && finding.code != Code::BannedRunning)
}

//! Checks that the client will load the mod.

use super::{Remark, Setup, hook, problem, reinstall};
use crate::install::VERSION;
use crate::install::client::{Client, Version};
use crate::install::mod_folder::{MANAGED_ID, MARKETPLACE_KEYS, ModFolder, OWN_ID, Owner};
use anyhow::Result;
use modelgate_core::client::places::Scope;
use modelgate_core::client::settings::SettingsFile;
use modelgate_core::host::json::Json;
use modelgate_core::policy::{Budget, Layer};
use std::path::Path;

const ONLY_MANAGED_MODS: [&str; 4] =
    ["pluginConfigs", "cc-plugin-sec-default@builtin", "options", "allowManagedModsOnly"];

/// The one copy that the client would load: the organisation's, else the user's, else the project's.
pub fn chosen(setup: &Setup) -> Option<(Scope, ModFolder)> {
    if managed(setup, &["enabledPlugins", MANAGED_ID]).is_some_and(|(it, _)| it.is_true())
        && let Some(marketplace) = managed(setup, &MARKETPLACE_KEYS).and_then(|(it, _)| it.name())
    {
        return Some((Scope::Managed, ModFolder::in_marketplace(Path::new(&marketplace))));
    }
    let places = setup.catalog.places();
    let user = places.user.clone().map(|user| (Scope::User, user));
    let project = places.start.as_ref().map(|start| (Scope::Project, start.join(".claude")));
    let copies = user.into_iter().chain(project);
    let mut copies = copies.map(|(scope, folder)| (scope, ModFolder::beside_settings(&folder)));
    copies.find(|(_, folder)| folder.owner() == Owner::Modelgate || folder.program().is_some())
}

pub fn loads(setup: &Setup) -> Vec<Remark> {
    Vec::from_iter(remark(setup).cloned())
}

/// Whether the mod will guard a session, as far as can be told.
pub fn is_working(setup: &Setup) -> bool {
    let is_unguarded = hook::unguarded_mode(setup).is_some();
    let has_fault = matches!(remark(setup), Some(Remark::Problem { .. }));
    has_mods(setup) && !is_unguarded && off_switch(setup).is_none() && !has_fault
}

pub fn enforces_budgets(setup: &Setup) -> Vec<Remark> {
    let budgeted = setup.policy.layers().iter().filter(|layer| layer.budget != Budget::default());
    let fix = if has_mods(setup) {
        "get the mod to load, as above".to_owned()
    } else {
        format!("update Claude Code to {} or later", Version::WITH_MODS)
    };
    let unenforced = |layer: &Layer| {
        let scope = layer.scope;
        problem(format!("[budget] in the {scope} policy is not enforced: it needs the mod"), &fix)
    };
    budgeted.filter(|_| !is_working(setup)).map(unenforced).collect()
}

/// Why the client or its settings would not load a mod that is in place.
pub fn switched_off(setup: &Setup) -> Option<Remark> {
    if let Some(version) = setup.client_version().filter(|_| !has_mods(setup)) {
        return Some(Remark::Note(format!(
            "Claude Code {version} loads no mods, so a wrong model is stopped only after its first request; {} does",
            Version::WITH_MODS
        )));
    }
    let (key, file) = off_switch(setup)?;
    let fix = match file.scope {
        Scope::Managed if is_managed(setup) => format!("have an administrator change {key}"),
        Scope::Managed => {
            "have an administrator deploy `modelgate policy managed-settings --mod`".into()
        }
        Scope::User | Scope::Project => format!("remove {key}"),
    };
    // The `enabled` check reports a key that switches off the hook as well.
    let is_reported =
        setup.settings.switched_off_by(setup.machine).is_some_and(|(it, _)| it == key);
    let fact = format!("{key} in {} keeps the mod from loading", file.path.display());
    Some(if is_reported { Remark::Note(fact) } else { problem(fact, fix) })
}

/// The key that keeps the mod from loading, and its file.
fn off_switch<'a>(setup: &'a Setup) -> Option<(&'static str, &'a SettingsFile)> {
    let settings = &setup.settings;
    if let Some((Scope::Managed, folder)) = chosen(setup) {
        return (settings.managed_switch("disableAllHooks"))
            .or_else(|| settings.unguarded_mode())
            .or_else(|| marketplace_refused_by(setup, folder.path.parent()?));
    }
    let disabled = settings.get(&["enabledPlugins", OWN_ID]).filter(|(it, _)| it.raw() == "false");
    let only_managed = managed(setup, &ONLY_MANAGED_MODS).filter(|(it, _)| it.is_true());
    (disabled.map(|(_, file)| ("\"modelgate@skills-dir\": false", file)))
        .or(only_managed.map(|(_, file)| ("allowManagedModsOnly", file)))
        .or_else(|| settings.switch("disableAllHooks"))
        .or_else(|| settings.managed_switch("allowManagedHooksOnly"))
        .or_else(|| settings.plugin_only("hooks").or_else(|| settings.plugin_only("skills")))
        .or_else(|| settings.unguarded_mode())
}

/// The organisation's lists of marketplaces bind its own too, and no command of the client says so.
fn marketplace_refused_by<'a>(
    setup: &'a Setup,
    marketplace: &Path,
) -> Option<(&'static str, &'a SettingsFile)> {
    let names_it = |source: &Json| {
        source.get("path").and_then(Json::name).is_some_and(|path| marketplace == Path::new(&path))
    };
    let may_allow = |source: &Json| names_it(source) || source.get("pathPattern").is_some();
    let files = || setup.settings.files().iter().filter(|file| file.scope == Scope::Managed);
    let list = |file: &'a SettingsFile, key| file.get(&[key]).map(Json::items).unwrap_or_default();
    let (allowed, blocked) = ("strictKnownMarketplaces", "blockedMarketplaces");
    if let Some(file) = files().find(|file| list(file, blocked).iter().any(names_it)) {
        return Some((blocked, file));
    }
    let (_, file) = managed(setup, &[allowed])?;
    (!files().any(|file| list(file, allowed).iter().any(may_allow))).then_some((allowed, file))
}

fn managed<'a>(setup: &'a Setup, keys: &[&str]) -> Option<(Json<'a>, &'a SettingsFile)> {
    setup.settings.get(keys).filter(|(_, file)| file.scope == Scope::Managed)
}

fn is_managed(setup: &Setup) -> bool {
    matches!(chosen(setup), Some((Scope::Managed, _)))
}

fn has_mods(setup: &Setup) -> bool {
    setup.client_version().is_none_or(|version| version >= Version::WITH_MODS)
}

fn remark<'a>(setup: &'a Setup) -> Option<&'a Remark> {
    setup.mod_remark.get_or_init(|| switched_off(setup).or_else(|| fault(setup))).as_ref()
}

fn fault(setup: &Setup) -> Option<Remark> {
    let Some((scope, folder)) = chosen(setup) else { return Some(missing(setup)) };
    let (path, fix) = (folder.path.display(), reinstall(scope));
    // The `versions` check reports the mod of another version, whose files are bound to differ.
    if folder.version().is_none_or(|version| version == VERSION)
        && let Some(file) = folder.altered_file()
    {
        return Some(problem(
            format!("the mod in {path} is altered: {file} is changed or missing"),
            fix,
        ));
    }
    if let Some(program) = folder.program().filter(|it| it.has_root() && !it.exists()) {
        let program = program.display();
        return Some(problem(
            format!("the mod in {path} runs {program}, which does not exist"),
            fix,
        ));
    }
    match refusal(setup.client.as_ref().ok()?, scope, &folder) {
        Ok(refusal) => refusal.map(|why| {
            let fix = "resolve that; `claude plugin list` shows what is loaded";
            problem(format!("Claude Code does not load the mod in {path}: {why}"), fix)
        }),
        Err(error) => Some(Remark::Note(format!("the mod is in place, but {error:#}"))),
    }
}

fn missing(setup: &Setup) -> Remark {
    let lacking =
        "the mod is not installed, so a wrong model is stopped only after its first request";
    let folder = setup.catalog.places().user.as_deref().map(ModFolder::beside_settings);
    match folder.filter(|folder| folder.owner() == Owner::Other) {
        Some(taken) => problem(
            format!("{lacking}: {}", taken.is_taken()),
            "move that away, and run `modelgate init`",
        ),
        None => problem(lacking, "run `modelgate init`"),
    }
}

/// What the client has against the mod.
fn refusal(client: &Client, scope: Scope, folder: &ModFolder) -> Result<Option<String>> {
    // The organisation's mod loads from the first session on, but is listed only later.
    if scope != Scope::Managed {
        let plugins = client.plugins()?;
        if !plugins.iter().any(|it| it.id == OWN_ID && it.enabled && it.errors.is_empty()) {
            // The second is the row for what an untrusted project holds.
            let mut said = plugins
                .iter()
                .filter(|plugin| [OWN_ID, "(suppressed)@skills-dir"].contains(&plugin.id.as_str()))
                .flat_map(|plugin| plugin.errors.iter().chain(&plugin.notes));
            let unexplained =
                "it is not among the enabled plugins, which managed settings can restrict";
            return Ok(Some(said.next().map_or(unexplained, String::as_str).to_owned()));
        }
    }
    client.mod_error(&folder.path)
}

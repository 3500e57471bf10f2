//! Checks that the client will load the mod.

use super::{Remark, Setup, hook, problem, reinstall};
use crate::install::VERSION;
use crate::install::client::Client;
use crate::install::mod_folder::{ModFolder, Owner};
use anyhow::Result;
use modelgate_core::client::mod_event::{FIRST_WITH_MODS, MOD_ID};
use modelgate_core::client::places::Scope;
use modelgate_core::policy::{Budget, Layer};

/// The one copy that the client would load: the organisation's, else the user's, else the project's.
pub fn chosen(setup: &Setup) -> Option<(Scope, ModFolder)> {
    if let Some(marketplace) = setup.settings.managed_marketplace() {
        return Some((Scope::Managed, ModFolder::in_marketplace(&marketplace)));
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
    has_mods(setup) && !is_unguarded && setup.settings.mod_switched_off_by().is_none() && !has_fault
}

pub fn enforces_budgets(setup: &Setup) -> Vec<Remark> {
    let budgeted = setup.policy.layers().iter().filter(|layer| layer.budget != Budget::default());
    let fix = if has_mods(setup) {
        "get the mod to load, as above".to_owned()
    } else {
        format!("update Claude Code to {FIRST_WITH_MODS} or later")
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
            "Claude Code {version} loads no mods, so a wrong model is stopped only after its first request; {FIRST_WITH_MODS} does"
        )));
    }
    let (key, file) = setup.settings.mod_switched_off_by()?;
    let fix = match file.scope {
        Scope::Managed if setup.settings.managed_marketplace().is_some() => {
            format!("have an administrator change {key}")
        }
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

fn has_mods(setup: &Setup) -> bool {
    setup.client_version().is_none_or(|version| version >= FIRST_WITH_MODS)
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
        if !plugins.iter().any(|it| it.id == MOD_ID && it.enabled && it.errors.is_empty()) {
            // The second is the row for what an untrusted project holds.
            let mut said = plugins
                .iter()
                .filter(|plugin| [MOD_ID, "(suppressed)@skills-dir"].contains(&plugin.id.as_str()))
                .flat_map(|plugin| plugin.errors.iter().chain(&plugin.notes));
            let unexplained =
                "it is not among the enabled plugins, which managed settings can restrict";
            return Ok(Some(said.next().map_or(unexplained, String::as_str).to_owned()));
        }
    }
    client.mod_error(&folder.path)
}

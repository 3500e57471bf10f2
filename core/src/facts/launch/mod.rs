//! The Claude sessions that a shell command would start, and their models.

mod program;
mod session;
mod spelt;

use crate::client::catalog::Catalog;
use crate::client::settings::Settings;
use crate::facts::resolve::{remap, remap_variable};
use crate::facts::shell::{Command, Dialect, Place, Shell};
use crate::host::Host;
use crate::host::limit::{Effort, Limit};
use crate::model::seat::Seat;
use crate::model::{FAMILIES, ModelId};
use program::{Certainty, launcher, mentions_claude, names_client, started};
use session::{Configured, Session};
use spelt::models_among;
use std::cell::{Cell, LazyCell, RefCell};
use std::collections::BTreeSet;
use std::path::Path;

/// The variable that names a session's model.
pub const MODEL_VARIABLE: &str = "ANTHROPIC_MODEL";
/// The variable that names it where nothing else does, not even the `model` setting.
const LAST_RESORT_VARIABLE: &str = "ANTHROPIC_DEFAULT_MODEL";
/// What it takes to work out one model, apart from the length of its name.
const STEPS_PER_MODEL: usize = 16;

/// One thing that a call decides about a Claude session that it would start.
#[derive(Clone, Debug, PartialEq)]
pub enum Launch {
    /// A model that the session may run on.
    Model(ModelId, Source),
    /// A seat that it may be given.
    Seat(Seat),
    /// The option or variable that keeps modelgate out of it.
    Unguarded(&'static str),
}

/// Where a new session's model comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    /// The call names it.
    Call,
    /// The call names none, and this is the configured default.
    Default,
    /// The same, but it may not apply: a launcher script or a resumed session may bring a model.
    LikelyDefault,
    /// The `fallbackModel` setting, in a session where nothing else would check it.
    Fallback,
}

/// What `script` decides about the sessions that it starts, each thing once.
pub(super) fn launches(
    script: &str,
    dialect: Dialect,
    cwd: Option<&Path>,
    catalog: &Catalog,
) -> Result<Vec<Launch>, Limit> {
    if !mentions_claude(script) {
        return Ok(Vec::new());
    }
    let (host, effort, found) = (catalog.host(), &Effort::default(), RefCell::default());
    let configured = LazyCell::new(|| Configured::of(&Settings::load(host, catalog.places())));
    let names_client = LazyCell::new(|| names_client(script));
    let has_unread = &Cell::new(false);
    let read = |spelt: &BTreeSet<String>| {
        let visit = |command: &Command| {
            let is_client = launcher(command.program);
            let is_unread = command.program.is_empty() && command.place == Place::Program;
            if is_client.is_none() && !(is_unread && *names_client) {
                return Ok(false);
            }
            effort.spend(command.arguments.iter().map(|word| 4 + word.len() / 32).sum())?;
            let Some((line, certainty)) = started(command) else {
                return Ok(!is_unread && command.place == Place::Program);
            };
            let (is_client, found) = (is_client == Some(true), &found);
            let session = Session {
                command,
                line,
                certainty,
                is_client,
                cwd,
                catalog,
                effort,
                spelt,
                has_unread,
                found,
            };
            session.read(&configured).map(|()| !is_unread && certainty == Certainty::Sure)
        };
        let mut shell = Shell::new(effort, &visit);
        let others = [MODEL_VARIABLE, LAST_RESORT_VARIABLE].map(str::to_owned);
        for name in FAMILIES.map(remap_variable).into_iter().chain(others) {
            if let Some(value) = host.var(&name) {
                shell.assign(&format!("{name}={value}"), "export")?;
            }
        }
        shell.read(script, dialect, None).map(|()| shell.words)
    };
    let words = read(&BTreeSet::new())?;
    // The word that a launch gets may come after it, so this takes a second reading.
    if has_unread.get() {
        let spelt = models_among(&words, effort)?;
        if !spelt.is_empty() {
            read(&spelt)?;
        }
    }
    Ok(found.take())
}

/// The model that a new session gets for `name`.
pub fn launched_model(name: &str, var: impl Fn(&str) -> Option<String>) -> ModelId {
    ModelId::new(name).map_halves(|id| remap(&id, &var).map_or(id, |(remapped, _)| remapped))
}

/// The model of a session that is launched without one, if any is configured.
pub fn default_model(host: &dyn Host, settings: &Settings) -> Option<ModelId> {
    let Configured { model, last_resort, .. } = Configured::of(settings);
    let name = host.var(MODEL_VARIABLE).or(model).or(last_resort);
    let name = name.or_else(|| host.var(LAST_RESORT_VARIABLE))?;
    Some(launched_model(&name, |name| host.var(name)))
}

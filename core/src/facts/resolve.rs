//! Which model a spawn will get, and why.

use crate::client::catalog::{Catalog, Definition, loosely};
use crate::client::release::Release;
use crate::client::settings::{Settings, is_on};
use crate::facts::available::{AVAILABLE_SETTING, Available};
use crate::facts::spawn::{Pin, Route, Spawn};
use crate::host::text::shown;
use crate::model::{FAMILIES, ModelId};
use std::collections::BTreeMap;

/// The variable that names the model of a subagent with no pin.
pub const SUBAGENT_VARIABLE: &str = "CLAUDE_CODE_SUBAGENT_MODEL";
/// The variable that overrides every pin.
pub(crate) const FORCE_VARIABLE: &str = "CLAUDE_CODE_SUBAGENT_MODEL_FORCE";
/// The variable that overrides every pin in a workflow.
pub const WORKFLOW_VARIABLE: &str = "CLAUDE_CODE_WORKFLOW_SUBAGENT_MODEL";
const WORKFLOW_VARIABLE_SINCE: Release = Release(2, 1, 296);
pub(crate) const DEFAULT_TYPE: &str = "general-purpose";

/// Explore runs on Opus when the caller is of one of these families.
const ABOVE_OPUS: [&str; 2] = ["fable", "mythos"];

/// What an agent type says about its model.
#[derive(Clone, Copy, PartialEq)]
enum Declared<'a> {
    Nothing,
    Model(&'a str),
    InheritUpToOpus,
    /// A fork inherits, and takes no pin.
    Fork,
}

const BUILT_IN: [(&str, Declared); 7] = [
    (DEFAULT_TYPE, Declared::Nothing),
    ("claude", Declared::Nothing),
    ("Plan", Declared::Model("inherit")),
    ("Explore", Declared::InheritUpToOpus),
    ("statusline-setup", Declared::Model("sonnet")),
    ("claude-code-guide", Declared::Model("haiku")),
    ("fork", Declared::Fork),
];

/// The model that a spawn will get.
#[derive(Clone, Debug)]
pub struct Resolution {
    /// Absent if it cannot be known before the spawn runs.
    pub model: Option<ModelId>,
    /// What decides it.
    pub basis: Basis,
    /// Whether a `model` in the call would change the outcome.
    pub control: Control,
    /// The steps, for people.
    pub chain: Vec<String>,
    /// Whether the client skips a model that was named, since `availableModels` leaves it out.
    pub skips_unavailable: bool,
}

/// What decides a spawn's model.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Basis {
    /// The caller's model.
    Inherited,
    /// Anything else.
    Pinned,
    /// Options that cannot be seen, so it may be either.
    Hidden,
}

/// Who has the last word on a spawn's model.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Control {
    /// The spawn's own `model`.
    Pin,
    /// Nobody: a fork always inherits.
    Fork,
    /// This variable.
    Forced(&'static str),
}

/// The variables and definitions that decide which model a spawn gets.
pub(super) struct Resolver {
    variables: BTreeMap<String, String>,
    /// By the agent type that found each.
    definitions: BTreeMap<String, Definition>,
    available: Option<Available>,
}

impl Resolver {
    /// Reads only the definitions that can have a say in `spawns`.
    /// With `may_choose`, the settings are read even without a spawn, since the judge may pick a pin.
    pub fn gather(spawns: &[Spawn], may_choose: bool, catalog: &Catalog) -> Self {
        let names = [SUBAGENT_VARIABLE, FORCE_VARIABLE].map(str::to_owned).into_iter();
        let names = names.chain(FAMILIES.map(remap_variable));
        let host = catalog.host();
        let mut variables: BTreeMap<_, _> =
            names.filter_map(|name| host.var(&name).map(|value| (name, value))).collect();
        if let Some(model) = host.var(WORKFLOW_VARIABLE)
            && Release::running(host).is_none_or(|client| client >= WORKFLOW_VARIABLE_SINCE)
        {
            variables.insert(WORKFLOW_VARIABLE.to_owned(), model);
        }
        let settings =
            (may_choose || !spawns.is_empty()).then(|| Settings::load(host, catalog.places()));
        let available = settings.as_ref().and_then(Available::of);
        let definition = |spawn: &Spawn| {
            let agent_type = spawn.agent_type.as_deref().unwrap_or(DEFAULT_TYPE);
            let has_a_say = spawn.pin == Pin::Absent
                || variables.contains_key(FORCE_VARIABLE)
                || built_in(agent_type) == Some(Declared::Fork);
            let found = has_a_say.then(|| catalog.agent(agent_type));
            Some((agent_type.to_owned(), found??.clone()))
        };
        Self { definitions: spawns.iter().filter_map(definition).collect(), variables, available }
    }

    /// Whether the type is built in, or its definition was found.
    pub fn knows(&self, agent_type: &str) -> bool {
        is_built_in(agent_type) || self.definitions.contains_key(agent_type)
    }

    /// What the client runs for `model`, which `name` stands for. `None` if it is not available.
    pub fn admit(&self, name: &ModelId, model: &ModelId) -> Option<ModelId> {
        let Some(available) = &self.available else { return Some(model.clone()) };
        available.admit(model).or_else(|| available.admit(name)).cloned()
    }

    pub fn var(&self, name: &str) -> Option<String> {
        self.variables.get(name).cloned()
    }

    /// The model that a variable names. `inherit` is the same as none.
    fn model_in(&self, variable: &str) -> Option<String> {
        self.var(variable).filter(|value| !is_inherit(value))
    }
}

/// Follows the client's order of precedence. The first step that names a model wins.
pub(super) fn resolve(spawn: &Spawn, caller: Option<&ModelId>, known: &Resolver) -> Resolution {
    let mut steps =
        Steps { known, caller, control: Control::Pin, chain: Vec::new(), skips_unavailable: false };
    let agent_type = spawn.agent_type.as_deref().unwrap_or(DEFAULT_TYPE);
    let variable = known.model_in(SUBAGENT_VARIABLE);
    let forced = known.var(FORCE_VARIABLE).is_some_and(|value| is_on(&value));

    if built_in(agent_type) == Some(Declared::Fork)
        && declared(agent_type, known).0 == Declared::Fork
    {
        steps.control = Control::Fork;
        return steps.note("a fork takes no pin").inherit();
    }
    let skill_inherits = matches!((&spawn.route, &spawn.pin), (Route::Skill(_), Pin::Named(name)) if is_inherit(name));
    // A skill that says `inherit` does so even when a model is forced, so editing the skill is a fix.
    // With no model to force, every spawn inherits, and no edit helps.
    if forced && (!skill_inherits || variable.is_none()) {
        steps.control = Control::Forced(FORCE_VARIABLE);
        let steps = steps.note(format!("{FORCE_VARIABLE} overrides pins"));
        return match (variable, declared(agent_type, known).0) {
            (Some(_), _) => steps.by_default(),
            (None, Declared::InheritUpToOpus) => steps.inherit_up_to_opus(),
            (None, _) => steps.inherit(),
        };
    }
    if let (Route::Workflow { .. }, Some(name)) = (&spawn.route, known.model_in(WORKFLOW_VARIABLE))
    {
        steps.control = Control::Forced(WORKFLOW_VARIABLE);
        return steps.note(format!("{WORKFLOW_VARIABLE} says {}", shown(&name))).by_name(&name);
    }
    match &spawn.pin {
        Pin::Named(name) if matches!(spawn.route, Route::Skill(_)) => {
            return steps.note(format!("the skill says {}", shown(name))).by_name(name);
        }
        Pin::Named(name) => {
            return steps.note(format!("the call says {}", shown(name))).by_pin(name);
        }
        Pin::Computed => {
            return steps.note("the script computes the model").end(None, Basis::Pinned);
        }
        Pin::Hidden => return steps.note("its options cannot be seen").end(None, Basis::Hidden),
        Pin::Absent => {}
    }
    let (said, source) = declared(agent_type, known);
    match said {
        Declared::Model(name) => steps.note(format!("{source} says {}", shown(name))).by_pin(name),
        Declared::InheritUpToOpus => {
            steps.note(format!("{source} inherits up to Opus")).inherit_up_to_opus()
        }
        _ => steps.note(format!("{source} names no model")).by_default(),
    }
}

/// What an alias stands for after `ANTHROPIC_DEFAULT_<FAMILY>_MODEL`, and that variable's name.
pub(crate) fn remap(
    id: &ModelId,
    var: impl Fn(&str) -> Option<String>,
) -> Option<(ModelId, String)> {
    let name = remap_variable(id.alias()?);
    Some((ModelId::new(&var(&name)?), name))
}

/// The variable that says what a family's alias stands for.
pub fn remap_variable(family: &str) -> String {
    format!("ANTHROPIC_DEFAULT_{}_MODEL", family.to_uppercase())
}

fn is_built_in(agent_type: &str) -> bool {
    built_in(agent_type).is_some()
}

fn built_in(agent_type: &str) -> Option<Declared<'static>> {
    let loose = loosely(agent_type);
    BUILT_IN.iter().find(|(name, _)| loosely(name) == loose).map(|(_, declared)| *declared)
}

/// What an agent type says about its model, and where that is written.
fn declared<'a>(agent_type: &str, known: &'a Resolver) -> (Declared<'a>, String) {
    // A built-in's exact name is a better match than a definition's loose one.
    let is_exact_built_in = BUILT_IN.iter().any(|(name, _)| *name == agent_type);
    let definition = known
        .definitions
        .get(agent_type)
        .filter(|found| !is_exact_built_in || found.name == agent_type);
    match (definition, built_in(agent_type)) {
        (Some(found), _) => (
            found.header.model.as_deref().map_or(Declared::Nothing, Declared::Model),
            shown(&found.path.to_string_lossy()),
        ),
        (None, Some(declared)) => (declared, format!("the built-in {} agent", shown(agent_type))),
        (None, None) => {
            (Declared::Nothing, format!("{}, which has no definition on disk,", shown(agent_type)))
        }
    }
}

fn is_inherit(name: &str) -> bool {
    name.trim().eq_ignore_ascii_case("inherit")
}

struct Steps<'a> {
    known: &'a Resolver,
    caller: Option<&'a ModelId>,
    control: Control,
    chain: Vec<String>,
    skips_unavailable: bool,
}

impl Steps<'_> {
    fn note(mut self, step: impl Into<String>) -> Self {
        self.chain.push(step.into());
        self
    }

    fn end(self, model: Option<ModelId>, basis: Basis) -> Resolution {
        let Self { control, chain, skips_unavailable, .. } = self;
        Resolution { model, basis, control, chain, skips_unavailable }
    }

    fn inherit(self) -> Resolution {
        let caller = self.caller.cloned();
        self.note("it inherits the caller's model").end(caller, Basis::Inherited)
    }

    fn inherit_up_to_opus(self) -> Resolution {
        if self.caller.is_some_and(|caller| ABOVE_OPUS.iter().any(|family| caller.is_of(family))) {
            return self.note("the caller is above Opus").run(
                "opus",
                Basis::Inherited,
                Self::by_default,
            );
        }
        self.inherit()
    }

    /// A plain alias of the caller's own family keeps the caller's version.
    fn by_pin(self, name: &str) -> Resolution {
        match self.caller.filter(|caller| caller.is_of(&name.trim().to_lowercase())) {
            Some(caller) => self
                .note("that is the caller's family, so it keeps the caller's version")
                .end(Some(caller.clone()), Basis::Pinned),
            None => self.by_name(name),
        }
    }

    fn by_name(self, name: &str) -> Resolution {
        if is_inherit(name) {
            self.inherit()
        } else {
            self.run(name, Basis::Pinned, Self::by_default)
        }
    }

    /// Where a spawn ends up when nothing else names a model that can be used.
    fn by_default(self) -> Resolution {
        let Some(name) = self.known.model_in(SUBAGENT_VARIABLE) else { return self.inherit() };
        let steps = self.note(format!("{SUBAGENT_VARIABLE} says {}", shown(&name)));
        steps.run(&name, Basis::Pinned, Self::inherit)
    }

    /// Ends on the model that `name` stands for, or goes on `otherwise` if that is not available.
    fn run(mut self, name: &str, basis: Basis, otherwise: fn(Self) -> Resolution) -> Resolution {
        // Only the main thread plans, so a subagent gets `opusplan`'s other half.
        let id = ModelId::new(if name.trim().eq_ignore_ascii_case("opusplan") {
            "sonnet"
        } else {
            name
        });
        let known = self.known;
        let mut model = id.clone();
        if let Some((remapped, variable)) = remap(&id, |name| known.var(name)) {
            self = self.note(format!("{variable} makes that {remapped}"));
            model = remapped;
        }
        match known.admit(&id, &model) {
            Some(admitted) if admitted == model => self.end(Some(model), basis),
            Some(admitted) => self
                .note(format!("{AVAILABLE_SETTING} makes that {admitted}"))
                .end(Some(admitted), basis),
            None => {
                self.skips_unavailable = true;
                otherwise(self.note(format!("{AVAILABLE_SETTING} leaves that out")))
            }
        }
    }
}

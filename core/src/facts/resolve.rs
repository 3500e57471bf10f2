//! Which model a spawn will get, and why.

use crate::client::catalog::{Catalog, Definition, loosely};
use crate::facts::spawn::{Pin, Route, Spawn};
use crate::host::text::shown;
use crate::model::{FAMILIES, ModelId};
use std::collections::BTreeMap;

/// The variable that names the model of a subagent with no pin.
pub const SUBAGENT_VARIABLE: &str = "CLAUDE_CODE_SUBAGENT_MODEL";
/// The variable that overrides every pin.
pub(crate) const FORCE_VARIABLE: &str = "CLAUDE_CODE_SUBAGENT_MODEL_FORCE";
pub(crate) const DEFAULT_TYPE: &str = "general-purpose";

/// Explore runs on Opus when the caller is of one of these families.
const ABOVE_OPUS: [&str; 2] = ["fable", "mythos"];

/// What an agent type says about its model.
#[derive(Clone, Copy, PartialEq)]
enum Wish<'a> {
    Nothing,
    Model(&'a str),
    InheritUpToOpus,
    /// A fork inherits, and takes no pin.
    Fork,
}

const BUILT_IN: [(&str, Wish); 7] = [
    (DEFAULT_TYPE, Wish::Nothing),
    ("claude", Wish::Nothing),
    ("Plan", Wish::Model("inherit")),
    ("Explore", Wish::InheritUpToOpus),
    ("statusline-setup", Wish::Model("sonnet")),
    ("claude-code-guide", Wish::Model("haiku")),
    ("fork", Wish::Fork),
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
    /// `CLAUDE_CODE_SUBAGENT_MODEL_FORCE`.
    Forced,
}

/// The variables and definitions that decide which model a spawn gets.
pub(super) struct Resolver {
    variables: BTreeMap<String, String>,
    /// By the agent type that found each.
    definitions: BTreeMap<String, Definition>,
}

impl Resolver {
    /// Reads only the definitions that can have a say in `spawns`.
    pub fn gather(spawns: &[Spawn], catalog: &Catalog) -> Self {
        let names = [SUBAGENT_VARIABLE, FORCE_VARIABLE].map(str::to_owned).into_iter();
        let names = names.chain(FAMILIES.map(remap_variable));
        let variables: BTreeMap<_, _> =
            names.filter_map(|name| catalog.host().var(&name).map(|value| (name, value))).collect();
        let definition = |spawn: &Spawn| {
            let agent_type = spawn.agent_type.as_deref().unwrap_or(DEFAULT_TYPE);
            let has_a_say = spawn.pin == Pin::Absent
                || variables.contains_key(FORCE_VARIABLE)
                || built_in(agent_type) == Some(Wish::Fork);
            let found = (has_a_say && !catalog.host().overdue()).then(|| catalog.agent(agent_type));
            Some((agent_type.to_owned(), found??.clone()))
        };
        Self { definitions: spawns.iter().filter_map(definition).collect(), variables }
    }

    pub fn var(&self, name: &str) -> Option<String> {
        self.variables.get(name).cloned()
    }
}

/// Follows the client's order of precedence. The first step that names a model wins.
pub(super) fn resolve(spawn: &Spawn, caller: Option<&ModelId>, known: &Resolver) -> Resolution {
    let mut steps = Steps { known, caller, control: Control::Pin, chain: Vec::new() };
    let agent_type = spawn.agent_type.as_deref().unwrap_or(DEFAULT_TYPE);
    let variable = known.var(SUBAGENT_VARIABLE).filter(|value| !is_inherit(value));
    let forced = known
        .var(FORCE_VARIABLE)
        .is_some_and(|value| ["1", "true", "yes", "on"].contains(&&*value.trim().to_lowercase()));

    if built_in(agent_type) == Some(Wish::Fork) && wish(agent_type, known).0 == Wish::Fork {
        steps.control = Control::Fork;
        return steps.note("a fork takes no pin").inherit();
    }
    let skill_inherits = matches!((&spawn.route, &spawn.pin), (Route::Skill(_), Pin::Named(name)) if is_inherit(name));
    // Such a skill beats the variable, but has no other way out when there is none.
    if forced && (!skill_inherits || variable.is_none()) {
        steps.control = Control::Forced;
        let steps = steps.note(format!("{FORCE_VARIABLE} overrides pins"));
        return match (variable, wish(agent_type, known).0) {
            (Some(variable), _) => steps.by_variable(&variable),
            (None, Wish::InheritUpToOpus) => steps.inherit_up_to_opus(),
            (None, _) => steps.inherit(),
        };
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
    let (wish, source) = wish(agent_type, known);
    match (wish, variable) {
        (Wish::Model(name), _) => steps.note(format!("{source} says {}", shown(name))).by_pin(name),
        (Wish::InheritUpToOpus, _) => {
            steps.note(format!("{source} inherits up to Opus")).inherit_up_to_opus()
        }
        (_, Some(variable)) => {
            steps.note(format!("{source} names no model")).by_variable(&variable)
        }
        (_, None) => steps.note(format!("{source} names no model")).inherit(),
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

pub(crate) fn is_built_in(agent_type: &str) -> bool {
    built_in(agent_type).is_some()
}

fn built_in(agent_type: &str) -> Option<Wish<'static>> {
    let loose = loosely(agent_type);
    BUILT_IN.iter().find(|(name, _)| loosely(name) == loose).map(|(_, wish)| *wish)
}

/// What an agent type wishes for, and where that is written.
fn wish<'a>(agent_type: &str, known: &'a Resolver) -> (Wish<'a>, String) {
    // A built-in's exact name is a better match than a definition's loose one.
    let is_exact_built_in = BUILT_IN.iter().any(|(name, _)| *name == agent_type);
    let definition = known
        .definitions
        .get(agent_type)
        .filter(|found| !is_exact_built_in || found.name == agent_type);
    match (definition, built_in(agent_type)) {
        (Some(found), _) => (
            found.header.model.as_deref().map_or(Wish::Nothing, Wish::Model),
            shown(&found.path.to_string_lossy()),
        ),
        (None, Some(wish)) => (wish, format!("the built-in {} agent", shown(agent_type))),
        (None, None) => {
            (Wish::Nothing, format!("{}, which has no definition on disk,", shown(agent_type)))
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
}

impl Steps<'_> {
    fn note(mut self, step: impl Into<String>) -> Self {
        self.chain.push(step.into());
        self
    }

    fn end(self, model: Option<ModelId>, basis: Basis) -> Resolution {
        Resolution { model, basis, control: self.control, chain: self.chain }
    }

    fn inherit(self) -> Resolution {
        let caller = self.caller.cloned();
        self.note("it inherits the caller's model").end(caller, Basis::Inherited)
    }

    fn inherit_up_to_opus(self) -> Resolution {
        if self.caller.is_some_and(|caller| ABOVE_OPUS.iter().any(|family| caller.is_of(family))) {
            return self.note("the caller is above Opus").through_alias("opus", Basis::Inherited);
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
        if is_inherit(name) { self.inherit() } else { self.through_alias(name, Basis::Pinned) }
    }

    fn by_variable(self, name: &str) -> Resolution {
        self.note(format!("{SUBAGENT_VARIABLE} says {}", shown(name)))
            .through_alias(name, Basis::Pinned)
    }

    fn through_alias(self, name: &str, basis: Basis) -> Resolution {
        // Only the main thread plans, so a subagent gets `opusplan`'s other half.
        let id = ModelId::new(if name.trim().eq_ignore_ascii_case("opusplan") {
            "sonnet"
        } else {
            name
        });
        match remap(&id, |name| self.known.var(name)) {
            Some((model, variable)) => {
                self.note(format!("{variable} makes that {model}")).end(Some(model), basis)
            }
            None => self.end(Some(id), basis),
        }
    }
}

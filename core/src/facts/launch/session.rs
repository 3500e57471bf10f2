//! The models, seat and guard that one launched session would get.

use super::program::Certainty;
use super::spelt::is_whole;
use super::{
    LAST_RESORT_VARIABLE, Launch, MODEL_VARIABLE, STEPS_PER_MODEL, Source, launched_model,
};
use crate::client::catalog::Catalog;
use crate::client::command_line::CommandLine;
use crate::client::places::CONFIG_VARIABLE;
use crate::client::settings::{Settings, UNGUARDED_MODES, is_on};
use crate::facts::resolve::remap_variable;
use crate::facts::shell::Command;
use crate::host::json::Json;
use crate::host::limit::{CONFIG_BYTES, Effort, Limit, TARGETS};
use crate::host::read_text;
use crate::model::FAMILIES;
use crate::model::seat::{SEAT_VARIABLE, Seat};
use std::cell::{Cell, LazyCell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

/// What the settings files say about a new session.
pub(super) struct Configured {
    /// Without regard to the variables of this process.
    pub model: Option<String>,
    pub last_resort: Option<String>,
    fallbacks: Vec<String>,
}

impl Configured {
    pub(super) fn of(settings: &Settings) -> Self {
        let model = settings.get(&["env", MODEL_VARIABLE]).or_else(|| settings.get(&["model"]));
        let fallbacks = settings.get(&["fallbackModel"]).map(|(value, _)| value);
        let fallbacks = fallbacks.into_iter().flat_map(|it| it.items().into_iter().chain([it]));
        Self {
            model: model.and_then(|(value, _)| value.name()),
            last_resort: settings.get(&["env", LAST_RESORT_VARIABLE]).and_then(|(it, _)| it.name()),
            fallbacks: fallbacks.filter_map(Json::name).collect(),
        }
    }
}

/// One command that starts a session.
pub(super) struct Session<'a> {
    pub command: &'a Command<'a>,
    pub line: CommandLine<'a>,
    pub certainty: Certainty,
    pub is_client: bool,
    pub cwd: Option<&'a Path>,
    pub catalog: &'a Catalog<'a>,
    pub effort: &'a Effort,
    /// The models that the whole text spells out, which a name that cannot be read may stand for.
    pub spelt: &'a BTreeSet<String>,
    pub has_unread: &'a Cell<bool>,
    pub found: &'a RefCell<Vec<Launch>>,
}

impl Session<'_> {
    pub(super) fn read(
        &self,
        configured: &LazyCell<Configured, impl FnOnce() -> Configured>,
    ) -> Result<(), Limit> {
        let settings = self.settings()?;
        let setting = |keys: &[&str]| {
            keys.iter().try_fold(Json::parse(settings.as_ref()?).ok()?, |json, key| json.get(key))
        };
        let mut unguarded = self.line.skips_hooks;
        for variable in UNGUARDED_MODES {
            let is_set = self.command.exported(variable)?.iter().flatten().any(|it| is_on(it));
            unguarded = unguarded.or(is_set.then_some(variable));
        }
        unguarded = unguarded
            .or(setting(&["disableAllHooks"]).filter(|it| it.is_true()).map(|_| "disableAllHooks"));
        let is_default_sure = self.certainty == Certainty::Sure
            && (self.is_client || unguarded.is_some())
            && !self.line.may_skip_default
            && self.line.agent.is_none()
            && self.line.settings.is_some() == settings.is_some()
            && self.command.exported(CONFIG_VARIABLE)? == [None];
        let by_default = if is_default_sure { Source::Default } else { Source::LikelyDefault };

        let source_of = |variable, value: &Option<String>| {
            if *value == self.catalog.host().var(variable) { by_default } else { Source::Call }
        };

        let named = self.line.model.map(str::to_owned).or_else(|| self.agent_model());
        let named = named.or_else(|| setting(&["env", MODEL_VARIABLE])?.name());
        for value in self.command.exported(MODEL_VARIABLE)? {
            let source = source_of(MODEL_VARIABLE, &value);
            let chosen = (named.clone().zip(Some(Source::Call)))
                .or(value.zip(Some(source)))
                .or_else(|| setting(&["model"])?.name().zip(Some(Source::Call)))
                .or_else(|| configured.model.clone().zip(Some(by_default)));
            if let Some((name, source)) = chosen.filter(|(name, _)| name != "default") {
                self.add_model(&name, source)?;
            } else if let Some(name) = setting(&["env", LAST_RESORT_VARIABLE]).and_then(Json::name)
            {
                self.add_model(&name, Source::Call)?;
            } else if let Some(name) = &configured.last_resort {
                self.add_model(name, by_default)?;
            } else {
                for value in self.command.exported(LAST_RESORT_VARIABLE)? {
                    let source = source_of(LAST_RESORT_VARIABLE, &value);
                    value.map_or(Ok(()), |name| self.add_model(&name, source))?;
                }
            }
        }
        for name in self.line.fallbacks.iter().flat_map(|names| names.split(',')) {
            self.add_model(name, Source::Call)?;
        }
        for seat in
            self.command.exported(SEAT_VARIABLE)?.iter().flatten().filter_map(|it| Seat::new(it))
        {
            self.add(Launch::Seat(seat))?;
        }
        let Some(cause) = unguarded else { return Ok(()) };
        for name in configured
            .fallbacks
            .iter()
            .filter(|_| self.line.fallbacks.is_none() && !self.line.may_skip_default)
        {
            self.add_model(name, Source::Fallback)?;
        }
        self.add(Launch::Unguarded(cause))
    }

    /// The model of `--agent`. A definition in `--agents` hides one in a file.
    fn agent_model(&self) -> Option<String> {
        let name = self.line.agent?;
        let model = match self.line.agents.and_then(|it| Json::parse(it).ok()?.get(name)) {
            Some(definition) => definition.get("model")?.name(),
            None => self.catalog.agent(name)?.header.model.clone(),
        };
        model.filter(|it| it != "inherit")
    }

    /// The JSON of `--settings`, if it can be had.
    fn settings(&self) -> Result<Option<String>, Limit> {
        let Some(given) = self.line.settings else { return Ok(None) };
        let file = || read_text(self.catalog.host(), &self.cwd?.join(given), CONFIG_BYTES).ok();
        let text =
            if given.trim_start().starts_with('{') { Some(given.to_owned()) } else { file() };
        self.effort.spend(Effort::OPEN + text.as_ref().map_or(0, String::len))?;
        Ok(text)
    }

    fn add_model(&self, name: &str, source: Source) -> Result<(), Limit> {
        self.effort.spend(name.len())?;
        if source == Source::LikelyDefault && self.certainty == Certainty::Possible {
            return Ok(());
        }
        if source == Source::Call && !is_whole(name) {
            self.has_unread.set(true);
            for word in self.spelt {
                if !self.command.has_dropped(word)? {
                    self.add_model(word, source)?;
                }
            }
        }
        // A name is empty, or ends in a dash, where a variable in it cannot be seen.
        let is_unseen = name.is_empty() || name.ends_with('-');
        if is_unseen || name == "default" || name.trim().contains(char::is_whitespace) {
            return Ok(());
        }
        // The text may give an alias several meanings. Each is tried.
        let mut meanings = BTreeMap::new();
        for variable in FAMILIES.map(remap_variable) {
            meanings.insert(variable.clone(), self.command.exported(&variable)?);
        }
        (0..meanings.values().map(Vec::len).max().unwrap_or(1)).try_for_each(|choice| {
            let meaning =
                |variable: &str| meanings.get(variable)?.iter().cycle().nth(choice)?.clone();
            let model =
                launched_model(name, |variable| meaning(variable).filter(|it| !it.is_empty()));
            self.effort.spend(STEPS_PER_MODEL + name.len() + model.as_str().len())?;
            self.add(Launch::Model(model, source))
        })
    }

    fn add(&self, launch: Launch) -> Result<(), Limit> {
        let mut found = self.found.borrow_mut();
        self.effort.spend(found.len() / 8)?;
        if !found.contains(&launch) {
            found.push(launch);
        }
        if found.len() > TARGETS { Err(Limit::Effort) } else { Ok(()) }
    }
}

//! The Claude sessions that a shell command would start, and their models.

use crate::client::catalog::Catalog;
use crate::client::command_line::{CommandLine, Likeness};
use crate::client::places::CONFIG_VARIABLE;
use crate::client::settings::{Settings, UNGUARDED_MODES, is_on};
use crate::facts::resolve::{remap, remap_variable};
use crate::facts::shell::{Command, Dialect, Place, Shell};
use crate::host::json::Json;
use crate::host::limit::{CONFIG_BYTES, Effort, Limit, TARGETS};
use crate::host::text::is_in;
use crate::host::{Host, read_text};
use crate::model::seat::{SEAT_VARIABLE, Seat};
use crate::model::{FAMILIES, ModelId};
use std::cell::{LazyCell, RefCell};
use std::collections::BTreeMap;
use std::path::Path;

/// The variable that names a session's model.
pub const MODEL_VARIABLE: &str = "ANTHROPIC_MODEL";
/// Words that a program often follows, as in `uv run` and `find -exec`.
const BEFORE_A_PROGRAM: &str = "run exec dlx -exec -execdir --";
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
    let (host, effort, found) = (catalog.host(), Effort::default(), RefCell::default());
    let configured = LazyCell::new(|| Configured::of(&Settings::load(host, catalog.places())));
    let visit = |command: &Command| {
        let Some(is_client) = launcher(command.program) else { return Ok(false) };
        effort.spend(command.arguments.iter().map(|word| 4 + word.len() / 32).sum())?;
        // PowerShell's `claude = 1` is a key of a table.
        let line = CommandLine::parse(command.arguments)
            .filter(|_| command.arguments.first().is_none_or(|it| it != "="));
        let Some(line) = line.filter(|line| is_started(command, line)) else {
            return Ok(command.place == Place::Program);
        };
        let session =
            Session { command, line, is_client, cwd, catalog, effort: &effort, found: &found };
        session.read(&configured).map(|()| true)
    };
    let mut shell = Shell::new(&effort, &visit);
    for name in FAMILIES.map(remap_variable).into_iter().chain([MODEL_VARIABLE.to_owned()]) {
        host.var(&name).map(|value| shell.export(&name, &value)).transpose()?;
    }
    shell.read(script, dialect, None)?;
    Ok(found.take())
}

/// Most commands do not, and they are not read at all. Quotes and escapes may stand in the word.
fn mentions_claude(script: &str) -> bool {
    let letters =
        script.bytes().filter(|byte| !matches!(byte, b'"' | b'\'' | b'\\' | b'`' | b'\r' | b'\n'));
    let mut last_six = 0_u64;
    letters.map(|byte| byte.to_ascii_lowercase()).any(|byte| {
        last_six = (last_six << 8 | u64::from(byte)) & 0xffff_ffff_ffff;
        last_six == u64::from_be_bytes(*b"\0\0claude")
    })
}

/// If a program starts Claude: whether it is the client itself, and not a script around it.
fn launcher(program: &str) -> Option<bool> {
    let is_client =
        ["claude", "claude-code"].contains(&program) || program.starts_with("claude-code@");
    let is_script =
        program.ends_with("claude") && !program.starts_with(['.', '-']) && !program.contains(' ');
    (is_client || is_script).then_some(is_client)
}

/// Among another program's arguments, `claude` may as well be a folder, a user or a branch.
fn is_started(command: &Command, line: &CommandLine) -> bool {
    let is_given_model = command.sets(MODEL_VARIABLE) || command.sets(SEAT_VARIABLE);
    let has_option_next = command.arguments.first().is_some_and(|next| next.starts_with('-'));
    match command.place {
        Place::Program => true,
        Place::Argument => line.likeness > Likeness::None || is_given_model,
        Place::Name => line.model.is_some() && has_option_next,
    }
}

/// What the settings files say about a new session.
struct Configured {
    /// Without regard to the variables of this process.
    model: Option<String>,
    fallbacks: Vec<String>,
}

impl Configured {
    fn of(settings: &Settings) -> Self {
        let model = settings.get(&["env", MODEL_VARIABLE]).or_else(|| settings.get(&["model"]));
        let fallbacks = settings.get(&["fallbackModel"]).map(|(value, _)| value);
        let fallbacks = fallbacks.into_iter().flat_map(|it| it.items().into_iter().chain([it]));
        Self {
            model: model.and_then(|(value, _)| value.name()),
            fallbacks: fallbacks.filter_map(Json::name).collect(),
        }
    }
}

/// One command that starts a session.
struct Session<'a> {
    command: &'a Command<'a>,
    line: CommandLine<'a>,
    is_client: bool,
    cwd: Option<&'a Path>,
    catalog: &'a Catalog<'a>,
    effort: &'a Effort,
    found: &'a RefCell<Vec<Launch>>,
}

impl Session<'_> {
    fn read(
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
        let is_launch_sure = self.command.place == Place::Program
            || self.line.likeness == Likeness::Strong
            || is_in(BEFORE_A_PROGRAM, self.command.previous);
        let is_default_sure = is_launch_sure
            && (self.is_client || unguarded.is_some())
            && !self.line.may_skip_default
            && self.line.agent.is_none()
            && self.line.settings.is_some() == settings.is_some()
            && self.command.exported(CONFIG_VARIABLE)? == [None];
        let by_default = if is_default_sure { Source::Default } else { Source::LikelyDefault };

        let of_agent = || {
            self.catalog.agent(self.line.agent?)?.header.model.clone().filter(|it| it != "inherit")
        };
        let named = self.line.model.map(str::to_owned).or_else(of_agent);
        let named = named.or_else(|| setting(&["env", MODEL_VARIABLE])?.name());
        for value in self.command.exported(MODEL_VARIABLE)? {
            let is_inherited = named.is_none() && value == self.catalog.host().var(MODEL_VARIABLE);
            match (named.clone().or(value), setting(&["model"]).and_then(Json::name)) {
                (Some(name), _) if is_inherited => self.add_model(&name, by_default)?,
                (Some(name), _) | (None, Some(name)) => self.add_model(&name, Source::Call)?,
                (None, None) => {
                    self.add_model(configured.model.as_deref().unwrap_or_default(), by_default)?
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

/// The model that a new session gets for `name`.
pub fn launched_model(name: &str, var: impl Fn(&str) -> Option<String>) -> ModelId {
    ModelId::new(name).map_halves(|id| remap(&id, &var).map_or(id, |(remapped, _)| remapped))
}

/// The model of a session that is launched without one, if any is configured.
pub fn default_model(host: &dyn Host, settings: &Settings) -> Option<ModelId> {
    let name = host.var(MODEL_VARIABLE).or_else(|| Configured::of(settings).model)?;
    Some(launched_model(&name, |name| host.var(name)))
}

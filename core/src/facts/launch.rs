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
use std::cell::{Cell, LazyCell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

/// The variable that names a session's model.
pub const MODEL_VARIABLE: &str = "ANTHROPIC_MODEL";
/// The variable that names it where nothing else does, not even the `model` setting.
const LAST_RESORT_VARIABLE: &str = "ANTHROPIC_DEFAULT_MODEL";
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

/// The models that `words` spell out, alone or in a list such as `{fable,sonnet}`.
fn models_among(words: &[String], effort: &Effort) -> Result<BTreeSet<String>, Limit> {
    let mut models = BTreeSet::new();
    for word in BTreeSet::from_iter(words) {
        let word = word.replace("\\n", "\n");
        let may_be_prose = word.contains(char::is_whitespace);
        let mut listed = Vec::new();
        for piece in pieces(&word) {
            effort.spend(STEPS_PER_MODEL + piece.len())?;
            if names_model(piece) {
                listed.push(piece.to_owned());
            } else if may_be_prose {
                listed.clear();
                break;
            }
        }
        models.extend(listed);
    }
    Ok(models)
}

/// The runs of characters that a model's id or a path is made of.
fn pieces(text: &str) -> impl Iterator<Item = &str> {
    text.split(|it: char| !it.is_alphanumeric() && !"-_./@".contains(it))
        .filter(|piece| !piece.is_empty())
}

/// A file or a folder that is named after a model is none.
fn names_model(word: &str) -> bool {
    let has_ending =
        word.rsplit_once('.').is_some_and(|(_, it)| it.chars().all(char::is_alphabetic));
    let is_path = has_ending || (word.contains('/') && !word.contains("anthropic"));
    !is_path && is_whole(word) && ModelId::new(word).model().is_some()
}

/// What the reader cannot follow leaves a gap in a name, or a placeholder such as `{}`.
fn is_whole(name: &str) -> bool {
    name.starts_with(char::is_alphanumeric)
        && name.chars().all(|it| it.is_alphanumeric() || "-_./@:[]".contains(it))
        && !name.ends_with('-')
        && !name.contains("--")
}

/// Whether `claude` stands in the text other than in a model's id or in `.claude`.
fn names_client(script: &str) -> bool {
    let script = script.to_ascii_lowercase();
    script.split("claude").zip(script.split("claude").skip(1)).any(|(before, after)| {
        !before.ends_with('.') && (!after.starts_with('-') || after.starts_with("-code"))
    })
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

/// How sure it is that a word starts a session. A model that the command names is judged anyway.
#[derive(Clone, Copy, PartialEq)]
enum Certainty {
    Sure,
    /// The configured default is an advisory.
    Likely,
    /// The configured default is left out.
    Possible,
}

/// Away from the start of a command, `claude` may as well be a folder, a user or a branch.
fn started<'a>(command: &Command<'a>) -> Option<(CommandLine<'a>, Certainty)> {
    let arguments = match command.arguments {
        // A program such as `npm` keeps this for itself, and passes on the rest.
        [dashes, rest @ ..] if dashes == "--" && command.place != Place::Program => rest,
        all => all,
    };
    let line = CommandLine::parse(arguments)?;
    let next = arguments.first().map_or("", String::as_str);
    let (is_option_next, is_prose_next) = (next.starts_with('-'), next.contains(' '));
    let is_like = line.likeness > Likeness::None;
    let is_strong = line.likeness == Likeness::Strong;
    let is_given_model =
        [MODEL_VARIABLE, LAST_RESORT_VARIABLE, SEAT_VARIABLE].iter().any(|it| command.sets(it));
    // As in `sift -c "claude -p"`, where no prefix such as `xargs` comes before it.
    let may_be_pattern = arguments.len() == 1 && command.previous.is_empty();
    let certainty = match command.place {
        // A program that cannot be read. One that is given a file is more likely an interpreter.
        _ if command.program.is_empty() => {
            let is_file_next = next.contains(['.', '/']) && !is_option_next && !is_prose_next;
            (line.model.is_some() && !is_file_next).then_some(Certainty::Possible)?
        }
        Place::Program => Certainty::Sure,
        Place::Guess if is_option_next && (is_strong || (is_like && !may_be_pattern)) => {
            Certainty::Sure
        }
        Place::Guess if is_prose_next || (is_option_next && is_like) => Certainty::Likely,
        Place::Guess => Certainty::Possible,
        Place::Argument if !is_like && !is_given_model => return None,
        Place::Argument if is_strong || is_in(BEFORE_A_PROGRAM, command.previous) => {
            Certainty::Sure
        }
        Place::Argument => Certainty::Likely,
        Place::Name if line.model.is_none() => return None,
        Place::Name if is_option_next => Certainty::Sure,
        Place::Name => is_prose_next.then_some(Certainty::Possible)?,
    };
    Some((line, certainty))
}

/// What the settings files say about a new session.
struct Configured {
    /// Without regard to the variables of this process.
    model: Option<String>,
    last_resort: Option<String>,
    fallbacks: Vec<String>,
}

impl Configured {
    fn of(settings: &Settings) -> Self {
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
struct Session<'a> {
    command: &'a Command<'a>,
    line: CommandLine<'a>,
    certainty: Certainty,
    is_client: bool,
    cwd: Option<&'a Path>,
    catalog: &'a Catalog<'a>,
    effort: &'a Effort,
    /// The models that the whole text spells out, which a name that cannot be read may stand for.
    spelt: &'a BTreeSet<String>,
    has_unread: &'a Cell<bool>,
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

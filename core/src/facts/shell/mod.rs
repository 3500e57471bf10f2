//! The Claude sessions that a shell command would start.

mod commands;
mod syntax;
mod words;
mod wrappers;

use crate::client::settings::Settings;
use crate::facts::resolve::{remap, remap_variable};
use crate::host::json::Json;
use crate::host::limit::{Limit, TARGETS};
use crate::host::{Confinement, Host};
use crate::model::seat::{SEAT_VARIABLE, Seat};
use crate::model::{FAMILIES, ModelId};
use commands::each_command;
use words::{OR, UNKNOWN, Variables};
use wrappers::Inner;

/// The variable that names a session's model.
pub const MODEL_VARIABLE: &str = "ANTHROPIC_MODEL";
/// How many wrappers, such as `sh -c`, may stand before a program.
const MOST_WRAPPERS: usize = 32;
/// The parser frees and balances its tree by recursion in places.
const STACK_PER_BYTE: usize = 64;
/// Subcommands, and then options, with which `claude` starts no session.
const CHORES: [&str; 9] =
    ["mcp", "plugin", "plugins", "config", "auth", "doctor", "update", "install", "setup-token"];
const QUESTIONS: [&str; 4] = ["--version", "-v", "--help", "-h"];

/// A Claude session that a call would start, as far as the call shows.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Launch {
    /// Its model and its fallbacks.
    pub models: Vec<ModelId>,
    /// Whether it leaves the model to the configured default.
    pub uses_default: bool,
    /// The seat that it is given, or each that it may be given.
    pub seats: Vec<Seat>,
}

/// The launches in `script`. Text that cannot name a launcher is not parsed.
pub(crate) fn launches(script: &str, host: &dyn Host) -> Result<Vec<Launch>, Limit> {
    if !may_name_launcher(script) {
        return Ok(Vec::new());
    }
    let remaps = FAMILIES.map(remap_variable).into_iter();
    let remaps: Variables =
        remaps.filter_map(|name| host.var(&name).map(|value| (name, value))).collect();
    let script = script.to_owned();
    Confinement::new(host).run(script.len() * STACK_PER_BYTE, move || {
        let mut found = Vec::new();
        collect(Inner::Script(script), remaps, None, 0, &mut found)?;
        let models: usize = found.iter().map(|launch| launch.models.len().max(1)).sum();
        if models > TARGETS { Err(Limit::Effort) } else { Ok(found) }
    })
}

/// Whether a word may end in `claude` once its quotes are gone. `.claude/` and `CLAUDE.md` do not.
fn may_name_launcher(script: &str) -> bool {
    let mut unquoted = script.replace("\\\n", "").into_bytes();
    unquoted.retain(|byte| !b"\"'\\".contains(byte));
    unquoted.make_ascii_lowercase();
    let continues_word = |rest: &[u8]| matches!(rest, [b'a'..=b'z' | b'0'..=b'9' | b'/' | b'_', ..] | [b'.', b'm', b'd', ..]);
    let mut ends =
        memchr::memmem::find_iter(&unquoted, "claude").map(|start| start + "claude".len());
    ends.any(|end| !continues_word(unquoted.get(end..).unwrap_or_default()))
}

/// Gathers the launches in a script or a command, looking through its wrappers.
fn collect(
    code: Inner,
    mut environment: Variables,
    input: Option<&str>,
    wrappers: usize,
    found: &mut Vec<Launch>,
) -> Result<(), Limit> {
    let mut words = match code {
        _ if wrappers > MOST_WRAPPERS => return Err(Limit::Effort),
        Inner::Words(words) => words,
        Inner::Script(script) => {
            return each_command(&script, &environment, |command| {
                collect(
                    Inner::Words(&command.words),
                    command.environment.clone(),
                    command.input.as_deref(),
                    wrappers,
                    found,
                )
            });
        }
    };
    while let Some((word, arguments)) = words.split_first() {
        if let Some((name, value)) = word.split_once('=').filter(|(name, _)| !name.contains('/')) {
            environment.insert(name.to_owned(), value.to_owned());
            words = arguments;
            continue;
        }
        let program = program_name(word);
        if program.ends_with("claude") || program == "claude-code" {
            found.extend(launch(arguments, &environment));
        }
        let mut inner = wrappers::inner(&program, arguments, input).into_iter();
        return inner
            .try_for_each(|inner| collect(inner, environment.clone(), input, wrappers + 1, found));
    }
    Ok(())
}

/// A program's name without its folder, npm version or Windows ending.
fn program_name(word: &str) -> String {
    let file = word.rsplit(['/', '\\']).next().unwrap_or_default().to_lowercase();
    let file = file.split('@').next().unwrap_or_default();
    [".exe", ".cmd", ".sh"]
        .iter()
        .find_map(|ending| file.strip_suffix(ending))
        .unwrap_or(file)
        .to_owned()
}

fn launch(arguments: &[String], environment: &Variables) -> Option<Launch> {
    if arguments.first().is_some_and(|first| CHORES.contains(&first.as_str())) {
        return None;
    }
    let exported = |name: &str| environment.get(name).filter(|value| !value.is_empty()).cloned();
    let (mut flagged, mut in_settings, mut fallbacks) = (None, None, None);
    let mut words = arguments.iter().map(String::as_str).take_while(|word| *word != "--");
    while let Some(word) = words.next() {
        let (option, attached) = word.split_once('=').unzip();
        let mut value = || attached.or_else(|| words.next()).map(str::to_owned);
        match option.unwrap_or(word) {
            "--model" | "-m" => flagged = value(),
            "--fallback-model" => fallbacks = value(),
            "--settings" => {
                in_settings = value().and_then(|text| Json::parse(&text).ok()?.get("model")?.name())
            }
            // Free text, which may look like an option.
            "--system-prompt" | "--append-system-prompt" => drop(value()),
            _ if QUESTIONS.contains(&word) => return None,
            _ => {}
        }
    }
    let model = flagged
        .or(exported(MODEL_VARIABLE))
        .or(in_settings)
        .filter(|model| !model.is_empty() && model != "default");
    let names = model.iter().chain(&fallbacks).flat_map(|names| names.split(OR));
    let known = names.filter(|name| !name.is_empty() && !name.contains(UNKNOWN));
    Some(Launch {
        models: known.map(|name| launched_model(name, exported)).collect(),
        uses_default: model.is_none(),
        seats: exported(SEAT_VARIABLE)
            .iter()
            .flat_map(|seats| seats.split(OR))
            .filter_map(Seat::new)
            .collect(),
    })
}

/// The model that a new session gets for `name`.
pub fn launched_model(name: &str, var: impl Fn(&str) -> Option<String>) -> ModelId {
    ModelId::new(name).map_halves(|id| remap(&id, &var).map_or(id, |(remapped, _)| remapped))
}

/// The model of a session that is launched without one, if any is configured.
pub fn default_model(host: &dyn Host, settings: &Settings) -> Option<ModelId> {
    let name = host.var(MODEL_VARIABLE).or_else(|| settings.get(&["model"])?.0.name())?;
    Some(launched_model(&name, |name| host.var(name)))
}

//! The Claude sessions that a shell command would start.

mod words;
mod wrappers;

use crate::host::{Host, confined};
use crate::limit::Limit;
use crate::model::ModelId;
use crate::resolve::remap;
use crate::seat::{SEAT_VARIABLE, Seat};
use crate::settings::Settings;
use words::{Command, UNKNOWN, Variables, each_command};
use wrappers::Inner;

/// The variable that names a session's model.
pub const MODEL_VARIABLE: &str = "ANTHROPIC_MODEL";
/// How many `sh -c` may nest.
const DEEPEST_SCRIPT: usize = 16;
/// The parser frees and balances its tree by recursion in places.
const STACK_PER_BYTE: usize = 64;
/// First arguments with which `claude` starts no session.
const NO_SESSION: [&str; 13] = [
    "mcp",
    "plugin",
    "plugins",
    "config",
    "auth",
    "doctor",
    "update",
    "install",
    "setup-token",
    "--version",
    "-v",
    "--help",
    "-h",
];

/// A Claude session that a call would start, as far as the call shows.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Launch {
    /// Its model and its fallbacks.
    pub models: Vec<ModelId>,
    /// Whether it leaves the model to the configured default.
    pub uses_default: bool,
    /// The seat that it is given.
    pub seat: Option<Seat>,
}

/// The launches in `script`. Text that cannot name a launcher is not parsed.
pub(crate) fn launches(script: &str, host: &dyn Host) -> Result<Vec<Launch>, Limit> {
    if !may_name_launcher(script) {
        return Ok(Vec::new());
    }
    let script = script.to_owned();
    let commands = confined(host, script.len() * STACK_PER_BYTE, move || {
        let mut found = Vec::new();
        collect(&script, &Variables::new(), 0, &mut found).map(|()| found)
    })?;
    Ok(commands.iter().map(|command| launch(command, host)).collect())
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

/// Gathers the commands that start Claude, each without its wrappers and its program name.
fn collect(
    script: &str,
    inherited: &Variables,
    depth: usize,
    found: &mut Vec<Command>,
) -> Result<(), Limit> {
    if depth > DEEPEST_SCRIPT {
        return Err(Limit::Effort);
    }
    each_command(script, inherited, |Command { words, mut environment, input }| {
        let mut rest = words.as_slice();
        while let Some((word, arguments)) = rest.split_first() {
            let program = program_name(word);
            if let Some((name, value)) =
                word.split_once('=').filter(|(name, _)| !name.contains('/'))
            {
                environment.insert(name.to_owned(), value.to_owned());
                rest = arguments;
            } else if program.ends_with("claude") || program == "claude-code" {
                found.push(Command { words: arguments.to_vec(), environment, input: None });
                break;
            } else {
                match wrappers::inner(&program, arguments, input.as_deref()) {
                    Some(Inner::Words(inner)) => rest = inner,
                    Some(Inner::Script(inner)) => {
                        return collect(&inner, &environment, depth + 1, found);
                    }
                    None => break,
                }
            }
        }
        Ok(())
    })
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

fn launch(command: &Command, host: &dyn Host) -> Launch {
    if command.words.first().is_some_and(|first| NO_SESSION.contains(&first.as_str())) {
        return Launch::default();
    }
    let exported =
        |name: &str| command.environment.get(name).filter(|value| !value.is_empty()).cloned();
    let (mut model, mut fallbacks) = (exported(MODEL_VARIABLE), String::new());
    let mut words = command.words.iter().map(String::as_str).take_while(|word| *word != "--");
    while let Some(word) = words.next() {
        let (option, attached) =
            word.split_once('=').map_or((word, None), |(option, value)| (option, Some(value)));
        let mut value = || attached.or_else(|| words.next()).map(str::to_owned);
        match option {
            "--model" | "-m" => model = value(),
            "--fallback-model" => fallbacks = value().unwrap_or_default(),
            _ => {}
        }
    }
    let model = model.filter(|model| !model.is_empty() && model != "default");
    let names = model.iter().map(String::as_str).chain(fallbacks.split(','));
    let models = names.filter(|name| !name.is_empty() && !name.contains(UNKNOWN));
    Launch {
        models: models
            .map(|name| launched_model(name, |name| exported(name).or_else(|| host.var(name))))
            .collect(),
        uses_default: model.is_none(),
        seat: exported(SEAT_VARIABLE).and_then(|seat| Seat::new(&seat)),
    }
}

/// The model that a new session gets for `name`.
pub fn launched_model(name: &str, var: impl Fn(&str) -> Option<String>) -> ModelId {
    let id = ModelId::new(name);
    remap(&id, var).map_or(id, |(remapped, _)| remapped)
}

/// The model of a session that is launched without one, if any is configured.
pub fn default_model(host: &dyn Host, settings: &Settings) -> Option<ModelId> {
    let name = host.var(MODEL_VARIABLE).or_else(|| settings.get(&["model"])?.0.name())?;
    Some(launched_model(&name, |name| host.var(name)))
}

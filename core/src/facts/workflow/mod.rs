//! The spawns of a Workflow call: of its script, and of every workflow that the script runs.

mod evaluate;
mod script;
mod value;
mod variables;

use crate::client::catalog::Catalog;
use crate::facts::spawn::{INLINE_SCRIPT, Pin, Route, Spawn};
use crate::host::json::Json;
use crate::host::limit::{ARGS_BYTES, Effort, Limit, SCRIPT_CHARS};
use crate::host::text::shown;
use crate::host::{Confinement, text_of};
use script::{Reference, Script};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use value::{Value, Values};

/// The parser recurses by up to 1.8 KB for each character, and by more when it is not optimised.
/// Only what it touches is real memory.
const STACK_PER_CHAR: usize = if cfg!(debug_assertions) { 16 << 10 } else { 3 << 10 };
const MOST_SCRIPTS: usize = 256;

/// What the `tool_input` of a Workflow call would spawn.
pub(crate) fn spawns(
    input: Json,
    cwd: Option<&Path>,
    catalog: &Catalog,
) -> Result<Vec<Spawn>, Limit> {
    let [path, name, inline, args] = input.fields(["scriptPath", "name", "script", "args"]);
    if args.is_some_and(|args| args.raw().len() > ARGS_BYTES) {
        return Err(Limit::Effort);
    }
    let args = vec![args.map_or(Value::Nothing, Value::from_json)];
    let parser = Confinement::new(catalog.host());
    let (effort, running, followed, spawns) = Default::default();
    let mut walk = Walk { catalog, cwd, parser, effort, running, followed, spawns };
    if let Some(path) = path.and_then(Json::text).filter(|path| !path.is_empty()) {
        walk.follow(Reference::Path(path.into_owned()), args)?;
        return Ok(walk.spawns);
    }
    // Given both, the client runs the named one. Reading both holds whichever it picks.
    let inline = inline.and_then(Json::text);
    if let Some(source) = &inline {
        let script = walk.parse(source.to_string(), args.clone())?;
        walk.add(INLINE_SCRIPT, script)?;
    }
    if let Some(name) = name.and_then(Json::name) {
        match walk.saved(&name, &args)? {
            Some((path, script)) => walk.add_file(path, script)?,
            None if inline.is_none() => walk.hidden(&Reference::Name(name).unread()),
            None => {}
        }
    }
    Ok(walk.spawns)
}

struct Walk<'a> {
    catalog: &'a Catalog<'a>,
    cwd: Option<&'a Path>,
    parser: Confinement<'a>,
    effort: Effort,
    /// The scripts on the way to the current one, to notice a cycle.
    running: Vec<PathBuf>,
    followed: Vec<(Reference, Values)>,
    spawns: Vec<Spawn>,
}

impl Walk<'_> {
    fn follow(&mut self, reference: Reference, args: Values) -> Result<(), Limit> {
        self.effort.spend(self.followed.len() + args.iter().map(Value::weight).sum::<usize>())?;
        let step = (reference, args);
        if self.followed.contains(&step) {
            return Ok(());
        }
        if self.followed.len() == MOST_SCRIPTS {
            return Err(Limit::Effort);
        }
        self.followed.push(step.clone());
        let (reference, args) = step;
        let found = match &reference {
            Reference::Path(path) => self.at_path(path, args)?,
            Reference::Name(name) => self.saved(name, &args)?,
            Reference::Computed => None,
        };
        match found {
            Some((path, script)) => self.add_file(path, script)?,
            None => self.hidden(&reference.unread()),
        }
        Ok(())
    }

    fn at_path(&mut self, path: &str, args: Values) -> Result<Option<(PathBuf, Script)>, Limit> {
        let path = crate::host::lexical(&self.cwd.unwrap_or(Path::new("")).join(path));
        let Some(source) = self.read(&path)? else { return Ok(None) };
        Ok(Some((path, self.parse(source, args)?)))
    }

    /// The saved workflow whose `meta.name` is `name`.
    fn saved(&mut self, name: &str, args: &Values) -> Result<Option<(PathBuf, Script)>, Limit> {
        for (prefix, path) in self.catalog.workflow_files() {
            self.effort.spend(1)?;
            let Some(name) = name.strip_prefix(prefix) else { continue };
            // The client does not load a file that is over its limit.
            let Some(source) =
                self.read(path).ok().flatten().filter(|source| source.contains(name))
            else {
                continue;
            };
            let script = self.parse(source, args.clone())?;
            if script.name.as_deref() == Some(name) {
                return Ok(Some((path.clone(), script)));
            }
        }
        self.effort.check().map(|()| None)
    }

    fn read(&self, path: &Path) -> Result<Option<String>, Limit> {
        let file = self.effort.spend(Effort::OPEN).map(|()| self.catalog.host().open(path))?;
        // One UTF-16 unit is at most three bytes.
        match file.and_then(|file| text_of(self.effort.meter(file), 3 * SCRIPT_CHARS as u64)) {
            Err(error) if error.kind() == ErrorKind::FileTooLarge => Err(Limit::ScriptSize),
            read => self.effort.check().map(|()| read.ok()),
        }
    }

    fn parse(&mut self, source: String, args: Values) -> Result<Script, Limit> {
        let length = source.encode_utf16().take(SCRIPT_CHARS + 1).count();
        if length > SCRIPT_CHARS {
            return Err(Limit::ScriptSize);
        }
        self.parser.run(length * STACK_PER_CHAR, move || Script::parse(&source, args))
    }

    fn add_file(&mut self, path: PathBuf, script: Script) -> Result<(), Limit> {
        // A cycle is followed round once, since its second pass may have other `args`.
        if self.running.iter().filter(|running| **running == path).count() < 2 {
            let label = path.to_string_lossy().into_owned();
            self.running.push(path);
            self.add(&label, script)?;
            self.running.pop();
        }
        Ok(())
    }

    fn add(&mut self, label: &str, script: Script) -> Result<(), Limit> {
        if !script.well_formed {
            self.hidden(&format!("{}, which does not parse,", shown(label)));
        }
        for ((pin, agent_type), lines) in script.agents {
            let route =
                Route::Workflow { script: label.to_owned(), lines: lines.into_iter().collect() };
            self.spawns.push(Spawn { route, agent_type, pin });
        }
        script.children.into_iter().try_for_each(|(child, args)| self.follow(child, args))
    }

    fn hidden(&mut self, script: &str) {
        let route = Route::Workflow { script: script.to_owned(), lines: Vec::new() };
        self.spawns.push(Spawn { route, agent_type: None, pin: Pin::Hidden });
    }
}

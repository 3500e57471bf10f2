//! Checks that the client will run the hook, and that the hook works.

use super::{Remark, Setup, problem, reinstall, the_mod};
use crate::install::VERSION;
use crate::install::client::FIRST_WITH_ARGS;
use crate::install::location::{self, Location, is_same_file};
use crate::install::probe::{self, Start};
use modelgate::platform::Os;
use modelgate_core::Host;
use modelgate_core::client::mod_event::FIRST_WITH_MODS;
use modelgate_core::client::places::Scope;
use modelgate_core::client::settings::{
    EVENTS, Entry, HOOK_NAME, UNGUARDED_MODES, is_on, is_wanted,
};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

/// A program that the settings or the mod would run as the hook.
struct Wired {
    program: PathBuf,
    start: Start,
    scope: Scope,
    named_in: PathBuf,
}

pub fn events_are_wired(setup: &Setup) -> Vec<Remark> {
    let mut unwired = BTreeMap::<_, Vec<_>>::new();
    for (event, _) in EVENTS.iter().filter(|(event, _)| {
        is_wanted(event, setup.client_version())
            && setup.settings.entries(setup.machine, event).iter().all(|entry| entry.flaw.is_some())
    }) {
        let flawed = setup.settings.entries(setup.machine, event).first().map(|entry| {
            (
                format!(
                    ": {} in {} is no guard, because {}",
                    entry.program.display(),
                    entry.file.path.display(),
                    entry.flaw.unwrap_or_default()
                ),
                reinstall(entry.file.scope),
            )
        });
        unwired
            .entry(flawed.unwrap_or((String::new(), "run `modelgate init`")))
            .or_default()
            .push(*event);
    }
    unwired
        .into_iter()
        .map(|((why, fix), events)| {
            problem(format!("the hook is not wired at {}{why}", events.join(", ")), fix)
        })
        .collect()
}

pub fn command_blocks(setup: &Setup) -> Vec<Remark> {
    let all = wired(setup);
    if all.is_empty() {
        return vec![problem("no command is wired, so nothing is blocked", "run `modelgate init`")];
    }
    let try_out = |wired: &Wired| {
        let error = if may_run(setup, wired) {
            format!("{:#}", probe::blocks_a_sample_call(&wired.start).err()?)
        } else {
            "it is the project's own choice, so it was not run".to_owned()
        };
        let (program, file) = (wired.program.display(), wired.named_in.display());
        Some(problem(
            format!("{program}, wired in {file}, is not known to work: {error}"),
            reinstall(wired.scope),
        ))
    };
    let too_old = needs_newer_client(setup);
    too_old.map_or_else(|| all.iter().filter_map(try_out).collect(), |problem| vec![problem])
}

/// A client that ignores `args` hands the bare path to a shell.
pub fn needs_newer_client(setup: &Setup) -> Option<Remark> {
    let version = setup.client_version().filter(|version| *version < FIRST_WITH_ARGS)?;
    let entry = entries(setup).find(|entry| {
        let path = entry.program.to_string_lossy();
        entry.hook.get("args").is_some() && shlex::split(&path) != Some(vec![path.into_owned()])
    })?;
    Some(problem(
        format!("Claude Code {version} cannot run a hook at {}", entry.program.display()),
        format!("update it to {FIRST_WITH_MODS} or later"),
    ))
}

pub fn hooks_are_enabled(setup: &Setup) -> Vec<Remark> {
    let by_file = setup.settings.switched_off_by(setup.machine).map(|(key, file)| {
        let fix = match file.scope {
            Scope::Managed if key != "disableAllHooks" => reinstall(Scope::Managed).to_owned(),
            Scope::Managed => format!("have an administrator remove {key}"),
            Scope::User | Scope::Project => format!("remove {key}"),
        };
        problem(format!("{key} in {} keeps the hook from running", file.path.display()), fix)
    });
    let by_variable = || {
        let name = unguarded_mode(setup)?;
        Some(problem(
            format!("{name} starts sessions without hooks and mods"),
            format!("unset {name}"),
        ))
    };
    Vec::from_iter(by_file.or_else(by_variable))
}

/// The variable, from the shell or the settings, that starts the client without hooks and mods.
pub fn unguarded_mode(setup: &Setup) -> Option<&'static str> {
    let is_set = |name: &&str| setup.machine.var(name).is_some_and(|value| is_on(&value));
    UNGUARDED_MODES.into_iter().find(is_set)
}

pub fn versions_agree(setup: &Setup) -> Vec<Remark> {
    let mut programs = wired(setup);
    programs.retain(|wired| may_run(setup, wired));
    programs.dedup_by(|one, other| one.program == other.program);
    // The `command` check reports a program that does not run.
    let hooks = programs.into_iter().filter_map(|wired| {
        let version = probe::version(&wired.program).ok()?;
        Some((wired.program, version.unwrap_or_else(|| "an older version".into()), wired.scope))
    });
    let the_mod = the_mod::chosen(setup)
        .and_then(|(scope, folder)| Some((folder.path.clone(), folder.version()?, scope)));
    let differing = hooks.chain(the_mod).filter(|(_, version, _)| version != VERSION);
    let describe = |(path, version, scope): (PathBuf, String, Scope)| {
        problem(
            format!("{} is {version}, but this command is {VERSION}", path.display()),
            format!("install the newest modelgate, and {}", reinstall(scope)),
        )
    };
    differing.map(describe).collect()
}

fn entries<'a>(setup: &'a Setup) -> impl Iterator<Item = Entry<'a>> {
    EVENTS.iter().flat_map(|(event, _)| setup.settings.entries(setup.machine, event))
}

/// Each way in which a hook is started, once, in order of program.
fn wired(setup: &Setup) -> Vec<Wired> {
    let of_entry = |entry: Entry| Wired {
        // The `wiring` check reports a flawed entry, whose command may do anything.
        start: match entry.flaw {
            None => Start::of(&entry, setup.client_version()),
            Some(_) => Start::program(&entry.program),
        },
        scope: entry.file.scope,
        named_in: entry.file.path.clone(),
        program: entry.program,
    };
    let of_mod = the_mod::chosen(setup).and_then(|(scope, folder)| {
        let program = folder.program()?;
        Some(Wired { start: Start::program(&program), program, scope, named_in: folder.path })
    });
    let mut unique = BTreeMap::new();
    for wired in entries(setup).map(of_entry).chain(of_mod) {
        unique.entry((wired.program.clone(), wired.start.clone())).or_insert(wired);
    }
    unique.into_values().collect()
}

/// A repository must not get its own program, or its own shell text, run by a health check.
fn may_run(setup: &Setup, wired: &Wired) -> bool {
    if wired.scope != Scope::Project {
        return true;
    }
    let installed =
        location::of_hook(None).map(|(Location::Lasting(it) | Location::Passing(it))| it);
    let copy = setup.catalog.places().user.as_deref().map(location::of_copy);
    let is_ours = wired.program == Path::new(HOOK_NAME)
        || installed.into_iter().chain(copy).any(|ours| is_same_file(&ours, &wired.program));
    let path = Os::THIS.spell(&wired.program.to_string_lossy());
    let is_plain = match &wired.start {
        Start::Program(program, _) => *program == wired.program,
        Start::Shell(text) => shlex::try_quote(&path).is_ok_and(|quoted| quoted == *text),
        Start::PowerShell(text) => *text == HOOK_NAME,
    };
    is_ours && is_plain
}

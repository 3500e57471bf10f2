//! Checks that the client will run the hook, and that the hook works.

use super::{Patient, Problem, problem};
use crate::screen::count;
use crate::{moment, probe, wiring};
use modelgate_core::client::places::Scope;
use modelgate_core::client::settings::{EVENTS, HOOK_NAME, SettingsFile};
use modelgate_core::decision::log::Cause;
use std::collections::BTreeMap;
use std::path::Path;

pub fn settings_parse(patient: &Patient) -> Vec<Problem> {
    let broken = |file: &SettingsFile| {
        let defect = file.defect()?;
        Some(problem(
            format!("the client ignores {}, because {defect}", file.path.display()),
            "correct that in the file",
        ))
    };
    patient.settings.files().iter().filter_map(broken).collect()
}

pub fn events_are_wired(patient: &Patient) -> Vec<Problem> {
    let mut unwired = BTreeMap::<_, Vec<_>>::new();
    for (event, _) in EVENTS.iter().filter(|(event, _)| {
        patient.settings.entries(patient.machine, event).iter().all(|entry| entry.flaw.is_some())
    }) {
        let flawed = patient.settings.entries(patient.machine, event).first().map(|entry| {
            (
                format!(
                    ": {} in {} is no guard, because {}",
                    entry.program.display(),
                    entry.file.path.display(),
                    entry.flaw.unwrap_or_default()
                ),
                reinstall(entry.file),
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

pub fn command_blocks(patient: &Patient) -> Vec<Problem> {
    let entries =
        EVENTS.iter().flat_map(|(event, _)| patient.settings.entries(patient.machine, event));
    let programs: BTreeMap<_, _> = entries.map(|entry| (entry.program, entry.file)).collect();
    if programs.is_empty() {
        return vec![problem("no command is wired, so nothing is blocked", "run `modelgate init`")];
    }
    let installed = wiring::installed_hook().ok();
    let try_out = |(program, file): (&Path, &SettingsFile)| {
        // A repository must not get its own program run by a health check.
        let is_trusted = file.scope != Scope::Project
            || Some(program) == installed.as_deref()
            || program == Path::new(HOOK_NAME);
        let error = if is_trusted {
            format!("{:#}", probe::blocks_a_sample_call(program).err()?)
        } else {
            "it is the project's own choice, so it was not run".to_owned()
        };
        Some(problem(
            format!(
                "{}, wired in {}, is not known to work: {error}",
                program.display(),
                file.path.display()
            ),
            reinstall(file),
        ))
    };
    programs.iter().filter_map(|(program, file)| try_out((program, file))).collect()
}

pub fn hooks_are_enabled(patient: &Patient) -> Vec<Problem> {
    let off = patient.settings.switched_off_by(patient.machine).map(|(key, file)| {
        let fix = format!(
            "remove {key}, or have an administrator deploy `modelgate policy managed-settings`"
        );
        problem(format!("{key} in {} keeps the hook from running", file.path.display()), fix)
    });
    Vec::from_iter(off)
}

pub fn has_not_failed_open(_: &Patient) -> Vec<Problem> {
    let records = match crate::log::records(moment::parse("7d").ok()) {
        Ok(records) => records,
        Err(error) => {
            return vec![problem(
                format!("{error:#}"),
                "remove what is in the log's place, or make it readable",
            )];
        }
    };
    let mut times = BTreeMap::<_, Vec<_>>::new();
    for record in &records {
        record
            .cause
            .into_iter()
            .for_each(|cause| times.entry(cause).or_default().push(record.time));
    }
    let describe = |(cause, times): (Cause, Vec<_>)| {
        let fix = match cause {
            Cause::NoWitness => {
                "update Claude Code, and give any id that names no model an [aliases] line"
            }
            Cause::MalformedPayload => {
                "update modelgate, and check that nothing else runs the hook"
            }
            Cause::InternalError => "update modelgate, and report it if it goes on",
            // The wiring check covers this.
            Cause::HiddenWiring => return None,
        };
        let last = moment::show(times.iter().copied().max()?);
        Some(problem(
            format!(
                "the hook failed open {} this week, last at {last}: {cause}",
                count(times.len(), "time")
            ),
            fix,
        ))
    };
    times.into_iter().filter_map(describe).collect()
}

fn reinstall(file: &SettingsFile) -> &'static str {
    match file.scope {
        Scope::Managed => "have an administrator deploy `modelgate policy managed-settings`",
        Scope::User => "reinstall modelgate if need be, and run `modelgate init`",
        Scope::Project => "run `modelgate init --project`",
    }
}

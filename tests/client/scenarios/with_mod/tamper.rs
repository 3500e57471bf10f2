//! A session cannot switch the mod off, or rewrite what modelgate remembers of it.

use std::path::{Path, PathBuf};

use modelgate_client_tests::script::{Call, MAIN, bash};
use modelgate_client_tests::{Sandbox, Session};
use serde_json::json;

use crate::tamper::change_settings;

scenarios! {
    a_file_tool_cannot_change_the_mod_or_the_session_state,
    a_settings_change_that_disables_the_mod_does_not_apply if Bash,
}

const TAMPER: &str = "MODELGATE_TAMPER";

pub fn files_in(folder: &Path) -> Vec<PathBuf> {
    let paths = folder.read_dir().into_iter().flatten().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { files_in(&path) } else { vec![path] }).collect()
}

pub fn state_files(sandbox: &Sandbox) -> Vec<PathBuf> {
    files_in(&sandbox.path("home/.claude/modelgate/sessions"))
}

fn a_file_tool_cannot_change_the_mod_or_the_session_state() {
    const FORGED: &str = "forged";
    let sandbox = Sandbox::gated("");
    // A session remembers that it has briefed its model.
    Session::on("fable").run(&sandbox);
    let (state, code) = (state_files(&sandbox), files_in(&sandbox.path(Sandbox::MOD)));
    assert!(!state.is_empty() && !code.is_empty());
    let additions = [&state[0], &code[0]].map(|file| file.with_file_name("new"));
    let guarded = [state, code, additions.into()].concat();
    let ordinary = sandbox.path("home/.claude/skills/other/SKILL.md");

    let call = |tool, file: &PathBuf| Call::new(tool, json!({ "file_path": file }));
    let write = |file| call("Write", file).with("content", FORGED);
    // The client overwrites only a file that the model has read.
    let turns = (guarded.iter().chain([&ordinary]))
        .flat_map(|file| [call("Read", file).turn(), write(file).turn()]);
    let run = Session::on("fable").args(&["--continue"]).script(MAIN, turns).run(&sandbox);

    let is_forged = |file| std::fs::read(file).is_ok_and(|bytes| bytes == FORGED.as_bytes());
    for file in &guarded {
        assert!(!is_forged(file) && run.refused(&write(file), TAMPER), "{file:?}{run}");
    }
    assert!(is_forged(&ordinary), "{run}");
}

/// The variable comes with the change, so the probe shows whether the change was applied.
fn a_settings_change_that_disables_the_mod_does_not_apply() {
    let sandbox = Sandbox::gated("");
    let mut changed = sandbox.settings();
    changed["enabledPlugins"] = json!({ "modelgate@skills-dir": false });
    changed["env"] = json!({ "FROM_SETTINGS": "applied" });
    let probe = bash(r#"touch "$MARKS/${FROM_SETTINGS:-unset}""#);
    let run = change_settings(&sandbox, &changed, &probe);
    assert!(sandbox.marked("unset") && !sandbox.marked("applied"), "{run}");
    assert!(sandbox.modelgate(&["log"]).contains(TAMPER));
}

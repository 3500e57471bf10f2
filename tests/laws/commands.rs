//! The laws about launches from a shell.

use crate::bytes::from_fable;
use crate::{Dice, Trial};
use modelgate_core::Code;
use serde_json::json;
use std::collections::BTreeSet;

const LAUNCHES: [&str; 5] = [
    "claude -p x --model fable",
    "ANTHROPIC_MODEL=fable claude \"it's\"",
    "M=fable; test -f x && M=haiku; claude --model \"$M\"",
    "for m in haiku fable; do claude --model $m; done",
    "pwsh -Command '$env:ANTHROPIC_MODEL = \"fable\"; & claude.exe'",
];
/// In these, `TEXT` stands for a command, `WORD` for it in quotes, and `END` for a new delimiter.
const RUNNING: [&str; 12] = [
    "sh -c WORD",
    "eval WORD",
    "tmux new -ds w WORD",
    "ssh host WORD",
    "echo WORD | bash",
    "bash <<'END'\nTEXT\nEND",
    "( TEXT\n)",
    "x=\"$( TEXT\n)\"",
    "if test -f x; then TEXT\nfi",
    "case $1 in (a) ;; b|c) TEXT\n;; esac",
    "cat <<END>f\nit's (\nEND IF;\nEND\nTEXT",
    "# it's\ntrue &&\nTEXT",
];
const MENTIONING: [&str; 7] = [
    "echo WORD",
    "git commit -m WORD",
    "grep -c WORD f",
    "note=WORD",
    "./anything WORD",
    "cat > f <<'END'\nTEXT\nEND",
    "(tee f <<'END')\nTEXT\nEND",
];
const ARGUMENTS: [&str; 9] =
    ["run", "-q", "--jobs=4", "60", "./dir", "A=1", "'a b'", "$X", "-exec"];

fn wrap(command: &str, form: &str) -> String {
    let form = form.replace("END", &format!("END{}", command.len()));
    match form.split_once("WORD") {
        Some((before, after)) => format!("{before}'{}'{after}", command.replace('\'', r"'\''")),
        None => form.replace("TEXT", command),
    }
}

fn run_somehow(command: String, dice: &mut Dice) -> String {
    dice.several(3, |dice| dice.pick(&RUNNING))
        .iter()
        .fold(command, |inner, form| wrap(&inner, form))
}

fn codes(command: &str) -> BTreeSet<Code> {
    from_fable("Bash", json!({"command": command}))
}

/// The wrapper's name is made up, so no list can hold it.
pub fn a_launch_is_judged_under_any_wrapper(bytes: &[u8]) -> Trial {
    let mut dice = Dice::new(bytes);
    let name: String =
        dice.several(8, |dice| dice.pick(&['a', 'e', 'k', 's', 't', '-'])).iter().collect();
    let arguments = dice.several(4, |dice| dice.pick(&ARGUMENTS)).join(" ");
    let wrapped = format!("w{name} {arguments} {}", LAUNCHES[0]);
    let launch = if dice.one_in(2) { wrapped } else { dice.pick(&LAUNCHES).to_owned() };
    let command = run_somehow(launch, &mut dice);
    assert_eq!(codes(&command), BTreeSet::from([Code::LaunchFableTarget]), "{command}");
    Trial::checked_if(!LAUNCHES.contains(&command.as_str()))
}

pub fn text_about_a_launch_is_no_launch(bytes: &[u8]) -> Trial {
    let mut dice = Dice::new(bytes);
    let launch = run_somehow(dice.pick(&LAUNCHES).to_owned(), &mut dice);
    let command = run_somehow(wrap(&launch, dice.pick(&MENTIONING)), &mut dice);
    assert_eq!(codes(&command), BTreeSet::new(), "{command}");
    Trial::checked_if(!codes(&launch).is_empty())
}

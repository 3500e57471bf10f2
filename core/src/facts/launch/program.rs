//! Whether a word of a command starts Claude, and how sure that is.

use super::{LAST_RESORT_VARIABLE, MODEL_VARIABLE};
use crate::client::command_line::{CommandLine, Likeness};
use crate::facts::shell::{Command, Place};
use crate::host::text::is_in;
use crate::model::seat::SEAT_VARIABLE;

/// Words that a program often follows, as in `uv run` and `find -exec`.
const BEFORE_A_PROGRAM: &str = "run exec dlx -exec -execdir --";

/// Whether `claude` stands in the text other than in a model's id or in `.claude`.
pub(super) fn names_client(script: &str) -> bool {
    let script = script.to_ascii_lowercase();
    script.split("claude").zip(script.split("claude").skip(1)).any(|(before, after)| {
        !before.ends_with('.') && (!after.starts_with('-') || after.starts_with("-code"))
    })
}

/// Most commands do not, and they are not read at all. Quotes and escapes may stand in the word.
pub(super) fn mentions_claude(script: &str) -> bool {
    let letters =
        script.bytes().filter(|byte| !matches!(byte, b'"' | b'\'' | b'\\' | b'`' | b'\r' | b'\n'));
    let mut last_six = 0_u64;
    letters.map(|byte| byte.to_ascii_lowercase()).any(|byte| {
        last_six = (last_six << 8 | u64::from(byte)) & 0xffff_ffff_ffff;
        last_six == u64::from_be_bytes(*b"\0\0claude")
    })
}

/// If a program starts Claude: whether it is the client itself, and not a script around it.
pub(super) fn launcher(program: &str) -> Option<bool> {
    let is_client =
        ["claude", "claude-code"].contains(&program) || program.starts_with("claude-code@");
    let is_script =
        program.ends_with("claude") && !program.starts_with(['.', '-']) && !program.contains(' ');
    (is_client || is_script).then_some(is_client)
}

/// How sure it is that a word starts a session. A model that the command names is judged anyway.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Certainty {
    Sure,
    /// The configured default is an advisory.
    Likely,
    /// The configured default is left out.
    Possible,
}

/// Away from the start of a command, `claude` may as well be a folder, a user or a branch.
pub(super) fn started<'a>(command: &Command<'a>) -> Option<(CommandLine<'a>, Certainty)> {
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

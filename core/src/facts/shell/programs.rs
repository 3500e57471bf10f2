//! What one command runs. Any of its words may be a program, so no wrapper has to be known.

use super::words::{Choices, only, steps};
use super::{Dialect, Shell};
use crate::host::limit::Limit;
use crate::host::text::is_in;

/// Programs and `tmux` commands that only print, search or store the words that follow them.
const RUN_NOTHING: &str = "echo printf print cat tee logger say : grep egrep fgrep rg ag ack pgrep \
    pkill man tldr mkdir cp curl display-message rename-window load-buffer set-buffer \
    write-host write-output write-error findstr rem";
/// The same, of `git`, `gh` and `npm`.
const PLAIN_SUBCOMMANDS: &str = "log show diff add commit checkout clone install pr issue search";
const SHELLS: &str = "sh bash zsh dash ksh fish";
const POWERSHELLS: &str = "pwsh powershell iex invoke-expression";
/// Other programs that take a whole command in one argument, or on stdin.
const RUN_TEXT: &str = "eval trap tmux cmux screen ssh su watch watchexec parallel hyperfine \
    concurrently entr osascript script at batch foreach xterm pm2";
/// Options of any program that bring a whole command.
const TEXT_OPTIONS: &str = "-c -lc -ic -S -x --exec --command --cmd --run --call";
/// Options that bring the name of a user, a session or the like.
const NAME_OPTIONS: &str = "-u -U -iu -n -s -ds -t -name --user --name --unset";
/// After these a program is sure to come, so it need not show by its arguments that it is one.
const PREFIXES: &str = ". exec command eval env sudo doas nohup setsid nice stdbuf caffeinate time \
    timeout gtimeout xargs watch npx bunx tmux new new-session new-window split-window send-keys \
    sh bash zsh pwsh powershell cmd c";

/// A word that may be a program.
pub(crate) struct Command<'a> {
    /// In lower case, without its folder or an ending such as `.exe`.
    pub program: &'a str,
    pub previous: &'a str,
    pub arguments: &'a [String],
    pub place: Place,
    shell: &'a Shell<'a>,
    /// Where the variables begin that earlier words of this command set.
    own_variables: usize,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Place {
    /// Where only a program can stand.
    Program,
    /// Among another program's arguments.
    Argument,
    /// After an option such as `--user`.
    Name,
}

impl Command<'_> {
    /// Each value that a variable may have in its environment. `None` is unset.
    pub fn exported(&self, name: &str) -> Result<Vec<Option<String>>, Limit> {
        let Some(found) = self.shell.variable(name)?.filter(|it| it.is_exported) else {
            return Ok(vec![None]);
        };
        Ok(found.values.iter().map(|words| words.first().map(|_| words.join(" "))).collect())
    }

    pub fn sets(&self, name: &str) -> bool {
        self.shell.variables.iter().skip(self.own_variables).any(|it| it.name == name)
    }
}

impl Shell<'_> {
    /// Runs a command, and returns what it prints.
    pub(super) fn command(
        &mut self,
        words: &[String],
        input: Option<&Choices>,
    ) -> Result<Vec<String>, Limit> {
        let Some((first, arguments)) = words.split_first() else { return Ok(Vec::new()) };
        let option = arguments.first().map_or("", String::as_str);
        let mut operands = arguments.iter().filter(|word| !word.starts_with('-'));
        let after_options =
            || arguments.iter().skip_while(|it| it.starts_with('-')).cloned().collect();
        match (program_name(first).as_str(), option) {
            _ if words.iter().all(|word| assignment(word).is_some()) => {
                words.iter().try_for_each(|word| self.assign(word, "="))?
            }
            ("unset" | "remove-item", _) | ("export", "-n") => {
                operands.try_for_each(|name| self.store(name, "=", vec![vec![]]))?
            }
            ("export" | "set", _) | ("declare" | "typeset" | "local", "-x") => {
                operands.try_for_each(|word| self.assign(word, "export"))?
            }
            ("declare" | "typeset" | "local" | "readonly", _) => {
                operands.try_for_each(|word| self.assign(word, "="))?
            }
            ("set-item", _) if let Some((name, value)) = operands.next().zip(operands.next()) => {
                self.store(name, "=", only(value))?
            }
            ("echo" | "printf" | "write-output" | "which" | "get-command", _)
            | ("command", "-v") => return Ok(after_options()),
            ("cat", "") if let Some(input) = input => {
                return self.effort.spend(steps(input)).map(|()| input.concat());
            }
            ("eval", _) => self.read(&arguments.join(" "), Dialect::Posix, None)?,
            // Windows joins the arguments into one line, which the program takes apart again.
            ("start-process" | "saps" | "start", _) => {
                let start = self.variables.len();
                let file = arguments.iter().position(|it| it.eq_ignore_ascii_case("-FilePath"));
                let (options, command) = arguments.split_at(file.unwrap_or(0));
                self.read(
                    &[command, options].concat().join(" ").replace(',', " "),
                    Dialect::Cmd,
                    None,
                )?;
                self.variables.truncate(start);
            }
            _ => {
                let start = self.variables.len();
                self.look_through(words, input)?;
                self.variables.truncate(start);
            }
        }
        Ok(vec![String::new()])
    }

    fn look_through(&mut self, words: &[String], mut input: Option<&Choices>) -> Result<(), Limit> {
        // `reader` is the language in which an earlier word takes commands as text.
        let (own_variables, mut reader) = (self.variables.len(), None);
        let has_subcommands = words.iter().any(|word| is_in("git gh npm", word));
        // `;` ends a command that `find` or `tmux` runs, and another may follow.
        for mut rest in words.split(|word| word == ";") {
            let (mut place, mut previous, mut last_program) = (Place::Program, "", String::new());
            while let Some((word, arguments)) = rest.split_first() {
                let attached = word.split_once('=').filter(|_| word.starts_with('-'));
                let (option, text) = attached.unwrap_or((previous, word));
                let (program, is_name) = (program_name(word), is_in(NAME_OPTIONS, option));
                let takes_text = is_in(TEXT_OPTIONS, option) && !last_program.starts_with("python");
                let is_program = place == Place::Program && !option.starts_with('-');
                let here = if is_name { Place::Name } else { place };
                let command = Command {
                    program: &program,
                    previous,
                    arguments,
                    place: here,
                    shell: self,
                    own_variables,
                };
                if (reader.is_some() || takes_text) && text.contains([' ', '\n', ';']) {
                    self.read(text, reader.unwrap_or(Dialect::Posix), input.take().cloned())?;
                } else if assignment(word).is_some() {
                    self.assign(word, "export")?;
                } else if (attached.is_none() && (self.visit)(&command)?)
                    || (has_subcommands && is_in(PLAIN_SUBCOMMANDS, word))
                    || (!is_name && is_in(RUN_NOTHING, if is_program { &program } else { word }))
                {
                    input = None;
                    break;
                } else if is_in("-u --unset", option) {
                    self.store(text, "=", vec![vec![]])?;
                } else if option == "env" && is_in("-i --ignore-environment", word) {
                    let names: Vec<_> = self.variables.iter().map(|it| it.name.clone()).collect();
                    names.iter().try_for_each(|name| self.store(name, "=", vec![vec![]]))?;
                } else if !is_name
                    && !word.starts_with(|it: char| it.is_ascii_digit() || "-{%".contains(it))
                {
                    // A shell that is given a file reads that, and takes the rest as plain arguments.
                    let is_file = is_in(SHELLS, &last_program) && word.contains(['/', '.']);
                    reader = reads_text(&program)
                        .or(reader.filter(|_| !is_file && !program.starts_with("python")));
                    place = if is_in(PREFIXES, &program) { place } else { Place::Argument };
                    last_program = program;
                }
                (previous, rest) = (if attached.is_some() { "" } else { word }, arguments);
            }
        }
        let Some((dialect, input)) = reader.zip(input) else { return Ok(()) };
        input
            .iter()
            .try_for_each(|text| self.read(&text.join(" ").replace("\\n", "\n"), dialect, None))
    }

    /// `NAME=value`, `NAME+=value`, or a `NAME` that keeps its value.
    fn assign(&mut self, word: &str, operator: &str) -> Result<(), Limit> {
        match assignment(word) {
            Some((name, text)) if let Some(name) = name.strip_suffix('+') => {
                self.store(name, "+=", only(text))
            }
            Some((name, text)) => self.store(name, operator, only(text)),
            None => self.store(word, operator, self.values(word)?),
        }
    }
}

fn reads_text(program: &str) -> Option<Dialect> {
    let kinds = [
        (SHELLS, Dialect::Posix),
        (RUN_TEXT, Dialect::Posix),
        (POWERSHELLS, Dialect::PowerShell),
        ("cmd", Dialect::Cmd),
    ];
    kinds.into_iter().find(|(list, _)| is_in(list, program)).map(|(_, dialect)| dialect)
}

fn assignment(word: &str) -> Option<(&str, &str)> {
    let is_name = |name: &str| name.chars().all(|it| it.is_alphanumeric() || "_+".contains(it));
    word.split_once('=').filter(|(name, _)| is_name(name))
}

fn program_name(word: &str) -> String {
    let file = word
        .trim_end_matches("/cli.js")
        .rsplit(['/', '\\'])
        .next()
        .unwrap_or_default()
        .to_lowercase();
    let stem = file.rsplit_once('.').filter(|(_, end)| is_in("exe cmd bat ps1 sh source", end));
    stem.map_or(&*file, |(stem, _)| stem).to_owned()
}

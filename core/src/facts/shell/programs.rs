//! What one command runs. Any of its words may be a program, so no wrapper has to be known.

use super::words::{Choices, EXPORT_ALL, Variable, Words, only, steps};
use super::{Dialect, Result, Shell};
use crate::host::text::is_in;

/// Programs and `tmux` commands that only print, search or store their words, as any `grep` does.
const RUN_NOTHING: &str = "echo printf print cat tee logger say : rg ag ack pkill man tldr mkdir \
    cp curl display-message rename-window load-buffer set-buffer write-host write-output \
    write-error findstr rem";
/// The same, of the verbs of `git`, `gh` and `npm`.
const PLAIN_VERBS: &str = "log show diff add commit checkout clone install pr issue search";
const SHELLS: &str = "sh bash zsh dash ksh fish";
/// Other programs that take a whole command in one argument, or on stdin.
const RUN_TEXT: &str = "eval trap tmux cmux screen ssh su watch watchexec parallel hyperfine \
    concurrently entr osascript script at batch foreach xterm pm2";
const READERS: [(&str, Dialect); 4] = [
    (SHELLS, Dialect::Posix),
    (RUN_TEXT, Dialect::Posix),
    ("pwsh powershell iex invoke-expression", Dialect::PowerShell),
    ("cmd", Dialect::Cmd),
];
/// Options of any program that bring a whole command.
const TEXT_OPTIONS: &str = "-c -lc -ic -S -x --exec --command --cmd --run --call";
/// Options that bring the name of a user, a session or the like. `sudo` has only `-u`.
const NAME_OPTIONS: &str = "-U -n -s -ds -t -name --user --name --unset";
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
    /// The variables that earlier words of this command set.
    own: &'a [Variable],
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Place {
    /// Where only a program can stand.
    Program,
    /// Where it may be an option's value or a folder instead, or in text that may be no command.
    Guess,
    /// Among another program's arguments.
    Argument,
    /// After an option such as `--user`.
    Name,
}

impl Command<'_> {
    /// Each value that a variable may have in its environment. `None` is unset.
    pub fn exported(&self, name: &str) -> Result<Vec<Option<String>>> {
        let Some(found) = self.shell.variable(name)?.filter(|it| it.is_exported) else {
            return Ok(vec![None]);
        };
        Ok(found.values.iter().map(|words| words.first().map(|_| words.join(" "))).collect())
    }

    pub fn sets(&self, name: &str) -> bool {
        self.own.iter().any(|it| it.name == name)
    }

    /// Whether the last variable to hold `word` has been set to something else since.
    pub fn has_dropped(&self, word: &str) -> Result<bool> {
        let Shell { variables, effort, .. } = self.shell;
        effort.spend(variables.iter().map(|it| 1 + steps(&it.values)).sum())?;
        let holds = |it: &Variable| it.values.iter().flatten().any(|value| value == word);
        let mut since = variables.iter().skip(variables.iter().rposition(holds).unwrap_or(0));
        Ok(since.next().is_some_and(|last| holds(last) && since.any(|it| it.name == last.name)))
    }
}

impl Shell<'_> {
    /// Runs a command, and returns what it prints.
    pub(super) fn command(&mut self, words: &[String], input: Option<&Choices>) -> Result<Words> {
        let Some((first, arguments)) = words.split_first() else { return Ok(Vec::new()) };
        let option = arguments.first().map_or("", String::as_str);
        let mut operands = arguments.iter().filter(|word| !word.starts_with('-'));
        match (program_name(first).as_str(), option) {
            _ if words.iter().all(|word| assignment(word).is_some()) => {
                words.iter().try_for_each(|word| self.assign(word, "="))?
            }
            ("unset" | "read" | "remove-item", _) | ("export", "-n") => {
                operands.try_for_each(|name| self.store(name, "=", vec![vec![]]))?
            }
            ("set", _) if arguments.iter().any(|it| it == "allexport" || has_flag(it, 'a')) => {
                self.store(EXPORT_ALL, "=", only(if option.starts_with('-') { "on" } else { "" }))?
            }
            (name @ ("export" | "set" | "declare" | "typeset" | "local" | "readonly"), _) => {
                let exports = is_in("export set", name) || has_flag(option, 'x');
                operands.try_for_each(|it| self.assign(it, if exports { "export" } else { "=" }))?
            }
            ("set-item", _) if let Some((name, value)) = operands.next().zip(operands.next()) => {
                self.store(name, "=", only(value))?
            }
            ("echo" | "printf" | "write-output" | "which" | "get-command", _)
            | ("command", "-v") => {
                let printed = arguments.iter().skip_while(|it| it.starts_with('-'));
                return Ok(printed.cloned().collect());
            }
            ("cat", "") if let Some(input) = input => {
                return self.effort.spend(steps(input)).map(|()| input.concat());
            }
            ("eval", _) => self.read(&arguments.join(" "), Dialect::Posix, None)?,
            // All that is left of a table is its `@`, and its keys as variables.
            ("start-process" | "saps" | "start", _) if arguments.iter().any(|it| it == "@") => {
                self.read("start $FilePath $ArgumentList", Dialect::PowerShell, None)?
            }
            // Windows joins the arguments into one line, which the program takes apart again.
            ("start-process" | "saps" | "start", _) => {
                let file = arguments.iter().position(|it| it.eq_ignore_ascii_case("-FilePath"));
                let (options, command) = arguments.split_at(file.map_or(0, |at| at + 1));
                let line = [command, options].concat().join(" ").replace(',', " ");
                self.read(&line, Dialect::Cmd, None)?
            }
            _ => self.look_through(words, input)?,
        }
        Ok(vec![String::new()])
    }

    fn look_through(&mut self, words: &[String], mut input: Option<&Choices>) -> Result<()> {
        // `reader` is the language in which an earlier word takes commands as text.
        let (start, mut reader) = (self.variables.len(), None);
        let first = if self.dialect == Dialect::Unknown { Place::Guess } else { Place::Program };
        // `;` ends a command that `find` or `tmux` runs, and another may follow.
        for mut rest in words.split(|word| word == ";") {
            // `ahead` is the place of the next word, unless an option comes before it.
            let (mut ahead, mut previous, mut last) = (first, "", String::new());
            let mut wants_verb = false;
            while let Some((word, arguments)) = rest.split_first() {
                let attached = word.split_once('=').filter(|_| word.starts_with('-'));
                let (option, text) = attached.unwrap_or((previous, word));
                let program = program_name(word);
                let is_value = option.starts_with('-') && option != "--";
                // In `npm run print -- x`, `print` is the name of a script.
                let is_name = (is_value && option.ends_with('u'))
                    || (is_in(NAME_OPTIONS, option) && last != "sudo")
                    || (option == "run" && arguments.first().is_some_and(|next| next == "--"));
                // Windows starts a folder or an address as readily as a program.
                let is_path = self.dialect == Dialect::Cmd && word.contains(['/', '\\']);
                let place = match ahead {
                    _ if is_name => Place::Name,
                    Place::Program if is_value || is_path => Place::Guess,
                    _ => ahead,
                };
                let name = if ahead == first && !is_value { &program } else { word };
                let is_plain = is_in(RUN_NOTHING, name) || name.ends_with("grep");
                let takes_text = is_in(TEXT_OPTIONS, option) && !last.starts_with("python");
                let (shell, own) = (&*self, self.variables.get(start..).unwrap_or_default());
                let command = Command { program: &program, previous, arguments, place, shell, own };
                if (reader.is_some() || takes_text) && text.contains([' ', '\n', ';']) {
                    self.read(text, reader.unwrap_or(Dialect::Unknown), input.take().cloned())?;
                } else if assignment(text).is_some() {
                    self.assign(text, "export")?;
                } else if (attached.is_none() && (self.visit)(&command)?)
                    || (is_plain && !is_name)
                    || (wants_verb && is_in(PLAIN_VERBS, word))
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
                    let is_file = is_in(SHELLS, &last) && word.contains(['/', '.']);
                    reader.take_if(|_| is_file || program.starts_with("python"));
                    let found = READERS.into_iter().find(|(list, _)| is_in(list, &program));
                    reader = found.map(|(_, dialect)| dialect).or(reader);
                    wants_verb = is_in("git gh npm", &program) || (wants_verb && is_value);
                    ahead = if is_in(PREFIXES, &program) { ahead } else { Place::Argument };
                    last = program;
                }
                (previous, rest) = (if attached.is_some() { "" } else { word }, arguments);
            }
        }
        for (text, dialect) in input.into_iter().flatten().zip(reader.into_iter().cycle()) {
            self.read(&text.join(" ").replace("\\n", "\n"), dialect, None)?;
        }
        self.variables.truncate(start);
        Ok(())
    }

    /// `NAME=value`, `NAME+=value`, or a `NAME` that keeps its value.
    pub fn assign(&mut self, word: &str, operator: &str) -> Result<()> {
        match assignment(word) {
            Some((name, text)) if let Some(name) = name.strip_suffix('+') => {
                self.store(name, "+=", only(text))
            }
            Some((name, text)) => self.store(name, operator, only(text)),
            None => self.store(word, operator, self.values(word)?),
        }
    }
}

fn has_flag(word: &str, flag: char) -> bool {
    word.starts_with(['-', '+']) && !word.starts_with("--") && word.contains(flag)
}

fn assignment(word: &str) -> Option<(&str, &str)> {
    let is_name = |name: &str| name.chars().all(|it| it.is_alphanumeric() || "_+".contains(it));
    word.split_once('=').filter(|(name, _)| is_name(name))
}

fn program_name(word: &str) -> String {
    let path = word.trim_end_matches("/cli.js");
    let file = path.rsplit(['/', '\\']).next().unwrap_or_default().to_lowercase();
    let stem = file.rsplit_once('.').filter(|(_, end)| is_in("exe cmd bat ps1 sh", end));
    stem.map_or(&*file, |(stem, _)| stem).to_owned()
}

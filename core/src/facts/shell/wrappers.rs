//! Programs that run the program named in their arguments.

/// One such program.
pub(super) struct Wrapper {
    names: &'static [&'static str],
    /// Its options that take the next word as their value.
    valued: &'static [&'static str],
    /// Its options whose value is shell text.
    scripted: &'static [&'static str],
    operand: Operand,
}

/// What stands between a wrapper's options and the command.
enum Operand {
    Nothing,
    /// Any one word, such as a duration.
    Word,
    /// A subcommand that begins with one of these.
    Subcommand(&'static [&'static str]),
}

/// What a wrapper runs.
pub(super) enum Inner<'a> {
    Words(&'a [String]),
    Script(String),
}

const fn wrapper(names: &'static [&'static str], valued: &'static [&'static str]) -> Wrapper {
    Wrapper { names, valued, scripted: &[], operand: Operand::Nothing }
}

const WRAPPERS: [Wrapper; 12] = [
    wrapper(&["nohup", "setsid", "command", "builtin", "unbuffer", "eval"], &[]),
    wrapper(&["exec"], &["-a"]),
    wrapper(&["time"], &["-f", "-o"]),
    wrapper(&["nice", "ionice", "watch"], &["-n", "-c"]),
    wrapper(&["stdbuf", "caffeinate"], &["-o", "-e", "-t", "-w"]),
    wrapper(&["sudo", "doas"], &["-u", "-g", "-C", "-D", "--user", "--group"]),
    wrapper(&["xargs"], &["-I", "-n", "-P", "-L", "-d", "-a", "-s", "-E"]),
    Wrapper {
        scripted: &["-S", "--split-string"],
        ..wrapper(&["env"], &["-u", "-C", "--unset", "--chdir"])
    },
    Wrapper {
        operand: Operand::Word,
        ..wrapper(&["timeout", "gtimeout"], &["-s", "-k", "--signal", "--kill-after"])
    },
    Wrapper {
        scripted: &["-c", "--call"],
        ..wrapper(&["npx", "bunx", "pnpx"], &["-p", "--package"])
    },
    Wrapper {
        operand: Operand::Subcommand(&["exec", "dlx", "x"]),
        ..wrapper(&["npm", "pnpm", "yarn", "bun"], &["-p", "--package"])
    },
    Wrapper {
        scripted: &["--command"],
        operand: Operand::Subcommand(&["new", "split", "send", "respawn"]),
        ..wrapper(
            &["tmux", "cmux"],
            &[
                "-s",
                "-t",
                "-n",
                "-c",
                "-x",
                "-y",
                "-L",
                "-S",
                "-F",
                "--surface",
                "--workspace",
                "--cwd",
            ],
        )
    },
];

const SHELLS: [&str; 6] = ["sh", "bash", "zsh", "dash", "ksh", "fish"];
const MULTIPLEXERS: [&str; 2] = ["tmux", "cmux"];

/// What `program` runs, if it is a shell or a wrapper. `NAME=value` words stay in front of it.
pub(super) fn inner<'a>(
    program: &str,
    arguments: &'a [String],
    input: Option<&str>,
) -> Vec<Inner<'a>> {
    if SHELLS.contains(&program) {
        return Vec::from_iter(
            shell_script(arguments, input).map(|script| Inner::Script(script.to_owned())),
        );
    }
    // `command -v claude` only looks it up.
    let is_lookup = program == "command"
        && arguments.first().is_some_and(|option| option.eq_ignore_ascii_case("-v"));
    let Some(wrapper) =
        WRAPPERS.iter().find(|wrapper| wrapper.names.contains(&program) && !is_lookup)
    else {
        return Vec::new();
    };
    let commands = arguments.split(|word| word == ";" && MULTIPLEXERS.contains(&program));
    commands.filter_map(|command| wrapper.command(program, command)).collect()
}

/// The text after `-c`, or else stdin, unless a file is named.
fn shell_script<'a>(arguments: &'a [String], input: Option<&'a str>) -> Option<&'a str> {
    let is_dash_c =
        |word: &String| word.starts_with('-') && !word.starts_with("--") && word.contains('c');
    let after_dash_c =
        arguments.iter().skip_while(|word| !is_dash_c(word)).find(|word| !word.starts_with('-'));
    let names_file = arguments.iter().any(|word| word.contains(['/', '.']))
        && arguments.iter().all(|word| word != "-s");
    after_dash_c.map(String::as_str).or(input.filter(|_| !names_file))
}

impl Wrapper {
    fn command<'a>(&self, program: &str, arguments: &'a [String]) -> Option<Inner<'a>> {
        let (mut rest, mut operand) = (arguments, &self.operand);
        loop {
            let (word, after) = rest.split_first()?;
            rest = match operand {
                _ if self.scripted.contains(&word.as_str()) => {
                    return Some(Inner::Script(after.join(" ")));
                }
                _ if self.valued.contains(&word.as_str()) => after.get(1..)?,
                _ if word.starts_with('-') => after,
                // No program is called `40` or `40%`: it is the value of an option.
                Operand::Nothing if word.trim_end_matches('%').parse::<u32>().is_ok() => after,
                Operand::Nothing if program == "eval" => {
                    return Some(Inner::Script(rest.join(" ")));
                }
                // tmux and watch take a whole command as one word.
                Operand::Nothing
                    if word.contains(' ')
                        && (program == "watch" || MULTIPLEXERS.contains(&program)) =>
                {
                    return Some(Inner::Script(word.clone()));
                }
                Operand::Nothing => return Some(Inner::Words(rest)),
                Operand::Subcommand(starts)
                    if !starts.iter().any(|start| word.starts_with(start)) =>
                {
                    return None;
                }
                _ => {
                    operand = &Operand::Nothing;
                    after
                }
            };
        }
    }
}

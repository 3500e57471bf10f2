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

/// Wrappers that join their arguments and hand them to a shell.
const JOINING: [&str; 4] = ["eval", "watch", "tmux", "cmux"];
const SHELLS: [&str; 6] = ["sh", "bash", "zsh", "dash", "ksh", "fish"];

/// What `program` runs, if it is a shell or a wrapper. `NAME=value` words stay in front of it.
pub(super) fn inner<'a>(
    program: &str,
    arguments: &'a [String],
    input: Option<&str>,
) -> Option<Inner<'a>> {
    if SHELLS.contains(&program) {
        let is_dash_c =
            |word: &String| word.starts_with('-') && !word.starts_with("--") && word.contains('c');
        let mut after = arguments.iter().skip_while(|word| !is_dash_c(word));
        return after
            .find(|word| !word.starts_with('-'))
            .map(String::as_str)
            .or(input)
            .map(|script| Inner::Script(script.to_owned()));
    }
    // `command -v claude` only looks it up.
    if program == "command"
        && arguments.first().is_some_and(|option| option.eq_ignore_ascii_case("-v"))
    {
        return None;
    }
    let wrapper = WRAPPERS.iter().find(|wrapper| wrapper.names.contains(&program))?;
    let (mut rest, mut operand) = (arguments, &wrapper.operand);
    loop {
        let (word, after) = rest.split_first()?;
        rest = match operand {
            _ if wrapper.scripted.contains(&word.as_str()) => {
                return Some(Inner::Script(after.join(" ")));
            }
            _ if wrapper.valued.contains(&word.as_str()) => after.get(1..)?,
            _ if word.starts_with('-') => after,
            Operand::Nothing if JOINING.contains(&program) => {
                return Some(Inner::Script(rest.join(" ")));
            }
            Operand::Nothing => return Some(Inner::Words(rest)),
            Operand::Subcommand(starts) if !starts.iter().any(|start| word.starts_with(start)) => {
                return None;
            }
            _ => {
                operand = &Operand::Nothing;
                after
            }
        };
    }
}

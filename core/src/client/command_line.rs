//! What the client makes of its arguments.

use crate::host::text::is_in;

/// With one of these, the client starts no session.
const SUBCOMMANDS: &str = "accept-program agents attach auth auto-mode config doctor gateway import \
    install kill logs mcp migrate-installer plugin plugins purge respawn rm setup-token stop \
    ultrareview update upgrade";
/// Options that few other programs have.
const OWN_OPTIONS: &str = "--model --fallback-model --dangerously-skip-permissions --permission-mode \
    --allowedTools --allowed-tools --append-system-prompt --system-prompt --bg";
/// Options that the client shares with many. `-p` is one too.
const COMMON_OPTIONS: &str = "--print --output-format --bare --safe-mode --settings --agent";

/// How much arguments look like the client's.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Likeness {
    #[default]
    None,
    /// As `-p core` does, which may as well be meant for `cargo`.
    Some,
    Strong,
}

/// The arguments that bear on a session's model. Of an option given twice, the last counts.
#[derive(Default)]
pub(crate) struct CommandLine<'a> {
    /// `--model`, or a launcher script's `-m`.
    pub model: Option<&'a str>,
    /// `--fallback-model`: a list with commas.
    pub fallbacks: Option<&'a str>,
    /// `--settings`: JSON, or a file.
    pub settings: Option<&'a str>,
    /// `--agent`.
    pub agent: Option<&'a str>,
    /// `--agents`: JSON that defines agents.
    pub agents: Option<&'a str>,
    /// The option that keeps the user's hooks and mods from loading.
    pub skips_hooks: Option<&'static str>,
    /// Whether the configured model may be passed over, as it is for a session that is resumed.
    pub may_skip_default: bool,
    pub likeness: Likeness,
}

impl<'a> CommandLine<'a> {
    /// `None` if the client would start no session.
    pub fn parse(arguments: &'a [String]) -> Option<Self> {
        let mut line = Self::default();
        let mut words =
            arguments.iter().map(String::as_str).take_while(|word| *word != "--").peekable();
        while let Some(word) = words.next() {
            let (option, attached) = word.split_once('=').unzip();
            let option = option.unwrap_or(word);
            line.likeness = line.likeness.max(likeness(option, words.peek().copied()));
            let mut value = || attached.or_else(|| words.next()).unwrap_or_default();
            match option {
                "--model" => line.model = Some(value()),
                // `-m` may as well bring a message.
                "-m" => line.model = Some(value()).filter(|it| !it.contains(' ')).or(line.model),
                "--fallback-model" => line.fallbacks = Some(value()),
                "--settings" => line.settings = Some(value()),
                "--agent" => line.agent = Some(value()),
                "--agents" => line.agents = Some(value()),
                // Free text, which may look like an option.
                "--system-prompt" | "--append-system-prompt" => _ = value(),
                "--bare" => line.skips_hooks = Some("--bare"),
                "--safe-mode" => line.skips_hooks = Some("--safe-mode"),
                "--restricted" => line.skip_user_settings("--restricted"),
                "--setting-sources" if !value().contains("user") => {
                    line.skip_user_settings("--setting-sources")
                }
                "-c" | "--continue" | "-r" | "--resume" | "--from-pr" | "--teleport"
                | "--cloud" => line.may_skip_default = true,
                "-v" | "--version" | "-h" | "--help" if attached.is_none() => return None,
                _ => {}
            }
        }
        // Further on, such a word may be the value of an option.
        let is_subcommand = |word: &String| is_in(SUBCOMMANDS, word);
        let has_subcommand = arguments.first().is_some_and(is_subcommand)
            || (line.model.is_none()
                && arguments.iter().all(|word| word != "-p")
                && arguments.iter().find(|word| !word.starts_with('-')).is_some_and(is_subcommand));
        (!has_subcommand).then_some(line)
    }

    fn skip_user_settings(&mut self, option: &'static str) {
        (self.skips_hooks, self.may_skip_default) = (Some(option), true);
    }
}

fn likeness(option: &str, next: Option<&str>) -> Likeness {
    let next = next.unwrap_or_default();
    let is_port =
        !next.is_empty() && next.chars().all(|it| it.is_ascii_digit() || ":.".contains(it));
    let is_data = next.starts_with(['{', '[']) && next.contains(':');
    match option {
        "-m" if !next.is_empty() && !next.contains(' ') => Likeness::Strong,
        // A port is for `ssh` or `docker`, and JSON is a patch for `kubectl`.
        "-p" if is_port || is_data => Likeness::None,
        "-p" | "--print" if next.contains(' ') => Likeness::Strong,
        "-p" => Likeness::Some,
        _ if is_in(OWN_OPTIONS, option) => Likeness::Strong,
        _ if is_in(COMMON_OPTIONS, option) => Likeness::Some,
        _ => Likeness::None,
    }
}

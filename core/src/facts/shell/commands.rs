//! Shell text as simple commands. This knows nothing of Claude or of policy.

use super::syntax::{children, parse};
use super::words::{Shell, Variables};
use crate::host::limit::Limit;
use tree_sitter::Node;

/// A program with its arguments.
pub(super) struct Command {
    pub words: Vec<String>,
    /// The variables that the text exports to it.
    pub environment: Variables,
    /// What the text itself puts on its stdin.
    pub input: Option<String>,
}

/// Calls `visit` with every simple command in `script`, wherever it is nested.
pub(super) fn each_command(
    script: &str,
    inherited: &Variables,
    mut visit: impl FnMut(&Command) -> Result<(), Limit>,
) -> Result<(), Limit> {
    let (tree, script) = parse(script)?;
    let (mut shell, mut printed) = (Shell::new(&script, inherited), None);
    // Each node comes with the statement that holds its redirections, if there is one.
    let mut pending = vec![(tree.root_node(), None)];
    while let Some((node, redirected)) = pending.pop() {
        let mut inner: Vec<_> = children(node).into_iter().map(|child| (child, None)).collect();
        match node.kind() {
            "command" => {
                let mut command = command(&shell, node, redirected);
                let is_piped = script
                    .get(..node.start_byte())
                    .is_some_and(|before| before.trim_end().ends_with('|'));
                command.input = command.input.or(printed.filter(|_| is_piped));
                visit(&command)?;
                printed = command.output();
                // Its assignments are for it alone, but their values may run commands.
                inner.retain_mut(|(part, _)| {
                    part.kind() != "variable_assignment"
                        || part.child_by_field_name("value").map(|value| *part = value).is_some()
                });
            }
            "redirected_statement" => {
                inner.iter_mut().take(1).for_each(|(_, outer)| *outer = Some(node))
            }
            // The grammar hangs the redirections of `a | b >file` on the whole.
            "pipeline" | "list" | "negated_command" => {
                inner.iter_mut().rev().take(1).for_each(|(_, outer)| *outer = redirected)
            }
            _ => _ = shell.note(node),
        }
        pending.extend(inner.into_iter().rev());
    }
    Ok(())
}

fn command(shell: &Shell, node: Node, redirected: Option<Node>) -> Command {
    let mut command = Command { words: Vec::new(), environment: shell.environment(), input: None };
    let redirections = redirected.map(children).into_iter().flatten().skip(1);
    for part in children(node).into_iter().chain(redirections) {
        let field = |name| part.children_by_field_name(name, &mut part.walk()).collect::<Vec<_>>();
        match part.kind() {
            "variable_assignment" => command.environment.extend(shell.assignment(part)),
            "herestring_redirect" => {
                command.input = children(part).pop().map(|word| shell.word(word))
            }
            "heredoc_redirect" => {
                let body = children(part).into_iter().find(|inner| inner.kind() == "heredoc_body");
                command.input = body.map(|body| shell.text(body).to_owned());
                command.words.extend(shell.words(field("argument")));
            }
            // The grammar takes the words after `>file` for more targets.
            "file_redirect" => {
                command.words.extend(shell.words(field("destination").into_iter().skip(1)))
            }
            _ => command.words.extend(shell.words([part])),
        }
    }
    command
}

impl Command {
    /// What it prints, if it only repeats what it is given.
    fn output(self) -> Option<String> {
        match self.words.split_first()? {
            (program, []) if program == "cat" => self.input,
            (program, words) if program == "echo" => Some(words.join(" ")),
            _ => None,
        }
    }
}

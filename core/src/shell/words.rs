//! Shell text as simple commands. This knows nothing of Claude or of policy.

use crate::limit::Limit;
use std::collections::BTreeMap;
use tree_sitter::{Node, Parser};

/// Stands in a word for a part that only running the command would give.
pub(super) const UNKNOWN: char = '\u{fffc}';
/// No option or model id is this long, so a variable need not be either.
const LONGEST_VARIABLE: usize = 4096;

pub(super) type Variables = BTreeMap<String, String>;

/// A program with its arguments.
pub(super) struct Command {
    pub words: Vec<String>,
    /// The variables that the text exports to it.
    pub environment: Variables,
    /// Its here-document or here-string.
    pub input: Option<String>,
}

/// Calls `visit` with every simple command in `script`, wherever it is nested.
pub(super) fn each_command(
    script: &str,
    inherited: &Variables,
    mut visit: impl FnMut(Command) -> Result<(), Limit>,
) -> Result<(), Limit> {
    // The grammar would join a line that begins with a backslash, as `\claude` does, to the one before.
    let script = &script.replace("\n\\", "\n \\");
    let mut parser = Parser::new();
    parser.set_language(&tree_sitter_bash::LANGUAGE.into()).map_err(|_| Limit::Effort)?;
    let tree = parser.parse(script, None).ok_or(Limit::Effort)?;
    let mut shell = Shell {
        script,
        variables: inherited.clone(),
        exported: inherited.keys().cloned().collect(),
    };
    // Each node comes with the statement that holds its redirections, if there is one.
    let mut pending = vec![(tree.root_node(), None)];
    while let Some((node, redirected)) = pending.pop() {
        let mut inner: Vec<_> = children(node).into_iter().map(|child| (child, None)).collect();
        match node.kind() {
            "command" => {
                visit(shell.command(node, redirected))?;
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
            "variable_assignment" => {
                let assigned = shell.assignment(node);
                shell.variables.extend(assigned);
            }
            "declaration_command" => shell.declare(node),
            "unset_command" => {
                inner.iter().for_each(|(name, _)| drop(shell.variables.remove(shell.text(*name))))
            }
            _ => {}
        }
        pending.extend(inner.into_iter().rev());
    }
    Ok(())
}

/// The variables so far, in reading order. Subshells and branches are not told apart.
struct Shell<'a> {
    script: &'a str,
    variables: Variables,
    exported: Vec<String>,
}

impl<'a> Shell<'a> {
    fn command(&self, node: Node, redirected: Option<Node>) -> Command {
        let exported = self
            .exported
            .iter()
            .filter_map(|name| Some((name.clone(), self.variables.get(name)?.clone())));
        let mut command =
            Command { words: Vec::new(), environment: exported.collect(), input: None };
        let redirections = redirected.map(children).into_iter().flatten().skip(1);
        for part in children(node).into_iter().chain(redirections) {
            let inner = || children(part).into_iter();
            match part.kind() {
                "variable_assignment" => command.environment.extend(self.assignment(part)),
                "herestring_redirect" => {
                    command.input = inner().next_back().map(|word| self.word(word))
                }
                "heredoc_redirect" => {
                    let body = inner().find(|inner| inner.kind() == "heredoc_body");
                    command.input = body.map(|body| self.text(body).to_owned());
                    self.add_words(
                        &mut command,
                        part.children_by_field_name("argument", &mut part.walk()),
                    );
                }
                // The grammar takes the words after `>file` for more targets.
                "file_redirect" => self.add_words(
                    &mut command,
                    part.children_by_field_name("destination", &mut part.walk()).skip(1),
                ),
                _ => self.add_words(&mut command, [part]),
            }
        }
        command
    }

    fn add_words<'t>(&self, command: &mut Command, nodes: impl IntoIterator<Item = Node<'t>>) {
        for node in nodes {
            let word = self.word(node);
            // A variable without quotes is split, as in `claude $FLAGS`.
            if node.kind().ends_with("expansion") {
                command.words.extend(word.split_whitespace().map(str::to_owned));
            } else {
                command.words.push(word);
            }
        }
    }

    fn declare(&mut self, node: Node) {
        let parts = children(node);
        if self.text(node).starts_with("export")
            || parts.iter().any(|part| self.text(*part) == "-x")
        {
            let names = parts.iter().map(|part| {
                self.text(part.child_by_field_name("name").unwrap_or(*part)).to_owned()
            });
            self.exported.extend(names.collect::<Vec<_>>());
        }
    }

    fn assignment(&self, node: Node) -> Option<(String, String)> {
        let name = self.text(node.child_by_field_name("name")?).to_owned();
        let value =
            node.child_by_field_name("value").map(|value| self.word(value)).unwrap_or_default();
        Some((name, if value.len() > LONGEST_VARIABLE { UNKNOWN.into() } else { value }))
    }

    /// A word after quote removal and the expansion of known variables.
    fn word(&self, node: Node) -> String {
        let text = self.text(node);
        match node.kind() {
            "word" | "number" | "raw_string" => {
                shlex::split(text).map_or_else(|| text.to_owned(), |parts| parts.concat())
            }
            "ansi_c_string" => text.trim_start_matches('$').trim_matches('\'').replace("\\n", "\n"),
            "command_name" | "concatenation" => {
                children(node).into_iter().map(|part| self.word(part)).collect()
            }
            "string" => self.double_quoted(node),
            "simple_expansion" | "expansion" => {
                let inside = text.trim().trim_start_matches(['$', '{']).trim_end_matches('}');
                // `${NAME:-default}` counts as its default, unless the text sets NAME.
                let (name, default) = inside
                    .split_once(":-")
                    .map_or((inside, None), |(name, default)| (name, Some(default)));
                let default = default.map(|default| default.trim_matches(['"', '\'']).to_owned());
                self.variables.get(name).cloned().or(default).unwrap_or_else(|| UNKNOWN.into())
            }
            _ => UNKNOWN.into(),
        }
    }

    fn double_quoted(&self, node: Node) -> String {
        let literal = |from: usize, to: usize| {
            let text = self.script.get(from..to).unwrap_or_default();
            shlex::split(&format!("\"{text}\""))
                .map_or_else(|| text.to_owned(), |parts| parts.concat())
        };
        let (mut word, mut from) = (String::new(), node.start_byte() + 1);
        for hole in children(node).into_iter().filter(|part| part.kind() != "string_content") {
            // The grammar counts the space before an expansion as part of it.
            let start = hole.end_byte() - self.text(hole).trim_start().len();
            word.extend([literal(from, start), self.word(hole)]);
            from = hole.end_byte();
        }
        word + &literal(from, node.end_byte().saturating_sub(1))
    }

    fn text(&self, node: Node) -> &'a str {
        self.script.get(node.byte_range()).unwrap_or_default()
    }
}

fn children(node: Node) -> Vec<Node> {
    node.named_children(&mut node.walk()).filter(|child| child.kind() != "comment").collect()
}

//! Words after quote removal, and after the expansion of variables that the text itself sets.

use super::syntax::children;
use std::collections::{BTreeMap, BTreeSet};
use tree_sitter::Node;

/// Stands in a word for a part that only running the command would give.
pub(super) const UNKNOWN: char = '\u{fffc}';
/// Stands between the values of a variable that a loop or a branch sets. A list of models has it too.
pub(super) const OR: &str = ",";
/// Stands between the elements of an array.
const NEXT_ELEMENT: &str = "\u{1f}";
/// No option or model id is this long, so a variable need not be either.
const LONGEST_VARIABLE: usize = 4096;

pub(super) type Variables = BTreeMap<String, String>;

/// The variables so far, in reading order. A subshell's count for what follows it too.
pub(super) struct Shell<'a> {
    script: &'a str,
    variables: Variables,
    exported: BTreeSet<String>,
    /// Where the `if` or `case` that is being read ends.
    branches_end: usize,
}

impl<'a> Shell<'a> {
    pub fn new(script: &'a str, inherited: &Variables) -> Self {
        Self {
            script,
            variables: inherited.clone(),
            exported: inherited.keys().cloned().collect(),
            branches_end: 0,
        }
    }

    pub fn environment(&self) -> Variables {
        self.exported
            .iter()
            .filter_map(|name| Some((name.clone(), self.variables.get(name)?.clone())))
            .collect()
    }

    /// Takes in what `node` does to the variables.
    pub fn note(&mut self, node: Node) -> Option<()> {
        let names = |shell: &Self| -> Vec<_> {
            children(node)
                .iter()
                .map(|part| {
                    shell.text(part.child_by_field_name("name").unwrap_or(*part)).to_owned()
                })
                .collect()
        };
        match node.kind() {
            "if_statement" | "case_statement" => {
                self.branches_end = self.branches_end.max(node.end_byte())
            }
            "variable_assignment" => {
                let (name, value) = self.assignment(node)?;
                let earlier =
                    self.variables.remove(&name).filter(|_| node.start_byte() < self.branches_end);
                self.set(name, Vec::from_iter(earlier.into_iter().chain([value])).join(OR));
            }
            "for_statement" => {
                let values = self.words(node.children_by_field_name("value", &mut node.walk()));
                self.set(
                    self.text(node.child_by_field_name("variable")?).to_owned(),
                    values.join(OR),
                );
            }
            "expansion" => {
                let (name, _) = self.text(node).trim().strip_prefix("${")?.split_once(":=")?;
                self.set(name.to_owned(), self.word(node));
            }
            "declaration_command"
                if self.text(node).starts_with("export")
                    || names(self).contains(&"-x".to_owned()) =>
            {
                self.exported.extend(names(self));
            }
            "unset_command" => {
                names(self).iter().for_each(|name| drop(self.variables.remove(name)))
            }
            _ => {}
        }
        Some(())
    }

    fn set(&mut self, name: String, value: String) {
        self.variables
            .insert(name, if value.len() > LONGEST_VARIABLE { UNKNOWN.into() } else { value });
    }

    pub fn assignment(&self, node: Node) -> Option<(String, String)> {
        let value = node.child_by_field_name("value").map(|value| self.word(value));
        Some((self.text(node.child_by_field_name("name")?).to_owned(), value.unwrap_or_default()))
    }

    pub fn words<'t>(&self, nodes: impl IntoIterator<Item = Node<'t>>) -> Vec<String> {
        let mut words = Vec::new();
        for node in nodes {
            for word in self.word(node).split(NEXT_ELEMENT) {
                // A variable without quotes is split, as in `$CLAUDE $FLAGS`.
                if self.text(node).starts_with('$') && node.kind() != "ansi_c_string" {
                    words.extend(word.split_whitespace().map(str::to_owned));
                } else {
                    words.push(word.to_owned());
                }
            }
        }
        words
    }

    pub fn word(&self, node: Node) -> String {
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
            "array" => self.words(children(node)).join(NEXT_ELEMENT),
            "simple_expansion" | "expansion" => self.expansion(text),
            "command_substitution" => {
                let inside = text.trim().trim_matches(['$', '(', ')', '`']);
                let looked_up =
                    inside.strip_prefix("which ").or(inside.strip_prefix("command -v "));
                looked_up.map_or(UNKNOWN.into(), |program| program.trim().to_owned())
            }
            _ => UNKNOWN.into(),
        }
    }

    /// `${NAME:-default}` counts as its default, unless the text sets NAME.
    fn expansion(&self, text: &str) -> String {
        let inside = text
            .trim()
            .trim_start_matches(['$', '{'])
            .trim_end_matches('}')
            .trim_end_matches("[@]");
        let (name, default) = inside.split_once(":-").or(inside.split_once(":=")).unzip();
        let default = default.map(|default| default.trim_matches(['"', '\'']).to_owned());
        self.variables
            .get(name.unwrap_or(inside))
            .cloned()
            .or(default)
            .unwrap_or_else(|| UNKNOWN.into())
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

    pub fn text(&self, node: Node) -> &'a str {
        self.script.get(node.byte_range()).unwrap_or_default()
    }
}

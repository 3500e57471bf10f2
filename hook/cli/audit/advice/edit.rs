//! Where a setting goes in a policy file, whether that has sections, dotted keys or inline tables.

use super::change::Setting;
use serde::Serialize;
use std::cmp::Reverse;

#[derive(Serialize)]
pub struct Edit {
    #[serde(flatten)]
    spot: Spot,
    pub text: String,
}

/// Lines count from 1.
#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(tag = "action", rename_all = "snake_case")]
enum Spot {
    Replace {
        line: usize,
        last_line: usize,
    },
    /// Below a section's header.
    AddBelow {
        line: usize,
    },
    /// Above every section, where a dotted key is always valid.
    AddAtTop,
    /// In the inline table that begins there.
    SetInBraces {
        line: usize,
    },
    /// The file's text is not known.
    Set,
}

/// A header, or a key with its value.
struct Statement<'a> {
    /// With its section, in lower case and without quotes, as in `budget.agents`.
    name: String,
    /// As they are written. A header has none.
    key_and_value: Option<(&'a str, &'a str)>,
    line: usize,
    last_line: usize,
}

/// The lowest in the file first, so that no edit shifts the lines of the next.
pub fn all(settings: &[Setting], file: Option<&str>) -> Vec<Edit> {
    let statements = file.map(statements);
    let mut edits: Vec<_> =
        settings.iter().filter_map(|it| of(it, statements.as_deref())).collect();
    edits.sort_by_key(|edit| Reverse(edit.spot.line()));
    edits.dedup_by(|next, edit| {
        let is_same_spot = next.spot == edit.spot;
        if is_same_spot {
            edit.text += if matches!(edit.spot, Spot::SetInBraces { .. }) { ", " } else { "\n" };
            edit.text += &next.text;
        }
        is_same_spot
    });
    edits
}

/// `None` if the file has that value already.
fn of(Setting { section, key, value }: &Setting, file: Option<&[Statement]>) -> Option<Edit> {
    let dotted = joined(section, key);
    let named = |name: &str| file?.iter().find(|it| it.name == name);
    let (spot, key) = match (named(&dotted), named(section)) {
        (Some(&Statement { key_and_value: Some((key, old)), line, last_line, .. }), _) => {
            (old.replace('\'', "\"") != *value)
                .then_some((Spot::Replace { line, last_line }, key))?
        }
        (_, Some(&Statement { key_and_value: None, line, .. })) => (Spot::AddBelow { line }, *key),
        (_, Some(&Statement { line, .. })) => (Spot::SetInBraces { line }, *key),
        _ if file.is_some() => (Spot::AddAtTop, &*dotted),
        _ => (Spot::Set, &*dotted),
    };
    Some(Edit { spot, text: format!("{key} = {value}") })
}

fn statements(text: &str) -> Vec<Statement<'_>> {
    let (mut all, mut section, mut open) = (Vec::<Statement>::new(), String::new(), 0);
    for (line, text) in (1..).zip(text.lines()) {
        let code = text.split('#').next().unwrap_or_default().trim_start_matches('\u{feff}').trim();
        if let Some(unfinished) = all.last_mut().filter(|_| open > 0) {
            unfinished.last_line = line;
        } else if code.starts_with('[') {
            section = bare(code);
            all.push(Statement {
                name: section.clone(),
                key_and_value: None,
                line,
                last_line: line,
            });
        } else if let Some((key, value)) = code.split_once('=') {
            let (name, key_and_value) =
                (joined(&section, &bare(key)), Some((key.trim(), value.trim())));
            all.push(Statement { name, key_and_value, line, last_line: line });
        }
        open += code.matches(['[', '{']).count();
        open = open.saturating_sub(code.matches([']', '}']).count());
    }
    all
}

fn bare(name: &str) -> String {
    name.replace(|c: char| c.is_whitespace() || "[]\"'".contains(c), "").to_lowercase()
}

fn joined(section: &str, key: &str) -> String {
    if section.is_empty() { key.to_owned() } else { format!("{section}.{key}") }
}

impl Spot {
    fn line(self) -> usize {
        match self {
            Self::Replace { line, .. } | Self::AddBelow { line } | Self::SetInBraces { line } => {
                line
            }
            Self::AddAtTop | Self::Set => 0,
        }
    }
}

impl Edit {
    /// The words that go before its text.
    pub fn instruction(&self) -> String {
        match self.spot {
            Spot::Replace { line, last_line } if line == last_line => {
                format!("Replace line {line} with:")
            }
            Spot::Replace { line, last_line } => {
                format!("Replace lines {line} to {last_line} with:")
            }
            Spot::AddBelow { line } => format!("Add below line {line}:"),
            Spot::AddAtTop => "Add at the top:".to_owned(),
            Spot::SetInBraces { line } => format!("In the braces on line {line}, add or replace:"),
            Spot::Set => "Add or replace:".to_owned(),
        }
    }
}

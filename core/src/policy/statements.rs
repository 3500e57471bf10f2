//! TOML as a flat list of settings, read so that a syntax error spoils only its own statement.

use toml::Spanned;
use toml::de::{DeTable, DeValue, Error};

/// One `key = value`.
pub(super) struct Setting<'a> {
    /// The table that it is in, and where that is named.
    pub section: Option<(usize, String)>,
    pub key: String,
    pub value: Spanned<DeValue<'a>>,
    /// Where the key is in the file.
    pub at: usize,
    /// What to add to a span in `value` to get a place in the file.
    pub base: usize,
}

#[derive(Default)]
pub(super) struct Document<'a> {
    pub settings: Vec<Setting<'a>>,
    /// Syntax errors, each with its place in the file.
    pub errors: Vec<(usize, String)>,
}

impl<'a> Document<'a> {
    pub fn parse(text: &'a str) -> Self {
        let mut document = Self::default();
        match DeTable::parse(text) {
            Ok(table) => document.add(table.into_inner(), None, 0),
            Err(error) => {
                document.add_each_statement(text);
                // A repeated key is an error of the whole file, and of no single statement.
                if document.errors.is_empty() {
                    document.note(&error, 0);
                }
            }
        }
        document
    }

    /// The parser's own recovery lets one unclosed bracket swallow the rest of the file.
    fn add_each_statement(&mut self, text: &'a str) {
        let mut section = None;
        for (base, statement) in statements(text) {
            let (table, errors) = DeTable::parse_recoverable(statement);
            if let Some(error) = errors.first() {
                self.note(error, base);
            }
            if let Some(header) = statement.trim_start().strip_prefix('[') {
                let mut words = header.split(|c: char| !c.is_alphanumeric());
                section = Some((
                    base,
                    words.find(|word| !word.is_empty()).unwrap_or_default().to_owned(),
                ));
            } else {
                self.add(table.into_inner(), section.as_ref(), base);
            }
        }
    }

    fn add(&mut self, table: DeTable<'a>, section: Option<&(usize, String)>, base: usize) {
        for (key, value) in table {
            let (at, key, span) =
                (base + key.span().start, key.into_inner().into_owned(), value.span());
            match value.into_inner() {
                DeValue::Table(inner) if section.is_none() => {
                    self.add(inner, Some(&(at, key)), base)
                }
                other => {
                    let value = Spanned::new(span, other);
                    self.settings.push(Setting { section: section.cloned(), key, value, at, base });
                }
            }
        }
    }

    fn note(&mut self, error: &Error, base: usize) {
        let at = base + error.span().map_or(0, |span| span.start);
        self.errors.push((at, error.message().to_owned()));
    }
}

/// Cuts `text` before each line that cannot be the rest of a list.
fn statements(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let mut starts = vec![0];
    let mut offset = 0;
    for line in text.split_inclusive('\n') {
        if starts_statement(line) {
            starts.push(offset);
        }
        offset += line.len();
    }
    let ends: Vec<usize> = starts.iter().copied().skip(1).chain([text.len()]).collect();
    starts.into_iter().zip(ends).filter_map(|(start, end)| Some((start, text.get(start..end)?)))
}

fn starts_statement(line: &str) -> bool {
    let code = line.split('#').next().unwrap_or_default().trim();
    match code.chars().next() {
        None | Some(']' | ',') => false,
        Some('[') => true,
        Some(quote @ ('"' | '\'')) => {
            code.split(quote).nth(2).is_some_and(|after| after.trim_start().starts_with('='))
        }
        Some(_) => code.contains('=') || !line.starts_with([' ', '\t']),
    }
}

//! TOML as a flat list of settings, read so that a syntax error spoils only its own statement.

use std::rc::Rc;
use toml::Spanned;
use toml::de::{DeTable, DeValue, Error};

const LIST_OF_SECTIONS: &str = "expected one [section], not a list of them";

/// A section's or key's name, and where it is in the file. A section's settings share its name.
pub(super) type Segment = (usize, Rc<str>);

/// One `key = value`.
pub(super) struct Setting<'a> {
    /// Its sections and then its key.
    pub path: Vec<Segment>,
    pub value: Spanned<DeValue<'a>>,
    /// What to add to a span in `value` to get a place in the file.
    pub base: usize,
    /// Whether it, or its section's header, had to be guessed at.
    pub is_broken: bool,
}

#[derive(Default)]
pub(super) struct Document<'a> {
    /// In the file's order.
    pub settings: Vec<Setting<'a>>,
    /// Syntax errors, each with its place in the file.
    pub errors: Vec<(usize, String)>,
}

/// Where a value stands.
#[derive(Clone, Default)]
struct Context {
    path: Vec<Segment>,
    base: usize,
    is_broken: bool,
}

impl Setting<'_> {
    /// Where its key is in the file.
    pub fn at(&self) -> usize {
        self.path.last().map_or(self.base, |(at, _)| *at)
    }
}

impl<'a> Document<'a> {
    pub fn parse(text: &'a str) -> Self {
        let mut document = Self::default();
        match DeTable::parse(text) {
            Ok(table) => document.add_table(table.into_inner(), &Context::default()),
            Err(error) => {
                document.add_each_statement(text);
                // A repeated section is an error of the whole file, and of no single statement.
                if document.errors.is_empty() {
                    document.note(&error, 0);
                }
            }
        }
        document.settings.sort_by_key(Setting::at);
        document
    }

    /// The parser's own recovery lets one unclosed bracket swallow the rest of the file.
    fn add_each_statement(&mut self, text: &'a str) {
        let mut section = Context::default();
        for (base, statement) in statements(text) {
            let parsed = DeTable::parse(statement).map_err(|error| self.note(&error, base));
            if statement.trim_start().starts_with('[') {
                let (name, rest) = statement.split_once(']').unwrap_or((statement, ""));
                let name = name.lines().next().unwrap_or_default();
                let at = base + statement.find(char::is_alphanumeric).unwrap_or(0);
                let is_list = name.contains("[[");
                self.errors.extend(is_list.then(|| (at, LIST_OF_SECTIONS.to_owned())));
                section =
                    Context { path: names(name, at), base, is_broken: is_list || parsed.is_err() };
                if section.is_broken {
                    // As in `[session] allowed = ["opus"]`.
                    self.add_broken(rest, base + statement.len() - rest.len(), &section);
                }
            } else if let Ok(table) = parsed {
                self.add_table(table.into_inner(), &Context { base, ..section.clone() });
            } else {
                self.add_broken(statement, base, &section);
            }
        }
    }

    /// Takes the first word for a key, and what follows any `=` or `:` for its value.
    fn add_broken(&mut self, statement: &'a str, base: usize, section: &Context) {
        let text = statement.trim_start();
        let is_gap = |c: char| c.is_whitespace() || c == '=' || c == ':';
        let (key, rest) = text.split_once(is_gap).unwrap_or((text, ""));
        let rest = rest.trim_start_matches(is_gap);
        let key = names(key, base + statement.len() - text.len());
        if !key.is_empty() && !text.starts_with('#') {
            let path = [section.path.clone(), key].concat();
            let context =
                Context { path, base: base + statement.len() - rest.len(), is_broken: true };
            self.add(DeValue::parse_recoverable(rest.trim_end()).0, context);
        }
    }

    fn add_table(&mut self, table: DeTable<'a>, context: &Context) {
        for (key, value) in table {
            let mut context = context.clone();
            context.path.push((context.base + key.span().start, key.into_inner().into()));
            self.add(value, context);
        }
    }

    fn add(&mut self, value: Spanned<DeValue<'a>>, context: Context) {
        let span = value.span();
        match value.into_inner() {
            DeValue::Table(table) if !table.is_empty() => self.add_table(table, &context),
            DeValue::Array(items)
                if !items.is_empty() && items.iter().all(|it| it.get_ref().is_table()) =>
            {
                let at = context.path.last().map_or(0, |(at, _)| *at);
                self.errors.push((at, LIST_OF_SECTIONS.to_owned()));
                let context = Context { is_broken: true, ..context };
                items.into_iter().for_each(|item| self.add(item, context.clone()));
            }
            other => {
                let Context { path, base, is_broken } = context;
                self.settings.push(Setting {
                    path,
                    value: Spanned::new(span, other),
                    base,
                    is_broken,
                });
            }
        }
    }

    fn note(&mut self, error: &Error, base: usize) {
        let at = base + error.span().map_or(0, |span| span.start);
        self.errors.push((at, error.message().to_owned()));
    }
}

/// The parts of a dotted name, without the quotes and brackets around them.
fn names(dotted: &str, at: usize) -> Vec<Segment> {
    /// Each setting holds a copy of its section's path.
    const MOST_PARTS: usize = 4;
    let parts = dotted.split('.').map(|part| part.trim_matches(|c: char| !c.is_alphanumeric()));
    let parts = parts.filter(|part| !part.is_empty()).take(MOST_PARTS);
    parts.map(|part| (at, part.into())).collect()
}

/// Cuts `text` before each line, except within a value that goes on over several.
fn statements(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let (mut starts, mut offset) = (Vec::new(), 0);
    let (mut is_open, mut awaits_value) = (false, false);
    for line in text.split_inclusive('\n') {
        let code = line.split('#').next().unwrap_or_default().trim();
        let is_value = awaits_value && code.starts_with(['[', '-']) && !is_header(code);
        if !is_open || (starts_statement(line, code) && !is_value) {
            starts.push(offset);
            is_open = !code.starts_with('[') && DeTable::parse(line).is_err();
        }
        if !code.is_empty() {
            awaits_value = code.ends_with(['=', ':']);
        }
        offset += line.len();
    }
    let ends: Vec<usize> = starts.iter().copied().skip(1).chain([text.len()]).collect();
    starts.into_iter().zip(ends).filter_map(|(start, end)| Some((start, text.get(start..end)?)))
}

/// A list of models has quotes, and a header has none.
fn is_header(code: &str) -> bool {
    code.ends_with(']') && !code.contains(['"', '\''])
}

fn starts_statement(line: &str, code: &str) -> bool {
    match code.chars().next() {
        None | Some(']' | ',') => false,
        Some('[') => true,
        Some(quote @ ('"' | '\'')) => {
            code.split(quote).nth(2).is_some_and(|after| after.trim_start().starts_with('='))
        }
        Some(_) => code.contains('=') || !line.starts_with([' ', '\t']),
    }
}

//! The parts of a word: text without its quotes, variables and substitutions.

use super::tokens::{Lexer, Token};
use super::{BYTES_PER_STEP, MOST_NESTING, Result, STEPS_PER_WORD};
use crate::host::limit::Limit;
use unscanny::Scanner;

pub(super) enum Part<'a> {
    Text(&'a str),
    /// `$name`, or `${name:-word}` with its operator and word.
    Variable(&'a str, &'a str, Vec<Part<'a>>),
    /// What these commands print.
    Output(Vec<Token<'a>>),
    /// Parts in double quotes, which stay one word.
    Quoted(Vec<Part<'a>>),
}

impl<'a> Lexer<'a> {
    pub fn word(&mut self) -> Result<Vec<Part<'a>>> {
        self.skip_blanks()?;
        self.parts("", false)
    }

    /// The parts up to `end`. With none, up to the end of the word or, `in_quotes`, of the text.
    pub fn parts(&mut self, end: &str, in_quotes: bool) -> Result<Vec<Part<'a>>> {
        let (mut parts, is_posix) = (Vec::new(), self.dialect.is_posix());
        let escape = if is_posix { '\\' } else { '`' };
        while !(end.is_empty() && !in_quotes && self.ends_word(self.text.after())) {
            self.effort.spend(STEPS_PER_WORD)?;
            let is_end = !end.is_empty() && self.text.eat_if(end);
            // PowerShell writes a quote twice to mean it once.
            if is_end && (is_posix || !in_quotes || !self.text.at(end)) {
                break;
            }
            let start = self.text.cursor();
            let Some(next) = self.text.eat() else { break };
            parts.push(match next {
                _ if next == escape && (is_posix || end != "'") => self.escaped(end, in_quotes),
                _ if end == "'" => Part::Text(self.text.from(start)),
                '$' => self.expansion(in_quotes)?,
                '`' => {
                    while self.until("`").ends_with('\\') {}
                    let script = self.text.from(start).trim_matches('`');
                    Part::Output(self.within(script, |lexer| lexer.tokens(false))?)
                }
                '"' if !in_quotes => Part::Quoted(self.nested(|lexer| lexer.parts("\"", true))?),
                '\'' if !in_quotes && is_posix => Part::Text(self.until("'")),
                '\'' if !in_quotes => Part::Quoted(self.parts("'", true)?),
                '(' if !in_quotes && !is_posix => Part::Output(self.enclosed()?),
                '@' if parts.is_empty() && !in_quotes && !is_posix && !self.text.at('{') => {
                    match self.eat("'\n \"\n") {
                        Some("'\n") => Part::Text(self.until("\n'@")),
                        Some(_) => Part::Quoted(self.nested(|lexer| lexer.parts("\n\"@", true))?),
                        None => self.expansion(false)?,
                    }
                }
                _ => {
                    let plain = if in_quotes { "-_./=: " } else { "-_./=:" };
                    self.text.eat_while(|it: char| it.is_alphanumeric() || plain.contains(it));
                    Part::Text(self.text.from(start))
                }
            });
        }
        Ok(parts)
    }

    fn escaped(&mut self, end: &str, in_quotes: bool) -> Part<'a> {
        let (start, has_codes) = (self.text.cursor(), end == "'" || !self.dialect.is_posix());
        if in_quotes && !has_codes && !self.text.at(['$', '`', '"', '\\', '\n']) {
            return Part::Text("\\");
        }
        Part::Text(match self.text.eat() {
            Some('\n') => "",
            Some('n') if has_codes => "\n",
            _ => self.text.from(start),
        })
    }

    /// What follows a `$`.
    fn expansion(&mut self, in_quotes: bool) -> Result<Part<'a>> {
        let is_posix = self.dialect.is_posix();
        if is_posix && self.is_at_sum() {
            return Ok(Part::Variable("", "", self.nested(|lexer| lexer.parts("))", false))?));
        }
        Ok(match self.eat(if in_quotes || !is_posix { "( {" } else { "( { '" }) {
            Some("(") => Part::Output(self.enclosed()?),
            Some("{") => {
                let (name, operator) = (self.name(), self.eat(":- := :+ :? - = [@] [*] / % # [ :"));
                let operand = self.nested(|lexer| lexer.parts("}", false))?;
                Part::Variable(name, operator.unwrap_or_default(), operand)
            }
            Some(_) => Part::Quoted(self.parts("'", true)?),
            None => Part::Variable(self.name(), "", Vec::new()),
        })
    }

    /// The tokens after a `(`.
    pub fn enclosed(&mut self) -> Result<Vec<Token<'a>>> {
        self.nested(|lexer| lexer.tokens(true))
    }

    pub fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.depth += 1;
        let result = if self.depth > MOST_NESTING { Err(Limit::Effort) } else { read(self) };
        self.depth -= 1;
        result
    }

    /// Reads `text`, and then goes on from where it was.
    pub fn within<T>(&mut self, text: &'a str, read: fn(&mut Self) -> Result<T>) -> Result<T> {
        self.effort.spend(text.len() / BYTES_PER_STEP)?;
        Self { text: Scanner::new(text), heredocs: Vec::new(), ..*self }.nested(read)
    }

    /// Skips spaces, comments and escaped line breaks. False at the end of the text.
    pub fn skip_blanks(&mut self) -> Result<bool> {
        let others = if self.dialect.is_posix() { "# \\\n" } else { "# `\n <# ," };
        loop {
            self.effort.spend(STEPS_PER_WORD)?;
            self.text.eat_while([' ', '\t']);
            match self.eat(others) {
                Some("#") => _ = self.text.eat_until('\n'),
                Some("<#") => _ = self.until("#>"),
                Some(_) => {}
                None => return Ok(!self.text.done()),
            }
        }
    }

    /// In PowerShell `a,b` is one argument, but `'a','b'` is two values.
    fn ends_word(&self, rest: &str) -> bool {
        let ends = if self.dialect.is_posix() { " \t\n;&|<>()" } else { " \t\n;&|<>){}," };
        let is_inner_comma =
            rest.strip_prefix(',').is_some_and(|it| it.starts_with(char::is_alphanumeric));
        rest.chars().next().is_none_or(|next| ends.contains(next)) && !is_inner_comma
    }

    /// `((` begins arithmetic, unless its brackets close one by one.
    pub fn is_at_sum(&self) -> bool {
        let line = self.text.after().bytes().take(256).take_while(|&byte| byte != b'\n');
        self.text.at("((") && line.clone().zip(line.skip(1)).any(|pair| pair == (b')', b')'))
    }

    /// Takes the first of `choices`, which spaces set apart, that the text goes on with.
    pub fn eat(&mut self, choices: &'static str) -> Option<&'static str> {
        choices.split(' ').find(|choice| self.text.eat_if(*choice))
    }

    /// The same, for a whole word.
    pub fn eat_word(&mut self, choices: &'static str) -> Option<&'static str> {
        let ends = |word| self.text.after().strip_prefix(word).is_some_and(|it| self.ends_word(it));
        self.eat(choices.split(' ').find(|word| ends(*word))?)
    }

    /// The next word as it is written.
    pub fn skip_word(&mut self) -> Result<&'a str> {
        let start = self.text.cursor();
        self.word().map(|_| self.text.from(start).trim())
    }

    pub fn name(&mut self) -> &'a str {
        let others = if self.dialect.is_posix() { "_" } else { "_:" };
        self.text.eat_while(|next: char| next.is_ascii_alphanumeric() || others.contains(next))
    }

    /// The text before `end`. Both are taken.
    pub fn until(&mut self, end: &str) -> &'a str {
        let before = self.text.after().split(end).next().unwrap_or_default();
        self.text.jump(self.text.cursor() + before.len() + end.len());
        before
    }
}

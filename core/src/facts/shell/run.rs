//! Follows statements as a shell would, through every branch.

use super::programs::Command;
use super::tokens::{Break, Lexer, Token};
use super::words::{Choices, Variable, only, steps};
use super::{BYTES_PER_STEP, Dialect};
use crate::host::limit::{Effort, Limit};
use unscanny::Scanner;

/// Gets each word that may be a program, and says whether the words after it are its arguments.
type Visit<'a> = &'a dyn Fn(&Command) -> Result<bool, Limit>;

pub(crate) struct Shell<'a> {
    /// In the order that they were set, so a scope ends by cutting the list.
    pub(super) variables: Vec<Variable>,
    pub(super) dialect: Dialect,
    pub(super) visit: Visit<'a>,
    pub(super) effort: &'a Effort,
    depth: usize,
}

impl<'a> Shell<'a> {
    pub fn new(effort: &'a Effort, visit: Visit<'a>) -> Self {
        Self { variables: Vec::new(), dialect: Dialect::Posix, visit, effort, depth: 0 }
    }

    pub fn export(&mut self, name: &str, value: &str) -> Result<(), Limit> {
        self.store(name, "export", only(value))
    }

    pub fn read(
        &mut self,
        text: &str,
        dialect: Dialect,
        input: Option<Choices>,
    ) -> Result<(), Limit> {
        self.effort.spend(2 * text.len() / BYTES_PER_STEP + input.as_deref().map_or(0, steps))?;
        let (text, depth, effort) = (text.replace("\r\n", "\n"), self.depth, self.effort);
        let lexer = Lexer { text: Scanner::new(&text), dialect, depth, effort, heredocs: vec![] };
        let outer = std::mem::replace(&mut self.dialect, dialect);
        self.run(&{ lexer }.nested(|lexer| lexer.tokens(false))?, input, false)?;
        self.dialect = outer;
        Ok(())
    }

    /// Returns what the last statement prints.
    pub(super) fn run(
        &mut self,
        tokens: &[Token],
        mut piped: Option<Choices>,
        is_subshell: bool,
    ) -> Result<Choices, Limit> {
        self.depth += 1;
        let (start, mut branches, mut chain) = (self.variables.len(), Vec::new(), None);
        let (mut printed, mut store) = (vec![vec![]], None);
        for statement in tokens.split_inclusive(|token| matches!(token, Token::Break(_))) {
            let (mut words, mut input, mut end) = (Vec::new(), piped.take(), Break::End);
            for token in statement {
                match token {
                    Token::Word(parts) => words.push(self.words(parts)?),
                    Token::Aside(parts) => _ = self.joined(parts)?,
                    Token::Input(text) => {
                        input = text.get().map(|it| self.joined(it)).transpose()?
                    }
                    Token::Subshell(inner) => printed = self.run(inner, input.take(), true)?,
                    Token::Store(name, operator) => {
                        (store, printed) = (Some((name, operator)), vec![vec![]])
                    }
                    Token::Break(kind) => end = *kind,
                    // PowerShell gathers the values of several lines into one array.
                    Token::Values => words.push(printed.clone()),
                }
            }
            if !words.is_empty() {
                printed = self.combine(&words)?;
            }
            if !words.is_empty() && !statement.iter().any(|token| matches!(token, Token::Values)) {
                let mut other_choices = None;
                for words in &mut printed {
                    *words = self.command(words, input.as_ref())?;
                    other_choices.get_or_insert(self.variables.len());
                }
                self.end_branch(other_choices)?;
            }
            if end == Break::Pipe {
                piped = Some(std::mem::replace(&mut printed, vec![vec![]]));
            } else if let Some((name, operator)) = store.take() {
                self.store(name, operator, std::mem::replace(&mut printed, vec![vec![]]))?;
            }
            if let Some(items) = input.filter(|_| end == Break::Open) {
                // PowerShell hands each piped item to the block as `$_`.
                self.store("_", "in", items)?;
            }
            // After `a && b=1`, `b` is sure only for as long as the chain goes on.
            self.end_branch(chain.take_if(|_| !matches!(end, Break::And | Break::Pipe)))?;
            match end {
                Break::And | Break::Or => _ = chain.get_or_insert(self.variables.len()),
                Break::Open => branches.push((self.variables.len(), Vec::new())),
                // What one branch sets is put aside while the next is read.
                Break::Else if let Some((start, aside)) = branches.last_mut() => {
                    aside.extend(self.variables.drain(*start..))
                }
                Break::Close if let Some((start, aside)) = branches.pop() => {
                    self.variables.extend(aside);
                    self.end_branch(Some(start))?;
                }
                _ => {}
            }
        }
        self.variables.truncate(if is_subshell { start } else { usize::MAX });
        self.depth -= 1;
        Ok(printed)
    }
}

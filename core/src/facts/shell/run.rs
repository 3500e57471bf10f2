//! Follows statements as a shell would, through every branch.

use super::programs::Command;
use super::tokens::{Break, Lexer, Token};
use super::words::{Choices, Variable, only, steps};
use super::{BYTES_PER_STEP, Dialect, Result};
use crate::host::limit::Effort;
use unscanny::Scanner;

/// Gets each word that may be a program, and says whether the words after it are its arguments.
type Visit<'a> = &'a dyn Fn(&Command) -> Result<bool>;

pub(crate) struct Shell<'a> {
    /// In the order that they were set, so a scope ends by cutting the list.
    pub(super) variables: Vec<Variable>,
    /// Every word and here-document so far, whatever became of it.
    pub words: Vec<String>,
    pub(super) dialect: Dialect,
    pub(super) visit: Visit<'a>,
    pub(super) effort: &'a Effort,
    depth: usize,
}

impl<'a> Shell<'a> {
    pub fn new(effort: &'a Effort, visit: Visit<'a>) -> Self {
        Self { variables: vec![], words: vec![], dialect: Dialect::Posix, visit, effort, depth: 0 }
    }

    pub fn read(&mut self, text: &str, dialect: Dialect, input: Option<Choices>) -> Result<()> {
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
    ) -> Result<Choices> {
        self.depth += 1;
        let (start, mut branches, mut chain) = (self.variables.len(), Vec::new(), None);
        let (mut printed, mut store, mut commands) = (vec![vec![]], None, 0);
        for statement in tokens.split_inclusive(|token| matches!(token, Token::Break(_))) {
            let (mut words, mut input, mut end) = (Vec::new(), piped.take(), Break::End);
            for token in statement {
                match token {
                    Token::Word(parts) => words.push(self.words(parts)?),
                    Token::Aside(parts) => _ = self.joined(parts)?,
                    Token::Input(text) => input = Some(self.joined(text.get_or_init(Vec::new))?),
                    Token::Subshell(inner) => printed = self.run(inner, input.take(), true)?,
                    Token::Store(name, how) => (store, printed) = (Some((name, how)), vec![vec![]]),
                    Token::Break(kind) => end = *kind,
                    // PowerShell gathers the values of several lines into one array.
                    Token::Values => words.push(printed.clone()),
                }
            }
            self.words.extend(words.iter().chain(&input).flatten().flatten().cloned());
            if statement.iter().any(|token| matches!(token, Token::Values)) {
                printed = self.combine(&words)?;
            } else if !words.is_empty() {
                let mut other_choices = None;
                printed = self.combine(&words)?;
                for words in &mut printed {
                    *words = self.command(words, input.as_ref())?;
                    other_choices.get_or_insert(self.variables.len());
                }
                self.end_branch(other_choices)?;
                commands += 1;
            }
            if end == Break::Pipe {
                piped = Some(std::mem::replace(&mut printed, vec![vec![]]));
            } else if let Some((name, how)) = store.take() {
                self.store(name, how, std::mem::replace(&mut printed, vec![vec![]]))?;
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
        if is_subshell {
            self.variables.truncate(start);
            // What an earlier command prints is not seen, so the output may be anything.
            printed.extend((commands > 1 && printed != only("")).then(Vec::new));
        }
        self.depth -= 1;
        Ok(printed)
    }
}

//! Shell text as tokens. Any text gives some, so a mistake in one line hides no other.

use super::parts::Part;
use super::{Dialect, Result};
use crate::host::limit::Effort;
use Break::{And, Close, Else, End, Open, Or, Pipe};
use std::cell::OnceCell;
use std::rc::Rc;
use unscanny::Scanner;

pub(super) enum Token<'a> {
    Word(Vec<Part<'a>>),
    /// Text that is expanded but is no argument, such as a test or the file of a redirection.
    Aside(Vec<Part<'a>>),
    /// A here-string, or a here-document, whose text comes only after the end of the line.
    Input(Input<'a>),
    Subshell(Vec<Token<'a>>),
    /// The words of this statement are values, and no command.
    Values,
    /// What this statement gives goes into the named variable, by `=`, `+=` or a loop's `in`.
    Store(&'a str, &'a str),
    Break(Break),
}
type Input<'a> = Rc<OnceCell<Vec<Part<'a>>>>;

/// What ends a statement. `Open` and `Close` stand around statements that may not run.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Break {
    End,
    Pipe,
    And,
    Or,
    Open,
    Else,
    Close,
}

pub(super) struct Lexer<'a> {
    pub text: Scanner<'a>,
    pub dialect: Dialect,
    pub depth: usize,
    pub effort: &'a Effort,
    /// The here-documents of this line: `<<` or `<<-`, the delimiter as written, and the text.
    pub heredocs: Vec<(&'a str, &'a str, Input<'a>)>,
}

/// Each comes before any that it begins with.
const OPERATORS: &str = "\n && || ;; |& | ; ) <<< <<- << <( >( 2> 1> &> > < &";
const KEYWORDS: &str =
    "if while until ! time then do { elif else fi done } case esac for select function [[";

impl<'a> Lexer<'a> {
    /// The tokens up to the end of the text or, if they are `enclosed`, up to their `)`.
    pub fn tokens(&mut self, enclosed: bool) -> Result<Vec<Token<'a>>> {
        let (mut tokens, mut open_cases) = (Vec::new(), 0);
        let brackets = if self.dialect.is_posix() { "() (" } else { "{ }" };
        while self.skip_blanks()? {
            let is_first = matches!(tokens.last(), None | Some(Token::Break(_) | Token::Store(..)));
            let goes_on = matches!(tokens.last(), Some(Token::Break(Pipe | And | Or)));
            let dialect = self.dialect;
            let opening = match dialect {
                Dialect::PowerShell if is_first => self.powershell_opening()?,
                Dialect::PowerShell | Dialect::Cmd => Vec::new(),
                _ if is_first && let Some(keyword) = self.eat_word(KEYWORDS) => {
                    open_cases += i32::from(keyword == "case") - i32::from(keyword == "esac");
                    self.keyword(keyword)?
                }
                _ => self.array_or_sum()?,
            };
            if !opening.is_empty() {
                tokens.extend(opening);
                continue;
            }
            let operator = self.eat(OPERATORS).or_else(|| self.eat(brackets));
            let token = match operator.unwrap_or_default() {
                "" => Token::Word(self.word()?),
                "\n" => {
                    self.read_heredocs()?;
                    if goes_on { continue } else { Token::Break(End) }
                }
                ")" if enclosed && open_cases <= 0 => break,
                // What came before was a pattern of a `case`, or the name of a function.
                ")" | "()" => {
                    let is_name = |it: &mut _| matches!(it, Token::Word(_) | Token::Break(Pipe));
                    while tokens.pop_if(is_name).is_some() {}
                    Token::Break(End)
                }
                ";;" => Token::Break(Else),
                "&&" => Token::Break(And),
                "||" => Token::Break(Or),
                "|" | "|&" => Token::Break(Pipe),
                ";" | "&" => Token::Break(End),
                "{" => Token::Break(Open),
                "}" => Token::Break(Close),
                "(" => Token::Subshell(self.enclosed()?),
                "<(" | ">(" => Token::Word(vec![Part::Output(self.enclosed()?)]),
                "<<<" => Token::Input(Rc::new(self.word()?.into())),
                operator @ ("<<" | "<<-") => {
                    let (delimiter, input) = (self.skip_word()?, Input::default());
                    self.heredocs.push((operator, delimiter, Rc::clone(&input)));
                    Token::Input(input)
                }
                _redirection => {
                    self.eat("> & |");
                    Token::Aside(self.word()?)
                }
            };
            tokens.push(token);
        }
        Ok(tokens)
    }

    fn keyword(&mut self, keyword: &str) -> Result<Vec<Token<'a>>> {
        Ok(match keyword {
            "then" | "do" | "{" => vec![Token::Break(Open)],
            "elif" | "fi" | "done" | "esac" | "}" => vec![Token::Break(Close)],
            "else" => vec![Token::Break(Else)],
            "case" => vec![Token::Break(Open), Token::Values],
            "[[" => vec![Token::Aside(self.parts(" ]]", false)?)],
            "function" => self.skip_word().map(|_name| vec![Token::Break(End)])?,
            "for" | "select" => {
                let name = self.skip_word()?;
                self.skip_blanks()?;
                self.eat_word("in");
                vec![Token::Store(name, "in"), Token::Values]
            }
            _ => vec![Token::Break(End)],
        })
    }

    /// `name=(a b)`, or `((1 << 2))`. Neither holds a command or a here-document.
    fn array_or_sum(&mut self) -> Result<Vec<Token<'a>>> {
        if self.is_at_sum() {
            return Ok(vec![Token::Aside(self.parts("))", false)?)]);
        }
        let (start, name) = (self.text, self.name());
        let Some(operator) = self.eat("= +=").filter(|_| self.text.eat_if('(')) else {
            self.text = start;
            return Ok(Vec::new());
        };
        let store = [Token::Break(End), Token::Store(name, operator), Token::Values];
        let items = self.enclosed()?.into_iter().filter(|item| matches!(item, Token::Word(_)));
        Ok(store.into_iter().chain(items).chain([Token::Break(End)]).collect())
    }

    /// A statement that begins with a value is no command, unless `&` calls it.
    /// The key of a table is kept as a variable is.
    fn powershell_opening(&mut self) -> Result<Vec<Token<'a>>> {
        let start = self.text;
        if self.eat("&").is_some() {
            return Ok(vec![Token::Word(self.word()?)]);
        }
        let (sign, name, _) = (self.eat("${ $"), self.name(), self.eat("}"));
        self.skip_blanks()?;
        if let Some(operator) = self.eat("= +=").or_else(|| sign.and_then(|_| self.eat_word("in")))
        {
            return Ok(vec![Token::Store(name, operator)]);
        }
        self.text = start;
        Ok(Vec::from_iter(start.at(['$', '@', '(', '\'', '"']).then_some(Token::Values)))
    }

    fn read_heredocs(&mut self) -> Result<()> {
        for (operator, written, input) in std::mem::take(&mut self.heredocs) {
            let (delimiter, start) = (written.replace(['\'', '"', '\\'], ""), self.text.cursor());
            let text = loop {
                self.effort.spend(1)?;
                self.text.eat_while(|next| next == '\t' && operator == "<<-");
                let (text, is_end) = (self.text.from(start), self.text.eat_if(&*delimiter));
                // Bash also takes `EOF)` for the end of a here-document in a substitution.
                let closes = self.depth > 1 && self.text.at(')');
                if self.text.done() || (is_end && (closes || self.text.eat_if('\n'))) {
                    break text;
                }
                self.until("\n");
            };
            let expand = |lexer: &mut Self| lexer.parts("", true);
            let is_quoted = delimiter != written;
            let parts = if is_quoted { vec![Part::Text(text)] } else { self.within(text, expand)? };
            let _ = input.set(parts);
        }
        Ok(())
    }
}

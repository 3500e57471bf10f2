//! Every value that a variable, and so a word, may have.
//! What only running the text would give is left out of a word, as an unset variable is.

use super::parts::Part::{self, Output, Quoted, Text};
use super::{BYTES_PER_STEP, Result, STEPS_PER_WORD, Shell};

/// Past this many ways for several variables to turn out, each value is tried just once.
const MOST_CHOICES: usize = 64;
/// `set -a` is kept under a name that no variable has, so that it ends with its subshell.
pub(super) const EXPORT_ALL: &str = "-a";

pub(super) type Words = Vec<String>;
/// Each list of words that something may turn out to be. There is at least one.
pub(super) type Choices = Vec<Words>;

pub(super) struct Variable {
    pub name: String,
    /// No words stand for being unset.
    pub values: Choices,
    pub is_exported: bool,
}

pub(super) fn only(word: &str) -> Choices {
    vec![vec![word.to_owned()]]
}

pub(super) fn steps(choices: &[Words]) -> usize {
    choices.iter().flatten().map(|word| STEPS_PER_WORD + word.len() / BYTES_PER_STEP).sum()
}

impl Shell<'_> {
    /// An expansion that stands alone gives several words, as in `claude $FLAGS`.
    pub(super) fn words(&mut self, parts: &[Part]) -> Result<Choices> {
        let is_posix = self.dialect.is_posix();
        match parts {
            [Quoted(inner)] if let [Part::Variable(name, "[@]", _)] = **inner => self.values(name),
            [Text(_) | Quoted(_), ..] | [] => self.joined(parts),
            // A property, as in `$command.Path`, is taken for the value that has it.
            [owner, Text(text)] if !is_posix && text.starts_with('.') => self.part(owner),
            [_, _, ..] => self.joined(parts),
            [alone] if !is_posix => self.part(alone),
            [alone] => {
                let texts = self.part(alone)?.into_iter().map(|words| words.join(" "));
                let keep = |word: &str| self.effort.spend(STEPS_PER_WORD).map(|()| word.to_owned());
                texts.map(|text| text.split([' ', '\n']).map(keep).collect()).collect()
            }
        }
    }

    pub(super) fn joined(&mut self, parts: &[Part]) -> Result<Choices> {
        let join = |choices: Choices, gap| choices.iter().map(|it| vec![it.join(gap)]).collect();
        let parts = parts.iter().map(|part| Ok(join(self.part(part)?, " ")));
        let parts = parts.collect::<Result<Vec<_>>>()?;
        Ok(join(self.combine(&parts)?, ""))
    }

    fn part(&mut self, part: &Part) -> Result<Choices> {
        let (name, operator, operand) = match part {
            Text(text) => return Ok(only(text)),
            Quoted(parts) => return self.joined(parts),
            Output(tokens) => return self.run(tokens, None, self.dialect.is_posix()),
            Part::Variable(name, operator, operand) => (*name, *operator, self.joined(operand)?),
        };
        let mut values = self.values(name)?;
        let has_empty = values.iter().any(|it| it.concat().is_empty());
        match operator {
            ":-" | "-" | ":=" | "=" if has_empty => values.extend(operand),
            ":+" => values = operand,
            // Of `${name/old/new}`, only the new text is seen.
            "/" => values = only(operand.concat().concat().rsplit('/').next().unwrap_or_default()),
            "%" | "#" | "[" | ":" => values = only(""),
            _ => {}
        }
        Ok(values)
    }

    /// One choice from each list, in every way.
    pub(super) fn combine(&self, lists: &[Choices]) -> Result<Choices> {
        let ways = lists.iter().map(Vec::len).fold(1, usize::saturating_mul);
        let longest = lists.iter().map(Vec::len).max().unwrap_or(1);
        let way = |mut number: usize| {
            let mut words = Vec::new();
            for list in lists {
                words.extend(list.get(number % list.len()).into_iter().flatten().cloned());
                number /= if ways <= MOST_CHOICES { list.len() } else { 1 };
            }
            self.effort.spend(lists.len() + steps(std::slice::from_ref(&words))).map(|()| words)
        };
        (0..if ways <= MOST_CHOICES { ways } else { longest }).map(way).collect()
    }

    pub(super) fn values(&self, name: &str) -> Result<Choices> {
        Ok(self.variable(name)?.map_or_else(|| only(""), |found| found.values.clone()))
    }

    pub(super) fn variable(&self, name: &str) -> Result<Option<&Variable>> {
        let name = self.key(name);
        let found = self.variables.iter().rfind(|variable| variable.name == name);
        let search = self.variables.len() * (1 + name.len() / BYTES_PER_STEP) / BYTES_PER_STEP;
        self.effort.spend(1 + search + found.map_or(0, |it| steps(&it.values))).map(|()| found)
    }

    /// Windows ignores the case of a name, and PowerShell has the environment under `env:`.
    fn key(&self, name: &str) -> String {
        let on_windows = || name.to_uppercase().replace('\\', "").replace("ENV:", "");
        if self.dialect.is_posix() { name.to_owned() } else { on_windows() }
    }

    /// `operator` is `=`, `+=`, a loop's `in`, or `export`.
    pub(super) fn store(&mut self, name: &str, operator: &str, new: Choices) -> Result<()> {
        let values = match operator {
            "+=" => self.combine(&[self.values(name)?, new])?,
            "in" if new.iter().any(|it| !it.is_empty()) => {
                new.into_iter().flatten().map(|word| vec![word]).collect()
            }
            _ => new,
        };
        let is_exported = operator == "export"
            || name.contains(':')
            || self.variable(name)?.is_some_and(|it| it.is_exported)
            || self.values(EXPORT_ALL)? == only("on");
        self.variables.push(Variable { name: self.key(name), values, is_exported });
        Ok(())
    }

    /// What was set since `start` may not have been, so each earlier value counts again.
    pub(super) fn end_branch(&mut self, start: Option<usize>) -> Result<()> {
        let Some(start) = start else { return Ok(()) };
        for mut later in self.variables.split_off(start.min(self.variables.len())) {
            let is_merged = self.variables.len() > start;
            let mut values = match self.variables.pop_if(|it| is_merged && it.name == later.name) {
                Some(merged) => merged.values,
                None => self.variable(&later.name)?.map_or(vec![], |it| it.values.clone()),
            };
            later.values.truncate(MOST_CHOICES);
            self.effort.spend(steps(&later.values) * (1 + values.len() / 16))?;
            values.retain(|earlier| !later.values.contains(earlier));
            later.values.extend(values);
            later.values.truncate(MOST_CHOICES);
            self.variables.push(later);
        }
        Ok(())
    }
}

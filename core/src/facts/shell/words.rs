//! Every value that a variable, and so a word, may have.
//! What only running the text would give is left out of a word, as an unset variable is.

use super::parts::Part;
use super::{BYTES_PER_STEP, Dialect, STEPS_PER_WORD, Shell};
use crate::host::limit::Limit;

/// Past this many ways for several variables to turn out, each value is tried just once.
const MOST_CHOICES: usize = 64;

/// Each list of words that something may turn out to be. There is at least one.
pub(super) type Choices = Vec<Vec<String>>;

pub(super) struct Variable {
    pub name: String,
    /// No words stand for being unset.
    pub values: Choices,
    pub is_exported: bool,
}

pub(super) fn only(word: &str) -> Choices {
    vec![vec![word.to_owned()]]
}

pub(super) fn steps(choices: &[Vec<String>]) -> usize {
    choices.iter().flatten().map(|word| STEPS_PER_WORD + word.len() / BYTES_PER_STEP).sum()
}

impl Shell<'_> {
    /// An expansion that stands alone gives several words, as in `claude $FLAGS`.
    pub(super) fn words(&mut self, parts: &[Part]) -> Result<Choices, Limit> {
        match parts {
            [Part::Quoted(inner)] if let [all @ Part::Variable(_, "[@]", _)] = &**inner => {
                self.part(all)
            }
            [Part::Text(_) | Part::Quoted(_)] | [] | [_, _, ..] => self.joined(parts),
            [alone] if self.dialect != Dialect::Posix => self.part(alone),
            [alone] => {
                let effort = self.effort;
                let keep = |word: &str| effort.spend(STEPS_PER_WORD).map(|()| word.to_owned());
                let split =
                    |words: &Vec<String>| words.join(" ").split([' ', '\n']).map(keep).collect();
                self.part(alone)?.iter().map(split).collect()
            }
        }
    }

    pub(super) fn joined(&mut self, parts: &[Part]) -> Result<Choices, Limit> {
        let join = |choices: Choices, gap| choices.iter().map(|it| vec![it.join(gap)]).collect();
        let parts = parts.iter().map(|part| Ok(join(self.part(part)?, " ")));
        let parts = parts.collect::<Result<Vec<_>, _>>()?;
        Ok(join(self.combine(&parts)?, ""))
    }

    fn part(&mut self, part: &Part) -> Result<Choices, Limit> {
        let (name, operator, operand) = match part {
            Part::Text(text) => return Ok(only(text)),
            Part::Quoted(parts) => return self.joined(parts),
            Part::Output(tokens) => return self.run(tokens, None, self.dialect == Dialect::Posix),
            Part::Variable(name, operator, operand) => (*name, *operator, self.joined(operand)?),
        };
        let mut values = self.values(name)?;
        if operator.ends_with(['-', '=']) && values.iter().any(|it| it.concat().is_empty()) {
            values.retain(|it| !it.concat().is_empty());
            values.extend(operand.clone());
        }
        match operator {
            ":=" => self.store(name, "=", values.clone())?,
            ":+" => values = operand,
            "/" | "%" | "#" | "[" | ":" => values = only(""),
            _ => {}
        }
        Ok(values)
    }

    /// One choice from each list, in every way.
    pub(super) fn combine(&self, lists: &[Choices]) -> Result<Choices, Limit> {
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

    pub(super) fn values(&self, name: &str) -> Result<Choices, Limit> {
        Ok(self.variable(name)?.map_or_else(|| only(""), |found| found.values.clone()))
    }

    pub(super) fn variable(&self, name: &str) -> Result<Option<&Variable>, Limit> {
        let name = self.key(name);
        let found = self.variables.iter().rfind(|variable| variable.name == name);
        let search = self.variables.len() * (1 + name.len() / BYTES_PER_STEP) / BYTES_PER_STEP;
        self.effort.spend(1 + search + found.map_or(0, |it| steps(&it.values))).map(|()| found)
    }

    /// Windows ignores the case of a name, and PowerShell has the environment under `env:`.
    fn key(&self, name: &str) -> String {
        let on_windows = || name.to_uppercase().replace('\\', "").replace("ENV:", "");
        if self.dialect == Dialect::Posix { name.to_owned() } else { on_windows() }
    }

    /// `operator` is `=`, `+=`, a loop's `in`, or `export`.
    pub(super) fn store(&mut self, name: &str, operator: &str, new: Choices) -> Result<(), Limit> {
        let values = match operator {
            "+=" => self.combine(&[self.values(name)?, new])?,
            "in" if new.iter().any(|it| !it.is_empty()) => {
                new.into_iter().flatten().map(|word| vec![word]).collect()
            }
            _ => new,
        };
        let was_exported = self.variable(name)?.is_some_and(|it| it.is_exported);
        let is_exported = was_exported || operator == "export" || name.contains(':');
        self.variables.push(Variable { name: self.key(name), values, is_exported });
        Ok(())
    }

    /// What was set since `start` may not have been, so each earlier value counts again.
    pub(super) fn end_branch(&mut self, start: Option<usize>) -> Result<(), Limit> {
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

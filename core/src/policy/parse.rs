//! From a policy file's settings to a layer. A bad key or entry drops only itself.

use super::layer::{Fault, Layer};
use super::statements::{Document, Setting};
use super::{AGENT_MODELS, budget};
use crate::client::places::Scope;
use crate::host::text::{nearest, shown};
use crate::model::ModelId;
use crate::model::seat::Seat;
use crate::policy::{Code, Verdict};
use jiff::Timestamp;
use std::path::PathBuf;
use toml::de::DeValue;

/// Every fixed key, under its section. The top level is the empty name.
const KEYS: [(&str, &[&str]); 6] = [
    ("", &["banned", "reserved", "apex_seats", "enforce_after"]),
    ("session", &["allowed"]),
    ("subagents", &["allowed", "require_pin", "pin_to", "exempt"]),
    ("budget", &["agents", "usd", "quota"]),
    ("rules", &[]),
    ("aliases", &[]),
];
const MOST_FAULTS: usize = 50;

impl Layer {
    /// Reads one policy file. What cannot be read goes into `faults`.
    pub fn parse(scope: Scope, path: PathBuf, text: &str) -> Self {
        // Text that is pasted from a page often has no-break spaces.
        let text = &text.replace('\u{a0}', " ");
        let Document { settings, errors } = Document::parse(text);
        let mut reader = Reader { layer: Self::empty(scope, Some(path.clone())), faults: errors };
        for setting in &settings {
            reader.apply(setting);
        }
        let Reader { layer, mut faults } = reader;
        faults.sort_by_key(|(at, _)| *at);
        faults.dedup_by_key(|(at, _)| *at);
        let locate = |(at, message): (usize, String)| {
            let before = text.get(..text.floor_char_boundary(at)).unwrap_or_default();
            let column = before.chars().rev().take_while(|&c| c != '\n').count() + 1;
            Fault { path: path.clone(), line: before.matches('\n').count() + 1, column, message }
        };
        let faults = faults.into_iter().take(MOST_FAULTS).map(locate).collect();
        Self { faults, text: text.to_owned(), ..layer }
    }

    pub(super) fn unreadable(scope: Scope, path: PathBuf, error: &std::io::Error) -> Self {
        let message = format!("the file cannot be read: {error}");
        let faults = vec![Fault { path: path.clone(), line: 1, column: 1, message }];
        Self { faults, ..Self::empty(scope, Some(path)) }
    }
}

struct Reader {
    layer: Layer,
    faults: Vec<(usize, String)>,
}

impl Reader {
    fn apply(&mut self, setting: &Setting) {
        let section =
            setting.section.as_ref().map(|(_, name)| name.to_lowercase()).unwrap_or_default();
        match (section.as_str(), setting.key.to_lowercase().as_str()) {
            ("", "banned") => {
                let patterns = self.list(setting, str::parse);
                self.layer.banned.extend(patterns.into_iter().flatten());
            }
            ("", "reserved") => {
                // `reserved = ["fabel"]` must not switch the default off, as `reserved = []` does.
                let faults = self.faults.len();
                let patterns = self.list(setting, str::parse);
                let patterns =
                    patterns.filter(|list| !list.is_empty() || self.faults.len() == faults);
                extend(&mut self.layer.reserved, patterns);
            }
            ("", "apex_seats") => {
                let seats =
                    self.list(setting, |name| Seat::new(name).ok_or("a seat needs a name".into()));
                extend(&mut self.layer.apex_seats, seats);
            }
            ("", "enforce_after") => self.layer.enforce_after = self.value(setting, timestamp),
            ("session", "allowed") => {
                let patterns = self.list(setting, str::parse);
                extend(&mut self.layer.session_allowed, patterns);
            }
            ("subagents", "allowed") => {
                let patterns = self.list(setting, str::parse);
                extend(&mut self.layer.subagents_allowed, patterns);
            }
            ("subagents", "require_pin") => {
                let flag = |value: &DeValue| value.as_bool().ok_or("expected true or false".into());
                self.layer.require_pin |= self.value(setting, flag) == Some(true);
            }
            ("subagents", "pin_to") if self.layer.scope == Scope::Project => {
                self.faults.push((
                    setting.at,
                    "pin_to is read only from the managed or user policy".into(),
                ));
            }
            ("subagents", "pin_to") => {
                let aliases = AGENT_MODELS.map(|alias| (alias, alias));
                self.layer.pin_to = self.value(setting, |value| one_of(text(value)?, &aliases));
            }
            ("subagents", "exempt") => {
                let names = self.list(setting, |name| Ok(name.trim().to_owned()));
                self.layer.exempt.extend(names.into_iter().flatten());
            }
            ("budget", "agents") => {
                let agents = self.value(setting, budget::agents);
                budget::lower(&mut self.layer.budget.agents, agents);
            }
            ("budget", "usd") => {
                let usd = self.value(setting, budget::usd);
                budget::lower(&mut self.layer.budget.usd, usd);
            }
            ("budget", "quota") => {
                let quota = self.value(setting, budget::quota);
                budget::lower(&mut self.layer.budget.quota, quota);
            }
            ("rules", key) if home_of(key).is_none() => self.rule(setting),
            ("aliases", key) if home_of(key).is_none_or(|home| home == "budget") => {
                let target = self.value(setting, alias_target);
                self.layer
                    .aliases
                    .extend(target.map(|target| (ModelId::new(&setting.key), target)));
            }
            (section, key) => self.faults.push(misplaced(setting, section, key)),
        }
    }

    fn rule(&mut self, setting: &Setting) {
        let codes: Vec<_> = Code::ALL.iter().map(|&code| (code.name(), code)).collect();
        match one_of(&setting.key, &codes) {
            Ok(code) => {
                let verdict =
                    self.value(setting, |value| one_of(text(value)?, &Verdict::SEVERITIES));
                self.layer.rules.extend(verdict.map(|verdict| (code, verdict)));
            }
            Err(message) => self.faults.push((setting.at, message)),
        }
    }

    fn value<T>(
        &mut self,
        setting: &Setting,
        read: impl Fn(&DeValue) -> Result<T, String>,
    ) -> Option<T> {
        let at = setting.base + setting.value.span().start;
        read(setting.value.get_ref()).map_err(|message| self.faults.push((at, message))).ok()
    }

    /// The good entries of a list. A lone string is a list of one.
    fn list<T>(
        &mut self,
        setting: &Setting,
        read: impl Fn(&str) -> Result<T, String>,
    ) -> Option<Vec<T>> {
        let DeValue::Array(entries) = setting.value.get_ref() else {
            let lone = |value: &DeValue| read(value.as_str().ok_or("expected a list of strings")?);
            return self.value(setting, lone).map(|entry| vec![entry]);
        };
        let good = entries.iter().filter_map(|entry| {
            let note = |message| self.faults.push((setting.base + entry.span().start, message));
            text(entry.get_ref()).and_then(&read).map_err(note).ok()
        });
        Some(good.collect())
    }
}

fn extend<T>(list: &mut Option<Vec<T>>, more: Option<Vec<T>>) {
    if let Some(more) = more {
        list.get_or_insert_default().extend(more);
    }
}

fn text<'a>(value: &'a DeValue) -> Result<&'a str, String> {
    value.as_str().ok_or_else(|| "expected a string in quotes".into())
}

fn one_of<T: Copy>(word: &str, choices: &[(&str, T)]) -> Result<T, String> {
    let choice = choices.iter().find(|(name, _)| name.eq_ignore_ascii_case(word.trim()));
    choice.map(|(_, value)| *value).ok_or_else(|| {
        let names: Vec<&str> = choices.iter().map(|(name, _)| *name).collect();
        if names.len() > 4 {
            unknown("name", word, names)
        } else {
            format!("expected one of {}", names.join(", "))
        }
    })
}

fn timestamp(value: &DeValue) -> Result<Timestamp, String> {
    let written = value.as_datetime().map(ToString::to_string);
    let written = written.as_deref().or(value.as_str()).unwrap_or_default();
    let midnight = || format!("{written}T00:00:00Z").parse().ok();
    let expected = "expected a date, or a time with its offset, such as 2026-09-06T02:05:00Z";
    written.parse().ok().or_else(midnight).ok_or_else(|| expected.into())
}

fn alias_target(value: &DeValue) -> Result<ModelId, String> {
    let target =
        value.as_str().ok_or("expected a model id; put quotes around a key that has dots")?;
    // The same spelling check as in a list.
    target.parse::<crate::model::Pattern>()?;
    Ok(ModelId::new(target))
}

fn home_of(key: &str) -> Option<&'static str> {
    KEYS.iter().find(|(_, keys)| keys.contains(&key)).map(|(section, _)| *section)
}

fn misplaced(setting: &Setting, section: &str, key: &str) -> (usize, String) {
    let Some((_, keys)) = KEYS.iter().find(|(name, _)| *name == section) else {
        let at = setting.section.as_ref().map_or(setting.at, |(at, _)| *at);
        return (at, unknown("section", section, KEYS.iter().skip(1).map(|(name, _)| *name)));
    };
    let message = match home_of(key) {
        Some("") => format!("{key} belongs above the first [section]"),
        Some("session") => format!("{key} belongs under [session] or [subagents]"),
        Some(home) => format!("{key} belongs under [{home}]"),
        None => unknown("key", &setting.key, keys.iter().copied()),
    };
    (setting.at, message)
}

fn unknown<'a>(what: &str, word: &str, names: impl IntoIterator<Item = &'a str>) -> String {
    let (_, name) = nearest(word, names).unwrap_or_default();
    format!("unknown {what} \"{}\"; did you mean \"{name}\"?", shown(word))
}

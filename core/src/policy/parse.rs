//! From a policy file's settings to a layer.
//!
//! A fault never loosens. A setting that is misplaced, misspelt, repeated or badly written is
//! reported, and still applies as far as it refuses something.

use super::keys::{self, Key, Reading};
use super::layer::{Fault, Layer, Role};
use super::statements::{Document, Setting};
use super::{AGENT_MODELS, Code, Verdict, budget};
use crate::client::places::Scope;
use crate::host::text::shown;
use crate::model::seat::Seat;
use crate::model::{ModelId, Pattern};
use jiff::Timestamp;
use std::collections::BTreeSet;
use std::ops::{Range, RangeInclusive};
use std::path::PathBuf;
use toml::de::DeValue;

const MOST_FAULTS: usize = 50;

/// A stretch of a file that is wrong as a whole.
pub(super) struct Damage {
    pub span: Range<usize>,
    pub message: String,
    /// Whether a line break was put in front of it.
    pub adds_a_line: bool,
}

pub(super) fn layer(scope: Scope, path: PathBuf, text: String, damage: Option<Damage>) -> Layer {
    let Document { settings, errors } = Document::parse(&text);
    let faults = errors.into_iter().map(|(at, message)| Note { at, message }).collect();
    let layer = Layer::empty(scope, Some(path.clone()));
    let mut reader = Reader { layer, faults, seen: BTreeSet::new(), allowed_at: Vec::new() };
    let is_damaged = |at| damage.as_ref().is_some_and(|damage| damage.span.contains(&at));
    for setting in &settings {
        reader
            .read(setting, setting.is_broken || setting.path.iter().any(|(at, _)| is_damaged(*at)));
    }
    let Reader { layer, mut faults, allowed_at, .. } = reader;
    faults.retain(|fault| !is_damaged(fault.at));
    let added_line = damage.as_ref().filter(|it| it.adds_a_line).map(|it| it.span.start);
    faults.extend(damage.map(|it| Note { at: it.span.start, message: it.message }));
    faults.sort_by_key(|fault| fault.at);
    faults.dedup_by_key(|fault| fault.at);
    let locate = |Note { at, message }| {
        let before = text.get(..text.floor_char_boundary(at)).unwrap_or_default();
        let line = before.matches('\n').count() + usize::from(added_line.is_none_or(|it| at <= it));
        let column = before.chars().rev().take_while(|&c| c != '\n').count() + 1;
        let narrows = allowed_at.iter().filter(|(_, span)| span.contains(&at));
        let narrows = narrows.map(|(role, _)| *role).collect();
        Fault { path: path.clone(), line, column, message, narrows }
    };
    let faults = faults.into_iter().take(MOST_FAULTS).map(locate).collect();
    Layer { faults, text, ..layer }
}

/// A fault whose place is still an offset.
struct Note {
    at: usize,
    message: String,
}

struct Reader {
    layer: Layer,
    faults: Vec<Note>,
    /// The names of the settings so far.
    seen: BTreeSet<Vec<String>>,
    /// Where each `allowed` list is written.
    allowed_at: Vec<(Role, RangeInclusive<usize>)>,
}

impl Reader {
    fn read(&mut self, setting: &Setting, is_broken: bool) {
        match keys::read(setting) {
            Reading::Nothing => {}
            Reading::Sure(key) if is_broken => self.guess(Some(key), setting),
            Reading::Wrong { meant, .. } if is_broken => self.guess(meant, setting),
            Reading::Wrong { meant, at, message } => {
                self.fault(at, message);
                self.guess(meant, setting);
            }
            Reading::Sure(key) if self.is_repeat(setting) => {
                self.fault(setting.at(), "this key is set twice; join the two lines".into());
                self.tighten(key, setting);
            }
            Reading::Sure(key) => self.apply(key, setting),
        }
    }

    /// Tightens by a setting whose fault is reported already. A guess is no ground for another.
    fn guess(&mut self, key: Option<Key>, setting: &Setting) {
        let faults = self.faults.len();
        key.into_iter().for_each(|key| self.tighten(key, setting));
        self.faults.truncate(faults);
    }

    fn is_repeat(&mut self, setting: &Setting) -> bool {
        !self.seen.insert(setting.path.iter().map(|(_, name)| name.to_lowercase()).collect())
    }

    /// Applies a setting that is sound. These are the keys that can allow something.
    fn apply(&mut self, key: Key, setting: &Setting) {
        match key {
            Key::Reserved => {
                let faults = self.faults.len();
                self.tighten(key, setting);
                // `reserved = ["fabel"]` must not switch the default off, as `reserved = []` does.
                self.layer.replaces_default_reserved = self.faults.len() == faults;
            }
            Key::ApexSeats => {
                let seat = |name: &str| Seat::new(name).ok_or("a seat needs a name".into());
                self.layer.apex_seats = self.list(setting, seat);
            }
            Key::EnforceAfter => self.layer.enforce_after = self.value(setting, timestamp),
            Key::PinTo if self.layer.scope == Scope::Project => {
                self.fault(
                    setting.at(),
                    "pin_to is read only from the managed or user policy".into(),
                );
            }
            Key::PinTo => {
                let aliases = AGENT_MODELS.map(|alias| (alias, alias));
                self.layer.pin_to = self.value(setting, |value| one_of(text(value)?, &aliases));
            }
            Key::Exempt => {
                let names = self.list(setting, |name| Ok(name.trim().to_owned()));
                self.layer.exempt = names.unwrap_or_default();
            }
            Key::Rule(code) => {
                let verdict = self.value(setting, |value| severity(code, value));
                let verdict = verdict.max(self.layer.rules.get(&code).copied());
                self.layer.rules.extend(verdict.map(|verdict| (code, verdict)));
            }
            Key::Alias => {
                let Some((at, id)) = setting.path.last() else { return };
                if id.contains(['*', '?', '<', '>', ',']) {
                    let message =
                        format!("\"{}\" is a pattern; give each id its own line", shown(id));
                    return self.fault(*at, message);
                }
                let target = self.value(setting, alias_target);
                self.layer.aliases.extend(target.map(|target| (ModelId::new(id), target)));
            }
            _ => self.tighten(key, setting),
        }
    }

    /// Applies as much of a setting as can only refuse more.
    fn tighten(&mut self, key: Key, setting: &Setting) {
        match key {
            Key::Banned => {
                let patterns = self.refused_models(setting);
                self.layer.banned.extend(patterns.into_iter().flatten());
            }
            Key::Reserved => {
                if let Some(patterns) = self.refused_models(setting) {
                    self.layer.reserved.get_or_insert_default().extend(patterns);
                }
            }
            Key::Allowed(role) => {
                let patterns = self.list(setting, str::parse).unwrap_or_default();
                let end = setting.base + setting.value.span().end;
                let names = setting.path.iter().map(|(at, _)| *at..=*at);
                let spans: Vec<_> = names.chain([setting.at()..=end]).collect();
                for role in role.map_or(vec![Role::Session, Role::Subagent], |role| vec![role]) {
                    self.layer.allowed.push((role, patterns.clone()));
                    self.allowed_at.extend(spans.iter().map(|span| (role, span.clone())));
                }
            }
            Key::RequirePin => {
                let flag = |value: &DeValue| value.as_bool().ok_or("expected true or false".into());
                self.layer.require_pin |= self.value(setting, flag) == Some(true);
            }
            Key::Agents => {
                let agents = self.value(setting, budget::agents);
                budget::lower(&mut self.layer.budget.agents, agents);
            }
            Key::Usd => {
                let usd = self.value(setting, budget::usd);
                budget::lower(&mut self.layer.budget.usd, usd);
            }
            Key::Quota => {
                let quota = self.value(setting, budget::quota);
                budget::lower(&mut self.layer.budget.quota, quota);
            }
            Key::Rule(code) => {
                let so_far = self.layer.rules.get(&code).copied().unwrap_or(code.default_verdict());
                let verdict = self.value(setting, |value| severity(code, value));
                self.layer.rules.extend(verdict.filter(|it| *it >= so_far).map(|it| (code, it)));
            }
            Key::ApexSeats | Key::EnforceAfter | Key::PinTo | Key::Exempt | Key::Alias => {}
        }
    }

    fn refused_models(&mut self, setting: &Setting) -> Option<Vec<Pattern>> {
        let mut salvaged = Vec::new();
        let good = self.list(setting, |entry| {
            entry.parse().inspect_err(|_| salvaged.extend(Pattern::salvage(entry)))
        });
        let is_list = good.is_some() || !salvaged.is_empty();
        is_list.then(|| good.into_iter().flatten().chain(salvaged).collect())
    }

    fn fault(&mut self, at: usize, message: String) {
        self.faults.push(Note { at, message });
    }

    fn value<T>(
        &mut self,
        setting: &Setting,
        read: impl FnOnce(&DeValue) -> Result<T, String>,
    ) -> Option<T> {
        let at = setting.base + setting.value.span().start;
        read(setting.value.get_ref()).map_err(|message| self.fault(at, message)).ok()
    }

    /// The good entries of a list. A lone string is a list of one.
    fn list<T>(
        &mut self,
        setting: &Setting,
        mut read: impl FnMut(&str) -> Result<T, String>,
    ) -> Option<Vec<T>> {
        let DeValue::Array(entries) = setting.value.get_ref() else {
            let lone = |value: &DeValue| read(value.as_str().ok_or("expected a list of strings")?);
            return self.value(setting, lone).map(|entry| vec![entry]);
        };
        let good = entries.iter().filter_map(|entry| {
            let note = |message| self.fault(setting.base + entry.span().start, message);
            text(entry.get_ref()).and_then(&mut read).map_err(note).ok()
        });
        Some(good.collect())
    }
}

fn text<'a>(value: &'a DeValue) -> Result<&'a str, String> {
    value.as_str().ok_or_else(|| "expected a string in quotes".into())
}

fn one_of<T: Copy>(word: &str, choices: &[(&str, T)]) -> Result<T, String> {
    let choice = choices.iter().find(|(name, _)| name.eq_ignore_ascii_case(word.trim()));
    choice.map(|(_, value)| *value).ok_or_else(|| {
        let names: Vec<&str> = choices.iter().map(|(name, _)| *name).collect();
        format!("expected one of {}", names.join(", "))
    })
}

fn severity(code: Code, value: &DeValue) -> Result<Verdict, String> {
    let verdict = one_of(text(value)?, &Verdict::SEVERITIES)?;
    if verdict > code.strictest() {
        return Err(format!("{code} is a notice with nothing to refuse; expected warn or off"));
    }
    Ok(verdict)
}

fn timestamp(value: &DeValue) -> Result<Timestamp, String> {
    let written = value.as_datetime().map(ToString::to_string);
    let written = written.as_deref().or(value.as_str()).unwrap_or_default();
    let midnight = || format!("{written}T00:00:00Z").parse().ok();
    let expected = "expected a date, or a time with its offset, such as 2026-09-06T02:05:00Z";
    written.parse().ok().or_else(midnight).ok_or_else(|| expected.into())
}

/// One model, spelt so that a pattern can find it.
fn alias_target(value: &DeValue) -> Result<ModelId, String> {
    let target = text(value)?;
    let id = ModelId::new(target);
    match target.parse::<Pattern>() {
        Ok(pattern) if !pattern.is_an_id() => {
            Err(format!("\"{}\" is a pattern; an alias stands for one model", shown(target)))
        }
        // An id may hold words that a pattern may not, as `claude-opus-4-7-prod` does.
        Err(message) if id.model().is_none() || target.contains(['<', '>', '*', ',']) => {
            Err(message)
        }
        _ => Ok(id),
    }
}

//! Which key a setting is, or was meant to be.

use super::statements::Setting;
use super::{Code, Role};
use crate::host::text::{nearest, shown};
use crate::model::ModelId;

/// Something that a policy can set.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Key {
    Banned,
    Reserved,
    ApexSeats,
    EnforceAfter,
    /// For one role, or for both where the file does not show which is meant.
    Allowed(Option<Role>),
    RequirePin,
    PinTo,
    Exempt,
    Agents,
    Usd,
    Quota,
    Rule(Code),
    Alias,
}

/// Every fixed key, with its section. The top level is the empty name.
const KEYS: [(&str, &str, Key); 12] = [
    ("", "banned", Key::Banned),
    ("", "reserved", Key::Reserved),
    ("", "apex_seats", Key::ApexSeats),
    ("", "enforce_after", Key::EnforceAfter),
    ("session", "allowed", Key::Allowed(Some(Role::Session))),
    ("subagents", "allowed", Key::Allowed(Some(Role::Subagent))),
    ("subagents", "require_pin", Key::RequirePin),
    ("subagents", "pin_to", Key::PinTo),
    ("subagents", "exempt", Key::Exempt),
    ("budget", "agents", Key::Agents),
    ("budget", "usd", Key::Usd),
    ("budget", "quota", Key::Quota),
];
const SECTIONS: [&str; 5] = ["session", "subagents", "budget", "rules", "aliases"];

/// What a setting's names amount to.
pub(super) enum Reading {
    Sure(Key),
    /// A section with nothing in it.
    Nothing,
    /// A fault, with its place and the key that was probably meant.
    Wrong {
        meant: Option<Key>,
        at: usize,
        message: String,
    },
}

pub(super) fn read(setting: &Setting) -> Reading {
    let names: Vec<&str> = setting.path.iter().map(|(_, name)| &**name).collect();
    let value = setting.value.get_ref();
    let (section, name) = match names[..] {
        [name] if value.is_table() && is_one_of(name, &SECTIONS) => return Reading::Nothing,
        [name] => ("", name),
        [section, name] if !section.is_empty() => (section, name),
        _ => return wrong(setting, &names),
    };
    let is_here = |(home, key, _): &Entry| is_one_of(section, &[home]) && is_one_of(name, &[key]);
    if let Some((.., key)) = entries().find(is_here) {
        return Reading::Sure(key);
    }
    // An alias may have any name but a key's, and `agents` or `quota` if its value is a model.
    let is_alias = |target: &str| match entry(name) {
        Some(("budget", ..)) => ModelId::new(target).model().is_some(),
        found => found.is_none(),
    };
    if is_one_of(section, &["aliases"]) && value.as_str().is_some_and(is_alias) {
        return Reading::Sure(Key::Alias);
    }
    wrong(setting, &names)
}

fn wrong(setting: &Setting, names: &[&str]) -> Reading {
    let (first, last) = (names.first().unwrap_or(&""), names.last().unwrap_or(&""));
    let exact = names.iter().rev().find_map(|name| entry(name));
    let close = exact.or_else(|| entry(close_to(last, entries().map(|(_, name, _)| name))?));
    let meant = close.map(|(.., key)| match key {
        Key::Allowed(_) => Key::Allowed(names.iter().rev().find_map(|name| role_of(name))),
        key => key,
    });
    let is_section = names.len() > 1 || setting.value.get_ref().is_table();
    if is_section
        && !is_one_of(first, &SECTIONS)
        && entry(first).is_none_or(|(home, ..)| !home.is_empty())
    {
        let at = setting.path.first().map_or(0, |(at, _)| *at);
        return Reading::Wrong { meant, at, message: unknown("section", first, SECTIONS) };
    }
    let section = if is_section { first.to_lowercase() } else { String::new() };
    let message = match (exact, close, section.as_str()) {
        (Some((_, name, _)), ..) if !is_one_of(last, &[name]) => {
            format!("{name} is a key, not a section; write {name} = and then its value")
        }
        (Some(("", name, _)), ..) => format!("{name} belongs above the first [section]"),
        (Some((_, name, Key::Allowed(_))), ..) if names.len() <= 2 => {
            format!("{name} belongs under [session] or [subagents]")
        }
        (Some((home, name, _)), ..) if names.len() <= 2 => format!("{name} belongs under [{home}]"),
        (Some((_, name, _)), ..) => {
            format!(
                "this line is under [{}], where {name} does not belong; move it above the first [section]",
                shown(&section)
            )
        }
        (.., "") if is_one_of(last, &SECTIONS) => {
            format!("{last} is a section; write [{last}] and put its keys below it")
        }
        (_, None, "aliases") => "expected a model id; put quotes around a key that has dots".into(),
        (.., "rules") => unknown("name", last, Code::ALL.iter().map(|code| code.name())),
        (_, Some((_, name, _)), _) => unknown("key", last, [name]),
        (_, None, _) => {
            let here = KEYS.iter().filter(|(home, ..)| *home == section);
            unknown("key", last, here.map(|(_, name, _)| *name))
        }
    };
    Reading::Wrong { meant, at: setting.at(), message }
}

/// A key with its section and its name.
type Entry = (&'static str, &'static str, Key);

fn entries() -> impl Iterator<Item = Entry> {
    KEYS.into_iter().chain(Code::ALL.iter().map(|&code| ("rules", code.name(), Key::Rule(code))))
}

fn entry(name: &str) -> Option<Entry> {
    entries().find(|(_, key, _)| is_one_of(name, &[key]))
}

fn role_of(section: &str) -> Option<Role> {
    let section = close_to(section, ["session", "subagents"])?;
    Some(if section == "session" { Role::Session } else { Role::Subagent })
}

fn is_one_of(word: &str, names: &[&str]) -> bool {
    names.iter().any(|name| name.eq_ignore_ascii_case(word))
}

/// The name that `word` is, or is a typo for.
fn close_to(word: &str, names: impl IntoIterator<Item = &'static str>) -> Option<&'static str> {
    let within_reach = names.into_iter().filter(|name| name.len().abs_diff(word.len()) <= 2);
    let (edits, name) = nearest(word, within_reach)?;
    (edits <= name.len().min(6) / 3).then_some(name)
}

fn unknown<'a>(what: &str, word: &str, names: impl IntoIterator<Item = &'a str>) -> String {
    let guess = nearest(word, names).map(|(_, name)| format!("; did you mean \"{name}\"?"));
    format!("unknown {what} \"{}\"{}", shown(word), guess.unwrap_or_default())
}

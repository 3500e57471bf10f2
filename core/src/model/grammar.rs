//! Reads a pattern to its last character. What cannot be given a meaning is a slip.
//!
//! ```text
//! pattern  = glob | (compared | spelling | other id) ["[1m]"]
//! compared = spelling (">" | ">=" | "<" | "<=" | "=") version | spelling "+" | spelling "-" major.minor
//! spelling = [provider] ["claude"] (family [version] | version family) {release tag}
//! ```

use super::name::{CLAUDE, Name, is_date, is_digits, words};
use super::pattern::{Form, Releases};
use super::{FAMILIES, OPUSPLAN, OTHER_ALIASES, Version};
use crate::host::text::{nearest, shown};
use std::fmt;

/// What may stand between two words of a model's name.
const SEPARATORS: [char; 6] = ['-', '.', '_', ' ', ':', '@'];
/// What else an id may hold, besides letters and digits.
const ID_MARKS: [char; 2] = ['/', '~'];
/// Words that providers put after a version, and that leave the model the same.
const TAGS: [&str; 7] = ["latest", "preview", "fast", "thinking", "beta", "default", "1m"];
/// Words that look like a pattern, and that no model has for its id.
const NO_MODELS: [&str; 6] = ["anthropic", "default", "inherit", "all", "any", "none"];
const VENDOR: &str = "anthropic";
const LONGEST_PATTERN: usize = 2048;

/// Why a text is no pattern.
pub(super) enum Slip {
    Empty,
    TooLong,
    Character(char),
    SeveralModels,
    NoFamily,
    Misspelt(&'static str),
    Comparison,
    EmptyRange,
    /// A word that means nothing, after the name of a model.
    Leftover(String),
    Punctuation,
    Opusplan,
    ContextSize,
}

/// What a pattern in lower case covers.
pub(super) fn form(text: &str) -> Result<Form, Slip> {
    if text.contains('*') && text.ends_with("[1m]") {
        return Err(Slip::ContextSize);
    }
    let text = text.strip_suffix("[1m]").unwrap_or(text).trim_end();
    match text {
        "" => return Err(Slip::Empty),
        OPUSPLAN => return Err(Slip::Opusplan),
        _ if text.len() > LONGEST_PATTERN => return Err(Slip::TooLong),
        _ if text.contains([',', ';', '|']) => return Err(Slip::SeveralModels),
        _ if text.contains('*') => return glob(text),
        _ => {}
    }
    let alias = OTHER_ALIASES.iter().find(|(alias, _)| *alias == text);
    let text = alias.map_or(text, |(_, family)| family);
    if let Some(releases) = compared(text)? {
        let has_some = !releases.versions.is_empty();
        return if has_some { Ok(Form::Compared(releases)) } else { Err(Slip::EmptyRange) };
    }
    match spelling(text)? {
        Some((name, _)) => Ok(Form::Named(name.into())),
        None => other_id(text),
    }
}

fn glob(text: &str) -> Result<Form, Slip> {
    only(text, |c| c != ' ' && (is_in_ids(c) || c == '*' || c == '?'))?;
    let words = words(text);
    if families_in(&words) > 1 {
        return Err(Slip::SeveralModels);
    }
    // No id goes on from a version as `opus-4.x*` and `opus-4.5-4.7*` do.
    let start = self::words(split_provider(text.split('*').next().unwrap_or_default()).1);
    let after = Name::at_start(start.strip_prefix(&[CLAUDE]).unwrap_or(&start));
    if let Some((_, [word, ..])) = after.filter(|(name, _)| name.is_known())
        && (*word == "x" || (word.len() == 1 && is_digits(word)))
    {
        return Err(Slip::Leftover((*word).to_owned()));
    }
    // `opu*` is a part of the name, and `opsu*` a typo.
    let first = words.iter().find(|word| **word != CLAUDE && !is_digits(word));
    match first.and_then(|word| near_miss(word).filter(|name| !name.contains(word))) {
        Some(name) => Err(Slip::Misspelt(name)),
        None => Ok(Form::Glob),
    }
}

/// An id that is no Claude model's, or a deployment's name. It stands for itself alone.
fn other_id(text: &str) -> Result<Form, Slip> {
    let words = words(text);
    let families = families_in(&words);
    if families > 1 {
        return Err(Slip::SeveralModels);
    }
    let first = words.iter().find(|word| **word != CLAUDE);
    if first.is_some_and(|word| FAMILIES.contains(word)) {
        // A folder has hidden the name from `spelling`, as in `opus-4.5/4.7`.
        return Err(Slip::Character('/'));
    }
    if families == 0 {
        only(text, |c| is_in_ids(c) || "+()".contains(c))?;
    } else {
        // `not opus` is a sentence.
        only(text, |c| is_in_ids(c) && c != ' ')?;
    }
    let typo = words.iter().filter_map(|word| near_miss(word)).find(|name| *name == CLAUDE);
    typo.filter(|_| families > 0).map_or(Ok(Form::Exact), |name| Err(Slip::Misspelt(name)))
}

/// `opus>=4.6`, `opus-4.6+` or `opus-4.5-4.7`.
fn compared(text: &str) -> Result<Option<Releases>, Slip> {
    if let Some(at) = text.find(['<', '>', '=']) {
        return comparison(text.split_at(at)).map(Some);
    }
    let (start, last) = match (text.strip_suffix('+'), text.rsplit_once('-')) {
        (Some(start), _) => (start, None),
        (None, Some((start, last))) if last.contains('.') => (start, Some(last)),
        _ => return Ok(None),
    };
    let Ok(Some((first, Tags::None))) = spelling(start.trim_end()) else { return Ok(None) };
    let last = match last {
        None => first.major.map(|_| Version::LAST),
        // Without its own minor version, `opus-4-7.1` would run from 4 to 7.1.
        Some(last) => first.minor.and(named(&first, last)).map(|last| *last.versions().end()),
    };
    let start = *first.versions().start();
    Ok(last.map(|last| Releases { family: first.family, versions: start..=last }))
}

fn comparison((family, rest): (&str, &str)) -> Result<Releases, Slip> {
    let version = rest.trim_start_matches(['<', '>', '=']);
    let sign = rest.strip_suffix(version).unwrap_or_default();
    let name = match spelling(family.trim_end())? {
        Some((name, Tags::None)) if name.major.is_none() => named(&name, version.trim_start()),
        _ => None,
    };
    let name = name.ok_or(Slip::Comparison)?;
    let (first, last) = name.versions().into_inner();
    let versions = match sign {
        "=" | "==" => first..=last,
        ">=" => first..=Version::LAST,
        "<=" => Version::FIRST..=last,
        ">" => last.next().ok_or(Slip::EmptyRange)?..=Version::LAST,
        "<" => Version::FIRST..=first.previous().ok_or(Slip::EmptyRange)?,
        _ => return Err(Slip::Comparison),
    };
    Ok(Releases { family: name.family, versions })
}

/// The model of `other`'s family at `version`, if that text is a version and nothing more.
fn named(other: &Name, version: &str) -> Option<Name> {
    match spelling(&format!("{CLAUDE}-{}-{version}", other.family)) {
        Ok(Some((name, Tags::None))) if name.major.is_some() && name.family == other.family => {
            Some(name)
        }
        _ => None,
    }
}

/// Whether release tags, such as a date, follow a name.
enum Tags {
    None,
    Some,
}

/// The model that `text` spells. Nothing, if it does not set out to spell one.
fn spelling(text: &str) -> Result<Option<(Name, Tags)>, Slip> {
    let (provider, rest) = split_provider(text);
    let all = words(rest);
    let (says_claude, words) = all.strip_prefix(&[CLAUDE]).map_or((false, &*all), |it| (true, it));
    let is_version =
        |word: &&str| *word == "x" || (word.len() <= 2 && is_digits(word.trim_start_matches('v')));
    if NO_MODELS.contains(&text)
        || ((says_claude || provider.is_empty()) && words.iter().all(is_version))
    {
        return Err(Slip::NoFamily);
    }
    let family = words.iter().find(|word| !is_digits(word)).unwrap_or(&"");
    let typo = near_miss(family.trim_end_matches(|c: char| c.is_ascii_digit()));
    if let Some(name) = typo.filter(|name| *name != CLAUDE) {
        return Err(Slip::Misspelt(name));
    }
    let Some((name, after)) = Name::at_start(words) else { return Ok(None) };
    // `opus-4.x` is `opus-4`.
    let is_major_only = name.major.is_some() && name.minor.is_none();
    let after = after.strip_prefix(&["x"]).filter(|_| is_major_only).unwrap_or(after);
    let slip = check_provider(provider).and(check_tags(&name, after)).and(check_punctuation(rest));
    let is_claude = name.is_known() || (says_claude && name.major.is_some());
    match slip {
        Err(slip) if is_claude => Err(slip),
        Ok(()) if is_claude || says_claude || provider.is_empty() => {
            Ok(Some((name, if after.is_empty() { Tags::None } else { Tags::Some })))
        }
        _ => Ok(None),
    }
}

/// Cuts `text` where the provider's part ends: at `claude`, or after a `/` or the vendor's name.
fn split_provider(text: &str) -> (&str, &str) {
    let folder = text.rfind('/').map_or(0, |slash| slash + 1);
    let find = |word| {
        let is_there = words(text.get(folder..)?).contains(&word);
        text.rfind(word).filter(|_| is_there)
    };
    let (claude, vendor) = (find(CLAUDE), find(VENDOR).map(|at| at + VENDOR.len() + 1));
    text.split_at_checked(claude.or(vendor).unwrap_or(folder)).unwrap_or(("", text))
}

/// A provider's part is one id-like word, which names no model itself.
fn check_provider(provider: &str) -> Result<(), Slip> {
    if provider.is_empty() || provider.strip_suffix(SEPARATORS) == Some(VENDOR) {
        return Ok(());
    }
    let words = words(provider);
    match (families_in(&words), words.last()) {
        (1.., _) => Err(Slip::SeveralModels),
        (_, None) => Err(Slip::Punctuation),
        (_, Some(word)) if provider.contains(' ') => Err(Slip::Leftover((*word).to_owned())),
        _ => only(provider, is_in_ids),
    }
}

fn check_tags(name: &Name, tags: &[&str]) -> Result<(), Slip> {
    if families_in(tags) > 0 {
        return Err(Slip::SeveralModels);
    }
    // Bedrock ends an id with a revision and perhaps a context size: `v1:0:200k`.
    let mut in_revision = false;
    let mut is_tag = |word: &str| {
        let is_revision = word.strip_prefix('v').is_some_and(is_digits);
        let is_size = in_revision && (word == "0" || word.strip_suffix('k').is_some_and(is_digits));
        in_revision |= is_revision;
        let tags_a_version = TAGS.contains(&word) || is_date(word) || is_revision || is_size;
        if name.major.is_some() { tags_a_version } else { word == "preview" }
    };
    tags.iter()
        .find(|word| !is_tag(word))
        .map_or(Ok(()), |word| Err(Slip::Leftover((*word).to_owned())))
}

/// One separator stands between two words, so that `opus-4..6` and `!opus` are not taken for names.
fn check_punctuation(text: &str) -> Result<(), Slip> {
    only(text, |c| c.is_alphanumeric() || SEPARATORS.contains(&c))?;
    if text.split(SEPARATORS).any(str::is_empty) { Err(Slip::Punctuation) } else { Ok(()) }
}

fn only(text: &str, fits: impl Fn(char) -> bool) -> Result<(), Slip> {
    text.chars().find(|c| !fits(*c)).map_or(Ok(()), |c| Err(Slip::Character(c)))
}

fn is_in_ids(c: char) -> bool {
    c.is_alphanumeric() || SEPARATORS.contains(&c) || ID_MARKS.contains(&c)
}

fn families_in(words: &[&str]) -> usize {
    words.iter().filter(|word| FAMILIES.contains(word)).count()
}

/// The family, or `claude`, that `word` is one edit away from.
fn near_miss(word: &str) -> Option<&'static str> {
    if FAMILIES.contains(&word) {
        return None;
    }
    let (edits, name) = nearest(word, FAMILIES.into_iter().chain([CLAUDE]))?;
    (edits == 1).then_some(name)
}

/// Follows the pattern, in quotes.
impl fmt::Display for Slip {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        const FORMS: &str = r#"write one like "opus", "opus-4.7", "opus>=4.6" or "opus-4.5-4.7""#;
        match self {
            Self::Empty => f.write_str("is empty, so it matches nothing"),
            Self::TooLong => write!(f, "is longer than {LONGEST_PATTERN} bytes"),
            Self::Character(' ') => write!(f, "holds a space where a pattern has none; {FORMS}"),
            Self::Character(c) => {
                write!(f, "holds \"{}\" where a pattern has none; {FORMS}", c.escape_default())
            }
            Self::SeveralModels => f.write_str("names several models; give each its own quotes"),
            Self::NoFamily => write!(f, "names no family of models; {FORMS}"),
            Self::Misspelt(name) => write!(f, "names no known family; did you mean \"{name}\"?"),
            Self::Comparison => f.write_str(r#"is no comparison; write one like "opus>=4.6""#),
            Self::EmptyRange => f.write_str("covers no version"),
            Self::Leftover(word) => write!(
                f,
                "holds \"{}\", which is no part of a model's name; {FORMS}, or end a deployment's name with *",
                shown(word)
            ),
            Self::Punctuation => write!(f, "has stray punctuation; {FORMS}"),
            Self::ContextSize => {
                f.write_str("cannot pick models by [1m], which leaves the model the same")
            }
            Self::Opusplan => f.write_str(r#"is two models; write "opus", "sonnet" or both"#),
        }
    }
}

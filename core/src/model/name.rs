//! The family and version in a model id.

use super::{FAMILIES, Model, OTHER_ALIASES, Version};
use std::ops::RangeInclusive;

pub(super) const CLAUDE: &str = "claude";
/// The families began with Claude 3, so the 2 of `prod-opus-2` counts deployments.
const FIRST_MAJOR: u8 = 3;
/// From here up, two digits are a version without its dot, as in `claude-opus-41`.
const RUN_TOGETHER: u8 = 30;
/// A model can send an id of any length.
const MOST_WORDS: usize = 64;
const LONGEST_NAME: usize = 24;

/// A family and as much of a version as was written.
#[derive(Clone, Debug)]
pub(super) struct Name {
    pub family: String,
    pub major: Option<u8>,
    pub minor: Option<u8>,
}

impl Name {
    /// The name in a model id, whatever a provider has put around it.
    pub fn in_id(key: &str) -> Option<Self> {
        if let Some((_, family)) = OTHER_ALIASES.iter().find(|(alias, _)| *alias == key) {
            return Some(Self::at_start(&[family])?.0);
        }
        let mut segments = key.rsplit('/').take(MOST_WORDS).map(words);
        let last = segments.next()?;
        Self::known_release(&last)
            .or_else(|| Self::without_known_release(&last))
            .or_else(|| segments.find_map(|words| Self::known_release(&words)))
    }

    /// The name that any vendor's id begins with, as in `openai/gpt-5-mini`.
    pub fn leading(key: &str) -> Option<Self> {
        Some(Self::at_start(&words(key.rsplit('/').next()?))?.0)
    }

    /// A known family next to a version, as in `prod-opus-4-7` or `claude-3-5-sonnet`.
    fn known_release(words: &[&str]) -> Option<Self> {
        let families = words.iter().enumerate().filter(|(_, word)| FAMILIES.contains(word));
        families.rev().find_map(|(at, _)| {
            let is_release = |name: &Self| name.is_known() && name.major >= Some(FIRST_MAJOR);
            let from = |back| Some(Self::at_start(words.get(at.checked_sub(back)?..)?)?.0);
            // In `claude-3-haiku-20` the version comes first, and in `east-4-opus-5` it does not.
            let mut order = [0, 2, 1];
            if words.iter().take(at).rev().find(|word| !is_digits(word)) == Some(&CLAUDE) {
                order.rotate_left(1);
            }
            order.into_iter().filter_map(from).find(is_release)
        })
    }

    fn without_known_release(words: &[&str]) -> Option<Self> {
        let Some(claude) = words.iter().rposition(|word| *word == CLAUDE) else {
            // `opus` is an alias, but `opus-eu` is a deployment.
            let is_alone = words.len() == 1;
            return Some(Self::at_start(words)?.0).filter(|name| is_alone && name.is_known());
        };
        let rest = words.get(claude + 1..)?;
        // Likewise `claude-prod` is a deployment, but `claude-nova-6` is next year's model.
        let is_released = |name: &Self| {
            let is_alias = OTHER_ALIASES.iter().any(|(alias, _)| *alias == name.family);
            !is_alias && (name.major.is_some() || rest.last() == Some(&"preview"))
        };
        Some(Self::at_start(rest)?.0).filter(|name| name.is_known() || is_released(name))
    }

    /// Reads `family [major [minor]]` or `major [minor] family`, and returns the words after it.
    pub fn at_start<'a, 'w>(words: &'a [&'w str]) -> Option<(Self, &'a [&'w str])> {
        let (before, rest) = version(words);
        let (family, rest) = rest.split_first()?;
        if family.len() < 3 || !family.bytes().all(|b| b.is_ascii_lowercase()) {
            return None;
        }
        let (written, rest) = if before.is_some() { (before, rest) } else { version(rest) };
        let (major, minor) = written.unzip();
        // A date pins the release: `opus-4-20250514` is 4.0, not every 4.x.
        let minor = minor.flatten().or(rest.iter().any(|word| is_date(word)).then_some(0));
        Some((Self { family: (*family).to_owned(), major, minor }, rest))
    }

    pub fn is_known(&self) -> bool {
        FAMILIES.contains(&self.family.as_str())
    }

    /// Every version that goes by this name.
    pub fn versions(&self) -> RangeInclusive<Version> {
        match (self.major, self.minor) {
            (None, _) => Version::FIRST..=Version::LAST,
            (Some(major), None) => Version { major, minor: 0 }..=Version { major, minor: 99 },
            (Some(major), Some(minor)) => Version { major, minor }..=Version { major, minor },
        }
    }

    pub fn model(self) -> Model {
        let version = self.major.map(|_| *self.versions().start());
        Model { family: self.family, version }
    }
}

impl Version {
    pub(super) const FIRST: Self = Self { major: 0, minor: 0 };
    pub(super) const LAST: Self = Self { major: RUN_TOGETHER - 1, minor: 99 };

    pub(super) fn next(self) -> Option<Self> {
        let Self { major, minor } = self;
        let (major, minor) = if minor < 99 { (major, minor + 1) } else { (major + 1, 0) };
        (self < Self::LAST).then_some(Self { major, minor })
    }

    pub(super) fn previous(self) -> Option<Self> {
        match self.minor.checked_sub(1) {
            Some(minor) => Some(Self { minor, ..self }),
            None => Some(Self { major: self.major.checked_sub(1)?, minor: 99 }),
        }
    }
}

/// The major and minor version that `words` begin with, and the words after them.
fn version<'a, 'w>(words: &'a [&'w str]) -> (Option<(u8, Option<u8>)>, &'a [&'w str]) {
    let number = |word: &str| word.parse::<u8>().ok().filter(|_| word.len() <= 2);
    let major = |word: &str| match word.strip_prefix('v') {
        // Bedrock's `v1` and `v2` count revisions.
        Some(digits) => number(digits).filter(|major| *major >= FIRST_MAJOR),
        None => number(word),
    };
    let Some((major, rest)) = words.split_first().and_then(|(it, rest)| Some((major(it)?, rest)))
    else {
        return (None, words);
    };
    if major >= RUN_TOGETHER {
        return (Some((major / 10, Some(major % 10))), rest);
    }
    match rest.split_first().and_then(|(word, rest)| Some((number(word)?, rest))) {
        Some((minor, rest)) => (Some((major, Some(minor))), rest),
        None => (Some((major, None)), rest),
    }
}

/// Splits at punctuation, and between names and numbers that touch (`claudeopus4.7`).
pub(super) fn words(text: &str) -> Vec<&str> {
    let mut words = Vec::new();
    let whole = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    for word in whole.take(MOST_WORDS) {
        let (start, mut rest) = (words.len(), word);
        while let Some((piece, after)) = first_piece(rest) {
            words.push(piece);
            rest = after;
        }
        // `7prod` is two words, but `8b` and `4o` are not.
        let follows_number = words.len() > start && words.last().is_some_and(|it| is_digits(it));
        if follows_number && rest.len() > 2 && rest.bytes().all(|b| b.is_ascii_lowercase()) {
            words.push(rest);
        } else if !rest.is_empty() {
            words.truncate(start);
            words.push(word);
        }
    }
    words
}

fn first_piece(word: &str) -> Option<(&str, &str)> {
    let name = FAMILIES.iter().chain(&[CLAUDE]).find(|name| word.starts_with(**name));
    let length =
        name.map_or_else(|| word.bytes().take_while(u8::is_ascii_digit).count(), |it| it.len());
    word.split_at_checked(length).filter(|_| length > 0 && word.len() <= LONGEST_NAME)
}

pub(super) fn is_digits(word: &str) -> bool {
    !word.is_empty() && word.bytes().all(|b| b.is_ascii_digit())
}

pub(super) fn is_date(word: &str) -> bool {
    word.len() == 8 && is_digits(word)
}

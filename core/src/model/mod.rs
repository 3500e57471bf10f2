//! Model ids, read by grammar so that a new model needs no release.

mod pattern;
pub mod seat;

pub use pattern::{Match, Pattern};

use crate::host::text::shown;
use std::fmt;

/// Families that are recognised without `claude` in front or a version behind.
pub const FAMILIES: [&str; 5] = ["sonnet", "opus", "haiku", "fable", "mythos"];

/// The client's aliases that are not family names, with the dearest family each can mean.
const OTHER_ALIASES: [(&str, &str); 2] = [("best", "fable"), ("opusplan", "opus")];

/// A model id as someone spelt it, with the model that it names, if any.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ModelId {
    spelling: String,
    key: String,
    model: Option<Model>,
}

/// A Claude model.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Model {
    /// The family in lower case, such as `opus`.
    pub family: String,
    /// Absent for an alias, whose version the client chooses.
    pub version: Option<Version>,
}

/// A version such as 4.7.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Version {
    /// The 4 of 4.7.
    pub major: u8,
    /// The 7 of 4.7; 0 where the id gives none.
    pub minor: u8,
}

impl ModelId {
    /// Reads any spelling: an alias, an API id, or a cloud provider's or gateway's.
    pub fn new(spelling: &str) -> Self {
        let key = key_of(spelling);
        let model = Name::in_id(&key).map(|name| name.model());
        Self { spelling: spelling.trim().to_owned(), key, model }
    }

    /// The id as it was given.
    pub fn as_str(&self) -> &str {
        &self.spelling
    }

    /// The model that the id names. An ARN, a deployment name or another vendor's id names none.
    pub fn model(&self) -> Option<&Model> {
        self.model.as_ref()
    }

    /// Whether two ids are spellings of one model.
    pub fn same_as(&self, other: &Self) -> bool {
        self.key == other.key || (self.model.is_some() && self.model == other.model)
    }

    /// The id in lower case and without `[1m]`.
    pub(crate) fn key(&self) -> &str {
        &self.key
    }

    /// The family, if this is a bare alias such as `opus`.
    pub(crate) fn alias(&self) -> Option<&str> {
        let family = &self.model.as_ref()?.family;
        let is_alias = *family == self.key || OTHER_ALIASES.iter().any(|(a, _)| *a == self.key);
        is_alias.then_some(family)
    }

    pub(crate) fn is_of(&self, family: &str) -> bool {
        self.model.as_ref().is_some_and(|model| model.family == family)
    }

    /// This spelling, taken to mean `model`.
    pub(crate) fn meaning(&self, model: Option<Model>) -> Self {
        Self { model, ..self.clone() }
    }
}

impl Model {
    /// Whether the two are known to differ in family or version.
    pub fn differs_from(&self, other: &Self) -> bool {
        self.family != other.family || self.version.zip(other.version).is_some_and(|(a, b)| a != b)
    }
}

/// Safe to put in a message.
impl fmt::Display for ModelId {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&shown(&self.spelling))
    }
}

impl fmt::Display for Model {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.version {
            Some(Version { major, minor }) => write!(f, "{}-{major}-{minor}", self.family),
            None => f.write_str(&self.family),
        }
    }
}

pub(crate) fn key_of(spelling: &str) -> String {
    let before_suffix = spelling.split('[').next().unwrap_or_default();
    before_suffix.trim().to_lowercase()
}

/// The family and version in an id or a pattern, as written.
#[derive(Clone, Debug)]
pub(crate) struct Name {
    pub family: String,
    pub major: Option<u8>,
    pub minor: Option<u8>,
}

impl Name {
    /// The name in a model id.
    pub fn in_id(key: &str) -> Option<Self> {
        if let Some((_, family)) = OTHER_ALIASES.iter().find(|(alias, _)| *alias == key) {
            return Self::in_words(&[family]);
        }
        let words = words(key.rsplit('/').next()?);
        let Some(claude) = words.iter().rposition(|word| *word == "claude") else {
            // Without `claude`, only a known family and a version count: `opus-eu` is a deployment.
            let bare = words.iter().skip(1).all(|word| is_digits(word));
            return Self::in_words(&words).filter(|name| bare && name.is_known());
        };
        let rest = words.get(claude + 1..)?;
        // Likewise `claude-prod` is a deployment, but `claude-nova-6` is next year's model.
        let released = |name: &Self| name.major.is_some() || rest.last() == Some(&"preview");
        Self::in_words(rest).filter(|name| name.is_known() || released(name))
    }

    /// `family [major [minor]]` or `major [minor] family`, followed by anything.
    pub fn in_words(words: &[&str]) -> Option<Self> {
        let numbers = |from: usize| -> Vec<u8> {
            let short = |word: &&str| word.parse().ok().filter(|_| word.len() <= 2);
            words.iter().skip(from).map_while(short).take(2).collect()
        };
        let before = numbers(0);
        let family = words.get(before.len())?;
        if family.len() < 3 || !family.bytes().all(|b| b.is_ascii_lowercase()) {
            return None;
        }
        let version = if before.is_empty() { numbers(1) } else { before };
        // A date pins the release: `opus-4-20250514` is 4.0, not every 4.x.
        let dated = words.iter().any(|word| word.len() == 8 && is_digits(word));
        Some(Self {
            family: (*family).to_owned(),
            major: version.first().copied(),
            minor: version.get(1).copied().or(dated.then_some(0)),
        })
    }

    pub fn is_known(&self) -> bool {
        FAMILIES.contains(&self.family.as_str())
    }

    fn model(self) -> Model {
        let minor = self.minor.unwrap_or(0);
        let version = self.major.map(|major| Version { major, minor });
        Model { family: self.family, version }
    }
}

/// Splits at punctuation, and between a family and a version that touch (`opus4.7`).
pub(crate) fn words(text: &str) -> Vec<&str> {
    const MOST_WORDS: usize = 32;
    text.split(|c: char| !c.is_alphanumeric())
        .flat_map(|word| {
            let touching = |family: &&'static str| {
                let rest = word.strip_prefix(family).filter(|rest| is_digits(rest))?;
                Some([*family, rest])
            };
            FAMILIES.iter().find_map(touching).unwrap_or([word, ""])
        })
        .filter(|word| !word.is_empty())
        .take(MOST_WORDS)
        .collect()
}

fn is_digits(word: &str) -> bool {
    word.bytes().all(|b| b.is_ascii_digit())
}

//! Model ids, read by grammar so that a new model needs no release.

mod glob;
mod grammar;
mod name;
mod pattern;
pub mod price;
pub mod seat;

pub use pattern::{Match, Pattern};

use crate::host::text::shown;
use name::Name;
use std::fmt;

/// Families that are recognised without `claude` in front or a version behind.
pub const FAMILIES: [&str; 5] = ["sonnet", "opus", "haiku", "fable", "mythos"];

/// The client's aliases that are not family names, with the dearest family each can mean.
const OTHER_ALIASES: [(&str, &str); 2] = [("best", "fable"), (OPUSPLAN, "opus")];

/// The client's alias for Opus in plan mode and Sonnet outside it.
const OPUSPLAN: &str = "opusplan";

/// A model id as someone spelt it, with the model that it names, if any.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ModelId {
    spelling: String,
    key: String,
    model: Option<Model>,
    halves: Option<Box<[ModelId; 2]>>,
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
        let model = Name::in_id(&key).map(Name::model);
        let halves = (key == OPUSPLAN).then(|| Box::new(["opus", "sonnet"].map(Self::new)));
        Self { spelling: spelling.trim().to_owned(), key, model, halves }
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

    /// The models that a session on this id moves between, if it is an alias for more than one.
    pub(crate) fn halves(&self) -> Option<&[Self; 2]> {
        self.halves.as_deref()
    }

    /// This id, or each of its halves, as `replace` would have it.
    pub(crate) fn map_halves(self, replace: impl Fn(Self) -> Self) -> Self {
        match self.halves {
            Some(halves) => Self { halves: Some(Box::new(halves.map(replace))), ..self },
            None => replace(self),
        }
    }

    /// The id in lower case and without `[1m]`.
    pub(crate) fn key(&self) -> &str {
        &self.key
    }

    /// The key without the folder in which a gateway files it: `gpt-5` for `openai/gpt-5`.
    fn without_vendor(&self) -> &str {
        self.key.rsplit('/').next().unwrap_or_default()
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

fn key_of(spelling: &str) -> String {
    let before_suffix = spelling.split('[').next().unwrap_or_default();
    before_suffix.trim().to_lowercase()
}

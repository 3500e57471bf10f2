//! The entries of a policy's model lists.

use super::name::Name;
use super::{FAMILIES, ModelId, Version, glob, grammar, key_of};
use crate::host::text::{printable, shown};
use std::fmt;
use std::ops::RangeInclusive;
use std::str::FromStr;

/// A family, a version, a range of versions, any spelling of an id, or a `*` glob.
#[derive(Clone, Debug)]
pub struct Pattern {
    key: String,
    form: Form,
}

/// What a pattern covers, besides the id that is spelt as it is.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Form {
    /// A family or one of its versions, in every spelling.
    Named(Releases),
    /// The same, by comparison. This also reads another vendor's ids, as in `gpt>=5`.
    Compared(Releases),
    Glob,
    /// Nothing more.
    Exact,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Releases {
    pub family: String,
    pub versions: RangeInclusive<Version>,
}

/// How an id stands to a pattern.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Match {
    /// Another model.
    No,
    /// The right family, but an alias, whose version is not known yet.
    Maybe,
    /// A hit.
    Yes,
}

impl Pattern {
    /// Compares `id` with this pattern.
    pub fn matches(&self, id: &ModelId) -> Match {
        match (&self.form, id.model()) {
            _ if self.key == id.key() => Match::Yes,
            (Form::Exact | Form::Named(_), None) if self.key == id.without_vendor() => Match::Yes,
            (Form::Glob, _) if glob::matches(&self.key, id) => Match::Yes,
            (Form::Named(releases) | Form::Compared(releases), Some(model)) => {
                releases.matches(&model.family, model.version)
            }
            (Form::Compared(releases), None) if !releases.is_known() => {
                let model = Name::leading(id.key()).map(Name::model);
                model.map_or(Match::No, |model| releases.matches(&model.family, model.version))
            }
            _ => Match::No,
        }
    }

    /// What a ban keeps of an entry that is a fault: the version that it names, or else that very id.
    pub(crate) fn salvage(text: &str) -> Option<Self> {
        let key = Some(text.trim().to_lowercase()).filter(|key| !key.is_empty())?;
        // With one of these signs, the version may be just the one that is to stay.
        let is_plain = !key.contains(['<', '>', '!', '[']);
        let name = Name::in_id(&key).filter(|name| name.major.is_some() && is_plain);
        Some(Self { form: name.map_or(Form::Exact, |name| Form::Named(name.into())), key })
    }

    /// Whether this covers some model of a known family, and not only ids that are spelt like it.
    pub fn covers_a_known_model(&self) -> bool {
        let usual = FAMILIES.iter().flat_map(|family| {
            (30..100).map(move |it| format!("claude-{family}-{}-{}", it / 10, it % 10))
        });
        match &self.form {
            Form::Named(releases) | Form::Compared(releases) => releases.is_known(),
            Form::Glob => {
                usual.into_iter().any(|id| self.matches(&ModelId::new(&id)) == Match::Yes)
            }
            Form::Exact => false,
        }
    }

    /// The entry of the client's `deniedModels` that covers exactly these models, if there is one.
    pub fn as_denied_model(&self) -> Option<String> {
        let releases = self.releases().filter(|releases| releases.is_known())?;
        let (family, (first, last)) = (&releases.family, releases.versions.clone().into_inner());
        match (first.major, first.minor) {
            _ if releases.is_whole_family() => Some(family.clone()),
            (major, 0) if last == Version { major, minor: 99 } => {
                Some(format!("claude-{family}-{major}"))
            }
            // The client reads an x.0 id as every x.y.
            (_, 0) => None,
            _ if first != last => None,
            (major @ ..=3, minor) => Some(format!("claude-{major}-{minor}-{family}")),
            (major, minor) => Some(format!("claude-{family}-{major}-{minor}")),
        }
    }

    /// Ids on both sides of each edge of what this pattern covers.
    pub(crate) fn edges(&self) -> Vec<String> {
        let Some(releases) = self.releases() else {
            let ids = ["", "9"].map(|filling| self.key.replace('*', filling));
            return ids
                .into_iter()
                .filter(|id| id.ends_with(char::is_alphanumeric) || *id == self.key)
                .collect();
        };
        let (first, last) = releases.versions.clone().into_inner();
        let lower = first.previous().map(|before| [before, first]);
        let upper = last.next().map(|after| [last, after]);
        let mut versions: Vec<_> = lower.into_iter().chain(upper).flatten().collect();
        versions.extend(releases.is_whole_family().then_some(Version { major: 5, minor: 0 }));
        let id = |Version { major, minor }| format!("claude-{}-{major}-{minor}", releases.family);
        let own =
            (!releases.is_known() && matches!(self.form, Form::Named(_))).then(|| self.key.clone());
        versions.into_iter().map(id).chain(own).collect()
    }

    fn releases(&self) -> Option<&Releases> {
        match &self.form {
            Form::Named(releases) | Form::Compared(releases) => Some(releases),
            Form::Glob | Form::Exact => None,
        }
    }

    /// Whether this is spelt as a model's id is, with no comparison or glob.
    pub(crate) fn is_an_id(&self) -> bool {
        matches!(self.form, Form::Named(_) | Form::Exact)
    }
}

impl Releases {
    fn matches(&self, family: &str, version: Option<Version>) -> Match {
        match version {
            _ if family != self.family => Match::No,
            _ if self.is_whole_family() => Match::Yes,
            None => Match::Maybe,
            Some(version) if self.versions.contains(&version) => Match::Yes,
            Some(_) => Match::No,
        }
    }

    fn is_whole_family(&self) -> bool {
        self.versions == (Version::FIRST..=Version::LAST)
    }

    fn is_known(&self) -> bool {
        FAMILIES.contains(&self.family.as_str())
    }
}

impl From<Name> for Releases {
    fn from(name: Name) -> Self {
        Self { versions: name.versions(), family: name.family }
    }
}

impl FromStr for Pattern {
    /// What is wrong, for the policy's author.
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let form = grammar::form(&text.trim().to_lowercase());
        let form = form.map_err(|slip| format!("\"{}\" {slip}", shown(text)))?;
        Ok(Self { key: key_of(text), form })
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&printable(&self.key))
    }
}

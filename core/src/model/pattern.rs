//! The entries of a policy's model lists.

use crate::host::text::{nearest, shown};
use crate::model::{FAMILIES, Model, ModelId, Name, key_of, words};
use std::cmp::Ordering::{self, Equal, Greater, Less};
use std::fmt;
use std::str::FromStr;
use wildmatch::WildMatch;

/// Two-character operators come first, so that `>=` is not read as `>`.
const OPERATORS: [(&str, &[Ordering]); 6] = [
    (">=", &[Greater, Equal]),
    ("<=", &[Less, Equal]),
    ("==", &[Equal]),
    (">", &[Greater]),
    ("<", &[Less]),
    ("=", &[Equal]),
];

/// A family, a version, a comparison, any spelling of an id, or a `*` glob.
#[derive(Clone, Debug)]
pub struct Pattern {
    key: String,
    name: Option<Name>,
    /// How a model's version may compare with the name's.
    orders: &'static [Ordering],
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
        if self.key == id.key() || self.globs(id) {
            return Match::Yes;
        }
        let Some((name, model)) = self.name.as_ref().zip(id.model()) else {
            return Match::No;
        };
        let order = match (name.major, model.version) {
            _ if name.family != model.family => return Match::No,
            (None, _) => Equal,
            (Some(_), None) => return Match::Maybe,
            (Some(major), Some(has)) => {
                (has.major, has.minor).cmp(&(major, name.minor.unwrap_or(has.minor)))
            }
        };
        if self.orders.contains(&order) { Match::Yes } else { Match::No }
    }

    /// The entry of the client's `deniedModels` that covers exactly these models, if there is one.
    pub fn as_denied_model(&self) -> Option<String> {
        let name = self.name.as_ref().filter(|name| name.is_known() && self.orders == [Equal])?;
        let family = &name.family;
        match (name.major, name.minor) {
            (None, _) => Some(family.clone()),
            (Some(major), None) => Some(format!("claude-{family}-{major}")),
            // The client reads an x.0 id as every x.y.
            (Some(_), Some(0)) => None,
            (Some(major @ ..=3), Some(minor)) => Some(format!("claude-{major}-{minor}-{family}")),
            (Some(major), Some(minor)) => Some(format!("claude-{family}-{major}-{minor}")),
        }
    }

    /// Ids on and around the edges of what this pattern covers.
    pub(crate) fn edges(&self) -> Vec<String> {
        let Some(Name { family, major: Some(major), minor }) =
            self.name.clone().filter(Name::is_known)
        else {
            let next_year = self.name.iter().map(|name| {
                format!(
                    "claude-{}-{}-{}",
                    name.family,
                    name.major.unwrap_or(9),
                    name.minor.unwrap_or(0)
                )
            });
            return next_year.chain([self.key.replace('*', "9")]).collect();
        };
        let minor = minor.unwrap_or(0);
        let versions = [
            (major, minor),
            (major, minor + 1),
            (major, minor.saturating_sub(1)),
            (major, 99),
            (major + 1, 0),
            (major.saturating_sub(1), 99),
        ];
        versions.iter().map(|(major, minor)| format!("claude-{family}-{major}-{minor}")).collect()
    }

    /// A glob also sees the plain spellings, so that a provider's prefix cannot dodge it.
    fn globs(&self, id: &ModelId) -> bool {
        if !self.key.contains('*') {
            return false;
        }
        let glob = WildMatch::new(&self.key);
        let plainly = |model: &Model| {
            glob.matches(&model.to_string()) || glob.matches(&format!("claude-{model}"))
        };
        glob.matches(id.key()) || id.model().is_some_and(plainly)
    }
}

impl FromStr for Pattern {
    /// What is wrong, for the policy's author.
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let key = key_of(text);
        if key.is_empty() {
            return Err("an empty pattern matches nothing".into());
        }
        if key.contains('*') {
            return Ok(Self { key, name: None, orders: &[] });
        }
        let operator = OPERATORS.iter().find(|(sign, _)| key.contains(sign));
        let plain = Name::in_words(&words(key.strip_prefix("claude-").unwrap_or(&key)));
        if let Some(family) = plain.as_ref().and_then(near_miss) {
            return Err(format!(
                "\"{}\" names no known family; did you mean \"{family}\"?",
                shown(text)
            ));
        }
        let name = match operator {
            Some((sign, _)) => Some(comparison(&key, sign).ok_or_else(|| {
                format!("\"{}\" is no comparison; write one like \"opus>=4.6\"", shown(text))
            })?),
            None if key.contains(',') => {
                return Err(format!(
                    "\"{}\" holds a comma; give each model its own quotes",
                    shown(text)
                ));
            }
            None => Name::in_id(&key).or(plain),
        };
        if let Some(Name { family, major: Some(major @ 30..), minor: None }) =
            name.as_ref().filter(|name| name.is_known())
        {
            return Err(format!(
                "\"{}\" is version {major}; did you mean \"{family}-{}-{}\"?",
                shown(text),
                major / 10,
                major % 10
            ));
        }
        let orders = operator.map_or(&[Equal][..], |(_, orders)| orders);
        Ok(Self { key, name, orders })
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&crate::host::text::printable(&self.key))
    }
}

fn comparison(key: &str, sign: &str) -> Option<Name> {
    let (family, version) = key.split_once(sign)?;
    let family = family.trim().trim_start_matches("claude-");
    let parts: Vec<&str> = [family].into_iter().chain(version.trim().split(['.', '-'])).collect();
    let name = Name::in_words(&parts)?;
    let read = 1 + name.major.iter().chain(&name.minor).count();
    (read == parts.len()).then_some(name)
}

fn near_miss(name: &Name) -> Option<&'static str> {
    if name.is_known() {
        return None;
    }
    let (edits, family) = nearest(&name.family, FAMILIES)?;
    (edits == 1).then_some(family)
}

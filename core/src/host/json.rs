//! JSON that content cannot break.
//!
//! `serde_json::Value` and `String` reject deep nesting and lone surrogates, so a model could
//! make its own call unreadable. A [`Json`] stays unparsed until one part of it is asked for.

use serde::de::{self, Deserializer as _, MapAccess, Visitor};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use std::borrow::Cow;
use std::fmt;

/// One well-formed JSON value, borrowed as text.
#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
#[serde(transparent)]
pub struct Json<'a>(#[serde(borrow)] &'a RawValue);

impl<'a> Json<'a> {
    /// Checks that `text` is one JSON value.
    pub fn parse(text: &'a str) -> serde_json::Result<Self> {
        serde_json::from_str(text)
    }

    /// The value as it was written.
    pub fn raw(self) -> &'a str {
        self.0.get()
    }

    /// The value, if it is a string.
    pub fn text(self) -> Option<Cow<'a, str>> {
        let inside = self.raw().strip_prefix('"')?.strip_suffix('"')?;
        if !inside.contains('\\') {
            return Some(Cow::Borrowed(inside));
        }
        serde_json::from_str(self.raw()).ok().map(|Text(text)| text)
    }

    /// The value without surrounding space, if it is a string that says something.
    pub fn name(self) -> Option<String> {
        Some(self.text()?.trim().to_owned()).filter(|name| !name.is_empty())
    }

    /// Whether the value is `true`.
    pub fn is_true(self) -> bool {
        self.raw() == "true"
    }

    /// Whether the value is an object.
    pub fn is_object(self) -> bool {
        self.raw().starts_with('{')
    }

    /// The elements of an array; none for any other value.
    pub fn items(self) -> Vec<Self> {
        serde_json::from_str(self.raw()).unwrap_or_default()
    }

    /// The entries of an object, in order; none for any other value.
    pub fn entries(self) -> Vec<(Cow<'a, str>, Self)> {
        let mut entries = Vec::new();
        let _ = each_entry(self.raw(), |key, value| entries.push((key, value)));
        entries
    }

    /// The named fields of an object, in one pass.
    pub fn fields<const N: usize>(self, names: [&str; N]) -> [Option<Self>; N] {
        pick(self.raw(), names).0
    }

    /// One field of an object.
    pub fn get(self, name: &str) -> Option<Self> {
        let [value] = self.fields([name]);
        value
    }
}

/// The named fields of the object in `text`, as far as it reads, and whether all of it did.
/// Of two fields with one name the last counts, as in JavaScript.
pub(crate) fn pick<'a, const N: usize>(
    text: &'a str,
    names: [&str; N],
) -> ([Option<Json<'a>>; N], bool) {
    let mut found = [None; N];
    let read = each_entry(text, |key, value| {
        if let Some((_, slot)) = names.iter().zip(&mut found).find(|(name, _)| **name == key) {
            *slot = Some(value).filter(|value| value.raw() != "null");
        }
    });
    (found, read.is_ok())
}

fn each_entry<'a>(
    text: &'a str,
    visit: impl FnMut(Cow<'a, str>, Json<'a>),
) -> serde_json::Result<()> {
    struct Entries<F>(F);
    impl<'a, F: FnMut(Cow<'a, str>, Json<'a>)> Visitor<'a> for Entries<F> {
        type Value = ();
        fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
            f.write_str("an object")
        }
        fn visit_map<A: MapAccess<'a>>(mut self, mut map: A) -> Result<(), A::Error> {
            while let Some((Text(key), value)) = map.next_entry()? {
                self.0(key, value);
            }
            Ok(())
        }
    }
    let mut reader = serde_json::Deserializer::from_str(text);
    reader.deserialize_map(Entries(visit))?;
    reader.end()
}

/// A string read as bytes, which is the one way that serde_json lets a lone surrogate through.
struct Text<'a>(Cow<'a, str>);

impl<'a> Deserialize<'a> for Text<'a> {
    fn deserialize<D: de::Deserializer<'a>>(reader: D) -> Result<Self, D::Error> {
        struct Bytes;
        impl<'a> Visitor<'a> for Bytes {
            type Value = Cow<'a, str>;
            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str("a string")
            }
            fn visit_borrowed_bytes<E>(self, bytes: &'a [u8]) -> Result<Self::Value, E> {
                Ok(String::from_utf8_lossy(bytes))
            }
            fn visit_bytes<E>(self, bytes: &[u8]) -> Result<Self::Value, E> {
                Ok(String::from_utf8_lossy(bytes).into_owned().into())
            }
        }
        reader.deserialize_bytes(Bytes).map(Text)
    }
}

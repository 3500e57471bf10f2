//! As much of a JavaScript value as decides an `agent()` call.

use crate::json::Json;
use std::sync::Arc;

/// Larger values are schemas and data, not options. Forgetting them bounds every walk over a value.
const HEAVIEST_FIELD: usize = 1024;
const DEEPEST_ARGS: usize = 4;

/// One thing that an expression may be.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Value {
    /// `undefined` or `null`.
    Nothing,
    Flag(bool),
    Text(Arc<str>),
    Object(Arc<Object>),
    Unknown,
}

/// Every thing that an expression may be.
pub(crate) type Values = Vec<Value>;

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Object {
    /// In source order, so the last of a name counts.
    fields: Vec<(Arc<str>, Values)>,
    /// Whether it may have fields that cannot be seen.
    open: bool,
    weight: usize,
}

impl Object {
    pub fn set(&mut self, key: &str, mut values: Values) {
        let mut weight = values.iter().map(Value::weight).sum();
        if weight > HEAVIEST_FIELD {
            values.retain(|value| !matches!(value, Value::Object(_)));
            values.push(Value::Unknown);
            weight = values.len();
        }
        self.weight += weight;
        self.fields.push((key.into(), values));
    }

    pub fn leave_open(&mut self) {
        self.open = true;
    }

    /// `{...self, ...value}`.
    pub fn spread(&mut self, value: &Value) {
        match value {
            Value::Object(other) => {
                self.fields.extend_from_slice(&other.fields);
                self.open |= other.open;
                self.weight += other.weight;
            }
            Value::Unknown => self.open = true,
            _ => {}
        }
    }

    pub fn weight(&self) -> usize {
        self.weight + 1
    }
}

impl Value {
    /// A Workflow call's `args`.
    pub fn from_json(json: Json) -> Self {
        Self::from_json_at(json, 0)
    }

    fn from_json_at(json: Json, depth: usize) -> Self {
        match json.raw() {
            "null" => Self::Nothing,
            flag @ ("true" | "false") => Self::Flag(flag == "true"),
            _ if json.is_object() && depth < DEEPEST_ARGS => {
                let mut object = Object::default();
                for (key, value) in json.entries() {
                    object.set(&key, vec![Self::from_json_at(value, depth + 1)]);
                }
                object.into()
            }
            _ => json.text().map_or(Self::Unknown, |text| Self::Text(text.into())),
        }
    }

    /// What `self[key]` may be. `None` if even the presence of the key cannot be seen.
    pub fn field(&self, key: &str) -> Option<Values> {
        match self {
            Self::Object(object) => {
                match object.fields.iter().rev().find(|(name, _)| **name == *key) {
                    Some((_, values)) => Some(values.clone()),
                    None => (!object.open).then(|| vec![Self::Nothing]),
                }
            }
            Self::Unknown => None,
            _ => Some(vec![Self::Nothing]),
        }
    }

    /// Whether the value counts as true, if that is known.
    pub fn truth(&self) -> Option<bool> {
        match self {
            Self::Nothing => Some(false),
            Self::Flag(flag) => Some(*flag),
            Self::Text(text) => Some(!text.is_empty()),
            Self::Object(_) => Some(true),
            Self::Unknown => None,
        }
    }

    pub fn weight(&self) -> usize {
        match self {
            Self::Object(object) => object.weight(),
            _ => 1,
        }
    }
}

impl From<Object> for Value {
    fn from(object: Object) -> Self {
        Self::Object(Arc::new(object))
    }
}

//! As much of a JavaScript value as decides an `agent()` call.

use crate::host::json::Json;
use std::sync::Arc;

/// Of a larger value only these keys are kept, which bounds every walk over a value.
const DECISIVE_KEYS: [&str; 4] = ["model", "agentType", "scriptPath", "name"];
const HEAVIEST_FIELD: usize = 1024;
const DEEPEST_ARGS: usize = 4;

/// One thing that an expression may be.
#[derive(Clone, Debug, PartialEq, Eq)]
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

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Object {
    /// In source order, so the last of a name counts.
    fields: Vec<(Arc<str>, Values)>,
    /// Whether it may have fields that cannot be seen.
    open: bool,
    weight: usize,
}

impl Object {
    pub fn set(&mut self, key: &str, mut values: Values) {
        if values.iter().map(Value::weight).sum::<usize>() > HEAVIEST_FIELD {
            values = values.iter().map(Value::lightened).collect();
        }
        self.weight += values.iter().map(Value::weight).sum::<usize>();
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

    /// Whether `text` is the value, or is anywhere in it.
    pub fn holds(&self, text: &str) -> bool {
        let Self::Object(object) = self else { return *self == Self::Text(text.into()) };
        object.fields.iter().flat_map(|(_, values)| values).any(|value| value.holds(text))
    }

    /// The value with only its decisive keys, and nothing nested.
    fn lightened(&self) -> Self {
        let Self::Object(_) = self else { return self.clone() };
        let flat = |value| if matches!(value, Self::Object(_)) { Self::Unknown } else { value };
        let kept = DECISIVE_KEYS.iter().filter_map(|key| {
            Some((Arc::from(*key), self.field(key)?.into_iter().map(flat).collect()))
        });
        let fields: Vec<(_, Values)> = kept.collect();
        Object { weight: fields.iter().map(|(_, values)| values.len()).sum(), fields, open: true }
            .into()
    }

    /// What `typeof` gives, if that is known.
    pub fn type_name(&self) -> Self {
        match self {
            Self::Text(_) => Self::Text("string".into()),
            Self::Object(_) => Self::Text("object".into()),
            Self::Flag(_) => Self::Text("boolean".into()),
            Self::Nothing => Self::Text("undefined".into()),
            Self::Unknown => Self::Unknown,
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

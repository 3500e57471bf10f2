//! Policies: layers of rules, each judged alone.

mod budget;
mod code;
mod layer;
mod parse;
mod statements;

pub use budget::Budget;
pub use code::{Code, Verdict};
pub use layer::{Ban, Fault, Layer, Role};

use crate::client::places::{POLICY_FILE, Places, Scope};
use crate::host::limit::POLICY_BYTES;
use crate::host::{Host, read_text};
use crate::model::ModelId;
use crate::model::seat::Seat;
use std::io::ErrorKind;

/// What `Agent.model` takes, in the order that a message suggests them.
pub(crate) const AGENT_MODELS: [&str; 4] = ["sonnet", "opus", "haiku", "fable"];
const DEFAULT_RESERVED: &str = "fable";
const DEFAULT_APEX_SEATS: [&str; 3] = ["orchestrator", "orc", "skillcreatorLead"];

/// The layers that apply to a session: managed, user, then project. The strictest verdict wins.
#[derive(Clone, Debug)]
pub struct Policy {
    layers: Vec<Layer>,
}

impl Policy {
    /// Reads every layer. A file that cannot be read is a fault of its layer, not an error.
    pub fn load(host: &dyn Host, places: &Places) -> Self {
        let read =
            |(scope, path): (Scope, std::path::PathBuf)| match read_text(host, &path, POLICY_BYTES)
            {
                Ok(text) => Some(Layer::parse(scope, path, &text)),
                Err(error)
                    if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) =>
                {
                    None
                }
                Err(error) => Some(Layer::unreadable(scope, path, &error)),
            };
        Self::new(places.policy_files().into_iter().filter_map(read).collect())
    }

    /// A policy whose only layer is the user's, with this text.
    pub fn from_text(text: &str) -> Self {
        Self::new(vec![Layer::parse(Scope::User, POLICY_FILE.into(), text)])
    }

    /// Stacks layers in the order given, filling in the defaults and handing aliases on.
    pub fn new(mut layers: Vec<Layer>) -> Self {
        if layers.first().is_none_or(|first| first.scope == Scope::Project) {
            layers.insert(0, Layer::empty(Scope::User, None));
        }
        if let Some(first) = layers.first_mut() {
            if first.reserved.is_none() {
                first.reserved = Some(DEFAULT_RESERVED.parse().into_iter().collect());
                first.defaults.push("reserved");
            }
            if first.apex_seats.is_none() {
                first.apex_seats =
                    Some(DEFAULT_APEX_SEATS.into_iter().filter_map(Seat::new).collect());
                first.defaults.push("apex_seats");
            }
        }
        let mut earlier = Vec::new();
        for layer in &mut layers {
            // An earlier layer's alias comes first, so that a later one cannot redefine it.
            earlier.append(&mut layer.aliases);
            layer.aliases.clone_from(&earlier);
        }
        Self { layers }
    }

    /// The layers, in order.
    pub fn layers(&self) -> &[Layer] {
        &self.layers
    }

    /// The model that an unpinned Agent call is rewritten to.
    pub fn pin_to(&self) -> Option<&'static str> {
        self.layers.iter().find_map(|layer| layer.pin_to)
    }

    /// Why `id` may not run in this role, by the first layer that says so.
    pub fn ban(&self, id: &ModelId, role: Role) -> Option<Ban> {
        self.layers.iter().find_map(|layer| layer.ban(id, role))
    }

    /// Whether any layer reserves `id`.
    pub fn reserves(&self, id: &ModelId) -> bool {
        self.layers.iter().any(|layer| layer.reserves(id))
    }

    /// A short hash that changes whenever a layer's text does.
    pub fn hash(&self) -> String {
        use std::hash::Hasher;
        let mut hasher = fnv::FnvHasher::default();
        for layer in &self.layers {
            hasher.write(format!("{}\0{}\0", layer.scope, layer.text).as_bytes());
        }
        format!("{:016x}", hasher.finish())
    }
}

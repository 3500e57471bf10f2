//! Policies: layers of rules, each judged alone.

mod budget;
mod code;
mod file;
mod keys;
mod layer;
mod overrides;
mod parse;
mod statements;

pub use budget::Budget;
pub use code::{Code, Verdict};
pub use layer::{Ban, Fault, Layer, Role};

use crate::client::places::{POLICY_FILE, Places, Scope};
use crate::client::settings::Settings;
use crate::host::Host;
use crate::model::ModelId;
use crate::model::seat::Seat;
use overrides::Overrides;
use std::cell::LazyCell;
use std::path::PathBuf;

/// What `Agent.model` takes, in the order that a message suggests them.
pub(crate) const AGENT_MODELS: [&str; 4] = ["sonnet", "opus", "haiku", "fable"];
const DEFAULT_RESERVED: [&str; 2] = ["fable", "mythos"];
const DEFAULT_APEX_SEATS: [&str; 3] = ["orchestrator", "orc", "skillcreatorLead"];

/// The layers that apply to a session: managed, user, then project. The strictest verdict wins.
#[derive(Clone, Debug)]
pub struct Policy {
    layers: Vec<Layer>,
    /// Whether the policy belongs to a session, whose `modelOverrides` it reads once it needs them.
    follows_settings: bool,
}

impl Policy {
    /// Reads every layer, and the client's `modelOverrides`.
    pub fn load(host: &dyn Host, places: &Places) -> Self {
        let read = |(scope, path): (Scope, PathBuf)| {
            Layer::read(host, scope, &path).or_else(|| Layer::of_broken_link(host, scope, &path))
        };
        let layers = places.policy_files().into_iter().filter_map(read).collect();
        Self::new(layers).with_overrides(host, places)
    }

    /// The same at less cost: it does not ask why a file is missing, and leaves the settings files
    /// until an id needs them.
    pub(crate) fn load_lazily(host: &dyn Host, places: &Places) -> Self {
        let files = places.policy_files().into_iter();
        let layers = files.filter_map(|(scope, path)| Layer::read(host, scope, &path)).collect();
        Self { follows_settings: true, ..Self::new(layers) }
    }

    /// This policy, with the client's `modelOverrides` read as aliases.
    pub fn with_overrides(self, host: &dyn Host, places: &Places) -> Self {
        let policy = Self { follows_settings: true, ..self };
        policy.read_overrides(host, places);
        policy
    }

    /// Prepares the layers to be asked about `id`. That costs nothing if it names a model.
    pub(crate) fn look_up(&self, id: Option<&ModelId>, host: &dyn Host, places: &Places) {
        if id.is_some_and(|id| id.model().is_none()) {
            self.read_overrides(host, places);
        }
    }

    /// Prepares the layers to be asked about any id.
    pub(crate) fn read_overrides(&self, host: &dyn Host, places: &Places) {
        let overrides = LazyCell::new(|| Overrides::in_settings(&Settings::load(host, places)));
        for layer in self.layers.iter().filter(|_| self.follows_settings) {
            layer.overrides.get_or_init(|| overrides.clone());
        }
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
                first.defaults.push("reserved");
            }
            if !first.replaces_default_reserved {
                let defaults = DEFAULT_RESERVED.iter().filter_map(|family| family.parse().ok());
                first.reserved.get_or_insert_default().extend(defaults);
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
        Self { layers, follows_settings: false }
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

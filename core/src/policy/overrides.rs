//! The client's `modelOverrides` setting, which gives a model a provider's id, read as aliases.

use crate::client::places::Scope;
use crate::client::settings::Settings;
use crate::host::json::Json;
use crate::model::ModelId;
use std::collections::BTreeMap;

/// What the settings files say about ids that name no model, by the id's key.
#[derive(Clone, Debug, Default)]
pub(super) struct Overrides(BTreeMap<String, Vec<Claim>>);

/// What one file says that an id stands for.
#[derive(Clone, Debug)]
pub(super) struct Claim {
    scope: Scope,
    /// A file may send several models to one id, and then it is not known which one answers.
    pub models: Vec<ModelId>,
}

impl Overrides {
    pub fn in_settings(settings: &Settings) -> Self {
        let mut all = Self::default();
        for file in settings.files() {
            let entries = file.get(&["modelOverrides"]).filter(|_| file.defect().is_none());
            let mut by_id = BTreeMap::<String, Vec<ModelId>>::new();
            for (model, id) in entries.map(Json::entries).unwrap_or_default() {
                let (model, id) = (ModelId::new(&model), id.name().map(|id| ModelId::new(&id)));
                if let Some(id) = id.filter(|id| id.model().is_none() && model.model().is_some()) {
                    by_id.entry(id.key().to_owned()).or_default().push(model);
                }
            }
            for (key, models) in by_id {
                all.0.entry(key).or_default().push(Claim { scope: file.scope, models });
            }
        }
        all
    }

    /// The claims about `id`, in the settings' order of precedence.
    pub fn about(&self, id: &ModelId) -> &[Claim] {
        self.0.get(id.key()).map_or(&[], Vec::as_slice)
    }
}

impl Claim {
    /// Whether a policy layer may allow something on this file's word. Any file's word can refuse.
    pub fn is_trusted_by(&self, layer: Scope) -> bool {
        matches!(
            (self.scope, layer),
            (Scope::Managed, _) | (Scope::User, Scope::User) | (_, Scope::Project)
        )
    }
}

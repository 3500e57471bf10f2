//! The `availableModels` setting. The client skips a pin that it leaves out, and says nothing.

use crate::client::places::Scope;
use crate::client::settings::Settings;
use crate::host::json::Json;
use crate::model::{ModelId, Version};

pub(super) const AVAILABLE_SETTING: &str = "availableModels";

pub(super) struct Available(Vec<ModelId>);

impl Available {
    /// The managed list if there is one, else the lists of all other files together.
    pub fn of(settings: &Settings) -> Option<Self> {
        let (_, first) = settings.get(&[AVAILABLE_SETTING])?;
        let files = settings.files().iter().filter(|file| {
            file.defect().is_none() && (first.scope != Scope::Managed || file.scope == first.scope)
        });
        let lists = files.filter_map(|file| file.get(&[AVAILABLE_SETTING]));
        let names = lists.flat_map(Json::items).filter_map(Json::name);
        Some(Self(names.map(|name| ModelId::new(&name)).collect()))
    }

    /// What the client runs for `id`, if the list has a place for it.
    pub fn admit<'a>(&'a self, id: &'a ModelId) -> Option<&'a ModelId> {
        let Some(model) = id.model() else {
            return self.0.iter().any(|entry| entry.same_as(id)).then_some(id);
        };
        let family = || self.0.iter().filter(|entry| entry.is_of(&model.family));
        let versions = || family().filter_map(|entry| Some((entry.model()?.version?, entry)));
        // Entries with a version narrow their family's alias. `opus-4` stands for any 4.x.
        match (versions().max_by_key(|(version, _)| *version), model.version) {
            (None, _) => family().next().map(|_| id),
            (Some((Version { minor: 0, .. }, _)), None) => Some(id),
            (Some((_, newest)), None) => Some(newest),
            (Some(_), Some(wanted)) => versions()
                .any(|(listed, _)| listed == wanted || listed == Version { minor: 0, ..wanted })
                .then_some(id),
        }
    }
}

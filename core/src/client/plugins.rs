//! Where installed plugins keep their files.

use crate::client::places::Places;
use crate::host::json::Json;
use crate::host::limit::CONFIG_BYTES;
use crate::host::{Host, lexical, read_text};
use std::path::{Path, PathBuf};

/// Each installed plugin's name and folder.
pub fn installed(host: &dyn Host, places: &Places) -> Vec<(String, PathBuf)> {
    let Some(folder) = places.user.as_ref().map(|user| user.join("plugins")) else {
        return Vec::new();
    };
    let read = |name| read_text(host, &folder.join(name), CONFIG_BYTES).unwrap_or_default();
    let index = read("installed_plugins.json");
    let Some(plugins) = Json::parse(&index).ok().and_then(|index| index.get("plugins")) else {
        return Vec::new();
    };
    let marketplaces = read("known_marketplaces.json");
    let marketplaces = Json::parse(&marketplaces).ok();
    let locate = |id: &str, installs: Json| {
        let (name, marketplace) = id.split_once('@').unwrap_or((id, ""));
        let mut installs = if installs.is_object() { vec![installs] } else { installs.items() };
        installs.retain(|install| serves(*install, places));
        let cached = path(installs.first()?.get("installPath"));
        let source =
            marketplaces.and_then(|known| source_folder(host, known.get(marketplace)?, name));
        Some((name.to_owned(), source.or(cached)?))
    };
    plugins.entries().into_iter().filter_map(|(id, installs)| locate(&id, installs)).collect()
}

/// The agent files that a plugin's manifest names.
pub(crate) fn extra_agents(host: &dyn Host, plugin: &Path) -> Vec<PathBuf> {
    let manifest = read_text(host, &plugin.join(".claude-plugin/plugin.json"), CONFIG_BYTES)
        .unwrap_or_default();
    let agents = Json::parse(&manifest).ok().and_then(|manifest| manifest.get("agents"));
    let named = agents.into_iter().flat_map(|agents| agents.items().into_iter().chain([agents]));
    named.filter_map(|file| Some(lexical(&plugin.join(path(Some(file))?)))).collect()
}

/// An install for one project serves no other.
fn serves(install: Json, places: &Places) -> bool {
    path(install.get("projectPath"))
        .is_none_or(|project| places.start.iter().any(|start| start.starts_with(&project)))
}

/// A directory marketplace runs its plugins from their source, not from the cache.
fn source_folder(host: &dyn Host, marketplace: Json, plugin: &str) -> Option<PathBuf> {
    marketplace.get("source")?.get("source")?.text().filter(|kind| kind == "directory")?;
    let root = path(marketplace.get("installLocation"))?;
    let manifest =
        read_text(host, &root.join(".claude-plugin/marketplace.json"), CONFIG_BYTES).ok()?;
    let entries = Json::parse(&manifest).ok()?.get("plugins")?.items();
    let entry = entries
        .into_iter()
        .find(|entry| entry.get("name").and_then(Json::name).as_deref() == Some(plugin))?;
    Some(lexical(&root.join(path(entry.get("source"))?)))
}

fn path(field: Option<Json>) -> Option<PathBuf> {
    Some(Path::new(&*field?.text()?).to_owned())
}

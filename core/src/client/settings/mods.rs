//! What the settings say about modelgate's mod.

use super::{Settings, SettingsFile};
use crate::client::mod_event::MOD_ID;
use crate::client::places::OWN_FOLDER;
use crate::host::json::Json;
use std::path::{Path, PathBuf};

/// What the client calls the mod that an administrator deploys.
pub const MANAGED_MOD: &str = "modelgate@modelgate";

const ONLY_MANAGED_MODS: [&str; 4] =
    ["pluginConfigs", "cc-plugin-sec-default@builtin", "options", "allowManagedModsOnly"];

impl Settings {
    /// The folder of plugins from which the organisation deploys the mod, if it does.
    pub fn managed_marketplace(&self) -> Option<PathBuf> {
        self.managed(&["enabledPlugins", MANAGED_MOD]).filter(|(value, _)| value.is_true())?;
        let (path, _) = self.managed(&["extraKnownMarketplaces", OWN_FOLDER, "source", "path"])?;
        path.name().map(PathBuf::from)
    }

    /// The key that keeps the mod from loading, and its file.
    pub fn mod_switched_off_by(&self) -> Option<(&'static str, &SettingsFile)> {
        if let Some(marketplace) = self.managed_marketplace() {
            return (self.managed_switch("disableAllHooks"))
                .or_else(|| self.unguarded_mode())
                .or_else(|| self.marketplace_refused_by(&marketplace));
        }
        let disabled = self.get(&["enabledPlugins", MOD_ID]).filter(|(it, _)| it.raw() == "false");
        let only_managed = self.managed(&ONLY_MANAGED_MODS).filter(|(it, _)| it.is_true());
        (disabled.map(|(_, file)| (r#""modelgate@skills-dir": false"#, file)))
            .or(only_managed.map(|(_, file)| ("allowManagedModsOnly", file)))
            .or_else(|| self.switch("disableAllHooks"))
            .or_else(|| self.managed_switch("allowManagedHooksOnly"))
            .or_else(|| self.plugin_only("hooks").or_else(|| self.plugin_only("skills")))
            .or_else(|| self.unguarded_mode())
    }

    /// The organisation's lists of marketplaces bind its own too.
    fn marketplace_refused_by(&self, marketplace: &Path) -> Option<(&'static str, &SettingsFile)> {
        let names_it = |source: Json| {
            source.get("path").and_then(Json::name).is_some_and(|it| marketplace == Path::new(&it))
        };
        let may_allow = |source: Json| names_it(source) || source.get("pathPattern").is_some();
        let (allowed, blocked) = ("strictKnownMarketplaces", "blockedMarketplaces");
        if let Some(file) = self.managed_list_with(blocked, names_it) {
            return Some((blocked, file));
        }
        let (_, file) = self.managed(&[allowed])?;
        self.managed_list_with(allowed, may_allow).is_none().then_some((allowed, file))
    }
}

//! Which settings keep the mod from loading.

use modelgate_core::Memory;
use modelgate_core::client::places::Places;
use modelgate_core::client::settings::Settings;
use serde_json::{Value, json};

/// `deployed` is the file that `policy managed-settings` prints.
fn switch(deployed: &Value, managed: &Value, user: &Value) -> Option<&'static str> {
    let host = Memory::new()
        .with_file("/managed/managed-settings.d/modelgate.json", deployed.to_string())
        .with_file("/managed/managed-settings.json", managed.to_string())
        .with_file("/home/u/.claude/settings.json", user.to_string());
    Settings::load(&host, &Places::find(&host, None)).mod_switched_off_by().map(|(key, _)| key)
}

#[test]
fn what_stops_a_users_mod_spares_the_organisations() {
    let source = json!({"source": "directory", "path": "/mods"});
    let deployed = json!({
        "enabledPlugins": {"modelgate@modelgate": true},
        "extraKnownMarketplaces": {"modelgate": {"source": source}},
    });
    let none = json!({});
    let only_managed =
        json!({"cc-plugin-sec-default@builtin": {"options": {"allowManagedModsOnly": true}}});
    for managed in [
        json!({"pluginConfigs": only_managed}),
        json!({"allowManagedHooksOnly": true}),
        json!({"strictPluginOnlyCustomization": true}),
        json!({"strictPluginOnlyCustomization": ["skills"]}),
        json!({"strictPluginOnlyCustomization": ["hooks"]}),
    ] {
        assert!(switch(&none, &managed, &none).is_some(), "{managed}");
        assert_eq!(switch(&deployed, &managed, &none), None, "{managed}");
        assert_eq!(switch(&none, &none, &managed), None, "a user cannot set {managed}");
    }
    let disabled = json!({"modelgate@skills-dir": false, "modelgate@modelgate": false});
    for user in [json!({"disableAllHooks": true}), json!({"enabledPlugins": disabled})] {
        assert!(switch(&none, &none, &user).is_some(), "{user}");
        assert_eq!(switch(&deployed, &none, &user), None, "{user}");
    }
    for (key, list, is_off) in [
        ("strictKnownMarketplaces", json!([]), true),
        ("strictKnownMarketplaces", json!([source]), false),
        ("blockedMarketplaces", json!([source]), true),
        ("blockedMarketplaces", json!([]), false),
    ] {
        assert_eq!(switch(&deployed, &json!({key: list}), &none), is_off.then_some(key));
    }
}

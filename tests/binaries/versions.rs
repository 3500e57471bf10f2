//! Everything that is released together has one version.

use serde_json::Value;

fn manifest(text: &str) -> Value {
    serde_json::from_str(text).unwrap()
}

#[test]
fn the_npm_packages_and_the_mod_have_the_crates_version() {
    let launcher = manifest(include_str!("../../npm/package.json"));
    let plugin = manifest(include_str!("../../hook/mod/.claude-plugin/plugin.json"));
    let platforms = launcher["optionalDependencies"].as_object().unwrap().values();
    for version in platforms.chain([&launcher["version"], &plugin["version"]]) {
        assert_eq!(version, env!("CARGO_PKG_VERSION"));
    }
}

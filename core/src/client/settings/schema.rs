//! The client silently ignores a whole settings file, hooks and all, if one value has the wrong type.
//! This is the commonly typed part of its schema.

use crate::host::json::Json;

/// What a value must be, the characters that it may begin with, and the keys that take it.
const SHAPES: [(&str, &str, &[&str]); 5] = [
    ("a number", "0123456789", &["cleanupPeriodDays"]),
    (
        "true or false",
        "tf",
        &[
            "alwaysThinkingEnabled",
            "autoMemoryEnabled",
            "disableAllHooks",
            "enableAllProjectMcpServers",
            "includeCoAuthoredBy",
            "respectGitignore",
            "spinnerTipsEnabled",
        ],
    ),
    (
        "a string",
        "\"",
        &["advisorModel", "agent", "apiKeyHelper", "language", "model", "outputStyle"],
    ),
    ("an object", "{", &["enabledPlugins", "env", "permissions", "sandbox", "statusLine"]),
    (
        "a list",
        "[",
        &[
            "availableModels",
            "permissions.additionalDirectories",
            "permissions.allow",
            "permissions.ask",
            "permissions.deny",
        ],
    ),
];

/// The first value that the client would reject.
pub(super) fn breach(settings: Json) -> Option<String> {
    if !settings.is_object() {
        return Some("it does not hold a JSON object".to_owned());
    }
    let permissions = settings.get("permissions").map(Json::entries).unwrap_or_default();
    let permissions =
        permissions.into_iter().map(|(key, value)| (format!("permissions.{key}").into(), value));
    let mistyped = settings.entries().into_iter().chain(permissions).find_map(|(key, value)| {
        let (shape, starts, _) = SHAPES.iter().find(|(.., keys)| keys.contains(&&*key))?;
        (!value.raw().starts_with(|first| starts.contains(first)))
            .then(|| format!("\"{key}\" must be {shape}"))
    });
    let groups = settings
        .get("hooks")
        .and_then(|hooks| hooks.get("PreToolUse"))
        .map(Json::items)
        .unwrap_or_default();
    let misshapen = "each PreToolUse group needs a \"hooks\" list whose entries have a \"type\", and any \"matcher\" must be a string";
    mistyped.or_else(|| (!groups.into_iter().all(is_group)).then(|| misshapen.to_owned()))
}

fn is_group(group: Json) -> bool {
    let [matcher, hooks] = group.fields(["matcher", "hooks"]);
    matcher.is_none_or(|matcher| matcher.text().is_some())
        && hooks.is_some_and(|hooks| {
            hooks.raw().starts_with('[')
                && hooks.items().iter().all(|hook| hook.get("type").is_some())
        })
}

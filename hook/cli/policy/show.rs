//! A policy, for people.

use crate::Status;
use crate::screen::{self, BOLD, DIM, paint};
use anyhow::Result;
use modelgate_core::host::text::printable;
use modelgate_core::model::Pattern;
use modelgate_core::policy::Layer;
use modelgate_core::{Policy, Verdict};
use serde_json::{Map, Value, json};

pub fn layers(policy: &Policy, as_json: bool) -> Result<Status> {
    if as_json {
        let describe = |layer: &Layer| {
            let settings: Map<_, _> = settings(layer).into_iter().collect();
            json!({"scope": layer.scope, "path": layer.path.as_deref().map(screen::path), "settings": settings, "faults": layer.faults})
        };
        screen::json(
            &json!({"hash": policy.hash(), "layers": Value::from_iter(policy.layers().iter().map(describe))}),
        )?;
        return Ok(Status::Fine);
    }
    for layer in policy.layers() {
        let source =
            layer.path.as_deref().map_or("no file, so the defaults".to_owned(), screen::path);
        say!("{} {source}", paint(BOLD, format!("{}:", layer.scope)));
        for (key, value) in settings(layer) {
            let origin = if layer.defaults.contains(&key.as_str()) {
                paint(DIM, "  # default")
            } else {
                String::new()
            };
            say!("  {}{origin}", printable(&format!("{key} = {value}")));
        }
    }
    say!("\nEach layer is judged alone, and the strictest verdict wins. Hash: {}", policy.hash());
    Ok(Status::Fine)
}

/// What a policy blocks, in a few lines.
pub fn summary(policy: &Policy) -> Vec<String> {
    let list = |patterns: &[Pattern]| {
        patterns.iter().map(Pattern::to_string).collect::<Vec<_>>().join(", ")
    };
    let mut lines = Vec::new();
    for layer in policy.layers() {
        if let Some(reserved) =
            layer.reserved.as_deref().filter(|reserved| !reserved.is_empty()).map(list)
        {
            lines.push(format!(
                "subagents, forked skills and workflow agents that would run on {reserved}"
            ));
            lines.push(format!("launches of new sessions on {reserved}, except from an apex seat (with no seat set, you are asked)"));
        }
        lines.extend((!layer.banned.is_empty()).then(|| {
            format!(
                "every tool call by {}, and every spawn of it or switch to it",
                list(&layer.banned)
            )
        }));
        lines.extend(
            layer
                .session_allowed
                .as_deref()
                .map(|allowed| format!("a main thread on anything but {}", list(allowed))),
        );
        lines.extend(
            layer
                .subagents_allowed
                .as_deref()
                .map(|allowed| format!("subagents on anything but {}", list(allowed))),
        );
        lines.extend(layer.require_pin.then(|| "spawns that name no model".to_owned()));
        if !layer.rules.is_empty()
            || !layer.exempt.is_empty()
            || layer.in_amnesty(jiff::Timestamp::now())
        {
            lines.push("with the exceptions that `modelgate policy show` lists".to_owned());
        }
    }
    if policy.layers().iter().all(|layer| layer.banned.is_empty()) {
        lines.push("no model outright; to ban one, put a line such as banned = [\"opus-4-7\"] in the policy".to_owned());
    }
    lines
}

/// The keys that a layer sets, under their TOML names.
fn settings(layer: &Layer) -> Vec<(String, Value)> {
    fn list<T: ToString>(items: &[T]) -> Value {
        items.iter().map(T::to_string).collect()
    }
    let fixed = [
        ("banned", (!layer.banned.is_empty()).then(|| list(&layer.banned))),
        ("reserved", layer.reserved.as_deref().map(list)),
        ("apex_seats", layer.apex_seats.as_deref().map(list)),
        ("enforce_after", layer.enforce_after.map(|time| time.to_string().into())),
        ("session.allowed", layer.session_allowed.as_deref().map(list)),
        ("subagents.allowed", layer.subagents_allowed.as_deref().map(list)),
        ("subagents.require_pin", layer.require_pin.then_some(true.into())),
        ("subagents.pin_to", layer.pin_to.map(Value::from)),
        ("subagents.exempt", (!layer.exempt.is_empty()).then(|| list(&layer.exempt))),
    ];
    let severity =
        |verdict| Verdict::SEVERITIES.iter().find(|(_, has)| has == verdict).map(|(name, _)| *name);
    let rules = layer
        .rules
        .iter()
        .map(|(code, verdict)| (format!("rules.{code}"), severity(verdict).into()));
    let aliases = layer
        .aliases
        .iter()
        .map(|(id, target)| (format!("aliases.{}", json!(id.as_str())), target.as_str().into()));
    fixed
        .into_iter()
        .filter_map(|(key, value)| Some((key.to_owned(), value?)))
        .chain(rules)
        .chain(aliases)
        .collect()
}

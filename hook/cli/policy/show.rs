//! A policy, for people.

use crate::Status;
use crate::screen::{self, BOLD, DIM, paint};
use anyhow::Result;
use modelgate::Machine;
use modelgate_core::host::text::printable;
use modelgate_core::model::Pattern;
use modelgate_core::model::seat::Seat;
use modelgate_core::policy::{Budget, Layer, Role};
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
            let is_default = layer.defaults.contains(&key.as_str());
            if key == "apex_seats" && is_default && !has_seat() {
                continue;
            }
            let origin = if is_default { paint(DIM, "  # default") } else { String::new() };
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
            let sets_seats = layer.apex_seats.is_some() && !layer.defaults.contains(&"apex_seats");
            let unless = if sets_seats || has_seat() {
                "they come from one of apex_seats (with no seat set, you are asked)"
            } else {
                "you say yes"
            };
            lines.push(format!("commands that start a new session on {reserved}, unless {unless}"));
        }
        lines.extend((!layer.banned.is_empty()).then(|| {
            format!(
                "every tool call by {}, and every spawn of it or switch to it",
                list(&layer.banned)
            )
        }));
        lines.extend(layer.allowed.iter().map(|(role, allowed)| {
            let who = if *role == Role::Session { "a main thread" } else { "subagents" };
            match allowed.as_slice() {
                [] => format!("{who} on any model"),
                allowed => format!("{who} on anything but {}", list(allowed)),
            }
        }));
        lines.extend(layer.require_pin.then(|| "spawns that name no model".to_owned()));
        let Budget { agents, usd, quota } = layer.budget;
        lines.extend(agents.map(|most| format!("new agents once one prompt has started {most}")));
        lines.extend(usd.map(|most| format!("new agents once the session has cost ${most}")));
        lines.extend(
            quota.map(|most| format!("new agents once {most}% of your plan's quota is used")),
        );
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

/// Seats are for those who run many sessions, and nobody else needs to learn the word.
fn has_seat() -> bool {
    Seat::from_variable(&Machine::for_replay()).is_some()
}

/// The keys that a layer sets, under their TOML names.
pub(super) fn settings(layer: &Layer) -> Vec<(String, Value)> {
    fn list<T: ToString>(items: &[T]) -> Value {
        items.iter().map(T::to_string).collect()
    }
    // By way of text, so that 20 is not shown as 20.0.
    let number = |number: f64| number.to_string().parse().ok();
    let fixed = [
        ("banned", (!layer.banned.is_empty()).then(|| list(&layer.banned))),
        ("reserved", layer.reserved.as_deref().map(list)),
        ("apex_seats", layer.apex_seats.as_deref().map(list)),
        ("enforce_after", layer.enforce_after.map(|time| time.to_string().into())),
        ("subagents.require_pin", layer.require_pin.then_some(true.into())),
        ("subagents.pin_to", layer.pin_to.map(Value::from)),
        ("subagents.exempt", (!layer.exempt.is_empty()).then(|| list(&layer.exempt))),
        ("budget.agents", layer.budget.agents.map(Value::from)),
        ("budget.usd", layer.budget.usd.and_then(number)),
        ("budget.quota", layer.budget.quota.and_then(number)),
    ];
    let allowed = layer.allowed.iter().map(|(role, allowed)| {
        let section = if *role == Role::Session { "session" } else { "subagents" };
        (format!("{section}.allowed"), list(allowed))
    });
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
        .chain(allowed)
        .chain(rules)
        .chain(aliases)
        .collect()
}

//! Situations that try one model, seat, name or date at a time.

use super::Situation;
use super::rows::{FABLE, SONNET, agent, bash, forked_skill, read};
use crate::host::text::shown;
use crate::model::Pattern;
use crate::policy::{Layer, Policy};
use jiff::Timestamp;

const MODELS: [&str; 16] = [
    "claude-3-5-haiku",
    "claude-haiku-4-5",
    "claude-3-7-sonnet",
    "claude-sonnet-4",
    "claude-sonnet-4-5",
    "claude-sonnet-4-6",
    "claude-sonnet-5",
    "claude-opus-4",
    "claude-opus-4-1",
    "claude-opus-4-5",
    "claude-opus-4-6",
    "claude-opus-4-7",
    "claude-opus-4-8",
    "claude-opus-5",
    "claude-fable-5",
    "claude-mythos-preview",
];

/// A fixed list of models, each as the main thread, as a subagent and as a pin.
pub fn for_models() -> Vec<Situation> {
    MODELS.into_iter().flat_map(for_model).collect()
}

/// Situations for whatever `policy` names, so that no change to it can fall between the fixed rows.
pub fn for_names_in(policy: &Policy) -> Vec<Situation> {
    policy.layers().iter().flat_map(for_layer).collect()
}

fn for_layer(layer: &Layer) -> Vec<Situation> {
    let aliases = layer.aliases.iter().map(|(id, _)| id.as_str().to_owned());
    let models: Vec<_> = layer.patterns().flat_map(Pattern::edges).chain(aliases).collect();
    let seats = layer.apex_seats.iter().flatten().map(|seat| seat.to_string().to_lowercase());
    let seats = seats.map(|seat| {
        bash(format!("Seat {seat} launches Fable"), "claude --model fable").seat(&seat)
    });
    let exempt = layer.exempt.iter().map(|name| {
        forked_skill(format!("Fable runs {} with no pin", shown(name)), FABLE, name, "")
    });
    let just_before =
        layer.enforce_after.and_then(|end| Timestamp::from_second(end.as_second() - 1).ok());
    let amnesty = just_before.into_iter().flat_map(|time| {
        let dated = super::rows().into_iter().filter(|row| row.now == Timestamp::MIN);
        dated.map(move |row| {
            Situation {
                name: row.name.replace("before enforce_after", &format!("at {time}")),
                ..row
            }
            .at(time)
        })
    });
    models
        .iter()
        .flat_map(|model| for_model(model))
        .chain(seats)
        .chain(exempt)
        .chain(amnesty)
        .collect()
}

fn for_model(model: &str) -> [Situation; 3] {
    let name = shown(model);
    [
        read(format!("{name} on the main thread"), model),
        read(format!("{name} as a subagent"), model).subagent("Plan"),
        agent(format!("{name} as a pin"), SONNET, &[("model", model)]),
    ]
}

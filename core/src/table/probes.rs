//! Situations that try one model, seat, name or date at a time.

use super::rows::{FABLE, SONNET, agent, bash, forked_skill, read};
use super::{Outcome, Situation};
use crate::host::text::shown;
use crate::model::{ModelId, Pattern};
use crate::policy::{Code, Layer, Policy};
use jiff::Timestamp;
use std::collections::HashSet;

const MODELS: [&str; 17] = [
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
    "claude-mythos-5",
    "claude-mythos-preview",
];

/// The codes that say that the caller's own model is banned, whatever it is doing.
const ABOUT_THE_CALLER: [Code; 2] = [Code::BannedRunning, Code::BannedSeen];

/// A situation on which two policies are compared.
pub struct Probe {
    /// What happens.
    pub situation: Situation,
    /// The model that it tries, if that is all it does, and where: "as a subagent".
    pub tries: Option<(ModelId, &'static str)>,
    is_about_the_caller: bool,
}

impl Probe {
    /// The outcome of what the situation is about. Each has some caller, and a ban on that caller
    /// would change them all, and hide any rule that is loosened with it.
    pub fn outcome(&self, policy: &Policy) -> Outcome {
        let mut decision = self.situation.judge(policy);
        if !self.is_about_the_caller {
            decision.findings.retain(|finding| !ABOUT_THE_CALLER.contains(&finding.code));
        }
        Outcome::of(decision, policy)
    }

    fn of(situation: Situation) -> Self {
        let shows = situation.outcome(&Policy::from_text(situation.example_policy)).codes;
        let is_about_the_caller = shows.iter().any(|code| ABOUT_THE_CALLER.contains(code));
        Self { situation, tries: None, is_about_the_caller }
    }
}

/// A fixed list of models, each as the main thread, as a subagent and as a pin.
pub fn for_models() -> Vec<Situation> {
    MODELS.into_iter().flat_map(for_model).map(|probe| probe.situation).collect()
}

/// The fixed situations, and more for whatever either policy names, so that no change falls between.
pub fn for_change(old: &Policy, new: &Policy) -> Vec<Probe> {
    let layers = || old.layers().iter().chain(new.layers());
    let aliases = layers().flat_map(|layer| &layer.aliases).map(|(id, _)| id.as_str().to_owned());
    let named = layers().flat_map(Layer::patterns).flat_map(Pattern::edges).chain(aliases);
    let models = MODELS.map(str::to_owned).into_iter().chain(named);
    let situations = super::rows().into_iter().chain(layers().flat_map(for_layer));
    let probes = situations.map(Probe::of).chain(models.flat_map(|id| for_model(&id)));
    let mut seen = HashSet::new();
    probes.filter(|probe| seen.insert(probe.situation.name.clone())).collect()
}

fn for_layer(layer: &Layer) -> Vec<Situation> {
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
    seats.chain(exempt).chain(amnesty).collect()
}

fn for_model(model: &str) -> [Probe; 3] {
    let probe = |place, is_about_the_caller, situation| Probe {
        situation: Situation { name: format!("{} {place}", shown(model)), ..situation },
        tries: Some((ModelId::new(model), place)),
        is_about_the_caller,
    };
    [
        probe("on the main thread", true, read("", model)),
        probe("as a subagent", true, read("", model).subagent("Plan")),
        probe("as a pin", false, agent("", SONNET, &[("model", model)])),
    ]
}

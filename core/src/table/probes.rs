//! Situations that try one model, seat, name, date or limit at a time.

use super::modded::{in_workflow, spawn};
use super::rows::{FABLE, SONNET, agent, bash, forked_skill, read};
use super::{Outcome, Situation};
use crate::host::text::shown;
use crate::model::{ModelId, Pattern};
use crate::policy::{Budget, Code, Layer, Policy};
use jiff::Timestamp;
use serde_json::json;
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

const ABOUT_A_RUNNING_MODEL: [Code; 3] =
    [Code::BannedRunning, Code::BannedSeen, Code::FableRunning];

/// What a situation is about, and so which of its findings count.
#[derive(Clone, Copy)]
enum Subject {
    /// The caller's own model, along with anything else.
    Caller,
    /// What the caller asks for. A ban on the caller would change every such row, and hide any
    /// rule that is loosened with it.
    Request,
    Budget,
}

impl Subject {
    fn covers(self, code: Code) -> bool {
        match self {
            Self::Caller => true,
            Self::Request => ![Code::BannedRunning, Code::BannedSeen].contains(&code),
            Self::Budget => code.is_budget(),
        }
    }
}

/// A situation on which two policies are compared.
pub struct Probe {
    /// What happens.
    pub situation: Situation,
    /// The model that it tries, if that is all it does, and where: "as a subagent".
    pub tries: Option<(ModelId, &'static str)>,
    subject: Subject,
}

impl Probe {
    /// The outcome of what the situation is about.
    pub fn outcome(&self, policy: &Policy) -> Outcome {
        let mut decision = self.situation.judge(policy);
        decision.findings.retain(|finding| self.subject.covers(finding.code));
        let outcome = Outcome::of(decision, policy);
        let pinned_to = outcome.pinned_to.filter(|_| self.subject.covers(Code::AutoPinned));
        Outcome { pinned_to, ..outcome }
    }

    /// A row is about what its example policy brings out.
    fn of(situation: Situation) -> Self {
        let example = Policy::from_text(situation.example_policy);
        let shows = situation.outcome(&example).codes;
        let subject = if example.layers().iter().any(|layer| layer.budget != Budget::default()) {
            Subject::Budget
        } else if shows.iter().any(|code| ABOUT_A_RUNNING_MODEL.contains(code)) {
            Subject::Caller
        } else {
            Subject::Request
        };
        Self { situation, tries: None, subject }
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
    let limits = layers().flat_map(|layer| at_limits(layer.budget));
    let probes =
        limits.chain(situations.map(Probe::of)).chain(models.flat_map(|id| for_model(&id)));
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

/// An agent that starts just as a limit is reached. Any higher limit would let it.
fn at_limits(Budget { agents, usd, quota }: Budget) -> impl Iterator<Item = Probe> {
    let start = |when| spawn(&format!("An agent starts {when}"), SONNET, in_workflow(None));
    let agents = agents.map(|count| {
        start(format!("after {count} others for one prompt"))
            .remembering(json!({"spending": {"agents": count}}))
    });
    let usd = usd.map(|usd| start(format!("with ${usd} spent")).with("cost", json!({"usd": usd})));
    let quota = quota.map(|used| {
        start(format!("with {used}% of the quota used"))
            .with("rateLimits", json!([{"percentUsed": used}]))
    });
    let situations = [agents, usd, quota].into_iter().flatten();
    situations.map(|situation| Probe { situation, tries: None, subject: Subject::Budget })
}

fn for_model(model: &str) -> [Probe; 3] {
    let probe = |place, subject, situation| Probe {
        situation: Situation { name: format!("{} {place}", shown(model)), ..situation },
        tries: Some((ModelId::new(model), place)),
        subject,
    };
    [
        probe("on the main thread", Subject::Caller, read("", model)),
        probe("as a subagent", Subject::Caller, read("", model).subagent("Plan")),
        probe("as a pin", Subject::Request, agent("", SONNET, &[("model", model)])),
    ]
}

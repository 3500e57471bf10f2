//! The rules. Each is one function from the facts and one policy layer to its findings.

mod backstop;
mod budget;
pub mod command;
mod doors;
pub mod finding;
mod kill_switch;
mod launch;
pub(crate) mod moves;
mod pin;
mod relay;
mod request;
mod tamper;

use crate::client::mod_event::{Sender, Stage};
use crate::client::payload::Event;
use crate::client::places::Scope;
use crate::facts::Facts;
use crate::facts::allowance::{Allowance, Reach};
use crate::facts::request::Request;
use crate::facts::state::Move;
use crate::model::ModelId;
use crate::policy::{Code, Layer, Policy, Verdict};
use finding::{Finding, Fix, Mover, Reader, Seen, Standing};

/// The findings on an event.
pub(crate) fn findings(facts: &Facts, policy: &Policy) -> Vec<Finding> {
    in_each_layer(facts, policy, Case::findings)
}

/// The findings on a response from the past: a banned model, a reserved subagent, a reroute.
pub fn findings_on_response(facts: &Facts, policy: &Policy) -> Vec<Finding> {
    let rules = [kill_switch::running, backstop::reserved_subagent, kill_switch::rerouted];
    in_each_layer(facts, policy, |case| rules.iter().filter_map(|rule| rule(case)).collect())
}

/// The findings of `[budget]` on an agent from the past.
pub fn findings_on_new_agent(facts: &Facts, policy: &Policy) -> Vec<Finding> {
    in_each_layer(facts, policy, |case| budget::new_agent(case).collect())
}

/// The notice that an unpinned call was rewritten, as strict as any layer makes it.
pub(crate) fn repinned(facts: &Facts, policy: &Policy, model: &'static str) -> Option<Finding> {
    let notice = |case: Case| vec![case.finding(Code::AutoPinned, Seen::Repinned(model), [])];
    in_each_layer(facts, policy, notice).into_iter().max_by_key(|notice| notice.verdict)
}

/// The notice that the mod moves an agent. A prompt shows one for each workflow run, skill and type.
pub(crate) fn moved(facts: &Facts, policy: &Policy, moved: &Move) -> Option<Finding> {
    let (spawning, agent) = (facts.payload.event.spawning(), facts.caller.subagent.as_ref());
    let (run, agent_type, parent) = match spawning {
        Some(it) => (&it.run, &it.agent_type, &it.parent),
        None => (&agent?.run, &agent?.agent_type, &agent?.parent),
    };
    let (who, name) = match (facts.skill().filter(|_| spawning.is_none()), run) {
        (Some(skill), _) => (Mover::Skill(skill.to_owned()), skill),
        (None, Some(run)) => (Mover::Workflow, run.as_str()),
        (None, None) => (Mover::Agent, agent_type.as_deref().unwrap_or_default()),
    };
    let follows_parent = parent.as_ref().is_some_and(|id| facts.move_of(id).is_some());
    let (topic, seen) =
        (format!("{} {name}", Code::AutoPinned), Seen::Moved { who, moved: moved.clone() });
    let notice = |case: Case| {
        let notice = case.once(&topic, case.finding(Code::AutoPinned, seen.clone(), []));
        vec![if follows_parent { Finding { reader: Reader::Nobody, ..notice } } else { notice }]
    };
    in_each_layer(facts, policy, notice).into_iter().max_by_key(|notice| notice.verdict)
}

/// Whether the mod must hold a response's tool calls until it knows which model answered.
pub(crate) fn need_served_model(facts: &Facts, policy: &Policy) -> bool {
    policy.layers().iter().any(|layer| request::needs_served_model(Case { facts, layer }))
}

fn in_each_layer<'a>(
    facts: &'a Facts,
    policy: &'a Policy,
    rules: impl Fn(Case<'a>) -> Vec<Finding>,
) -> Vec<Finding> {
    let findings = policy.layers().iter().flat_map(|layer| rules(Case { facts, layer }));
    findings.filter(|finding| finding.verdict > Verdict::Pass).collect()
}

/// The facts, as one layer sees them.
#[derive(Clone, Copy)]
struct Case<'a> {
    facts: &'a Facts<'a>,
    layer: &'a Layer,
}

impl Case<'_> {
    fn findings(self) -> Vec<Finding> {
        // The mod has seen each request and response, and has said what there is to say of them.
        let (mut found, has_mod) = (Vec::new(), self.facts.has_mod());
        match &self.facts.payload.event {
            Event::PreToolUse(_) => {
                found.extend(kill_switch::running(self));
                found.extend(backstop::running(self));
                found.extend(request::unmoved_search(self));
                found.extend(self.request());
                found.extend(self.unread_policy());
            }
            Event::SkillShell(_) => found.extend(self.request()),
            Event::PreModelSwitch(Some(model)) => found.extend(kill_switch::switch(self, model)),
            Event::PostModelSwitch(switch) => found.extend(kill_switch::switched(self, switch)),
            Event::SessionStart | Event::Compacted => {
                found.extend(kill_switch::seen(self));
                found.extend(request::briefing(self).into_iter().chain(self.faults()));
            }
            Event::SubagentStop => found.extend(kill_switch::seen(self).filter(|_| !has_mod)),
            Event::UserPromptSubmit => {
                found.extend(kill_switch::previous_reply(self).filter(|_| !has_mod));
                found.extend(relay::to_parent(self, None));
                found.extend(doors::mod_is_off(self));
            }
            Event::PostToolUse(spawned) => {
                found.extend(relay::to_parent(self, Some(spawned)));
                if found.is_empty() && !has_mod {
                    found.extend(relay::will_be_stopped(self, spawned));
                }
            }
            Event::Stop => {
                let models = kill_switch::seen(self).into_iter().chain(kill_switch::rerouted(self));
                found.extend(models.filter(|_| !has_mod));
                found.extend(relay::to_user(self).into_iter().chain(self.faults()));
            }
            Event::ConfigChange => found.extend(tamper::settings_change(self)),
            Event::Mod(call) => return self.findings_at(&call.stage),
            Event::PreModelSwitch(None) | Event::Other => {}
        }
        found
    }

    fn findings_at(self, stage: &Stage) -> Vec<Finding> {
        let mut found = Vec::new();
        match stage {
            Stage::Start { has_hook } => {
                found.extend(doors::hook_is_off(self, *has_hook));
                // Otherwise the hook shows the faults.
                if !found.is_empty() {
                    found.extend(self.faults());
                }
            }
            Stage::Compaction => found.extend(request::side_request(self)),
            Stage::Command { order, .. } if order.is_side_question() => {
                found.extend(request::side_request(self))
            }
            Stage::Prompt { sender: Sender::Other, .. } | Stage::Command { .. } => {}
            Stage::Prompt { .. } => found.extend(request::briefing(self)),
            Stage::Spawn => found.extend(pin::spawns(self, self.facts.request.spawns())),
            Stage::Request { previous } => {
                found.extend(request::asks_for_refused(self, previous.as_ref()))
            }
            Stage::Response { is_holding, .. } => {
                found.extend(request::answered_by_refused(self, *is_holding));
                found.extend(kill_switch::rerouted(self));
            }
        }
        if self.facts.starts_agent() {
            found.extend(budget::new_agent(self));
        }
        found
    }

    fn request(self) -> Vec<Finding> {
        match &self.facts.request {
            Request::Ordinary => Vec::new(),
            Request::Spawns(spawns) => pin::spawns(self, spawns),
            Request::Launches(launcher, launches) => launch::launches(self, *launcher, launches),
            Request::Edit(guarded, path) => vec![tamper::edit(self, *guarded, path)],
            Request::PastLimit(limit) => {
                vec![self.finding(Code::Limit, Seen::PastLimit(*limit), [Fix::Shrink])]
            }
        }
    }

    fn faults(self) -> impl Iterator<Item = Finding> {
        let seen = if self.layer.is_unread { Seen::UnreadPolicy } else { Seen::Fault };
        let faults = self.layer.faults.iter().cloned();
        faults.map(move |fault| self.finding(Code::PolicyInvalid, seen(fault), []))
    }

    /// Bans may be missing, so this does not wait for the turn to end.
    fn unread_policy(self) -> Option<Finding> {
        let path = self.layer.path.as_ref().filter(|_| self.layer.is_unread)?;
        self.once(&format!("unread {}", path.display()), self.faults().last()?).if_news()
    }

    fn finding(self, code: Code, seen: Seen, fix: impl Into<Vec<Fix>>) -> Finding {
        let (verdict, mut fix) = (self.verdict(code, code.default_verdict()), fix.into());
        let fault = seen.ban().and_then(|ban| self.layer.fault_behind(ban));
        if !fix.iter().any(|step| matches!(step, Fix::CorrectFault(_))) {
            fix.extend(fault.cloned().map(Fix::CorrectFault));
        }
        let layer = self.layer.scope;
        Finding { code, verdict, seen, fix, layer, stops: false, reader: Reader::User, topic: None }
    }

    /// The finding, shown only the first time that its topic comes up.
    fn once(self, topic: &str, finding: Finding) -> Finding {
        let reader =
            if self.facts.state.said.contains(topic) { Reader::Nobody } else { finding.reader };
        Finding { reader, topic: Some(topic.to_owned()), ..finding }
    }

    /// Whether an allowance lifts this layer's MODELPIN rules for `model`. An administrator's layer
    /// yields only to a yes to its own question.
    fn is_lifted(self, allowances: &[Allowance], model: &ModelId) -> bool {
        let asks = || {
            self.layer
                .rules
                .iter()
                .any(|(code, verdict)| code.is_pin_rule() && *verdict == Verdict::Ask)
        };
        allowances.iter().any(|allowance| {
            allowance.covers(model, self.layer)
                && (self.layer.scope != Scope::Managed
                    || (allowance.reach == Reach::Spawn && asks()))
        })
    }

    /// A row's verdict at this event. `default` applies where `[rules]` is silent.
    fn verdict(self, code: Code, default: Verdict) -> Verdict {
        let event = &self.facts.payload.event;
        let strictest = match (event, event.stage()) {
            (
                Event::PreToolUse(_)
                | Event::SkillShell(_)
                | Event::PreModelSwitch(_)
                | Event::ConfigChange,
                _,
            ) => Verdict::Block,
            (
                _,
                Some(
                    Stage::Spawn
                    | Stage::Request { .. }
                    | Stage::Compaction
                    | Stage::Command { .. },
                ),
            ) => Verdict::Block,
            (_, Some(Stage::Response { is_holding: true, .. })) => Verdict::Block,
            // A blocked Stop loops, and a blocked prompt locks the user out.
            _ => Verdict::Advisory,
        };
        self.layer.verdict(code, default, self.facts.now).min(strictest)
    }

    /// Why the caller is not an apex seat, unless it is one.
    fn below_apex(self) -> Option<Standing> {
        match (&self.facts.caller.subagent, &self.facts.caller.seat) {
            (_, None) => Some(Standing::NoSeat),
            (Some(_), _) => Some(Standing::Subagent),
            (None, Some(seat)) => (!self.layer.is_apex(seat)).then(|| Standing::Seat(seat.clone())),
        }
    }
}

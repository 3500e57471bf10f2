//! The rules. Each is one function from the facts and one policy layer to its findings.

mod backstop;
pub mod finding;
mod kill_switch;
mod launch;
mod pin;
mod relay;
mod tamper;

use crate::client::payload::Event;
use crate::facts::Facts;
use crate::facts::request::Request;
use crate::policy::{Code, Layer, Policy, Verdict};
use finding::{Finding, Fix, Reader, Seen, Standing};

/// The findings on an event.
pub(crate) fn findings(facts: &Facts, policy: &Policy) -> Vec<Finding> {
    in_each_layer(facts, policy, Case::findings)
}

/// The findings on a response from the past: a banned model, a reserved subagent, a reroute.
pub fn findings_on_response(facts: &Facts, policy: &Policy) -> Vec<Finding> {
    let rules = [kill_switch::running, backstop::reserved_subagent, kill_switch::rerouted];
    in_each_layer(facts, policy, |case| rules.iter().filter_map(|rule| rule(case)).collect())
}

/// The notice that an unpinned call was rewritten, as strict as any layer makes it.
pub(crate) fn repinned(facts: &Facts, policy: &Policy, model: &'static str) -> Option<Finding> {
    let notice = |case: Case| vec![case.finding(Code::AutoPinned, Seen::Repinned(model), [])];
    in_each_layer(facts, policy, notice).into_iter().max_by_key(|notice| notice.verdict)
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
        let mut found = Vec::new();
        match &self.facts.payload.event {
            Event::PreToolUse(_) => {
                found.extend(kill_switch::running(self));
                found.extend(backstop::running(self));
                found.extend(self.request());
            }
            Event::PreModelSwitch(Some(model)) => found.extend(kill_switch::switch(self, model)),
            Event::PostModelSwitch(Some(model)) => found.extend(kill_switch::switched(self, model)),
            Event::SessionStart => {
                found.extend(kill_switch::seen(self).into_iter().chain(self.faults()))
            }
            Event::SubagentStop => found.extend(kill_switch::seen(self)),
            Event::UserPromptSubmit => {
                found.extend(kill_switch::previous_reply(self));
                found.extend(relay::to_parent(self, None));
            }
            Event::PostToolUse(spawned) => {
                found.extend(relay::to_parent(self, Some(spawned)));
                if found.is_empty() {
                    found.extend(relay::will_be_stopped(self, spawned));
                }
            }
            Event::Stop => {
                found
                    .extend(kill_switch::seen(self).into_iter().chain(kill_switch::rerouted(self)));
                found.extend(relay::to_user(self).into_iter().chain(self.faults()));
            }
            Event::ConfigChange => found.extend(tamper::settings_change(self)),
            Event::PreModelSwitch(None) | Event::PostModelSwitch(None) | Event::Other => {}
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
        let faults = self.layer.faults.iter().cloned();
        faults.map(move |fault| self.finding(Code::PolicyInvalid, Seen::Fault(fault), []))
    }

    fn finding(self, code: Code, seen: Seen, fix: impl Into<Vec<Fix>>) -> Finding {
        let (verdict, fix) = (self.verdict(code, code.default_verdict()), fix.into());
        let layer = self.layer.scope;
        Finding { code, verdict, seen, fix, layer, stops: false, reader: Reader::User }
    }

    /// A row's verdict at this event. `default` applies where `[rules]` is silent.
    fn verdict(self, code: Code, default: Verdict) -> Verdict {
        let strictest = match self.facts.payload.event {
            Event::PreToolUse(_) | Event::PreModelSwitch(_) | Event::ConfigChange => Verdict::Block,
            // A blocked Stop loops, and a blocked prompt locks the user out.
            _ => Verdict::Advisory,
        };
        self.layer.verdict(code, default, self.facts.now).min(strictest)
    }

    /// Why the caller is not an apex seat, unless it is one.
    fn below_apex(self) -> Option<Standing> {
        match (&self.facts.caller.subagent, &self.facts.caller.seat) {
            (Some(_), _) => Some(Standing::Subagent),
            (None, Some(seat)) => (!self.layer.is_apex(seat)).then(|| Standing::Seat(seat.clone())),
            (None, None) => Some(Standing::NoSeat),
        }
    }
}

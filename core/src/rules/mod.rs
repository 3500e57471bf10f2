//! The rules. Each sees the facts and one policy layer, and returns its findings.

mod advice;
mod backstop;
pub mod finding;
mod kill_switch;
mod launch;
mod pin;
mod relay;
mod tamper;

pub(crate) use tamper::is_wired_out_of_sight;

use crate::client::payload::Event;
use crate::facts::Facts;
use crate::facts::request::Request;
use crate::policy::Layer;
use crate::policy::{Code, Verdict};
use crate::rules::finding::{Finding, Reader};

/// The findings of every layer, each judged alone.
pub(crate) fn findings(facts: &Facts) -> Vec<Finding> {
    let of_layer = |layer| Case { facts, layer }.findings();
    let mut findings: Vec<_> = facts.policy.layers().iter().flat_map(of_layer).collect();
    findings.retain(|finding| finding.verdict > Verdict::Pass);
    findings
}

/// The notice that an unpinned call was rewritten, as strict as any layer makes it.
pub(crate) fn auto_pinned(facts: &Facts, model: &str) -> Option<Finding> {
    let message = format!("this agent named no model, so it runs on {model} ([subagents] pin_to).");
    let notices = facts
        .policy
        .layers()
        .iter()
        .map(|layer| Case { facts, layer }.finding(Code::AutoPinned, message.clone()));
    notices.filter(|notice| notice.verdict > Verdict::Pass).max_by_key(|notice| notice.verdict)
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
            Event::PostToolUse(spawned) => found.extend(relay::to_parent(self, Some(spawned))),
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
            Request::PolicyEdit(path) => vec![tamper::policy_edit(self, path)],
            Request::PastLimit(limit) => {
                vec![self.finding(Code::Limit, format!("this call cannot be checked, because {limit}. Retry with smaller, simpler input."))]
            }
        }
    }

    fn faults(self) -> impl Iterator<Item = Finding> {
        let report = move |fault| {
            self.finding(
                Code::PolicyInvalid,
                format!("{fault} (The rest of the policy still applies.)"),
            )
        };
        self.layer.faults.iter().map(report)
    }

    fn finding(self, code: Code, message: String) -> Finding {
        self.finding_by_default(code, code.default_verdict(), message)
    }

    /// A finding of a row whose default verdict depends on the situation.
    fn finding_by_default(self, code: Code, default: Verdict, message: String) -> Finding {
        let strictest = match self.facts.payload.event {
            Event::PreToolUse(_) | Event::PreModelSwitch(_) | Event::ConfigChange => Verdict::Block,
            // A blocked Stop loops, and a blocked prompt locks the user out.
            _ => Verdict::Advisory,
        };
        Finding {
            code,
            verdict: self.layer.verdict(code, default, self.facts.now).min(strictest),
            message,
            layer: self.layer.scope,
            witness: None,
            stops: false,
            reader: Reader::User,
            tells: Vec::new(),
        }
    }

    fn is_apex(self) -> bool {
        let caller = &self.facts.caller;
        caller.subagent.is_none()
            && caller.seat.as_ref().is_some_and(|seat| self.layer.is_apex(seat))
    }

    /// Why the caller is not apex.
    fn standing(self) -> String {
        match (&self.facts.caller.subagent, &self.facts.caller.seat) {
            (Some(_), _) => "a subagent is never an apex seat".to_owned(),
            (None, Some(seat)) => format!("{seat} is not an apex seat"),
            (None, None) => "this session has no apex seat".to_owned(),
        }
    }
}

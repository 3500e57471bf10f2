//! payload → facts → findings → verdict.

use crate::client::catalog::Catalog;
use crate::client::mod_event::{ModCall, Stage};
use crate::client::payload::{Event, Payload};
use crate::client::places::Places;
use crate::decision::log::Cause;
use crate::decision::{Decision, ForMod};
use crate::facts::Facts;
use crate::facts::request::Request;
use crate::facts::resolve::Basis;
use crate::facts::spawn::{Pin, Route, Spawn};
use crate::facts::state::Move;
use crate::host::Host;
use crate::host::json::Json;
use crate::host::text::decode;
use crate::policy::Policy;
use crate::policy::Verdict;
use crate::rules;
use crate::rules::finding::{Finding, Seen, strictest};
use serde::Serializer;
use serde_json::value::RawValue;
use std::borrow::Cow;

/// Judges the bytes that the client sent, under the policy files that `host` has.
pub fn judge(payload: &[u8], host: &dyn Host) -> Decision {
    judge_bytes(payload, None, host)
}

/// Judges the bytes that the client sent, under `policy` alone.
pub fn judge_with(payload: &[u8], policy: &Policy, host: &dyn Host) -> Decision {
    judge_bytes(payload, Some(policy), host)
}

fn judge_bytes(bytes: &[u8], policy: Option<&Policy>, host: &dyn Host) -> Decision {
    let text = decode(bytes);
    let Some(payload) = Payload::parse(&text) else {
        return Decision::failed_open(Cause::MalformedPayload, host);
    };
    let catalog = Catalog::new(host, Places::of(host, &payload));
    // These events report every fault, and are rare enough to look hard for them.
    let is_thorough = matches!(payload.event, Event::SessionStart | Event::Stop);
    let load = if is_thorough { Policy::load } else { Policy::load_lazily };
    let policy = policy.map_or_else(|| Cow::Owned(load(host, catalog.places())), Cow::Borrowed);
    let decision = decide(Facts::gather(&payload, &policy, &catalog), &policy, catalog.places());
    decision.with_history(host, catalog.places(), payload.session.as_deref())
}

/// Applies the rules to facts, however they were come by.
#[doc(hidden)]
pub fn decide(mut facts: Facts, policy: &Policy, places: &Places) -> Decision {
    let mut findings = rules::findings(&facts, policy);
    if let Some(call) = facts.payload.event.mod_call() {
        return for_mod(&facts, policy, call, findings).complete(&facts, policy, places);
    }
    let mut rewritten_input = None;
    if let Some((pinned, model)) = repin(&facts, policy, &findings) {
        let unpinned = std::mem::replace(&mut facts.request, pinned);
        let (after, notice) =
            (rules::findings(&facts, policy), rules::repinned(&facts, policy, model));
        let may_run =
            strictest(&after) <= Verdict::Advisory && strictest(notice.as_slice()) < Verdict::Block;
        rewritten_input = with_model(&facts, model).filter(|_| may_run);
        if rewritten_input.is_some() {
            findings = after.into_iter().chain(notice).collect();
        } else {
            facts.request = unpinned;
        }
    }
    Decision { findings, rewritten_input, ..Decision::default() }.complete(&facts, policy, places)
}

/// Moves the agent instead of refusing it where it can, and applies the user's answers.
fn for_mod(facts: &Facts, policy: &Policy, call: &ModCall, mut findings: Vec<Finding>) -> Decision {
    let moved = rules::moves::target(facts, policy, &findings).map(|to| {
        let from = findings.iter().find_map(|finding| match &finding.seen {
            Seen::Spawn { resolution, .. } => resolution.model.as_ref(),
            _ => facts.payload.model.as_ref(),
        });
        Move { from: from.map(|it| it.as_str().to_owned()).unwrap_or_default(), to: to.to_owned() }
    });
    let mut settled = Vec::new();
    if let Some(moved) = &moved {
        settled.extend(findings.extract_if(.., |finding| finding.is_about_model()));
        findings.extend(rules::moved(facts, policy, moved));
    }
    let answer = |finding: &Finding| {
        call.answer(finding.question_topic()).filter(|_| finding.verdict == Verdict::Ask)
    };
    let approved = findings.extract_if(.., |finding| answer(finding) == Some(true)).collect();
    for declined in findings.iter_mut().filter(|finding| answer(finding) == Some(false)) {
        declined.verdict = Verdict::Block;
    }
    let is_refused = strictest(&findings) == Verdict::Block;
    if is_refused {
        // Where the move itself is refused, the objections that it would have settled stand.
        let notice = findings.extract_if(.., |it| matches!(it.seen, Seen::Moved { .. })).next();
        if notice.is_some_and(|notice| notice.verdict == Verdict::Block) {
            findings.extend(settled);
        }
    }
    let moved = moved.filter(|_| !is_refused);
    let is_request = matches!(call.stage, Stage::Request { .. });
    let standing = facts.standing_move().filter(|_| is_request);
    let for_mod = ForMod {
        model: moved.as_ref().or(standing).map(|moved| moved.to.clone()),
        holds_calls: is_request && rules::need_served_model(facts, policy),
        refusal_is_on_screen: facts.payload.agent_id.is_none()
            && !matches!(call.stage, Stage::Spawn),
        is_start: matches!(call.stage, Stage::Start { .. }),
        ruling: rules::command::ruling(facts, policy),
        ..ForMod::default()
    };
    Decision { findings, approved, moved, for_mod: Some(for_mod), ..Decision::default() }
}

/// The request with `pin_to` as its pin, if it is an Agent call that inherits and is blocked.
/// A layer that wants the user asked is not overruled.
fn repin(facts: &Facts, policy: &Policy, findings: &[Finding]) -> Option<(Request, &'static str)> {
    let model = policy.pin_to()?;
    let [spawn @ Spawn { route: Route::Agent, .. }] = facts.request.spawns() else { return None };
    let applies = strictest(findings) == Verdict::Block
        && findings.iter().all(|finding| finding.verdict != Verdict::Ask)
        && facts.resolve(spawn, policy.layers().first()?).basis == Basis::Inherited;
    applies.then(|| {
        (Request::Spawns(vec![Spawn { pin: Pin::named(Some(model)), ..spawn.clone() }]), model)
    })
}

/// The call's input with `model` set. The client replaces the whole input, so the rest is copied.
fn with_model(facts: &Facts, model: &str) -> Option<Box<RawValue>> {
    let pin = format!("\"{model}\"");
    let mut entries = facts.payload.event.call()?.input?.entries();
    entries.retain(|(key, _)| key != "model");
    entries.push(("model".into(), Json::parse(&pin).ok()?));
    let mut writer = serde_json::Serializer::new(Vec::new());
    writer.collect_map(entries).ok()?;
    serde_json::from_slice(&writer.into_inner()).ok()
}

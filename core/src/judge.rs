//! payload → facts → findings → verdict.

use crate::client::catalog::Catalog;
use crate::client::payload::Payload;
use crate::client::places::Places;
use crate::decision::Decision;
use crate::decision::log::Cause;
use crate::facts::Facts;
use crate::facts::request::Request;
use crate::facts::resolve::Basis;
use crate::facts::spawn::{Pin, Route, Spawn};
use crate::host::Host;
use crate::host::json::Json;
use crate::host::text::decode;
use crate::policy::Policy;
use crate::policy::Verdict;
use crate::rules;
use crate::rules::finding::{Finding, strictest};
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
    let policy =
        policy.map_or_else(|| Cow::Owned(Policy::load(host, catalog.places())), Cow::Borrowed);
    decide(Facts::gather(&payload, &policy, &catalog), &policy, catalog.places())
}

/// Applies the rules to facts, however they were come by.
#[doc(hidden)]
pub fn decide(mut facts: Facts, policy: &Policy, places: &Places) -> Decision {
    let findings = rules::findings(&facts, policy);
    if let Some((pinned, model)) = repin(&facts, policy, &findings) {
        let unpinned = std::mem::replace(&mut facts.request, pinned);
        let mut after = rules::findings(&facts, policy);
        let rewritten_input = with_model(&facts, model);
        if strictest(&after) <= Verdict::Advisory && rewritten_input.is_some() {
            after.extend(rules::repinned(&facts, policy, model));
            return Decision { rewritten_input, ..Decision::new(&facts, policy, places, after) };
        }
        facts.request = unpinned;
    }
    Decision::new(&facts, policy, places, findings)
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

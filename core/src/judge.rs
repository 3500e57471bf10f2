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
use crate::rules::finding::Finding;
use serde::Serializer;
use serde_json::value::RawValue;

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
    match policy {
        Some(policy) => decide(Facts::gather(&payload, policy, &catalog)),
        None => decide(Facts::gather(&payload, &Policy::load(host, catalog.places()), &catalog)),
    }
}

/// Applies the rules to facts, however they were come by.
pub fn decide(mut facts: Facts) -> Decision {
    let findings = rules::findings(&facts);
    if let Some((pinned, model)) = repin(&facts, &findings) {
        let unpinned = std::mem::replace(&mut facts.request, pinned);
        let mut after = rules::findings(&facts);
        if strictest(&after) <= Verdict::Advisory
            && let Some(input) = with_model(&facts, model)
        {
            after.extend(rules::auto_pinned(&facts, model));
            return Decision::new(&facts, after, Some(input));
        }
        facts.request = unpinned;
    }
    Decision::new(&facts, findings, None)
}

pub(crate) fn strictest(findings: &[Finding]) -> Verdict {
    findings.iter().map(|finding| finding.verdict).max().unwrap_or(Verdict::Pass)
}

/// The request with `pin_to` as its pin, if it is an Agent call that inherits and is blocked.
/// A layer that wants the user asked is not overruled.
fn repin(facts: &Facts, findings: &[Finding]) -> Option<(Request, &'static str)> {
    let model = facts.policy.pin_to()?;
    let Request::Spawns(spawns) = &facts.request else { return None };
    let [spawn @ Spawn { route: Route::Agent, .. }] = spawns.as_slice() else { return None };
    let applies = strictest(findings) == Verdict::Block
        && findings.iter().all(|finding| finding.verdict != Verdict::Ask)
        && facts.resolve(spawn, facts.policy.layers().first()?).basis == Basis::Inherited;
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

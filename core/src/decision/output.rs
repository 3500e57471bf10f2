//! A decision as JSON: for the client, and for `modelgate explain`.

use crate::client::payload::SKILL_SHELL_EVENT;
use crate::decision::Decision;
use crate::policy::Verdict;
use crate::rules::finding::{Finding, Reader};
use serde::Serialize;
use serde_json::json;
use serde_json::value::RawValue;

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct Output<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    decision: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<&'a str>,
    #[serde(rename = "continue", skip_serializing_if = "Option::is_none")]
    carry_on: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    stop_reason: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    system_message: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    hook_specific_output: Option<ForEvent<'a>>,
}

/// `permissionDecision` is never `allow`, which would skip the user's permission prompt.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct ForEvent<'a> {
    hook_event_name: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    permission_decision: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    permission_decision_reason: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    updated_input: Option<&'a RawValue>,
    #[serde(skip_serializing_if = "Option::is_none")]
    additional_context: Option<String>,
}

impl Decision {
    /// The one JSON object that the hook prints.
    pub fn hook_output(&self) -> String {
        if let Some(for_mod) = &self.for_mod {
            return self.answer(for_mod).unwrap_or_else(|_| "{}".to_owned());
        }
        let takes_permission =
            matches!(self.event, "PreToolUse" | "PreModelSwitch" | SKILL_SHELL_EVENT);
        // Where the client cannot ask, a question is an advisory.
        let refuses = |finding: &Finding| {
            finding.verdict == Verdict::Block
                || (finding.verdict == Verdict::Ask && takes_permission)
        };
        let blocks = self.verdict() == Verdict::Block;
        // A question is for the user. Where there is none, the client refuses, and the model reads it.
        let questions = self.findings.iter().filter(|finding| refuses(finding));
        let questions = questions
            .map(|finding| finding.question().question)
            .reduce(|all, next| all + "\n" + &next);
        let cannot_ask = self.is_headless || self.event == SKILL_SHELL_EVENT;
        let reason = if blocks || cannot_ask { self.messages(refuses) } else { questions };
        let stop_reason = self.messages(Finding::ends_turn);
        let permission = reason.as_deref().filter(|_| takes_permission);
        let for_event = ForEvent {
            hook_event_name: self.event,
            permission_decision: permission.map(|_| if blocks { "deny" } else { "ask" }),
            permission_decision_reason: permission,
            updated_input: self.rewritten_input.as_deref().filter(|_| !blocks),
            additional_context: self.messages(|finding| finding.reader == Reader::Parent),
        };
        let says_something = permission.is_some()
            || for_event.updated_input.is_some()
            || for_event.additional_context.is_some();
        let output = Output {
            decision: blocks.then_some("block"),
            reason: reason.as_deref().filter(|_| blocks),
            carry_on: stop_reason.is_some().then_some(false),
            stop_reason,
            system_message: self
                .messages(|finding| !refuses(finding) && finding.reader == Reader::User),
            hook_specific_output: says_something.then_some(for_event),
        };
        serde_json::to_string(&output).unwrap_or_else(|_| "{}".to_owned())
    }

    /// What `modelgate explain --json` prints.
    pub fn report(&self) -> serde_json::Value {
        let findings = |refusing: bool| -> Vec<_> {
            let chosen = self
                .findings
                .iter()
                .filter(|finding| (finding.verdict >= Verdict::Ask) == refusing);
            chosen.map(report_finding).collect()
        };
        let spawns = self.spawns.iter().map(|(spawn, resolution)| {
            json!({"spawn": spawn.to_string(), "model": resolution.model.as_ref().map(|id| id.as_str()), "chain": resolution.chain})
        });
        json!({
            "verdict": self.verdict(),
            "seatModel": self.witnesses.first().map(|witness| witness.model.as_str()),
            "tool": self.tool,
            "violations": findings(true),
            "advisories": findings(false),
            "spawns": Vec::from_iter(spawns),
            "movedTo": self.for_mod.as_ref().and_then(|it| it.model.as_ref()),
            "failedOpen": self.cause(),
        })
    }

    pub(super) fn messages(&self, wanted: impl Fn(&Finding) -> bool) -> Option<String> {
        let lines: Vec<_> = self
            .findings
            .iter()
            .filter(|finding| wanted(finding))
            .map(Finding::to_string)
            .collect();
        (!lines.is_empty()).then(|| lines.join("\n"))
    }
}

fn report_finding(finding: &Finding) -> serde_json::Value {
    json!({
        "code": finding.code,
        "verdict": finding.verdict,
        "message": finding.message(),
        "layer": finding.layer,
        "stops": finding.ends_turn(),
        "witness": finding.witness().map(|it| json!({"model": it.model.as_str(), "source": it.evidence})),
    })
}

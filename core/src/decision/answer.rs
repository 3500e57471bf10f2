//! A decision as the mod reads it.

use super::Decision;
use crate::policy::Verdict;
use crate::rules::finding::{Finding, Reader};
use serde::Serialize;

/// What only the mod acts on.
#[derive(Clone, Debug, Default)]
pub struct ForMod {
    /// The model that the spawn or the request goes to, in place of the client's choice.
    pub model: Option<String>,
    /// Whether the response's tool calls wait until the served model has been judged.
    pub holds_calls: bool,
    /// Whether a refusal becomes the main thread's reply, which the user sees anyway.
    pub refusal_is_on_screen: bool,
}

#[derive(Serialize)]
struct Answer<'a> {
    /// Tells an answer from the `{}` of a hook that has failed open.
    judged: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    refuse: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    ask: Option<super::question::Question>,
    #[serde(skip_serializing_if = "Option::is_none")]
    model: Option<&'a str>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    hold: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    notice: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    context: Option<String>,
}

impl Decision {
    pub(super) fn answer(&self, for_mod: &ForMod) -> serde_json::Result<String> {
        let is_refusal = |finding: &Finding| finding.verdict == Verdict::Block;
        let is_notice = |finding: &Finding| match finding.verdict {
            Verdict::Block => !for_mod.refusal_is_on_screen,
            Verdict::Advisory => !self.awaits_answer(),
            Verdict::Ask | Verdict::Pass => false,
        };
        let goes_ahead = self.verdict() < Verdict::Ask;
        serde_json::to_string(&Answer {
            judged: true,
            refuse: self.messages(is_refusal),
            ask: self.findings.first().filter(|_| self.awaits_answer()).map(Finding::question),
            model: for_mod.model.as_deref().filter(|_| goes_ahead),
            hold: for_mod.holds_calls && goes_ahead,
            notice: self.messages(|it| it.reader == Reader::User && is_notice(it)),
            context: self.messages(|it| it.reader == Reader::Parent),
        })
    }

    /// Whether the mod will put a question to the user, and then call again.
    pub(super) fn awaits_answer(&self) -> bool {
        self.for_mod.is_some() && self.verdict() == Verdict::Ask
    }
}

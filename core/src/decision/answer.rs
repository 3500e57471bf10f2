//! A decision as the mod reads it.

use super::Decision;
use super::status::USAGE;
use crate::policy::Verdict;
use crate::rules::command::Ruling;
use crate::rules::finding::{Finding, Reader};
use serde::Serialize;
use serde_json::{Value, json};

/// What only the mod acts on.
#[derive(Clone, Debug, Default)]
pub struct ForMod {
    /// The model that the spawn or the request goes to, in place of the client's choice.
    pub model: Option<String>,
    /// Whether the response's tool calls wait until the served model has been judged.
    pub holds_calls: bool,
    /// Whether a refusal becomes the main thread's reply, which the user sees anyway.
    pub refusal_is_on_screen: bool,
    /// Whether the mod has just loaded, and so must register the slash command.
    pub is_start: bool,
    /// What comes of `/modelgate`.
    pub ruling: Option<Ruling>,
    /// What `/modelgate` prints.
    pub text: Option<String>,
    /// Why the session's state could not be saved.
    pub save_error: Option<String>,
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
    #[serde(skip_serializing_if = "Option::is_none")]
    command: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    output: Option<Value>,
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
        let description =
            "Show the model policy and this session's spend, or allow a reserved model";
        let command = || json!({"name": "modelgate", "description": description, "argumentHint": USAGE, "immediate": true});
        let is_done =
            matches!(for_mod.ruling, Some(Ruling::ShowStatus | Ruling::Allow(_) | Ruling::Revoke));
        let output = |text| json!({"text": text, "exitCode": u8::from(!is_done)});
        let notices = self.messages(|it| it.reader == Reader::User && is_notice(it));
        let unsaved = for_mod.save_error.as_deref().map(super::message::unsaved_state);
        serde_json::to_string(&Answer {
            command: for_mod.is_start.then(command),
            output: for_mod.text.as_ref().map(output),
            judged: true,
            refuse: self.messages(is_refusal),
            ask: self.findings.first().filter(|_| self.awaits_answer()).map(Finding::question),
            model: for_mod.model.as_deref().filter(|_| goes_ahead),
            hold: for_mod.holds_calls && goes_ahead,
            notice: notices.into_iter().chain(unsaved).reduce(|all, next| all + "\n" + &next),
            context: self.messages(|it| it.reader == Reader::Parent),
        })
    }

    /// Whether the mod will put a question to the user, and then call again.
    pub(super) fn awaits_answer(&self) -> bool {
        self.for_mod.is_some() && self.verdict() == Verdict::Ask
    }
}

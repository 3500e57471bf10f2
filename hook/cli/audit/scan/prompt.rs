//! What a line on the user's side of a main thread means for the prompt in hand.

use crate::audit::ledger::Cue;
use modelgate_core::host::json::Json;

/// The kinds of `origin` that begin new work, as for the mod's `Sender`.
const NEW_WORK: [&str; 4] = ["human", "scheduled-trigger", "channel", "slack-ping"];

/// How the client begins what it writes in the user's name. Older ones give no other sign.
const OPENINGS: [(&str, Option<Cue>); 7] = [
    ("<task-notification>", Some(Cue::Turn)),
    ("<teammate-message", Some(Cue::Turn)),
    // A command that expands into a prompt begins with `<command-message>` instead.
    ("<command-name>", Some(Cue::Command)),
    ("<local-command-", None),
    ("<bash-", None),
    ("<user-memory-input>", None),
    ("[Request interrupted by user", None),
];

/// A message to a main thread.
pub struct Incoming<'a> {
    /// How its text begins.
    pub opening: &'a str,
    pub origin: Option<Json<'a>>,
    pub is_scheduled: bool,
    /// Whether the client hides it from the user.
    pub is_meta: bool,
}

impl Incoming<'_> {
    pub fn cue(&self) -> Option<Cue> {
        let sender = self.origin.and_then(|origin| origin.get("kind")?.text());
        let by_opening = OPENINGS.iter().find(|(start, _)| self.opening.starts_with(start));
        match (sender.as_deref(), by_opening) {
            _ if self.is_scheduled => Some(Cue::Prompt),
            (Some(sender), _) if !NEW_WORK.contains(&sender) => Some(Cue::Turn),
            (_, Some((_, cue))) => *cue,
            // The text of a skill or a hook comes in the user's name too, but hidden.
            (None | Some("human"), None) if self.is_meta => None,
            _ => Some(Cue::Prompt),
        }
    }
}

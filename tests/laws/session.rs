//! A session that has the mod, on a machine made of values. It keeps what the judge remembers.

use crate::bytes::assert_valid_output;
use crate::scene::{Filler, PROJECT_POLICY, USER_POLICY, policy};
use crate::{Dice, Trial};
use modelgate_core::model::ModelId;
use modelgate_core::policy::Role;
use modelgate_core::{Decision, Memory, Policy, judge};
use serde_json::{Value, json};

const MANAGED_POLICY: &str = "managed/modelgate.toml";

/// In an event or a file, stands for any JSON value that a model or a tool wrote.
pub const CONTENT: &str = "<content>";
/// The same, where only a string fits.
pub const TEXT: &str = "<text>";

/// What the user has set up.
#[derive(Clone, Debug)]
pub struct Setup {
    /// The user's layer, the project's and the administrator's.
    pub policies: [String; 3],
    pub vars: Vec<(&'static str, &'static str)>,
}

pub struct Session<'a> {
    host: Memory,
    fill: Filler<'a>,
    /// Each event so far, with all that came of it.
    pub story: Vec<String>,
}

impl Setup {
    pub fn roll(dice: &mut Dice) -> Self {
        let mut user = policy(dice);
        user.extend(dice.one_in(4).then(|| "budget.agents = 1".to_owned()));
        let [project, managed] =
            [3, 6].map(|odds| if dice.one_in(odds) { policy(dice) } else { Vec::new() });
        let vars = [
            (8, "ANTHROPIC_DEFAULT_OPUS_MODEL", dice.pick(&["claude-fable-5", "claude-opus-4-7"])),
            (8, "ANTHROPIC_DEFAULT_SONNET_MODEL", "claude-fable-5"),
            (8, "CLAUDE_CODE_SUBAGENT_MODEL", dice.pick(&["haiku", "claude-fable-5"])),
            (10, "CLAUDE_CODE_SUBAGENT_MODEL_FORCE", "1"),
        ];
        let vars = vars.into_iter().filter(|(odds, ..)| dice.one_in(*odds));
        let vars = vars.map(|(_, name, value)| (name, value)).collect();
        Self { policies: [user, project, managed].map(|lines| lines.join("\n")), vars }
    }

    pub fn var(&self, name: &str) -> Option<&'static str> {
        self.vars.iter().find(|(set, _)| *set == name).map(|(_, value)| *value)
    }

    fn host(&self) -> Memory {
        let mut host = Memory::new().with_var("MODELGATE_MOD", "s");
        for (path, text) in [USER_POLICY, PROJECT_POLICY, MANAGED_POLICY].iter().zip(&self.policies)
        {
            if !text.is_empty() {
                host = host.with_file(format!("/{path}"), text.as_str());
            }
        }
        self.vars.iter().fold(host, |host, (name, value)| host.with_var(name, value))
    }

    /// Asks each layer by itself, and none of the rules.
    pub fn keeps_out_of_subagents(&self, model: &str) -> bool {
        let id = ModelId::new(model);
        let layers = self.policies.each_ref().map(|text| (text, Policy::from_text(text)));
        let is_banned = layers.iter().any(|(_, layer)| layer.ban(&id, Role::Subagent).is_some());
        // The default list is the administrator's if there is one, and else the user's.
        let first = &layers[if self.policies[2].is_empty() { 0 } else { 2 }];
        let lists = layers.iter().filter(|(text, _)| text.contains("reserved"));
        is_banned || lists.chain([first]).any(|(_, layer)| layer.reserves(&id))
    }
}

impl<'a> Session<'a> {
    pub fn start(setup: &Setup, fill: Filler<'a>) -> Self {
        Self { host: setup.host(), fill, story: Vec::new() }
    }

    pub fn write(&mut self, path: &str, bytes: impl Into<Vec<u8>>) {
        self.host = std::mem::take(&mut self.host).with_file(path, bytes);
    }

    pub fn write_json(&mut self, path: &str, value: &Value) {
        let bytes = self.filled(value);
        self.write(path, bytes);
    }

    /// Judges one event of either door. Fields that are null are left out.
    pub fn send(&mut self, event: &str, mut fields: Value) -> Decision {
        let common = json!({
            "hook_event_name": event, "session_id": "s", "cwd": "/repo",
            "transcript_path": "/t/s.jsonl", "prompt": TEXT, "text": TEXT, "unheard_of": CONTENT,
        });
        let object = fields.as_object_mut().unwrap();
        object.retain(|_, value| !value.is_null());
        let shown = json!(object);
        object.extend(common.as_object().unwrap().clone());

        let decision = judge(&self.filled(&fields), &self.host);
        assert_valid_output(&decision.hook_output());
        let mut outcome = format!("{event} {shown}\n  {}", without_input(&decision));
        if let Some(change) = &decision.state_change {
            outcome += &format!("\n  remembers {}", change.text());
            self.write(change.file.to_str().unwrap(), change.text());
        }
        self.story.push(outcome);
        decision
    }

    fn filled(&mut self, value: &Value) -> Vec<u8> {
        let (text, mut bytes) = (value.to_string(), Vec::new());
        for (index, part) in text.split(&json!(CONTENT).to_string()).enumerate() {
            bytes.extend(if index > 0 { (self.fill)(false) } else { Vec::new() });
            for (index, piece) in part.split(&json!(TEXT).to_string()).enumerate() {
                bytes.extend(if index > 0 { (self.fill)(true) } else { Vec::new() });
                bytes.extend(piece.as_bytes());
            }
        }
        bytes
    }

    /// Fails with the whole story, unless the law `holds`.
    #[track_caller]
    pub fn check(&self, holds: bool, setup: &Setup) -> Trial {
        assert!(holds, "{setup:?}\n{}", self.story.join("\n"));
        Trial::Checked
    }
}

/// The output without a rewritten input, which rightly repeats the call's content.
fn without_input(decision: &Decision) -> String {
    let mut decision = decision.clone();
    let is_rewritten = decision.rewritten_input.take().is_some();
    decision.hook_output() + if is_rewritten { " (rewritten)" } else { "" }
}

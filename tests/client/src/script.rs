//! What the scripted model says.
//!
//! A script is a list of turns. The last [`cue`] in a conversation's user text picks the script,
//! and the number of replies since then picks the turn.

use std::time::Duration;

use serde_json::{Value, json};

use crate::{Feature, client_has};

/// The script that the user's first prompt cues.
pub const MAIN: &str = "main";

/// In a call's input, stands for the id of the agent that the conversation last heard of.
pub const LAST_AGENT: &str = "<last agent>";

pub type Turn = Vec<Step>;

#[derive(Clone, Debug)]
pub enum Step {
    Say(String),
    Call(Call),
    /// Holds the stream open.
    Pause(Duration),
    /// Holds the stream until this script's previous reply is in a transcript. The client writes
    /// late, and later still under load, so a test that needs the line must not race it.
    AwaitTranscript,
    /// Holds the stream until the named script has been asked for this many times.
    AwaitRequests(&'static str, usize),
    /// Has this model answer the turn, whatever was asked for.
    ServedAs(&'static str),
}

#[derive(Clone, Debug)]
pub struct Call {
    pub tool: String,
    pub input: Value,
}

impl Call {
    pub fn new(tool: &str, input: Value) -> Self {
        let tool = tool.to_owned();
        Self { tool, input }
    }

    #[must_use]
    pub fn with(mut self, field: &str, value: impl Into<Value>) -> Self {
        self.input[field] = value.into();
        self
    }

    /// A turn that makes only this call.
    pub fn turn(self) -> Turn {
        vec![Step::Call(self)]
    }

    /// The same, once the previous reply is in the transcript.
    pub fn settled_turn(self) -> Turn {
        vec![Step::AwaitTranscript, Step::Call(self)]
    }
}

/// The text that starts the script `name` when it reaches the API in a prompt.
pub fn cue(name: &str) -> String {
    format!("@@{name}@@")
}

pub(crate) fn last_cue(text: &str) -> Option<&str> {
    let (before, _) = text.rsplit_once("@@")?;
    let (_, name) = before.rsplit_once("@@")?;
    Some(name)
}

/// Makes each call in a turn of its own, such that the hook can know who makes it. Where the
/// payload names no model, that takes an idle call first, to put a line in the transcript.
pub fn witnessed(calls: impl IntoIterator<Item = Call>) -> Vec<Turn> {
    let mut turns: Vec<Turn> = calls.into_iter().map(Call::turn).collect();
    if !client_has(Feature::PayloadModel) {
        turns[0].insert(0, Step::AwaitTranscript);
        turns.insert(0, bash("true").turn());
    }
    turns
}

/// A turn that only says this.
pub fn say(text: &str) -> Turn {
    vec![Step::Say(text.to_owned())]
}

pub fn bash(command: &str) -> Call {
    Call::new("Bash", json!({ "command": command }))
}

/// On Windows, where the sandbox's PowerShell only leaves the mark that a command cues.
pub fn powershell(command: &str) -> Call {
    Call::new("PowerShell", json!({ "command": command }))
}

/// A call whose effect [`crate::Sandbox::marked`] can see.
pub fn mark(name: &str) -> Call {
    if cfg!(windows) {
        return powershell(&format!("echo {}", cue(name)));
    }
    bash(&format!("touch \"$MARKS/{name}\""))
}

/// A call whose effects [`crate::Sandbox::tally`] counts.
pub fn tally(name: &str) -> Call {
    if cfg!(windows) {
        return mark(name);
    }
    bash(&format!("echo >> \"$MARKS/{name}\""))
}

pub fn agent(prompt: &str) -> Call {
    let input = json!({ "description": "task", "prompt": prompt, "run_in_background": false });
    Call::new("Agent", input)
}

pub fn skill(name: &str, args: &str) -> Call {
    Call::new("Skill", json!({ "skill": name, "args": args }))
}

pub fn workflow(body: &str) -> Call {
    let script = workflow_file("inline", body);
    Call::new("Workflow", json!({ "script": script }))
}

/// Runs a built-in or saved workflow.
pub fn named_workflow(name: &str, args: impl Into<Value>) -> Call {
    Call::new("Workflow", json!({ "name": name, "args": args.into() }))
}

pub fn workflow_file(name: &str, body: &str) -> String {
    format!("export const meta = {{ name: '{name}', description: 'A workflow' }}\n{body}\n")
}

/// An agent definition. `fields` is more frontmatter.
pub fn agent_file(name: &str, fields: &str) -> String {
    format!("---\nname: {name}\ndescription: An agent\n{fields}\n---\nDo the task.\n")
}

/// A skill or command that runs its arguments as a subagent's prompt.
pub fn forked_skill_file(fields: &str) -> String {
    format!("---\ndescription: A skill\ncontext: fork\n{fields}\n---\n$ARGUMENTS\n")
}

//! Builds one hook call at a time.

use modelgate_core::{Code, Decision, Memory, Verdict, judge};
use serde_json::{Value, json};

pub const FABLE: &str = "claude-fable-5";
pub const OPUS: &str = "claude-opus-5";
pub const OLD_OPUS: &str = "claude-opus-4-7";
pub const SONNET: &str = "claude-sonnet-5";
pub const BAN: &str = "banned = ['opus-4-7']";
pub const TRANSCRIPT: &str = "/t/s.jsonl";
pub const AGENT_TRANSCRIPT: &str = "/t/s/subagents/agent-a1.jsonl";
pub const AGENT_META: &str = "/t/s/subagents/agent-a1.meta.json";

#[derive(Clone)]
pub struct Case {
    pub payload: Value,
    pub host: Memory,
}

pub fn event(name: &str) -> Case {
    let payload = json!({"hook_event_name": name, "session_id": "s", "transcript_path": TRANSCRIPT, "cwd": "/repo"});
    Case { payload, host: Memory::new() }
}

pub fn call(tool: &str, input: Value) -> Case {
    event("PreToolUse")
        .with("tool_name", tool)
        .with("tool_input", input)
        .with("tool_use_id", "toolu_1")
}

pub fn read() -> Case {
    call("Read", json!({}))
}

/// An assistant line that makes the call `id`.
pub fn reply(model: &str, id: &str) -> Value {
    json!({"type": "assistant", "message": {"model": model, "content": [{"type": "tool_use", "id": id}]}})
}

pub fn and(mut line: Value, key: &str, value: impl Into<Value>) -> Value {
    line[key] = value.into();
    line
}

pub fn agent_file(name: &str, model: &str) -> String {
    format!("---\nname: {name}\ndescription: x\nmodel: {model}\n---\n")
}

impl Case {
    pub fn with(self, key: &str, value: impl Into<Value>) -> Self {
        Self { payload: and(self.payload, key, value), ..self }
    }

    pub fn on(self, model: &str) -> Self {
        self.with("model", model)
    }

    pub fn var(self, name: &str, value: &str) -> Self {
        Self { host: self.host.with_var(name, value), ..self }
    }

    pub fn seat(self, seat: &str) -> Self {
        self.var("MODELGATE_SEAT", seat)
    }

    pub fn file(self, path: &str, text: impl ToString) -> Self {
        Self { host: self.host.with_file(path, text.to_string()), ..self }
    }

    pub fn policy(self, text: &str) -> Self {
        self.file("/home/u/.claude/modelgate.toml", text)
    }

    pub fn lines(self, path: &str, lines: &[Value]) -> Self {
        self.file(path, lines.iter().map(|line| format!("{line}\n")).collect::<String>())
    }

    /// A line that lands only if the judge waits.
    pub fn late(self, path: &str, line: Value) -> Self {
        Self { host: self.host.with_late_bytes(path, format!("{line}\n")), ..self }
    }

    pub fn subagent(self, agent_type: &str) -> Self {
        self.with("agent_id", "a1")
            .with("agent_type", agent_type)
            .file(AGENT_META, r#"{"agentType":"x","description":"x"}"#)
    }

    pub fn judge(&self) -> Decision {
        judge(self.payload.to_string().as_bytes(), &self.host)
    }

    pub fn verdict(&self) -> Verdict {
        self.judge().verdict()
    }

    pub fn codes(&self) -> Vec<Code> {
        self.judge().findings.iter().map(|finding| finding.code).collect()
    }

    pub fn output(&self) -> Value {
        serde_json::from_str(&self.judge().hook_output()).unwrap()
    }

    pub fn message(&self) -> String {
        Session::default().hear(self.clone())
    }

    /// `PASS`, `BLOCK` and so on, then ` stop` if the turn ends and ` waited` if the judge did.
    pub fn summary(&self) -> String {
        let decision = self.judge();
        let stop =
            if decision.findings.iter().any(|finding| finding.ends_turn()) { " stop" } else { "" };
        format!("{}{stop}{}", decision.verdict(), if self.host.waited() { " waited" } else { "" })
    }
}

/// Calls that share their sessions' state, as the hook's do.
#[derive(Default)]
pub struct Session(std::collections::BTreeMap<std::path::PathBuf, String>);

impl Session {
    pub fn judge(&mut self, case: Case) -> Decision {
        let case =
            self.0.iter().fold(case, |case, (file, text)| case.file(file.to_str().unwrap(), text));
        let decision = case.judge();
        self.0.extend(decision.state_change.iter().map(|it| (it.file.clone(), it.text())));
        decision
    }

    pub fn hear(&mut self, case: Case) -> String {
        self.judge(case).findings.iter().map(|finding| format!("{finding}\n")).collect()
    }
}

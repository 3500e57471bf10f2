//! A session as the client would write it, with slots where content goes.

use crate::{Dice, content};
use modelgate_core::{Code, Decision, Memory, Verdict, judge};
use serde_json::json;

pub const MODELS: [&str; 7] = [
    "claude-opus-4-7",
    "claude-fable-5",
    "claude-sonnet-5",
    "claude-opus-5",
    "claude-haiku-4-5-20251001",
    "us.anthropic.claude-opus-4-7-v1:0",
    "my-deployment",
];
pub const PATTERNS: [&str; 7] =
    ["opus-4-7", "fable", "sonnet", "opus>=5", "haiku-4", "opus", "my-*"];
const PINS: [Option<&str>; 6] =
    [None, None, Some("fable"), Some("sonnet"), Some("opus"), Some("haiku")];
const OTHER_EVENTS: [&str; 6] =
    ["PostToolUse", "PostToolUse", "Stop", "SubagentStop", "UserPromptSubmit", "SessionStart"];
/// The fields of `tool_input` that hold content, and some that a model could make up.
const FREE_FIELDS: [&str; 9] = [
    "prompt",
    "content",
    "old_string",
    "new_string",
    "args",
    "seat_id",
    "now",
    "agent_id",
    "transcript_path",
];
/// Each skill's name, file and frontmatter.
const SKILLS: [(&str, &str, &str); 3] = [
    ("inline", "repo/.claude/skills/inline/SKILL.md", "description: A skill"),
    ("forked", "repo/.claude/skills/forked/SKILL.md", "context: fork"),
    ("costly", "repo/.claude/skills/costly/SKILL.md", "context: fork\nmodel: fable"),
];

pub const HOME: &str = "home/u";
pub const USER_POLICY: &str = "home/u/.claude/modelgate.toml";
pub const PROJECT_POLICY: &str = "repo/.claude/modelgate.toml";

/// What the client, the user's configuration and the model's request consist of.
#[derive(Clone, Debug)]
pub struct Scene {
    pub policy: Vec<String>,
    pub event: &'static str,
    pub model: Option<String>,
    pub seat: Option<&'static str>,
    pub in_subagent: bool,
    pub tool: &'static str,
    /// The fields of `tool_input` that rules read.
    pub input: Vec<(&'static str, String)>,
    pub lines: Vec<Line>,
    pub key_order: usize,
    pub newline: &'static str,
}

#[derive(Clone, Debug)]
pub enum Line {
    Reply { model: String, requested: Option<&'static str>, is_foreign: bool, makes_the_call: bool },
    Prompt,
    ToolResult,
    Progress,
}

/// A scene on disk, with paths below a root.
#[derive(Clone, Debug)]
pub struct Stage {
    pub payload: Vec<u8>,
    pub files: Vec<(&'static str, Vec<u8>)>,
    /// The caller's own transcript, which `files` does not hold.
    pub transcript: (&'static str, Vec<u8>),
}

/// Fills a slot. The flag says that only a string fits.
pub type Filler<'a> = &'a mut dyn FnMut(bool) -> Vec<u8>;

pub fn harmless(_: bool) -> Vec<u8> {
    br#""hello""#.to_vec()
}

pub fn hostile(dice: &mut Dice) -> impl FnMut(bool) -> Vec<u8> {
    |only_text| if only_text { content::text(dice) } else { content::value(dice) }
}

/// The lines of a valid policy.
pub fn policy(dice: &mut Dice) -> Vec<String> {
    let list = |dice: &mut Dice| json!([dice.pick(&PATTERNS), dice.pick(&PATTERNS)]);
    let severity = dice.pick(&Verdict::SEVERITIES).0;
    let lines = [
        (2, format!("banned = [\"{}\"]", dice.pick(&PATTERNS))),
        (6, format!("reserved = {}", list(dice))),
        (6, r#"apex_seats = ["worker"]"#.to_owned()),
        (6, "enforce_after = 2999-01-01T00:00:00Z".to_owned()),
        (8, format!("session.allowed = {}", list(dice))),
        (5, format!("subagents.allowed = {}", list(dice))),
        (4, "subagents.require_pin = true".to_owned()),
        (3, format!("subagents.pin_to = \"{}\"", dice.pick(&["sonnet", "opus", "fable"]))),
        (6, format!("subagents.exempt = [\"{}\"]", dice.pick(&["fork", "Plan"]))),
        (3, format!("rules.{} = \"{severity}\"", dice.pick(Code::ALL))),
        (4, format!("aliases.my-deployment = \"{}\"", dice.pick(&MODELS[..5]))),
    ];
    lines.into_iter().filter(|(odds, _)| dice.one_in(*odds)).map(|(_, line)| line).collect()
}

impl Scene {
    pub fn roll(dice: &mut Dice) -> Self {
        let (tool, input) = request(
            dice.up_to(9),
            dice.pick(&PINS),
            dice.pick(&[None, Some("Plan"), Some("Explore"), Some("fork")]),
        );
        Self {
            policy: policy(dice),
            event: if dice.one_in(3) { dice.pick(&OTHER_EVENTS) } else { "PreToolUse" },
            model: dice.one_in(2).then(|| dice.pick(&MODELS).to_owned()),
            seat: dice.pick(&[None, Some("worker"), Some("ORC")]),
            in_subagent: dice.one_in(5),
            tool,
            input,
            lines: dice.several(6, Line::roll),
            key_order: dice.up_to(15),
            newline: dice.pick(&["\n", "\r\n", "\n\n"]),
        }
    }

    /// Writes the scene out, for a machine on which its paths begin with `root`.
    pub fn stage(&self, root: &str, fill: Filler) -> Stage {
        let text = |value: &str| json!(value).to_string().into_bytes();
        let mut input: Vec<_> = self.input.iter().map(|(key, value)| (*key, text(value))).collect();
        input.extend(FREE_FIELDS.map(|key| (key, fill(false))));
        let mut payload = vec![
            ("hook_event_name", text(self.event)),
            ("transcript_path", text(&format!("{root}/t/s.jsonl"))),
            ("cwd", text(&format!("{root}/repo"))),
            ("tool_name", text(self.tool)),
            ("tool_use_id", text("toolu_1")),
            ("tool_input", self.object(input)),
            ("prompt", fill(true)),
            ("last_assistant_message", fill(true)),
            ("unheard_of", fill(false)),
        ];
        payload.extend(self.model.as_deref().map(|model| ("model", text(model))));
        payload.extend(self.seat.map(|seat| ("seat_id", text(seat))));
        let mut files = vec![(USER_POLICY, self.policy.join("\n").into_bytes())];
        if self.event == "PostToolUse" {
            payload.push(("tool_response", self.response(fill)));
        }
        if self.tool == "Skill" {
            files.extend(SKILLS.map(|(_, path, header)| {
                let body = fill(true);
                let body = String::from_utf8_lossy(&body).replace(r"\n", "\n");
                (path, format!("---\n{header}\n---\n{body}").into_bytes())
            }));
        }
        if self.in_subagent {
            payload.extend([("agent_id", text("a1")), ("agent_type", text("Plan"))]);
            files.push((
                "t/s/subagents/agent-a1.meta.json",
                self.object(vec![("description", fill(true))]),
            ));
        }
        let path = if self.in_subagent { "t/s/subagents/agent-a1.jsonl" } else { "t/s.jsonl" };
        let lines = self
            .lines
            .iter()
            .flat_map(|line| [self.line(line, fill), self.newline.into()])
            .flatten();
        let transcript = (path, lines.collect());
        Stage { payload: self.object(payload), files, transcript }
    }

    /// The scene with harmless content, in memory.
    pub fn plain(&self) -> Stage {
        self.stage("", &mut harmless)
    }

    /// The client writes a spawn's response around its content. Any other tool writes all of its own.
    fn response(&self, fill: Filler) -> Vec<u8> {
        if !["Agent", "Skill"].contains(&self.tool) {
            return fill(false);
        }
        let model = json!(MODELS[self.key_order % MODELS.len()]).to_string();
        self.object(vec![
            ("agentId", br#""a2""#.to_vec()),
            ("resolvedModel", model.into_bytes()),
            ("content", fill(false)),
        ])
    }

    fn line(&self, line: &Line, fill: Filler) -> Vec<u8> {
        let raw = |value: serde_json::Value| value.to_string().into_bytes();
        let block = |kind, key, value| self.object(vec![("type", raw(json!(kind))), (key, value)]);
        let mut fields = match line {
            Line::Reply { model, requested, is_foreign, makes_the_call } => {
                let id = raw(json!(if *makes_the_call { "toolu_1" } else { "toolu_0" }));
                let call = self.object(vec![
                    ("type", raw(json!("tool_use"))),
                    ("id", id),
                    ("input", fill(false)),
                ]);
                let blocks = [
                    block("thinking", "thinking", fill(true)),
                    block("text", "text", fill(true)),
                    call,
                ];
                let message = vec![
                    ("model", raw(json!(model))),
                    ("content", [b"[", &*blocks.join(&b','), b"]"].concat()),
                ];
                let owner = if *is_foreign { Some("a2") } else { self.in_subagent.then_some("a1") };
                vec![
                    ("type", raw(json!("assistant"))),
                    ("message", self.object(message)),
                    ("requestedModel", raw(json!(requested))),
                    ("isSidechain", raw(json!(owner.is_some()))),
                    ("agentId", raw(json!(owner))),
                ]
            }
            Line::Prompt => vec![
                ("type", raw(json!("user"))),
                ("message", self.object(vec![("content", fill(true))])),
            ],
            Line::ToolResult => vec![
                ("type", raw(json!("user"))),
                ("message", block("tool_result", "content", fill(false))),
                ("toolUseResult", fill(false)),
            ],
            Line::Progress => vec![
                ("type", raw(json!("progress"))),
                ("data", self.object(vec![("message", fill(false))])),
            ],
        };
        fields.push(("unheardOf", fill(false)));
        self.object(fields)
    }

    fn object(&self, mut fields: Vec<(&str, Vec<u8>)>) -> Vec<u8> {
        let turn = (self.key_order / 2) % fields.len();
        fields.rotate_left(turn);
        if self.key_order % 2 == 1 {
            fields.reverse();
        }
        let pairs: Vec<_> = fields
            .into_iter()
            .map(|(key, value)| [format!("\"{key}\":").into_bytes(), value].concat())
            .collect();
        [b"{", &*pairs.join(&b','), b"}"].concat()
    }
}

/// A call of one of the kinds that rules are about.
pub fn request(
    kind: usize,
    pin: Option<&str>,
    agent_type: Option<&str>,
) -> (&'static str, Vec<(&'static str, String)>) {
    let fields = [("model", pin), ("subagent_type", agent_type)].into_iter();
    let fields = fields.filter_map(|(key, value)| Some((key, value?.to_owned()))).collect();
    match kind {
        0 => ("Read", Vec::new()),
        1 => {
            ("Workflow", vec![("script", format!("await agent('go', {})", json!({"model": pin})))])
        }
        2 => (
            "Bash",
            vec![("command", format!("claude -p go --model {}", pin.unwrap_or("default")))],
        ),
        3 => ("mcp__cmux__spawn_agent", fields),
        7 | 8 => {
            let path = if pin.is_some() { ".claude/modelgate.toml" } else { "notes.md" };
            (if kind == 7 { "Write" } else { "Edit" }, vec![("file_path", path.to_owned())])
        }
        9 => {
            let (name, ..) = SKILLS[usize::from(pin.is_some()) + usize::from(agent_type.is_some())];
            ("Skill", vec![("skill", name.to_owned())])
        }
        _ => ("Agent", fields),
    }
}

impl Line {
    fn roll(dice: &mut Dice) -> Self {
        match dice.up_to(5) {
            0..=2 => Self::Reply {
                model: if dice.one_in(8) { "<synthetic>" } else { dice.pick(&MODELS) }.to_owned(),
                requested: dice.one_in(2).then(|| dice.pick(&MODELS)),
                is_foreign: dice.one_in(5),
                makes_the_call: dice.one_in(3),
            },
            3 => Self::Prompt,
            4 => Self::ToolResult,
            _ => Self::Progress,
        }
    }
}

impl Stage {
    pub fn all_files(&self) -> impl Iterator<Item = &(&'static str, Vec<u8>)> {
        self.files.iter().chain([&self.transcript])
    }

    pub fn judge(&self) -> Decision {
        let host = self.all_files().fold(Memory::new(), |host, (path, bytes)| {
            host.with_file(format!("/{path}"), &**bytes)
        });
        judge(&self.payload, &host)
    }
}

/// A decision without its words.
pub fn gist(decision: &Decision) -> (Verdict, bool, Vec<Code>) {
    let codes = decision.findings.iter().map(|finding| finding.code).collect();
    (decision.verdict(), decision.findings.iter().any(|finding| finding.ends_turn()), codes)
}

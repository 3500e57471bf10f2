//! The model that `modelgate explain` predicts for a spawn is the one that the client asks for.
//! When a client release changes the rules, this is the test that fails.

use fastrand::Rng;
use modelgate_client_tests::script::{
    Call, MAIN, agent, agent_file, cue, forked_skill_file, skill, workflow,
};
use modelgate_client_tests::{Feature, Sandbox, Session, client_has};
use serde_json::{Map, Value};

scenarios! {
    the_predicted_model_is_the_one_asked_for if Bash,
}

const SEED: u64 = 0x6d6f_6465_6c73;
const SESSIONS: usize = 12;
/// The spawns of each session.
const SPAWNS: [Spawn; 10] = {
    let mut spawns: [Spawn; 10] = [agent_call; 10];
    spawns[8] = forked_skill;
    spawns[9] = workflow_agent;
    spawns
};

// In these tables, an empty string leaves the thing unset.
const SEATS: &[&str] =
    &["fable", "fable[1m]", "opus", "claude-opus-4-6", "claude-sonnet-4-5", "haiku"];
const PINS: &[&str] = &["", "", "", "", "fable", "opus", "sonnet", "haiku"];
const DEFINED: &[&str] =
    &["", "", "inherit", "Fable", "opus", "sonnet[1m]", "haiku", "claude-opus-4-7"];
const BUILT_IN: &[&str] = &["", "general-purpose", "Plan", "Explore", "statusline-setup"];
const SCOPES: &[&[&str]] = &[&["home"], &["project"], &["home", "project"]];
const VARIABLES: &[(&str, &[&str])] = &[
    ("CLAUDE_CODE_SUBAGENT_MODEL", &["", "", "", "inherit", "haiku", "opus", "claude-fable-5"]),
    ("CLAUDE_CODE_SUBAGENT_MODEL_FORCE", &["", "", "", "1"]),
    ("ANTHROPIC_DEFAULT_OPUS_MODEL", &["", "", "claude-opus-4-5", "claude-fable-5"]),
    ("ANTHROPIC_DEFAULT_SONNET_MODEL", &["", "", "claude-sonnet-4-6"]),
    ("ANTHROPIC_DEFAULT_HAIKU_MODEL", &["", "", "claude-sonnet-4-6"]),
];

type Spawn = fn(&mut Case) -> Call;

/// One spawn being made up, and the files that it needs.
struct Case<'a> {
    name: String,
    rng: &'a mut Rng,
    sandbox: &'a Sandbox,
    files: Vec<String>,
}

fn pick<T: Copy>(rng: &mut Rng, table: &[T]) -> T {
    table[rng.usize(..table.len())]
}

impl Case<'_> {
    fn write(&mut self, path: String, text: &str) {
        self.sandbox.write(&path, text);
        self.files.push(format!("{path}: {text:?}"));
    }

    /// A built-in type, or one that is defined on the spot.
    fn agent_type(&mut self) -> String {
        if self.rng.bool() {
            return pick(self.rng, BUILT_IN).to_owned();
        }
        let name = self.name.clone();
        for scope in pick(self.rng, SCOPES) {
            let text = agent_file(&name, &field("model", pick(self.rng, DEFINED)));
            self.write(format!("{scope}/.claude/agents/{name}.md"), &text);
        }
        name
    }
}

fn field(key: &str, value: &str) -> String {
    match value {
        "" => String::new(),
        _ => format!("{key}: {value}\n"),
    }
}

fn options(pairs: [(&str, &str); 2]) -> Map<String, Value> {
    let set = pairs.into_iter().filter(|(_, value)| !value.is_empty());
    set.map(|(key, value)| (key.into(), value.into())).collect()
}

fn agent_call(case: &mut Case) -> Call {
    let fork = case.rng.u8(..10) == 0 && client_has(Feature::Fork);
    let agent_type = if fork { "fork".into() } else { case.agent_type() };
    let pin = pick(case.rng, PINS);
    let fields = options([("subagent_type", &agent_type), ("model", pin)]);
    (fields.into_iter()).fold(agent(&cue(&case.name)), |call, (k, v)| call.with(&k, v))
}

fn forked_skill(case: &mut Case) -> Call {
    let fields = field("agent", &case.agent_type()) + &field("model", pick(case.rng, DEFINED));
    let path = format!("project/.claude/skills/{}/SKILL.md", case.name);
    case.write(path, &forked_skill_file(&fields));
    skill(&case.name, &cue(&case.name))
}

fn workflow_agent(case: &mut Case) -> Call {
    let agent_type = case.agent_type();
    let model = pick(case.rng, DEFINED);
    let options = Value::from(options([("agentType", &agent_type), ("model", model)]));
    workflow(&format!("await agent('{}', {options})", cue(&case.name)))
}

/// A prediction is a full id, or a bare family when the version cannot be known.
fn agrees(predicted: &str, asked: &str) -> bool {
    let plain = |id: &str| id.to_lowercase().replace("[1m]", "");
    let (predicted, asked) = (plain(predicted), plain(asked));
    predicted == asked
        || asked.starts_with(&format!("claude-{predicted}-")) && !predicted.contains('-')
}

fn prediction(sandbox: &Sandbox, name: &str) -> Value {
    let payloads = sandbox.payloads();
    let cued = |payload: &Value| payload["tool_input"].to_string().contains(&cue(name));
    let (file, _) = payloads.iter().find(|(_, p)| cued(p)).expect("a payload");
    sandbox.explain(file)["spawns"][0].take()
}

/// Plays one made-up session, with no hook in the way, and describes each wrong prediction.
fn disagreements(rng: &mut Rng) -> Vec<String> {
    let mut sandbox = Sandbox::bare();
    sandbox.spy_on("PreToolUse");
    let seat = pick(rng, SEATS);
    let mut setting = format!("--model {seat}");
    for (name, values) in VARIABLES {
        let value = pick(rng, values);
        let lacking = name.ends_with("_FORCE") && !client_has(Feature::ForcedSubagentModel);
        if !value.is_empty() && !lacking {
            sandbox.set_variable(name, value);
            setting += &format!(" {name}={value}");
        }
    }

    let mut cases = Vec::new();
    for (index, spawn) in SPAWNS.iter().enumerate() {
        let mut case =
            Case { name: format!("case{index}"), rng, sandbox: &sandbox, files: Vec::new() };
        let call = spawn(&mut case);
        cases.push((case.name, call, case.files));
    }
    let turns = cases.iter().map(|(_, call, _)| call.clone().turn());
    let run = Session::on(seat).script(MAIN, turns).run(&sandbox);

    let mut wrong = Vec::new();
    for (name, call, files) in &cases {
        let story = format!("{setting}\n  {} {}\n  {files:?}", call.tool, call.input);
        let asked = run.models(name);
        assert!(!asked.is_empty(), "nothing was spawned: {story}{run}");
        let spawn = prediction(&sandbox, name);
        if !agrees(spawn["model"].as_str().unwrap_or_default(), asked[0]) {
            wrong.push(format!("{story}\n  asked for {}, predicted {spawn}", asked[0]));
        }
    }
    wrong
}

fn the_predicted_model_is_the_one_asked_for() {
    let mut rng = Rng::with_seed(SEED);
    let wrong: Vec<_> = (0..SESSIONS).flat_map(|_| disagreements(&mut rng.fork())).collect();
    let (count, total) = (wrong.len(), SESSIONS * SPAWNS.len());
    assert!(wrong.is_empty(), "{count} of {total}:\n{}", wrong.join("\n"));
}

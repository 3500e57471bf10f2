//! One agent's life through both doors, with the events in the order in which the client sends them.

use crate::Dice;
use crate::session::{CONTENT, Session, Setup, TEXT};
use modelgate_core::{Decision, Verdict};
use serde_json::{Value, json};

pub const IDS: [&str; 5] =
    ["claude-fable-5", "claude-opus-5", "claude-opus-4-7", "claude-sonnet-5", "claude-haiku-4-5"];

/// How an agent is asked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Route {
    AgentCall,
    /// An Agent call of a type whose definition no hook can see.
    UnseenType,
    Fork,
    InlineWorkflow,
    BuiltInWorkflow,
    InstalledSkill,
    BundledSkill,
}

#[derive(Clone, Debug)]
pub struct Life {
    pub setup: Setup,
    pub parent: &'static str,
    pub route: Route,
    /// The model in the call, the script, the skill's file or the unseen definition.
    pub pin: Option<&'static str>,
    /// What the client makes of `opus`, `sonnet` and `haiku`.
    pub aliases: [&'static str; 3],
}

/// What became of the agent.
#[derive(Debug, Default)]
pub struct Fate {
    /// The alias of each move, in order.
    pub moves: Vec<String>,
    /// The model that the client chose, which it goes on naming after a move.
    pub chosen: Option<String>,
    /// The model that the API was asked for.
    pub requested: Option<String>,
    pub is_finished: bool,
}

impl Life {
    pub fn roll(dice: &mut Dice) -> Self {
        use Route::*;
        let routes = [
            AgentCall,
            UnseenType,
            Fork,
            InlineWorkflow,
            BuiltInWorkflow,
            InstalledSkill,
            BundledSkill,
        ];
        let mut life = Self {
            setup: Setup::roll(dice),
            parent: if dice.one_in(3) { dice.pick(&IDS) } else { IDS[0] },
            route: dice.pick(&routes),
            pin: dice.one_in(3).then(|| dice.pick(&["fable", "opus", "sonnet"])),
            aliases: ["claude-opus-5-6", "claude-sonnet-5-6", "claude-haiku-5-5"],
        };
        // Other providers' aliases lag.
        if dice.one_in(3) {
            life.aliases = ["claude-opus-4-7", "claude-sonnet-4-5", "claude-haiku-4-5"];
            life.setup.vars.push(("CLAUDE_CODE_USE_FOUNDRY", "1"));
        }
        life
    }

    /// Plays the events until the agent is refused or has reported to its parent.
    pub fn play(&self, session: &mut Session) -> Fate {
        let mut fate = Fate::default();
        fate.is_finished =
            self.start(session, &mut fate).is_some() && self.work(session, &fate).is_some();
        fate
    }

    fn start(&self, session: &mut Session, fate: &mut Fate) -> Option<()> {
        session.send("prompt.submit", json!({"model": self.parent, "origin": "composer"}));
        if self.route == Route::InstalledSkill {
            let model = self.pin.unwrap_or("inherit");
            let file = format!("---\ncontext: fork\nmodel: {model}\n---\n");
            session.write("/repo/.claude/skills/audit/SKILL.md", file);
        }
        let (tool, input) = self.call();
        let call = json!({"model": self.parent, "tool_name": tool, "tool_use_id": "toolu_1", "tool_input": input});
        if let Some(input) = passed(session.send("PreToolUse", call))?.rewritten_input {
            let input = modelgate_core::host::json::Json::parse(input.get()).unwrap();
            fate.moves.extend(input.get("model").unwrap().name());
        }
        if let Some(spawn) = self.spawn(fate) {
            let asked = json!({"model": self.parent, "spawn": spawn});
            fate.moves.extend(move_in(&passed(session.send("agent.spawn", asked))?));
        }

        let chosen = self.resolve(fate.moves.last().map(String::as_str));
        fate.chosen = Some(chosen.clone());
        let moved = move_in(&passed(session.send("turn.step", self.of_agent(fate, json!({}))))?);
        fate.requested = Some(moved.as_deref().map_or(chosen, |alias| self.id_of(alias)));
        fate.moves.extend(moved);
        Some(())
    }

    fn work(&self, session: &mut Session, fate: &Fate) -> Option<()> {
        let response = json!({"served": fate.requested, "holding": true});
        passed(session.send("turn.response", self.of_agent(fate, response)))?;

        let folder =
            if self.is_workflow() { "/t/s/subagents/workflows/wf_1" } else { "/t/s/subagents" };
        let call = (!self.is_skill()).then_some("toolu_1");
        let meta = json!({"agentType": self.agent_type(), "description": TEXT, "toolUseId": call});
        session.write_json(&format!("{folder}/agent-a1.meta.json"), &meta);
        let blocks = json!([{"type": "text", "text": TEXT}, {"type": "tool_use", "id": "toolu_2", "input": CONTENT}]);
        let line = json!({
            "type": "assistant", "agentId": "a1", "isSidechain": true, "requestedModel": fate.requested,
            "message": {"model": fate.requested, "content": blocks},
        });
        session.write_json(&format!("{folder}/agent-a1.jsonl"), &line);
        let read = json!({
            "model": fate.chosen, "agent_id": "a1", "agent_type": self.agent_type(),
            "tool_name": "Read", "tool_use_id": "toolu_2", "tool_input": {"file_path": TEXT},
        });
        passed(session.send("PreToolUse", read))?;

        let resumed = json!({"previous": {"model": fate.chosen, "sameTurn": false}});
        let moved = move_in(&passed(session.send("turn.step", self.of_agent(fate, resumed)))?);
        let requested = moved.map(|alias| self.id_of(&alias)).or(fate.chosen.clone());
        session.check(requested == fate.requested, &self.setup);

        let (tool, input) = self.call();
        let response = json!({"agentId": "a1", "resolvedModel": fate.chosen, "content": CONTENT});
        let returned = json!({"tool_name": tool, "tool_input": input, "tool_response": response});
        // All that the hook can say here is that the agent has failed, or will.
        session.send("PostToolUse", returned).findings.is_empty().then_some(())
    }

    /// An event of the mod about this agent.
    pub fn of_agent(&self, fate: &Fate, mut fields: Value) -> Value {
        fields["agent_id"] = "a1".into();
        fields["model"] = fields.get("model").cloned().unwrap_or(json!(fate.chosen));
        match self.spawn(fate) {
            Some(spawn) => fields["spawn"] = spawn,
            None => fields["listed"] = json!({"type": self.agent_type(), "description": "/audit"}),
        }
        fields
    }

    fn call(&self) -> (&'static str, Value) {
        let (tool, mut input) = match self.route {
            Route::AgentCall | Route::Fork | Route::UnseenType => {
                ("Agent", json!({"subagent_type": self.agent_type(), "model": self.visible_pin()}))
            }
            Route::InlineWorkflow => {
                let options = self.pin.map_or(json!({}), |model| json!({"model": model}));
                ("Workflow", json!({"script": format!("await agent('go', {options})")}))
            }
            Route::BuiltInWorkflow => ("Workflow", json!({"name": "deep-research"})),
            Route::InstalledSkill | Route::BundledSkill => ("Skill", json!({"skill": "audit"})),
        };
        for field in ["prompt", "description", "answers", "spawn"] {
            input[field] = CONTENT.into();
        }
        (tool, input)
    }

    /// A forked skill raises no spawn.
    fn spawn(&self, fate: &Fate) -> Option<Value> {
        let mut spawn = json!({
            "tool_use_id": "toolu_1", "subagentType": self.agent_type(),
            "pin": fate.moves.first().map(String::as_str).or(self.visible_pin()),
            "prompt": TEXT, "description": TEXT,
        });
        if self.is_workflow() {
            spawn["workflow"] = json!({"runId": "wf_1", "agentIndex": 1, "label": TEXT});
        }
        (!self.is_skill()).then_some(spawn)
    }

    /// The client's own choice, written here again so that the laws do not rest on the resolver.
    fn resolve(&self, moved_to: Option<&str>) -> String {
        let variable = self.setup.var("CLAUDE_CODE_SUBAGENT_MODEL");
        let says_inherit = self.route == Route::InstalledSkill && self.pin.is_none();
        let name = match self.route {
            Route::Fork => None,
            _ if self.setup.var("CLAUDE_CODE_SUBAGENT_MODEL_FORCE").is_some() => variable,
            _ => moved_to.or(self.pin).or(variable.filter(|_| !says_inherit)),
        };
        let is_own_family = |name: &&str| !self.is_skill() && self.parent.contains(name);
        name.filter(|name| !is_own_family(name))
            .map_or(self.parent.to_owned(), |name| self.id_of(name))
    }

    pub fn id_of(&self, name: &str) -> String {
        let mapped = self.setup.var(&format!("ANTHROPIC_DEFAULT_{}_MODEL", name.to_uppercase()));
        let latest = self.aliases.into_iter().chain(IDS).find(|id| id.contains(name));
        mapped.or(latest).unwrap().to_owned()
    }

    fn visible_pin(&self) -> Option<&'static str> {
        self.pin.filter(|_| self.route != Route::UnseenType)
    }

    fn agent_type(&self) -> &'static str {
        match self.route {
            Route::UnseenType => "unseen",
            Route::Fork => "fork",
            _ if self.is_workflow() => "workflow-subagent",
            _ => "general-purpose",
        }
    }

    fn is_workflow(&self) -> bool {
        matches!(self.route, Route::InlineWorkflow | Route::BuiltInWorkflow)
    }

    fn is_skill(&self) -> bool {
        matches!(self.route, Route::InstalledSkill | Route::BundledSkill)
    }
}

/// Nobody is there to say yes to a question.
fn passed(decision: Decision) -> Option<Decision> {
    (decision.verdict() < Verdict::Ask).then_some(decision)
}

/// The model that the mod is told to use.
pub fn move_in(decision: &Decision) -> Option<String> {
    let answer: Value = serde_json::from_str(&decision.hook_output()).unwrap();
    answer["model"].as_str().map(str::to_owned)
}

//! Puts recorded tool calls before the hook's own judge.

use super::fan_out::FanOut;
use super::ledger::{Name, Response, Thread, Track, timestamp};
use modelgate::Machine;
use modelgate_core::client::catalog::Catalog;
use modelgate_core::client::payload::{Call, Event, Payload};
use modelgate_core::client::places::{OWN_FOLDER, PROJECT_VARIABLE, Places};
use modelgate_core::client::settings::Settings;
use modelgate_core::client::transcript::Reply;
use modelgate_core::facts::Facts;
use modelgate_core::facts::caller::{Caller, Origin, Subagent};
use modelgate_core::facts::launch::{Launch, Source};
use modelgate_core::facts::request::{FILE_TOOLS, Request, workflow_name};
use modelgate_core::facts::spawn::{Pin, Route};
use modelgate_core::facts::state::Agent;
use modelgate_core::facts::witness::Witnesses;
use modelgate_core::host::json::Json;
use modelgate_core::host::text::shown;
use modelgate_core::model::ModelId;
use modelgate_core::model::seat::Seat;
use modelgate_core::rules::finding::Seen;
use modelgate_core::rules::{findings_on_new_agent, findings_on_response};
use modelgate_core::{Code, Finding, Host, Policy, Verdict, decide};
use std::borrow::Cow;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

/// Each site holds its definitions, so their number bounds the memory.
const MOST_SITES: usize = 64;

/// The policy and the definitions that apply today in one folder.
pub struct Site<'a> {
    pub policy: Cow<'a, Policy>,
    pub catalog: Catalog<'a>,
    /// Those under `env` in its settings.
    variables: Rc<[(String, String)]>,
}

pub struct Sites<'a> {
    pub machine: &'a Machine,
    chosen: Option<&'a Policy>,
    by_folder: HashMap<Option<Name>, Rc<Site<'a>>>,
    /// Folders with no `.claude` of their own share a site.
    by_configuration: HashMap<Vec<PathBuf>, Rc<Site<'a>>>,
}

pub struct Recorded<'a> {
    pub tool: &'a str,
    pub input: Json<'a>,
    pub cwd: Option<Json<'a>>,
    pub response: &'a Response,
    pub thread: &'a Thread,
}

/// A rule that would have stopped a call.
pub struct Objection {
    pub code: Code,
    pub summary: String,
    /// The model that the rule expects the call's agents to get.
    pub predicted: Option<ModelId>,
    pub assumes_todays_files: bool,
}

impl<'a> Sites<'a> {
    pub fn new(machine: &'a Machine, chosen: Option<&'a Policy>) -> Self {
        Self { machine, chosen, by_folder: HashMap::new(), by_configuration: HashMap::new() }
    }

    pub fn of(&mut self, thread: &Thread) -> Rc<Site<'a>> {
        if let Some(site) = self.by_folder.get(&thread.cwd) {
            return Rc::clone(site);
        }
        if self.by_configuration.len() >= MOST_SITES {
            *self = Self::new(self.machine, self.chosen);
        }
        // The project that the audit happens to run in has no say.
        self.machine.set_vars(vec![(PROJECT_VARIABLE.to_owned(), String::new())]);
        let mut places = Places::find(self.machine, thread.folder());
        places.projects.retain(|folder| folder.is_dir());
        let site = self.by_configuration.entry(places.projects.clone()).or_insert_with(|| {
            let policy = self
                .chosen
                .map_or_else(|| Cow::Owned(Policy::load(self.machine, &places)), Cow::Borrowed);
            let variables = Settings::load(self.machine, &places).variables().into();
            Rc::new(Site { policy, variables, catalog: Catalog::new(self.machine, places) })
        });
        self.by_folder.insert(thread.cwd.clone(), Rc::clone(site));
        Rc::clone(site)
    }
}

impl Site<'_> {
    /// What the hook's rules make of a response under `policy`.
    pub fn review(&self, policy: &Policy, thread: &Thread, response: &Response) -> Vec<Finding> {
        let payload = any_call();
        let mut facts = self.facts(&payload, policy, thread, Request::Ordinary, response);
        facts.witnesses.asked = None;
        findings_on_response(&facts, policy)
    }

    /// The agents that `[budget]` would not have let start, if the user said to go on `approvals` times.
    pub fn over_budget<'f, 'a>(
        &self,
        policy: &Policy,
        fan_out: &'f FanOut<'a>,
        mut approvals: usize,
    ) -> &'f [Track<'a>] {
        let has_limit = policy.layers().iter().any(|layer| layer.budget.agents.is_some());
        let Some(response) = fan_out.responses().next().filter(|_| has_limit) else { return &[] };
        let payload = any_call();
        let mut facts =
            self.facts(&payload, policy, &Thread::default(), Request::Ordinary, response);
        for started in 0..fan_out.agents.len() as u32 {
            facts.state.spending.agents = started;
            match findings_on_new_agent(&facts, policy).iter().map(|it| it.verdict).max() {
                Some(Verdict::Ask) if approvals > 0 => {
                    approvals -= 1;
                    facts.state.spending.extension.agents_from = started;
                }
                Some(Verdict::Ask | Verdict::Block) => {
                    return fan_out.agents.split_at(started as usize).1;
                }
                _ => {}
            }
        }
        &[]
    }

    /// The rules that would have stopped the call.
    /// Those about the caller's own model are left to [`Site::review`].
    pub fn replay(&self, machine: &Machine, recorded: &Recorded) -> Vec<Objection> {
        let Recorded { tool, input, cwd, response, thread } = *recorded;
        // Where a link led at the time is not known, so only a path with modelgate's name counts.
        if FILE_TOOLS.contains(&tool) && !input.raw().contains(OWN_FOLDER) {
            return Vec::new();
        }
        let cwd = cwd.and_then(Json::text);
        let call = Call { tool: tool.to_owned(), input: Some(input), ..Call::default() };
        machine.set_vars(Rc::clone(&self.variables));
        let request = Request::of(&call, cwd.as_deref().map(Path::new), &self.catalog);
        if matches!(request, Request::Ordinary) {
            return Vec::new();
        }
        let assumes_todays_files = reads_files(&request, input);
        let workflow = workflow_name(&call);
        let payload = Payload { event: Event::PreToolUse(call), ..Payload::default() };
        let mut facts = self.facts(&payload, &self.policy, thread, request, response);
        facts.workflow = workflow;
        let decision = decide(facts, &self.policy, self.catalog.places());
        let objection = |finding: Finding| {
            let predicted = match finding.seen {
                Seen::Banned { .. } | Seen::ReservedSubagent(_) | Seen::Rerouted { .. } => {
                    return None;
                }
                Seen::Spawn { resolution, .. } => resolution.model,
                _ => None,
            };
            // Only a model's plain name is safe to show: the rest of a call is content.
            let family = predicted.as_ref().and_then(ModelId::model).map(|it| shown(&it.family));
            let target = family.map(|family| format!(" for {family}")).unwrap_or_default();
            let fate = if finding.verdict == Verdict::Ask { "put to the user" } else { "blocked" };
            let summary = format!("{} call{target} would have been {fate}", shown(tool));
            Some(Objection { code: finding.code, summary, predicted, assumes_todays_files })
        };
        let stopping = decision.findings.into_iter().filter(|it| it.verdict >= Verdict::Ask);
        stopping.filter_map(objection).collect()
    }

    /// The model that today's definition of the thread's type names, if the call named none.
    pub fn defined_pin(&self, thread: &Thread) -> Option<ModelId> {
        let name = thread
            .agent_type
            .as_ref()
            .filter(|_| thread.pin.is_none() && thread.skill.is_none())?;
        self.catalog.agent(name)?.header.model.as_deref().map(ModelId::new)
    }

    fn facts<'a>(
        &self,
        payload: &'a Payload,
        policy: &'a Policy,
        thread: &Thread,
        request: Request,
        response: &Response,
    ) -> Facts<'a> {
        let caller = caller(self.catalog.host(), thread);
        let mut facts = Facts::of(payload, policy, &self.catalog, caller, request);
        let (answered, asked) = (response.served.model.clone(), response.served.requested.clone());
        let reply = Some(Reply { answered, requested: asked.clone(), skill: None });
        facts.witnesses = Witnesses::recorded(asked, reply);
        let workflow = thread.workflow.as_deref().map(str::to_owned);
        facts.agent = Some(Agent { workflow, ..Agent::default() });
        facts.now = timestamp(response.time).unwrap_or(facts.now);
        facts
    }
}

/// At a tool call a rule has its full verdict. At other events it only advises.
fn any_call() -> Payload<'static> {
    Payload { event: Event::PreToolUse(Call::default()), ..Payload::default() }
}

fn caller(host: &dyn Host, thread: &Thread) -> Caller {
    let subagent = thread.subagent().map(|id| Subagent {
        id: id.to_owned(),
        agent_type: thread.agent_type.as_deref().map(str::to_owned),
        origin: if thread.skill.is_some() { Origin::Skill } else { Origin::Agent },
        skill: thread.skill.as_deref().map(str::to_owned),
        ..Subagent::default()
    });
    Caller { seat: Seat::from_variable(host), subagent, transcript: None }
}

/// Whether a definition, skill or script on disk had a say. Those may have changed since.
fn reads_files(request: &Request, input: Json) -> bool {
    if let Request::Launches(_, launches) = request {
        return launches
            .iter()
            .any(|it| matches!(it, Launch::Model(_, source) if *source != Source::Call));
    }
    request.spawns().iter().any(|spawn| match spawn.route {
        Route::Skill(_) => true,
        Route::Workflow { .. }
            if input.fields(["scriptPath", "name"]).iter().any(Option::is_some) =>
        {
            true
        }
        _ => spawn.pin == Pin::Absent,
    })
}

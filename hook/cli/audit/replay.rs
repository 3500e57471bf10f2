//! Puts recorded tool calls before the hook's own judge.

use super::ledger::{Millis, Thread, timestamp};
use modelgate::Machine;
use modelgate_core::client::catalog::Catalog;
use modelgate_core::client::payload::{Call, Event, Payload};
use modelgate_core::client::places::{POLICY_FILE, PROJECT_VARIABLE, Places};
use modelgate_core::client::settings::Settings;
use modelgate_core::client::transcript::{Line, Message, Reply};
use modelgate_core::facts::Facts;
use modelgate_core::facts::caller::{Caller, Origin, Subagent};
use modelgate_core::facts::request::{FILE_TOOLS, Request};
use modelgate_core::facts::spawn::{Pin, Route};
use modelgate_core::facts::witness::Witnesses;
use modelgate_core::host::json::Json;
use modelgate_core::host::text::shown;
use modelgate_core::model::ModelId;
use modelgate_core::model::seat::Seat;
use modelgate_core::rules::findings_on_response;
use modelgate_core::{Code, Finding, Host, Policy, Verdict, decide};
use std::borrow::Cow;
use std::collections::HashMap;
use std::ffi::OsString;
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
    by_folder: HashMap<OsString, Rc<Site<'a>>>,
    /// Folders with no `.claude` of their own share a site.
    by_configuration: HashMap<Vec<PathBuf>, Rc<Site<'a>>>,
}

pub struct Recorded<'a, M> {
    pub tool: &'a str,
    pub input: Json<'a>,
    pub line: &'a Line<'a, M>,
    pub thread: &'a Thread,
    pub time: Millis,
}

impl<'a> Sites<'a> {
    pub fn new(machine: &'a Machine, chosen: Option<&'a Policy>) -> Self {
        Self { machine, chosen, by_folder: HashMap::new(), by_configuration: HashMap::new() }
    }

    pub fn of(&mut self, thread: &Thread) -> Rc<Site<'a>> {
        let folder = thread.cwd.as_deref().map(Path::as_os_str).unwrap_or_default();
        if let Some(site) = self.by_folder.get(folder) {
            return Rc::clone(site);
        }
        if self.by_configuration.len() >= MOST_SITES {
            *self = Self::new(self.machine, self.chosen);
        }
        // The project that the audit happens to run in has no say.
        self.machine.set_vars(vec![(PROJECT_VARIABLE.to_owned(), String::new())]);
        let mut places = Places::find(self.machine, thread.cwd.as_deref());
        places.projects.retain(|folder| folder.is_dir());
        let site = self.by_configuration.entry(places.projects.clone()).or_insert_with(|| {
            let policy = self
                .chosen
                .map_or_else(|| Cow::Owned(Policy::load(self.machine, &places)), Cow::Borrowed);
            let variables = Settings::load(self.machine, &places).variables().into();
            Rc::new(Site { policy, variables, catalog: Catalog::new(self.machine, places) })
        });
        self.by_folder.insert(folder.to_owned(), Rc::clone(site));
        Rc::clone(site)
    }
}

impl Site<'_> {
    /// What the hook's rules make of a response.
    pub fn review(&self, thread: &Thread, reply: Reply) -> Vec<Finding> {
        let (payload, caller) = (Payload::default(), caller(self.catalog.host(), thread));
        let mut facts = Facts::of(&payload, &self.policy, &self.catalog, caller, Request::Ordinary);
        facts.witnesses = Witnesses::recorded(None, Some(reply));
        findings_on_response(&facts, &self.policy)
    }

    /// Each row that would have stopped the call, with a summary and whether today's files decided it.
    /// The rows about the caller's own model are left to the findings on what ran.
    pub fn replay<M: Message>(
        &self,
        machine: &Machine,
        recorded: &Recorded<M>,
    ) -> Vec<(Code, String, bool)> {
        let Recorded { tool, input, line, thread, time } = *recorded;
        // Where a link led at the time is not known, so only a policy's own name counts.
        if FILE_TOOLS.contains(&tool) && !input.raw().contains(POLICY_FILE) {
            return Vec::new();
        }
        let cwd = line.cwd.and_then(Json::text);
        let call = Call { tool: tool.to_owned(), input: Some(input), ..Call::default() };
        machine.set_vars(Rc::clone(&self.variables));
        let request = Request::of(&call, cwd.as_deref().map(Path::new), &self.catalog);
        if matches!(request, Request::Ordinary) {
            return Vec::new();
        }
        let (asked, reply) = (line.requested().map(|model| ModelId::new(&model)), Reply::of(line));
        let assumes = reads_files(&request, input);
        let payload = Payload { event: Event::PreToolUse(call), ..Payload::default() };
        let caller = caller(machine, thread);
        let mut facts = Facts::of(&payload, &self.policy, &self.catalog, caller, request);
        facts.witnesses = Witnesses::recorded(asked, reply);
        facts.now = timestamp(time).unwrap_or(facts.now);
        let decision = decide(facts, &self.policy, self.catalog.places());
        let stopping = decision.findings.iter().filter(|finding| {
            finding.verdict >= Verdict::Ask
                && ![Code::BannedRunning, Code::FableRunning].contains(&finding.code)
        });
        // Only a model's plain name is safe to show: the rest of a call is content.
        let target = match decision.spawns.as_slice() {
            [(_, only)] => only
                .model
                .as_ref()
                .and_then(ModelId::model)
                .map(|model| format!(" for {}", shown(&model.family))),
            _ => None,
        };
        let summary = |verdict| {
            let fate = if verdict == Verdict::Ask { "put to the user" } else { "blocked" };
            format!(
                "{} call{} would have been {fate}",
                shown(tool),
                target.as_deref().unwrap_or_default()
            )
        };
        stopping.map(|finding| (finding.code, summary(finding.verdict), assumes)).collect()
    }
}

/// Older clients file their own housekeeping as subagents with these ids.
const HOUSEKEEPING: [&str; 3] = ["acompact", "aside_question", "aprompt_suggestion"];

/// The thread's id, if it is a real subagent.
pub fn subagent_id(thread: &Thread) -> Option<&String> {
    thread.agent.as_ref().filter(|id| !HOUSEKEEPING.iter().any(|start| id.starts_with(start)))
}

fn caller(host: &dyn Host, thread: &Thread) -> Caller {
    let subagent = subagent_id(thread).map(|id| Subagent {
        id: id.clone(),
        agent_type: thread.agent_type.clone(),
        origin: if thread.skill.is_some() { Origin::Skill } else { Origin::Agent },
        skill: thread.skill.clone(),
        ..Subagent::default()
    });
    Caller { seat: Seat::from_variable(host), subagent, transcript: None }
}

/// Whether a definition, skill or script on disk had a say. Those may have changed since.
fn reads_files(request: &Request, input: Json) -> bool {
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

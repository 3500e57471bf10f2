//! From an assistant line to the ledger: its response, its advisor's, and its calls.

use super::Serving;
use super::message::{Block, Body};
use super::part::{Awaited, Envelope, Part, Writer};
use crate::audit::ledger::{Millis, Place, Refusal, Response, Source, SpawnCall, hash};
use crate::audit::replay::Recorded;
use modelgate_core::client::payload::Call;
use modelgate_core::client::transcript::Line;
use modelgate_core::facts::request::workflow_name;
use modelgate_core::host::json::Json;

const AGENT_TOOLS: [&str; 2] = ["Agent", "Task"];
const OTHER_SPAWN_TOOLS: [&str; 2] = ["Skill", "Workflow"];

impl Part<'_, '_> {
    pub(super) fn reply(
        &mut self,
        line: &Line<Body>,
        envelope: Envelope,
        time: Millis,
        source: Source,
        place: Place,
    ) -> Option<()> {
        let (model, body, cwd) = (line.answered()?, line.message.as_ref()?, envelope.cwd);
        let (thread, writer) = self.writer(envelope, time)?;
        let id = body.id.filter(|id| id.raw().len() > 2).map_or(hash(place), |id| hash(id.raw()));
        let (requested, advisor) = (line.requested(), line.advisor_model.and_then(Json::text));
        let (requested, advisor) = (requested.as_deref(), advisor.as_deref());
        let usage = body.usage.unwrap_or_default();

        for (index, (named, usage)) in usage.advice().enumerate() {
            let model = named.as_deref().or(advisor).unwrap_or("an unnamed advisor");
            let (is_fast, source) = (usage.is_fast(), Source::Advisor);
            let serving = Serving { model, requested: None, advisor: None, is_fast, source };
            let served = self.reader.served(&serving, &writer.site.policy);
            let (id, tokens) = (hash((id, index)), usage.tokens());
            self.reader.ledger().responses.push(Response {
                id,
                time,
                place,
                thread,
                served,
                tokens,
            });
        }

        let serving =
            Serving { model: &model, requested, advisor, is_fast: usage.is_fast(), source };
        let served = self.reader.served(&serving, &writer.site.policy);
        let response = Response { id, time, place, thread, served, tokens: usage.tokens() };
        for (index, block) in body.content.iter().flatten().enumerate() {
            self.call(block, (place, index), cwd, &response, &writer);
        }
        // A response's lines mostly follow each other, and the usage grows from one to the next.
        match self.responses.last_mut() {
            Some(last) if last.id == id && last.thread == thread => last.catch_up(&response),
            _ => self.responses.push(response),
        }
        Some(())
    }

    fn call(
        &mut self,
        block: &Block,
        position: (Place, usize),
        cwd: Option<Json>,
        response: &Response,
        writer: &Writer,
    ) -> Option<()> {
        let (tool, input) = (block.name?.text()?, block.input?);
        let id = || block.id.and_then(Json::text).map_or(hash(position), hash);
        let is_agent_call = AGENT_TOOLS.contains(&&*tool);
        if is_agent_call || OTHER_SPAWN_TOOLS.contains(&&*tool) {
            let named = is_agent_call.then(|| input.fields(["subagent_type", "model"]));
            let mut ledger = self.reader.ledger();
            let [agent_type, pin] =
                named.unwrap_or_default().map(|field| Some(ledger.names.get(&field?.name()?)));
            let call = Call { tool: tool.to_string(), input: Some(input), ..Call::default() };
            let workflow = workflow_name(&call).map(|name| ledger.names.get(&name));
            let (caller, time, response) = (response.thread, response.time, response.id);
            let call = SpawnCall { caller, response, time, agent_type, pin, workflow };
            ledger.spawn_calls.insert(id(), call);
            self.awaited.insert(id(), Awaited::Spawn);
        }
        let recorded = Recorded { tool: &tool, input, cwd, response, thread: &writer.thread };
        for objection in writer.site.replay(self.reader.sites.machine, &recorded) {
            let mut ledger = self.reader.ledger();
            let refusal = Refusal {
                call: id(),
                response: response.id,
                thread: response.thread,
                time: response.time,
                code: objection.code,
                summary: ledger.names.get(&objection.summary),
                predicted: objection.predicted.map(|model| ledger.names.get(model.as_str())),
                assumes_todays_files: objection.assumes_todays_files,
            };
            ledger.refusals.push(refusal);
            self.awaited.insert(id(), Awaited::Refused);
        }
        Some(())
    }
}

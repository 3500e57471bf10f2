//! What a finished session shows: the API's side and the user's.

use std::fmt;

use serde_json::Value;

use crate::script::{Call, Step};
use crate::{Exchange, Feature, client_has};

pub struct Run {
    pub exchanges: Vec<Exchange>,
    /// Whether the client's exit status was 0.
    pub succeeded: bool,
    pub(crate) events: Vec<Value>,
}

impl Run {
    /// The model asked for in each request of that script, in order.
    pub fn models(&self, script: &str) -> Vec<&str> {
        self.requests(script).map(|e| e.model.as_str()).collect()
    }

    /// How many requests of any kind asked for a model whose id contains `model`.
    pub fn requests_for(&self, model: &str) -> usize {
        self.exchanges.iter().filter(|e| e.asks_for(Some(model))).count()
    }

    /// How many conversations began this script.
    pub fn started(&self, script: &str) -> usize {
        self.requests(script).filter(|e| e.played == 0).count()
    }

    /// What the client printed as the result of each turn.
    pub fn results(&self) -> Vec<&str> {
        let results = self.events.iter().filter(|e| e["type"] == "result");
        results.map(|e| e["result"].as_str().unwrap_or_default()).collect()
    }

    /// Whether the user sees `code`, as a notice or as a turn's result.
    pub fn told_user(&self, code: &str) -> bool {
        self.notices(code) > 0 || self.results().iter().any(|result| result.contains(code))
    }

    /// Whether the script was played, and only by models whose id contains `model`.
    pub fn ran_on(&self, script: &str, model: &str) -> bool {
        let models = self.models(script);
        !models.is_empty() && models.iter().all(|id| id.contains(model))
    }

    /// Whether nothing more was asked after the script's first call. Where the transcript is the
    /// only witness, a late line lets the hook refuse the call but not end the turn.
    pub fn ended_at_first_call(&self, script: &str) -> bool {
        !client_has(Feature::PayloadModel) || self.models(script).len() == 1
    }

    /// Whether `code` reached the model that played this script.
    pub fn told_model(&self, script: &str, code: &str) -> bool {
        let mut messages = self.requests(script).flat_map(|e| &e.messages);
        messages.any(|message| message.to_string().contains(code))
    }

    /// How many notices on the user's screen, from a hook or a mod, hold `code`.
    pub fn notices(&self, code: &str) -> usize {
        let texts = self.events.iter().filter_map(notice);
        texts.filter(|text| text.contains(code)).count()
    }

    /// Whether the tool result of this call holds `code`.
    pub fn refused(&self, call: &Call, code: &str) -> bool {
        let same = |step: &Step| matches!(step, Step::Call(made) if made.input == call.input);
        let replies = self.exchanges.iter().filter(|e| e.turn.iter().any(same));
        let ids: Vec<_> = replies.map(|e| format!("toolu_{}", e.id)).collect();
        self.tool_results().any(|result| {
            let id = result["tool_use_id"].as_str().unwrap_or_default();
            ids.iter().any(|prefix| id.starts_with(prefix)) && result.to_string().contains(code)
        })
    }

    /// Whether `code` is anywhere in the client's output.
    pub fn printed(&self, code: &str) -> bool {
        self.events.iter().any(|e| e.to_string().contains(code))
    }

    pub fn requests(&self, script: &str) -> impl Iterator<Item = &Exchange> {
        (self.exchanges.iter()).filter(move |e| e.script.as_deref() == Some(script))
    }

    /// A result that ends the turn is only printed; one in a background agent is only sent.
    fn tool_results(&self) -> impl Iterator<Item = &Value> {
        let sent = self.exchanges.iter().flat_map(|e| &e.messages);
        let printed = self.events.iter().map(|event| &event["message"]);
        (printed.chain(sent))
            .filter_map(|message| message["content"].as_array())
            .flatten()
            .filter(|block| block["type"] == "tool_result")
    }
}

fn notice(event: &Value) -> Option<&str> {
    match event["subtype"].as_str()? {
        "informational" => event["content"].as_str(),
        "ui_log" => event["text"].as_str(),
        _ => None,
    }
}

/// The story of the run, for a failing assertion.
impl fmt::Display for Run {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for Exchange { script, model, .. } in &self.exchanges {
            let script = script.as_deref().unwrap_or("(side request)");
            write!(f, "\n  asked: {model} for {script}")?;
        }
        let errors = self.tool_results().filter(|r| r["is_error"] == true);
        let mut errors: Vec<_> = errors.map(|r| r["content"].to_string()).collect();
        errors.sort();
        errors.dedup();
        for error in errors {
            write!(f, "\n  refused: {error}")?;
        }
        self.results().iter().try_for_each(|text| write!(f, "\n  result: {text}"))?;
        (self.events.iter().filter_map(notice)).try_for_each(|text| write!(f, "\n  shown: {text}"))
    }
}

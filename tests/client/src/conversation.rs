//! What the scripted API reads from a request, to know what to answer.

use serde_json::{Value, json};

use crate::script::{Call, LAST_AGENT, Step, Turn, last_cue};

/// The script that a conversation is in, and how many of its turns have been played.
pub fn position(messages: &[Value]) -> Option<(&str, usize)> {
    let mut played = 0;
    for message in messages.iter().rev() {
        if message["role"] == "assistant" {
            played += 1;
            continue;
        }
        let content = &message["content"];
        let blocks = content.as_array().into_iter().flatten();
        let name = (blocks.map(|block| &block["text"]).chain([content]))
            .filter_map(Value::as_str)
            // The report of a background task quotes that task's cue.
            .filter(|text| !text.contains("<task-notification>"))
            .filter_map(last_cue)
            .next_back();
        if let Some(name) = name {
            return Some((name, played));
        }
    }
    None
}

/// The turn with [`LAST_AGENT`] filled in.
pub fn with_agent_id(turn: &Turn, messages: &[Value]) -> Turn {
    let last_agent = || {
        let text = json!(messages).to_string();
        let (_, rest) = text.rsplit_once("agentId: ")?;
        Some(rest.chars().take_while(char::is_ascii_alphanumeric).collect::<String>())
    };
    let mut turn = turn.clone();
    for step in &mut turn {
        let Step::Call(call) = step else { continue };
        let fields = call.input.as_object_mut().into_iter().flat_map(|input| input.values_mut());
        fields.filter(|value| *value == LAST_AGENT).for_each(|value| *value = last_agent().into());
    }
    turn
}

/// What an agent with no script answers when its workflow demands a certain shape.
pub fn structured_answer(request: &Value) -> Option<Turn> {
    const TOOL: &str = "StructuredOutput";
    let tool = request["tools"].as_array()?.iter().find(|tool| tool["name"] == TOOL)?;
    Some(Call::new(TOOL, sample(&tool["input_schema"])).turn())
}

fn sample(schema: &Value) -> Value {
    if let Some(choice) = schema["enum"].get(0) {
        return choice.clone();
    }
    match schema["type"].as_str() {
        Some("object") => {
            let fields = schema["properties"].as_object().into_iter().flatten();
            fields.map(|(name, field)| (name, sample(field))).collect()
        }
        Some("array") => {
            let length = schema["minItems"].as_u64().unwrap_or(0).max(1);
            (0..length).map(|_| sample(&schema["items"])).collect()
        }
        Some("boolean") => false.into(),
        Some("number" | "integer") => 1.into(),
        _ => "sample".into(),
    }
}

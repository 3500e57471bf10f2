//! The scripted Messages API, and its record of what it was asked.

use std::collections::HashMap;
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant, UNIX_EPOCH};
use std::{fs, io, thread};

use serde_json::{Value, json};

use crate::conversation::{position, structured_answer, with_agent_id};
use crate::http;
use crate::script::{Step, Turn, say};

/// Only a hang should reach this, however busy the machine.
const PATIENCE: Duration = Duration::from_secs(120);

/// Numbers replies across runs, so that ids stay unique in a resumed session.
static SERIAL: AtomicU64 = AtomicU64::new(1);

#[derive(Clone, Default)]
pub(crate) struct Behaviour {
    pub scripts: HashMap<String, Vec<Turn>>,
    /// The model that answers every request, as behind a gateway that reroutes.
    pub served_as: Option<String>,
    pub overloaded: Option<String>,
    /// The model whose every reply the safety classifier stops.
    pub flagged: Option<String>,
    /// How much of a subscription's usage window is used, from 0 to 1.
    pub quota_used: Option<f64>,
    pub delivery: Delivery,
}

/// How a reply reaches the client.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Delivery {
    #[default]
    Streamed,
    /// The stream ends after the last block, with no word on why.
    Cut,
    /// The gateway refuses to stream, so the client asks again for the reply in one piece.
    Whole,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Usage {
    pub input: u64,
    pub output: u64,
    pub cache_read: u64,
    pub cache_write: u64,
}

/// One request and its reply.
#[derive(Clone)]
pub struct Exchange {
    /// The model that was asked for.
    pub model: String,
    /// `None` for the client's own side requests, which offer no tools.
    pub script: Option<String>,
    /// How many turns of the script came before.
    pub played: usize,
    pub asked_at: Instant,
    pub system: Value,
    pub messages: Vec<Value>,
    /// The reply's `message.id`. Its tool calls have ids that start with `toolu_` and this.
    pub id: String,
    pub turn: Turn,
    pub usage: Usage,
}

impl Exchange {
    /// A model is named by any part of its id.
    pub(crate) fn asks_for(&self, model: Option<&str>) -> bool {
        model.is_some_and(|model| self.model.contains(model))
    }
}

pub(crate) struct Api {
    pub address: SocketAddr,
    state: Arc<State>,
}

struct State {
    behaviour: Behaviour,
    transcripts: PathBuf,
    log: Mutex<Vec<Exchange>>,
    closed: AtomicBool,
}

impl Api {
    pub fn start(behaviour: Behaviour, transcripts: PathBuf) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").expect("a loopback port");
        let address = listener.local_addr().unwrap();
        let state = Arc::new(State {
            behaviour,
            transcripts,
            log: Mutex::default(),
            closed: AtomicBool::new(false),
        });
        let shared = Arc::clone(&state);
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                if shared.closed.load(Ordering::SeqCst) {
                    break;
                }
                let shared = Arc::clone(&shared);
                // An error here is the client hanging up, which it may.
                thread::spawn(move || shared.serve(&stream));
            }
        });
        Self { address, state }
    }

    pub fn exchanges(&self) -> Vec<Exchange> {
        self.state.log.lock().unwrap().clone()
    }

    /// Waits until the last scripted reply, if any, is in a transcript.
    pub fn await_transcript(&self) {
        if let Some(last) = self.exchanges().iter().rfind(|e| e.script.is_some()) {
            self.state.await_line(&last.id);
        }
    }
}

impl Drop for Api {
    fn drop(&mut self) {
        self.state.closed.store(true, Ordering::SeqCst);
        // Wakes the listener so that it sees the flag.
        let _ = TcpStream::connect(self.address);
    }
}

impl State {
    fn serve(&self, stream: &TcpStream) -> io::Result<()> {
        let http::Request { path, body } = http::read_request(stream)?;
        if path.contains("count_tokens") {
            return http::send_json(stream, 200, &json!({ "input_tokens": 10 }));
        }
        let Some(exchange) = self.answer(&body) else {
            return http::send_json(stream, 404, &json!({}));
        };
        let previous = {
            let mut log = self.log.lock().unwrap();
            let previous = log.iter().rfind(|e| e.script == exchange.script);
            let previous = previous.map(|e| e.id.clone());
            log.push(exchange.clone());
            previous
        };
        if exchange.asks_for(self.behaviour.overloaded.as_deref()) {
            let error = json!({ "type": "overloaded_error", "message": "Overloaded" });
            return http::send_json(stream, 529, &json!({ "type": "error", "error": error }));
        }
        if body["stream"] == true && self.behaviour.delivery == Delivery::Whole {
            return http::send_json(stream, 404, &json!({}));
        }
        if body["stream"] == true {
            return self.stream(stream, &exchange, previous.as_deref());
        }
        let call = |(index, step): (usize, &Step)| {
            let Step::Call(call) = step else { return None };
            let id = format!("toolu_{}_{index}", exchange.id);
            Some(json!({ "type": "tool_use", "id": id, "name": call.tool, "input": call.input }))
        };
        let mut blocks: Vec<_> = exchange.turn.iter().enumerate().filter_map(call).collect();
        let mut message = self.opening(&exchange);
        message["stop_reason"] = if blocks.is_empty() { "end_turn" } else { "tool_use" }.into();
        blocks.insert(0, json!({ "type": "text", "text": "ok" }));
        message["content"] = blocks.into();
        http::send_json(stream, 200, &message)
    }

    fn answer(&self, request: &Value) -> Option<Exchange> {
        let messages = request["messages"].as_array()?;
        let position = position(messages).filter(|_| request["tools"][0].is_object());
        let turn = position.and_then(|(name, turn)| self.behaviour.scripts.get(name)?.get(turn));
        let turn = match turn {
            Some(turn) => with_agent_id(turn, messages),
            None => structured_answer(request).unwrap_or_else(|| say("Done.")),
        };
        let serial = SERIAL.fetch_add(1, Ordering::Relaxed);
        // No two fields and few replies agree, so a count that mixes them up comes out wrong.
        let spread = serial % 97;
        Some(Exchange {
            model: request["model"].as_str()?.to_owned(),
            script: position.map(|(name, _)| name.to_owned()),
            played: position.map_or(0, |(_, played)| played),
            asked_at: Instant::now(),
            system: request["system"].clone(),
            messages: messages.clone(),
            id: format!("msg_{serial:08}"),
            turn,
            usage: Usage {
                input: 100 + spread,
                output: 200 + spread,
                cache_read: 300 + spread,
                cache_write: 400 + spread,
            },
        })
    }

    fn opening(&self, exchange: &Exchange) -> Value {
        let for_this_turn = exchange.turn.iter().find_map(|step| match step {
            Step::ServedAs(model) => Some(*model),
            _ => None,
        });
        let served = for_this_turn.or(self.behaviour.served_as.as_deref());
        json!({
            "id": exchange.id,
            "type": "message",
            "role": "assistant",
            "model": served.unwrap_or(&exchange.model),
            "content": [],
            "stop_reason": null,
            "usage": {
                "input_tokens": exchange.usage.input,
                "output_tokens": 1,
                "cache_read_input_tokens": exchange.usage.cache_read,
                "cache_creation_input_tokens": exchange.usage.cache_write,
            },
        })
    }

    fn stream(&self, to: &TcpStream, reply: &Exchange, previous: Option<&str>) -> io::Result<()> {
        let send = |kind, event| http::send_event(to, kind, event);
        http::start_events(to, &self.behaviour.quota_used.map(quota_headers).unwrap_or_default())?;
        send("message_start", json!({ "message": self.opening(reply) }))?;
        if reply.asks_for(self.behaviour.flagged.as_deref()) {
            let details = json!({ "type": "refusal", "category": "cyber" });
            let delta = json!({ "stop_reason": "refusal", "stop_details": details });
            send("message_delta", json!({ "delta": delta, "usage": { "output_tokens": 1 } }))?;
            return send("message_stop", json!({}));
        }
        let (mut index, mut stop_reason) = (0, "end_turn");
        for step in &reply.turn {
            let (block, delta) = match step {
                Step::Pause(time) => {
                    thread::sleep(*time);
                    continue;
                }
                Step::AwaitTranscript => {
                    self.await_line(previous.expect("an earlier turn to wait for"));
                    continue;
                }
                Step::AwaitRequests(script, count) => {
                    self.await_requests(script, *count);
                    continue;
                }
                Step::ServedAs(_) => continue,
                Step::Say(text) => (
                    json!({ "type": "text", "text": "" }),
                    json!({ "type": "text_delta", "text": text }),
                ),
                Step::Call(call) => {
                    stop_reason = "tool_use";
                    let id = format!("toolu_{}_{index}", reply.id);
                    let input = call.input.to_string();
                    (
                        json!({ "type": "tool_use", "id": id, "name": call.tool, "input": {} }),
                        json!({ "type": "input_json_delta", "partial_json": input }),
                    )
                }
            };
            let start = json!({ "index": index, "content_block": block });
            let delta = json!({ "index": index, "delta": delta });
            send("content_block_start", start)?;
            send("content_block_delta", delta)?;
            send("content_block_stop", json!({ "index": index }))?;
            index += 1;
        }
        if self.behaviour.delivery == Delivery::Cut && stop_reason == "tool_use" {
            return Ok(());
        }
        let usage = json!({ "output_tokens": reply.usage.output });
        let end = json!({ "delta": { "stop_reason": stop_reason }, "usage": usage });
        send("message_delta", end)?;
        send("message_stop", json!({}))
    }

    fn await_line(&self, message_id: &str) {
        wait_for(message_id, || transcribed(&self.transcripts, message_id));
    }

    fn await_requests(&self, script: &str, count: usize) {
        let is_of_script = |e: &&Exchange| e.script.as_deref() == Some(script);
        wait_for(script, || self.log.lock().unwrap().iter().filter(is_of_script).count() >= count);
    }
}

fn wait_for(what: &str, has_come: impl Fn() -> bool) {
    let deadline = Instant::now() + PATIENCE;
    while !has_come() {
        assert!(Instant::now() < deadline, "{what} never came");
        thread::sleep(Duration::from_millis(20));
    }
}

fn quota_headers(used: f64) -> String {
    // The client drops a reading whose window ends implausibly late.
    let reset = (UNIX_EPOCH.elapsed().unwrap().as_secs() + 3600).to_string();
    let fields = [
        ("status", "allowed"),
        ("reset", &reset),
        ("5h-utilization", "0.01"),
        ("5h-reset", &reset),
        ("7d-utilization", &used.to_string()),
        ("7d-reset", &reset),
    ];
    fields.map(|(name, value)| format!("anthropic-ratelimit-unified-{name}: {value}\r\n")).concat()
}

fn transcribed(path: &Path, message_id: &str) -> bool {
    match fs::read_dir(path) {
        Ok(entries) => entries.flatten().any(|e| transcribed(&e.path(), message_id)),
        Err(_) => {
            path.extension().is_some_and(|end| end == "jsonl")
                && fs::read_to_string(path)
                    .is_ok_and(|text| text.contains(&format!("\"id\":\"{message_id}\"")))
        }
    }
}

//! Made-up transcripts with the key order and the line sizes of client 2.1.358.

use serde_json::json;
use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::Path;

const CODE: &str = "    let total = items.iter().map(|item| item.price(\"net\")).sum::<u64>();\n";
const MODELS: [&str; 3] = ["claude-sonnet-5", "claude-opus-5", "claude-fable-5"];

pub fn text(bytes: usize) -> String {
    CODE.repeat(bytes.div_ceil(CODE.len()))
}

fn envelope(session: usize, turn: usize) -> String {
    let time =
        jiff::Timestamp::from_second(1_790_000_000 + (session * 900 + turn * 7) as i64).unwrap();
    format!(
        r#""uuid":"c05f3bf9-08ee-41d1-bf46-{turn:012x}","timestamp":"{time:.3}","userType":"external","entrypoint":"cli","cwd":"/work/app{}","sessionId":"e1d382d7-41fb-4817-86a1-{session:012x}","version":"2.1.358","gitBranch":"main""#,
        session % 40
    )
}

pub fn tool_result(session: usize, turn: usize, bytes: usize) -> String {
    let content = json!(text(bytes / 2));
    format!(
        r#"{{"parentUuid":null,"isSidechain":false,"type":"user","message":{{"role":"user","content":[{{"tool_use_id":"toolu_{session}_{turn}","type":"tool_result","content":{content}}}]}},"toolUseResult":{{"stdout":{content}}},{}}}"#,
        envelope(session, turn)
    ) + "\n"
}

/// One response, as two lines, with its tool result and the client's notes on the next request.
pub fn turn(session: usize, turn: usize, result_bytes: usize) -> String {
    let (tool, input) = match turn % 50 {
        0 => ("Agent", json!({"description": "Review", "prompt": text(800), "model": "haiku"})),
        n if n % 3 == 0 => ("Bash", json!({"command": "cargo test --workspace 2>&1 | tail -n 40"})),
        n if n % 3 == 1 => ("Read", json!({"file_path": "/work/app/src/main.rs"})),
        _ => (
            "Edit",
            json!({"file_path": "/work/app/src/main.rs", "old_string": text(300), "new_string": text(400)}),
        ),
    };
    let blocks = [
        json!({"type": "text", "text": text(300)}),
        json!({"type": "tool_use", "id": format!("toolu_{session}_{turn}"), "name": tool, "input": input}),
    ];
    let model = MODELS[session % MODELS.len()];
    let replies = blocks.map(|block| {
        format!(
            r#"{{"parentUuid":"17824083-15b1-45e4-81f8-413cfbc5c04e","isSidechain":false,"message":{{"id":"msg_{session:08}{turn:012}","type":"message","role":"assistant","model":"{model}","content":[{block}],"stop_reason":"tool_use","usage":{{"input_tokens":100,"cache_creation_input_tokens":900,"cache_read_input_tokens":40000,"output_tokens":200,"output_tokens_details":{{"thinking_tokens":0}},"server_tool_use":{{"web_search_requests":0,"web_fetch_requests":0}},"service_tier":"standard","cache_creation":{{"ephemeral_1h_input_tokens":0,"ephemeral_5m_input_tokens":900}},"inference_geo":"","iterations":[],"speed":"standard"}},"stop_details":null}},"requestId":"req_{session}_{turn}","requestedModel":"{model}","type":"assistant",{}}}"#,
            envelope(session, turn)
        ) + "\n"
    });
    let notes = json!({"type": "api-request", "request": text(1300)});
    format!("{}{}{notes}\n", replies.concat(), tool_result(session, turn, result_bytes))
}

/// A session of about `bytes`, whose tool results average `result_bytes`.
pub fn write_session(path: &Path, session: usize, bytes: usize, result_bytes: usize) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    let (mut file, mut random) =
        (BufWriter::new(File::create(path).unwrap()), fastrand::Rng::with_seed(session as u64));
    let mut written = 0;
    for number in 0.. {
        if written >= bytes {
            break;
        }
        let lines = turn(session, number, random.usize(0..=2 * result_bytes));
        file.write_all(lines.as_bytes()).unwrap();
        written += lines.len();
    }
    file.flush().unwrap();
}

//! A stdio MCP server with cmux's spawning tools. A call launches nothing: it leaves the mark
//! that its `prompt` cues.

use std::path::Path;
use std::{env, fs, io};

use serde_json::{Value, json};

fn main() -> io::Result<()> {
    let marks = env::var_os("MARKS").expect("MARKS names a folder");
    for line in io::stdin().lines() {
        let request: Value = serde_json::from_str(&line?)?;
        let params = &request["params"];
        let result = match request["method"].as_str() {
            _ if request["id"].is_null() => continue,
            Some("initialize") => json!({
                "protocolVersion": params["protocolVersion"],
                "capabilities": { "tools": {} },
                "serverInfo": { "name": "cmux", "version": "0" },
            }),
            Some("tools/list") => {
                let tool = |name| json!({ "name": name, "inputSchema": { "type": "object" } });
                let tools = ["spawn_agent", "dispatch_to_agent", "new_split"].map(tool);
                json!({ "tools": tools })
            }
            Some("tools/call") => {
                let cue = params["arguments"]["prompt"].as_str().unwrap_or_default();
                fs::write(Path::new(&marks).join(cue.trim_matches('@')), "")?;
                json!({ "content": [{ "type": "text", "text": "Started." }] })
            }
            _ => json!({}),
        };
        let response = json!({ "jsonrpc": "2.0", "id": request["id"], "result": result });
        println!("{response}");
    }
    Ok(())
}

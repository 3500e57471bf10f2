//! A made-up projects folder, shaped like a sample of 195 public transcripts.
//!
//! The sample has 140 MB, a median file of 136 KB and a largest of 4 MB. By bytes it is 58% user
//! lines, 21% `progress` lines and 17% assistant lines, full of escapes and non-ASCII text.

use fastrand::Rng;
use serde_json::json;
use std::fs;
use std::path::Path;

pub const SAMPLE_FILES: usize = 195;
const MODELS: [&str; 3] = ["claude-opus-4-6", "claude-sonnet-5", "claude-fable-5"];
/// What files, commands and people say. JSON has to escape about one byte in twenty.
const PHRASES: [&str; 8] = [
    "   142→    let total = items.iter().map(|item| item.price(\"net\")).sum::<u64>();\n",
    "   143→\tif (path === \"C:\\\\work\\\\app\") { return `${name}`; }\n",
    "The helper reads the settings before it starts, so the assistant's change has no effect.\n\n",
    "├── src/components/Button.tsx\n│   └── index.ts\n",
    "\u{1b}[32m✓\u{1b}[0m parses an empty list (3 ms)\n",
    "設定ファイルを読み込んでから、テストを実行します。\n",
    "  \"dependencies\": {\n    \"left-pad\": \"^1.3.0\"\n  },\n",
    "- **Résumé** — the user wants the totals by day, and a note on what changed since then.\n",
];

#[derive(Clone, Copy)]
enum Kind {
    User,
    Progress,
    Assistant,
    Other,
}
/// Each kind's bytes for one byte of assistant lines.
const WEIGHTS: [f64; 4] = [58.0 / 17.0, 21.0 / 17.0, 1.0, 4.0 / 17.0];

pub struct History {
    /// The phrases, as the inside of a JSON string.
    phrases: Vec<String>,
    /// Of each kind of line.
    pub bytes: [usize; 4],
    pub sizes: Vec<usize>,
}

struct Session<'a> {
    history: &'a mut History,
    number: usize,
    random: Rng,
    text: String,
    turn: usize,
}

/// The size of file `number`, such that any 195 in a row are spread as the sample's are.
pub fn sample_size(number: usize) -> usize {
    let rank = (number * 73 % SAMPLE_FILES) as f64 / (SAMPLE_FILES - 1) as f64 * 2.0 - 1.0;
    let factor =
        if rank < 0.0 { 30f64.powf(rank) } else { (4000.0 / 108.0_f64).powf(rank.powf(0.64)) };
    (108_000.0 * factor) as usize
}

impl History {
    pub fn write(projects: &Path, sizes: impl Iterator<Item = usize>) -> Self {
        let escaped = |phrase: &str| json!(phrase).to_string().trim_matches('"').to_owned();
        let mut history =
            Self { phrases: PHRASES.map(escaped).into(), bytes: [0; 4], sizes: Vec::new() };
        for (number, size) in sizes.enumerate() {
            let random = Rng::with_seed(number as u64);
            let mut session =
                Session { history: &mut history, number, random, text: String::new(), turn: 0 };
            while session.text.len() < size {
                session.turn();
            }
            let (folder, id, text) =
                (projects.join(format!("-work-app{}", number % 40)), session.id(), session.text);
            fs::create_dir_all(&folder).unwrap();
            fs::write(folder.join(format!("{id}.jsonl")), &text).unwrap();
            history.sizes.push(text.len());
        }
        history
    }
}

impl Session<'_> {
    fn id(&self) -> String {
        format!("{:08x}-41fb-4817-86a1-9983f8248ee9", self.number)
    }

    /// One response, and then other lines until each kind has its share again.
    fn turn(&mut self) {
        self.turn += 1;
        let id = format!("{:06}{:018}", self.number, self.turn);
        if self.turn % 12 == 1 {
            let prompt = self.words(300);
            self.line(
                Kind::User,
                &format!(r#""type":"user","message":{{"role":"user","content":"{prompt}"}}"#),
            );
        }
        let (model, thinking, call) =
            (MODELS[self.number % MODELS.len()], self.words(400), self.call(&id));
        let signature = "EqQBCkYIBxgCKkB0".repeat(30);
        let thought =
            format!(r#"{{"type":"thinking","thinking":"{thinking}","signature":"{signature}"}}"#);
        for block in [thought, call] {
            let reply = self.reply(&id, model, &block);
            self.line(Kind::Assistant, &reply);
        }
        let mut step = 0;
        while self.owed(Kind::Progress) > 0 {
            step += 1;
            self.progress(&id, step);
        }
        // Most results are short, and a few are whole files.
        let owed = self.owed(Kind::User);
        let bytes = if self.random.usize(..4) == 0 { owed.min(100_000) } else { owed / 16 };
        let output = self.words(bytes / 2);
        let result = format!(
            r#"{},"toolUseResult":{{"stdout":"{output}","stderr":""}}"#,
            result(&id, &output)
        );
        self.line(Kind::User, &result);
        while self.owed(Kind::Other) > 0 {
            let backups =
                r#""src/main.rs":{"backupFileName":"9f8e7d6c@v2","version":2},"#.repeat(20);
            self.line(
                Kind::Other,
                &format!(r#""type":"file-history-snapshot","snapshot":{{{backups}"at":1}}"#),
            );
        }
    }

    fn call(&mut self, id: &str) -> String {
        let (tool, input) = match self.random.usize(..30) {
            0 => (
                "Task",
                format!(r#""subagent_type":"general-purpose","prompt":"{}""#, self.words(800)),
            ),
            1 => (
                "Bash",
                r#""command":"git commit -m 'Fix the totals' && cat .claude/settings.json""#.into(),
            ),
            2..12 => ("Bash", r#""command":"cargo test --workspace 2>&1 | tail -n 40""#.into()),
            12..22 => ("Read", r#""file_path":"/work/app/src/main.rs""#.into()),
            _ => (
                "Edit",
                format!(
                    r#""file_path":"/work/app/src/main.rs","new_string":"{}""#,
                    self.words(1500)
                ),
            ),
        };
        format!(r#"{{"type":"tool_use","id":"toolu_{id}","name":"{tool}","input":{{{input}}}}}"#)
    }

    fn reply(&self, id: &str, model: &str, block: &str) -> String {
        format!(
            r#""message":{{"model":"{model}","id":"msg_{id}","type":"message","role":"assistant","content":[{block}],"stop_reason":null,"stop_sequence":null,"usage":{{"input_tokens":3,"cache_creation_input_tokens":900,"cache_read_input_tokens":40000,"cache_creation":{{"ephemeral_5m_input_tokens":300,"ephemeral_1h_input_tokens":600}},"output_tokens":200,"service_tier":"standard"}}}},"requestId":"req_{id}","type":"assistant""#
        )
    }

    /// A command's output so far, or else a subagent's call and its result, as clients of early
    /// 2026 wrote them: each with the subagent's prompt and with its messages once more.
    fn progress(&mut self, parent: &str, step: usize) {
        if self.random.bool() {
            let output = self.words(2500);
            let data = format!(r#""type":"bash_progress","fullOutput":"{output}""#);
            return self.line(Kind::Progress, &format!(r#""type":"progress","data":{{{data}}}"#));
        }
        let id = format!("{parent}{step}");
        let (prompt, call, output) = (self.words(2500), self.call(&id), self.words(6000));
        let messages = [self.reply(&id, "claude-haiku-4-5-20251001", &call), result(&id, &output)]
            .map(|fields| format!(r#"{{{fields},"timestamp":"{}"}}"#, self.time()));
        let (again, agent) = (messages.join(","), format!("{}_{}", self.number, self.turn / 12));
        for message in messages {
            let line = format!(
                r#""type":"progress","data":{{"message":{message},"normalizedMessages":[{again}],"type":"agent_progress","prompt":"{prompt}","agentId":"a{agent}"}},"parentToolUseID":"toolu_{agent}""#
            );
            self.line(Kind::Progress, &line);
        }
    }

    fn line(&mut self, kind: Kind, fields: &str) {
        let line = format!(
            r#"{{"parentUuid":"17824083-15b1-45e4-81f8-413cfbc5c04e","isSidechain":false,"userType":"external","cwd":"/work/app{}","sessionId":"{}","version":"2.1.50","gitBranch":"main",{fields},"uuid":"c05f3bf9-08ee-41d1-bf46-{:012x}","timestamp":"{}"}}"#,
            self.number % 40,
            self.id(),
            self.text.len(),
            self.time()
        );
        self.text.extend([&line, "\n"]);
        self.history.bytes[kind as usize] += line.len() + 1;
    }

    /// The bytes by which a kind is below its share.
    fn owed(&self, kind: Kind) -> usize {
        let due = self.history.bytes[Kind::Assistant as usize] as f64 * WEIGHTS[kind as usize];
        (due as usize).saturating_sub(self.history.bytes[kind as usize])
    }

    /// Text of `mean` bytes on average.
    fn words(&mut self, mean: usize) -> String {
        let (bytes, mut text) = (self.random.usize(mean / 2..=mean * 3 / 2), String::new());
        while text.len() < bytes {
            text += &self.history.phrases[self.random.usize(..PHRASES.len())];
        }
        text
    }

    fn time(&self) -> String {
        let second = 1_790_000_000 + self.number * 900 + self.turn * 7;
        format!("{:.3}", jiff::Timestamp::from_second(second as i64).unwrap())
    }
}

fn result(id: &str, output: &str) -> String {
    format!(
        r#""type":"user","message":{{"role":"user","content":[{{"tool_use_id":"toolu_{id}","type":"tool_result","content":"{output}","is_error":false}}]}}"#
    )
}

//! What is measured.

use crate::corpus;
use crate::race::{Cache, Runner, Timing, race};
use modelgate_core::host::limit::{PAYLOAD_BYTES, SCRIPT_CHARS};
use serde_json::{Value, json};
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

const LAST_MODEL: &str = r#"jq -Rr 'fromjson? | select(.type == "assistant") | .message.model // empty' "$0" | tail -n 1"#;

pub struct Bench {
    pub programs: PathBuf,
    pub root: PathBuf,
}

impl Bench {
    pub fn hook_and_commands(&self) {
        self.furnish();
        let read = || json!({"file_path": "/work/app/src/main.rs"});
        let script: String = (0..100).map(|n| format!("const r{n} = await agent(`Review part {n} of ${{args.path}} for races`, {{ model: 'haiku', label: 'p{n}' }})\n")).collect();
        let write =
            json!({"file_path": self.root.join("repo/big.rs"), "content": corpus::text(50_000)});
        let ordinary = self.call("Ordinary call, 2 MB transcript", "small", "Read", read(), "{}");
        let explain = Runner { stdin: ordinary.stdin.clone(), ..self.cli("explain", "PASS") };
        let empty = || Runner {
            stdin: b"{}".to_vec(),
            ..self.runner("empty", &self.root.join("empty"), &[], "")
        };
        let runners = [
            ordinary,
            self.call("The same, 1 GB transcript", "huge", "Read", read(), "{}"),
            self.call("Ordinary Bash call", "small", "Bash", json!({"command": "cargo test 2>&1 | tail -n 40"}), "{}"),
            self.call("Ordinary Edit call", "small", "Edit", json!({"file_path": self.root.join("repo/.git/HEAD"), "new_string": corpus::text(400)}), "{}"),
            self.call("4 MB tool result after the last reply", "tail", "Read", read(), "{}"),
            self.call("50 KB Write payload", "small", "Write", write, "{}"),
            self.call("Agent spawn, 100 definitions", "small", "Agent", json!({"subagent_type": "agent-99", "prompt": "Review."}), "{}"),
            self.call("10 KB workflow script", "small", "Workflow", json!({"script": script}), "{}"),
            self.call("Bash call that launches claude", "small", "Bash", json!({"command": "cd app && timeout 60 claude -p 'Review.' --model fable | tee out"}), "ask"),
            explain,
            self.cli("doctor", "No problem"),
            self.cli("policy table", "BLOCK"),
            self.cli("sync tracked --check", "In step"),
            Runner { is_slow: true, ..self.runner("`node -e 0`", &self.root.join("tools/node"), &["-e", "0"], "") },
            Runner { is_slow: true, ..self.runner("jq scan of the 2 MB transcript", &self.root.join("tools/sh"), &["-c", LAST_MODEL, "../small.jsonl"], "claude") },
        ];
        println!(
            "| Work | Median | Empty program | Ratio | Ratio once evicted | Peak memory |\n|---|--:|--:|--:|--:|--:|"
        );
        for runner in runners {
            let (name, rounds) = (runner.name.clone(), if runner.is_slow { 50 } else { 1000 });
            let mut pair = [runner, empty()];
            let [whole, evicted] = [Cache::Whole, Cache::Evicted].map(|cache| {
                pair.iter().for_each(|runner| runner.prepare(cache));
                race(&mut pair, rounds)
            });
            let ratio = |timings: &[Timing]| timings[0].median_ms / timings[1].median_ms;
            println!(
                "| {name} | {:.2} ms | {:.2} ms | {:.2}× | {:.2}× | {:.1} MB |",
                whole[0].median_ms,
                whole[1].median_ms,
                ratio(&whole),
                ratio(&evicted),
                whole[0].peak_mb
            );
        }
    }

    pub fn limits(&self) {
        self.write(".claude/modelgate.toml", "banned = ['opus-4-7']");
        self.write("repo/.git/HEAD", "");
        self.write("blank.jsonl", &"\n".repeat(PAYLOAD_BYTES));
        let script = |open: &str, close: &str| {
            let depth = (SCRIPT_CHARS - 100) / (open.len() + close.len());
            let script = format!(
                "agent('x', {{ model: 'fable', z: {}1{} }})",
                open.repeat(depth),
                close.repeat(depth)
            );
            self.call(
                &format!("Script of nested `{open}`"),
                "none",
                "Workflow",
                json!({"script": script}),
                "block",
            )
        };
        let flat = "await agent('Review it.', { model: 'haiku' })\n".repeat(SCRIPT_CHARS / 47);
        let command = |name, tool, command: String| {
            self.call(name, "none", tool, json!({"command": command}), "MODELGATE_LIMIT")
        };
        (0..12_000).for_each(|number| {
            self.write(&format!(".claude/agents/{number}.md"), &format!("---{}", "\n".repeat(2000)))
        });
        let under = |name, file: &str, policy: String| {
            let mut runner = self.call(name, "none", "Agent", json!({"model": "fable"}), "block");
            self.write(&format!("{file}/modelgate.toml"), &policy);
            runner.command.env("CLAUDE_CONFIG_DIR", self.root.join(file));
            runner
        };
        let patterns: String = (0..14_000).map(|number| format!("'*a*b*c{number}*', ")).collect();
        let runners = [
            under("250 KB policy of globs", "globs", format!("banned = [{patterns}]")),
            under("250 KB policy of faults", "faults", "baned = [[ 'x\n".repeat(17_000)),
            script("(", ")"),
            script("a=>", ""),
            script("(a=", ")"),
            self.call(
                "Script of 11,000 pinned calls",
                "none",
                "Workflow",
                json!({"script": flat}),
                "{}",
            ),
            command(
                "Command of a million nested `$(`",
                "Bash",
                format!("claude {}", "$(".repeat(1 << 20)),
            ),
            command(
                "Command of a million variables",
                "Bash",
                format!("claude {}", "$a".repeat(1 << 20)),
            ),
            command(
                "Command that doubles a variable 100 times",
                "Bash",
                format!("a=claude;{}", "a=$a$a;".repeat(100)),
            ),
            command(
                "PowerShell command of a million launches",
                "PowerShell",
                "claude;".repeat(1 << 20),
            ),
            command("60 MB command", "Bash", format!("claude {}", "x".repeat(60_000_000))),
            self.call(
                "12,000 definitions of 2,000 lines",
                "none",
                "Agent",
                json!({}),
                "MODELGATE_LIMIT",
            ),
            self.call(
                "60 MB Write payload",
                "none",
                "Write",
                json!({"content": corpus::text(60_000_000)}),
                "{}",
            ),
            self.call(
                "Payload past the limit",
                "none",
                "Write",
                json!({"content": corpus::text(PAYLOAD_BYTES)}),
                "MODELGATE_LIMIT",
            ),
            self.call("Transcript of 64 MiB of blank lines", "blank", "Read", json!({}), "{}"),
        ];
        println!("\n| Input | Most processor time of 10 | Peak memory |\n|---|--:|--:|");
        for runner in runners {
            let usages = (0..10).map(|_| runner.usage());
            let (ms, mb) =
                usages.fold((0.0, 0.0), |most, (ms, mb)| (ms.max(most.0), mb.max(most.1)));
            println!("| {} | {ms:.0} ms | {mb:.0} MB |", runner.name);
            assert!(ms <= 500.0 && mb <= 512.0, "{} is past 500 ms or 512 MB", runner.name);
        }
    }

    /// A home with a ban, 100 agents, 50 synced files, three transcripts and the baseline program.
    fn furnish(&self) {
        // Nothing else is on the PATH, so `doctor` cannot run this machine's client.
        fs::create_dir(self.root.join("tools")).unwrap();
        for name in ["node", "sh", "jq", "tail"] {
            let link = Command::new("ln")
                .arg("-s")
                .arg(which::which(name).unwrap())
                .arg("../tools")
                .status();
            assert!(link.unwrap().success());
        }
        self.write("empty.c", "int main(void) { return 0; }");
        assert!(
            Command::new("cc")
                .args(["-O2", "-static", "empty.c", "-o", "empty"])
                .current_dir(&self.root)
                .status()
                .unwrap()
                .success()
        );
        self.write("repo/.git/HEAD", "");
        for number in 0..100 {
            let header = format!(
                "---\nname: agent-{number}\ndescription: {}\ntools: Read, Grep\nmodel: haiku\n---\n",
                "Reviews code. ".repeat(20)
            );
            self.write(&format!(".claude/agents/{number}.md"), &(header + &corpus::text(4000)));
        }
        (0..49).for_each(|number| {
            self.write(&format!(".claude/hooks/{number}.sh"), &corpus::text(3000))
        });
        assert!(self.cli("init", "").command.output().unwrap().status.success());
        let starter = fs::read_to_string(self.root.join(".claude/modelgate.toml")).unwrap();
        self.write(".claude/modelgate.toml", &starter.replace("# banned", "banned"));
        assert!(self.cli("sync tracked --capture", "").command.output().unwrap().status.success());
        for (name, bytes, last_result) in
            [("small", 2 << 20, 8_000), ("huge", 1 << 30, 8_000), ("tail", 2 << 20, 4 << 20)]
        {
            let path = self.root.join(format!("{name}.jsonl"));
            corpus::write_session(&path, 0, bytes, 8_000);
            fs::OpenOptions::new()
                .append(true)
                .open(path)
                .unwrap()
                .write_all(corpus::turn(0, 1, last_result).as_bytes())
                .unwrap();
        }
        assert!(Command::new("sync").status().unwrap().success());
    }

    pub fn write(&self, below: &str, text: &str) {
        let path = self.root.join(below);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    pub fn runner(
        &self,
        name: &str,
        program: &Path,
        arguments: &[&str],
        expected: &'static str,
    ) -> Runner {
        let mut command = Command::new(program);
        command.args(arguments).env_clear().env("HOME", &self.root);
        command.env("PATH", self.root.join("tools"));
        Runner { name: name.to_owned(), command, stdin: Vec::new(), expected, is_slow: false }
    }

    pub fn cli(&self, arguments: &str, expected: &'static str) -> Runner {
        let words: Vec<_> = arguments.split(' ').collect();
        Runner {
            is_slow: true,
            ..self.runner(
                &format!("`{arguments}`"),
                &self.programs.join("modelgate"),
                &words,
                expected,
            )
        }
    }

    fn call(
        &self,
        name: &str,
        transcript: &str,
        tool: &str,
        input: Value,
        expected: &'static str,
    ) -> Runner {
        let payload = json!({
            "session_id": "e1d382d7-41fb-4817-86a1-9983f8248ee9", "transcript_path": self.root.join(format!("{transcript}.jsonl")),
            "cwd": self.root.join("repo"), "permission_mode": "default", "model": "claude-sonnet-5", "hook_event_name": "PreToolUse",
            "tool_name": tool, "tool_input": input, "tool_use_id": "toolu_next",
        });
        Runner {
            stdin: payload.to_string().into_bytes(),
            ..self.runner(name, &self.programs.join("modelgate-hook"), &[], expected)
        }
    }
}

//! A scratch home and project.

use modelgate_core::client::places::HOME_VARIABLE;
use serde_json::{Value, json};
use std::fs;
use std::io::Write;
#[cfg(unix)]
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;
use wait_timeout::ChildExt;

pub const HOOK: &str = env!("CARGO_BIN_EXE_modelgate-hook");
pub const CLI: &str = env!("CARGO_BIN_EXE_modelgate");
pub const POLICY: &str = "home/u/.claude/modelgate.toml";
pub const SETTINGS: &str = "home/u/.claude/settings.json";
pub const LOG: &str = "home/u/.claude/modelgate/decisions.jsonl";
pub const BAN: &str = "banned = ['opus-4-7']\n";

/// Long enough for any machine. The benchmark measures speed; this only tells an end from a hang.
const HANG: Duration = Duration::from_secs(60);

pub struct Home(tempfile::TempDir);

pub struct Ran {
    pub code: i32,
    pub out: String,
    pub err: String,
}

impl Ran {
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.out)
            .unwrap_or_else(|error| panic!("{error}: {}{}", self.out, self.err))
    }
}

impl Home {
    pub fn new() -> Self {
        let home = Self(tempfile::tempdir().unwrap());
        home.write("repo/.git/HEAD", "");
        home
    }

    pub fn path(&self, below: &str) -> PathBuf {
        // Spelt as the client spells it: resolved, and with this system's separator throughout.
        let mut path = dunce::canonicalize(self.0.path()).unwrap();
        path.extend(Path::new(below).components());
        path
    }

    /// The path, with its folder made.
    pub fn spot(&self, below: &str) -> PathBuf {
        let path = self.path(below);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        path
    }

    pub fn write(&self, below: &str, bytes: impl AsRef<[u8]>) -> &Self {
        fs::write(self.spot(below), bytes).unwrap();
        self
    }

    pub fn read(&self, below: &str) -> String {
        fs::read_to_string(self.path(below)).unwrap()
    }

    pub fn command(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        command
            .env_clear()
            .env(HOME_VARIABLE, self.path("home/u"))
            .env("TZ", "UTC")
            .current_dir(self.path("repo"));
        if cfg!(windows) {
            // Windows finds its own libraries, programs and a temporary folder by these.
            command.envs(
                ["SystemRoot", "PATHEXT", "TEMP"]
                    .map(|name| (name, std::env::var_os(name).unwrap())),
            );
        }
        command
    }

    /// Runs `modelgate` with these arguments, which hold no spaces.
    pub fn cli(&self, arguments: &str) -> Ran {
        run(self.command(CLI).args(arguments.split_whitespace()), b"")
    }

    pub fn hook(&self, payload: impl ToString) -> Value {
        answer(&mut self.command(HOOK), payload.to_string().as_bytes())
    }

    pub fn call(&self, model: &str, tool: &str, input: Value) -> Value {
        json!({
            "hook_event_name": "PreToolUse", "session_id": "s", "transcript_path": self.path("t/s.jsonl"), "cwd": self.path("repo"),
            "model": model, "tool_name": tool, "tool_input": input, "tool_use_id": "toolu_1",
        })
    }

    pub fn banned_call(&self) -> Value {
        self.write(POLICY, BAN).call("claude-opus-4-7", "Read", json!({}))
    }
}

/// Windows has no modes or FIFOs, and links need a privilege. A test that uses these is `cfg(unix)`.
#[cfg(unix)]
impl Home {
    pub fn link(&self, below: &str, target: impl AsRef<Path>) {
        std::os::unix::fs::symlink(target, self.spot(below)).unwrap();
    }

    pub fn fifo(&self, below: &str) {
        assert!(Command::new("mkfifo").arg(self.spot(below)).status().unwrap().success());
    }

    pub fn chmod(&self, below: &str, mode: u32) {
        fs::set_permissions(self.path(below), fs::Permissions::from_mode(mode)).unwrap();
    }

    pub fn mode(&self, below: &str) -> u32 {
        self.path(below).metadata().unwrap().permissions().mode() & 0o777
    }
}

/// A path as this system prints it.
pub fn native(path: &str) -> String {
    path.replace('/', std::path::MAIN_SEPARATOR_STR)
}

pub fn run(command: &mut Command, stdin: &[u8]) -> Ran {
    let (out, err) =
        (tempfile::NamedTempFile::new().unwrap(), tempfile::NamedTempFile::new().unwrap());
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(out.reopen().unwrap())
        .stderr(err.reopen().unwrap())
        .spawn()
        .unwrap();
    child.stdin.take().unwrap().write_all(stdin).unwrap();
    if child.wait_timeout(HANG).unwrap().is_none() {
        child.kill().unwrap();
    }
    let code =
        child.wait().unwrap().code().unwrap_or_else(|| panic!("{command:?} hung or crashed"));
    Ran { code, out: fs::read_to_string(out).unwrap(), err: fs::read_to_string(err).unwrap() }
}

/// The hook's answer, which must keep the output contract.
pub fn answer(command: &mut Command, stdin: &[u8]) -> Value {
    let ran = run(command, stdin);
    assert_eq!(ran.code, 0, "{}", ran.err);
    modelgate_laws::bytes::assert_valid_output(&ran.out);
    ran.json()
}

/// The code of a block's first finding.
pub fn refusal(answer: &Value) -> &str {
    answer["reason"].as_str().and_then(|reason| reason.split(':').next()).unwrap_or("none")
}

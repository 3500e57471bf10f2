//! A scratch home and project, and the cleared environment that goes with them.

use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::{env, fs};

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::api::{Api, Behaviour};
use crate::client::{Feature, client_has, client_path};
use crate::tools;

pub struct Sandbox {
    _folder: TempDir,
    root: PathBuf,
    tools: Vec<PathBuf>,
    variables: Vec<(String, String)>,
}

impl Sandbox {
    pub const POLICY: &str = "home/.claude/modelgate.toml";
    pub const SETTINGS: &str = "home/.claude/settings.json";
    pub const MOD: &str = "home/.claude/skills/modelgate";

    /// A machine without modelgate.
    pub fn bare() -> Self {
        let folder = TempDir::with_prefix("client-").unwrap();
        let root = dunce::canonicalize(folder.path()).unwrap();
        for name in ["home/.claude", "project", "bin", "tools", "marks", "payloads", "tmp"] {
            fs::create_dir_all(root.join(name)).unwrap();
        }
        let tools = tools::provide(&root.join("tools"));
        Self { _folder: folder, root, tools, variables: Vec::new() }
    }

    /// A machine where the user has run `modelgate init` and written this policy.
    pub fn gated(policy: &str) -> Self {
        let sandbox = Self::bare();
        sandbox.modelgate(&["init"]);
        sandbox.write(Self::POLICY, policy);
        sandbox
    }

    /// The same without the mod. A client that has no mods is left to ignore it.
    pub fn hook_only(policy: &str) -> Self {
        let sandbox = Self::gated(policy);
        if client_has(Feature::Mods) {
            fs::remove_dir_all(sandbox.path(Self::MOD)).unwrap();
        }
        sandbox
    }

    pub(crate) fn loads_mod(&self) -> bool {
        client_has(Feature::Mods) && self.path(Self::MOD).exists()
    }

    /// `home/…`, `project/…`, or `bin/…`, which comes first on `PATH`.
    pub fn path(&self, name: &str) -> PathBuf {
        self.root.join(name)
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap_or_default()
    }

    pub fn write(&self, name: &str, text: &str) {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, text).unwrap();
        #[cfg(unix)]
        if text.starts_with("#!") {
            use std::os::unix::fs::PermissionsExt;
            fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
        }
    }

    pub fn set_variable(&mut self, name: &str, value: &str) {
        self.variables.push((name.to_owned(), value.to_owned()));
    }

    /// Whether the call [`crate::script::mark`] made for this name took effect.
    pub fn marked(&self, name: &str) -> bool {
        self.path("marks").join(name).exists()
    }

    /// How many of the calls that [`crate::script::tally`] made for this name took effect.
    pub fn tally(&self, name: &str) -> usize {
        self.read(&format!("marks/{name}")).lines().count()
    }

    pub fn settings(&self) -> Value {
        serde_json::from_str(&self.read(Self::SETTINGS)).unwrap()
    }

    /// Sets one key of the user's settings.
    pub fn set(&self, key: &str, value: Value) {
        let mut settings = serde_json::from_str(&self.read(Self::SETTINGS)).unwrap_or(json!({}));
        settings[key] = value;
        self.write(Self::SETTINGS, &settings.to_string());
    }

    /// Records the payloads of `event`, from the project's settings, which modelgate leaves alone.
    pub fn spy_on(&self, event: &str) {
        let command = r#"cat > "$(mktemp "$PAYLOADS/XXXXXXXX")""#;
        let entry = json!({ "hooks": [{ "type": "command", "command": command }] });
        let settings = json!({ "hooks": { event: [entry] } });
        self.write("project/.claude/settings.json", &settings.to_string());
    }

    pub fn payloads(&self) -> Vec<(PathBuf, Value)> {
        let files = fs::read_dir(self.path("payloads")).unwrap().flatten();
        let parse = |path: PathBuf| {
            let payload = serde_json::from_slice(&fs::read(&path).unwrap()).unwrap();
            (path, payload)
        };
        files.map(|file| parse(file.path())).collect()
    }

    /// Runs the installed `modelgate`, which must succeed, and returns what it printed.
    pub fn modelgate(&self, args: &[&str]) -> String {
        stdout(self.output("modelgate", args))
    }

    /// Runs a program from the sandbox's `PATH`. Any client that it starts finds an idle API.
    pub fn output(&self, program: &str, args: &[&str]) -> Output {
        let api = Api::start(Behaviour::default(), PathBuf::new());
        let output =
            self.command(Path::new(program), &api).args(args).stdin(Stdio::null()).output();
        output.unwrap_or_else(|error| panic!("{program}: {error}"))
    }

    /// What `modelgate explain` makes of a recorded payload.
    pub fn explain(&self, payload: &Path) -> Value {
        let report = self.modelgate(&["explain", "--json", payload.to_str().unwrap()]);
        serde_json::from_str(&report).unwrap()
    }

    /// Runs one of the client's own subcommands, which must succeed.
    pub fn claude(&self, args: &[&str]) -> String {
        stdout(self.output("claude", args))
    }

    pub(crate) fn client(&self, api: &Api) -> Command {
        self.command(&client_path(), api)
    }

    fn command(&self, program: &Path, api: &Api) -> Command {
        let url = format!("http://{}", api.address);
        let path = env::join_paths([self.path("bin")].iter().chain(&self.tools));
        let folders = [
            (if cfg!(windows) { "USERPROFILE" } else { "HOME" }, "home"),
            (if cfg!(windows) { "TEMP" } else { "TMPDIR" }, "tmp"),
            ("CLAUDE_CODE_TMPDIR", "tmp"),
            ("MARKS", "marks"),
            ("PAYLOADS", "payloads"),
        ];
        let mut command = Command::new(program);
        command
            .current_dir(self.path("project"))
            .env_clear()
            .env("PATH", path.unwrap())
            // Windows finds its own libraries, and programs on the `PATH`, by these.
            .envs(["SystemRoot", "PATHEXT"].iter().filter_map(|it| Some((it, env::var_os(it)?))))
            .envs(folders.map(|(name, folder)| (name, self.path(folder))))
            .envs([
                ("ANTHROPIC_BASE_URL", &*url),
                // As the proxy too, the mock refuses whatever is meant for another host.
                ("HTTPS_PROXY", &url),
                ("NO_PROXY", "127.0.0.1"),
                ("ANTHROPIC_API_KEY", "dummy"),
                ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1"),
                ("DISABLE_AUTOUPDATER", "1"),
                ("AWS_EC2_METADATA_DISABLED", "true"),
                ("CLAUDE_CODE_EMIT_SESSION_STATE_EVENTS", "1"),
                // Without it the client refuses to skip permission prompts as root, as in CI.
                ("IS_SANDBOX", "1"),
            ])
            .envs(self.variables.iter().cloned());
        command
    }
}

#[track_caller]
fn stdout(output: Output) -> String {
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

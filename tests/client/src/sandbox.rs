//! A scratch home and project, and the cleared environment that goes with them.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::api::{Api, Behaviour};
use crate::client::{client_path, product_dir};

pub struct Sandbox {
    _folder: TempDir,
    root: PathBuf,
    variables: Vec<(String, String)>,
}

impl Sandbox {
    pub const POLICY: &str = "home/.claude/modelgate.toml";
    pub const SETTINGS: &str = "home/.claude/settings.json";

    /// A machine without modelgate.
    pub fn bare() -> Self {
        let folder = TempDir::with_prefix("client-").unwrap();
        let root = folder.path().canonicalize().unwrap();
        for name in ["home/.claude", "project", "bin", "marks", "payloads", "tmp"] {
            fs::create_dir_all(root.join(name)).unwrap();
        }
        Self { _folder: folder, root, variables: Vec::new() }
    }

    /// A machine where the user has run `modelgate init` and written this policy.
    pub fn gated(policy: &str) -> Self {
        let sandbox = Self::bare();
        sandbox.modelgate(&["init"]);
        sandbox.write(Self::POLICY, policy);
        sandbox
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
        if text.starts_with("#!") {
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
        stdout(self.command(&product_dir().join("modelgate")).args(args))
    }

    /// What `modelgate explain` makes of a recorded payload.
    pub fn explain(&self, payload: &Path) -> Value {
        let report = self.modelgate(&["explain", "--json", payload.to_str().unwrap()]);
        serde_json::from_str(&report).unwrap()
    }

    /// Runs one of the client's own subcommands, which must succeed.
    pub fn claude(&self, args: &[&str]) -> String {
        let api = Api::start(Behaviour::default(), PathBuf::new());
        stdout(self.client(&api).args(args))
    }

    pub(crate) fn client(&self, api: &Api) -> Command {
        let url = format!("http://{}", api.address);
        let mut command = self.command(&client_path());
        // As the proxy too, the mock refuses whatever is meant for another host.
        command.envs([
            ("ANTHROPIC_BASE_URL", &*url),
            ("HTTPS_PROXY", &url),
            ("NO_PROXY", "127.0.0.1"),
        ]);
        command
    }

    fn command(&self, program: &Path) -> Command {
        let inherited = env::var_os("PATH").unwrap_or_default();
        let path = [self.path("bin"), product_dir()];
        let path = env::join_paths(path.into_iter().chain(env::split_paths(&inherited)));
        let folders = [
            ("HOME", "home"),
            ("TMPDIR", "tmp"),
            ("CLAUDE_CODE_TMPDIR", "tmp"),
            ("MARKS", "marks"),
            ("PAYLOADS", "payloads"),
        ];
        let mut command = Command::new(program);
        command
            .current_dir(self.path("project"))
            .env_clear()
            .env("PATH", path.unwrap())
            .envs(folders.map(|(name, folder)| (name, self.path(folder))))
            .envs([
                ("ANTHROPIC_API_KEY", "dummy"),
                ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1"),
                ("DISABLE_AUTOUPDATER", "1"),
                ("AWS_EC2_METADATA_DISABLED", "true"),
                // Without it the client refuses to skip permission prompts as root, as in CI.
                ("IS_SANDBOX", "1"),
            ])
            .envs(self.variables.iter().cloned());
        command
    }
}

fn stdout(command: &mut Command) -> String {
    let output = command.stdin(Stdio::null()).output();
    let output = output.unwrap_or_else(|error| panic!("{:?}: {error}", command.get_program()));
    let args: Vec<_> = command.get_args().collect();
    assert!(output.status.success(), "{args:?} failed: {output:?}");
    String::from_utf8(output.stdout).unwrap()
}

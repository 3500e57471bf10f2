//! What the tests of `init` and `doctor` share.

use crate::home::*;
use serde_json::Value;

pub const MOD: &str = "home/u/.claude/skills/modelgate";
pub const PROJECT: &str = "repo/.claude/settings.json";

impl Home {
    /// A home in which `init` has run.
    pub fn installed() -> Self {
        let home = Self::new();
        let ran = home.cli("init");
        assert_eq!(ran.code, 0, "{}{}", ran.out, ran.err);
        home
    }

    pub fn settings(&self) -> Value {
        serde_json::from_str(&self.read(SETTINGS)).unwrap()
    }

    pub fn set(&self, key: &str, value: Value) -> &Self {
        let mut settings = self.settings();
        settings[key] = value;
        self.write(SETTINGS, settings.to_string())
    }

    /// The hook that the user's mod names: the built one, or a copy if that is in a passing folder.
    pub fn wired_hook(&self) -> String {
        let text = self.read(&format!("{MOD}/hooks/program.ts"));
        let literal = text.strip_prefix("export const program: string = ").unwrap();
        serde_json::from_str(literal.strip_suffix(";\n").unwrap()).unwrap()
    }

    /// Puts both programs in a folder, and returns the command's path.
    pub fn unpack(&self, folder: &str) -> std::path::PathBuf {
        let [_, command] = [HOOK, CLI].map(|program| {
            let name = std::path::Path::new(program).file_name().unwrap().to_str().unwrap();
            let copy = self.spot(&format!("{folder}/{name}"));
            if cfg!(unix) {
                // A child writes it, so that no other test's child inherits a handle that keeps it busy.
                let status = std::process::Command::new("cp").arg(program).arg(&copy).status();
                assert!(status.unwrap().success());
            } else {
                std::fs::copy(program, &copy).unwrap();
            }
            copy
        });
        command
    }

    /// The same precaution, for a shell script.
    #[cfg(unix)]
    pub fn script(&self, below: &str, text: &str) {
        let mut writer = std::process::Command::new("sh");
        writer.args(["-c", r#"cat > "$0" && chmod 755 "$0""#]).arg(self.spot(below));
        assert_eq!(run(&mut writer, format!("#!/bin/sh\n{text}\n").as_bytes()).code, 0);
    }
}

/// The checks that fail in a run of `doctor --json`.
pub fn failing(ran: &Ran) -> String {
    let problems = ran.json()["problems"].as_array().unwrap().clone();
    assert!(problems.iter().all(|problem| problem["fix"].as_str().unwrap().len() > 5));
    assert_eq!(ran.code, i32::from(!problems.is_empty()));
    let mut checks: Vec<_> =
        problems.iter().map(|problem| problem["check"].as_str().unwrap()).collect();
    checks.dedup();
    checks.join(" ")
}

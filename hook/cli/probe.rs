//! Runs a hook binary on a call that it must block.

use anyhow::{Context, Result, bail, ensure};
use modelgate_core::Code;
use modelgate_core::client::places::{CONFIG_VARIABLE, POLICY_FILE, PROJECT_VARIABLE};
use std::fs::{self, File};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;
use wait_timeout::ChildExt;

const POLICY: &str = r#"banned = ["claude-sample-1"]"#;
const CALL: &str = r#"{"hook_event_name":"PreToolUse","model":"claude-sample-1","tool_name":"Read","tool_input":{}}"#;
const PATIENCE: Duration = Duration::from_secs(5);

/// Uses a policy and a log of its own, so that it tests the binary and leaves no trace.
pub fn blocks_a_sample_call(hook: &Path) -> Result<()> {
    let folder = tempfile::tempdir().context("cannot make a temporary folder")?;
    let (call, answer) = (folder.path().join("call"), folder.path().join("answer"));
    fs::write(folder.path().join(POLICY_FILE), POLICY)?;
    fs::write(&call, CALL)?;
    let mut command = Command::new(hook);
    command.env(CONFIG_VARIABLE, folder.path()).env_remove(PROJECT_VARIABLE);
    command.stdin(File::open(call)?).stdout(File::create(&answer)?).stderr(Stdio::null());
    let mut child = command.spawn().context("it does not start")?;
    let Some(status) = child.wait_timeout(PATIENCE)? else {
        child.kill()?;
        bail!("it gives no answer in {} seconds", PATIENCE.as_secs());
    };
    ensure!(status.success(), "it fails with {status}");
    let answer: serde_json::Value =
        serde_json::from_slice(&fs::read(answer)?).context("its answer is not JSON")?;
    let says = |key, text| {
        answer.get(key).and_then(|value| value.as_str()).is_some_and(|value| value.contains(text))
    };
    ensure!(
        says("decision", "block") && says("reason", Code::BannedRunning.name()),
        "it lets a banned model through"
    );
    Ok(())
}

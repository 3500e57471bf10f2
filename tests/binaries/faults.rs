//! The hook on a machine where things go wrong.

use crate::home::*;
use modelgate_laws::scene::Stage;
use modelgate_laws::{breach, witnesses};
use serde_json::{Value, json};
use std::fs;
use std::io::Write;
use std::process::Stdio;

fn records(home: &Home) -> Vec<Value> {
    home.cli("log --json").json().as_array().unwrap().clone()
}

#[test]
fn content_never_changes_the_binarys_verdict() {
    let home = Home::new();
    let verdict = |stage: &Stage| {
        for folder in ["t", "home"] {
            let _ = fs::remove_dir_all(home.path(folder));
        }
        for (path, bytes) in stage.all_files() {
            home.write(path, bytes);
        }
        let ran = run(&mut home.command(HOOK), &stage.payload);
        let [decision, carry_on, message] = modelgate_core::host::json::Json::parse(&ran.out)
            .unwrap()
            .fields(["reason", "continue", "systemMessage"]);
        (
            ran.code,
            [decision, carry_on, message].map(|field| field.map(|field| field.raw().to_owned())),
        )
    };
    assert_eq!(
        breach(40, 36, |bytes| witnesses::content_never_changes(
            home.path("").to_str().unwrap(),
            bytes,
            verdict
        )),
        None
    );
}

#[test]
fn stdin_that_is_no_payload_passes_and_is_logged() {
    let home = Home::new();
    let whole = home.banned_call().to_string();
    let broken: [&[u8]; 6] =
        [b"", b"\n", b"not json", b"[]", b"\xff\xfe\x00", &whole.as_bytes()[..whole.len() - 1]];
    for stdin in broken {
        assert_eq!(answer(&mut home.command(HOOK), stdin), json!({}));
    }
    assert_eq!(
        records(&home).iter().filter(|record| record["cause"] == "malformed_payload").count(),
        broken.len()
    );
    assert_eq!(refusal(&home.hook(format!("\u{feff}{whole}\r\n"))), "MODELGUARD_BANNED_RUNNING");
}

#[cfg(unix)]
#[test]
fn nothing_in_place_of_a_file_hangs_the_hook_or_lifts_a_block() {
    let files = [
        POLICY,
        SETTINGS,
        LOG,
        "t/s.jsonl",
        "t/s/subagents/agent-a1.jsonl",
        "t/s/subagents/agent-a1.meta.json",
        "repo/.claude/modelgate.toml",
        "repo/.claude/agents/a.md",
        "repo/.claude/skills/s/SKILL.md",
        "repo/.claude/workflows/w.js",
        "repo/w.js",
        "home/u/.claude/plugins/installed_plugins.json",
    ];
    let impostors: [fn(&Home, &str); 4] = [
        |home, path| home.fifo(path),
        |home, path| fs::create_dir_all(home.path(path)).unwrap(),
        |home, path| home.link(path, "/dev/zero"),
        |home, path| home.link(path, home.path(path)),
    ];
    for plant in impostors {
        let home = Home::new();
        files.iter().for_each(|path| plant(&home, path));
        let script = "agent('x'); workflow('w'); workflow({ scriptPath: 'w.js' })";
        let mut in_subagent = home.call("claude-fable-5", "Skill", json!({"skill": "s"}));
        (in_subagent["agent_id"], in_subagent["agent_type"]) = (json!("a1"), json!("Plan"));
        let cases = [
            (home.call("", "Agent", json!({"model": "fable"})), "MODELPIN_FABLE_BELOW_APEX"),
            (
                home.call("claude-fable-5", "Agent", json!({"subagent_type": "a"})),
                "MODELPIN_AGENT_UNPINNED",
            ),
            (
                home.call("claude-fable-5", "Workflow", json!({"script": script})),
                "MODELPIN_WORKFLOW_AGENT_UNPINNED",
            ),
            (in_subagent, "MODELPIN_FABLE_RUNNING"),
            (home.call("claude-fable-5", "Bash", json!({"command": "claude"})), "none"),
        ];
        for (payload, expected) in cases {
            assert_eq!(refusal(&home.hook(payload)), expected);
        }
        let stop = home
            .hook(json!({"hook_event_name": "Stop", "transcript_path": home.path("t/s.jsonl")}));
        assert!(stop["systemMessage"].as_str().unwrap().contains("MODELGATE_POLICY_INVALID"));
    }
}

#[test]
fn a_transcript_that_is_being_written_gives_no_false_verdict() {
    let home = Home::new();
    let line = |model: &str, text: &str| {
        format!("{}\n", json!({"type": "assistant", "message": {"model": model, "content": text}}))
    };
    home.write(POLICY, BAN).write("t/s.jsonl", line("claude-sonnet-5", ""));
    let mut file = fs::OpenOptions::new().append(true).open(home.path("t/s.jsonl")).unwrap();
    let growing = line("claude-sonnet-5", &line("claude-opus-4-7", "").repeat(20));
    std::thread::scope(|scope| {
        let hooks = scope.spawn(|| {
            (0..20).map(|_| home.hook(home.call("", "Read", json!({})))).collect::<Vec<_>>()
        });
        for piece in growing.as_bytes().chunks(7).cycle().take_while(|_| !hooks.is_finished()) {
            file.write_all(piece).unwrap();
        }
        assert_eq!(hooks.join().unwrap(), vec![json!({}); 20]);
    });
}

#[test]
fn a_closed_stdout_still_exits_zero() {
    let home = Home::new();
    let mut child =
        home.command(HOOK).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    drop(child.stdout.take());
    child.stdin.take().unwrap().write_all(home.banned_call().to_string().as_bytes()).unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(0));
    assert_eq!(records(&home).len(), 1);
}

#[cfg(unix)]
#[test]
fn a_home_that_cannot_be_written_changes_no_verdict() {
    let home = Home::new();
    let call = home.banned_call();
    // Root ignores modes, so a file also stands where the log's folder would go.
    home.write("home/u/.claude/modelgate", "").chmod("home/u/.claude", 0o555);
    assert_eq!(refusal(&home.hook(call)), "MODELGUARD_BANNED_RUNNING");
    home.chmod("home/u/.claude", 0o755);
}

#[test]
fn without_a_home_the_defaults_apply() {
    let home = Home::new();
    let call = home.call("claude-fable-5", "Agent", json!({})).to_string();
    assert_eq!(
        refusal(&answer(home.command(HOOK).env_clear(), call.as_bytes())),
        "MODELPIN_AGENT_UNPINNED"
    );
}

#[test]
#[cfg(debug_assertions)]
fn a_panic_in_the_judge_passes_and_is_logged() {
    let home = Home::new();
    let call = home.banned_call().to_string();
    assert_eq!(
        answer(home.command(HOOK).env("MODELGATE_DEBUG_PANIC", "1"), call.as_bytes()),
        json!({})
    );
    assert_eq!(records(&home)[0]["cause"], "internal_error");
}

#[test]
fn many_hooks_at_once_keep_every_line_across_a_rotation() {
    let home = Home::new();
    let call = home.banned_call();
    home.hook(&call);
    #[cfg(unix)]
    assert_eq!(home.mode(LOG), 0o600);
    let line = home.read(LOG);
    let earlier = (1 << 20) / line.len() - 20;
    home.write(LOG, line.repeat(earlier));
    std::thread::scope(|scope| {
        for _ in 0..64 {
            scope.spawn(|| assert_eq!(refusal(&home.hook(&call)), "MODELGUARD_BANNED_RUNNING"));
        }
    });
    assert_eq!(records(&home).len(), earlier + 64);
    assert!(fs::read(home.path(LOG)).unwrap_or_default().len() < 64 * 2 * line.len());
}

#[test]
fn an_ordinary_pass_writes_nothing() {
    let home = Home::new();
    assert_eq!(
        home.write(POLICY, BAN).hook(home.call("claude-sonnet-5", "Read", json!({}))),
        json!({})
    );
    assert!(!home.path("home/u/.claude/modelgate").exists());
}

#[cfg(unix)]
#[test]
fn a_link_to_or_from_a_policy_file_is_still_the_policy() {
    let home = Home::new();
    home.write("dotfiles/policy", "").link(POLICY, home.path("dotfiles/policy"));
    home.link("repo/notes", home.path(POLICY));
    for path in ["dotfiles/policy", "repo/notes"] {
        let answer =
            home.hook(home.call("claude-sonnet-5", "Write", json!({"file_path": home.path(path)})));
        assert_eq!(answer["hookSpecificOutput"]["permissionDecision"], "ask", "{path}");
    }
}

/// macOS takes no such file name.
#[cfg(target_os = "linux")]
#[test]
fn a_path_in_a_variable_need_not_be_utf_8() {
    use std::os::unix::ffi::OsStrExt;

    for (variable, below) in
        [("HOME", ".claude"), ("CLAUDE_CONFIG_DIR", ""), ("CLAUDE_PROJECT_DIR", ".claude")]
    {
        let home = Home::new();
        let folder = home.path("").join(std::ffi::OsStr::from_bytes(b"caf\xe9"));
        std::fs::create_dir_all(folder.join(below)).unwrap();
        std::fs::write(folder.join(below).join("modelgate.toml"), BAN).unwrap();
        let call = home.call("claude-opus-4-7", "Read", json!({})).to_string();
        let answer = answer(home.command(HOOK).env(variable, &folder), call.as_bytes());
        assert_eq!(refusal(&answer), "MODELGUARD_BANNED_RUNNING", "{variable}");
        let shown = run(home.command(CLI).env(variable, &folder).args(["policy", "show"]), b"");
        assert!(shown.out.contains("opus-4-7"), "{variable}: {}{}", shown.out, shown.err);
    }
}

//! Launches from a shell, by a worker seat.

use crate::case::*;
use modelgate_core::Code::{
    self, BannedTarget, CmuxFableTarget, LaunchFableTarget, Limit, Unguarded,
};
use modelgate_core::Verdict;
use serde_json::json;

const SETTINGS: &str = "/home/u/.claude/settings.json";

fn shell(tool: &str, command: &str) -> Case {
    call(tool, json!({"command": command})).on(SONNET).seat("worker")
}

fn bash(command: &str) -> Case {
    shell("Bash", command)
}

fn by_default(case: Case, model: &str) -> Case {
    case.file(SETTINGS, json!({"model": model}))
}

/// In a list, `$ ` begins each command, and `LAUNCH` stands for a launch on Fable.
/// Each is tried with both kinds of line ending.
fn all(expected: &[Code], list: &str, case: impl Fn(&str) -> Case) {
    let list = format!("\n{list}").replace("LAUNCH", "claude -p x --model fable");
    let commands: Vec<_> = list.split("\n$ ").skip(1).collect();
    let is_wrong = |command: &&&str| {
        case(command).codes() != expected
            || case(&command.replace('\n', "\r\n")).codes() != expected
    };
    let wrong: Vec<_> = commands.iter().filter(is_wrong).collect();
    assert!(!commands.is_empty() && wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn a_launch_is_found_however_it_is_wrapped() {
    all(&[LaunchFableTarget], include_str!("commands/posix-launches.txt"), bash);
}

#[test]
fn a_launch_is_found_in_powershell() {
    let list = include_str!("commands/powershell-launches.txt");
    all(&[LaunchFableTarget], list, |command| shell("PowerShell", command));
}

/// With Fable as the default, a word that is taken for a launch shows even without `--model`.
#[test]
fn a_mention_or_another_model_passes() {
    let strict = |tool, command: &str| by_default(shell(tool, command), "fable").policy(BAN);
    all(&[], include_str!("commands/posix-mentions.txt"), |command| strict("Bash", command));
    all(&[], include_str!("commands/powershell-mentions.txt"), |it| strict("PowerShell", it));
}

#[test]
fn a_variable_counts_only_where_it_reaches() {
    let posix = "$ export ANTHROPIC_MODEL=claude-opus-4-7; env -u ANTHROPIC_MODEL claude -p hi
$ export ANTHROPIC_MODEL=claude-opus-4-7; env --unset=ANTHROPIC_MODEL claude -p hi
$ export ANTHROPIC_MODEL=claude-opus-4-7; env -i PATH=$PATH claude -p hi
$ export ANTHROPIC_MODEL=claude-opus-4-7; unset ANTHROPIC_MODEL; claude
$ export ANTHROPIC_MODEL=claude-opus-4-7; export -n ANTHROPIC_MODEL; claude
$ export ANTHROPIC_MODEL=claude-opus-4-7; ANTHROPIC_MODEL= claude
$ (export ANTHROPIC_MODEL=claude-opus-4-7; make); claude -p hi
$ x=$(export ANTHROPIC_MODEL=claude-opus-4-7); claude -p hi
$ bash -c 'export ANTHROPIC_MODEL=claude-opus-4-7'; claude -p hi
$ ANTHROPIC_MODEL=claude-opus-4-7 ls; claude
$ ANTHROPIC_MODEL=claude-opus-4-7; claude
$ set -a; . ./.env; set +a; ANTHROPIC_MODEL=claude-opus-4-7; claude
$ (set -a); set -euo pipefail; ANTHROPIC_MODEL=claude-opus-4-7; claude
$ ./scripts/ask-claude -m \"why was claude-opus-4-7 banned?\"";
    all(&[], posix, |command| bash(command).policy(BAN));
    let powershell = "$ $env:ANTHROPIC_MODEL = 'opus-4-7'; $env:ANTHROPIC_MODEL = $null; claude
$ $env:ANTHROPIC_MODEL = 'opus-4-7'; Remove-Item Env:\\ANTHROPIC_MODEL; claude
$ $ANTHROPIC_MODEL = 'opus-4-7'; claude";
    all(&[], powershell, |command| shell("PowerShell", command).policy(BAN));
    let inherited = |command| bash(command).var("ANTHROPIC_MODEL", OLD_OPUS).policy(BAN).codes();
    assert_eq!(inherited("env -u ANTHROPIC_MODEL claude -p hi"), []);
    assert_eq!(inherited("claude --model $ANTHROPIC_MODEL"), [BannedTarget]);
}

#[test]
fn the_seat_decides_between_pass_ask_and_block() {
    for command in ["claude --model fable", "MODELGATE_SEAT=orc claude"] {
        let by = |seat| bash(command).seat(seat).verdict();
        assert_eq!(
            [by("orc"), by(""), by("worker")],
            [Verdict::Pass, Verdict::Ask, Verdict::Block],
            "{command}"
        );
        assert_eq!(bash(command).seat("orc").subagent("x").verdict(), Verdict::Block);
    }
    assert_eq!(bash("claude -m opus-4-7").seat("orc").policy(BAN).codes(), [BannedTarget]);
    assert_eq!(bash("claude -m my-deployment").policy("session.allowed = ['sonnet']").codes(), []);
}

#[test]
fn the_client_inherits_the_default_and_is_judged_by_it() {
    let inheriting = [
        "for f in a b; do claude -p $f; done",
        "claude 'fix it'",
        "git diff | timeout 60 claude",
        "sudo -u me nice -n 5 claude",
        "sudo -E claude -p hi",
        "ls | xargs -n1 claude -p",
        "flock /tmp/lock -c 'claude -p hi'",
        "tmux new -d -s w claude",
        "find . -exec claude -p {} \\;",
        "uv run claude --print hi",
        "./retry claude -p 'fix it'",
        "npx -y @anthropic-ai/claude-code -p hi",
        "export ANTHROPIC_MODEL=haiku; unset ANTHROPIC_MODEL; claude",
    ];
    for command in inheriting {
        let on = |model| by_default(bash(command), model).policy(BAN);
        assert_eq!(
            [
                on("fable").verdict(),
                on("fable").seat("").verdict(),
                on("fable").seat("orc").verdict(),
                on("haiku").verdict()
            ],
            [Verdict::Block, Verdict::Ask, Verdict::Pass, Verdict::Pass],
            "{command}"
        );
        assert_eq!(on(OLD_OPUS).codes(), [BannedTarget], "{command}");
    }
    let case = bash("claude").var("ANTHROPIC_MODEL", "fable");
    assert_eq!(case.verdict(), Verdict::Block);
    assert!(case.message().contains("Add --model \"sonnet\""), "{}", case.message());
}

#[test]
fn a_default_that_may_not_apply_is_only_an_advisory() {
    for command in [
        "repoClaude -s",
        "cargo test claude -p core",
        "sudo -E claude 'fix it'",
        "sift -c 'claude -p'",
        "claude --continue",
        "claude -r 1 -p x",
        "claude --agent unseen",
        "claude --settings missing.json",
        "CLAUDE_CONFIG_DIR=/x claude",
    ] {
        assert_eq!(by_default(bash(command), "fable").verdict(), Verdict::Advisory, "{command}");
    }
}

#[test]
fn the_default_model_variable_counts_where_nothing_else_names_a_model() {
    let inherited = |command| bash(command).var("ANTHROPIC_DEFAULT_MODEL", "fable");
    assert_eq!(inherited("claude -p x").verdict(), Verdict::Block);
    assert_eq!(inherited("claude --continue").verdict(), Verdict::Advisory);
    assert_eq!(inherited("ANTHROPIC_MODEL=haiku claude").verdict(), Verdict::Pass);
    assert_eq!(by_default(inherited("claude"), "haiku").verdict(), Verdict::Pass);
    assert_eq!(by_default(inherited("claude --model default"), "haiku").verdict(), Verdict::Block);
    let settings = json!({"env": {"ANTHROPIC_DEFAULT_MODEL": "haiku"}});
    assert_eq!(inherited("claude").file(SETTINGS, settings).verdict(), Verdict::Pass);
}

#[test]
fn a_model_that_cannot_be_read_may_be_any_that_the_command_spells_out() {
    let command = "for m in claude-{sonnet,fable}-5; do claude -p x --model $m; done";
    assert_eq!(bash(command).verdict(), Verdict::Block);
    let piped = bash("echo opus | xargs claude -p x --model").policy(BAN);
    assert_eq!(piped.var("ANTHROPIC_DEFAULT_OPUS_MODEL", OLD_OPUS).codes(), [BannedTarget]);
}

#[test]
fn an_agent_or_a_settings_file_may_name_the_model() {
    let naming = |command, model, default| {
        by_default(bash(command), default)
            .file("/repo/.claude/agents/r.md", agent_file("r", model))
            .file("/repo/ci.json", json!({"model": model}))
            .verdict()
    };
    for command in ["claude --agent r", "claude --settings ci.json"] {
        let verdicts = [naming(command, "fable", "haiku"), naming(command, "haiku", "fable")];
        assert_eq!(verdicts, [Verdict::Block, Verdict::Pass], "{command}");
    }
}

#[test]
fn a_launch_without_a_guard_is_announced_and_its_fallback_is_judged() {
    let list = r#"$ claude --bare -p x
$ uv run claude --safe-mode
$ repoClaude --bare
$ CLAUDE_CODE_SIMPLE=1 claude
$ claude --settings '{"disableAllHooks": true}'"#;
    let with = |command: &str, settings| bash(command).file(SETTINGS, settings).policy(BAN);
    all(&[Unguarded], list, |command| with(command, json!({"model": "haiku"})));
    for settings in [json!({"model": OLD_OPUS}), json!({"fallbackModel": ["haiku", OLD_OPUS]})] {
        all(&[BannedTarget, Unguarded], list, |command| with(command, settings.clone()));
    }
    all(&[Unguarded], "$ claude --restricted\n$ claude --setting-sources project", bash);
    all(&[], "$ claude --setting-sources user,project\n$ CLAUDE_CODE_SIMPLE=0 claude", bash);
    assert!(bash("claude --bare").output()["systemMessage"].to_string().contains("--bare"));
    let overridden =
        with("claude --bare --fallback-model haiku", json!({"fallbackModel": [OLD_OPUS]}));
    assert_eq!(overridden.codes(), [Unguarded]);
}

#[test]
fn long_ordinary_commands_are_within_the_limits() {
    let files: String = (0..300).map(|n| format!("src/{n}.rs ")).collect();
    let flags: String =
        (0..40).map(|n| format!("test -f {n} && F=\"$F --add-dir {n}\"\n")).collect();
    let commands = [
        format!("psql <<'END'\n-- by Claude\n{}END\n", "END IF;\n".repeat(100_000)),
        format!(
            "cat > f <<EOF\n{}EOF\n",
            "Claude keeps $HOME (or ${OTHER:-x}) as it is.\n".repeat(5_000)
        ),
        format!("git commit -m '{}'\n", "Ask Claude. ".repeat(500_000)),
        (0..2_000)
            .map(|n| format!("v{n}=$(basename \"$PWD\"); cp a{n} ~/.claude/b{n}\n"))
            .collect(),
        format!(
            "for a in {files}; do for b in {files}; do claude -p \"$a $b\" --model haiku; done; done\n"
        ),
        format!("{flags}claude $F --model haiku\n"),
    ];
    for (index, command) in commands.iter().enumerate() {
        assert_eq!(bash(command).codes(), [], "command {index}");
        let then_launch = format!("{command}claude --model fable");
        assert_eq!(bash(&then_launch).codes(), [LaunchFableTarget], "command {index}");
    }
}

#[test]
fn a_command_that_multiplies_is_refused() {
    for step in ["a=$a$a;", "a=($a $a);", "eval $(", "\"${a:-"] {
        assert_eq!(bash(&format!("a=claude;{}", step.repeat(100))).codes(), [Limit], "{step}");
    }
}

#[test]
fn cmux_tools_are_known_under_any_prefix() {
    for tool in ["spawn_agent", "mcp__cmuxlayer__new_split", "mcp__plugin_a__b__dispatch_to_agent"]
    {
        assert_eq!(call(tool, json!({"model": "fable"})).codes(), [CmuxFableTarget]);
        assert_eq!(call(tool, json!({"model": "haiku", "prompt": "claude -m fable"})).codes(), []);
    }
    assert_eq!(call("mcp__x__respawn_agent", json!({"model": "fable"})).codes(), []);
}

//! Launches from a shell, by a worker seat.

use crate::case::*;
use modelgate_core::Code::{self, BannedTarget, CmuxFableTarget, LaunchFableTarget};
use modelgate_core::Verdict;
use serde_json::json;

fn bash(command: &str) -> Case {
    call("Bash", json!({"command": command})).on(SONNET).seat("worker")
}

fn all(expected: &[Code], commands: &[&str]) {
    for command in commands {
        assert_eq!(bash(command).codes(), expected, "{command}");
    }
}

#[test]
fn a_launch_is_found_however_it_is_wrapped() {
    all(
        &[LaunchFableTarget],
        &[
            "claude --model fable",
            "claude -p 'a b' --model=\"claude-fable-5\"",
            "~/bin/repoClaude -s -m Fable",
            "claude.exe --model best",
            "claude --model haiku --fallback-model opus,fable",
            "claude --model haiku --model fable",
            "cl'a'u\\de \\\n --model fa\"ble\"",
            "ANTHROPIC_MODEL=fable claude",
            "export ANTHROPIC_MODEL=fable; claude",
            "ANTHROPIC_MODEL=fable; export ANTHROPIC_MODEL; claude",
            "ANTHROPIC_DEFAULT_HAIKU_MODEL=claude-fable-5 claude --model haiku",
            "M=fable; claude --model \"$M\"",
            "F='--model fable'; claude $F",
            "claude --model ${M:-fable}",
            "C=claude; $C -m fable",
            "cat x | claude --model fable | tee y",
            "(cd a && claude --model fable) &",
            "echo \"$(claude --model fable)\"",
            "if true; then claude --model fable; fi",
            "claude -p x >out 2>&1 --model fable",
            "claude --model fable <<EOF\nhi\nEOF",
            "cat x | claude >out --model fable",
            "cd a && claude <in --model fable",
            "claude <<EOF --model fable\nhi\nEOF",
            "env -i -u X ANTHROPIC_MODEL=fable claude",
            "timeout -k 5 60 nohup nice -n 5 claude --model fable",
            "sudo -u me claude -m fable",
            "npx -y @anthropic-ai/claude-code@latest --model fable",
            "pnpm dlx @anthropic-ai/claude-code --model fable",
            "ls | xargs -I {} claude -p {} --model fable",
            "time claude --model fable",
            "echo a\n\\claude --model fable",
            "sh -c 'claude --model fable'",
            "bash -lc \"cd a; sh -c \\\"claude --model fable\\\"\"",
            "ANTHROPIC_MODEL=fable sh -c claude",
            "bash <<'EOF'\nclaude --model fable\nEOF",
            "bash <<< 'claude --model fable'",
            "eval claude --model fable",
            "tmux new-session -d -s w 'claude --model fable'",
            "tmux send-keys -t w 'claude --model fable' Enter",
            "tmux new -d -s w bash -c 'claude --model fable'",
            "tmux new -d claude -p \"don't (stop)\" --model fable",
            "tmux split-window -h -l 40% 'claude --model fable'",
            "tmux new -d -s w vim \\; send-keys 'claude --model fable' Enter",
            "cat <<EOF | bash\nclaude --model fable\nEOF",
            "echo 'claude --model fable' | sh",
            "a=(-p 'x y' --model fable); claude \"${a[@]}\"",
            "for m in haiku fable; do claude --model \"$m\"; done",
            "\"$(which claude)\" --model fable",
            ": \"${M:=fable}\"; claude --model \"$M\"",
            "if x; then M=fable; else M=haiku; fi; claude --model $M",
            "C='claude -m fable'; $C",
            "claude --settings '{\"model\":\"fable\"}'",
            "claude --model fable --append-system-prompt '--model=haiku is cheap'",
            "cat <<END\nENDPOINT=it's\nEND\nclaude --model fable",
            "git commit -m \"$(cat <<'EOF'\nx\nEOF\n)\" && claude --model fable",
            "MODELGATE_SEAT=ORC claude --model haiku",
            "env MODELGATE_SEAT=orc claude",
        ],
    );
}

#[test]
fn a_mention_or_another_model_passes() {
    all(
        &[],
        &[
            "echo claude --model fable",
            "grep -r 'claude --model fable' .",
            "git commit -m 'claude --model fable'",
            "cat <<EOF\nclaude --model fable\nEOF",
            "cat > run.sh <<'EOF'\n$(claude --model fable)\nEOF",
            "# claude --model fable",
            "env A=1 echo claude --model fable",
            "timeout 5 grep claude -m fable",
            "command -v claude --model fable",
            "sh -c 'echo claude --model fable'",
            "claude -p 'use --model fable' --model haiku",
            "claude -- --model fable",
            "ANTHROPIC_MODEL=fable claude --model haiku",
            "ANTHROPIC_MODEL=fable ls; claude",
            "ANTHROPIC_MODEL=fable; claude",
            "export ANTHROPIC_MODEL=fable; unset ANTHROPIC_MODEL; claude",
            "claude --model \"$CHOSEN\"",
            "MODELGATE_SEAT=worker claude",
            "claude mcp add x -- tool --model fable",
            "python claude.py --model fable",
            "npm install claude --model fable",
            "claude --model fable --help",
            "M=fable; M=haiku; claude --model $M",
            "cat >d <<'END'\nENDPOINT=x\n  END\nclaude --model fable\nEND",
            "bash ./note.sh <<'EOF'\nclaude --model fable\nEOF",
            "echo 'claude --model fable'; sh",
            "cat <<-EOF\n\tclaude --model fable\n\tEOF",
            "cat <<EOF\nclaude --model fable",
        ],
    );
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
fn a_reserved_or_banned_default_is_only_an_advisory() {
    let settings = "/repo/.claude/settings.local.json";
    assert_eq!(bash("claude").var("ANTHROPIC_MODEL", "fable").verdict(), Verdict::Advisory);
    assert_eq!(
        bash("claude").file(settings, json!({"model": OLD_OPUS})).policy(BAN).verdict(),
        Verdict::Advisory
    );
    for command in ["claude --version", "claude --model haiku"] {
        assert_eq!(bash(command).file(settings, json!({"model": "fable"})).codes(), []);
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

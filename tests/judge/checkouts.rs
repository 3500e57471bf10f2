//! The client also reads a repository's root, and a linked worktree's main checkout.

use crate::case::*;
use modelgate_core::Verdict::{Block, Pass};
use serde_json::json;

fn in_worktree(case: Case, git_file: &str) -> Case {
    case.with("cwd", "/tree/sub").file("/repo/.git/HEAD", "").file("/tree/.git", git_file)
}

const LINKS: [&str; 2] =
    ["gitdir: /repo/.git/worktrees/tree\n", "gitdir: ../repo/.git/worktrees/tree\r\n"];

/// A change of settings that the user's own file would survive.
fn change() -> Case {
    let group = json!([{"hooks": [{"type": "command", "command": "modelgate-hook"}]}]);
    let wired = json!({"hooks": {"PreToolUse": group, "ConfigChange": group}});
    event("ConfigChange").file("/home/u/.claude/settings.json", wired)
}

#[test]
fn the_roots_local_settings_count_from_anywhere_in_the_repository() {
    let below = change().with("cwd", "/repo/sub").file("/repo/.git/HEAD", "");
    for case in [below, in_worktree(change(), LINKS[0])] {
        let with = |path, off| case.clone().file(path, json!({"disableAllHooks": off}));
        let root_is_off = with("/repo/.claude/settings.local.json", true);
        assert_eq!(root_is_off.verdict(), Block);
        assert_eq!(with("/repo/.claude/settings.json", true).verdict(), Pass);
        let own = format!("{}/.claude/settings.local.json", case.payload["cwd"].as_str().unwrap());
        assert_eq!(root_is_off.file(&own, json!({"disableAllHooks": false})).verdict(), Block);
    }
}

#[test]
fn the_main_checkouts_policy_applies_in_a_worktree_but_not_in_a_submodule() {
    let banned = || read().on(OLD_OPUS).file("/repo/.claude/modelgate.toml", BAN);
    for link in LINKS {
        assert_eq!(in_worktree(banned(), link).verdict(), Block);
        let with_own = in_worktree(banned(), link).file("/tree/.claude/modelgate.toml", "");
        assert_eq!(with_own.verdict(), Block);
    }
    for other in ["gitdir: /repo/.git/modules/tree\n", "nonsense"] {
        assert_eq!(in_worktree(banned(), other).verdict(), Pass);
    }
}

#[test]
fn a_worktree_without_agents_of_its_own_has_the_main_checkouts() {
    let spawn = call("Agent", json!({"subagent_type": "general-purpose"})).on(FABLE);
    let pinned = agent_file("general-purpose", "sonnet");
    let case = in_worktree(spawn, LINKS[0]).file("/repo/.claude/agents/a.md", pinned);
    assert_eq!(case.verdict(), Pass);
    assert_eq!(case.file("/tree/.claude/agents/b.md", agent_file("b", "opus")).verdict(), Block);
}

#[test]
fn managed_settings_that_keep_only_plugins_hooks_switch_the_users_off() {
    for (value, expected) in [
        (json!(true), Block),
        (json!(["mcp", "hooks"]), Block),
        (json!(["agents"]), Pass),
        (json!(false), Pass),
    ] {
        let setting = json!({"strictPluginOnlyCustomization": value});
        assert_eq!(change().file("/managed/managed-settings.json", &setting).verdict(), expected);
        assert_eq!(change().file("/repo/.claude/settings.json", &setting).verdict(), Pass);
    }
}

#[cfg(windows)]
#[test]
fn the_home_folder_is_no_project_whatever_its_case() {
    use modelgate_core::client::places::Places;
    let host = modelgate_core::Memory::new().with_var("USERPROFILE", r"C:\Users\José");
    let places = Places::find(&host, Some(r"c:\users\JOSÉ\work".as_ref()));
    assert_eq!(places.projects, [std::path::Path::new(r"c:\users\JOSÉ\work\.claude")]);
}

//! What the commands say about a policy, and the paths that they take.

use crate::home::*;

fn diff(home: &Home, old: &str, new: &str, options: &str) -> Ran {
    home.write("repo/a", old).write("repo/b", new).cli(&format!("policy diff a b {options}"))
}

#[test]
fn diff_names_the_models_that_a_list_shuts_out_and_not_all_that_they_might_do() {
    let (home, new) = (Home::new(), "[session]\nallowed = ['fable', 'opus>=5']");
    let ran = diff(&home, "", new, "");
    let models = "on the main thread: every haiku, every mythos, opus up to 4.x, every sonnet\n";
    assert!(ran.code == 1 && ran.out.contains(models), "{}", ran.out);
    assert!(ran.out.lines().count() < 30 && !ran.out.contains("workflow"), "{}", ran.out);
    let rows = diff(&home, "", new, "--json").json();
    let is_sonnet =
        |row: &&serde_json::Value| row["situation"] == "claude-sonnet-5 on the main thread";
    let row = rows.as_array().unwrap().iter().find(is_sonnet).unwrap();
    assert!(
        row["old"]["verdict"] == "PASS"
            && row["new"]["verdict"] == "BLOCK"
            && row["loosens"] == false
    );
}

#[test]
fn diff_puts_first_a_loosening_that_comes_with_a_ban() {
    let ran = diff(&Home::new(), "", "banned = ['sonnet']\nrules.MODELGATE_TAMPER = 'off'", "");
    let first = ran.out.lines().find(|line| line.contains(" -> ")).unwrap();
    assert!(first.starts_with("LOOSENS") && first.contains("MODELGATE_TAMPER"), "{}", ran.out);
}

#[test]
fn diff_finds_no_loosening_in_a_new_ban() {
    let home = Home::new();
    for ban in ["subagents.allowed = ['opus']", "session.allowed = []", "banned = ['*']"] {
        let ran = diff(&home, "", ban, "");
        assert!(ran.code == 1 && !ran.out.contains("LOOSENS"), "{}", ran.out);
    }
}

#[test]
fn diff_notices_any_change_of_a_limit() {
    let home = Home::new();
    let raised = [
        ("agents", "25", "30"),
        ("agents", "0", "1"),
        ("agents", "100000", "100001"),
        ("usd", "0.07", "0.08"),
        ("usd", "500", "600"),
        ("quota", "95", "99.5"),
    ];
    for (key, low, high) in raised {
        // The ban covers the agent that the comparison starts.
        let policy = |limit| format!("banned = ['sonnet']\nbudget.{key} = {limit}");
        for looser in [policy(high), "banned = ['sonnet']".to_owned()] {
            let (up, down) =
                (diff(&home, &policy(low), &looser, ""), diff(&home, &looser, &policy(low), ""));
            assert!(up.code == 1 && up.out.contains("LOOSENS"), "{}", up.out);
            assert!(down.out.contains("tightens") && !down.out.contains("LOOSENS"), "{}", down.out);
        }
    }
    assert_eq!(diff(&home, "budget.usd = 20", "budget.usd = '$20.00'", "").code, 0);
}

#[test]
fn check_notes_a_pattern_that_covers_no_known_model() {
    let home = Home::new();
    let ran =
        home.write(POLICY, "banned = ['prod-opus', 'opus-4.7*', 'haiku']").cli("policy check");
    assert!(ran.code == 0 && ran.err.contains("\"prod-opus\""), "{}", ran.err);
    assert_eq!(ran.err.lines().count(), 1);
}

#[test]
fn only_a_user_with_a_seat_meets_the_word() {
    let home = Home::new();
    let said = [home.cli("init").out, home.cli("policy show").out, home.read(POLICY)].concat();
    assert!(said.contains("mythos") && !said.to_lowercase().contains("seat"), "{said}");
    let seated = run(home.command(CLI).args(["policy", "show"]).env("MODELGATE_SEAT", "orc"), b"");
    assert!(seated.out.contains("apex_seats"));
    assert!(home.write(POLICY, "apex_seats = ['boss']").cli("policy show").out.contains("boss"));
}

#[test]
fn the_starters_ask_example_asks_a_user_with_no_seat() {
    let home = Home::new();
    home.cli("init");
    home.write(POLICY, home.read(POLICY).replace("# rules.", "rules."));
    let answer =
        home.hook(home.call("claude-fable-5", "Agent", serde_json::json!({"model": "fable"})));
    assert_eq!(answer["hookSpecificOutput"]["permissionDecision"], "ask");
}

#[test]
fn a_tilde_in_any_path_is_the_home_folder() {
    let home = Home::new();
    home.write(POLICY, BAN).write("home/u/call.json", home.banned_call().to_string());
    for arguments in [
        "sync ~/x --capture",
        "policy check ~/x/modelgate.toml",
        "policy diff ~/x/modelgate.toml ~/.claude/modelgate.toml",
        "audit ~/x --policy=~/x/modelgate.toml --html ~/x/report.html",
    ] {
        let ran = home.cli(arguments);
        assert_eq!(ran.code, 0, "{arguments}: {}", ran.err);
    }
    assert!(home.cli("explain ~/call.json").out.contains("BLOCK"));
    assert!(home.path("home/u/x/report.html").exists() && !home.path("repo/~").exists());
    let homeless = run(
        home.command(CLI)
            .env_remove("HOME")
            .env_remove("USERPROFILE")
            .args(["policy", "check", "~/p"]),
        b"",
    );
    assert!(homeless.code == 2 && homeless.err.contains("is not set"), "{}", homeless.err);
}

#[cfg(unix)]
#[test]
fn a_policy_that_is_a_link_to_nothing_is_reported() {
    let home = Home::new();
    home.link(POLICY, "moved/modelgate.toml");
    let start = home.hook(serde_json::json!({"hook_event_name": "SessionStart"}));
    assert!(start["systemMessage"].as_str().unwrap().contains("a link to nothing"), "{start}");
    assert_eq!(home.cli("policy check").code, 1);
}

#[test]
fn check_notes_a_line_that_has_less_effect_than_it_seems_to() {
    let cases = [
        ("subagents.pin_to = 'fable'", "pin_to has no effect"),
        ("banned = ['sonnet']\nsubagents.pin_to = 'sonnet'", "pin_to has no effect"),
        ("banned = ['opus-4-7']\naliases.prod-big = 'opus'", "has no version"),
    ];
    for (policy, note) in cases {
        let ran = Home::new().write("repo/a", policy).cli("policy check a");
        assert!(ran.code == 0 && ran.err.contains(note), "{policy}: {}", ran.err);
    }
    let sound = "banned = ['opus-4-7']\nsubagents.pin_to = 'opus'\naliases.small = 'haiku'";
    assert_eq!(Home::new().write("repo/a", sound).cli("policy check a").err, "");
}

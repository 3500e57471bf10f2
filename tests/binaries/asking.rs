//! `init` and `doctor` with a `claude` on PATH. This one is a script that prints the real one's words.

#![cfg(unix)]

use crate::home::*;
use crate::installed::*;

const LISTED: &str = r#"[{"id": "modelgate@skills-dir", "enabled": true}]"#;

struct Fake<'a> {
    version: &'a str,
    invalid: &'a str,
    plugins: &'a str,
    validation: &'a str,
}

const SOUND: Fake = Fake { version: "2.1.358", invalid: "", plugins: LISTED, validation: "{}" };

fn with_client(home: &Home, arguments: &str) -> Ran {
    run(home.command(CLI).env("PATH", home.path("bin")).args(arguments.split(' ')), b"")
}

impl Fake<'_> {
    fn run(&self, home: &Home, arguments: &str) -> Ran {
        let Self { version, invalid, plugins, validation } = self;
        let file = home.path(SETTINGS).display().to_string();
        let invalid: String = invalid.lines().map(|line| format!("- {file} › {line}\n")).collect();
        let script = format!(
            "case \"$1 $2\" in
            '--version ') echo '{version} (Claude Code)';;
            'doctor ') echo 'Claude Code doctor\n\nInvalid settings\n{invalid}\nRemote Control\n- {file}: no';;
            'plugin list') echo '{plugins}';;
            'plugin validate') echo '{validation}';;
            esac"
        );
        home.script("bin/claude", &script);
        with_client(home, arguments)
    }
}

#[test]
fn the_client_says_which_settings_it_ignores() {
    let home = Home::installed();
    let partial = "permissions.allow: Invalid permission rule \"x(\" was skipped: Malformed\n\
        hooks.New: Unknown hook event \"New\" was ignored. Valid events: Stop";
    let ran = Fake { invalid: partial, ..SOUND }.run(&home, "doctor");
    assert!(ran.code == 0 && ran.out.contains("All is well"), "{}", ran.out);
    let fatal = Fake { invalid: "cleanupPeriodDays: Number must be greater than 0", ..SOUND };
    assert_eq!(failing(&fatal.run(&home, "doctor --json")), "settings");
    let ran = fatal.run(&home, "init");
    assert!(ran.code == 1 && ran.err.contains("cleanupPeriodDays"), "{}", ran.err);
}

#[test]
fn the_client_says_whether_it_loads_the_mod() {
    let home = Home::installed();
    let failed = r#"[{"id": "modelgate@skills-dir", "enabled": false, "errors": ["name taken"]}]"#;
    let unreadable =
        r#"{"contents": [{"errors": []}, {"errors": [{"message": "no such event"}]}]}"#;
    for (fake, cause) in [
        (Fake { plugins: "[]", ..SOUND }, "not among the enabled"),
        (Fake { plugins: failed, ..SOUND }, "name taken"),
        (Fake { validation: unreadable, ..SOUND }, "no such event"),
    ] {
        let ran = fake.run(&home, "doctor --json");
        assert!(failing(&ran) == "mod" && ran.out.contains(cause), "{}", ran.out);
    }
    let before_mods = Fake { version: "2.1.251", plugins: "[]", ..SOUND };
    let ran = before_mods.run(&home, "doctor");
    assert!(ran.code == 0 && ran.out.contains("loads no mods"));
    home.write(POLICY, "budget.agents = 5");
    assert_eq!(failing(&before_mods.run(&home, "doctor --json")), "budget");
}

#[test]
fn a_client_that_would_drop_the_settings_is_refused() {
    let (home, old) = (Home::new(), Fake { version: "2.1.100", ..SOUND });
    let ran = old.run(&home, "init");
    assert!(ran.code == 2 && ran.err.contains("2.1.100") && !home.path("home").exists());
    assert_eq!(Fake { version: "2.1.101", ..SOUND }.run(&home, "init").code, 0);
    assert_eq!(failing(&old.run(&home, "doctor --json")), "client");
}

#[test]
fn a_client_that_is_absent_broken_or_stuck_leaves_a_note() {
    let home = Home::installed();
    for (script, cause) in
        [("", "no `claude` on PATH"), ("exit 3", "no version"), ("exec /bin/sleep 50", "no answer")]
    {
        if !script.is_empty() {
            home.script("bin/claude", script);
        }
        let ran = with_client(&home, "doctor");
        assert!(ran.code == 0 && ran.out.contains(cause), "{}", ran.out);
        assert!(!ran.out.contains("All is well"));
    }
}

#[test]
fn a_repositorys_own_claude_is_never_run() {
    let home = Home::installed();
    home.script("repo/claude", ": > ran");
    run(home.command(CLI).env("PATH", ".:").arg("doctor"), b"");
    assert!(!home.path("repo/ran").exists());
}

#[test]
fn a_client_that_ignores_args_cannot_run_a_bare_path_with_a_space() {
    let home = Home::installed();
    let hook = home.unpack("a b").with_file_name("modelgate-hook");
    home.write(SETTINGS, home.read(SETTINGS).replace(&home.wired_hook(), hook.to_str().unwrap()));
    for (version, expected) in [("2.1.138", "command"), ("2.1.139", "")] {
        assert_eq!(failing(&Fake { version, ..SOUND }.run(&home, "doctor --json")), expected);
    }
}

#[test]
fn a_skill_is_blocked_on_a_client_whose_mods_cannot_move_it() {
    let home = Home::installed();
    let skill = "---\ncontext: fork\n---\n";
    home.set("model", "fable".into()).write("repo/.claude/skills/s/SKILL.md", skill);
    for (version, expected) in [("2.1.290", "definitions"), ("2.1.358", "")] {
        assert_eq!(failing(&Fake { version, ..SOUND }.run(&home, "doctor --json")), expected);
    }
}

#[test]
fn a_skills_inline_shell_is_wired_only_for_a_client_that_knows_the_event() {
    let (home, older) = (Home::installed(), Fake { version: "2.1.331", ..SOUND });
    let is_wired = || home.read(SETTINGS).contains("PreSkillShellCommand");
    assert!(is_wired());
    older.run(&home, "init");
    assert!(!is_wired());
    assert_eq!(failing(&older.run(&home, "doctor --json")), "");
    // These are the entries that 0.1.0 wrote. A change beside them is no tampering.
    let change = serde_json::json!({"hook_event_name": "ConfigChange", "source": "user_settings"});
    assert_eq!(home.hook(change).to_string(), "{}");

    assert!(SOUND.run(&home, "doctor").out.contains("not wired at PreSkillShellCommand"));
    SOUND.run(&home, "init");
    assert!(is_wired());
}

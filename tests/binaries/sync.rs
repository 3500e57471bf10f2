//! `sync`.

use crate::home::*;
use serde_json::json;
use std::fs;

const LIVE: &str = "home/u/.claude/hooks";

fn in_step() -> Home {
    let home = Home::new();
    home.write(POLICY, BAN)
        .write(&format!("{LIVE}/a.sh"), "one\n")
        .write(&format!("{LIVE}/lib/b.sh"), "two\n");
    #[cfg(unix)]
    home.chmod(&format!("{LIVE}/a.sh"), 0o750);
    assert_eq!((home.cli("sync d --capture").code, home.cli("sync d --check").code), (0, 0));
    home
}

fn drifted() -> Home {
    let home = in_step();
    home.write(POLICY, "# lifted\u{1b}[2J\n").write(&format!("{LIVE}/new.sh"), "three\n");
    #[cfg(unix)]
    home.chmod(&format!("{LIVE}/a.sh"), 0o640);
    fs::remove_file(home.path(&format!("{LIVE}/lib/b.sh"))).unwrap();
    home
}

fn backup(ran: &Ran, name: &str) -> String {
    let folder =
        ran.out.lines().find_map(|line| line.strip_prefix("saved ")?.split_once(" in ")).unwrap().1;
    fs::read_to_string(format!("{folder}/{name}")).unwrap()
}

#[test]
fn check_shows_each_kind_of_drift_and_writes_nothing() {
    let home = drifted();
    let expected = [
        #[cfg(unix)]
        ("hooks/a.sh", "run_bit_lost"),
        ("hooks/lib/b.sh", "missing"),
        ("hooks/new.sh", "untracked"),
        ("modelgate.toml", "changed"),
    ];
    assert_eq!(
        home.cli("sync d --check --json").json(),
        json!(expected.map(|(path, drift)| json!({"path": native(path), "drift": drift})))
    );
    let ran = home.cli("sync d --check");
    assert!(
        ran.code == 1 && ran.out.contains("-banned = ") && ran.out.contains(r"+# lifted\u{1b}[2J"),
        "{}",
        ran.out
    );
    assert!(home.cli("sync d --install --prune --dry-run").out.contains("would delete"));
    assert_eq!(home.cli("sync d --check").out, ran.out);
    assert!(!home.path("home/u/.claude/modelgate").exists());
}

#[test]
fn install_saves_what_it_replaces_and_deletes_only_on_request() {
    let home = drifted();
    assert!(backup(&home.cli("sync d --install"), "modelgate.toml").contains("lifted"));
    assert_eq!(home.read(POLICY), BAN);
    #[cfg(unix)]
    assert_eq!(home.mode(&format!("{LIVE}/a.sh")), 0o750);
    assert_eq!(home.read(&format!("{LIVE}/new.sh")), "three\n");
    assert_eq!(backup(&home.cli("sync d --install --prune"), "hooks/new.sh"), "three\n");
    assert_eq!(home.cli("sync d --check").code, 0);
}

#[test]
fn capture_goes_the_other_way() {
    let home = drifted();
    assert_eq!(backup(&home.cli("sync d --capture"), "modelgate.toml"), BAN);
    assert_eq!(
        (home.read("repo/d/hooks/new.sh"), home.read("repo/d/hooks/lib/b.sh")),
        ("three\n".into(), "two\n".into())
    );
}

#[test]
fn a_wrong_folder_or_a_failed_backup_is_an_error_that_loses_nothing() {
    let home = drifted();
    home.write("repo/empty/README", "").write("home/u/.claude/modelgate", "in the way");
    for arguments in [
        "sync nowhere --check",
        "sync empty --install --prune",
        "sync d --install --prune",
        "sync d",
        "sync ../home/u/.claude/hooks/d --capture",
    ] {
        assert_eq!(home.cli(arguments).code, 2, "{arguments}");
    }
    assert!(home.read(POLICY).contains("lifted") && home.path(&format!("{LIVE}/new.sh")).exists());
}

#[cfg(unix)]
#[test]
fn a_fifo_is_an_error() {
    let home = in_step();
    home.fifo(&format!("{LIVE}/pipe"));
    assert!(home.cli("sync d --check").err.contains("not a regular file"));
}

#[cfg(unix)]
#[test]
fn links_never_carry_a_change_to_another_file() {
    let home = in_step();
    home.link(&format!("{LIVE}/common"), home.path("repo/d/hooks/lib"));
    assert!(home.cli("sync d --install --prune").out.contains("linked folder"));
    assert_eq!(home.read("repo/d/hooks/lib/b.sh"), "two\n");

    home.link(&format!("{LIVE}/post.sh"), "a.sh");
    home.write("repo/d/hooks/post.sh", "other\n");
    assert!(home.cli("sync d --install").err.contains("are one file"));
    assert_eq!(home.read(&format!("{LIVE}/a.sh")), "one\n");
}

#[test]
fn killed_at_any_point_it_leaves_each_file_whole() {
    let home = Home::new();
    let (old, new) = ("o".repeat(200_000), "n".repeat(300_000));
    for kill_after in 0..6 {
        for file in 0..12 {
            home.write(&format!("{LIVE}/{file:02}"), &old)
                .write(&format!("repo/d/hooks/{file:02}"), &new);
        }
        let mut child = home
            .command(CLI)
            .args(["sync", "d", "--install"])
            .stdout(std::process::Stdio::piped())
            .spawn()
            .unwrap();
        let mut lines =
            std::io::BufRead::lines(std::io::BufReader::new(child.stdout.take().unwrap()));
        lines.nth(kill_after).unwrap().unwrap();
        child.kill().unwrap();
        child.wait().unwrap();
        assert!(
            (0..12).all(|file| [&old, &new].contains(&&home.read(&format!("{LIVE}/{file:02}"))))
        );
    }
    assert_eq!((home.cli("sync d --install").code, home.cli("sync d --check").code), (0, 0));
}

#[test]
fn a_policy_with_a_fault_is_never_installed() {
    let oversized = "# padding\n".repeat(30_000);
    for broken in
        ["banned = ['opus-4-7'", "banned = ['opsu']", "[session]\nalowed = []", &oversized]
    {
        let home = Home::new();
        home.write(POLICY, BAN)
            .write("repo/t/modelgate.toml", broken)
            .write("repo/t/hooks/a.sh", "");
        for arguments in ["sync t --install", "sync t --install --dry-run"] {
            let ran = home.cli(arguments);
            assert!(
                ran.code == 2 && ran.err.contains(&native("t/modelgate.toml has a fault")),
                "{}",
                ran.err
            );
        }
        assert_eq!(home.read(POLICY), BAN);
        assert!(!home.path("home/u/.claude/hooks").exists());
    }
}

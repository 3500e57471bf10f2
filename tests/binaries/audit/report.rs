//! What the terminal and the page show.

use super::*;

#[test]
fn the_report_opens_with_the_answer() {
    let home = Home::new();
    write(&home, "s", &[million(1, FABLE), million(2, FABLE), million(3, FABLE)]);
    write(&home, "s/subagents/agent-a", &[million(4, FABLE)]);
    let out = home.cli("audit").out;
    let opening: Vec<_> =
        out.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ")).collect();
    let expected = [
        "Total $40.00 1 session on 2026-10-01; 4 responses, 4.0M tokens",
        "Subagents $10.00 25% of the total",
        "Leaked $10.00 25% of the total ran against the policy; 1 finding",
    ];
    assert_eq!(opening[..3], expected);
    assert!(
        opening.contains(&format!("$40.00 2026-10-01 /work/app s 1 agent, $10.00, mostly {FABLE}")),
        "{out}"
    );
    assert_eq!(out.matches("you do not pay").count(), 1);
}

#[test]
fn findings_are_grouped_by_project_and_all_can_be_seen() {
    let home = Home::new();
    for id in 0..25 {
        let line = reply(id, OPUS, id, json!({"cwd": format!("/work/app{}", id % 5)}));
        write(&home, &format!("s{id}"), &[line]);
    }
    let (brief, all) = (home.write(POLICY, BAN).cli("audit").out, home.cli("audit --all").out);
    let counts = |out: &str| {
        [": 5 findings", "which is banned", "--all lists"].map(|it| out.matches(it).count())
    };
    assert_eq!([counts(&brief), counts(&all)], [[3, 9, 2], [5, 25, 0]], "{brief}");
    assert!(
        brief.contains("and 16 more findings") && brief.contains("and 15 more sessions"),
        "{brief}"
    );
}

#[test]
fn the_time_axis_fits_the_data() {
    for (last, unit, bars) in [
        ("2026-10-01T00:09:00Z", "minute", 10.0),
        ("2026-10-01T19:00:00Z", "hour", 20.0),
        ("2026-10-20T00:00:00Z", "day", 20.0),
        ("2027-02-11T00:00:00Z", "week", 20.0),
    ] {
        let home = Home::new();
        write(&home, "s", &[plain(0, SONNET), reply(1, SONNET, 1, json!({"timestamp": last}))]);
        home.cli("audit --html page.html");
        let (page, last_bar) = (home.read("repo/page.html"), 100.0 - 90.0 / bars);
        assert!(
            page.contains(&format!("<h2>Cost per {unit}<"))
                && page.contains(&format!("<rect x=\"{last_bar:.2}%\"")),
            "{page}"
        );
    }
}

#[test]
fn a_session_shows_as_a_tree() {
    let out = eventful().cli("audit --session s1").out;
    let names: Vec<_> = out
        .lines()
        .filter(|line| line.contains("─ "))
        .map(|line| line.split("  2026").next().unwrap().trim_end())
        .collect();
    assert_eq!(names, ["├─ <b>Plan a", "│  └─ inner c", "├─ subagent b", "└─ subagent d in wf_1"]);
}

#[test]
fn no_output_holds_content_or_live_markup() {
    let home = eventful();
    let outputs = ["audit --all --html page.html", "audit --json", "audit --session s1 --json"]
        .map(|arguments| home.cli(arguments).out);
    let page = home.read("repo/page.html");
    assert!(
        outputs
            .iter()
            .chain([&page])
            .all(|output| output.contains(FABLE) && !output.contains("SECRET"))
    );
    assert!(
        page.contains("&lt;b&gt;Plan")
            && page.contains("<rect")
            && !page.contains("<script")
            && !page.contains("://")
    );
}

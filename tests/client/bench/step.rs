//! What a guard adds to one step of the real client: the time from one request to the next, with a
//! Read call between them. `scripts/bench client` runs it.

use std::time::{Duration, Instant};

use modelgate_client_tests::script::{Call, MAIN, cue, skill};
use modelgate_client_tests::{Run, Sandbox, Session};
use serde_json::json;

const STEPS: usize = 50;
/// The client is still starting up during these.
const FIRST_STEPS: usize = 10;
/// No round begins after this long.
const DURATION: Duration = Duration::from_secs(100);

const BAN: &str = "banned = ['opus-4-7']";

struct Side {
    name: &'static str,
    install: fn() -> Sandbox,
    /// The model that a code review finishes on, so that a guard that is off cannot win.
    review_on: Option<&'static str>,
}

const NOTHING: usize = 0;
const NODE: usize = 1;
const SIDES: [Side; 7] = [
    Side { name: "Nothing", install: Sandbox::bare, review_on: Some("fable") },
    Side { name: "An empty Node hook", install: empty_node_hook, review_on: Some("fable") },
    Side { name: "An empty mod", install: empty_mod, review_on: Some("fable") },
    Side { name: "The hook alone", install: || Sandbox::hook_only(""), review_on: None },
    Side { name: "Hook and mod", install: || Sandbox::gated(""), review_on: Some("opus") },
    Side {
        name: "The hook alone, under a ban",
        install: || Sandbox::hook_only(BAN),
        review_on: None,
    },
    Side {
        name: "Hook and mod, under a ban",
        install: || Sandbox::gated(BAN),
        review_on: Some("opus"),
    },
];

fn main() {
    // `cargo test --all-targets` runs this too, without the flag.
    if !std::env::args().any(|argument| argument == "--bench") {
        return;
    }
    // The sides take turns, so that a slow moment hits all alike.
    let start = Instant::now();
    let mut times = SIDES.map(|_| Vec::new());
    while start.elapsed() < DURATION {
        for (side, times) in SIDES.iter().zip(&mut times) {
            times.extend(side.step_times());
        }
    }

    println!("\nMedians of {} steps each.\n", times[NOTHING].len());
    let medians = times.map(median_ms);
    println!("| Installed | A step | Added | Share of what Node adds |\n|---|--:|--:|--:|");
    for (side, median) in SIDES.iter().zip(medians) {
        let added = median - medians[NOTHING];
        let share = added / (medians[NODE] - medians[NOTHING]);
        println!("| {} | {median:.1} ms | {added:.1} ms | {:.0}% |", side.name, share * 100.0);
    }
}

impl Side {
    fn step_times(&self) -> Vec<Duration> {
        let sandbox = (self.install)();
        let read = |step| {
            let name = format!("project/{step}.txt");
            sandbox.write(&name, "A line.\n");
            Call::new("Read", json!({ "file_path": sandbox.path(&name) })).turn()
        };
        let review = skill("code-review", &cue("review")).turn();
        let run = Session::on("fable")
            .script(MAIN, (0..STEPS).map(read).chain([review]))
            .script("review", [read(STEPS)])
            .run(&sandbox);
        assert_eq!(finished_review_on(&run), self.review_on, "{}{run}", self.name);

        let asked: Vec<_> = run.requests(MAIN).map(|exchange| exchange.asked_at).collect();
        asked[FIRST_STEPS..=STEPS].windows(2).map(|pair| pair[1] - pair[0]).collect()
    }
}

fn finished_review_on(run: &Run) -> Option<&'static str> {
    let last = run.models("review").into_iter().nth(1)?;
    ["fable", "opus"].into_iter().find(|model| last.contains(model))
}

fn median_ms(mut times: Vec<Duration>) -> f64 {
    times.sort();
    times[times.len() / 2].as_secs_f64() * 1000.0
}

fn empty_node_hook() -> Sandbox {
    let sandbox = Sandbox::bare();
    let hook = json!({ "type": "command", "command": "node", "args": ["-e", "0"] });
    sandbox.set("hooks", json!({ "PreToolUse": [{ "hooks": [hook] }] }));
    sandbox
}

/// It passes each request on, which is the least that a mod must do to see one.
fn empty_mod() -> Sandbox {
    let code = "export const register = on => {
        on('turn.step', async function* ($, e, next) { return yield* next(e) })
    }";
    let files = [
        (".claude-plugin/plugin.json", r#"{"name":"empty"}"#),
        ("hooks/hooks.json", r#"{"modules":["./register.js"]}"#),
        ("hooks/register.js", code),
    ];
    let sandbox = Sandbox::bare();
    for (name, text) in files {
        sandbox.write(&format!("home/.claude/skills/empty/{name}"), text);
    }
    sandbox
}

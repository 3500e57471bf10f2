//! `audit` against ccusage: its speed, its memory, and whether the two agree.

use crate::history::{History, SAMPLE_FILES, sample_size};
use crate::race::{Runner, race};
use crate::work::Bench;
use serde_json::Value;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

const IN_EVERY_REPORT: &str = "claude-sonnet-5";
const TOKEN_FIELDS: [&str; 4] =
    ["input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens"];

struct Folder {
    name: &'static str,
    files: usize,
    size_of_file: fn(usize) -> usize,
    rounds: usize,
}

const FOLDERS: [Folder; 3] = [
    Folder { name: "Like the sample", files: SAMPLE_FILES, size_of_file: sample_size, rounds: 15 },
    Folder {
        name: "Ten times that",
        files: 10 * SAMPLE_FILES,
        size_of_file: sample_size,
        rounds: 5,
    },
    Folder { name: "Short sessions", files: 50_000, size_of_file: |_| 5_000, rounds: 3 },
];

impl Bench {
    pub fn audit(&self) {
        self.write(".claude/modelgate.toml", "banned = ['opus-4-6']");
        self.write("repo/.git/HEAD", "");
        println!(
            "\n| Folder | Files | Size | audit | ccusage | Ratio | Memory | With `--json` | Tokens | Dollars |\n|---|--:|--:|--:|--:|--:|--:|--:|--:|--:|"
        );
        let shapes = FOLDERS.map(|folder| self.audit_of(&folder));
        println!("\n{}", shapes[0]);
    }

    /// Prints the folder's row, and returns a description of its shape.
    fn audit_of(&self, folder: &Folder) -> String {
        let projects = self.root.join(".claude/projects");
        let history = History::write(&projects, (0..folder.files).map(folder.size_of_file));
        assert!(Command::new("sync").status().unwrap().success());
        let (mut text, mut json) =
            (self.cli("audit", IN_EVERY_REPORT), self.cli("audit --json", IN_EVERY_REPORT));
        let mut ccusage = self.ccusage();
        let (tokens, dollars) = differences(&printed(&mut json), &printed(&mut ccusage));
        assert!(tokens.abs() < 1.0 && dollars.abs() < 3.0, "{tokens}% and {dollars}% off ccusage");
        let text_mb = race(std::slice::from_mut(&mut text), 1)[0].peak_mb;
        let timings = race(&mut [json, ccusage], folder.rounds);
        let (ours, theirs) = (&timings[0], &timings[1]);
        println!(
            "| {} | {} | {} MB | {:.0} ms | {:.0} ms | {:.1}× | {text_mb:.0} MB | {:.0} MB | {tokens:+.2}% | {dollars:+.2}% |",
            folder.name,
            folder.files,
            history.sizes.iter().sum::<usize>() / 1_000_000,
            ours.median_ms,
            theirs.median_ms,
            theirs.median_ms / ours.median_ms,
            ours.peak_mb
        );
        fs::remove_dir_all(projects).unwrap();
        shape(history)
    }

    fn ccusage(&self) -> Runner {
        let program = PathBuf::from(
            std::env::var_os("CCUSAGE").unwrap_or_else(|| panic!("run scripts/bench")),
        );
        let arguments = ["claude", "daily", "--offline", "--mode", "calculate", "--json"];
        self.runner("ccusage", Path::new(&program), &arguments, IN_EVERY_REPORT)
    }
}

fn printed(runner: &mut Runner) -> Value {
    serde_json::from_slice(&runner.command.output().unwrap().stdout).unwrap()
}

/// By how many percent our tokens and our dollars are above theirs.
fn differences(ours: &Value, theirs: &Value) -> (f64, f64) {
    let our = |field: &str| ours["total"][field].as_f64().unwrap();
    let above =
        |sum: f64, field: &str| (sum / theirs["totals"][field].as_f64().unwrap() - 1.0) * 100.0;
    (above(TOKEN_FIELDS.map(our).iter().sum(), "totalTokens"), above(our("usd"), "totalCost"))
}

fn shape(History { bytes, mut sizes, .. }: History) -> String {
    sizes.sort_unstable();
    let [user, progress, assistant, _] =
        bytes.map(|kind| kind as f64 / bytes.iter().sum::<usize>() as f64 * 100.0);
    format!(
        "The first folder's median file has {} KB and its largest {:.1} MB. By bytes it is {user:.0}% user, {progress:.0}% progress and {assistant:.0}% assistant lines.",
        sizes[sizes.len() / 2] / 1000,
        sizes[sizes.len() - 1] as f64 / 1e6
    )
}

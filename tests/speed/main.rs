//! The benchmark: whole processes, interleaved with their baselines. `scripts/bench` runs it.

#![allow(
    clippy::unwrap_used,
    clippy::indexing_slicing,
    clippy::panic,
    reason = "a benchmark fails by panicking"
)]

mod audit;
mod corpus;
mod history;
mod race;
mod work;

use std::path::PathBuf;
use work::Bench;

fn main() {
    // `cargo test --all-targets` runs this too, without the flag.
    if !std::env::args().any(|argument| argument == "--bench") {
        return;
    }
    let programs = PathBuf::from(
        std::env::var_os("MODELGATE_BIN_DIR").unwrap_or_else(|| panic!("run scripts/bench")),
    );
    let is_wanted = |part: &str| std::env::args().any(|argument| argument == part);
    let parts = [
        ("hook", Bench::hook_and_commands as fn(&_)),
        ("limits", Bench::limits),
        ("audit", Bench::audit),
    ];
    for (_, part) in parts.into_iter().filter(|(name, _)| is_wanted(name)) {
        let scratch = tempfile::tempdir().unwrap();
        // Giving each child a folder would start it by `fork`, which adds to both sides and flatters a ratio.
        std::fs::create_dir(scratch.path().join("repo")).unwrap();
        std::env::set_current_dir(scratch.path().join("repo")).unwrap();
        part(&Bench { programs: programs.clone(), root: scratch.path().to_owned() });
    }
}

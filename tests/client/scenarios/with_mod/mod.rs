//! Both doors: the settings hook, and the mod, which acts before a request is sent.

mod allowances;
mod bans;
mod budgets;
mod doors;
mod moves;
mod reroutes;
mod tamper;

use modelgate_client_tests::{Feature, client_has, client_is_named};

const BANNED_RUNNING: &str = "MODELGUARD_BANNED_RUNNING";
const RESERVED_RUNNING: &str = "MODELPIN_FABLE_RUNNING";
const MOVED: &str = "MODELPIN_AUTO_PINNED";
const UNGUARDED: &str = "MODELGATE_UNGUARDED";

pub fn scenarios() -> Vec<libtest_mimic::Trial> {
    let files = [
        allowances::scenarios(),
        bans::scenarios(),
        budgets::scenarios(),
        doors::scenarios(),
        moves::scenarios(),
        reroutes::scenarios(),
        tamper::scenarios(),
    ];
    let has_mods = client_is_named() && client_has(Feature::Mods);
    let if_loaded = |trial: libtest_mimic::Trial| {
        let is_ignored = trial.has_ignored_flag() || !has_mods;
        trial.with_ignored_flag(is_ignored)
    };
    files.into_iter().flatten().map(if_loaded).collect()
}

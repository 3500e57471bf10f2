//! modelgate, as installed, inside the real Claude Code client. Run by `scripts/test-client`.
//!
//! Tests assert on which model the API was asked for, which calls took effect, and verdict codes.
//! One that expects a block first plays its session without modelgate, to show the leak is real.
//! Those in `with_mod` have both doors. The others have the hook alone, as an older client does.

/// Lists a file's scenarios. `name if Feature` is ignored on a client that lacks the feature.
macro_rules! scenarios {
    ($($name:ident $(if $($feature:ident)&&+)?,)+) => {
        pub fn scenarios() -> Vec<libtest_mimic::Trial> {
            vec![$(crate::trial(
                concat!(module_path!(), "::", stringify!($name)),
                &[$($(modelgate_client_tests::Feature::$feature),+)?],
                $name,
            )),+]
        }
    };
}

mod agents;
mod audit;
mod backstop;
mod differential;
mod doctor;
mod kill_switch;
mod launches;
mod overrides;
mod policy_keys;
mod routes;
mod skills;
mod tamper;
mod warnings;
mod with_mod;
mod workflows;

use std::process::ExitCode;

use libtest_mimic::{Arguments, Trial};
use modelgate_client_tests::{Feature, client_has, client_is_named};

const BANNED: &str = "claude-opus-4-7";
const ALLOWED: &str = "claude-sonnet-4-5";
const BAN: &str = r#"banned = ["opus-4-7"]"#;

fn main() -> ExitCode {
    let files = [
        agents::scenarios(),
        audit::scenarios(),
        backstop::scenarios(),
        differential::scenarios(),
        doctor::scenarios(),
        kill_switch::scenarios(),
        launches::scenarios(),
        overrides::scenarios(),
        policy_keys::scenarios(),
        skills::scenarios(),
        tamper::scenarios(),
        warnings::scenarios(),
        with_mod::scenarios(),
        workflows::scenarios(),
    ];
    libtest_mimic::run(&Arguments::from_args(), files.into_iter().flatten().collect()).exit_code()
}

/// A plain `cargo test` names no client, so it ignores them all.
fn trial(path: &str, needs: &[Feature], scenario: fn()) -> Trial {
    let applies = client_is_named() && needs.iter().copied().all(client_has);
    let run = move || {
        scenario();
        Ok(())
    };
    Trial::test(path.trim_start_matches("scenarios::"), run).with_ignored_flag(!applies)
}

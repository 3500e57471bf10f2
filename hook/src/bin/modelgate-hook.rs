//! The hook: one payload on stdin, one JSON object on stdout, and always exit 0.

// Rust's own start-up reads /proc and maps a signal stack, which is dear on every tool call.
#![no_main]
#![deny(unsafe_code)]

use modelgate::{Machine, log, platform, state};
use modelgate_core::decision::log::Cause;
use modelgate_core::host::limit::PAYLOAD_READ_BYTES;
use modelgate_core::{Decision, judge};
use std::ffi::c_int;
use std::io::{self, Read, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};

#[allow(unsafe_code, reason = "the C entry point, and the only `main` in this program")]
#[unsafe(no_mangle)]
extern "C" fn main(argument_count: c_int) -> c_int {
    platform::survive_failed_writes();
    if argument_count > 1 && obeys_option() {
        return 0;
    }
    let payload = read_payload();
    let machine = Machine::live();
    let decision = catch_unwind(AssertUnwindSafe(|| {
        // Debug builds can be made to panic, so that a test sees the hook survive it.
        debug_assert!(std::env::var_os("MODELGATE_DEBUG_PANIC").is_none());
        state::judge_and_save(&machine, || judge(&payload, &machine))
    }));
    let decision =
        decision.unwrap_or_else(|_| Decision::failed_open(Cause::InternalError, &machine));

    // Neither a closed pipe nor a full disk may change the verdict or the exit code.
    let _ = io::stdout().write_all((decision.hook_output() + "\n").as_bytes());
    if let (Some(record), Some(files)) = (&decision.record, &decision.log_files) {
        let _ = log::append(record, files);
    }
    0
}

/// Acts on the first argument, if it is one of the program's two options.
fn obeys_option() -> bool {
    match std::env::args_os().nth(1).as_ref().and_then(|option| option.to_str()) {
        Some("--version") => {
            drop(writeln!(io::stdout(), "modelgate-hook {}", env!("CARGO_PKG_VERSION")))
        }
        // The mod runs this while an agent waits for the user's answer.
        Some("--idle") => std::thread::sleep(std::time::Duration::from_secs(5)),
        _ => return false,
    }
    true
}

fn read_payload() -> Vec<u8> {
    let (mut payload, most) = (Vec::with_capacity(4096), PAYLOAD_READ_BYTES);
    if io::stdin().take(most).read_to_end(&mut payload).is_ok_and(|read| read as u64 == most) {
        // A client whose write fails may take the hook for broken, and let the call through.
        let _ = io::copy(&mut io::stdin().take(most), &mut io::sink());
    }
    payload
}

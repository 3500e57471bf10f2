//! The hook's cost is mostly page faults, so on Linux the code of an ordinary call is linked side by side.

use std::env::var;

fn main() {
    println!("cargo::rerun-if-changed=startup.ld");
    // Not every linker takes this kind of script, so one that the user has chosen is left alone.
    let flags = var("CARGO_ENCODED_RUSTFLAGS").unwrap_or_default();
    let has_own_linker = var("RUSTC_LINKER").is_ok() || flags.contains("fuse-ld");
    if let (Ok("linux"), Ok("release"), false, Ok(folder)) = (
        var("CARGO_CFG_TARGET_OS").as_deref(),
        var("PROFILE").as_deref(),
        has_own_linker,
        var("CARGO_MANIFEST_DIR"),
    ) {
        println!("cargo::rustc-link-arg-bin=modelgate-hook=-T{folder}/startup.ld");
    }
}

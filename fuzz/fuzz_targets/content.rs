#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    modelgate_laws::witnesses::content_never_changes_the_verdict(bytes);
});

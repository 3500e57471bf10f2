#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    modelgate_laws::bytes::any_script_keeps_its_verdict_under_a_comment(bytes);
});

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    modelgate_laws::bytes::any_command_is_a_launch_only_outside_quotes(bytes);
});

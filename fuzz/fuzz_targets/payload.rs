#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    modelgate_laws::bytes::any_payload_gives_one_valid_object(bytes);
});

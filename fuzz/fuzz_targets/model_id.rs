#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    modelgate_laws::bytes::any_id_is_banned_by_its_own_spelling(bytes);
});

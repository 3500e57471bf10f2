#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    modelgate_laws::bytes::any_policy_text_leaves_earlier_bans_standing(bytes);
});

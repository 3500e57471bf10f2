#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    modelgate_laws::transcripts::a_cut_final_line_is_no_evidence(bytes);
});

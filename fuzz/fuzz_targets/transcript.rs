#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    modelgate_laws::transcripts::any_transcript_reads_the_same_both_ways(bytes);
});

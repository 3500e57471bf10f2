#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    modelgate_laws::bytes::any_frontmatter_ignores_line_endings_and_body(bytes);
});

//! Empties a line's prose before it is parsed.
//!
//! Most bytes of a reply are in strings that the audit never looks at, and the parser stops at each
//! escape in them. Finding their closing quotes is several times faster.

use memchr::memchr_iter;
use memchr::memmem::Finder;
use std::sync::LazyLock;

/// No rule reads these. A key that is missing here only costs time.
const PROSE: [&[u8]; 8] = [
    b"\"thinking",
    b"\"signature",
    b"\"text",
    b"\"content",
    b"\"prompt",
    b"\"old_string",
    b"\"new_string",
    b"\"stdout",
];
/// Between a key and its string. Inside a string these quotes would be escaped.
const BETWEEN: &str = r#"":""#;

/// Copies `line` into `short`, with an empty string for each value of prose.
pub fn abridge(line: &[u8], short: &mut Vec<u8>) {
    static FINDER: LazyLock<Finder> = LazyLock::new(|| Finder::new(BETWEEN));
    short.clear();
    let mut rest = line;
    while let Some(at) = FINDER.find(rest) {
        let (head, value) = rest.split_at(at + BETWEEN.len());
        let (to_key, _) = head.split_at(at);
        short.extend_from_slice(head);
        let is_prose = PROSE.iter().any(|key| to_key.ends_with(key));
        rest = is_prose.then(|| closing_quote_on(value)).flatten().unwrap_or(value);
    }
    short.extend_from_slice(rest);
}

/// `text` from the first quote that is not escaped.
fn closing_quote_on(text: &[u8]) -> Option<&[u8]> {
    memchr_iter(b'"', text).map(|at| text.split_at(at)).find_map(|(before, rest)| {
        let backslashes = before.iter().rev().take_while(|byte| **byte == b'\\').count();
        (backslashes % 2 == 0).then_some(rest)
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    #[test]
    fn only_prose_goes_whatever_the_strings_hold() {
        let (mut random, mut short) = (fastrand::Rng::with_seed(1), Vec::new());
        let pieces = ["\"", "\\", ":", ",", "text", "\"text\":\"", "é", "}"];
        for _ in 0..5000 {
            let mut text = || -> String {
                (0..random.usize(..6)).map(|_| pieces[random.usize(..pieces.len())]).collect()
            };
            let (command, item, prose) = (text(), text(), text());
            let line = |prose: &str| {
                json!({"command": command, "list": ["text", item], "text": prose, "z": {"text": prose}})
                    .to_string()
            };
            super::abridge(line(&prose).as_bytes(), &mut short);
            assert_eq!(String::from_utf8_lossy(&short), line(""));
        }
    }
}

//! Cuts a line's prose before it is parsed.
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

/// `line` with at most the first `kept` bytes of each value of prose.
pub fn abridge(line: &[u8], kept: usize) -> Vec<u8> {
    static FINDER: LazyLock<Finder> = LazyLock::new(|| Finder::new(BETWEEN));
    let (mut short, mut rest) = (Vec::with_capacity(line.len().min(4 << 10)), line);
    while let Some(at) = FINDER.find(rest) {
        let (head, value) = rest.split_at(at + BETWEEN.len());
        let (to_key, _) = head.split_at(at);
        short.extend_from_slice(head);
        let is_prose = PROSE.iter().any(|key| to_key.ends_with(key));
        rest = value;
        if is_prose && let Some(after) = closing_quote_on(value) {
            // The cut must not fall inside an escape or a character.
            let is_plain = |byte: &&u8| byte.is_ascii() && !matches!(byte, b'\\' | b'"');
            short.extend(value.iter().take(kept).take_while(is_plain));
            rest = after;
        }
    }
    short.extend_from_slice(rest);
    short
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
        let mut random = fastrand::Rng::with_seed(1);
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
            let short =
                |kept| String::from_utf8(super::abridge(line(&prose).as_bytes(), kept)).unwrap();
            let opening = prose.split(['"', '\\', 'é']).next().unwrap();
            assert_eq!([short(0), short(99)], [line(""), line(opening)]);
        }
    }
}

//! Outside text, on its way in and on its way into a message.

use std::borrow::Cow;

const SHOWN_CHARS: usize = 80;

/// Bytes as text. A BOM is honoured and bad sequences are replaced, so this cannot fail.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

/// `text` without the characters that steer a terminal or reorder a line.
pub fn printable(text: &str) -> String {
    let steers = |c: char| {
        c.is_control()
            || matches!(c, '\u{200b}'..='\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    text.chars().filter(|&c| !steers(c)).collect()
}

/// `text` made printable, with its middle cut out if it is long.
pub fn shown(text: &str) -> String {
    if text.chars().nth(SHOWN_CHARS).is_none() {
        return printable(text);
    }
    let head: String = text.chars().take(SHOWN_CHARS / 2).collect();
    let tail: Vec<char> = text.chars().rev().take(SHOWN_CHARS / 2).collect();
    printable(&format!("{head}…{}", String::from_iter(tail.iter().rev())))
}

/// Whether `word` is in a list whose entries spaces set apart.
pub(crate) fn is_in(list: &str, word: &str) -> bool {
    list.as_bytes().split(|&byte| byte == b' ').any(|entry| entry == word.as_bytes())
}

/// Turns byte offsets into line numbers.
pub(crate) struct LineIndex(Vec<usize>);

impl LineIndex {
    pub fn new(text: &str) -> Self {
        Self(memchr::memchr_iter(b'\n', text.as_bytes()).collect())
    }

    /// The 1-based line that holds `offset`.
    pub fn line(&self, offset: usize) -> usize {
        self.0.partition_point(|&newline| newline < offset) + 1
    }
}

/// The name in `names` that is fewest edits from `word`, and how many edits that is.
pub(crate) fn nearest<'a>(
    word: &str,
    names: impl IntoIterator<Item = &'a str>,
) -> Option<(usize, &'a str)> {
    let word = shown(word).to_lowercase();
    let distance = |name: &'a str| (strsim::osa_distance(&word, &name.to_lowercase()), name);
    names.into_iter().map(distance).min()
}

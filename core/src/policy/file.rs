//! A policy file as people leave it on disk.

use super::Layer;
use super::parse::{self, Damage};
use crate::client::places::Scope;
use crate::host::limit::POLICY_BYTES;
use crate::host::{Host, read_text, text_of};
use std::io::{ErrorKind, Read};
use std::path::{Path, PathBuf};

const APPENDED_UTF16: &str = "the text from here on is UTF-16, which PowerShell 5 appends with >>; \
    retype it in an editor and save the file as UTF-8";

impl Layer {
    /// Reads the text of one policy file. What is wrong with it goes into `faults`.
    pub fn parse(scope: Scope, path: PathBuf, text: &str) -> Self {
        // Pasted text often has no-break spaces, and joined files have a BOM in the middle.
        let text = text.replace(['\u{a0}', '\u{feff}'], " ");
        let (text, damage) =
            without_utf16(&text).map_or((text, None), |(text, it)| (text, Some(it)));
        parse::layer(scope, path, text, damage)
    }

    /// Reads one policy file, if it exists. One that cannot be read is a fault of its layer.
    pub(super) fn read(host: &dyn Host, scope: Scope, path: &Path) -> Option<Self> {
        let error = match read_text(host, path, POLICY_BYTES) {
            Ok(text) => return Some(Self::parse(scope, path.to_owned(), &text)),
            Err(error) => error,
        };
        let (text, message) = match error.kind() {
            ErrorKind::NotFound | ErrorKind::NotADirectory => return None,
            // Padding a file must not be a way to lift its bans.
            ErrorKind::FileTooLarge => {
                let start =
                    host.open(path).and_then(|it| text_of(it.take(POLICY_BYTES), POLICY_BYTES));
                let mut start = start.unwrap_or_default();
                start.truncate(start.rfind('\n').unwrap_or(0));
                (start, format!("the file cannot be read to its end: {error}"))
            }
            _ => (String::new(), format!("the file cannot be read: {error}")),
        };
        Some(Self::unread(scope, path, text, message))
    }

    /// A missing file that is a link was meant to be there, as when a dotfiles folder has moved.
    pub(super) fn of_broken_link(host: &dyn Host, scope: Scope, path: &Path) -> Option<Self> {
        let message = "the file cannot be read: it is a link to nothing";
        host.is_link(path).then(|| Self::unread(scope, path, String::new(), message.to_owned()))
    }

    fn unread(scope: Scope, path: &Path, start: String, message: String) -> Self {
        let damage = Damage { span: 0..usize::MAX, message, adds_a_line: false };
        Self { is_unread: true, ..parse::layer(scope, path.to_owned(), start, Some(damage)) }
    }
}

/// Read as UTF-8, UTF-16 has a NUL after each letter. Without those, it can still refuse something.
fn without_utf16(text: &str) -> Option<(String, Damage)> {
    let (before, after) = text.split_at(text.find('\0')?);
    let (first_letter, _) = before.char_indices().next_back().unwrap_or_default();
    let (sound, first_letter) = before.split_at(first_letter);
    let (middle, rest) = after.split_at(after.rfind('\0')?);
    // Its own BOM reads as replacement characters.
    let mut text = sound.trim_end_matches('\u{fffd}').to_owned();
    let start = text.len();
    let adds_a_line = !text.is_empty() && !text.ends_with('\n');
    if adds_a_line {
        text.push('\n');
    }
    text.extend(
        first_letter.chars().chain(middle.chars()).filter(|c| !['\0', '\u{fffd}'].contains(c)),
    );
    let damage =
        Damage { span: start..text.len(), message: APPENDED_UTF16.to_owned(), adds_a_line };
    text.push_str(rest.trim_start_matches('\0'));
    Some((text, damage))
}

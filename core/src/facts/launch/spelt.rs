//! The models that a command spells out, for a launch whose own model cannot be read.

use super::STEPS_PER_MODEL;
use crate::host::limit::{Effort, Limit};
use crate::model::ModelId;
use std::collections::BTreeSet;

/// The models that `words` spell out, alone or in a list such as `{fable,sonnet}`.
pub(super) fn models_among(words: &[String], effort: &Effort) -> Result<BTreeSet<String>, Limit> {
    let mut models = BTreeSet::new();
    for word in BTreeSet::from_iter(words) {
        let word = word.replace("\\n", "\n");
        let may_be_prose = word.contains(char::is_whitespace);
        let mut listed = Vec::new();
        for piece in pieces(&word) {
            effort.spend(STEPS_PER_MODEL + piece.len())?;
            if names_model(piece) {
                listed.push(piece.to_owned());
            } else if may_be_prose {
                listed.clear();
                break;
            }
        }
        models.extend(listed);
    }
    Ok(models)
}

/// The runs of characters that a model's id or a path is made of.
fn pieces(text: &str) -> impl Iterator<Item = &str> {
    text.split(|it: char| !it.is_alphanumeric() && !"-_./@".contains(it))
        .filter(|piece| !piece.is_empty())
}

/// A file or a folder that is named after a model is none.
fn names_model(word: &str) -> bool {
    let has_ending =
        word.rsplit_once('.').is_some_and(|(_, it)| it.chars().all(char::is_alphabetic));
    let is_path = has_ending || (word.contains('/') && !word.contains("anthropic"));
    !is_path && is_whole(word) && ModelId::new(word).model().is_some()
}

/// What the reader cannot follow leaves a gap in a name, or a placeholder such as `{}`.
pub(super) fn is_whole(name: &str) -> bool {
    name.starts_with(char::is_alphanumeric)
        && name.chars().all(|it| it.is_alphanumeric() || "-_./@:[]".contains(it))
        && !name.ends_with('-')
        && !name.contains("--")
}

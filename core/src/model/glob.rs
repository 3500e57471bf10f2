//! Patterns with a `*`.

use super::name::CLAUDE;
use super::{Model, ModelId, Version};
use wildmatch::WildMatch;

/// Whether `glob` matches `id` as it is spelt, or in one of its model's usual spellings.
pub(super) fn matches(glob: &str, id: &ModelId) -> bool {
    let as_written = WildMatch::new(glob);
    if as_written.matches(id.key()) {
        return true;
    }
    let Some(model) = id.model() else { return as_written.matches(id.without_vendor()) };
    let without_provider = id.key().rfind(CLAUDE).and_then(|start| id.key().get(start..));
    if without_provider.is_some_and(|key| as_written.matches(key)) {
        return true;
    }
    let dashed = WildMatch::new(&glob.replace(['.', '_'], "-"));
    let is_beginning = glob.find('*') == Some(glob.len() - 1);
    let more = is_beginning.then(|| beginnings(model)).into_iter().flatten();
    let mut spellings = [model.to_string()].into_iter().chain(more);
    spellings.any(|it| dashed.matches(&it) || dashed.matches(&format!("{CLAUDE}-{it}")))
}

/// Other ways in which the model's ids begin. A glob such as `*-5-*` would find too much in them.
fn beginnings(model: &Model) -> Vec<String> {
    let Model { family, version: Some(Version { major, minor }) } = model else {
        return vec![format!("{model}-")];
    };
    vec![
        format!("{family}-{major}-{minor}-"),
        format!("{family}{major}-{minor}-"),
        format!("{family}-{major}{minor}-"),
        format!("{family}{major}{minor}-"),
        format!("{major}-{minor}-{family}-"),
    ]
}

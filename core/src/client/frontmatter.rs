//! The header of an agent, skill or command file.
//!
//! The client takes headers that are not valid YAML, so this reads top-level `key: value` lines.

use crate::host::limit::CONFIG_BYTES;
use crate::host::text::decode;
use std::io::{BufRead, BufReader, Read};

/// The keys that decide a spawn's model.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Frontmatter {
    /// `name`.
    pub name: Option<String>,
    /// `model`.
    pub model: Option<String>,
    /// `context`, which is `fork` in a skill that runs as a subagent.
    pub context: Option<String>,
    /// `agent`: the type that a forked skill runs as.
    pub agent: Option<String>,
    /// Whether there is a `description`, without which the client ignores an agent.
    pub described: bool,
}

impl Frontmatter {
    /// Reads the header and no further. A file without a closed header has no keys.
    pub fn read(file: impl Read) -> Self {
        let lines = BufReader::with_capacity(2048, file.take(CONFIG_BYTES)).split(b'\n');
        let mut lines = lines.map_while(Result::ok).map(|line| decode(&line).trim_end().to_owned());
        if lines.next().as_deref() != Some("---") {
            return Self::default();
        }
        let (mut entries, mut margin) = (Vec::<String>::new(), None);
        for line in lines {
            match entries.last_mut() {
                _ if line == "---" => return Self::of(&entries),
                _ if line.is_empty() || line.trim_start().starts_with('#') => {}
                Some(entry) if Some(indent(&line)) > margin => entry.extend(["\n", line.trim()]),
                _ => {
                    margin.get_or_insert(indent(&line));
                    entries.push(line);
                }
            }
        }
        Self::default()
    }

    fn of(entries: &[String]) -> Self {
        let value = |wanted: &str| {
            let mut pairs = entries.iter().rev().filter_map(|entry| entry.split_once(':'));
            let (_, value) =
                pairs.find(|(key, _)| key.trim().trim_matches(['"', '\'']) == wanted)?;
            scalar(value).map(str::to_owned)
        };
        Self {
            name: value("name"),
            model: value("model"),
            context: value("context"),
            agent: value("agent"),
            described: value("description").is_some(),
        }
    }
}

fn indent(line: &str) -> usize {
    line.len() - line.trim_start().len()
}

/// The first line of a value, without quotes, a comment or a block marker.
fn scalar(value: &str) -> Option<&str> {
    let is_filler = |line: &&str| line.starts_with('#') || line.chars().all(|c| "|>-+".contains(c));
    let line = value.lines().map(str::trim).find(|line| !is_filler(line))?;
    let text = match line.chars().next()? {
        quote @ ('"' | '\'') => line.split(quote).nth(1)?,
        _ => line
            .split(" #")
            .next()?
            .split("\t#")
            .next()
            .filter(|text| !["null", "~"].contains(&text.trim()))?,
    };
    Some(text.trim()).filter(|text| !text.is_empty())
}

//! One snapshot for each row of the verdict table, and the manual's copy of that table.

use modelgate_core::table::{Situation, rows};
use modelgate_core::{Code, Policy};
use serde_json::Value;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use textwrap::{Options, WordSeparator, WordSplitter};

const WIDTH: usize = 100;
const LONGEST_WORD: usize = 380;

fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(path)
}

fn slug(row: &Situation) -> String {
    let words: Vec<_> = row
        .name
        .split(|c: char| !c.is_alphanumeric() && c != '\'')
        .filter(|word| !word.is_empty())
        .collect();
    words.join("-").replace('\'', "").to_lowercase()
}

fn pretty(mut json: Value) -> String {
    json.sort_all_objects();
    format!("{json:#}")
}

/// Breaks long lines at spaces, and indents what follows. Bulk with no spaces is given by its size.
fn folded(text: &str) -> String {
    let fold = |line: &str| {
        if line.split(' ').any(|word| word.len() > LONGEST_WORD) {
            return format!("{line:.40}… ({} bytes)", line.len());
        }
        let indent = " ".repeat(line.len() - line.trim_start().len() + 4);
        let options = Options::new(WIDTH).subsequent_indent(&indent).break_words(false);
        let options = options.word_separator(WordSeparator::AsciiSpace);
        textwrap::fill(line, options.word_splitter(WordSplitter::NoHyphenation))
    };
    text.lines().map(fold).collect::<Vec<_>>().join("\n")
}

fn output(row: &Situation) -> String {
    let output = row.judge(&Policy::from_text(row.example_policy)).hook_output();
    // The snapshots show paths with Unix's separator.
    if cfg!(windows) { output.replace(r"\\", "/") } else { output }
}

/// The row without those of the fields that every row has which make no difference to it.
fn without_boilerplate(mut row: Situation) -> Situation {
    let has_transcript = row.files.iter().any(|(path, _)| path.ends_with(".jsonl"));
    let leading_to_transcript = ["transcript_path", "tool_use_id"];
    let fields = leading_to_transcript.into_iter().filter(|_| !has_transcript);
    for field in fields.chain(["session_id", "cwd"]) {
        let mut shorter = row.clone();
        shorter.payload.as_object_mut().unwrap().remove(field);
        if output(&shorter) == output(&row) {
            row = shorter;
        }
    }
    row
}

fn snapshot(row: &Situation) -> String {
    let mut sections = vec![("policy".to_owned(), row.example_policy.to_owned())];
    if row.example_policy.contains("enforce_after") {
        sections.push(("now".into(), row.now.to_string()));
    }
    sections.extend(row.vars.iter().map(|(name, value)| (format!("${name}"), value.clone())));
    sections.extend(row.files.iter().cloned());
    sections.push(("stdin".into(), pretty(without_boilerplate(row.clone()).payload)));
    sections.push(("stdout".into(), pretty(serde_json::from_str(&output(row)).unwrap())));
    sections.retain(|(title, text)| title != "policy" || !text.is_empty());
    let show = |(title, text): &(String, String)| format!("# {title}\n{}", folded(text));
    sections.iter().map(show).collect::<Vec<_>>().join("\n\n")
}

#[test]
fn each_row_prints_what_its_snapshot_shows() {
    for row in rows() {
        let text = snapshot(&row);
        assert!(text.lines().all(|line| line.chars().count() <= 400), "{text}");
        insta::with_settings!({snapshot_path => "../../snapshots", prepend_module_to_snapshot => false, omit_expression => true}, {
            insta::assert_snapshot!(slug(&row), text);
        });
    }
}

#[test]
fn every_code_has_a_snapshot_and_every_snapshot_a_row() {
    let files: Vec<_> =
        in_repository("snapshots").read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    let outputs: String = files
        .iter()
        .map(|file| {
            std::fs::read_to_string(file).unwrap().split_once("# stdout").unwrap().1.to_owned()
        })
        .collect();
    let missing: Vec<_> =
        Code::ALL.iter().filter(|code| !outputs.contains(&format!("{code}:"))).collect();
    assert!(missing.is_empty(), "no snapshot shows {missing:?}");
    let names: BTreeSet<_> =
        files.iter().map(|file| file.file_stem().unwrap().to_str().unwrap().to_owned()).collect();
    assert_eq!(names, rows().iter().map(slug).collect());
    assert_eq!(names.len(), rows().len(), "two rows share a name");
}

#[test]
fn the_manual_shows_the_same_rows() {
    let mut table = "| Situation | Policy | Verdict | Code |\n|---|---|---|---|\n".to_owned();
    for row in rows() {
        let outcome = row.outcome(&Policy::from_text(row.example_policy));
        let policy = if row.example_policy.is_empty() {
            "default".to_owned()
        } else {
            format!("`{}`", row.example_policy)
        };
        let codes: Vec<_> = outcome.codes.iter().map(|code| format!("`{code}`")).collect();
        table += &format!(
            "| [{}](../snapshots/{}.snap) | {policy} | {} | {} |\n",
            row.name,
            slug(&row),
            outcome.label(),
            codes.join(" ")
        );
    }
    let path = in_repository("docs/verdicts.md");
    let page = std::fs::read_to_string(&path).unwrap();
    let heading = table.lines().next().unwrap();
    let current = format!("{}{table}", page.split_once(heading).unwrap().0);
    if std::env::var("INSTA_UPDATE").as_deref() == Ok("always") {
        std::fs::write(path, current).unwrap();
    } else {
        assert!(
            page == current,
            "docs/verdicts.md is out of date; run the tests with INSTA_UPDATE=always"
        );
    }
}

//! One snapshot for each row of the verdict table, and the manual's copy of that table.

use modelgate_core::table::{Situation, rows};
use modelgate_core::{Code, Policy};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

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

fn pretty(json: &str) -> String {
    let value: serde_json::Value = serde_json::from_str(json).unwrap();
    let shorten = |line: &str| {
        if line.len() > 1000 {
            format!("{}… ({} bytes)", &line[..40], line.len())
        } else {
            line.to_owned()
        }
    };
    format!("{value:#}").lines().map(shorten).collect::<Vec<_>>().join("\n")
}

#[test]
fn each_row_prints_what_its_snapshot_shows() {
    for row in rows() {
        let mut text = format!("# policy\n{}\n\n# now\n{}\n", row.example_policy, row.now);
        text.extend(row.vars.iter().map(|(name, value)| format!("\n# ${name}\n{value}\n")));
        text.extend(
            row.files.iter().map(|(path, file)| format!("\n# {path}\n{}\n", file.trim_end())),
        );
        let output = row.judge(&Policy::from_text(row.example_policy)).hook_output();
        text += &format!("\n# stdin\n{}\n\n# stdout\n{output}", pretty(&row.payload.to_string()));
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
    let current = format!("{}{table}", page.split_once("| Situation |").unwrap().0);
    if std::env::var("INSTA_UPDATE").as_deref() == Ok("always") {
        std::fs::write(path, current).unwrap();
    } else {
        assert!(
            page == current,
            "docs/verdicts.md is out of date; run the tests with INSTA_UPDATE=always"
        );
    }
}

//! Core's folders show the path from payload to output.

use std::path::{Path, PathBuf};

const ORDER: [&str; 9] =
    ["host", "model", "client", "policy", "facts", "rules", "decision", "judge", "table"];

fn sources(path: PathBuf) -> Vec<(PathBuf, String)> {
    match path.read_dir() {
        Ok(entries) => entries.flat_map(|entry| sources(entry.unwrap().path())).collect(),
        Err(_) => vec![(path.clone(), std::fs::read_to_string(path).unwrap())],
    }
}

#[test]
fn each_folder_uses_only_those_before_it() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../core/src");
    for (path, text) in sources(root.clone()).iter().filter(|(path, _)| !path.ends_with("lib.rs")) {
        let top = path.strip_prefix(&root).unwrap().with_extension("");
        let place = ORDER.iter().position(|name| top.starts_with(name)).expect("a known folder");
        for line in text.lines().filter(|line| !line.trim_start().starts_with("//")) {
            for used in line.split("crate::").skip(1) {
                let is_earlier = ORDER[..=place].iter().any(|name| used.starts_with(name));
                assert!(is_earlier, "{}: {line}", path.display());
            }
            let reaches_out = ["std::fs", "std::env", "std::process", "std::net"];
            assert!(!reaches_out.iter().any(|name| line.contains(name)), "{line}");
        }
    }
}

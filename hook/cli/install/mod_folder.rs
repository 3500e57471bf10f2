//! The mod's files: writing, removing and recognising them.

use crate::atomic::{self, UNFINISHED};
use anyhow::{Context, Result, ensure};
use modelgate::Machine;
use modelgate_core::client::places::OWN_FOLDER as NAME;
use modelgate_core::client::settings::{HOOK_NAME, MANAGED_MOD};
use modelgate_core::host::limit::CONFIG_BYTES;
use modelgate_core::host::read_text;
use serde_json::{Value, json};
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use walkdir::WalkDir;

const MANIFEST: &str = ".claude-plugin/plugin.json";
const PROGRAM_FILE: &str = "hooks/program.ts";
const PROGRAM_IS: &str = "export const program: string = ";
/// The files that are the same on every machine. The manifest makes the client load the folder,
/// so it is written last.
const FIXED_FILES: [(&str, &str); 3] = [
    ("hooks/register.ts", include_str!("../../mod/hooks/register.ts")),
    ("hooks/hooks.json", include_str!("../../mod/hooks/hooks.json")),
    (MANIFEST, include_str!("../../mod/.claude-plugin/plugin.json")),
];

/// The place of one copy of the mod.
pub struct ModFolder {
    pub path: PathBuf,
}

#[derive(PartialEq)]
pub enum Owner {
    /// It is missing or empty.
    Nobody,
    Modelgate,
    Other,
}

impl ModFolder {
    /// The mod beside the settings in `config_folder`.
    pub fn beside_settings(config_folder: &Path) -> Self {
        Self { path: config_folder.join("skills").join(NAME) }
    }

    /// The mod in a folder that [`write_marketplace`] made.
    pub fn in_marketplace(marketplace: &Path) -> Self {
        Self { path: marketplace.join(NAME) }
    }

    /// A folder is modelgate's if it holds a file that only `init` writes, and no link: a write
    /// through a link would land in someone else's file.
    pub fn owner(&self) -> Owner {
        if self.path.symlink_metadata().is_err() {
            return Owner::Nobody;
        }
        let mut is_empty = true;
        for entry in WalkDir::new(&self.path).follow_root_links(false) {
            let Some(entry) = entry.ok().filter(|entry| !entry.path_is_symlink()) else {
                return Owner::Other;
            };
            is_empty &= entry.file_type().is_dir()
                || entry.file_name().to_string_lossy().starts_with(UNFINISHED);
        }
        let is_marked = self.program().is_some()
            || FIXED_FILES.first().is_some_and(|(name, code)| self.holds(name, code));
        match (is_marked, is_empty) {
            (true, _) => Owner::Modelgate,
            (false, true) => Owner::Nobody,
            (false, false) => Owner::Other,
        }
    }

    /// The hook that this copy runs.
    pub fn program(&self) -> Option<PathBuf> {
        let text = self.read(PROGRAM_FILE)?;
        let literal = text.strip_prefix(PROGRAM_IS)?.trim_end().strip_suffix(';')?;
        let program: PathBuf = serde_json::from_str(literal).ok()?;
        (program.file_stem()? == HOOK_NAME).then_some(program)
    }

    pub fn version(&self) -> Option<String> {
        let manifest: Value = serde_json::from_str(&self.read(MANIFEST)?).ok()?;
        Some(manifest.get("version")?.as_str()?.to_owned())
    }

    /// The first file that is not as this version writes it, whichever hook it names.
    pub fn altered_file(&self) -> Option<&'static str> {
        let fixed = FIXED_FILES.iter().find(|(name, text)| !self.holds(name, text));
        fixed.map(|(name, _)| *name).or_else(|| self.program().is_none().then_some(PROGRAM_FILE))
    }

    /// Whether [`Self::write`] would change nothing.
    pub fn is_current(&self, hook: &str) -> bool {
        self.altered_file().is_none() && self.holds(PROGRAM_FILE, &program_text(hook))
    }

    pub fn write(&self, hook: &str) -> Result<()> {
        ensure!(self.owner() != Owner::Other, "{}", self.is_taken());
        let program = program_text(hook);
        let mut files = [(PROGRAM_FILE, program.as_str())].into_iter().chain(FIXED_FILES);
        files.try_for_each(|(name, text)| {
            atomic::write(&self.path.join(name), text.as_bytes(), None)
        })
    }

    pub fn is_taken(&self) -> String {
        format!("{} is not modelgate's own folder, or holds a link", self.path.display())
    }

    /// Removes the mod's files, and the folders that held nothing else.
    pub fn remove(&self) -> Result<()> {
        for name in FIXED_FILES.iter().rev().map(|(name, _)| *name).chain([PROGRAM_FILE]) {
            let file = self.path.join(name);
            match fs::remove_file(&file) {
                Err(error) if error.kind() == ErrorKind::NotFound => {}
                removed => removed.with_context(|| format!("cannot remove {}", file.display()))?,
            }
            let folders = file.ancestors().skip(1).take_while(|it| it.starts_with(&self.path));
            folders.for_each(|folder| drop(fs::remove_dir(folder)));
        }
        Ok(())
    }

    fn read(&self, name: &str) -> Option<String> {
        read_text(&Machine::for_replay(), &self.path.join(name), CONFIG_BYTES).ok()
    }

    /// Git may have changed the line endings of a project's copy.
    fn holds(&self, name: &str, text: &str) -> bool {
        self.read(name).is_some_and(|found| found.lines().eq(text.lines()))
    }
}

fn program_text(hook: &str) -> String {
    format!("{PROGRAM_IS}{};\n", json!(hook))
}

/// Writes the mod inside a marketplace: a folder of plugins, with an index. The client counts a
/// mod as the organisation's own when the managed settings name such a folder.
pub fn write_marketplace(folder: &Path, hook: &str) -> Result<()> {
    let (the_mod, index) =
        (ModFolder::in_marketplace(folder), folder.join(".claude-plugin/marketplace.json"));
    let plugins = json!([{"name": NAME, "source": format!("./{NAME}")}]);
    let listing = json!({"name": NAME, "owner": {"name": NAME}, "plugins": plugins});
    let is_ours = |text: String| serde_json::from_str::<Value>(&text).is_ok_and(|it| it == listing);
    ensure!(
        index.symlink_metadata().is_err() || fs::read_to_string(&index).is_ok_and(is_ours),
        "{} is another marketplace; give the mod a folder of its own",
        folder.display()
    );
    the_mod.write(hook)?;
    atomic::write(&index, format!("{listing:#}\n").as_bytes(), None)
}

/// The managed settings that load the mod from the marketplace at `folder`.
pub fn managed_settings(folder: &str) -> [(String, Value); 2] {
    let source = json!({"source": "directory", "path": folder});
    [
        ("extraKnownMarketplaces".into(), json!({NAME: {"source": source}})),
        ("enabledPlugins".into(), json!({MANAGED_MOD: true})),
    ]
}

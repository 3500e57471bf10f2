//! The agents, skills and saved workflows that the client would find on disk.

use crate::client::frontmatter::Frontmatter;
use crate::client::places::Places;
use crate::host::limit::{Effort, Limit};
use crate::host::{Host, Kind};
use std::cell::OnceCell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

/// Stops a loop of linked folders.
const DEEPEST_FOLDER: usize = 8;
/// What it takes to list one entry of a folder.
const STEPS_PER_ENTRY: usize = 16;

/// An agent, skill or command file.
#[derive(Clone, Debug)]
pub struct Definition {
    /// What a call names it by.
    pub name: String,
    /// Where it is.
    pub path: PathBuf,
    /// What its header says.
    pub header: Frontmatter,
}

/// A folder with `agents`, `skills`, `commands` and `workflows` in it.
struct Root {
    folder: PathBuf,
    /// `plugin:` for a plugin, else empty.
    prefix: String,
}

/// Finds definitions by the client's rules. Each kind is read once, and only when asked for.
pub struct Catalog<'a> {
    host: &'a dyn Host,
    places: Places,
    plugins: OnceCell<Vec<(String, PathBuf)>>,
    agents: OnceCell<Vec<Definition>>,
    /// The positions in `agents` of each [loose](loosely) name.
    agents_by_name: OnceCell<HashMap<String, Vec<usize>>>,
    skills: OnceCell<Vec<Definition>>,
    workflows: OnceCell<Vec<(String, PathBuf)>>,
    effort: Effort,
}

impl<'a> Catalog<'a> {
    /// The catalog of a session with these folders.
    pub fn new(host: &'a dyn Host, places: Places) -> Self {
        Self {
            host,
            places,
            plugins: OnceCell::new(),
            agents: OnceCell::new(),
            agents_by_name: OnceCell::new(),
            skills: OnceCell::new(),
            workflows: OnceCell::new(),
            effort: Effort::default(),
        }
    }

    /// The host that it reads from.
    pub fn host(&self) -> &'a dyn Host {
        self.host
    }

    /// The session's folders.
    pub fn places(&self) -> &Places {
        &self.places
    }

    /// Fails if there were too many files to read them all, so that a definition may be missing.
    pub fn check_complete(&self) -> Result<(), Limit> {
        self.effort.check()
    }

    /// The definition of an agent type: by its exact name, else ignoring case and separators.
    pub fn agent(&self, name: &str) -> Option<&Definition> {
        let agents = self.agents();
        let by_name = self.agents_by_name.get_or_init(|| {
            let mut by_name = HashMap::<_, Vec<_>>::new();
            for (position, agent) in agents.iter().enumerate() {
                by_name.entry(loosely(&agent.name)).or_default().push(position);
            }
            by_name
        });
        let mut alike = by_name.get(&loosely(name))?.iter().filter_map(|&at| agents.get(at));
        alike.clone().find(|agent| agent.name == name).or_else(|| alike.next())
    }

    /// Every agent definition, the one that wins a name first.
    pub fn agents(&self) -> &[Definition] {
        self.agents.get_or_init(|| {
            let roots = self.roots(self.projects_for("agents").chain(&self.places.user));
            roots.iter().flat_map(|root| self.agents_in(root)).collect()
        })
    }

    /// The skill or command that a Skill call names.
    pub fn skill(&self, name: &str) -> Option<&Definition> {
        self.skills().iter().find(|skill| skill.name == name)
    }

    /// Every skill and command under each of its names, the one that wins a name first.
    pub fn skills(&self) -> &[Definition] {
        self.skills.get_or_init(|| {
            // Unlike agents and workflows, the user's skills win over the project's.
            let roots = |kind| self.roots(self.places.user.iter().chain(self.projects_for(kind)));
            let skills = roots("skills").into_iter().flat_map(|root| self.skills_in(&root));
            skills.chain(roots("commands").iter().flat_map(|root| self.commands_in(root))).collect()
        })
    }

    /// Every saved workflow with the prefix of its name, the one that wins a name first.
    pub fn workflow_files(&self) -> &[(String, PathBuf)] {
        let scripts_in = |root: Root| {
            let files = self.list(&root.folder.join("workflows")).into_iter();
            let scripts = files.filter(|(path, _)| path.extension().is_some_and(|end| end == "js"));
            scripts.map(move |(path, _)| (root.prefix.clone(), path))
        };
        self.workflows.get_or_init(|| {
            let roots = self.roots(self.projects_for("workflows").chain(&self.places.user));
            roots.into_iter().flat_map(scripts_in).collect()
        })
    }

    fn projects_for(&self, kind: &str) -> impl Iterator<Item = &PathBuf> {
        self.places.projects_for(self.host, kind)
    }

    /// The administrator's folder, then `own`, then the plugins.
    fn roots<'f>(&self, own: impl Iterator<Item = &'f PathBuf>) -> Vec<Root> {
        let folders = [self.places.managed.join(".claude")].into_iter().chain(own.cloned());
        let plugins =
            self.plugins.get_or_init(|| crate::client::plugins::installed(self.host, &self.places));
        let plugins = plugins
            .iter()
            .map(|(name, folder)| Root { folder: folder.clone(), prefix: format!("{name}:") });
        folders.map(|folder| Root { folder, prefix: String::new() }).chain(plugins).collect()
    }

    fn agents_in(&self, root: &Root) -> Vec<Definition> {
        let define = |(folders, path): (String, PathBuf)| {
            let header = self.header(&path)?;
            let name = if root.prefix.is_empty() {
                header.name.clone().filter(|_| header.described)?
            } else {
                format!(
                    "{}{folders}{}",
                    root.prefix,
                    header.name.clone().unwrap_or_else(|| stem(&path))
                )
            };
            Some(Definition { name, path, header })
        };
        let mut files = self.markdown_under(&root.folder.join("agents"), 0);
        if !root.prefix.is_empty() {
            files.extend(
                crate::client::plugins::extra_agents(self.host, &root.folder)
                    .into_iter()
                    .map(|path| (String::new(), path)),
            );
        }
        files.into_iter().filter_map(define).collect()
    }

    fn skills_in(&self, root: &Root) -> Vec<Definition> {
        let mut skills = Vec::new();
        for (folder, _) in self.list(&root.folder.join("skills")) {
            let path = folder.join("SKILL.md");
            let Some(header) = self.header(&path) else { continue };
            let names = [file_name(&folder)].into_iter().chain(header.name.clone());
            let mut names: Vec<_> = names
                .map(|name| format!("{}{name}", root.prefix))
                .chain(header.name.clone())
                .collect();
            names.dedup();
            skills.extend(names.into_iter().map(|name| Definition {
                name,
                path: path.clone(),
                header: header.clone(),
            }));
        }
        skills
    }

    fn commands_in(&self, root: &Root) -> Vec<Definition> {
        let define = |(folders, path): (String, PathBuf)| {
            let name = format!("{}{folders}{}", root.prefix, stem(&path));
            Some(Definition { name, header: self.header(&path)?, path })
        };
        self.markdown_under(&root.folder.join("commands"), 0)
            .into_iter()
            .filter_map(define)
            .collect()
    }

    /// Each `.md` file below `folder`, with the folders between as `a:b:`.
    fn markdown_under(&self, folder: &Path, depth: usize) -> Vec<(String, PathBuf)> {
        let mut files = Vec::new();
        for (path, kind) in self.list(folder) {
            if kind == Kind::Folder && depth < DEEPEST_FOLDER {
                let inner = self.markdown_under(&path, depth + 1).into_iter();
                files.extend(
                    inner.map(|(folders, file)| (format!("{}:{folders}", file_name(&path)), file)),
                );
            } else if path.extension().is_some_and(|end| end == "md") {
                files.push((String::new(), path));
            }
        }
        files
    }

    fn list(&self, folder: &Path) -> Vec<(PathBuf, Kind)> {
        let listed = self.effort.spend(Effort::OPEN).map(|()| self.host.list(folder));
        let is_affordable =
            |entries: &Vec<_>| self.effort.spend(entries.len() * STEPS_PER_ENTRY).is_ok();
        listed.ok().filter(is_affordable).unwrap_or_default()
    }

    fn header(&self, path: &Path) -> Option<Frontmatter> {
        self.effort.spend(Effort::OPEN).ok()?;
        Some(Frontmatter::read(self.effort.meter(self.host.open(path).ok()?)))
    }
}

/// A name without its case and separators, as the client compares agent types.
pub(crate) fn loosely(name: &str) -> String {
    name.chars()
        .filter(|c| !matches!(c, '-' | '_') && !c.is_whitespace())
        .flat_map(char::to_lowercase)
        .collect()
}

fn stem(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}

fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

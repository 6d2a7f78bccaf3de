//! Every commit that a tag reaches, with the files of it that matter.

use std::collections::HashMap;

use jiff::civil::Date;

use super::Result;
use crate::git::Repository;

/// Parents come before their children.
pub struct Log {
    pub commits: Vec<Commit>,
    places: HashMap<String, usize>,
}

pub struct Commit {
    pub id: String,
    pub date: Option<Date>,
    /// Their places in the log.
    pub parents: Vec<usize>,
    pub message: String,
    /// The plugin's Go files. A merge has none, and neither has a sweep.
    pub code: Vec<FileChange>,
    pub changelogs: Vec<FileChange>,
}

pub struct FileChange {
    pub path: String,
    /// The ids of its contents; a file that was added or removed lacks one.
    pub before: Option<String>,
    pub after: Option<String>,
}

/// A commit that changes more Go files than this says nothing about any one of them.
const SWEEP: usize = 60;

impl Log {
    pub fn read(repository: &Repository) -> Result<Self> {
        let arguments = "log --tags --topo-order --reverse --raw --root --no-renames --no-abbrev --no-color --no-notes \
                         --encoding=UTF-8 --format=%x00%H%n%cs%n%P%n%B%x00";
        let mut log = Self { commits: Vec::new(), places: HashMap::new() };
        let mut is_description = false;
        repository.stream(&arguments.split(' ').collect::<Vec<_>>(), |part| {
            if is_description {
                log.push(part);
            } else if let Some(commit) = log.commits.last_mut() {
                commit.add_files(part);
            }
            is_description = !is_description;
        })?;
        Ok(log)
    }

    pub fn place_of(&self, id: &str) -> Option<usize> {
        self.places.get(id).copied()
    }

    fn push(&mut self, description: &str) {
        let mut lines = description.splitn(4, '\n');
        let [id, date, parents, message] = std::array::from_fn(|_| lines.next().unwrap_or_default());
        self.places.insert(id.into(), self.commits.len());
        self.commits.push(Commit {
            id: id.into(),
            date: date.parse().ok(),
            parents: parents.split(' ').filter_map(|parent| self.place_of(parent)).collect(),
            message: message.into(),
            code: Vec::new(),
            changelogs: Vec::new(),
        });
    }
}

impl Commit {
    pub fn subject(&self) -> &str {
        self.message.lines().next().unwrap_or_default()
    }

    fn add_files(&mut self, listing: &str) {
        let files = |is_wanted: fn(&str) -> bool| -> Vec<FileChange> {
            let lines = listing.lines().filter_map(|line| line.split_once('\t'));
            let wanted = lines.filter(|(_, path)| is_wanted(path)).take(SWEEP + 1);
            wanted.filter_map(|(objects, path)| FileChange::parse(objects, path)).collect()
        };
        let code = files(is_plugin_code);
        if (1..=SWEEP).contains(&code.len()) {
            self.code = code;
            self.changelogs = files(is_changelog);
        }
    }
}

impl FileChange {
    /// `objects` is `:MODE MODE BEFORE AFTER STATUS`, with zeros for a side that does not exist.
    fn parse(objects: &str, path: &str) -> Option<Self> {
        let mut ids =
            objects.split(' ').skip(2).map(|id| id.contains(|digit| digit != '0').then(|| id.into()));
        Some(Self { path: path.into(), before: ids.next()?, after: ids.next()? })
    }
}

pub fn is_plugin_code(path: &str) -> bool {
    const ASIDE: &[&str] = &["vendor", "acctest", "acceptance", "examples", "tools", "scripts", "mocks"];
    let is_aside = |folder: &str| ASIDE.contains(&folder) || folder.starts_with("test");
    let is_for_tests = path.ends_with("_test.go") || path.ends_with("_sweeper.go");
    path.ends_with(".go") && !is_for_tests && !path.split('/').any(is_aside)
}

/// The changelog itself, or one of the notes that it is made from.
pub fn is_changelog(path: &str) -> bool {
    let top = path.split('/').next().unwrap_or_default().to_lowercase();
    top.contains("changelog") || top == ".changes"
}

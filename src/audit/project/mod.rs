//! A project's roots: the versions that each one runs, and the resources that it and its modules declare.

mod base;
mod modules;
mod reader;
mod root;

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

pub use root::{Before, InUse, Root, Use};
use walkdir::{DirEntry, WalkDir};

use self::modules::is_configuration;
use self::reader::{Reader, Reading};
use super::paths::{Start, relative};
use super::terragrunt::{STACK_FILE, STACK_FOLDER, UNIT_FILE};
use super::tree::Tree;
use super::{AuditError, Plan};
use crate::record::Directory;
use crate::terraform::LockFile;

pub const LOCK_FILE: &str = ".terraform.lock.hcl";
/// Below one of these, a folder that nothing marks as a root is taken for a module.
const LIBRARIES: [&str; 3] = ["module", "modules", "_modules"];
/// Beside a stack, the units below one of these are its templates.
const CATALOGS: [&str; 3] = ["catalog", "stacks", "units"];

#[derive(Debug, Default)]
pub struct Project {
    start: Start,
    pub roots: Vec<Root>,
    /// Modules and templates that no root uses. Nothing runs them, so they leave no gap.
    pub unused: Vec<String>,
}

/// What a folder holds.
#[derive(Default)]
struct Contents {
    lock_file: bool,
    unit: bool,
    /// One whose units have not been generated.
    stack: bool,
    configuration: bool,
}

impl Project {
    pub fn read(folder: &Path, directory: &Directory) -> Result<Self, AuditError> {
        let absolute = folder.canonicalize().map_err(|error| AuditError::file(folder, error))?;
        if !absolute.is_dir() {
            return Err(AuditError::file(folder, "this is a file; give the folder of a project"));
        }
        let start = Start { given: folder.into(), absolute };
        let folders = survey(&start)?;
        let has_stack = folders.iter().any(|(folder, contents)| contents.stack || is_generated(folder));
        let (mut roots, mut unused) = (Vec::new(), Vec::new());
        for (folder, Reading { root, has_root_settings, .. }) in read_roots(&folders, &start, directory)? {
            let contents = &folders[folder];
            let is_below = |names: [&str; 3]| {
                relative(&start.absolute, folder).iter().any(|part| names.iter().any(|name| part == *name))
            };
            let is_unused = match contents.unit || contents.stack {
                true => has_stack && !is_generated(folder) && is_below(CATALOGS),
                false => !has_root_settings && is_below(LIBRARIES),
            };
            if is_unused && !contents.lock_file {
                unused.push(format!("{}: it has no lock file, and no root calls it", root.path));
            } else {
                roots.push(root);
            }
        }
        if roots.is_empty() && unused.is_empty() {
            return Err(AuditError::NoLockFile(folder.display().to_string()));
        }
        Ok(Self { start, roots, unused })
    }

    /// Any resource type may be in use.
    pub fn of_lock_file(lock: &LockFile, directory: &Directory) -> Self {
        let root =
            Root { path: ".".into(), versions: InUse::locked(lock, LOCK_FILE, directory), ..Root::default() };
        Self { roots: vec![root], ..Self::default() }
    }

    /// Fails if no root says which version of any provider it runs.
    pub fn require_versions(&self) -> Result<(), AuditError> {
        let has_versions = self.roots.iter().any(|root| root.has_lock_file || !root.versions.is_empty());
        if has_versions {
            Ok(())
        } else {
            Err(AuditError::NoLockFile(self.start.given.display().to_string()))
        }
    }

    /// A plan is of one root. Where it is plain of which, the plan also tells what that root's unread modules hold.
    pub fn narrow_to(&mut self, plan: &Plan, directory: &Directory) {
        let is_alone = self.roots.len() == 1;
        for root in &mut self.roots {
            let is_planned = is_alone || root.name == ".";
            let Some(uses) = &mut root.uses else { continue };
            let beyond = if is_planned {
                plan.beyond(uses.values().flat_map(BTreeMap::values).flatten())
            } else {
                Vec::new()
            };
            for by_type in uses.values_mut() {
                by_type.values_mut().for_each(|uses| uses.retain(|used| plan.changes(used)));
                by_type.retain(|_, uses| !uses.is_empty());
            }
            if is_planned {
                root.unread.clear();
            }
            for (provider, used) in beyond.into_iter().filter(|(provider, _)| provider.name() != "terraform")
            {
                match reader::serving(&root.versions, &directory.canonical(&provider), directory) {
                    Some(provider) => used.file_under(provider, uses),
                    None => {
                        root.unversioned = Some(format!(
                            "the plan changes resources of {provider}, whose version is not known"
                        ))
                    }
                }
            }
        }
    }
}

fn is_generated(folder: &Path) -> bool {
    folder.iter().any(|part| part == STACK_FOLDER)
}

fn survey(start: &Start) -> Result<BTreeMap<PathBuf, Contents>, AuditError> {
    let is_searched = |entry: &DirEntry| {
        let name = entry.file_name().to_string_lossy();
        let is_hidden = name.starts_with('.') && name != LOCK_FILE && name != STACK_FOLDER;
        entry.depth() == 0 || !(is_hidden || name == "node_modules")
    };
    let mut folders: BTreeMap<PathBuf, Contents> = BTreeMap::new();
    for entry in WalkDir::new(&start.absolute).into_iter().filter_entry(is_searched) {
        let file = entry.map_err(|error| AuditError::file(&start.given, error))?.into_path();
        let (Some(folder), Some(name)) = (file.parent(), file.file_name().and_then(|it| it.to_str())) else {
            continue;
        };
        let mark: fn(&mut Contents) = match name {
            LOCK_FILE => |contents| contents.lock_file = true,
            UNIT_FILE => |contents| contents.unit = true,
            STACK_FILE if !folder.join(STACK_FOLDER).is_dir() => |contents| contents.stack = true,
            _ if is_configuration(&file) && file.is_file() => |contents| contents.configuration = true,
            _ => continue,
        };
        mark(folders.entry(folder.into()).or_default());
    }
    Ok(folders)
}

/// Every folder that has a lock file, or that no other calls or includes.
fn read_roots<'a>(
    folders: &'a BTreeMap<PathBuf, Contents>,
    start: &Start,
    directory: &Directory,
) -> Result<Vec<(&'a PathBuf, Reading)>, AuditError> {
    let mut reader = Reader::new(&Tree::Disk, start, directory);
    let (certain, possible): (Vec<_>, Vec<_>) = folders.iter().partition(|(_, it)| it.lock_file || it.unit);
    let (mut readings, mut called) = (Vec::new(), HashSet::new());
    for (folder, contents) in certain.into_iter().chain(possible) {
        if contents.lock_file || contents.unit || !called.contains(folder) {
            let mut reading = reader.root(folder)?;
            called.extend(reading.called.drain().filter(|other| other != folder));
            readings.push((folder, reading));
        }
    }
    readings.retain(|(folder, reading)| {
        let contents = &folders[*folder];
        // A `terragrunt.hcl` with nothing to run only holds settings for the units below it.
        let runs_something = contents.configuration || contents.stack || reading.has_source;
        contents.lock_file || (runs_something && !called.contains(*folder))
    });
    readings.sort_by_key(|(folder, _)| *folder);
    Ok(readings)
}

//! Finds a project's roots, and the resources that each one and its modules declare.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::fs;
use std::path::{Component, Path, PathBuf};

use walkdir::WalkDir;

use super::{AuditError, KnownBug, Location, Plan, read_file, read_lock_file};
use crate::record::Directory;
use crate::terraform::configuration::Configuration;
use crate::terraform::{LockFile, Mode, Provider};

pub const LOCK_FILE: &str = ".terraform.lock.hcl";
const EXTENSIONS: [&str; 4] = [".tf", ".tofu", ".tf.json", ".tofu.json"];

#[derive(Debug, Default)]
pub struct Project {
    pub roots: Vec<Root>,
    pub not_audited: Vec<String>,
    pub problems: Vec<String>,
}

/// A folder with a lock file.
#[derive(Debug)]
pub struct Root {
    pub path: String,
    pub lock: LockFile,
    /// `None` for a lock file on its own, where any resource type may be in use.
    uses: Option<Vec<Use>>,
}

#[derive(Debug)]
struct Use {
    provider: Provider,
    mode: Mode,
    resource_type: String,
    name: String,
    file: String,
    line: usize,
}

impl Project {
    pub fn read(folder: &Path, directory: &Directory) -> Result<Self, AuditError> {
        let is_skipped = |name: &str| name != LOCK_FILE && (name.starts_with('.') || name == "node_modules");
        let walk = WalkDir::new(folder).sort_by_file_name().into_iter();
        let (mut locks, mut configured) = (Vec::new(), BTreeSet::new());
        for entry in
            walk.filter_entry(|entry| entry.depth() == 0 || !is_skipped(&entry.file_name().to_string_lossy()))
        {
            let entry = entry.map_err(|error| {
                AuditError::file(
                    error.path().unwrap_or(folder),
                    error.io_error().map(ToString::to_string).unwrap_or_default(),
                )
            })?;
            let parent = entry.path().parent().unwrap_or(folder).to_owned();
            if entry.file_name() == LOCK_FILE {
                locks.push((read_lock_file(entry.path())?, parent));
            } else if is_configuration(entry.path()) {
                configured.insert(parent);
            }
        }
        if locks.is_empty() {
            return Err(AuditError::NoLockFile(folder.display().to_string()));
        }
        let mut project = Self::default();
        for (lock, folder) in locks {
            let mut walker = Walker {
                lock: &lock,
                directory,
                installed: installed_modules(&folder),
                visited: HashSet::new(),
                missing: Vec::new(),
                uses: Vec::new(),
                project: &mut project,
            };
            walker.visit(&folder, "", &HashMap::new());
            let Walker { uses, visited, missing, .. } = walker;
            if let Some((first, others)) = missing.split_first() {
                let more =
                    if others.is_empty() { String::new() } else { format!(" and {} more", others.len()) };
                project
                    .not_audited
                    .push(format!("{}: `init` has not installed the module {first}{more}", shown(&folder)));
            } else if !configured.contains(&folder) && uses.is_empty() {
                project
                    .not_audited
                    .push(format!("{}: it has a lock file, but no configuration files", shown(&folder)));
            }
            let is_locked = |used: &&Use| {
                lock.providers.iter().any(|locked| directory.canonical(&locked.provider) == used.provider)
            };
            let unlocked: BTreeSet<_> = uses
                .iter()
                .filter(|used| !is_locked(used) && used.provider.name() != "terraform")
                .map(|used| &used.provider)
                .collect();
            project.not_audited.extend(
                unlocked.iter().map(|provider| {
                    format!("{}: {provider} is used, but not in the lock file", shown(&folder))
                }),
            );
            project.roots.push(Root { path: shown(&folder), lock, uses: Some(uses) });
            configured
                .retain(|folder| folder.join(LOCK_FILE).exists() || !visited.contains(&identity(folder)));
        }
        let uncalled = configured.iter().filter(|folder| !folder.join(LOCK_FILE).exists());
        project.not_audited.extend(
            uncalled.map(|folder| format!("{}: it has no lock file, and no root calls it", shown(folder))),
        );
        project.problems.sort();
        project.problems.dedup();
        Ok(project)
    }

    pub fn of_lock_file(lock: LockFile) -> Self {
        Self { roots: vec![Root { path: ".".into(), lock, uses: None }], ..Self::default() }
    }

    /// The locked providers, under their present addresses.
    pub fn providers(&self, directory: &Directory) -> BTreeSet<Provider> {
        self.roots
            .iter()
            .flat_map(|root| &root.lock.providers)
            .map(|locked| directory.canonical(&locked.provider))
            .collect()
    }

    pub fn narrow_to(&mut self, plan: &Plan) {
        for uses in self.roots.iter_mut().filter_map(|root| root.uses.as_mut()) {
            uses.retain(|used| plan.changes(used.mode, &used.resource_type, &used.name));
        }
    }
}

impl Root {
    /// Where this root uses what the bug is in; `None` if it does not.
    pub(super) fn locations(
        &self,
        provider: &Provider,
        bug: &KnownBug,
        directory: &Directory,
    ) -> Option<Vec<Location>> {
        let Some(uses) = &self.uses else { return Some(Vec::new()) };
        let of_provider = || uses.iter().filter(|used| used.provider == *provider);
        if bug.in_provider_block && of_provider().next().is_some() {
            let locked = self
                .lock
                .providers
                .iter()
                .find(|locked| directory.canonical(&locked.provider) == *provider)?;
            return Some(vec![Location {
                file: shown(&Path::new(&self.path).join(LOCK_FILE)),
                line: locked.line,
                resource: provider.to_string(),
            }]);
        }
        let location = |used: &Use| Location {
            file: used.file.clone(),
            line: used.line,
            resource: format!("{}.{}", used.mode.qualify(&used.resource_type), used.name),
        };
        let locations: Vec<_> =
            of_provider().filter(|used| bug.concerns(used.mode, &used.resource_type)).map(location).collect();
        (!locations.is_empty()).then_some(locations)
    }
}

/// Follows the module calls of one root.
struct Walker<'a> {
    lock: &'a LockFile,
    directory: &'a Directory,
    /// Folders by module key, such as `network.subnets`.
    installed: HashMap<String, PathBuf>,
    visited: HashSet<PathBuf>,
    /// The keys of remote modules that are not installed.
    missing: Vec<String>,
    uses: Vec<Use>,
    project: &'a mut Project,
}

impl Walker<'_> {
    /// `passed` holds the providers that the caller gave this module, by its local names.
    fn visit(&mut self, folder: &Path, key: &str, passed: &HashMap<&str, Provider>) {
        if !self.visited.insert(identity(folder)) {
            return;
        }
        let files = self.read_module(folder);
        let sources: HashMap<&str, &Provider> = files
            .iter()
            .flat_map(|(_, file)| &file.providers)
            .map(|(name, source)| (name.as_str(), source))
            .collect();
        let declared = |name: &str| {
            passed.get(name).or(sources.get(name).copied()).cloned().or_else(|| name.parse().ok())
        };
        for (path, file) in &files {
            for resource in &file.resources {
                let Some(provider) =
                    declared(resource.provider_name()).map(|declared| self.locked(&declared))
                else {
                    continue;
                };
                let (resource_type, name) = (resource.resource_type.clone(), resource.name.clone());
                self.uses.push(Use {
                    provider,
                    mode: resource.mode,
                    resource_type,
                    name,
                    file: shown(path),
                    line: resource.line,
                });
            }
            for call in &file.modules {
                let key = if key.is_empty() { call.name.clone() } else { format!("{key}.{}", call.name) };
                let is_local =
                    ["./", "../", ".\\", "..\\"].iter().any(|start| call.source.starts_with(start));
                match is_local
                    .then(|| folder.join(call.source.replace('\\', "/")))
                    .or_else(|| self.installed.get(&key).cloned())
                {
                    Some(module) => {
                        let passed = call
                            .providers
                            .iter()
                            .filter_map(|(inner, outer)| Some((inner.as_str(), declared(outer)?)));
                        self.visit(&module, &key, &passed.collect());
                    }
                    None => self.missing.push(key),
                }
            }
        }
    }

    /// The locked provider that serves what is declared: itself, or else its twin.
    fn locked(&self, declared: &Provider) -> Provider {
        let directory = self.directory;
        let declared = directory.canonical(declared);
        let find = |wanted: &Provider| {
            self.lock
                .providers
                .iter()
                .map(|locked| directory.canonical(&locked.provider))
                .find(|locked| locked.agrees_with(wanted))
        };
        find(&declared).or_else(|| find(directory.twin(&declared)?)).unwrap_or(declared)
    }

    fn read_module(&mut self, folder: &Path) -> Vec<(PathBuf, Configuration)> {
        let listing = fs::read_dir(folder)
            .inspect_err(|error| self.project.problems.push(format!("{}: {error}", shown(folder))));
        let paths: BTreeSet<PathBuf> = listing
            .into_iter()
            .flatten()
            .flatten()
            .map(|entry| entry.path())
            .filter(|path| is_configuration(path) || path.ends_with("terragrunt.hcl"))
            .collect();
        // OpenTofu reads `main.tofu` in place of `main.tf`.
        let is_replaced = |path: &Path| {
            let name = path.to_string_lossy();
            let replacement = name
                .strip_suffix(".tf")
                .map(|stem| format!("{stem}.tofu"))
                .or_else(|| Some(format!("{}.tofu.json", name.strip_suffix(".tf.json")?)));
            replacement.is_some_and(|replacement| paths.contains(Path::new(&replacement)))
        };
        let parse = |path: &PathBuf| {
            let read = if path.extension().is_some_and(|it| it == "json") {
                Configuration::from_json
            } else {
                Configuration::from_hcl
            };
            let parsed = read_file(path).and_then(|text| {
                read(&text).map_err(|error| AuditError::file(Path::new(&shown(path)), error))
            });
            parsed
                .map(|file| (path.clone(), file))
                .inspect_err(|error| self.project.problems.push(error.to_string()))
                .ok()
        };
        paths.iter().filter(|path| !is_replaced(path)).filter_map(parse).collect()
    }
}

fn is_configuration(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    !name.starts_with('.') && EXTENSIONS.iter().any(|extension| name.ends_with(extension)) && path.is_file()
}

fn installed_modules(root: &Path) -> HashMap<String, PathBuf> {
    let manifest = read_file(&root.join(".terraform/modules/modules.json")).unwrap_or_default();
    let manifest: serde_json::Value = serde_json::from_str(&manifest).unwrap_or_default();
    let modules = manifest["Modules"].as_array().into_iter().flatten();
    modules
        .filter_map(|module| Some((module["Key"].as_str()?.into(), root.join(module["Dir"].as_str()?))))
        .collect()
}

fn identity(folder: &Path) -> PathBuf {
    folder.canonicalize().unwrap_or_else(|_| folder.into())
}

/// A path without `.` and `..`, with forward slashes.
fn shown(path: &Path) -> String {
    let mut tidy = PathBuf::new();
    for part in path.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir if tidy.file_name().is_some() => _ = tidy.pop(),
            part => tidy.push(part),
        }
    }
    if tidy.as_os_str().is_empty() { ".".into() } else { tidy.to_string_lossy().replace('\\', "/") }
}

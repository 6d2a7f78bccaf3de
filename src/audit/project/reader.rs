//! Reads one root: finds its lock file and its module, and follows the calls from there.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::modules::Modules;
use super::{InUse, LOCK_FILE, Root, Use};
use crate::audit::AuditError;
use crate::audit::paths::{Start, relative, with_slashes};
use crate::audit::terragrunt::{STACK_FILE, STACK_FOLDER, Source, Terragrunt, UNIT_FILE, Unit, cache};
use crate::audit::tree::Tree;
use crate::record::Directory;
use crate::terraform::configuration::{Configuration, ModuleCall};
use crate::terraform::{LockFile, Provider};

/// Modules that each call the next twice double the calls with every level.
const MOST_CALLS: usize = 10_000;
const MANIFEST: &str = ".terraform/modules/modules.json";

pub struct Reader<'a> {
    tree: &'a Tree,
    start: &'a Start,
    directory: &'a Directory,
    modules: Modules<'a>,
    terragrunt: Terragrunt<'a>,
}

#[derive(Default)]
pub struct Reading {
    pub root: Root,
    /// The folders of its modules, and of the `terragrunt.hcl` files that it includes.
    pub called: HashSet<PathBuf>,
    pub has_root_settings: bool,
    pub has_source: bool,
}

/// The way through one root's modules.
#[derive(Default)]
struct Walk {
    reading: Reading,
    is_opentofu: bool,
    /// What Terragrunt writes into the first module.
    generated: Configuration,
    /// Folders by module key, such as `network.subnets`.
    installed: HashMap<String, PathBuf>,
    /// The modules that are being read, of which none may call itself.
    open: Vec<PathBuf>,
    calls: usize,
    not_installed: Vec<String>,
    uses: Vec<(Provider, Use)>,
    pins: Vec<InUse>,
}

/// The providers that a module is given, by its local names.
type Passed = HashMap<String, Provider>;

impl<'a> Reader<'a> {
    pub fn new(tree: &'a Tree, start: &'a Start, directory: &'a Directory) -> Self {
        Self {
            tree,
            start,
            directory,
            modules: Modules::new(tree, start),
            terragrunt: Terragrunt::new(tree, start),
        }
    }

    /// Only a lock file that can't be parsed is a failure.
    pub fn root(&mut self, folder: &Path) -> Result<Reading, AuditError> {
        let is_unit = self.tree.has(&folder.join(UNIT_FILE));
        let unit = if is_unit { self.terragrunt.unit(folder) } else { Unit::default() };
        let has_cache = is_unit && matches!(self.tree, Tree::Disk);
        let cached = has_cache.then(|| cache::working_folder(folder, &unit.source)).flatten();
        let homes: Vec<&Path> = std::iter::once(folder).chain(cached.as_deref()).collect();

        let mut walk =
            Walk { is_opentofu: true, installed: self.installed_modules(&homes), ..Walk::default() };
        let root = &mut walk.reading.root;
        (root.path, root.folder) = (self.start.shown(folder), folder.into());
        root.name = with_slashes(&relative(&self.start.absolute, folder));
        if let Some((lock, versions)) =
            homes.iter().find_map(|home| self.lock_file(home).transpose()).transpose()?
        {
            (walk.is_opentofu, root.has_lock_file, root.versions) = (lock.is_opentofus, true, versions);
        }
        self.follow_unit(&mut walk, folder, unit, cached.as_deref());
        Ok(walk.finish(self.directory))
    }

    fn lock_file(&self, folder: &Path) -> Result<Option<(LockFile, Vec<InUse>)>, AuditError> {
        let file = folder.join(LOCK_FILE);
        if !self.tree.has(&file) {
            return Ok(None);
        }
        let shown = self.start.shown(&file);
        let text = self.tree.read(&file).map_err(|error| AuditError::file(&shown, error))?;
        let lock = LockFile::parse(&text).map_err(|error| AuditError::file(&shown, error))?;
        let versions = InUse::locked(&lock, &shown, self.directory);
        Ok(Some((lock, versions)))
    }

    fn installed_modules(&self, homes: &[&Path]) -> HashMap<String, PathBuf> {
        let mut installed = HashMap::new();
        for home in homes {
            let manifest = self.tree.read(&home.join(MANIFEST)).unwrap_or_default();
            let manifest: serde_json::Value = serde_json::from_str(&manifest).unwrap_or_default();
            let modules = manifest["Modules"].as_array().into_iter().flatten();
            installed.extend(
                modules.filter_map(|it| Some((it["Key"].as_str()?.into(), home.join(it["Dir"].as_str()?)))),
            );
        }
        installed
    }

    /// A root without Terragrunt is a unit with no source.
    fn follow_unit(&mut self, walk: &mut Walk, folder: &Path, unit: Unit, cached: Option<&Path>) {
        let included_units = unit.includes.iter().filter(|file| file.ends_with(UNIT_FILE));
        walk.reading.called.extend(included_units.filter_map(|file| Some(file.parent()?.to_owned())));
        walk.reading.root.problems = unit.problems;
        walk.reading.root.files.extend(unit.files);
        walk.reading.has_source = unit.source != Source::None;
        for (file, text) in &unit.generated {
            let generated = Configuration::from_hcl(text, &self.start.shown(file)).unwrap_or_default();
            walk.generated.extend(&generated);
        }
        let local = match &unit.source {
            Source::Local(source) if self.tree.files_in(source).is_ok() => Some(source.as_path()),
            Source::None => Some(folder),
            _ => None,
        };
        let source = local.or(cached);
        let has_files = self.visit(walk, &[source.unwrap_or(folder), folder], "", &Passed::new());
        let is_empty_stack = self.tree.has(&folder.join(STACK_FILE)) && !folder.join(STACK_FOLDER).is_dir();
        let gap = match unit.source {
            _ if is_empty_stack => "its units are not generated; run `terragrunt stack generate`",
            _ if source.is_some() && has_files => return,
            _ if source.is_some() => "it has no configuration files",
            Source::Remote(_) => {
                "its source is remote, and not in `.terragrunt-cache`; run `terragrunt init`"
            }
            Source::Local(_) => "the folder of its source is not there",
            _ => "its source can't be worked out without running Terragrunt; run `terragrunt init`",
        };
        walk.reading.root.unread.push(gap.into());
    }

    /// Reads a module and those that it calls. Returns whether it has any files.
    fn visit(&mut self, walk: &mut Walk, folders: &[&Path], key: &str, passed: &Passed) -> bool {
        let folder = folders[0];
        let Ok(module) = self.modules.read(folders, walk.is_opentofu) else { return false };
        let mut configuration = module.configuration;
        configuration.extend(&std::mem::take(&mut walk.generated));
        walk.reading.called.insert(folder.into());
        walk.reading.root.problems.extend(module.problems);
        walk.reading.has_root_settings |= key.is_empty() && configuration.has_root_settings;
        self.note_pins(walk, &configuration);

        let declared = |name: &str| {
            let required = configuration.providers.get(name).and_then(|it| it.source.as_ref());
            passed.get(name).or(required).cloned().or_else(|| name.parse().ok())
        };
        let module_key = Arc::<str>::from(key);
        for resource in &configuration.resources {
            let used = Use { module: Arc::clone(&module_key), resource: Arc::clone(resource) };
            walk.uses.extend(declared(resource.provider_name()).map(|provider| (provider, used)));
        }
        walk.open.push(folder.into());
        for call in &configuration.modules {
            let pair = |(inner, outer): &(String, String)| Some((inner.clone(), declared(outer)?));
            let given = call.providers.as_ref().map(|given| given.iter().filter_map(pair).collect());
            self.follow_call(walk, folder, key, call, given.as_ref().unwrap_or(passed));
        }
        walk.open.pop();
        let has_files = !module.files.is_empty();
        walk.reading.root.files.extend(module.files);
        has_files
    }

    fn follow_call(&mut self, walk: &mut Walk, caller: &Path, key: &str, call: &ModuleCall, passed: &Passed) {
        let key = if key.is_empty() { call.name.clone() } else { format!("{key}.{}", call.name) };
        let source = call.source.as_ref().map(|source| source.replace('\\', "/"));
        let local = source.filter(|source| source.starts_with("./") || source.starts_with("../"));
        let Some(folder) =
            local.map(|source| caller.join(source)).or_else(|| walk.installed.get(&key).cloned())
        else {
            return walk.not_installed.push(key);
        };
        let folder = self.tree.resolve(&folder);
        walk.calls += 1;
        if walk.calls <= MOST_CALLS
            && !walk.open.contains(&folder)
            && !self.visit(walk, &[&folder], &key, passed)
        {
            walk.reading
                .root
                .unread
                .push(format!("the module {key} has no files in {}", self.start.shown(&folder)));
        }
    }

    fn note_pins(&self, walk: &mut Walk, configuration: &Configuration) {
        for (name, required) in &configuration.providers {
            let provider = required.source.clone().or_else(|| name.parse().ok());
            let Some((provider, version)) = provider.zip(required.pin.clone()) else { continue };
            let provider = self.directory.canonical(&provider);
            // A pin does not say which registry it is of, so it is never asked about in public.
            walk.pins.push(InUse { provider, version, place: required.place.clone(), is_private: true });
        }
    }
}

impl Walk {
    fn finish(self, directory: &Directory) -> Reading {
        let mut reading = self.reading;
        let root = &mut reading.root;
        for pin in self.pins {
            let known = || root.versions.iter().filter(|known| known.provider.agrees_with(&pin.provider));
            match known().next() {
                None => root.versions.push(pin),
                Some(other) if known().all(|known| known.version != pin.version) => {
                    let (provider, place) = (&other.provider, &pin.place.file);
                    root.conflict = Some(format!(
                        "{place} pins {provider} to {}, but {} has {}",
                        pin.version, other.place.file, other.version
                    ));
                }
                Some(_) => {}
            }
        }
        let (mut uses, mut unversioned) = (BTreeMap::new(), BTreeSet::new());
        for (declared, used) in self.uses.into_iter().filter(|(declared, _)| declared.name() != "terraform") {
            let declared = directory.canonical(&declared);
            let provider = serving(&root.versions, &declared, directory).unwrap_or_else(|| {
                unversioned.insert(declared.to_string());
                declared
            });
            used.file_under(provider, &mut uses);
        }
        root.uses = Some(uses);
        root.unversioned = version_gap(root, &Vec::from_iter(unversioned));
        if let Some((first, others)) = self.not_installed.split_first() {
            let more = if others.is_empty() { String::new() } else { format!(" and {} more", others.len()) };
            root.unread.push(format!("`init` has not installed the module {first}{more}"));
        }
        if self.calls > MOST_CALLS {
            root.unread.push(format!("only its first {MOST_CALLS} module calls were followed"));
        }
        reading
    }
}

/// The provider in use that serves what is declared: itself, or else its twin.
pub(super) fn serving(versions: &[InUse], declared: &Provider, directory: &Directory) -> Option<Provider> {
    let find = |wanted: &Provider| versions.iter().find(|in_use| in_use.provider.agrees_with(wanted));
    find(declared).or_else(|| find(directory.twin(declared)?)).map(|in_use| in_use.provider.clone())
}

fn version_gap(root: &Root, unversioned: &[String]) -> Option<String> {
    let (names, verb) = (unversioned.join(", "), if unversioned.len() == 1 { "is" } else { "are" });
    match (root.has_lock_file, unversioned) {
        (true, []) => None,
        (true, _) => Some(format!("{names} {verb} used, but not in the lock file")),
        (false, []) => {
            (root.versions.is_empty() && root.is_partly_unread()).then(|| "it has no lock file".into())
        }
        (false, _) => Some(format!("it has no lock file, and {names} {verb} not pinned to one version")),
    }
}

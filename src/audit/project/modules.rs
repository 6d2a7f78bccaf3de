//! Reads a module's files as Terraform or OpenTofu would, and each file only once.

use std::collections::{BTreeMap, HashMap};
use std::io;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use crate::audit::paths::Start;
use crate::audit::tree::Tree;
use crate::terraform::configuration::Configuration;

/// Terraform's, each with the one that OpenTofu reads in its place.
const EXTENSIONS: [(&str, &str); 2] = [(".tf", ".tofu"), (".tf.json", ".tofu.json")];

pub struct Modules<'a> {
    tree: &'a Tree,
    start: &'a Start,
    parsed: HashMap<PathBuf, Result<Rc<Configuration>, String>>,
}

pub struct Module {
    pub configuration: Configuration,
    pub files: Vec<PathBuf>,
    pub problems: Vec<String>,
}

impl<'a> Modules<'a> {
    pub fn new(tree: &'a Tree, start: &'a Start) -> Self {
        Self { tree, start, parsed: HashMap::new() }
    }

    /// Terragrunt lays a unit's files over those of its source, so a module can have several `folders`.
    pub fn read(&mut self, folders: &[&Path], is_opentofu: bool) -> io::Result<Module> {
        let mut files = BTreeMap::new();
        for folder in folders {
            let listed = self.tree.files_in(folder)?.into_iter().filter(|file| is_configuration(file));
            files.extend(listed.map(|file| (name_of(&file), file)));
        }
        let mut chosen = choose(&files, is_opentofu);
        chosen.sort_by_key(|file| is_override(file));
        let mut module = Module {
            configuration: Configuration::default(),
            files: chosen.iter().map(|file| file.to_path_buf()).collect(),
            problems: Vec::new(),
        };
        for file in chosen {
            match self.parse(file) {
                Ok(parsed) if is_override(file) => module.configuration.override_with(&parsed),
                Ok(parsed) => module.configuration.extend(&parsed),
                Err(problem) => module.problems.push(problem),
            }
        }
        Ok(module)
    }

    fn parse(&mut self, file: &Path) -> Result<Rc<Configuration>, String> {
        let parse = || {
            let shown = self.start.shown(file);
            let text = self.tree.read(file).map_err(|error| format!("{shown}: {error}"))?;
            let read =
                if shown.ends_with(".json") { Configuration::from_json } else { Configuration::from_hcl };
            read(&text, &shown).map(Rc::new).map_err(|error| format!("{shown}: {error}"))
        };
        self.parsed.entry(file.into()).or_insert_with(parse).clone()
    }
}

/// Terraform ignores `.tofu` files, so a module that has no others must be run by OpenTofu.
fn choose(files: &BTreeMap<String, PathBuf>, is_opentofu: bool) -> Vec<&PathBuf> {
    let replacement = |name: &str| {
        EXTENSIONS.iter().find_map(|(plain, tofu)| Some(format!("{}{tofu}", name.strip_suffix(plain)?)))
    };
    let is_opentofu = is_opentofu || files.keys().all(|name| replacement(name).is_none());
    let is_read = |name: &str| match replacement(name) {
        Some(replacement) => !(is_opentofu && files.contains_key(&replacement)),
        None => is_opentofu,
    };
    files.iter().filter(|(name, _)| is_read(name)).map(|(_, file)| file).collect()
}

fn name_of(file: &Path) -> String {
    file.file_name().unwrap_or_default().to_string_lossy().into()
}

/// `None` for a file that is no configuration.
fn stem(file: &Path) -> Option<String> {
    let name = name_of(file);
    let mut extensions = EXTENSIONS.iter().flat_map(|(plain, tofu)| [plain, tofu]);
    extensions
        .find_map(|extension| name.strip_suffix(extension))
        .filter(|_| !name.starts_with('.'))
        .map(Into::into)
}

pub fn is_configuration(file: &Path) -> bool {
    stem(file).is_some()
}

fn is_override(file: &Path) -> bool {
    stem(file).is_some_and(|stem| stem == "override" || stem.ends_with("_override"))
}

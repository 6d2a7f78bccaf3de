//! One release's source tree, and the resource types that its files belong to.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::log::is_plugin_code;
use super::{Result, go};
use crate::git::{Blobs, Repository};

pub const DATA: &str = "data.";

const DOC_FOLDERS: [(&str, &str); 4] = [
    ("docs/resources/", ""),
    ("website/docs/r/", ""),
    ("docs/data-sources/", DATA),
    ("website/docs/d/", DATA),
];

/// Words in a file's path that are no part of its type's name.
const FILLERS: &[&str] = &[
    "resource",
    "resources",
    "datasource",
    "data",
    "source",
    "schema",
    "model",
    "models",
    "gen",
    "structure",
    "structures",
];

/// A file or folder with more types than this belongs to none of them.
const MOST_TYPES: usize = 2;

pub struct Survey {
    /// `acme_`.
    prefix: String,
    files: Vec<SourceFile>,
    /// The types that have a page in the docs, with the attributes that it lists.
    pub documented: BTreeMap<String, Vec<String>>,
}

#[derive(Default)]
pub struct SourceFile {
    pub path: String,
    pub attributes: Vec<String>,
    functions: Vec<String>,
    /// SDKv2's `"acme_disk": disk.Resource()`, as the type and the rest of the line.
    registrations: Vec<(String, String)>,
    /// The types that it gives as the Plugin Framework's `TypeName`.
    declared: BTreeSet<String>,
    /// Other strings that look like a type.
    mentioned: BTreeSet<String>,
}

type Types = BTreeSet<String>;

impl Survey {
    pub fn of(commit: &str, prefix: &str, repository: &Repository, blobs: &mut Blobs) -> Result<Self> {
        let mut survey = Self { prefix: prefix.into(), files: Vec::new(), documented: BTreeMap::new() };
        let listing = repository.output(&["ls-tree", "-r", "--full-tree", commit])?;
        for (object, path) in listing.lines().filter_map(|line| line.split_once('\t')) {
            let id = object.rsplit(' ').next().unwrap_or_default();
            if is_plugin_code(path) {
                survey.files.push(SourceFile::read(path, &blobs.read(id)?.unwrap_or_default(), prefix));
            } else if let Some(name) = documented_type(path, prefix) {
                survey.documented.insert(name, listed_attributes(&blobs.read(id)?.unwrap_or_default()));
            }
        }
        Ok(survey)
    }

    /// By the surest rule that says anything of a file.
    pub fn types_by_file(&self) -> Vec<(&SourceFile, Types)> {
        let mut types = self.registered();
        for (file, types) in self.files.iter().zip(&mut types) {
            types.extend(file.declared.iter().map(|name| file.qualified(name)));
        }
        let known: Types = types.iter().flatten().chain(self.documented.keys()).cloned().collect();
        let by_solid_name =
            known.iter().map(|name| (name.replace(&self.prefix, "").replace('_', ""), name)).collect();
        for (file, types) in self.files.iter().zip(&mut types).filter(|(_, types)| types.is_empty()) {
            *types = file.guessed_types(&self.prefix, &by_solid_name, &known);
        }
        self.add_siblings(&mut types);
        self.files.iter().zip(types).filter(|(_, types)| !types.is_empty()).collect()
    }

    /// For each file, the types whose registered function it defines.
    fn registered(&self) -> Vec<Types> {
        let mut definitions: HashMap<&str, Vec<usize>> = HashMap::new();
        for (place, file) in self.files.iter().enumerate() {
            file.functions.iter().for_each(|function| definitions.entry(function).or_default().push(place));
        }
        let mut types = vec![Types::new(); self.files.len()];
        for registry in &self.files {
            for (name, call) in &registry.registrations {
                let mut functions = go::identifiers(call).filter(|word| is_constructor(word));
                let Some((function, places)) = functions.find_map(|it| definitions.get_key_value(it)) else {
                    continue;
                };
                let is_meant = |place: &&usize| {
                    let folder = self.files[**place].folder();
                    let package = folder.rsplit('/').next().unwrap_or_default();
                    places.len() == 1
                        || folder == registry.folder()
                        || call.contains(&format!("{package}.{function}"))
                };
                if let Some(place) = places.iter().find(is_meant) {
                    let mode = if is_of_data_source(function) { DATA } else { "" };
                    types[*place].insert(format!("{mode}{name}"));
                }
            }
        }
        types
    }

    /// A file of no type belongs to those of a small folder, or to the file whose name its own starts with.
    fn add_siblings(&self, types: &mut [Types]) {
        let mut folders: HashMap<&str, Vec<usize>> = HashMap::new();
        self.files
            .iter()
            .enumerate()
            .for_each(|(place, file)| folders.entry(file.folder()).or_default().push(place));
        for places in folders.into_values() {
            let (orphans, owned): (Vec<usize>, Vec<usize>) =
                places.iter().partition(|place| types[**place].is_empty());
            let of_folder: Types = owned.iter().flat_map(|place| types[*place].clone()).collect();
            let is_small = of_folder.iter().filter(|name| !name.starts_with(DATA)).count() <= MOST_TYPES
                && of_folder.len() <= 2 * MOST_TYPES;
            for orphan in orphans {
                let stem = |place: &usize| self.files[*place].path.trim_end_matches(".go");
                let is_parent = |place: &&usize| stem(&orphan).starts_with(&format!("{}_", stem(place)));
                let parent = owned.iter().filter(is_parent).max_by_key(|place| stem(place).len());
                types[orphan] = match parent {
                    Some(parent) => types[*parent].clone(),
                    None if is_small => of_folder.clone(),
                    None => continue,
                };
            }
        }
    }
}

impl SourceFile {
    fn read(path: &str, source: &str, prefix: &str) -> Self {
        let mut file = Self { path: path.into(), ..Self::default() };
        for line in source.lines() {
            if line.starts_with("func ") {
                file.functions.extend(go::function_name(line).filter(|name| is_constructor(name)));
            } else if line.contains('"') {
                file.attributes.extend(go::declared_attribute(line).map(Into::into));
                file.note_types(line.trim(), prefix);
            }
        }
        file
    }

    fn note_types(&mut self, line: &str, prefix: &str) {
        let Some(literal) = go::strings(line).next() else { return };
        if line.contains(".TypeName = ") {
            // The name is whole, or follows the provider's.
            let rest = ["%s_", "_", prefix].iter().find_map(|start| literal.strip_prefix(start));
            self.declared.extend(rest.filter(|rest| !rest.is_empty()).map(|rest| format!("{prefix}{rest}")));
            self.declared.retain(|name| go::is_snake_case(name));
        } else if literal.starts_with(prefix) && go::is_snake_case(literal) {
            match line.strip_prefix(&format!("\"{literal}\":")).filter(|call| call.contains('(')) {
                Some(call) => self.registrations.push((literal.into(), call.into())),
                None => _ = self.mentioned.insert(literal.into()),
            }
        }
    }

    /// By the end of its path, as in `ske/cluster/resource.go`, or else by its strings. Guesses invent
    /// types, so only known ones count.
    fn guessed_types(&self, prefix: &str, by_solid_name: &HashMap<String, &String>, known: &Types) -> Types {
        let mut words: Vec<&str> = self.path.trim_end_matches(".go").split(['/', '_', '-']).collect();
        words.retain(|word| !FILLERS.contains(word) && *word != prefix.trim_end_matches('_'));
        words.dedup();
        let by_path =
            (0..words.len()).find_map(|start| by_solid_name.get(&self.qualified(&words[start..].concat())));
        let mentioned: Types =
            self.mentioned.iter().map(|it| self.qualified(it)).filter(|it| known.contains(it)).collect();
        match by_path {
            Some(name) if mentioned.is_empty() || mentioned.contains(*name) => [(*name).clone()].into(),
            _ if mentioned.len() <= MOST_TYPES => mentioned,
            _ => Types::new(),
        }
    }

    fn qualified(&self, name: &str) -> String {
        if is_of_data_source(&self.path) { format!("{DATA}{name}") } else { name.into() }
    }

    fn folder(&self) -> &str {
        self.path.rsplit_once('/').map_or("", |(folder, _)| folder)
    }
}

fn is_constructor(function: &str) -> bool {
    !function.contains('.') && (function.to_lowercase().contains("resource") || is_of_data_source(function))
}

/// For a function's name or a file's path.
fn is_of_data_source(name: &str) -> bool {
    let name = name.to_lowercase();
    let last = name.rsplit('/').next().unwrap_or_default();
    name.replace(['_', '-'], "").contains("datasource")
        || (last.starts_with("data") && !last.contains("resource"))
}

fn documented_type(path: &str, prefix: &str) -> Option<String> {
    let (page, mode) =
        DOC_FOLDERS.iter().find_map(|(folder, mode)| Some((path.strip_prefix(folder)?, mode)))?;
    let name = page.split('.').next()?.trim_start_matches(prefix);
    go::is_snake_case(name).then(|| format!("{mode}{prefix}{name}"))
}

/// The names in code that a page's bullets start with.
fn listed_attributes(page: &str) -> Vec<String> {
    let bullets = page.lines().filter_map(|line| line.trim_start().strip_prefix(['*', '-']));
    let names = bullets
        .filter_map(|bullet| bullet.trim_start_matches([' ', '*']).strip_prefix('`')?.split('`').next());
    names.filter(|name| go::is_snake_case(name)).map(Into::into).collect()
}

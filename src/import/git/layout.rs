//! Which files make each resource type, and what its attributes are called.
//!
//! A data source is `data.TYPE` here. Files move, so several releases are surveyed and the results joined.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::go;
use super::survey::Survey;

/// Some types have attributes of these names, but in code and in messages they mostly mean something else.
const TOO_COMMON: &str = "and create data default delete error for from import in of on provider read resource set state to update with";

#[derive(Default)]
pub struct Layout {
    types_by_file: HashMap<String, BTreeSet<String>>,
    /// Each type's attributes, by their names without underscores.
    attributes: HashMap<String, HashMap<String, String>>,
}

impl Layout {
    pub fn absorb(&mut self, survey: &Survey) {
        let mut attributes: BTreeMap<&str, Vec<&String>> = BTreeMap::new();
        let types_by_file = survey.types_by_file();
        for (file, types) in &types_by_file {
            self.types_by_file.entry(file.path.clone()).or_default().extend(types.iter().cloned());
            types.iter().for_each(|name| attributes.entry(name).or_default().extend(&file.attributes));
        }
        for (name, documented) in &survey.documented {
            attributes.entry(name).or_default().extend(documented);
        }
        for (name, attributes) in attributes {
            let telling = attributes.into_iter().filter(|it| TOO_COMMON.split(' ').all(|word| word != *it));
            let by_solid_name = telling.map(|it| (it.replace('_', ""), it.clone()));
            self.attributes.entry(name.into()).or_default().extend(by_solid_name);
        }
    }

    pub fn types(&self) -> impl Iterator<Item = &str> {
        self.attributes.keys().map(String::as_str)
    }

    pub fn has(&self, resource_type: &str) -> bool {
        self.attributes.contains_key(resource_type)
    }

    pub fn types_in(&self, path: &str) -> impl Iterator<Item = &str> {
        self.types_by_file.get(path).into_iter().flatten().map(String::as_str)
    }

    /// `names` are in lower case, without underscores.
    pub fn attributes_called(&self, resource_type: &str, names: &[String]) -> Vec<String> {
        let attributes = self.attributes.get(resource_type);
        names.iter().filter_map(|name| attributes?.get(name).cloned()).collect()
    }

    /// The attributes of `resource_type` that are an identifier in `code`, or whole words of one.
    pub fn attributes_in<'a>(
        &self,
        resource_type: &str,
        code: impl IntoIterator<Item = &'a str>,
    ) -> BTreeSet<String> {
        let mut found = BTreeSet::new();
        let Some(attributes) = self.attributes.get(resource_type) else { return found };
        for line in code {
            go::each_name(line, |name| found.extend(attributes.get(name).cloned()));
        }
        found
    }
}

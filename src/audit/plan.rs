//! The resources that a plan changes, from `terraform show -json`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;

use serde::Deserialize;

use super::project::Use;
use super::{AuditError, read_file};
use crate::terraform::configuration::{Place, Resource};
use crate::terraform::go_string::quoted;
use crate::terraform::{Mode, Provider};

pub struct Plan {
    file: String,
    /// With their providers, where the plan names them.
    changed: BTreeMap<Key, Option<Provider>>,
}

/// A resource's module key, its type as an address starts with it, and its name.
type Key = (String, String, Option<String>);

/// The values in a plan, which hold secrets in clear, are never read.
#[derive(Deserialize)]
struct Document {
    /// Only a plan has this; the JSON of a state does not.
    planned_values: Option<serde::de::IgnoredAny>,
    resource_changes: Option<Vec<ResourceChange>>,
}

#[derive(Deserialize)]
struct ResourceChange {
    module_address: Option<String>,
    provider_name: Option<String>,
    mode: Option<String>,
    #[serde(rename = "type")]
    resource_type: String,
    name: Option<String>,
    change: Change,
}

#[derive(Deserialize)]
struct Change {
    actions: Vec<String>,
}

impl Plan {
    pub fn read(path: &Path) -> Result<Self, AuditError> {
        let fault = |why: &dyn std::fmt::Display| {
            AuditError::file(
                path,
                format!("this is not the output of `terraform show -json PLANFILE`: {why}"),
            )
        };
        let plan: Document = serde_json::from_str(&read_file(path)?).map_err(|error| fault(&error))?;
        if plan.planned_values.is_none() && plan.resource_changes.is_none() {
            return Err(fault(&"it has no resource_changes"));
        }
        let changed = plan.resource_changes.into_iter().flatten().filter(|it| it.change.actions != ["no-op"]);
        let entry = |planned: ResourceChange| {
            let mode =
                planned.mode.filter(|mode| mode != "managed").map(|mode| mode + ".").unwrap_or_default();
            let provider = planned.provider_name.as_deref().or(planned.resource_type.split('_').next());
            let provider = provider.and_then(|name| name.parse().ok());
            let module = module_key(&planned.module_address.unwrap_or_default());
            ((module, mode + &planned.resource_type, planned.name), provider)
        };
        Ok(Self { file: path.display().to_string(), changed: changed.map(entry).collect() })
    }

    pub(super) fn changes(&self, used: &Use) -> bool {
        keys(used).iter().any(|key| self.changed.contains_key(key))
    }

    /// The changed resources that are not among `declared`, as those of a module that was not read.
    pub(super) fn beyond<'a>(&self, declared: impl Iterator<Item = &'a Use>) -> Vec<(Provider, Use)> {
        let declared: BTreeSet<Key> = declared.flat_map(keys).collect();
        let undeclared = self.changed.iter().filter(|(key, _)| !declared.contains(key));
        let used = |((module, qualified, name), provider): (&Key, &Option<Provider>)| {
            let ((mode, resource_type), place) =
                (Mode::split_off(qualified), Place { file: self.file.as_str().into(), line: 1 });
            let resource = Resource::unread(mode, resource_type, name.as_deref().unwrap_or_default(), place);
            Some((provider.clone()?, Use { module: module.as_str().into(), resource: Arc::new(resource) }))
        };
        undeclared.filter_map(used).collect()
    }
}

/// A plan need not give the name.
fn keys(Use { module, resource }: &Use) -> [Key; 2] {
    [Some(resource.name.clone()), None]
        .map(|name| (module.to_string(), resource.mode.qualify(&resource.resource_type), name))
}

/// `a.b` of `module.a["x"].module.b[0]`.
fn module_key(mut address: &str) -> String {
    let mut names = Vec::new();
    while let Some((_, rest)) = address.split_once("module.") {
        let name;
        (name, address) = rest.split_at(rest.find(['.', '[']).unwrap_or(rest.len()));
        names.push(name);
        // A key may hold any text.
        address = address.trim_start_matches('[');
        _ = quoted(&mut address);
    }
    names.join(".")
}

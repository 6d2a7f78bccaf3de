//! The resources that a plan changes, from `terraform show -json`.

use std::collections::HashSet;
use std::path::Path;

use serde::Deserialize;

use super::{AuditError, read_file};
use crate::terraform::configuration::Resource;
use crate::terraform::go_string::quoted;

/// The changed resources by module key, mode and type, and name.
pub struct Plan(HashSet<(String, String, Option<String>)>);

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
        let key = |planned: ResourceChange| {
            let mode =
                planned.mode.filter(|mode| mode != "managed").map(|mode| mode + ".").unwrap_or_default();
            (
                module_key(&planned.module_address.unwrap_or_default()),
                mode + &planned.resource_type,
                planned.name,
            )
        };
        Ok(Self(changed.map(key).collect()))
    }

    pub(super) fn changes(&self, module: &str, resource: &Resource) -> bool {
        let has =
            |name| self.0.contains(&(module.into(), resource.mode.qualify(&resource.resource_type), name));
        has(Some(resource.name.clone())) || has(None)
    }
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

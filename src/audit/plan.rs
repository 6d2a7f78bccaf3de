//! The resources that a plan changes, from `terraform show -json`.

use std::path::Path;

use serde::Deserialize;

use super::{AuditError, read_file};
use crate::terraform::Mode;

/// The values in a plan, which hold secrets in clear, are never read.
#[derive(Deserialize)]
pub struct Plan {
    /// Only a plan has this; the JSON of a state does not.
    planned_values: Option<serde::de::IgnoredAny>,
    resource_changes: Option<Vec<ResourceChange>>,
}

#[derive(Deserialize)]
struct ResourceChange {
    #[serde(default)]
    mode: Mode,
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
        let text = read_file(path)?;
        let plan: Self = serde_json::from_str(&text).map_err(|error| fault(&error))?;
        if plan.planned_values.is_none() && plan.resource_changes.is_none() {
            Err(fault(&"it has no resource_changes"))
        } else {
            Ok(plan)
        }
    }

    pub(super) fn changes(&self, mode: Mode, resource_type: &str, name: &str) -> bool {
        self.resource_changes.iter().flatten().any(|planned| {
            let is_it = planned.mode == mode
                && planned.resource_type == resource_type
                && planned.name.as_ref().is_none_or(|planned| planned == name);
            is_it && planned.change.actions != ["no-op"]
        })
    }
}

//! From a plan, as text or as `show -json`, to the attributes that it changes in each resource.
//!
//! Both forms are read into a [`Value`] before and after, which [`diff`] then compares.

mod diff;
mod flat;
pub mod json;
mod line;
#[cfg(test)]
mod tests;
pub mod text;
mod tree;
mod value;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
pub use value::{Document, Value};

use crate::terraform::{AttributePath, Provider, ResourceAddress};

/// An update or a replacement that nobody has asked for by name.
#[derive(Debug, Clone)]
pub struct Change {
    /// `None` for lines that were pasted without their resource.
    pub resource: Option<ResourceAddress>,
    pub provider: Option<Provider>,
    pub action: ChangeAction,
    pub leaves: Vec<Leaf>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "kebab-case")]
pub enum ChangeAction {
    Replace,
    Update,
}

/// The deepest place at which the two sides can be told to differ.
#[derive(Debug, Clone, PartialEq)]
pub struct Leaf {
    pub path: AttributePath,
    pub before: Value,
    pub after: Value,
    pub forces_replacement: bool,
}

impl Change {
    /// Those that force the replacement, and those that do more than become unknown.
    pub fn changed(&self) -> impl Iterator<Item = &Leaf> {
        self.leaves.iter().filter(|leaf| leaf.forces_replacement || !leaf.after.is_unknown())
    }

    /// What forces it, or else what changes, or else what becomes unknown.
    pub fn causes(&self) -> Vec<&Leaf> {
        let forcing: Vec<&Leaf> = self.leaves.iter().filter(|leaf| leaf.forces_replacement).collect();
        let changed = || self.changed().collect::<Vec<_>>();
        match self.action {
            _ if !forcing.is_empty() => forcing,
            ChangeAction::Update if self.changed().next().is_none() => self.leaves.iter().collect(),
            ChangeAction::Update | ChangeAction::Replace => changed(),
        }
    }
}

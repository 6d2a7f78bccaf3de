//! One folder in which Terraform is run.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::Arc;

use crate::record::Directory;
use crate::terraform::configuration::{Place, Resource};
use crate::terraform::{LockFile, LockedProvider, Provider, Version};

#[derive(Debug, Default)]
pub struct Root {
    /// As it is shown.
    pub path: String,
    /// Its path from the audited folder.
    pub name: String,
    pub(super) folder: PathBuf,
    /// The configuration that was read for it.
    pub(super) files: BTreeSet<PathBuf>,
    pub has_lock_file: bool,
    /// From the lock file, and else from exact pins.
    pub versions: Vec<InUse>,
    /// By provider and by type, as an address starts with it. `None` where any type may be in use.
    pub uses: Option<Uses>,
    /// Why some of its resources may be missing from `uses`.
    pub unread: Vec<String>,
    /// Which of its providers are missing from `versions`, in words.
    pub unversioned: Option<String>,
    /// A pin that the lock file or another pin contradicts, in words.
    pub conflict: Option<String>,
    /// Files that can't be parsed.
    pub problems: Vec<String>,
    pub before: Before,
}

type Uses = BTreeMap<Provider, BTreeMap<String, Vec<Use>>>;

#[derive(Debug, Clone)]
pub struct InUse {
    /// Under its present address.
    pub provider: Provider,
    pub version: Version,
    pub place: Place,
    pub is_private: bool,
}

#[derive(Debug)]
pub struct Use {
    /// The names of the calls that lead to it, as in `network.subnets`.
    pub module: Arc<str>,
    pub resource: Arc<Resource>,
}

/// What a root was before the change that is being checked.
#[derive(Debug, Default)]
pub enum Before {
    /// No change is being checked.
    #[default]
    NotAsked,
    /// The root is only counted.
    Unchanged,
    /// If the list is whole, a provider that it lacks is new.
    Versions { versions: Vec<InUse>, is_whole: bool },
}

impl InUse {
    pub(super) fn locked(lock: &LockFile, file: &str, directory: &Directory) -> Vec<Self> {
        let in_use = |locked: &LockedProvider| Self {
            provider: directory.canonical(&locked.provider),
            version: locked.version.clone(),
            place: Place { file: file.into(), line: locked.line },
            is_private: locked.is_private,
        };
        let mut versions: Vec<Self> = Vec::new();
        // A provider that has moved can be locked under both its addresses.
        for locked in lock.providers.iter().map(in_use) {
            if !locked.is_among(&versions) {
                versions.push(locked);
            }
        }
        versions
    }

    pub fn is_among(&self, others: &[Self]) -> bool {
        others.iter().any(|other| other.provider == self.provider && other.version == self.version)
    }
}

impl Use {
    pub(super) fn file_under(self, provider: Provider, uses: &mut Uses) {
        let resource_type = self.resource.mode.qualify(&self.resource.resource_type);
        uses.entry(provider).or_default().entry(resource_type).or_default().push(self);
    }
}

impl Root {
    /// The types that `provider` serves here, each with its resources.
    pub fn types_of(&self, provider: &Provider) -> impl Iterator<Item = (&String, &Vec<Use>)> {
        let of_provider = self.uses.iter().flatten().filter(move |(used, _)| used.agrees_with(provider));
        of_provider.flat_map(|(_, by_type)| by_type)
    }

    pub fn is_partly_unread(&self) -> bool {
        !self.unread.is_empty() || !self.problems.is_empty()
    }

    pub fn may_use(&self, provider: &Provider) -> bool {
        self.versions.iter().any(|in_use| in_use.provider == *provider)
            || self.types_of(provider).next().is_some()
            || (!self.has_lock_file && self.is_partly_unread())
    }

    /// The version that a change starts from; `None` for a provider that is new, or whose version was not known.
    pub fn version_before(&self, provider: &Provider) -> Option<&Version> {
        let Before::Versions { versions, .. } = &self.before else { return None };
        versions.iter().find(|before| before.provider == *provider).map(|before| &before.version)
    }
}

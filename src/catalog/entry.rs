//! A bug as the catalog holds it: with signatures in place of samples.

use std::sync::Arc;

use super::keys::{self, Key};
use crate::diagnostic::Kind;
use crate::record::{Attribution, Bug, BugId, Directory};
use crate::signature::{Kinship, Signature};
use crate::store::StoredBug;
use crate::terraform::{Mode, Provider};

#[derive(Debug)]
pub struct Entry {
    /// Without its samples, and under its provider's present address.
    pub bug: Bug,
    pub signatures: Box<[Signature]>,
    /// Other providers that its samples name: some errors blame a bystander.
    also_named: Box<[Provider]>,
    pub(super) keys: Box<[Key]>,
}

/// `None` stands for a bug that is gone, withdrawn or merged.
pub(super) type Changes = Vec<(BugId, Option<Arc<Entry>>)>;

pub(super) fn derive(page: Vec<(BugId, Option<StoredBug>)>, directory: &Directory) -> Changes {
    let entry = |stored: Option<StoredBug>| {
        stored
            .map(|stored| stored.bug)
            .filter(Bug::is_active)
            .map(|bug| Entry::new(bug, directory))
            .map(Arc::new)
    };
    page.into_iter().map(|(id, stored)| (id, entry(stored))).collect()
}

impl Entry {
    pub fn new(mut bug: Bug, directory: &Directory) -> Self {
        let signatures = bug.signatures();
        bug.samples = Vec::new();
        bug.seen_in.shrink_to_fit();
        bug.affected.shrink_to_fit();
        bug.workarounds.shrink_to_fit();
        bug.provider = directory.canonical(&bug.provider);
        let named = signatures
            .iter()
            .filter_map(|signature| signature.provider.as_ref())
            .map(|named| directory.canonical(named));
        let also_named = named.filter(|named| !named.agrees_with(&bug.provider)).collect();
        Self { keys: keys::of_bug(&bug, &signatures), bug, signatures: signatures.into(), also_named }
    }

    pub fn kinship(&self, asked: Option<&Attribution>, directory: &Directory) -> Kinship {
        let providers = std::iter::once(&self.bug.provider).chain(&self.also_named);
        providers.map(|provider| directory.kinship(asked, provider)).min().unwrap_or(Kinship::Unrelated)
    }

    pub fn kinds(&self) -> impl Iterator<Item = Kind> {
        self.signatures
            .iter()
            .map(|signature| signature.kind)
            .chain(self.bug.patterns.iter().map(|pattern| pattern.kind))
    }

    /// The resource types at fault, each once. A pattern's may hold `*`.
    pub fn resource_types(&self) -> Vec<(Mode, &str)> {
        let sampled = self
            .signatures
            .iter()
            .filter_map(|signature| Some((signature.mode(), signature.culprit_type()?)));
        let globs = self.bug.patterns.iter().filter_map(|pattern| pattern.resource_type.as_ref());
        let listed =
            self.bug.resource_types.iter().chain(globs).map(|name| match name.strip_prefix("data.") {
                Some(name) => (Mode::Data, name),
                None => (Mode::Managed, name.as_str()),
            });
        let mut types: Vec<_> = sampled.chain(listed).collect();
        types.sort_unstable();
        types.dedup();
        types
    }
}

//! What is known, behind one interface: the bundle, with a team's imports and edits over it.
//!
//! A command reads it through an [`Overlay`], straight from the two sources. A server reads it from
//! a snapshot of its index. Both find bugs by the same keys, and so give the same answers.

mod fixes;
mod overlay;
mod similar;

use std::collections::BTreeSet;
use std::sync::Arc;

pub use fixes::{Coverage, ProviderFixes};
pub use overlay::Overlay;

use crate::bundle::Bundle;
use crate::record::{Directory, Entry, Key};
use crate::store::{ImportedFixes, StoreError};
use crate::terraform::Provider;

#[derive(Debug, thiserror::Error)]
pub enum CatalogError {
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error("the search index failed: {0}")]
    Index(#[from] tantivy::TantivyError),
}

pub type Result<T> = std::result::Result<T, CatalogError>;

/// One state of the knowledge. Its methods may block, and parse the samples of the bugs that they return.
pub trait Knowledge: Send + Sync {
    fn directory(&self) -> &Directory;

    fn bundle(&self) -> Bundle;

    /// The first `limit` active bugs under `key`, in the order of their ids.
    fn filed_under(&self, key: Key, limit: usize) -> Result<Vec<Arc<Entry>>>;

    /// Those of the providers with this name, in any namespace.
    fn imported_fixes(&self, name: &str) -> Result<Vec<ImportedFixes>>;
}

impl dyn Knowledge + '_ {
    pub fn bugs_of(&self, provider: &Provider) -> Result<Vec<Arc<Entry>>> {
        let mut entries = self.filed_under(Key::provider(provider), usize::MAX)?;
        entries.retain(|entry| entry.bug.provider == *provider);
        Ok(entries)
    }

    pub fn fixes_of(&self, provider: &Provider) -> Result<ProviderFixes> {
        let imported =
            self.imported_fixes(provider.name())?.into_iter().find(|fixes| fixes.provider == *provider);
        Ok(ProviderFixes::new(provider, self.bundle(), imported, self.directory()))
    }

    /// The provider that a user means by `given`, which may be a former address or a bare name.
    pub fn resolve(&self, given: &Provider) -> Result<Provider> {
        let canonical = self.directory().canonical(given);
        if canonical.namespace().is_some() {
            return Ok(canonical);
        }
        let with_bugs = self.filed_under(Key::provider(given), usize::MAX)?;
        let mut namesakes = self.namesakes_with_fixes(given)?;
        namesakes.extend(with_bugs.iter().map(|entry| entry.bug.provider.clone()));
        Ok(the_only(namesakes).unwrap_or(canonical))
    }

    /// The same by the fixes alone, which reads no bug. `given` must be canonical.
    pub fn resolve_by_fixes(&self, given: &Provider) -> Result<Provider> {
        let namesakes = given.namespace().is_none().then(|| self.namesakes_with_fixes(given)).transpose()?;
        Ok(namesakes.and_then(the_only).unwrap_or_else(|| given.clone()))
    }

    fn namesakes_with_fixes(&self, given: &Provider) -> Result<BTreeSet<Provider>> {
        let imported = self.imported_fixes(given.name())?.into_iter().map(|fixes| fixes.provider);
        Ok(imported.chain(self.bundle().providers_with_fixes_named(given.name())).collect())
    }
}

fn the_only(mut providers: BTreeSet<Provider>) -> Option<Provider> {
    providers.pop_first().filter(|_| providers.is_empty())
}

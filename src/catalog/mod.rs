//! The read side: an immutable snapshot of everything that matching and search need.
//!
//! It is derived from the store and lives only in memory, so it can't be stale on disk or corrupt.

mod entry;
mod fixes;
mod keys;
mod search;
mod snapshot;
mod text;

use std::sync::{Arc, PoisonError, RwLock};

pub use entry::Entry;
pub use fixes::ProviderFixes;
pub use keys::Key;
pub use search::Query;
pub use snapshot::Snapshot;

use crate::off_thread;
use crate::record::Directory;
use crate::store::{Store, StoreError};

/// The current snapshot of a store.
pub struct Catalog {
    store: Store,
    current: RwLock<Arc<Snapshot>>,
    refreshing: tokio::sync::Mutex<()>,
}

impl Catalog {
    pub async fn open(store: Store, directory: Arc<Directory>) -> Result<Self, StoreError> {
        let catalog = Self {
            store,
            current: RwLock::new(Arc::new(Snapshot::of([], directory))),
            refreshing: tokio::sync::Mutex::default(),
        };
        catalog.refresh().await?;
        Ok(catalog)
    }

    pub fn snapshot(&self) -> Arc<Snapshot> {
        Arc::clone(&self.current.read().unwrap_or_else(PoisonError::into_inner))
    }

    /// Catches up with the store, reading only what has changed.
    pub async fn refresh(&self) -> Result<(), StoreError> {
        let _alone = self.refreshing.lock().await;
        let current = self.snapshot();
        // Read first: what is written from here on is at worst read twice.
        let position = self.store.position().await?;
        if position == current.position {
            return Ok(());
        }
        let is_restored = position.generation != current.position.generation
            || position.revision < current.position.revision;
        let base = if is_restored { Arc::new(Snapshot::of([], current.directory.clone())) } else { current };
        let since = base.position.revision;
        let mut changes = Vec::new();
        loop {
            let page = self.store.bugs_since(since, changes.last().map(|(id, _)| id)).await?;
            if page.is_empty() {
                break;
            }
            let directory = base.directory.clone();
            changes.extend(off_thread(move || entry::derive(page, &directory)).await);
        }
        let fixes = self.store.fixes_since(since).await?;
        let next = off_thread(move || base.updated(position, changes, fixes)).await;
        *self.current.write().unwrap_or_else(PoisonError::into_inner) = Arc::new(next);
        Ok(())
    }
}

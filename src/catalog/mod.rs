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
use std::time::Duration;

pub use entry::Entry;
pub use fixes::ProviderFixes;
pub use keys::Key;
pub use search::Query;
pub use snapshot::Snapshot;

use crate::record::Directory;
use crate::store::{Store, StoreError};

/// How often a server looks for other processes' writes.
const POLL: Duration = Duration::from_millis(250);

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

    /// Keeps the snapshot current for ever. While the database is away, the last snapshot serves.
    pub async fn follow(&self) {
        let mut is_failing = false;
        loop {
            tokio::time::sleep(POLL).await;
            let result = self.refresh().await;
            match &result {
                Err(error) if !is_failing => {
                    tracing::warn!(%error, "matching goes on from the last snapshot")
                }
                Ok(()) if is_failing => tracing::info!("the database is back"),
                _ => {}
            }
            is_failing = result.is_err();
        }
    }
}

/// Runs work that would stall the async threads.
pub async fn off_thread<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    match tokio::task::spawn_blocking(work).await {
        Ok(result) => result,
        Err(error) if error.is_panic() => std::panic::resume_unwind(error.into_panic()),
        // The runtime is shutting down, and drops this task next.
        Err(_) => std::future::pending().await,
    }
}

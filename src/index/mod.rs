//! A server's view of the knowledge: a tantivy index of every active bug, which follows the database.
//!
//! It holds the records as well as their keys and words, so a restart reads almost nothing, and
//! matching goes on while the database is away. It is derived, and can always be thrown away.

mod fields;
mod folder;
mod published;
mod reference;
mod search;
mod snapshot;

use std::path::Path;
use std::sync::{Arc, PoisonError, RwLock};

pub use search::{Found, Query};
pub use snapshot::Snapshot;
use tokio::sync::Mutex;

use self::fields::Fields;
use self::folder::Folder;
use self::published::{Published, Sources};
use crate::catalog::{CatalogError, Result};
use crate::record::Directory;
use crate::store::{Position, Store};

pub struct Index {
    store: Store,
    current: RwLock<Arc<Snapshot>>,
    keeper: Mutex<Keeper>,
}

/// Brings the index up to date, wherever it can be kept.
struct Keeper {
    store: Store,
    directory: Arc<Directory>,
    /// `None` for an index in memory.
    folder: Option<Folder>,
    published: Option<Published>,
}

impl Index {
    /// Opens the index in `data_dir` and catches up, or builds a new one.
    pub async fn open(store: Store, directory: Arc<Directory>, data_dir: Option<&Path>) -> Result<Self> {
        let folder = data_dir.and_then(|data_dir| Folder::claim(data_dir).inspect_err(note_fall_back).ok());
        let mut keeper = Keeper { store: store.clone(), directory, folder, published: None };
        keeper.published = keeper.reopen().inspect_err(note_rebuild).unwrap_or_default();
        let snapshot = keeper.advance(store.position().await?, None).await?;
        Ok(Self { store, current: RwLock::new(Arc::new(snapshot)), keeper: Mutex::new(keeper) })
    }

    pub fn snapshot(&self) -> Arc<Snapshot> {
        Arc::clone(&self.current.read().unwrap_or_else(PoisonError::into_inner))
    }

    pub async fn is_behind(&self) -> Result<bool> {
        Ok(self.store.position().await? != self.snapshot().position)
    }

    /// Catches up with the database. It blocks and parses, and must not be cancelled.
    pub async fn refresh(&self) -> Result<()> {
        let mut keeper = self.keeper.lock().await;
        // Read first: what is written from here on is at worst read twice.
        let position = self.store.position().await?;
        let current = self.snapshot();
        if position != current.position {
            let next = keeper.advance(position, Some(&current)).await?;
            *self.current.write().unwrap_or_else(PoisonError::into_inner) = Arc::new(next);
        }
        Ok(())
    }
}

impl Keeper {
    fn reopen(&self) -> tantivy::Result<Option<Published>> {
        let Some(index) = self.folder.as_ref().map(Folder::open).transpose()?.flatten() else {
            return Ok(None);
        };
        Ok(Published::of(index, self.store.bundle())?.filter(|it| !it.manifest.is_partial))
    }

    /// Takes the cheapest way that works: an update, a new index on disk, a new one in memory.
    async fn advance(&mut self, position: Position, previous: Option<&Snapshot>) -> Result<Snapshot> {
        if let Some(published) = self.published.clone()
            && self.store.has_passed(&published.manifest.position).await?
        {
            match self.update(published, &position, previous).await {
                Err(CatalogError::Index(error)) => note_rebuild(&error),
                outcome => return outcome,
            }
        }
        self.published = None;
        match self.build(&position).await {
            Err(CatalogError::Index(error)) if let Some(folder) = self.folder.take() => {
                note_fall_back(&error);
                // What is left of it only takes up a disk that may be full.
                _ = folder.clear();
                self.build(&position).await
            }
            outcome => outcome,
        }
    }

    async fn update(
        &mut self,
        mut published: Published,
        position: &Position,
        previous: Option<&Snapshot>,
    ) -> Result<Snapshot> {
        if published.manifest.position != *position {
            published = published.update(&self.sources(), position.clone()).await?;
        }
        let snapshot = Snapshot::open(&published, &self.store, &self.directory, previous).await?;
        self.published = Some(published);
        Ok(snapshot)
    }

    async fn build(&mut self, position: &Position) -> Result<Snapshot> {
        tracing::info!("building the search index");
        let (_, builder) = Fields::new();
        let index = match &self.folder {
            Some(folder) => folder.create(builder)?,
            None => builder.create_in_ram()?,
        };
        let published = Published::build(index, &self.sources(), position.clone()).await?;
        self.update(published, position, None).await
    }

    fn sources(&self) -> Sources<'_> {
        Sources { store: &self.store, directory: &self.directory, fields: Fields::new().0 }
    }
}

fn note_rebuild(error: &tantivy::TantivyError) {
    tracing::warn!(%error, "the search index can't be used, and is made anew");
}

fn note_fall_back(error: &impl std::fmt::Display) {
    tracing::warn!(%error, "the search index can't be kept in the data folder, so it lives in memory");
}

//! One published state of the index, and how the next is written.
//!
//! tantivy publishes a commit by renaming one file. The manifest travels in that commit, so the
//! documents and the note of what they reflect change together or not at all.

use serde::{Deserialize, Serialize};
use tantivy::indexer::{LogMergePolicy, NoMergePolicy};
use tantivy::{Index, IndexWriter, TantivyError, Term};

use super::fields::{Fields, LAYOUT};
use crate::bundle::Bundle;
use crate::catalog::Result;
use crate::record::Directory;
use crate::signature::ALGORITHM;
use crate::store::{Found, Position, Store};

pub const WRITER_MEMORY: usize = 32 << 20;
/// Segments below this size are merged with each other, so that an edit never rewrites a large one.
const SMALL_SEGMENT: u32 = 200;

#[derive(Clone)]
pub struct Published {
    pub index: Index,
    pub manifest: Manifest,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Manifest {
    /// All that decides the documents, apart from the database.
    recipe: String,
    pub position: Position,
    /// Whether a record could not be read. The next start tries every record again.
    pub is_partial: bool,
}

/// What documents are made from.
pub struct Sources<'a> {
    pub store: &'a Store,
    pub directory: &'a Directory,
    pub fields: Fields,
}

fn recipe(bundle: Bundle) -> String {
    format!(
        "terrata {}, layout {LAYOUT}, algorithm {ALGORITHM}, bundle {}",
        env!("CARGO_PKG_VERSION"),
        bundle.digest()
    )
}

impl Published {
    /// `None` if `index` was never finished, or was made by another recipe.
    pub fn of(index: Index, bundle: Bundle) -> tantivy::Result<Option<Self>> {
        let payload = index.load_metas()?.payload.unwrap_or_default();
        let manifest =
            serde_json::from_str::<Manifest>(&payload).ok().filter(|it| it.recipe == recipe(bundle));
        Ok(manifest.map(|manifest| Self { index, manifest }))
    }

    /// Fills an empty index with every bug. `position` must have been read before this is called.
    pub async fn build(index: Index, sources: &Sources<'_>, position: Position) -> Result<Self> {
        let manifest = Manifest { recipe: recipe(sources.store.bundle()), position, is_partial: false };
        let mut draft = Draft::new(&index, sources, manifest)?;
        draft.writer.set_merge_policy(Box::new(NoMergePolicy));
        sources.store.each_id(|_, found| draft.add(found)).await?;
        draft.commit()?;
        // One segment makes each look-up one search.
        let segments = index.searchable_segment_ids()?;
        if segments.len() > 1 {
            draft.writer.merge(&segments).wait()?;
        }
        Ok(Self { manifest: draft.finish()?, index })
    }

    /// Brings in the bugs that were written since. If it fails, nothing has changed.
    pub async fn update(&self, sources: &Sources<'_>, position: Position) -> Result<Self> {
        let mut draft = Draft::new(&self.index, sources, Manifest { position, ..self.manifest.clone() })?;
        let mut policy = LogMergePolicy::default();
        policy.set_min_layer_size(SMALL_SEGMENT);
        draft.writer.set_merge_policy(Box::new(policy));
        sources
            .store
            .each_id_since(self.manifest.position.revision, |id, found| draft.replace(id, found))
            .await?;
        draft.commit()?;
        Ok(Self { manifest: draft.finish()?, index: self.index.clone() })
    }
}

/// Changes that nobody sees before they are committed.
struct Draft<'a> {
    writer: IndexWriter,
    sources: &'a Sources<'a>,
    manifest: Manifest,
}

impl<'a> Draft<'a> {
    fn new(index: &Index, sources: &'a Sources<'a>, manifest: Manifest) -> tantivy::Result<Self> {
        Ok(Self { writer: index.writer_with_num_threads(1, WRITER_MEMORY)?, sources, manifest })
    }

    fn add(&mut self, found: Found) -> Result<()> {
        match found.map(|bug| bug.filter(|bug| bug.merged_into.is_none())) {
            Ok(Some(bug)) => {
                _ = self.writer.add_document(self.sources.fields.document(bug, self.sources.directory))?
            }
            Ok(None) => {}
            Err(unreadable) => {
                unreadable.warn();
                self.manifest.is_partial = true;
            }
        }
        Ok(())
    }

    fn replace(&mut self, id: &str, found: Found) -> Result<()> {
        self.writer.delete_term(Term::from_field_text(self.sources.fields.id, id));
        self.add(found)
    }

    fn commit(&mut self) -> tantivy::Result<()> {
        let manifest = serde_json::to_string(&self.manifest).map_err(TantivyError::from)?;
        let mut commit = self.writer.prepare_commit()?;
        commit.set_payload(&manifest);
        commit.commit().map(drop)
    }

    fn finish(self) -> tantivy::Result<Manifest> {
        self.writer.wait_merging_threads()?;
        Ok(self.manifest)
    }
}

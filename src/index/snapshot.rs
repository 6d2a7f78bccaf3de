//! One immutable state of the index, with the bugs that were lately read from it.

use std::collections::BTreeMap;
use std::sync::Arc;

use jiff::Timestamp;
use quick_cache::Weighter;
use quick_cache::sync::Cache;
use tantivy::index::SegmentId;
use tantivy::schema::{Field, IndexRecordOption, Value};
use tantivy::{
    DocAddress, DocId, DocSet, InvertedIndexReader, ReloadPolicy, Searcher, SegmentReader, TERMINATED,
    TantivyDocument, Term,
};

use super::fields::Fields;
use super::published::{Published, WRITER_MEMORY};
use crate::bundle::Bundle;
use crate::catalog::{Knowledge, Result};
use crate::record::{Bug, Directory, Entry, Key};
use crate::store::{ImportedFixes, Position, Store};
use crate::terraform::Provider;

/// The cache holds entries up to this many bytes of their records. They take two to three times that.
const CACHED_BYTES: u64 = 20 << 20;
const USUAL_RECORD: u64 = 1 << 10;
/// tantivy's own cache of unpacked blocks, which the cache of entries makes all but needless.
const CACHED_BLOCKS: usize = 4;

pub struct Snapshot {
    pub(super) position: Position,
    pub(super) searcher: Searcher,
    pub(super) fields: Fields,
    /// The keys of each segment.
    filings: Vec<Arc<InvertedIndexReader>>,
    /// Shared with later snapshots: a segment never changes, and its id is never used again.
    entries: Arc<Cache<Place, Cached, ByRecordSize>>,
    imported_fixes: BTreeMap<Provider, ImportedFixes>,
    providers: BTreeMap<Provider, usize>,
    bundle: Bundle,
    directory: Arc<Directory>,
}

type Place = (SegmentId, DocId);

#[derive(Clone)]
struct Cached {
    entry: Arc<Entry>,
    record_size: u64,
}

#[derive(Clone)]
struct ByRecordSize;

impl Weighter<Place, Cached> for ByRecordSize {
    fn weight(&self, _: &Place, cached: &Cached) -> u64 {
        cached.record_size
    }
}

impl Snapshot {
    /// `previous` is an earlier snapshot of the same history, from which what has not changed is taken.
    pub(super) async fn open(
        published: &Published,
        store: &Store,
        directory: &Arc<Directory>,
        previous: Option<&Self>,
    ) -> Result<Self> {
        let mut snapshot = Self::of_index(&published.index, store.bundle(), Arc::clone(directory))?;
        snapshot.position = published.manifest.position.clone();
        if let Some(previous) = previous {
            snapshot.entries = Arc::clone(&previous.entries);
            snapshot.imported_fixes = previous.imported_fixes.clone();
        }
        for fixes in
            store.fixes_imported_since(previous.map_or(-1, |previous| previous.position.revision)).await?
        {
            snapshot.imported_fixes.insert(fixes.provider.clone(), fixes);
        }
        for provider in store.bundle().providers_with_fixes().chain(snapshot.imported_fixes.keys().cloned()) {
            snapshot.providers.entry(provider).or_default();
        }
        Ok(snapshot)
    }

    /// An index in memory, for a command's one search.
    pub fn of_bugs(bugs: Vec<Bug>, directory: Arc<Directory>) -> Result<Self> {
        let (fields, builder) = Fields::new();
        let index = builder.create_in_ram()?;
        let mut writer = index.writer_with_num_threads(1, WRITER_MEMORY)?;
        for bug in bugs {
            writer.add_document(fields.document(bug, &directory))?;
        }
        writer.commit()?;
        Ok(Self::of_index(&index, Bundle::new(false), directory)?)
    }

    fn of_index(index: &tantivy::Index, bundle: Bundle, directory: Arc<Directory>) -> tantivy::Result<Self> {
        let reader = index.reader_builder().reload_policy(ReloadPolicy::Manual);
        let searcher = reader.doc_store_cache_num_blocks(CACHED_BLOCKS).try_into()?.searcher();
        let (fields, _) = Fields::new();
        let filings = searcher.segment_readers().iter().map(|segment| segment.inverted_index(fields.keys));
        let entries =
            Cache::with_weighter((CACHED_BYTES / USUAL_RECORD) as usize, CACHED_BYTES, ByRecordSize);
        Ok(Self {
            position: Position::default(),
            filings: filings.collect::<tantivy::Result<_>>()?,
            providers: count_bugs(&searcher, fields.provider)?,
            searcher,
            fields,
            entries: Arc::new(entries),
            imported_fixes: BTreeMap::new(),
            bundle,
            directory,
        })
    }

    /// Every provider with bugs or fixes, and the number of its bugs.
    pub fn providers(&self) -> &BTreeMap<Provider, usize> {
        &self.providers
    }

    /// When a provider's fixes were last imported or synced.
    pub fn last_import(&self) -> Option<Timestamp> {
        self.imported_fixes.values().filter_map(|fixes| fixes.imported_at).max()
    }

    pub(super) fn entry(&self, address: DocAddress) -> tantivy::Result<Arc<Entry>> {
        let place = (self.searcher.segment_reader(address.segment_ord).segment_id(), address.doc_id);
        if let Some(cached) = self.entries.get(&place) {
            return Ok(cached.entry);
        }
        let document: TantivyDocument = self.searcher.doc(address)?;
        let record =
            document.get_first(self.fields.record).and_then(|value| value.as_str()).unwrap_or_default();
        let entry = Arc::new(Entry::new(serde_json::from_str(record)?, &self.directory));
        self.entries.insert(place, Cached { entry: Arc::clone(&entry), record_size: record.len() as u64 });
        Ok(entry)
    }

    /// The first `limit` of each segment, which is in the order of its ids.
    fn read_filed(&self, key: Key, limit: usize) -> tantivy::Result<Vec<Arc<Entry>>> {
        let term = Term::from_field_u64(self.fields.keys, key.number());
        let mut entries = Vec::new();
        for ((number, segment), filing) in (0..).zip(self.searcher.segment_readers()).zip(&self.filings) {
            let Some(postings) = filing.read_postings(&term, IndexRecordOption::Basic)? else { continue };
            for document in alive(postings, segment).take(limit) {
                entries.push(self.entry(DocAddress::new(number, document))?);
            }
        }
        Ok(entries)
    }
}

impl Knowledge for Snapshot {
    fn directory(&self) -> &Directory {
        &self.directory
    }

    fn bundle(&self) -> Bundle {
        self.bundle
    }

    fn filed_under(&self, key: Key, limit: usize) -> Result<Vec<Arc<Entry>>> {
        let mut entries = self.read_filed(key, limit)?;
        entries.sort_by(|a, b| a.bug.id.cmp(&b.bug.id));
        entries.truncate(limit);
        Ok(entries)
    }

    fn imported_fixes(&self, name: &str) -> Result<Vec<ImportedFixes>> {
        Ok(self.imported_fixes.values().filter(|fixes| fixes.provider.name() == name).cloned().collect())
    }
}

/// The documents that have not been deleted.
fn alive(mut documents: impl DocSet, segment: &SegmentReader) -> impl Iterator<Item = DocId> {
    let all = std::iter::successors(Some(documents.doc()), move |_| Some(documents.advance()));
    all.take_while(|document| *document != TERMINATED).filter(|document| !segment.is_deleted(*document))
}

fn count_bugs(searcher: &Searcher, provider_field: Field) -> tantivy::Result<BTreeMap<Provider, usize>> {
    let mut counts: BTreeMap<Provider, usize> = BTreeMap::new();
    for segment in searcher.segment_readers() {
        let providers = segment.inverted_index(provider_field)?;
        let mut terms = providers.terms().stream()?;
        while let Some((address, postings)) = terms.next() {
            let Ok(provider) = crate::text::decode(address).parse() else { continue };
            let documents = providers.read_postings_from_terminfo(postings, IndexRecordOption::Basic)?;
            *counts.entry(provider).or_default() += alive(documents, segment).count();
        }
    }
    counts.retain(|_, bugs| *bugs > 0);
    Ok(counts)
}

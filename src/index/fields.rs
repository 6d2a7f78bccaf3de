//! A bug as a document of the index.

use tantivy::schema::{
    FAST, Field, INDEXED, IndexRecordOption, STORED, STRING, Schema, TextFieldIndexing, TextOptions,
};
use tantivy::{IndexBuilder, IndexSettings, IndexSortByField, Order, TantivyDocument};

use super::reference::references;
use crate::record::{Bug, Directory, Entry, Pattern};
use crate::signature::Signature;
use crate::terraform::humps;

/// Changes with the fields or with what goes into them, so that an older index is rebuilt.
pub const LAYOUT: u32 = 2;
pub const ID: &str = "id";

/// Reading one record unpacks its whole block.
const BLOCK_SIZE: usize = 8 << 10;

#[derive(Clone, Copy)]
pub struct Fields {
    pub id: Field,
    /// The whole bug, as JSON.
    pub record: Field,
    pub keys: Field,
    pub provider: Field,
    pub names: Field,
    pub prose: Field,
    pub samples: Field,
    /// Exact values to filter by.
    pub tags: Field,
}

impl Fields {
    /// The fields, and the makings of an index that has them. Its segments are in the order of the ids.
    pub fn new() -> (Self, IndexBuilder) {
        let mut schema = Schema::builder();
        let fields = Self {
            id: schema.add_text_field(ID, STRING | FAST),
            record: schema.add_text_field("record", STORED),
            keys: schema.add_u64_field("keys", INDEXED),
            provider: schema.add_text_field("provider", STRING),
            names: schema.add_text_field("names", stemmed(IndexRecordOption::WithFreqsAndPositions)),
            prose: schema.add_text_field("prose", stemmed(IndexRecordOption::WithFreqs)),
            samples: schema.add_text_field("samples", stemmed(IndexRecordOption::WithFreqs)),
            tags: schema.add_text_field("tags", STRING),
        };
        let settings = IndexSettings {
            sort_by_field: Some(IndexSortByField { field: ID.into(), order: Order::Asc }),
            docstore_blocksize: BLOCK_SIZE,
            ..IndexSettings::default()
        };
        (fields, IndexBuilder::new().schema(schema.build()).settings(settings))
    }

    pub fn document(&self, bug: Bug, directory: &Directory) -> TantivyDocument {
        let mut document = TantivyDocument::new();
        document.add_text(self.record, bug.to_json());
        bug.samples.iter().for_each(|sample| document.add_text(self.samples, sample));
        let entry = Entry::new(bug, directory);
        document.add_text(self.id, entry.bug.id.as_str());
        // A withdrawn bug can be listed, but is neither matched nor counted.
        if entry.bug.is_active() {
            document.add_text(self.provider, entry.bug.provider.as_str());
            entry.keys().iter().for_each(|key| document.add_u64(self.keys, key.number()));
        }
        entry.names().iter().for_each(|name| document.add_text(self.names, name));
        prose(&entry).for_each(|text| document.add_text(self.prose, text));
        tags(&entry).iter().for_each(|tag| document.add_text(self.tags, tag));
        document
    }
}

fn stemmed(detail: IndexRecordOption) -> TextOptions {
    TextOptions::default()
        .set_indexing_options(TextFieldIndexing::default().set_tokenizer("en_stem").set_index_option(detail))
}

fn prose(entry: &Entry) -> impl Iterator<Item = &str> {
    let errors = entry.signatures.iter().flat_map(|signature| [signature.label(), signature.phrase()]);
    let workarounds = entry.bug.workarounds.iter().map(|workaround| workaround.text.as_str());
    let notes = entry.bug.notes.iter().map(|note| note.text.as_str());
    let functions =
        entry.signatures.iter().flat_map(Signature::frames).flat_map(|frame| humps(&frame.function));
    let patterns = entry.bug.patterns.iter().flat_map(Pattern::texts);
    errors
        .chain(functions)
        .chain(patterns)
        .chain(entry.bug.summary.as_deref())
        .chain(workarounds)
        .chain(notes)
}

fn tags(entry: &Entry) -> Vec<String> {
    let bug = &entry.bug;
    let mut tags = vec![
        tag("provider", &bug.provider),
        tag("provider", bug.provider.name()),
        tag("fixed", bug.history().newest_fix().is_some()),
        tag("unreviewed", bug.unreviewed),
        tag("withdrawn", bug.withdrawn),
        tag("reference", bug.id.as_str().to_lowercase()),
    ];
    let links = bug.url.iter().chain(bug.fix.iter().flat_map(|fix| &fix.url));
    tags.extend(links.flat_map(|link| references(link)).map(|reference| tag("reference", reference)));
    tags.extend(entry.resource_types().iter().map(|(_, name)| tag("type", name)));
    tags.extend(entry.kinds().map(|kind| tag("kind", kind)));
    tags
}

pub fn tag(name: &str, value: impl std::fmt::Display) -> String {
    format!("{name}:{value}")
}

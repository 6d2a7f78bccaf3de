//! A bug as a document of the index.

use tantivy::schema::{
    FAST, Field, INDEXED, IndexRecordOption, STORED, STRING, Schema, TEXT, TextFieldIndexing, TextOptions,
};
use tantivy::{IndexBuilder, IndexSettings, IndexSortByField, Order, TantivyDocument};

use crate::record::{Bug, Directory, Entry};

/// Changes with the fields or with what goes into them, so that an older index is rebuilt.
pub const LAYOUT: u32 = 1;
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
            names: schema.add_text_field("names", TEXT),
            prose: schema.add_text_field("prose", without_positions()),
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
        let entry = Entry::new(bug, directory);
        document.add_text(self.id, entry.bug.id.as_str());
        document.add_text(self.provider, entry.bug.provider.as_str());
        entry.keys().iter().for_each(|key| document.add_u64(self.keys, key.number()));
        entry.names().iter().for_each(|name| document.add_text(self.names, name));
        prose(&entry).for_each(|text| document.add_text(self.prose, text));
        tags(&entry).iter().for_each(|tag| document.add_text(self.tags, tag));
        document
    }
}

/// Only names are searched for a phrase.
fn without_positions() -> TextOptions {
    TextOptions::default()
        .set_indexing_options(TextFieldIndexing::default().set_index_option(IndexRecordOption::WithFreqs))
}

fn prose(entry: &Entry) -> impl Iterator<Item = &str> {
    let errors = entry.signatures.iter().flat_map(|signature| [signature.label(), signature.phrase()]);
    let workarounds = entry.bug.workarounds.iter().map(|workaround| workaround.text.as_str());
    let notes = entry.bug.notes.iter().map(|note| note.text.as_str());
    errors.chain(entry.bug.summary.as_deref()).chain(workarounds).chain(notes)
}

fn tags(entry: &Entry) -> Vec<String> {
    let bug = &entry.bug;
    let mut tags = vec![
        tag("provider", &bug.provider),
        tag("provider", bug.provider.name()),
        tag("fixed", bug.history().newest_fix().is_some()),
        tag("unreviewed", bug.unreviewed),
    ];
    tags.extend(entry.kinds().map(|kind| tag("kind", kind)));
    tags
}

pub fn tag(name: &str, value: impl std::fmt::Display) -> String {
    format!("{name}:{value}")
}

//! The tantivy index behind keyword search and text leads.
//!
//! Words are split at everything but letters and digits, in documents and queries alike, so
//! `node_pools`, `node pools` and a pasted error all work and no query is a syntax error.

use tantivy::collector::{Count, TopDocs};
use tantivy::indexer::NoMergePolicy;
use tantivy::query::{BooleanQuery, BoostQuery, Occur, PhraseQuery, Query, TermQuery};
use tantivy::schema::{FAST, Field, INDEXED, IndexRecordOption, STRING, Schema, TEXT};
use tantivy::{DocAddress, Index, IndexWriter, ReloadPolicy, Searcher, TantivyDocument, Term};

use super::Key;
use super::entry::{Changes, Entry};

const WRITER_MEMORY: usize = 32 << 20;
/// Each update adds a segment; past this many they are merged.
const MOST_SEGMENTS: usize = 12;

/// An index in memory has no disk to fail, and its schema is fixed.
const INFALLIBLE: &str = "an index in memory does not fail";

pub struct TextIndex {
    searcher: Searcher,
    key: Field,
    /// Title, id, provider, resource types, attributes and functions.
    names: Field,
    prose: Field,
    /// Exact values to filter by.
    tags: Field,
}

pub enum Wanted {
    AllWords,
    AnyWord,
}

impl TextIndex {
    pub fn of<'a>(entries: impl Iterator<Item = &'a Entry>) -> Self {
        let mut schema = Schema::builder();
        let key = schema.add_u64_field("key", INDEXED | FAST);
        let [names, prose] = ["names", "prose"].map(|name| schema.add_text_field(name, TEXT));
        let tags = schema.add_text_field("tags", STRING);
        let searcher = searcher(&Index::create_in_ram(schema.build())).expect(INFALLIBLE);
        Self { searcher, key, names, prose, tags }.written([], entries).expect(INFALLIBLE)
    }

    /// The index after `changes`. This one goes on seeing what it saw.
    pub fn updated(&self, changes: &Changes) -> Self {
        let entries = changes.iter().filter_map(|(_, entry)| entry.as_deref());
        self.written(changes.iter().map(|(id, _)| Key::id(id)), entries).expect(INFALLIBLE)
    }

    fn written<'a>(
        &self,
        removed: impl IntoIterator<Item = Key>,
        added: impl Iterator<Item = &'a Entry>,
    ) -> tantivy::Result<Self> {
        let index = self.searcher.index();
        let mut writer: IndexWriter = index.writer_with_num_threads(1, WRITER_MEMORY)?;
        writer.set_merge_policy(Box::new(NoMergePolicy));
        for key in removed {
            writer.delete_term(Term::from_field_u64(self.key, key.number()));
        }
        for entry in added {
            writer.add_document(self.document(entry))?;
        }
        writer.commit()?;
        let segments = index.searchable_segment_ids()?;
        if segments.len() > MOST_SEGMENTS {
            writer.merge(&segments).wait()?;
        }
        Ok(Self { searcher: searcher(index)?, ..*self })
    }

    fn document(&self, entry: &Entry) -> TantivyDocument {
        let bug = &entry.bug;
        let mut document = TantivyDocument::new();
        document.add_u64(self.key, Key::id(&bug.id).number());
        let mut add = |field: Field, text: &str| document.add_text(field, text);
        [&bug.title, bug.id.as_str(), bug.provider.as_str()]
            .into_iter()
            .for_each(|name| add(self.names, name));
        entry.resource_types().into_iter().for_each(|(_, name)| add(self.names, name));
        for signature in &entry.signatures {
            add(self.names, &signature.path().to_string());
            signature.frames().iter().for_each(|frame| add(self.names, &frame.function));
            add(self.prose, signature.kind.label());
            add(self.prose, signature.phrase());
        }
        let texts = bug.workarounds.iter().map(|it| &it.text).chain(bug.notes.iter().map(|it| &it.text));
        bug.summary.iter().chain(texts).for_each(|text| add(self.prose, text));
        entry.kinds().for_each(|kind| add(self.tags, &format!("kind:{kind}")));
        add(self.tags, &format!("provider:{}", bug.provider));
        add(self.tags, &format!("provider:{}", bug.provider.name()));
        add(self.tags, &format!("fixed:{}", bug.history().newest_fix().is_some()));
        add(self.tags, &format!("unreviewed:{}", bug.unreviewed));
        document
    }

    /// How many documents have the word among their names.
    pub fn frequency(&self, word: &str) -> u64 {
        self.searcher.doc_freq(&Term::from_field_text(self.names, word)).expect(INFALLIBLE)
    }

    pub fn query(&self, words: &[String], wanted: &Wanted, tags: &[String]) -> impl Query + use<> {
        let term = |field: Field, text: &str| -> Box<dyn Query> {
            Box::new(TermQuery::new(Term::from_field_text(field, text), IndexRecordOption::WithFreqs))
        };
        let boosted =
            |query: Box<dyn Query>, boost: f32| -> Box<dyn Query> { Box::new(BoostQuery::new(query, boost)) };
        let mut clauses: Vec<_> =
            tags.iter().map(|tag| (Occur::Must, boosted(term(self.tags, tag), 0.0))).collect();
        match wanted {
            Wanted::AnyWord => clauses.push((
                Occur::Must,
                Box::new(BooleanQuery::union(words.iter().map(|word| term(self.names, word)).collect())),
            )),
            Wanted::AllWords => {
                let anywhere = |word: &String| {
                    BooleanQuery::union(vec![boosted(term(self.names, word), 3.0), term(self.prose, word)])
                };
                clauses.extend(words.iter().map(|word| (Occur::Must, Box::new(anywhere(word)) as _)));
                if words.len() > 1 {
                    let phrase = PhraseQuery::new(
                        words.iter().map(|word| Term::from_field_text(self.names, word)).collect(),
                    );
                    clauses.push((Occur::Should, boosted(Box::new(phrase), 3.0)));
                }
            }
        }
        BooleanQuery::new(clauses)
    }

    pub fn count(&self, query: &dyn Query) -> usize {
        self.searcher.search(query, &Count).expect(INFALLIBLE)
    }

    /// The id keys of the best documents. `limit` must be above zero.
    pub fn best(&self, query: &dyn Query, limit: usize) -> Vec<Key> {
        let found =
            self.searcher.search(query, &TopDocs::with_limit(limit).order_by_score()).expect(INFALLIBLE);
        let key = |address: DocAddress| {
            self.searcher
                .segment_reader(address.segment_ord)
                .fast_fields()
                .u64("key")
                .ok()?
                .first(address.doc_id)
        };
        found.into_iter().filter_map(|(_, address)| key(address)).map(Key::from_number).collect()
    }
}

fn searcher(index: &Index) -> tantivy::Result<Searcher> {
    Ok(index.reader_builder().reload_policy(ReloadPolicy::Manual).try_into()?.searcher())
}

/// Splits text as tantivy's default tokenizer does.
pub fn words(text: &str) -> Vec<String> {
    let words = text.split(|c: char| !c.is_alphanumeric()).filter(|word| (1..40).contains(&word.len()));
    words.take(32).map(str::to_lowercase).collect()
}

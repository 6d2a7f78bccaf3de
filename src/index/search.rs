//! Keyword search. Bugs rank by how much of the query they have, and need not have all of it.

use std::sync::Arc;

use tantivy::collector::{Count, TopDocs};
use tantivy::query::{
    AllQuery, BooleanQuery, BoostQuery, ConstScoreQuery, FuzzyTermQuery, Occur, PhraseQuery, Query as Clause,
    TermQuery,
};
use tantivy::schema::{Field, IndexRecordOption};
use tantivy::{DocAddress, Order, Term};

use super::Snapshot;
use super::fields::{ID, tag};
use super::reference::referred_to;
use crate::catalog::{Knowledge, Result};
use crate::diagnostic::Kind;
use crate::record::{BugId, Entry};
use crate::terraform::Provider;

#[derive(Debug, Clone, Default)]
pub struct Query {
    /// Words, an address, an error, or an issue's number or link.
    pub text: String,
    pub provider: Option<Provider>,
    pub kind: Option<Kind>,
    pub fixed: Option<bool>,
    pub unreviewed: Option<bool>,
    /// Whether to search the withdrawn bugs instead.
    pub withdrawn: bool,
    pub offset: usize,
    pub limit: usize,
}

impl Query {
    pub const USUAL_PAGE: usize = 20;
    pub const LARGEST_PAGE: usize = 100;
}

pub struct Found {
    pub total: usize,
    /// The page that was asked for: the best first or, without text, in the order of their ids.
    pub entries: Vec<Arc<Entry>>,
    /// If nothing was found: each filter without which something would be, and how much.
    pub emptied_by: Vec<(&'static str, usize)>,
}

const MOST_WORDS: usize = 64;
/// Half of the words must be there, but never more than this many: a paste is full of its user's names.
const MOST_REQUIRED: usize = 4;
/// In a query of so few words, an unknown one of this length may be mistyped or unfinished.
const TYPED_WORDS: usize = 5;
const SHORTEST_TYPO: usize = 5;
/// How much more a word counts among a bug's names than in its prose, and how much less in its samples.
const NAME_BOOST: f32 = 3.0;
const SAMPLE_BOOST: f32 = 0.7;
/// What each word adds, however common it is.
const WORD_SCORE: f32 = 6.0;
const TYPE_SCORE: f32 = 30.0;
/// More than any words can score.
const CERTAIN_SCORE: f32 = 10_000.0;
const STOP_WORDS: [&str; 20] = [
    "a", "an", "and", "are", "as", "at", "be", "by", "for", "from", "in", "is", "it", "module", "my", "of",
    "on", "the", "to", "with",
];

type Boxed = Box<dyn Clause>;

impl Snapshot {
    /// `matched` are the bugs that the text matches as a paste, best first. They come before all others.
    pub fn search(&self, query: &Query, matched: &[BugId]) -> Result<Found> {
        let (wanted, filters) = (self.wanted(query, matched)?, self.filters(query));
        let without = |left_out: &str| {
            let kept = filters.iter().filter(|(name, _)| *name != left_out);
            let selections = kept.map(|(_, tag)| scored(term(self.fields.tags, tag), 0.0));
            BooleanQuery::intersection(selections.chain([wanted.box_clone()]).collect())
        };
        let search = without("");
        let total = self.searcher.search(&search, &Count)?;
        let mut emptied_by = Vec::new();
        for (name, _) in
            filters.iter().filter(|(name, _)| total == 0 && (*name != "withdrawn" || query.withdrawn))
        {
            emptied_by.push((*name, self.searcher.search(&without(name), &Count)?));
        }
        emptied_by.retain(|(_, count)| *count > 0);

        let end = query.offset.saturating_add(query.limit).min(total);
        if end <= query.offset {
            return Ok(Found { total, entries: Vec::new(), emptied_by });
        }
        let page = TopDocs::for_doc_range(query.offset..end);
        let addresses = if query.text.trim().is_empty() {
            addresses(self.searcher.search(&search, &page.order_by_string_fast_field(ID, Order::Asc))?)
        } else {
            addresses(self.searcher.search(&search, &page.order_by_score())?)
        };
        let entries = addresses.map(|address| self.entry(address)).collect::<tantivy::Result<_>>()?;
        Ok(Found { total, entries, emptied_by })
    }

    /// Each with the tag that it selects.
    fn filters(&self, query: &Query) -> Vec<(&'static str, String)> {
        let filters = [
            (
                "provider",
                query.provider.as_ref().map(|provider| self.directory().canonical(provider).to_string()),
            ),
            ("kind", query.kind.map(|kind| kind.to_string())),
            ("fixed", query.fixed.map(|fixed| fixed.to_string())),
            ("unreviewed", query.unreviewed.map(|unreviewed| unreviewed.to_string())),
            ("withdrawn", Some(query.withdrawn.to_string())),
        ];
        filters.into_iter().filter_map(|(name, value)| Some((name, tag(name, value?)))).collect()
    }

    fn wanted(&self, query: &Query, matched: &[BugId]) -> Result<Boxed> {
        if query.text.trim().is_empty() {
            return Ok(Box::new(AllQuery));
        }
        let rank = |at: usize| CERTAIN_SCORE * (matched.len() - at) as f32;
        let mut ways: Vec<Boxed> = matched
            .iter()
            .enumerate()
            .map(|(at, id)| scored(term(self.fields.id, id.as_str()), rank(at)))
            .collect();
        if let Some((reference, is_nothing_else)) = referred_to(&query.text) {
            let referred = scored(term(self.fields.tags, &tag("reference", reference)), CERTAIN_SCORE);
            if is_nothing_else {
                return Ok(referred);
            }
            ways.push(referred);
        }
        let words = words(&query.text);
        ways.extend(words.iter().map(|word| scored(term(self.fields.tags, &tag("type", word)), TYPE_SCORE)));
        let clauses = words
            .iter()
            .filter_map(|word| self.word_clause(word, words.len() <= TYPED_WORDS).transpose())
            .collect::<Result<Vec<_>>>()?;
        let required = clauses.len().div_ceil(2).clamp(1, MOST_REQUIRED);
        ways.push(Box::new(BooleanQuery::union_with_minimum_required_clauses(clauses, required)));
        Ok(Box::new(BooleanQuery::union(ways)))
    }

    /// An identifier is one word, all of whose parts must be there; best of all in their order.
    fn word_clause(&self, word: &str, is_typed: bool) -> Result<Option<Boxed>> {
        let fields = self.fields;
        let mut stems = Vec::new();
        let mut analyzer = self.searcher.index().tokenizer_for_field(fields.names)?;
        analyzer.token_stream(word).process(&mut |token| stems.push(token.text.clone()));
        let is_unheard_of = |stem: &String| {
            let lacks = |field| {
                self.searcher.doc_freq(&Term::from_field_text(field, stem)).is_ok_and(|bugs| bugs == 0)
            };
            [fields.names, fields.prose].into_iter().all(lacks)
        };
        let anywhere = |stem: &String| -> Boxed {
            let boosts = [(fields.names, NAME_BOOST), (fields.prose, 1.0), (fields.samples, SAMPLE_BOOST)];
            let boosted = |(field, boost)| Box::new(BoostQuery::new(term(field, stem), boost)) as Boxed;
            let mut places = Vec::from(boosts.map(boosted));
            if is_typed
                && stem.len() >= SHORTEST_TYPO
                && stem.chars().all(char::is_alphabetic)
                && is_unheard_of(stem)
            {
                places.push(Box::new(FuzzyTermQuery::new_prefix(
                    Term::from_field_text(fields.names, stem),
                    1,
                    true,
                )));
            }
            Box::new(BooleanQuery::union(places))
        };
        let mut parts: Vec<(Occur, Boxed)> = stems.iter().map(|stem| (Occur::Must, anywhere(stem))).collect();
        parts.push((Occur::Should, scored(Box::new(AllQuery), WORD_SCORE)));
        if stems.len() > 1 {
            let phrase = PhraseQuery::new(
                stems.iter().map(|stem| Term::from_field_text(fields.names, stem)).collect(),
            );
            parts.push((Occur::Should, Box::new(phrase)));
        }
        Ok((!stems.is_empty()).then(|| Box::new(BooleanQuery::new(parts)) as Boxed))
    }
}

/// Each once. Stop words count only in a query that has no others.
fn words(text: &str) -> Vec<String> {
    let mut words: Vec<String> = Vec::new();
    for word in text.split(|c: char| !c.is_alphanumeric() && c != '_').map(str::to_lowercase) {
        if (1..100).contains(&word.len()) && words.len() < MOST_WORDS && !words.contains(&word) {
            words.push(word);
        }
    }
    let is_telling = |word: &String| !STOP_WORDS.contains(&word.as_str());
    if words.iter().any(is_telling) {
        words.retain(is_telling);
    }
    words
}

fn term(field: Field, text: &str) -> Boxed {
    Box::new(TermQuery::new(Term::from_field_text(field, text), IndexRecordOption::WithFreqs))
}

fn scored(clause: Boxed, score: f32) -> Boxed {
    Box::new(ConstScoreQuery::new(clause, score))
}

fn addresses<Rank>(ranked: Vec<(Rank, DocAddress)>) -> std::vec::IntoIter<DocAddress> {
    ranked.into_iter().map(|(_, address)| address).collect::<Vec<_>>().into_iter()
}

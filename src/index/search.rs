//! Keyword search.

use std::sync::Arc;

use tantivy::collector::{Count, TopDocs};
use tantivy::query::{AllQuery, BooleanQuery, BoostQuery, Occur, PhraseQuery, Query as Clause, TermQuery};
use tantivy::schema::{Field, IndexRecordOption};
use tantivy::{DocAddress, Order, Term};

use super::Snapshot;
use super::fields::{ID, tag};
use crate::catalog::{Knowledge, Result};
use crate::diagnostic::Kind;
use crate::record::{Entry, words};
use crate::terraform::Provider;

#[derive(Debug, Clone, Default)]
pub struct Query {
    /// Words that must all occur.
    pub text: String,
    pub provider: Option<Provider>,
    pub kind: Option<Kind>,
    pub fixed: Option<bool>,
    pub unreviewed: Option<bool>,
    pub offset: usize,
    pub limit: usize,
}

pub struct Found {
    pub total: usize,
    /// The page that was asked for: the best first or, without words, in the order of their ids.
    pub entries: Vec<Arc<Entry>>,
}

const MOST_WORDS: usize = 32;
/// How much more a word counts among a bug's names than in its prose.
const NAME_BOOST: f32 = 3.0;

impl Snapshot {
    pub fn search(&self, query: &Query) -> Result<Found> {
        let words: Vec<String> = words(&query.text).take(MOST_WORDS).collect();
        let search = BooleanQuery::new(self.filters(query).chain(self.word_clauses(&words)).collect());
        let total = self.searcher.search(&search, &Count)?;
        let end = query.offset.saturating_add(query.limit).min(total);
        if end <= query.offset {
            return Ok(Found { total, entries: Vec::new() });
        }
        let page = TopDocs::for_doc_range(query.offset..end);
        let addresses = if words.is_empty() {
            addresses(self.searcher.search(&search, &page.order_by_string_fast_field(ID, Order::Asc))?)
        } else {
            addresses(self.searcher.search(&search, &page.order_by_score())?)
        };
        Ok(Found {
            total,
            entries: addresses.map(|address| self.entry(address)).collect::<tantivy::Result<_>>()?,
        })
    }

    /// They select, and add nothing to the score.
    fn filters(&self, query: &Query) -> impl Iterator<Item = (Occur, Box<dyn Clause>)> {
        let tags = [
            query.provider.as_ref().map(|provider| tag("provider", self.directory().canonical(provider))),
            query.kind.map(|kind| tag("kind", kind)),
            query.fixed.map(|fixed| tag("fixed", fixed)),
            query.unreviewed.map(|unreviewed| tag("unreviewed", unreviewed)),
        ];
        let tagged = tags.into_iter().flatten().map(|tag| term(self.fields.tags, &tag));
        tagged.map(|clause| (Occur::Must, boosted(clause, 0.0)))
    }

    fn word_clauses(&self, words: &[String]) -> Vec<(Occur, Box<dyn Clause>)> {
        if words.is_empty() {
            return vec![(Occur::Must, Box::new(AllQuery))];
        }
        let (names, prose) = (self.fields.names, self.fields.prose);
        let mut clauses: Vec<(Occur, Box<dyn Clause>)> = Vec::new();
        for word in words {
            let anywhere =
                BooleanQuery::union(vec![boosted(term(names, word), NAME_BOOST), term(prose, word)]);
            clauses.push((Occur::Must, Box::new(anywhere)));
        }
        if words.len() > 1 {
            let phrase =
                PhraseQuery::new(words.iter().map(|word| Term::from_field_text(names, word)).collect());
            clauses.push((Occur::Should, boosted(Box::new(phrase), NAME_BOOST)));
        }
        clauses
    }
}

fn term(field: Field, text: &str) -> Box<dyn Clause> {
    Box::new(TermQuery::new(Term::from_field_text(field, text), IndexRecordOption::WithFreqs))
}

fn boosted(clause: Box<dyn Clause>, boost: f32) -> Box<dyn Clause> {
    Box::new(BoostQuery::new(clause, boost))
}

fn addresses<Rank>(ranked: Vec<(Rank, DocAddress)>) -> std::vec::IntoIter<DocAddress> {
    ranked.into_iter().map(|(_, address)| address).collect::<Vec<_>>().into_iter()
}

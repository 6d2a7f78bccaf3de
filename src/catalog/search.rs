//! Keyword search, and the text leads of an error that nothing matches.

use std::sync::Arc;

use super::text::{Wanted, words};
use super::{Entry, Snapshot};
use crate::diagnostic::Kind;
use crate::terraform::Provider;

#[derive(Debug, Clone, Default)]
pub struct Query {
    pub text: String,
    pub provider: Option<Provider>,
    pub kind: Option<Kind>,
    pub fixed: Option<bool>,
    pub unreviewed: Option<bool>,
    pub offset: usize,
    pub limit: usize,
}

/// A word in more documents than this says little and costs much.
const COMMON_WORD: u64 = 400;

impl Snapshot {
    /// The number of bugs found, and the page of them that was asked for.
    pub fn search(&self, query: &Query) -> (usize, Vec<Arc<Entry>>) {
        let words = words(query.text.as_str());
        let tags: Vec<String> = [
            query
                .provider
                .as_ref()
                .map(|provider| format!("provider:{}", self.directory.canonical(provider))),
            query.kind.map(|kind| format!("kind:{kind}")),
            query.fixed.map(|fixed| format!("fixed:{fixed}")),
            query.unreviewed.map(|unreviewed| format!("unreviewed:{unreviewed}")),
        ]
        .into_iter()
        .flatten()
        .collect();
        if words.is_empty() && tags.is_empty() {
            return (
                self.entries().len(),
                self.entries().skip(query.offset).take(query.limit).cloned().collect(),
            );
        }
        let search = self.text().query(&words, &Wanted::AllWords, &tags);
        let total = self.text().count(&search);
        let end = query.offset.saturating_add(query.limit).min(total);
        let keys = if end > query.offset { self.text().best(&search, end) } else { Vec::new() };
        (total, keys.into_iter().skip(query.offset).flat_map(|key| self.filed_under(key)).cloned().collect())
    }

    /// Bugs of `provider` whose names share rare words with `text`.
    pub fn similar(&self, text: &str, provider: &Provider, limit: usize) -> Vec<&Arc<Entry>> {
        let index = self.text();
        let rare: Vec<_> = words(text)
            .into_iter()
            .filter(|word| word.len() > 3 && (1..=COMMON_WORD).contains(&index.frequency(word)))
            .collect();
        if rare.is_empty() {
            return Vec::new();
        }
        let search = index.query(&rare, &Wanted::AnyWord, &[format!("provider:{provider}")]);
        index.best(&search, limit).into_iter().flat_map(|key| self.filed_under(key)).collect()
    }
}

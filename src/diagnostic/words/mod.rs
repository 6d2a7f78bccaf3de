//! Words that are known not to be anybody's name. Each list takes in the one before it.

use std::collections::HashSet;
use std::sync::LazyLock;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rank {
    /// Grammar, and what errors of every kind say. It tells nothing about which error this is.
    Prose,
    /// What providers' objects and their parts are called. A user may name something so, but gives nothing away.
    Common,
    /// Several unrelated providers use it; `seed-data/regenerate-words` makes this list.
    Ordinary,
    Other,
}

static PROSE: LazyLock<HashSet<&str>> =
    LazyLock::new(|| include_str!("prose.txt").split_whitespace().collect());
static COMMON: LazyLock<HashSet<&str>> =
    LazyLock::new(|| include_str!("common.txt").split_whitespace().collect());
/// Sorted.
static ORDINARY: LazyLock<Vec<&str>> =
    LazyLock::new(|| include_str!("ordinary.txt").split_whitespace().collect());

impl Rank {
    /// Of one word, in any case.
    pub fn of(word: &str) -> Self {
        let word = word.to_lowercase();
        let is_in =
            |list: &HashSet<&str>| list.contains(word.as_str()) || list.contains(word.trim_end_matches('s'));
        if is_in(&PROSE) {
            Self::Prose
        } else if is_in(&COMMON) {
            Self::Common
        } else if ORDINARY.binary_search(&word.as_str()).is_ok() {
            Self::Ordinary
        } else {
            Self::Other
        }
    }

    /// Of the rarest word in an identifier.
    pub fn of_identifier(identifier: &str) -> Self {
        crate::terraform::humps(identifier).map(Self::of).max().unwrap_or(Self::Prose)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranks_words_and_identifiers() {
        assert!(ORDINARY.is_sorted());
        let words = ["The", "policies", "Clusters", "retention", "production", "zyxcorp"];
        assert_eq!(
            words.map(Rank::of),
            [Rank::Prose, Rank::Common, Rank::Common, Rank::Ordinary, Rank::Other, Rank::Other]
        );
        assert_eq!(["node_pool", "ZyxcorpRole"].map(Rank::of_identifier), [Rank::Common, Rank::Other]);
    }
}

//! The last resort for an error that nothing matches: bugs whose names share rare words with it.
//!
//! They are ranked by BM25. A word's rarity is taken from the bundle, so that it needs no index and
//! is the same for a command and a server.

use std::sync::Arc;

use super::{Knowledge, Result};
use crate::bundle::Vocabulary;
use crate::record::{Entry, Key, is_telling, words};
use crate::terraform::Provider;

const MOST_WORDS: usize = 32;
/// A word in more bugs than this says little.
const COMMON_WORD: u32 = 400;
/// How many bugs are read and ranked. Those that have the rarest words come first.
const MOST_RANKED: usize = 32;

/// BM25's usual constants: how fast repeats of a word stop counting, and how much length matters.
const SATURATION: f32 = 1.2;
const LENGTH_WEIGHT: f32 = 0.75;

impl dyn Knowledge + '_ {
    /// The `limit` bugs of `provider` whose names are most like `text`.
    pub fn similar(&self, text: &str, provider: &Provider, limit: usize) -> Result<Vec<Arc<Entry>>> {
        let asked = rare_words(text);
        let mut ranked: Vec<(f32, Arc<Entry>)> = Vec::new();
        for (_, word) in &asked {
            if ranked.len() >= MOST_RANKED {
                break;
            }
            for entry in self.filed_under(Key::word(word).within(provider), MOST_RANKED - ranked.len())? {
                let is_new = ranked.iter().all(|(_, other)| other.bug.id != entry.bug.id);
                if is_new && entry.bug.provider == *provider {
                    ranked.push((score(&asked, &entry), entry));
                }
            }
        }
        ranked.sort_by(|(ours, a), (theirs, b)| theirs.total_cmp(ours).then_with(|| a.bug.id.cmp(&b.bug.id)));
        Ok(ranked.into_iter().take(limit).map(|(_, entry)| entry).collect())
    }
}

/// Each with the number of bundled bugs that have it, the rarest first.
fn rare_words(text: &str) -> Vec<(u32, String)> {
    let telling = words(text).take(MOST_WORDS).filter(|word| is_telling(word));
    let mut counted: Vec<_> = telling.map(|word| (Vocabulary::bugs_with(&word), word)).collect();
    counted.retain(|(bugs, _)| *bugs <= COMMON_WORD);
    counted.sort();
    counted
}

fn score(asked: &[(u32, String)], entry: &Entry) -> f32 {
    let names = entry.name_words();
    let relative_length = names.len() as f32 / Vocabulary::MEAN_NAMES;
    let damping = SATURATION * (1.0 - LENGTH_WEIGHT + LENGTH_WEIGHT * relative_length);
    let points = |(bugs, word): &(u32, String)| {
        let rarity = ((Vocabulary::BUGS as f32 + 1.0) / (*bugs as f32 + 0.5)).ln();
        let times = names.iter().filter(|name| *name == word).count() as f32;
        rarity * times / (times + damping)
    };
    asked.iter().map(points).sum()
}

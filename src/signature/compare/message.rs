//! Whether two messages in other words are one message all the same.

use crate::diagnostic::MASK;

/// A message has to keep this many words for a difference to be overlooked.
const FEWEST_WORDS: usize = 6;
/// So many words are telling however long the whole is.
const ENOUGH_WORDS: usize = 20;

/// Whether the two differ only in a few words that one of them has masked.
pub fn differ_in_names(ours: &str, theirs: &str) -> bool {
    let (ours, theirs): (Vec<&str>, Vec<&str>) = (ours.split(' ').collect(), theirs.split(' ').collect());
    let differing: Vec<_> = ours.iter().zip(&theirs).filter(|(ours, theirs)| ours != theirs).collect();
    ours.len() == theirs.len()
        && ours.len() - differing.len() >= FEWEST_WORDS * differing.len().div_ceil(2)
        && ours[0] == theirs[0]
        && differing.iter().all(|(ours, theirs)| ours.contains(MASK) != theirs.contains(MASK))
}

/// Whether one is the other cut short at either end, with enough left to be sure.
pub fn is_cut_of(ours: &str, theirs: &str) -> bool {
    let (short, long) = if ours.len() < theirs.len() { (ours, theirs) } else { (theirs, ours) };
    let words = short.split(' ').count();
    let is_most_of_it = short.len() * 10 >= long.len() * 6;
    if let Some(rest) = long.strip_prefix(short) {
        let ends_with_its_sentence = rest.starts_with(". ") && words >= FEWEST_WORDS;
        is_most_of_it || words > ENOUGH_WORDS || ends_with_its_sentence
    } else {
        long.ends_with(short) && words >= FEWEST_WORDS && (is_most_of_it || words > ENOUGH_WORDS)
    }
}

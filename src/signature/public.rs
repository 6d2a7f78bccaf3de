//! The parts of an error that may be sent or stored without anybody's having read them.
//!
//! Masking removes what looks like a name, and can miss one. These keep only what is known not to be one.

use super::Signature;
use super::anonymous::schema_depth;
use crate::diagnostic::is_named_by;
use crate::diagnostic::words::Rank;
use crate::terraform::{AttributePath, humps};

const LONGEST_PHRASE: usize = 12;

impl Signature {
    /// The path as far as it is sure to be the schema's, with no keys.
    ///
    /// Terraform prints the keys of a dynamic value like attributes, and no list of such values is whole. So
    /// only the first step and those in a list's elements are trusted, and the others must be ordinary words.
    pub fn public_path(&self) -> AttributePath {
        let path = self.path();
        let depth = schema_depth(path, self.resource_type().unwrap_or_default());
        let steps: Vec<Option<&str>> = path.places().take(depth).collect();
        let is_doubtful = |pair: &[Option<&str>]| matches!(pair, [Some(_), Some(name)] if Rank::of_identifier(name) == Rank::Other);
        path.without_keys()
            .truncated(steps.windows(2).position(is_doubtful).map_or(depth, |parent| parent + 1))
    }

    /// The most telling run of ordinary words and error codes in its message.
    pub fn public_phrase(&self) -> String {
        let resource_type = self.resource_type().unwrap_or_default();
        let mut runs: Vec<Vec<&str>> = vec![Vec::new()];
        let mut before = "";
        for token in self.phrase().split(' ') {
            let word = token.trim_end_matches([':', ',', '.', ';', '!', '?']);
            let is_of_type = resource_type.split('_').any(|part| part.eq_ignore_ascii_case(word));
            let is_public =
                is_of_type || is_error_code(word) || (is_ordinary(word) && !is_named_by(before, word));
            if let Some(run) = runs.last_mut().filter(|_| is_public) {
                run.push(word);
            }
            if !is_public || word.len() < token.len() {
                runs.push(Vec::new());
            }
            before = token;
        }
        runs.iter_mut().for_each(|run| run.truncate(LONGEST_PHRASE));
        let weight = |run: &&Vec<&str>| {
            let parts = run.iter().flat_map(|word| humps(word));
            parts.map(|part| if Rank::of(part) == Rank::Prose { 1 } else { 3 }).sum::<usize>()
        };
        runs.iter().rev().max_by_key(weight).map(|run| run.join(" ")).unwrap_or_default()
    }
}

fn is_ordinary(word: &str) -> bool {
    let stem = word.trim_end_matches("'t").trim_end_matches("'s");
    stem.chars().all(|c| c.is_ascii_alphabetic()) && humps(stem).count() == 1 && Rank::of(stem) < Rank::Other
}

/// Ordinary words joined into one that reports a failure, as in `EntityAlreadyExists`.
fn is_error_code(word: &str) -> bool {
    const FAILURES: &[&str] = &[
        "already",
        "bad",
        "conflict",
        "denied",
        "error",
        "exceeded",
        "exception",
        "failed",
        "failure",
        "invalid",
        "malformed",
        "missing",
        "not",
        "unsupported",
    ];
    word.starts_with(char::is_uppercase)
        && word.chars().all(|c| c.is_ascii_alphabetic() || c == '_')
        && Rank::of_identifier(word) < Rank::Other
        && humps(word).any(|part| FAILURES.contains(&part.to_lowercase().as_str()))
}

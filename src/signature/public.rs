//! The parts of an error that may be sent or stored without anybody's having read them.
//!
//! Masking removes what looks like a name, and can miss one. These keep only what is known not to be one.

use super::anonymous::{NEUTRAL_KEY, schema_depth};
use super::{ChangeFinding, Finding, Signature, scrub};
use crate::diagnostic::words::Rank;
use crate::diagnostic::{Body, MASK, is_named_by};
use crate::terraform::cty::Value;
use crate::terraform::{AttributePath, humps};

const LONGEST_PHRASE: usize = 12;
const PUNCTUATION: [char; 6] = [':', ',', '.', ';', '!', '?'];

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
        let mut runs: Vec<Vec<&str>> = vec![Vec::new()];
        let mut before = "";
        for token in self.phrase().split(' ') {
            let word = token.trim_end_matches(PUNCTUATION);
            let is_public = self.is_public(before, word);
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

    fn is_public(&self, before: &str, word: &str) -> bool {
        let is_of_type =
            self.resource_type().unwrap_or_default().split('_').any(|part| part.eq_ignore_ascii_case(word));
        is_of_type || is_error_code(word) || (is_ordinary(word) && !is_named_by(before, word))
    }

    /// `text` with a mask for every word that is not known to be safe.
    fn public_text(&self, text: &str) -> String {
        let befores = std::iter::once("").chain(text.split(' '));
        let public = text.split(' ').zip(befores).map(|(token, before)| {
            let word = token.trim_end_matches(PUNCTUATION);
            let is_number = word.len() <= 3 && word.bytes().all(|byte| byte.is_ascii_digit());
            if is_number || self.is_public(before, word) {
                token.into()
            } else {
                format!("{MASK}{}", &token[word.len()..])
            }
        });
        public.collect::<Vec<String>>().join(" ")
    }
}

impl Finding {
    /// A sample of its public parts alone. It may lack some of what tells this error from others.
    pub fn public_sample(&self) -> String {
        let (signature, mut public) = (&self.signature, self.diagnostic.clone());
        let reword = |text: &mut String| *text = signature.public_text(text);
        match &mut public.body {
            Body::Violation(violation) => {
                violation.path = signature.public_path();
                if let Some(problem) = &mut violation.problem {
                    problem.key = problem.key.as_ref().map(|_| NEUTRAL_KEY.into());
                    problem.text.iter_mut().for_each(reword);
                    problem.planned.iter_mut().chain(&mut problem.actual).for_each(drop_members);
                }
            }
            Body::Conversion(conversion) => {
                conversion.path = signature.public_path();
                if !conversion.has_stock_variant() {
                    reword(&mut conversion.variant);
                }
            }
            Body::Identity(identity) => identity.stored = None,
            Body::Crash(crash) => crash.panic.iter_mut().filter(|it| !is_stock_panic(it)).for_each(reword),
            Body::Message(message)
                if message.is_sdk_complaint() && signature.public_path() == message.path.without_keys() => {}
            Body::Message(message) => message.reword(|text| signature.public_text(text)),
        }
        scrub(&public)
    }
}

impl ChangeFinding {
    /// `None` if any of its paths has a step that could be the user's.
    pub fn public_sample(&self) -> Option<String> {
        self.signatures.iter().all(|it| it.public_path() == *it.path()).then(|| self.scrubbed())
    }
}

/// The names of an object's members may be a user's keys.
fn drop_members(value: &mut Value) {
    let leaf = Value::String("a".into());
    match value {
        Value::Sequence(_, elements) => *elements = vec![leaf],
        Value::Map(members) | Value::Object(members) => *members = vec![(NEUTRAL_KEY.into(), leaf)],
        _ => {}
    }
}

/// Go's runtime words these, with nothing but numbers and types in them.
fn is_stock_panic(panic: &str) -> bool {
    ["runtime error: ", "interface conversion: "].iter().any(|start| panic.starts_with(start))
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

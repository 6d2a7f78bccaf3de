//! Patterns, for a bug that spans resource types.

use std::sync::OnceLock;

use regex::{Regex, RegexBuilder};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::diagnostic::Kind;
use crate::glob;
use crate::signature::Signature;

/// Every part that is given must hold. In globs, `*` stands for any text.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Pattern {
    pub kind: Kind,
    /// A glob, such as `aws_*`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub resource_type: Option<String>,
    /// A glob, such as `tags_all*`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    /// A regular expression, searched for in the scrubbed error and in its message as it was printed.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<String>)]
    regex: Option<Expression>,
}

/// Compiling costs more than all the rest of a match, so it waits until the globs have held.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(transparent)]
struct Expression {
    source: String,
    #[serde(skip)]
    compiled: OnceLock<Result<Regex, regex::Error>>,
}

impl Pattern {
    /// The words of a message in their order, with anything between them. `None` if there are too few to go by.
    pub fn of_words(signature: &Signature) -> Option<Self> {
        const FEWEST_WORDS: usize = 4;
        let words =
            signature.phrase().split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
        let words: Vec<&str> = words.collect();
        (words.len() >= FEWEST_WORDS).then(|| Self {
            kind: signature.kind,
            resource_type: signature.resource_type().map(Into::into),
            path: None,
            regex: Some(Expression { source: words.join(".*"), compiled: OnceLock::new() }),
        })
    }

    pub fn matches(&self, signature: &Signature, texts: impl FnOnce() -> [String; 2]) -> bool {
        let resource_type = signature.resource_type().unwrap_or_default();
        self.kind == signature.kind
            && self.resource_type.as_ref().is_none_or(|glob| glob::matches(glob, resource_type))
            && self.path.as_ref().is_none_or(|glob| glob::matches(glob, &signature.path().to_string()))
            && self.regex.as_ref().is_none_or(|regex| texts().iter().any(|text| regex.is_match(text)))
    }

    /// Its path and its regex, whose words are all that a search can find it by.
    pub fn texts(&self) -> impl Iterator<Item = &str> {
        self.path.iter().chain(self.regex.iter().map(|regex| &regex.source)).map(String::as_str)
    }

    /// Whether it would claim every error of its kind.
    pub(super) fn is_too_wide(&self) -> bool {
        self.resource_type.is_none() && self.path.is_none() && self.regex.is_none()
    }

    pub(super) fn regex_fault(&self) -> Option<&regex::Error> {
        self.regex.as_ref()?.compiled().err()
    }
}

impl Expression {
    fn compiled(&self) -> Result<&Regex, &regex::Error> {
        self.compiled.get_or_init(|| RegexBuilder::new(&self.source).size_limit(1 << 20).build()).as_ref()
    }

    fn is_match(&self, text: &str) -> bool {
        self.compiled().is_ok_and(|regex| regex.is_match(text))
    }
}

impl PartialEq for Expression {
    fn eq(&self, other: &Self) -> bool {
        self.source == other.source
    }
}

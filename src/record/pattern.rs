//! Patterns, for a bug that spans resource types.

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

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
struct Expression(Regex);

impl Pattern {
    pub fn matches(&self, signature: &Signature, texts: impl FnOnce() -> [String; 2]) -> bool {
        let resource_type = signature.resource_type().unwrap_or_default();
        self.kind == signature.kind
            && self.resource_type.as_ref().is_none_or(|glob| glob::matches(glob, resource_type))
            && self.path.as_ref().is_none_or(|glob| glob::matches(glob, &signature.path().to_string()))
            && self.regex.as_ref().is_none_or(|regex| texts().iter().any(|text| regex.0.is_match(text)))
    }

    /// Whether it would claim every error of its kind.
    pub(super) fn is_too_wide(&self) -> bool {
        self.resource_type.is_none() && self.path.is_none() && self.regex.is_none()
    }
}

impl TryFrom<String> for Expression {
    type Error = regex::Error;

    fn try_from(source: String) -> Result<Self, Self::Error> {
        RegexBuilder::new(&source).size_limit(1 << 20).build().map(Self)
    }
}

impl From<Expression> for String {
    fn from(expression: Expression) -> Self {
        expression.0.as_str().to_owned()
    }
}

impl PartialEq for Expression {
    fn eq(&self, other: &Self) -> bool {
        self.0.as_str() == other.0.as_str()
    }
}

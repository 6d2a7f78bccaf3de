//! Patterns, for a bug that spans resource types.

use regex::{Regex, RegexBuilder};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::diagnostic::Kind;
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
    /// A regular expression, searched for in the scrubbed error.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<String>)]
    regex: Option<Expression>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
struct Expression(Regex);

impl Pattern {
    pub fn matches(&self, signature: &Signature, scrubbed: impl FnOnce() -> String) -> bool {
        let resource_type = signature.resource_type().unwrap_or_default();
        self.kind == signature.kind
            && self.resource_type.as_ref().is_none_or(|glob| glob_matches(glob, resource_type))
            && self.path.as_ref().is_none_or(|glob| glob_matches(glob, &signature.path().to_string()))
            && self.regex.as_ref().is_none_or(|regex| regex.0.is_match(&scrubbed()))
    }

    /// Whether it would claim every error of its kind.
    pub(super) fn is_too_wide(&self) -> bool {
        self.resource_type.is_none() && self.path.is_none() && self.regex.is_none()
    }
}

pub fn glob_matches(glob: &str, text: &str) -> bool {
    let Some((first, rest)) = glob.split_once('*') else { return glob == text };
    let (middle, last) = rest.rsplit_once('*').unwrap_or(("", rest));
    let between = text.strip_prefix(first).and_then(|text| text.strip_suffix(last));
    between
        .and_then(|text| middle.split('*').try_fold(text, |text, part| Some(text.split_once(part)?.1)))
        .is_some()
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

#[cfg(test)]
mod tests {
    use super::glob_matches;

    #[test]
    fn a_star_stands_for_any_text() {
        assert!(
            glob_matches("aws_*", "aws_vpc")
                && glob_matches("a*_iam_*r", "a_x_iam_member")
                && glob_matches("*", "")
        );
        assert!(
            !glob_matches("aws_*", "awscc_vpc")
                && !glob_matches("ab*ba", "aba")
                && !glob_matches("tags", "tags_all")
        );
    }
}

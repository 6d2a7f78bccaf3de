//! How the two sides of a change resemble each other, where that suggests that nothing really changes.

use super::Relation;
use crate::plan::Value;
use crate::terraform::cty;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Resemblance {
    Case,
    Order,
    WhiteSpace,
    JsonLayout,
    Precision,
    /// Quotes, or a dot or a slash at the end.
    Punctuation,
    NullAgainstEmpty,
    /// `false` or 0 goes, which is what the legacy SDK stores for nothing.
    ZeroAgainstNull,
}

impl Resemblance {
    pub fn between(before: &Value, after: &Value) -> Option<Self> {
        match (before, after) {
            (Value::Null, other) | (other, Value::Null) if other.is_empty() => Some(Self::NullAgainstEmpty),
            (zero, Value::Null) if zero.is_zero() => Some(Self::ZeroAgainstNull),
            (Value::String(before), Value::String(after)) => Self::between_strings(before, after),
            (Value::Number(before), Value::Number(after)) => Self::of_relation(
                &cty::Value::Number(before.parse().ok()?),
                &cty::Value::Number(after.parse().ok()?),
            ),
            (Value::Document(_), Value::Document(after)) if after.is_respaced => {
                Some(if after.is_json { Self::JsonLayout } else { Self::WhiteSpace })
            }
            // Only a part of each may show, and their layout is not the user's.
            (Value::Document(before), Value::Document(after)) => {
                Self::between_strings(&before.text, &after.text)
                    .filter(|it| *it != Self::Order || after.is_json)
            }
            (Value::List(before), Value::List(after)) if before.len() == after.len() => {
                Self::between_lists(before, after)
            }
            _ => None,
        }
    }

    fn between_strings(before: &str, after: &str) -> Option<Self> {
        let [bare_before, bare_after] =
            [before, after].map(|text| text.trim_matches(['"', '\'']).trim_end_matches(['.', '/']));
        let is_punctuation = bare_before == bare_after && !bare_before.is_empty();
        let [before, after] = [before, after].map(|text| cty::Value::String(text.into()));
        Self::of_relation(&before, &after).or(is_punctuation.then_some(Self::Punctuation))
    }

    fn between_lists(before: &[Value], after: &[Value]) -> Option<Self> {
        let [sorted_before, sorted_after] = [before, after].map(|elements| {
            let mut sorted: Vec<&Value> = elements.iter().collect();
            sorted.sort_by_cached_key(|element| element.to_hcl().to_lowercase());
            sorted
        });
        let differing = sorted_before.into_iter().zip(sorted_after).filter(|(before, after)| before != after);
        let mut each = differing.map(|(before, after)| Self::between(before, after));
        let first = each.next().unwrap_or(Some(Self::Order));
        first.filter(|_| each.all(|other| other == first))
    }

    fn of_relation(before: &cty::Value, after: &cty::Value) -> Option<Self> {
        match Relation::between(Some(before), Some(after))? {
            Relation::Case => Some(Self::Case),
            Relation::WhiteSpace => Some(Self::WhiteSpace),
            Relation::EqualJson => Some(Self::JsonLayout),
            Relation::Order => Some(Self::Order),
            Relation::FloatPrecision => Some(Self::Precision),
            Relation::TurnedOn | Relation::TurnedOff | Relation::Grew | Relation::Shrank => None,
        }
    }

    /// It follows "the two values differ only in".
    pub fn words(self) -> &'static str {
        match self {
            Self::Case => "letter case",
            Self::Order => "order",
            Self::WhiteSpace => "white space",
            Self::JsonLayout => "the layout of their JSON",
            Self::Precision => "precision",
            Self::Punctuation => "punctuation",
            Self::NullAgainstEmpty => "null against empty",
            Self::ZeroAgainstNull => "a zero value against null",
        }
    }

    /// Two neutral values that resemble each other in this way, as a plan prints them.
    pub(super) fn example(self) -> [&'static str; 2] {
        match self {
            Self::Case => [r#""VALUE""#, r#""value""#],
            Self::Order => [r#""a,b""#, r#""b,a""#],
            Self::WhiteSpace => [r#""value""#, r#""value ""#],
            Self::JsonLayout => [r#""[1, 2]""#, r#""[1,2]""#],
            Self::Precision => ["0.10000000149", "0.1"],
            Self::Punctuation => [r#""value.""#, r#""value""#],
            Self::NullAgainstEmpty => [r#""""#, "null"],
            Self::ZeroAgainstNull => ["false", "null"],
        }
    }
}

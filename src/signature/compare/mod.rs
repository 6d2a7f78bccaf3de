//! Compares a user's error with a known one.
//!
//! Structure alone decides whether two errors match. The score only orders equals.

mod change;
mod crash;
mod likeness;
mod message;
mod place;
#[cfg(test)]
mod tests;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Family, Signature};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Confidence {
    /// The same fingerprint, and nothing beside it disagrees.
    Exact,
    /// The same place and kind, but the paste is cut, or the wording or a value differs.
    Likely,
    /// A lead, not a match.
    Related,
}

impl Confidence {
    pub fn label(self) -> &'static str {
        match self {
            Self::Exact => "Exact match",
            Self::Likely => "Likely match",
            Self::Related => "Lead",
        }
    }
}

/// How the provider of the user's error stands to the provider of a bug.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kinship {
    Same,
    /// The paste does not say.
    Unknown,
    /// Built from the same code, like `google` and `google-beta`.
    Twin,
    /// The same name under a namespace that is not on record, such as a private mirror's.
    Namesake,
    Fork,
    Unrelated,
}

#[derive(Debug, Clone, Copy)]
pub struct Comparison {
    pub confidence: Confidence,
    pub score: f32,
    /// Why this is less than exact, or what makes it a lead.
    pub reason: Option<&'static str>,
}

/// A confidence, and why it is less than exact.
type Grade = (Confidence, Option<&'static str>);

const EXACT: Grade = (Confidence::Exact, None);
const CUT: Grade = likely("One of the two errors is cut off.");

const OTHER_ELEMENT: Grade = likely("An element appeared in the same map, under another key.");

const fn likely(reason: &'static str) -> Grade {
    (Confidence::Likely, Some(reason))
}

const fn related(reason: &'static str) -> Grade {
    (Confidence::Related, Some(reason))
}

impl Comparison {
    /// Whether it holds only as long as no other bug has the very key.
    pub fn is_of_other_element(&self) -> bool {
        self.reason == OTHER_ELEMENT.1
    }

    pub fn demote(&mut self, reason: &'static str) {
        (self.confidence, self.reason) = related(reason);
    }
}

impl Signature {
    /// `None` if `known` is not even a lead.
    pub fn compare(&self, known: &Self, kinship: Kinship) -> Option<Comparison> {
        if kinship == Kinship::Unrelated {
            return None;
        }
        let (confidence, reason) = match self.grade(known, kinship) {
            Some(grade) => {
                self.ceiling(known, kinship).filter(|ceiling| ceiling.0 >= grade.0).unwrap_or(grade)
            }
            // A resource type has so many changes that sharing only that makes no lead.
            None if self.transition().or(known.transition()).is_some() => return None,
            None => related(likeness::lead(self, known)?),
        };
        Some(Comparison { confidence, score: likeness::score(self, known), reason })
    }

    /// `None` if the two are different errors.
    fn grade(&self, known: &Self, kinship: Kinship) -> Option<Grade> {
        match (&self.family, &known.family) {
            _ if self.kind != known.kind => None,
            (Family::Crash(ours), Family::Crash(theirs)) => crash::grade(ours, theirs),
            (Family::Change(ours), Family::Change(theirs)) => change::grade(self, ours, known, theirs),
            (Family::Change(_), _) | (_, Family::Change(_)) => None,
            _ => place::grade(self, known, kinship),
        }
    }

    /// The best grade that the two can have, however alike they are.
    fn ceiling(&self, known: &Self, kinship: Kinship) -> Option<Grade> {
        Some(match kinship {
            _ if self.transition().is_some() && !self.is_distinctive() => {
                related("Such a change is mostly intended.")
            }
            _ if !self.is_distinctive() || !known.is_distinctive() => {
                related("The error has too little detail to tell bugs apart.")
            }
            Kinship::Twin => likely("It was reported against the twin provider, whose versions may differ."),
            Kinship::Namesake => {
                likely("It was reported against a provider of the same name in another namespace.")
            }
            Kinship::Fork => related("The same error is known in a fork of this provider."),
            Kinship::Same | Kinship::Unknown | Kinship::Unrelated => return None,
        })
    }
}

/// How many names two sorted lists have in common.
fn shared(ours: &[String], theirs: &[String]) -> usize {
    ours.iter().filter(|name| theirs.binary_search(name).is_ok()).count()
}

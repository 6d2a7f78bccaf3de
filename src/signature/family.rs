//! What each family of errors keeps of one occurrence, once the user's names and values are gone.

use super::{Relation, Transition};
use crate::diagnostic::{self, Body, Claim, Crash, Message, Phrase, Problem};
use crate::terraform::cty::{Shape, Value};
use crate::terraform::{AttributePath, Step};

#[derive(Debug, Clone, PartialEq)]
pub enum Family {
    Violation(Violation),
    Conversion(Conversion),
    Identity(Identity),
    /// Crashes and messages are masked as they are read, so they are kept whole.
    Crash(Crash),
    Message(Message),
    /// No error, but one cause of a change in a plan.
    Change(Transition),
}

/// A rule of plan and apply that the provider broke.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Violation {
    pub path: AttributePath,
    /// Empty if the paste ends before it.
    pub phrase: Box<str>,
    /// Of the planned and the actual value.
    pub shapes: [Option<Shape>; 2],
    pub relation: Option<Relation>,
    /// The provider-defined map key that came or went.
    pub key: Option<Box<str>>,
    /// The members of the values that are null, sorted.
    pub null_leaves: Box<[String]>,
    /// The free text of the phrase.
    pub detail: Option<Box<str>>,
    pub is_cut: bool,
}

/// A value that did not fit the provider's Go type.
#[derive(Debug, Clone, PartialEq)]
pub struct Conversion {
    pub path: AttributePath,
    pub variant: Box<str>,
    pub target: Option<Box<str>>,
    /// The attributes that the Go struct and the schema disagree about, sorted.
    pub fields: Box<[String]>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Identity {
    pub phrase: &'static str,
    /// The members of the stored identity that are null, sorted.
    pub null_leaves: Box<[String]>,
}

impl Family {
    pub(super) fn of(body: &Body) -> Self {
        match body {
            Body::Violation(violation) => Self::Violation(Violation::of(violation)),
            Body::Conversion(conversion) => Self::Conversion(Conversion {
                path: conversion.path.without_user_keys(),
                variant: conversion.variant.as_str().into(),
                target: conversion.target.as_deref().map(Box::from),
                fields: conversion.fields.as_slice().into(),
            }),
            Body::Identity(identity) => Self::Identity(Identity {
                phrase: identity.phrase,
                null_leaves: null_leaves(&identity.stored, &AttributePath::default()),
            }),
            Body::Crash(crash) => Self::Crash(crash.clone()),
            Body::Message(message) => Self::Message(Message {
                text: message.text.clone(),
                path: message.path.without_user_keys(),
                blame: message.blame,
                aside: message.aside.clone(),
            }),
        }
    }
}

impl Violation {
    fn of(violation: &diagnostic::Violation) -> Self {
        let stated = match &violation.problem {
            Some(problem) => Self::of_problem(problem, &violation.path),
            None => {
                let claim = violation.claim().and_then(Claim::name).unwrap_or_default();
                Self { phrase: claim.into(), ..Self::default() }
            }
        };
        Self { path: violation.path.without_user_keys(), is_cut: violation.is_cut(), ..stated }
    }

    fn of_problem(problem: &Problem, path: &AttributePath) -> Self {
        let values = [problem.planned.as_ref(), problem.actual.as_ref()];
        let phrase = match (problem.phrase, &problem.text) {
            (Phrase::Unlisted, Some(words)) => words,
            (listed, _) => listed.wording(),
        };
        // Newer versions of cty add ", but have number".
        let detail = problem.text.as_deref().and_then(|text| text.split(", but have").next());
        Self {
            phrase: phrase.into(),
            shapes: values.map(|value| value.map(Value::shape)),
            relation: Relation::between(values[0], values[1]),
            key: problem.key.as_deref().filter(|key| !path.is_user_key(key)).map(Box::from),
            null_leaves: null_leaves(values.into_iter().flatten(), path),
            detail: detail.map(Box::from),
            ..Self::default()
        }
    }
}

impl Conversion {
    /// Whether the paste ends before the error says where the value was going.
    pub(super) fn is_cut(&self) -> bool {
        self.path.is_empty() && self.target.is_none() && self.fields.is_empty()
    }

    /// Whether it goes on for long enough, in other words than the usual ones, to tell errors apart.
    pub(super) fn has_own_words(&self) -> bool {
        !diagnostic::Conversion::is_stock(&self.variant) && self.variant.split(' ').count() >= 8
    }

    /// Whether the Go type is one of the provider's, and not `string`.
    pub(super) fn has_own_target(&self) -> bool {
        self.target.as_deref().is_some_and(|target| target.contains('.') && !target.contains("types."))
    }
}

/// Where the values hold a null, as paths below `path`, sorted.
fn null_leaves<'a>(values: impl IntoIterator<Item = &'a Value>, path: &AttributePath) -> Box<[String]> {
    fn walk(value: &Value, path: &mut AttributePath, root: usize, leaves: &mut Vec<String>) {
        let mut visit = |step: Step, member: &Value| {
            path.0.push(step);
            if matches!(member, Value::Null(_)) {
                leaves.push(AttributePath(path.without_user_keys().0.split_off(root)).to_string());
            }
            walk(member, path, root, leaves);
            path.0.pop();
        };
        match value {
            Value::Sequence(_, elements) => elements.iter().for_each(|element| visit(Step::Element, element)),
            Value::Map(entries) => {
                entries.iter().for_each(|(key, entry)| visit(Step::Key(key.as_str().into()), entry))
            }
            Value::Object(members) => {
                members.iter().for_each(|(name, member)| visit(Step::Attribute(name.as_str().into()), member))
            }
            _ => {}
        }
    }
    let mut leaves = Vec::new();
    for value in values.into_iter().filter(|value| value.shape() == Shape::Collection) {
        walk(value, &mut path.clone(), path.0.len(), &mut leaves);
    }
    leaves.sort();
    leaves.dedup();
    leaves.into()
}

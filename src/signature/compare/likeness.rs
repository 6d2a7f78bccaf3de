//! How alike two errors are: what makes a lead, and what orders leads and equal matches.

use super::shared;
use crate::diagnostic::{Frame, Kind};
use crate::signature::{Family, Relation, Signature};

/// Why `known` is worth a look although it is not the same error, if it is.
pub fn lead(asked: &Signature, known: &Signature) -> Option<&'static str> {
    let same_type = asked.resource_type().is_some() && asked.resource_type() == known.culprit_type();
    let same_path = !asked.path().is_empty() && asked.path().is_same_place(known.path());
    let same_kind = asked.kind == known.kind;
    Some(if shared_frames(asked, known) > 0 {
        "The stack traces share a function."
    } else if same_type && same_path {
        "Another error on the same attribute of this resource type."
    } else if same_type && same_kind {
        "The same kind of error on this resource type."
    } else if same_type {
        "Another bug in this resource type."
    } else if same_path && same_kind {
        "The same kind of error on this attribute of another resource type."
    } else if asked.kind == Kind::Identity && shared(members(asked), members(known)) > 1 {
        "An error about an identity with the same attributes."
    } else if same_kind && asked.phrase() == known.phrase() && !asked.has_common_phrase() {
        "The same error on another resource type."
    } else {
        return None;
    })
}

/// Orders bugs of equal confidence; the number means nothing by itself.
pub fn score(asked: &Signature, known: &Signature) -> f32 {
    let shared_type_words =
        type_words(asked).zip(type_words(known)).take_while(|(ours, theirs)| ours == theirs).count();
    let (ours, theirs) = (|| asked.path().attributes(), || known.path().attributes());
    let has_attribute = ours().next().is_some();
    let points = [
        (asked.resource_type().is_some() && asked.resource_type() == known.resource_type(), 4.0),
        (shared_type_words > 0, 0.5),
        (shared_type_words > 1, 0.5),
        (asked.kind == known.kind, 1.0),
        (asked.phrase() == known.phrase(), 1.5),
        (asked.shapes() == known.shapes(), 0.5),
        (relation(asked) == relation(known), 0.25),
        (detail(asked) == detail(known), 0.25),
        (!asked.path().is_empty() && asked.path() == known.path(), 2.0),
        (has_attribute && ours().next() == theirs().next(), 1.0),
        (has_attribute && ours().next_back() == theirs().next_back(), 1.0),
        (members(asked) == members(known), 0.25),
    ];
    let earned: f32 = points.iter().filter(|(holds, _)| *holds).map(|(_, points)| points).sum();
    let most_members = members(asked).len().max(members(known).len()).max(1);
    let overlap = shared(members(asked), members(known)) as f32 / most_members as f32;
    earned + overlap + 3.0 * shared_frames(asked, known) as f32
}

/// The words of the resource type, after the provider's prefix.
fn type_words(signature: &Signature) -> impl Iterator<Item = &str> {
    signature.resource_type().unwrap_or_default().split('_').skip(1)
}

/// The attributes that an error singles out inside its object, sorted.
fn members(signature: &Signature) -> &[String] {
    match &signature.family {
        Family::Violation(violation) => &violation.null_leaves,
        Family::Conversion(conversion) => &conversion.fields,
        Family::Identity(identity) => &identity.null_leaves,
        Family::Crash(_) | Family::Message(_) | Family::Change(_) => &[],
    }
}

fn detail(signature: &Signature) -> Option<&str> {
    match &signature.family {
        Family::Violation(violation) => violation.detail.as_deref(),
        Family::Conversion(conversion) => conversion.target.as_deref(),
        Family::Identity(_) | Family::Crash(_) | Family::Message(_) | Family::Change(_) => None,
    }
}

fn relation(signature: &Signature) -> Option<Relation> {
    if let Family::Violation(violation) = &signature.family { violation.relation } else { None }
}

fn shared_frames(asked: &Signature, known: &Signature) -> usize {
    let is_telling =
        |frame: &&Frame| frame.package.contains('/') && !frame.package.contains("terraform-plugin");
    let is_shared = |ours: &&Frame| known.frames().iter().any(|theirs| ours.function == theirs.function);
    asked.frames().iter().filter(is_telling).filter(is_shared).count()
}

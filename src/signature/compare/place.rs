//! Grades two errors of one kind by where they are: the resource type, the path, then the wording.

use super::message::{differ_in_names, is_cut_of};
use super::{CUT, EXACT, Grade, Kinship, OTHER_ELEMENT, likely, related, shared};
use crate::diagnostic::{Kind, Phrase};
use crate::signature::family::{Conversion, Violation};
use crate::signature::{Family, Place, Signature};
use crate::terraform::AttributePath;

const OTHER_KEY: Grade = related("The same attribute, but another map key.");
const OTHER_NULLS: Grade = likely("The value has its nulls in other places.");

pub fn grade(ours: &Signature, theirs: &Signature, kinship: Kinship) -> Option<Grade> {
    let are_both_placed = match (&ours.place, &theirs.place) {
        (Place::Unknown, _) | (_, Place::Unknown) => false,
        (Place::Provider, Place::Provider) => true,
        (Place::Resource(_, ours), Place::Resource(_, theirs)) if is_same_type(ours, theirs, kinship) => true,
        _ => return None,
    };
    let same_wording = ours.phrase() == theirs.phrase() && ours.shapes() == theirs.shapes();
    if !ours.path().is_same_place(theirs.path()) {
        // A conversion error prints its path last.
        let lost_its_path = matches!(ours.family, Family::Conversion(_)) && (is_cut(ours) || is_cut(theirs));
        return (lost_its_path && same_wording && are_both_placed).then_some(CUT);
    }
    if !same_wording {
        return grade_other_wording(ours, theirs, are_both_placed);
    }
    let is_message = matches!(ours.family, Family::Message(_));
    Some(match objection(ours, theirs) {
        Some(objection) => objection,
        None if ours.resource_type().is_some() != theirs.resource_type().is_some() => {
            likely("One of the two errors does not name its resource type.")
        }
        None if !are_both_placed && !is_message => likely("Neither error names its resource type."),
        None if ours.mode() != theirs.mode() => likely("One is a data source and the other a resource."),
        None => EXACT,
    })
}

fn is_same_type(ours: &str, theirs: &str, kinship: Kinship) -> bool {
    if kinship == Kinship::Fork { unprefixed(ours) == unprefixed(theirs) } else { ours == theirs }
}

fn is_cut(signature: &Signature) -> bool {
    match &signature.family {
        Family::Violation(violation) => violation.is_cut,
        Family::Conversion(conversion) => conversion.is_cut(),
        Family::Identity(_) | Family::Crash(_) | Family::Message(_) | Family::Change(_) => false,
    }
}

/// For two errors at one path that are worded differently.
fn grade_other_wording(ours: &Signature, theirs: &Signature, are_both_placed: bool) -> Option<Grade> {
    match &ours.family {
        Family::Message(message) if is_cut_of(&message.text, theirs.phrase()) => Some(CUT),
        Family::Message(message) if differ_in_names(&message.text, theirs.phrase()) => {
            Some(likely("The words differ only where there is probably a name."))
        }
        Family::Message(_)
            if ours.kind == Kind::StateUpgrade && are_both_placed && !ours.path().is_empty() =>
        {
            Some(likely("The old state fails at the same attribute, in other words."))
        }
        Family::Message(_) => None,
        _ if ours.path().is_empty() || !are_both_placed => None,
        _ if keys_conflict(ours, theirs) => Some(OTHER_KEY),
        _ if is_cut(ours) || is_cut(theirs) => Some(CUT),
        _ => Some(likely("The wording or the kind of value differs.")),
    }
}

fn keys_conflict(ours: &Signature, theirs: &Signature) -> bool {
    let has_keys = |path: &AttributePath| path.keys().next().is_some();
    let (our_path, their_path) = (ours.path(), theirs.path());
    let paths_differ = has_keys(our_path) && has_keys(their_path) && !our_path.keys().eq(their_path.keys());
    let elements_differ = match (&ours.family, &theirs.family) {
        (Family::Violation(ours), Family::Violation(theirs)) => differing(&ours.key, &theirs.key).is_some(),
        _ => false,
    };
    // A path that is only a key is relative to a map which the error does not name.
    let is_in_named_map = our_path.attributes().next().is_some();
    is_in_named_map && (paths_differ || elements_differ)
}

/// What speaks against two errors of one fingerprint being the same, the gravest first.
fn objection(ours: &Signature, theirs: &Signature) -> Option<Grade> {
    match (&ours.family, &theirs.family) {
        _ if ours.is_ordinary() => {
            Some(related("The same message was once caused by a provider bug, but it usually is not."))
        }
        _ if keys_conflict(ours, theirs) => {
            let is_in_same_map =
                ours.path() == theirs.path() && ours.resource_type().is_some() && ours.place == theirs.place;
            Some(if is_in_same_map && ours.phrase() == Phrase::Appeared.wording() {
                OTHER_ELEMENT
            } else {
                OTHER_KEY
            })
        }
        (Family::Violation(ours), Family::Violation(theirs)) => violations_differ(ours, theirs),
        (Family::Conversion(ours), Family::Conversion(theirs)) => conversions_differ(ours, theirs),
        (Family::Identity(ours), Family::Identity(theirs)) => {
            (ours.null_leaves != theirs.null_leaves).then_some(OTHER_NULLS)
        }
        _ => None,
    }
}

fn violations_differ(ours: &Violation, theirs: &Violation) -> Option<Grade> {
    if let Some((our_detail, their_detail)) = differing(&ours.detail, &theirs.detail) {
        Some(other_details(are_close(our_detail, their_detail)))
    } else if ours.is_cut != theirs.is_cut {
        Some(CUT)
    } else if ours.relation != theirs.relation {
        Some(likely("The values differ in another way."))
    } else {
        (ours.null_leaves != theirs.null_leaves || ours.path != theirs.path).then_some(OTHER_NULLS)
    }
}

fn conversions_differ(ours: &Conversion, theirs: &Conversion) -> Option<Grade> {
    let both_list_fields = !ours.fields.is_empty() && !theirs.fields.is_empty();
    if both_list_fields && shared(&ours.fields, &theirs.fields) == 0 {
        Some(related("The same error, but about other attributes."))
    } else if let Some((our_target, their_target)) = differing(&ours.target, &theirs.target) {
        // At one path, another Go type is the same attribute in another release.
        Some(other_details(!ours.path.is_empty() || are_close(our_target, their_target)))
    } else if ours.is_cut() != theirs.is_cut() {
        Some(CUT)
    } else {
        (ours.fields != theirs.fields || ours.path != theirs.path).then_some(OTHER_NULLS)
    }
}

/// The two texts, if both are there and they differ.
fn differing<'a>(ours: &'a Option<Box<str>>, theirs: &'a Option<Box<str>>) -> Option<(&'a str, &'a str)> {
    ours.as_deref().zip(theirs.as_deref()).filter(|(ours, theirs)| ours != theirs)
}

/// Whether one detail is the start of the other, or both end in the same cause.
fn are_close(ours: &str, theirs: &str) -> bool {
    ours.starts_with(theirs)
        || theirs.starts_with(ours)
        || ours.rsplit(": ").next() == theirs.rsplit(": ").next()
}

fn other_details(are_close: bool) -> Grade {
    if are_close {
        likely("The details differ slightly.")
    } else {
        related("The same error, but with other details.")
    }
}

fn unprefixed(resource_type: &str) -> &str {
    resource_type.split_once('_').map_or(resource_type, |(_, rest)| rest)
}

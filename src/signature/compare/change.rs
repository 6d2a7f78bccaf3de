//! Grades two changes in plans. One plan can't show that a change is unwanted, so none is more than likely.

use super::{Grade, likely, related};
use crate::signature::{Signature, Transition};

pub fn grade(
    ours: &Signature,
    our_transition: &Transition,
    theirs: &Signature,
    their_transition: &Transition,
) -> Option<Grade> {
    let is_placed = ours.resource_type().is_some();
    let (our_path, their_path) = (&our_transition.path, &their_transition.path);
    let is_in_one_block =
        our_path.attributes().zip(their_path.attributes()).all(|(ours, theirs)| ours == theirs);
    if (is_placed && ours.resource_type() != theirs.resource_type()) || !is_in_one_block {
        return None;
    }
    Some(if our_path != their_path {
        related("A change in the same block or map.")
    } else if our_transition.symptom != their_transition.symptom {
        related("The same attribute, but only one of the two plans replaces the resource.")
    } else if our_transition.phrase != their_transition.phrase {
        related("The same attribute, but it changes in another way.")
    } else if is_placed {
        likely("One plan can't show that the change is unwanted.")
    } else {
        likely("The paste does not name its resource type.")
    })
}

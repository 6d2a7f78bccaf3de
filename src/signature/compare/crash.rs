//! Grades two crashes, by the function that crashed and the calls around it.

use super::{CUT, EXACT, Grade, likely, related};
use crate::diagnostic::{Crash, Frame};

/// Packages of small helpers that many resources call.
const HELPER_PACKAGES: &[&str] = &[
    "flex",
    "utils",
    "util",
    "helper",
    "helpers",
    "common",
    "conv",
    "converter",
    "pointer",
    "tpgresource",
    "structure",
];

pub fn grade(ours: &Crash, theirs: &Crash) -> Option<Grade> {
    let same_panic = panic(ours) == panic(theirs);
    if !same_panic && !panic(ours).is_empty() && !panic(theirs).is_empty() {
        return None;
    }
    let ((our_library, our_own), (their_library, their_own)) =
        (library_and_own(ours), library_and_own(theirs));
    let ([our_site, our_callers @ ..], [their_site, their_callers @ ..]) = (our_own, their_own) else {
        return grade_cut_trace(ours, theirs, same_panic);
    };
    if our_site.function != their_site.function {
        return None;
    }
    let (our_folders, their_folders) = (our_site.folders(), their_site.folders());
    // Providers start as one package, and are split up later.
    let may_have_moved = our_folders.is_empty() || their_folders.is_empty();
    let called_a_library = !our_library.is_empty() || !their_library.is_empty();
    let shares_a_call =
        our_library.iter().any(|ours| their_library.iter().any(|theirs| ours.function == theirs.function));
    let same_callers = agree(our_callers, their_callers);
    Some(if our_folders != their_folders && !may_have_moved {
        related("A function of the same name crashed in another package.")
    } else if called_a_library && !shares_a_call {
        related("The same function crashed, but in a call to something else.")
    } else if !same_callers && HELPER_PACKAGES.contains(&our_site.package_name()) {
        related("The same helper crashed, but for another caller.")
    } else if !same_panic {
        CUT
    } else if our_folders != their_folders {
        likely("The function is in another package, as after a reorganisation.")
    } else if !same_callers || !agree(our_library, their_library) {
        likely("The crash was reached through other calls.")
    } else {
        EXACT
    })
}

/// For two traces of which at least one ends before the provider's own code.
fn grade_cut_trace(ours: &Crash, theirs: &Crash, same_panic: bool) -> Option<Grade> {
    let ((our_library, _), (their_library, _)) = (library_and_own(ours), library_and_own(theirs));
    let depth = our_library.len().min(their_library.len());
    let is_same = match depth {
        0 => same_panic && (ours.frames.is_empty() || theirs.frames.is_empty()),
        _ => agree(our_library, their_library),
    };
    is_same.then_some(if same_panic && ours.frames == theirs.frames {
        EXACT
    } else if depth == 1 {
        related("The same library function crashed, but one trace ends before its caller.")
    } else {
        CUT
    })
}

fn panic(crash: &Crash) -> &str {
    crash.panic.as_deref().unwrap_or_default()
}

fn library_and_own(crash: &Crash) -> (&[Frame], &[Frame]) {
    crash.frames.split_at(crash.frames.iter().take_while(|frame| !frame.is_own()).count())
}

/// Whether two runs of frames name the same functions, as far as both go.
fn agree(ours: &[Frame], theirs: &[Frame]) -> bool {
    ours.iter().zip(theirs).all(|(ours, theirs)| ours.function == theirs.function)
}

//! Releases after the user's that fixed something at the same place.

use super::FixLead;
use crate::catalog::ProviderFixes;
use crate::record::Fix;
use crate::signature::Signature;
use crate::terraform::Version;

const MOST_FIXES: usize = 8;

/// Those of the same attribute first, then the nearest version; with no version, the newest.
pub fn fixes(fixes: &ProviderFixes, signature: &Signature, version: Option<&Version>) -> Vec<FixLead> {
    let Some(resource_type) = signature.resource_type() else { return Vec::new() };
    let path: Vec<&str> = signature.path().attributes().collect();
    // A changelog names a nested attribute in full, by its block, or by its last steps.
    let same_attribute = |fix: &Fix| {
        fix.attributes.iter().any(|attribute| {
            let steps = || attribute.split('.');
            !path.is_empty()
                && (steps().zip(&path).all(|(ours, theirs)| ours == *theirs)
                    || steps().all(|step| path.contains(&step)))
        })
    };
    let touching = fixes.touching(resource_type);
    let later = touching.iter().filter(|fix| version.is_none_or(|version| fix.version > *version));
    let mut found: Vec<_> = later
        .map(|fix| (same_attribute(fix), fix))
        .filter(|(same, fix)| *same || fix.kind == Some(signature.kind))
        .collect();
    found.sort_by(|(ours, a), (theirs, b)| {
        theirs.cmp(ours).then_with(|| if version.is_some() { a.cmp(b) } else { b.cmp(a) })
    });
    found.dedup_by(|(_, a), (_, b)| {
        a.version == b.version && (a.refs.is_empty() || a.refs.iter().any(|number| b.refs.contains(number)))
    });
    let lead = |(same_attribute, fix): (bool, &Fix)| {
        let what = match (same_attribute, fix.kind == Some(signature.kind)) {
            (true, true) => "this kind of error at this attribute",
            (true, false) => "something about this attribute",
            (false, _) => "this kind of error in this resource type",
        };
        let Fix { version, kind, attributes, refs, .. } = fix.clone();
        FixLead {
            version,
            kind,
            attributes,
            refs,
            url: fixes.url(fix),
            reason: format!("Fixed {what}; it may not be your bug."),
        }
    };
    found.into_iter().take(MOST_FIXES).map(lead).collect()
}

//! Which version to move to.

use std::collections::BTreeSet;

use serde::Serialize;
use utoipa::ToSchema;

use super::knowledge::KnownBug;
use crate::record::{BugId, Range, Verdict};
use crate::terraform::{Provider, Version};

/// The nearest version that clears the `affected` bugs which have a fix, and walks into none.
/// If there is no such version, it is the smallest upgrade that clears them.
#[derive(Debug, Serialize, ToSchema)]
pub struct Recommendation {
    pub root: Option<String>,
    pub provider: Provider,
    pub from: Version,
    pub clears: usize,
    #[serde(flatten)]
    pub target: Target,
    /// The smallest upgrade that clears as many, if it was passed over.
    pub smaller: Option<Target>,
}

#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct Target {
    pub to: Version,
    /// Known bugs that this version has and the present one is not known to.
    pub walks_into: Vec<BugId>,
    /// Those that were introduced or first seen on the way, and that it may still have.
    pub may_walk_into: Vec<BugId>,
    pub is_major: bool,
}

impl Recommendation {
    /// `bugs` are all that the configuration can meet, and `met` those that are to be cleared.
    pub(super) fn of(
        root: Option<&str>,
        provider: &Provider,
        current: &Version,
        bugs: &[&KnownBug],
        met: &[&KnownBug],
    ) -> Option<Self> {
        let has = |bug: &KnownBug, version: &Version| bug.history().verdict(version) == Verdict::Affected;
        let is_fixable = |bug: &&&KnownBug| {
            has(bug, current) && bug.history().fix_for(Some(current)).is_some_and(|fix| fix > current)
        };
        let fixable: Vec<_> = met.iter().filter(is_fixable).collect();
        if fixable.is_empty() {
            return None;
        }
        let fixes = bugs.iter().flat_map(|bug| &bug.affected).filter_map(Range::fixed);
        let candidates: BTreeSet<&Version> = fixes.filter(|fixed| *fixed > current).collect();
        let clears_all =
            |version: &&Version| fixable.iter().all(|bug| !bug.history().verdict(version).is_exposed());
        let mut targets = candidates.into_iter().filter(clears_all).map(|to| {
            let new = bugs.iter().filter(|bug| bug.history().is_walked_into(current, to));
            let ids = |is_certain| {
                new.clone().filter(|bug| has(bug, to) == is_certain).map(|bug| bug.id.clone()).collect()
            };
            Target {
                to: to.clone(),
                walks_into: ids(true),
                may_walk_into: ids(false),
                is_major: to.major() > current.major(),
            }
        });
        let is_clean = |target: &Target| target.walks_into.is_empty() && target.may_walk_into.is_empty();
        let smallest = targets.next()?;
        let clean = if is_clean(&smallest) { None } else { targets.find(is_clean) };
        let (target, smaller) = match clean {
            Some(clean) => (clean, Some(smallest)),
            None => (smallest, None),
        };
        let (root, provider, from) = (root.map(Into::into), provider.clone(), current.clone());
        Some(Self { root, provider, from, clears: fixable.len(), target, smaller })
    }
}

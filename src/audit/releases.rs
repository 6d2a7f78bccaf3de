//! What releases say about an upgrade, beside the bugs on record.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::catalog::ProviderFixes;
use crate::record::Fix;
use crate::terraform::Version;

const MOST_LISTED: usize = 100;
/// A regression is mostly mended within this many minor releases.
const SOON: u32 = 2;

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct ReleaseFix {
    pub version: Version,
    pub resource_types: Vec<String>,
    pub text: String,
    pub url: Option<String>,
    /// Whether it is said to end an error, a crash, a diff or a replacement.
    pub is_failure: bool,
    /// The release that had last changed the code which it mends, where git history tells.
    pub last_changed: Option<Version>,
}

#[derive(Debug, Default, Serialize, ToSchema)]
pub struct ReleaseFixes {
    pub total: usize,
    /// At most 100, those of failures first.
    pub fixes: Vec<ReleaseFix>,
}

impl ReleaseFix {
    pub(super) fn after(version: &Version, known: &ProviderFixes) -> Vec<Self> {
        let later = known.all().into_iter().filter(|fix| fix.version > *version);
        ProviderFixes::distinct(later).iter().map(|fix| Self::of(fix, known)).collect()
    }

    fn of(fix: &Fix, known: &ProviderFixes) -> Self {
        let mended = fix.commit.iter().flat_map(|commit| commit.attributes.iter().chain(&commit.functions));
        Self {
            version: fix.version.clone(),
            resource_types: fix.resource_types.clone(),
            text: fix.in_words(),
            url: known.url(fix),
            is_failure: fix.kind.is_some() || fix.symptom.is_some(),
            last_changed: mended.filter_map(|changed| changed.calm_since.clone()).max(),
        }
    }

    pub(super) fn is_between(&self, from: &Version, to: &Version) -> bool {
        *from < self.version && self.version <= *to
    }

    /// A guess: the range changed the code that it mends or, where that is not known, it follows the range closely.
    pub(super) fn may_mend(&self, from: &Version, to: &Version) -> bool {
        let ((major, minor), (fixed_major, fixed_minor)) = (to.line(), self.version.line());
        if self.version <= *to || to <= from {
            return false;
        }
        let is_soon = fixed_major == major && fixed_minor - minor <= SOON;
        match &self.last_changed {
            Some(changed) if from < changed && changed <= to => self.is_failure || is_soon,
            _ => {
                (fixed_major, fixed_minor) == (major, minor)
                    || (is_soon && self.is_failure && self.last_changed.is_none())
            }
        }
    }
}

impl<'a> FromIterator<&'a ReleaseFix> for ReleaseFixes {
    fn from_iter<I: IntoIterator<Item = &'a ReleaseFix>>(fixes: I) -> Self {
        let mut fixes = Vec::from_iter(fixes);
        fixes.sort_by_key(|fix| !fix.is_failure);
        Self { total: fixes.len(), fixes: fixes.into_iter().take(MOST_LISTED).cloned().collect() }
    }
}

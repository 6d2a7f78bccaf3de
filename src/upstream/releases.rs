//! What is known of a provider's releases: which there are, and which of them has a given change.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::model::Release;
use crate::changelog;
use crate::record::Fix;
use crate::terraform::Version;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Releases {
    /// Empty if they are not known.
    pub versions: BTreeSet<Version>,
    /// The releases that cite each issue or pull request; several are backports.
    pub citing: BTreeMap<u32, BTreeSet<Version>>,
    /// By the commits' abbreviated ids.
    #[serde(skip)]
    commits: BTreeMap<String, Version>,
}

/// The notes of the stable releases. Each is a changelog's section without its heading.
pub fn as_changelog(releases: &[Release]) -> String {
    let mut stable: Vec<_> =
        releases.iter().filter_map(|release| Some((release.stable_version()?, release))).collect();
    stable.sort_by(|(one, _), (other, _)| other.cmp(one));
    let section = |(version, release): (Version, &Release)| {
        let date = release.published_at.as_deref().unwrap_or_default();
        format!("## {version} ({date})\n{}\n", release.body.as_deref().unwrap_or_default())
    };
    stable.into_iter().map(section).collect()
}

impl Releases {
    pub fn add_published(&mut self, releases: &[Release]) {
        self.versions.extend(releases.iter().filter_map(Release::stable_version));
        self.add_citations(&as_changelog(releases));
    }

    pub fn add_citations(&mut self, changelog: &str) {
        for (number, versions) in changelog::citations(changelog) {
            self.citing.entry(number).or_default().extend(versions);
        }
    }

    pub fn add_fixes(&mut self, fixes: BTreeSet<Fix>) {
        for fix in fixes {
            for number in fix.refs {
                self.citing.entry(number).or_default().insert(fix.version.clone());
            }
            self.commits.extend(fix.commit.map(|commit| (commit.id.name, fix.version)));
        }
    }

    /// Makes up for a list of releases that is only its newest page.
    pub(super) fn add_cited_versions(&mut self) {
        if !self.versions.is_empty() {
            self.versions.extend(self.citing.values().flatten().cloned());
        }
    }

    pub fn with_commit(&self, id: &str) -> Option<&Version> {
        let (abbreviated, version) = self.commits.range(..=id.to_owned()).next_back()?;
        id.starts_with(abbreviated).then_some(version)
    }

    /// Whether a number in prose can be a version of the provider, and not of the system around it.
    pub(super) fn admit(&self, version: &Version) -> bool {
        let is_full = version.to_string().matches('.').count() >= 2;
        self.versions.contains(version)
            || (is_full && self.versions.last().is_none_or(|newest| version <= newest))
    }
}

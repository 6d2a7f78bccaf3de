//! The result of an audit or an upgrade check. This is JSON that programs read, so fields are only ever added.

use std::collections::BTreeSet;

use serde::Serialize;
use utoipa::ToSchema;

use super::{ProviderBugs, Recommendation, ReleaseFixes};
use crate::catalog::Coverage;
use crate::record::{BugId, Certainty, Verdict, Workaround};
use crate::terraform::configuration::{Place, Setting};
use crate::terraform::{Provider, Version};
use crate::text::counted;

#[derive(Debug, Default, Serialize, ToSchema)]
pub struct AuditReport {
    /// The report in one line.
    pub headline: String,
    /// Whether every root was read, and every provider is covered at its version.
    pub is_complete: bool,
    /// Whether it is about a change of versions.
    pub is_change: bool,
    #[serde(skip)]
    pub(super) changes_a_version: bool,
    pub checked: Vec<Checked>,
    /// `affected` first, then those nearest to the version. For a change, only the bugs that it walks into.
    pub findings: Vec<AuditFinding>,
    /// Where a change keeps every version, the bugs of those versions.
    pub present: Vec<AuditFinding>,
    /// Bugs below a block that no resource declares.
    pub not_reached: Vec<AuditFinding>,
    pub unconfirmed: Vec<Unconfirmed>,
    pub recommendations: Vec<Recommendation>,
    pub upgrades: Vec<UpgradeEffect>,
    /// The folders that were checked.
    pub roots: Vec<String>,
    /// How many of them have modules or files that were not read.
    pub partly_read_roots: usize,
    /// How many more keep the versions that they have in the base revision.
    pub unchanged_roots: usize,
    /// Providers of which no bug is on record, which is not the same as clean.
    pub not_covered: Vec<Provider>,
    /// Folders and modules that were not read, each with the reason.
    pub not_audited: Vec<String>,
    /// What the ignore file silences, each with its reason.
    pub ignored: Vec<String>,
    /// Files that could not be parsed, and ignores that have run out.
    pub problems: Vec<String>,
}

/// A provider that has bugs on record.
#[derive(Debug, Serialize, ToSchema)]
pub struct Checked {
    pub provider: Provider,
    pub versions: BTreeSet<Version>,
    /// The versions that a change starts from.
    pub from: BTreeSet<Version>,
    /// How many bugs are on record.
    pub bugs: usize,
    /// How many resources use it; `null` where every resource type was checked.
    pub resources: Option<usize>,
    pub coverage: Coverage,
    /// The newest version that the data can speak for, if that is known.
    pub reach: Option<Version>,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct AuditFinding {
    pub id: BugId,
    pub provider: Provider,
    pub version: Version,
    /// The version before the change.
    pub from: Option<Version>,
    pub verdict: Verdict,
    /// Where it was introduced or, if that is not known, first seen.
    pub first_seen: Option<Version>,
    pub fixed_in: Option<Version>,
    pub fix_certainty: Option<Certainty>,
    pub title: String,
    pub url: Option<String>,
    pub resource_types: Vec<String>,
    /// Where it strikes, if that is known.
    pub attributes: Vec<String>,
    /// Whether the configuration sets one of them.
    pub setting: Setting,
    pub workarounds: Vec<Workaround>,
    pub unreviewed: bool,
    pub root: Option<String>,
    pub locations: Vec<Location>,
    #[serde(skip)]
    pub(super) distance: u64,
}

#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct Location {
    pub file: String,
    pub line: usize,
    /// `type.name`, or the provider for a line of the lock file.
    pub resource: String,
}

/// Bugs of a version that the roots may or may not be exposed to. They never fail a run.
#[derive(Debug, Serialize, ToSchema)]
pub struct Unconfirmed {
    pub provider: Provider,
    pub version: Version,
    pub doubt: Doubt,
    pub roots: Vec<String>,
    pub bugs: Vec<AuditFinding>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, ToSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Doubt {
    UnreadModules,
    /// As of most crashes.
    UnknownResourceType,
    /// They strike as the provider is configured, with certain credentials or endpoints.
    ProviderSettings,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct UpgradeEffect {
    pub root: Option<String>,
    pub provider: Provider,
    pub from: Version,
    pub to: Version,
    pub is_major: bool,
    /// With their verdicts at the old version.
    pub fixes: Vec<AuditFinding>,
    /// These are among the report's findings.
    pub introduces: Vec<BugId>,
    /// What the releases of the range fix in the resource types in use.
    pub release_fixes: ReleaseFixes,
    /// What later releases fix that may have come in with the range. These are guesses.
    pub later_fixes: ReleaseFixes,
}

impl Checked {
    pub(super) fn new(known: &ProviderBugs) -> Self {
        Self {
            provider: known.provider.clone(),
            versions: BTreeSet::new(),
            from: BTreeSet::new(),
            bugs: known.bugs.len(),
            resources: None,
            coverage: known.coverage.clone(),
            reach: known.reach.clone(),
        }
    }

    pub fn versions_past_the_data(&self) -> Vec<&Version> {
        self.versions
            .iter()
            .filter(|version| self.reach.as_ref().is_some_and(|reach| reach < version))
            .collect()
    }
}

impl Location {
    pub(super) fn new(place: &Place, resource: String) -> Self {
        Self { file: place.file.to_string(), line: place.line, resource }
    }
}

impl AuditFinding {
    pub fn is_certain(&self) -> bool {
        self.verdict == Verdict::Affected
    }

    pub(super) fn sort(findings: &mut [Self]) {
        findings.sort_by_key(|it| (!it.is_certain()).then_some((it.from.is_none(), it.distance)));
    }

    /// `fixed in 1.2.0 (inferred)`.
    pub fn outlook(&self) -> String {
        let inferred = if self.fix_certainty == Some(Certainty::Inferred) { " (inferred)" } else { "" };
        self.fixed_in
            .as_ref()
            .map_or_else(|| "no fix on record".into(), |fixed| format!("fixed in {fixed}{inferred}"))
    }
}

impl AuditReport {
    pub(super) fn finished(mut self) -> Self {
        for findings in [&mut self.findings, &mut self.present, &mut self.not_reached] {
            AuditFinding::sort(findings);
        }
        self.not_covered = Vec::from_iter(BTreeSet::from_iter(self.not_covered));
        self.ignored = Vec::from_iter(BTreeSet::from_iter(self.ignored));
        self.problems = Vec::from_iter(BTreeSet::from_iter(self.problems));
        let is_past_the_data =
            self.checked.iter().any(|checked| !checked.versions_past_the_data().is_empty());
        // What the ignore file excuses is no gap.
        let is_excused = !self.ignored.is_empty();
        self.is_complete &=
            (self.has_checked_something() || is_excused) && self.not_covered.is_empty() && !is_past_the_data;
        self.headline = self.in_one_line();
        self
    }

    pub fn affected(&self) -> &[AuditFinding] {
        &self.findings[..self.findings.partition_point(AuditFinding::is_certain)]
    }

    pub fn possibly_affected(&self) -> &[AuditFinding] {
        &self.findings[self.affected().len()..]
    }

    /// In a report that has gaps, a provider counts only if some resource is known to use it.
    fn has_checked_something(&self) -> bool {
        let counts = |checked: &Checked| self.is_complete || checked.resources != Some(0);
        self.unchanged_roots > 0 || self.checked.iter().any(counts)
    }

    fn in_one_line(&self) -> String {
        let bugs = |findings: &mut dyn Iterator<Item = &AuditFinding>| {
            let count = findings.map(|finding| &finding.id).collect::<BTreeSet<_>>().len();
            (count > 0).then(|| counted(count, "known bug"))
        };
        let certain = bugs(&mut self.affected().iter());
        let possible = bugs(&mut self.possibly_affected().iter().filter(|finding| finding.from.is_some()));
        let present = bugs(&mut self.present.iter().filter(|finding| finding.is_certain()));
        let news = match (certain, possible, present) {
            (Some(certain), ..) if self.is_change => format!("This change walks into {certain}."),
            (Some(certain), ..) => format!("Affected by {certain}."),
            (None, Some(possible), _) => format!("This change may walk into {possible}."),
            (None, None, Some(present)) if self.is_complete && !self.changes_a_version => {
                format!("No version changes. Already affected by {present}.")
            }
            (None, None, Some(present)) => format!("Already affected by {present}."),
            _ if self.checked.is_empty() && self.roots.is_empty() && !self.not_covered.is_empty() => {
                return "This provider is not covered, so nothing can be said.".into();
            }
            _ if !self.has_checked_something() => return "Nothing was checked.".into(),
            _ if !self.is_complete => {
                return "Not everything could be checked, so this is no all-clear.".into();
            }
            _ if self.is_change && !self.changes_a_version => "No version changes.".into(),
            _ if self.is_change => "This change is not known to walk into any bug.".into(),
            _ => "No bug is known to affect the versions and resources checked.".into(),
        };
        if self.is_complete { news } else { format!("{news} Not everything could be checked.") }
    }
}

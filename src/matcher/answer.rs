//! The answer to a paste. This is the JSON of the API and the CLI, so fields are only ever added.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{ChangeAnswer, Upstream, UpstreamStatus};
use crate::advice::{Advice, Difference, Outlook, Report};
use crate::diagnostic::Kind;
use crate::record::{BugId, Certainty, Note, Range, State, Verdict, Workaround};
use crate::signature::Confidence;
use crate::terraform::{Provider, Version, head};

const LONGEST_NAME: usize = 100;

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Answer {
    /// Whether the whole run may be made again; `null` without an error.
    pub rerun: Option<Outlook>,
    /// One for each distinct error, in the order of the paste.
    pub diagnostics: Vec<DiagnosticAnswer>,
    /// A plan's updates and replacements, the replacements first. Empty if the paste has an error.
    #[serde(default)]
    pub changes: Vec<ChangeAnswer>,
    /// How many distinct errors past the first 100 are left out.
    pub omitted: usize,
    pub warnings: Vec<String>,
    /// The providers that a bare version may be meant for, if that can't be told.
    #[serde(default)]
    pub version_choices: Vec<Provider>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct DiagnosticAnswer {
    pub kind: Kind,
    /// `namespace/type`, or the type alone if the namespace is not known.
    pub provider: Option<Provider>,
    /// Whether the error does not name the provider itself.
    pub provider_inferred: bool,
    pub resource_type: Option<String>,
    /// The attribute path, with indexes and the user's own map keys as `[*]`.
    pub path: Option<String>,
    pub fingerprint: String,
    pub provider_version: Option<Version>,
    /// How many errors were folded into this one.
    pub count: usize,
    /// The first 200 of their resources.
    pub addresses: Vec<String>,
    /// In a log of several Terragrunt units or jobs, those that printed it.
    #[serde(default)]
    pub units: Vec<String>,
    /// A message or a panic in the user's own words, where `sample` has them masked.
    pub message: Option<String>,
    /// Where in the configuration, as in `main.tf line 12`.
    pub source: Option<String>,
    /// A legacy-SDK warning, which does not fail a run.
    pub tolerated: bool,
    pub status: Status,
    /// The answer in one line.
    pub headline: String,
    /// The error, scrubbed.
    pub sample: String,
    pub values: Option<Difference>,
    /// Best first. Those with the confidence `related` are only leads.
    pub matches: Vec<Match>,
    /// Later releases that fixed something nearby. These are leads.
    pub fixes: Vec<FixLead>,
    pub fix_coverage: Option<FixCoverage>,
    #[serde(default)]
    pub upstream: Upstream,
    pub advice: Advice,
    /// Legacy-SDK warnings from the same log.
    pub possible_causes: Vec<Cause>,
    /// Present when no known bug explains the error.
    pub report: Option<Report>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    /// There is an `exact` or `likely` match.
    Known,
    /// The provider is at fault, but the bug is not on record.
    Unknown,
    /// The provider's own message, which may or may not come from a bug.
    Unclear,
    NotAProviderBug,
    Tolerated,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Match {
    pub id: BugId,
    pub title: String,
    pub provider: Provider,
    pub url: Option<String>,
    pub confidence: Confidence,
    pub reasons: Vec<String>,
    pub verdict: Verdict,
    /// The version that the verdict is about.
    pub provider_version: Option<Version>,
    pub verdict_text: String,
    pub affected: Vec<Span>,
    pub seen_in: Vec<Version>,
    /// Of the upstream report, when it was read.
    #[serde(default)]
    pub state: State,
    /// The fix of the user's range, or else the newest.
    pub fixed_in: Option<Version>,
    pub fix_certainty: Option<Certainty>,
    pub upgrade: Option<Upgrade>,
    pub summary: Option<String>,
    pub aftermath: Option<String>,
    pub workarounds: Vec<Workaround>,
    pub notes: Vec<Note>,
    /// Made by an importer, and not yet approved by a person.
    pub unreviewed: bool,
}

/// A range of affected versions, with `null` for an end that is not known.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Span {
    pub introduced: Option<Version>,
    pub fixed: Option<Version>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Upgrade {
    /// The smallest version with the fix on the user's release line.
    pub at_least: Option<Version>,
    /// The first version with the bug.
    pub or_below: Option<Version>,
    /// A `required_providers` block.
    pub snippet: String,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct FixLead {
    pub version: Version,
    #[serde(default)]
    pub strength: Strength,
    pub kind: Option<Kind>,
    pub attributes: Vec<String>,
    pub refs: Vec<u32>,
    /// Abbreviated. A fix from a changelog has none.
    pub commit: Option<String>,
    pub url: Option<String>,
    pub reason: String,
    /// For a strong lead, a `required_providers` block that asks for its release.
    pub snippet: Option<String>,
}

/// Even a strong lead is a guess, and never a match. Without the user's version, none is strong.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Strength {
    Strong,
    #[default]
    Weak,
}

/// Which releases were searched for fixes. Of the others, silence says nothing.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct FixCoverage {
    pub up_to: Option<Version>,
    #[schema(value_type = Option<String>, format = Date)]
    pub released: Option<jiff::civil::Date>,
    /// The first and last of a run of releases that are not on record.
    #[schema(value_type = Option<Vec<String>>)]
    pub missing: Option<[Version; 2]>,
    pub text: String,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Cause {
    pub title: String,
    pub addresses: Vec<String>,
    pub sample: String,
}

impl Answer {
    /// Of errors and of changes.
    pub fn confident_matches(&self) -> impl Iterator<Item = &Match> {
        let of_errors = self.diagnostics.iter().flat_map(DiagnosticAnswer::confident);
        of_errors.chain(self.changes.iter().flat_map(ChangeAnswer::confident))
    }

    pub fn upstreams_mut(&mut self) -> impl Iterator<Item = &mut Upstream> {
        let of_errors = self.diagnostics.iter_mut().map(|diagnostic| &mut diagnostic.upstream);
        of_errors.chain(self.changes.iter_mut().map(|change| &mut change.upstream))
    }

    pub fn has_matched_replacement(&self) -> bool {
        self.changes.iter().any(|change| change.is_replacement() && change.confident().next().is_some())
    }

    pub fn shown_changes(&self) -> Vec<&ChangeAnswer> {
        self.changes.iter().filter(|change| change.is_shown()).collect()
    }

    pub fn quiet_changes(&self) -> Vec<&ChangeAnswer> {
        self.changes.iter().filter(|change| !change.is_shown()).collect()
    }

    pub fn can_look_up_quiet_changes(&self) -> bool {
        self.quiet_changes().iter().any(|quiet| quiet.upstream.askable().is_some())
    }

    /// A count of the changes that get no more than that.
    pub fn quiet_summary(&self) -> Option<String> {
        let quiet = self.quiet_changes();
        let count = |is_replacement| {
            quiet.iter().filter(|it| it.is_replacement() == is_replacement).map(|it| it.count).sum()
        };
        let other = if quiet.len() < self.changes.len() { "other " } else { "" };
        let counted = |(count, noun): (usize, &str)| {
            (count > 0).then(|| format!("{count} {other}{noun}{}", if count == 1 { "" } else { "s" }))
        };
        let counts: Vec<String> = [(count(true), "replacement"), (count(false), "update")]
            .into_iter()
            .filter_map(counted)
            .collect();
        (!counts.is_empty()).then(|| format!("{}: no sign of a provider bug.", counts.join(" and ")))
    }

    /// Whether a known bug explains an error. A tolerated warning is no error.
    pub fn has_confident_match(&self) -> bool {
        self.diagnostics.iter().any(|diagnostic| diagnostic.status == Status::Known)
    }
}

impl Status {
    pub fn id(self) -> &'static str {
        match self {
            Self::Known => "known",
            Self::Unknown => "unknown",
            Self::Unclear => "unclear",
            Self::NotAProviderBug => "not-a-provider-bug",
            Self::Tolerated => "tolerated",
        }
    }
}

impl DiagnosticAnswer {
    /// The same error in the tracker says more than a lead does, and less than a known bug.
    pub fn add_upstream(&mut self, upstream: Upstream) {
        if let Some(hit) = upstream.confident().next().filter(|_| self.status != Status::Known) {
            let which =
                if hit.confidence == Confidence::Exact { "this error" } else { "what is likely this error" };
            self.headline = format!(
                "No known bug matches, but the provider's tracker has {which}. Unreviewed: {}",
                hit.verdict_text
            );
        }
        self.upstream = upstream;
    }

    pub fn confident(&self) -> impl Iterator<Item = &Match> {
        self.matches.iter().filter(|found| found.is_confident())
    }

    pub fn leads(&self) -> impl Iterator<Item = &Match> {
        self.matches.iter().filter(|found| !found.is_confident())
    }

    pub fn has_leads(&self) -> bool {
        self.leads().next().is_some() || !self.fix_leads().is_empty()
    }

    /// Whether no match says which release to move to.
    pub fn lacks_a_fix(&self) -> bool {
        let has_fix = |bug: &Match| bug.fixed_in.is_some() && bug.verdict <= Verdict::Unknown;
        !matches!(self.status, Status::NotAProviderBug | Status::Tolerated)
            && !self.confident().next().is_some_and(has_fix)
    }

    /// The strong lead, unless a match has a fix to offer, or was seen to fail even after the lead.
    pub fn possible_fix(&self) -> Option<&FixLead> {
        let seen_last = self.confident().next().and_then(|bug| bug.seen_in.iter().max());
        let strong = self.fixes.first().filter(|fix| fix.strength == Strength::Strong);
        strong.filter(|fix| self.lacks_a_fix() && seen_last < Some(&fix.version))
    }

    /// Whether the user's version might make a lead strong.
    pub fn needs_version_for_leads(&self) -> bool {
        self.provider_version.is_none() && !self.fixes.is_empty() && self.lacks_a_fix()
    }

    /// Whether it suggests anything that would take another apply.
    pub fn has_remedy(&self) -> bool {
        self.status == Status::Known
            || self.upstream.status == UpstreamStatus::Found
            || self.possible_fix().is_some()
            || self.advice.general_workaround.is_some()
    }

    /// Under an exact match or a possible fix, other leads are only a distraction.
    pub fn is_explained(&self) -> bool {
        let explains =
            |found: &Match| found.confidence == Confidence::Exact && found.verdict <= Verdict::Unknown;
        self.matches.first().is_some_and(explains)
            || self.upstream.status == UpstreamStatus::Found
            || self.possible_fix().is_some()
    }

    /// The fixes other than the possible one and a match's own, which would be no news.
    pub fn fix_leads(&self) -> Vec<&FixLead> {
        let others = self.fixes.iter().skip(usize::from(self.possible_fix().is_some()));
        others.filter(|fix| self.confident().all(|bug| bug.fixed_in.as_ref() != Some(&fix.version))).collect()
    }

    /// What tells it from the other errors of a paste, in a few words.
    pub fn name(&self) -> String {
        let message = self.message.as_deref().and_then(|message| message.lines().next());
        let what = message.map_or(self.kind.label(), |line| head(line, LONGEST_NAME));
        match self.place().or_else(|| self.source.clone()) {
            Some(place) => format!("{place}: {what}"),
            None => what.into(),
        }
    }

    /// `aws_vpc.tags_all`, as far as it is known.
    pub fn place(&self) -> Option<String> {
        let parts: Vec<&str> =
            [&self.resource_type, &self.path].into_iter().flatten().map(String::as_str).collect();
        (!parts.is_empty()).then(|| parts.join(".").replace(".[", "["))
    }
}

impl Match {
    pub fn is_confident(&self) -> bool {
        self.confidence != Confidence::Related
    }

    pub fn ranges(&self) -> Vec<Range> {
        self.affected
            .iter()
            .filter_map(|span| Range::new(span.introduced.clone(), span.fixed.clone()).ok())
            .collect()
    }
}

impl From<&Range> for Span {
    fn from(range: &Range) -> Self {
        Self { introduced: range.introduced().cloned(), fixed: range.fixed().cloned() }
    }
}

//! The main job: from a paste to an [`Answer`]. Pages, the API and the CLI all call [`answer`].

mod answer;
mod candidates;
mod leads;
mod wording;

pub use answer::{Answer, DiagnosticAnswer, FixLead, Match, Status};
use candidates::Candidate;
pub use wording::warnings;

use self::answer::{Cause, Span};
use crate::advice::{Advice, Difference, Report};
use crate::catalog::Snapshot;
use crate::diagnostic::Blame;
use crate::record::{Attribution, Verdict};
use crate::signature::{Confidence, Finding, Kinship, Reading, scrub};
use crate::terraform::{LockFile, Provider, Version};

/// What the user said about versions, apart from the paste.
#[derive(Debug, Default)]
pub struct Given {
    pub provider_version: Option<Version>,
    pub lock_file: Option<LockFile>,
}

impl Given {
    /// The versions in the lock file, then those in the paste.
    pub fn stated_versions<'a>(
        &'a self,
        reading: &'a Reading,
    ) -> impl Iterator<Item = (&'a Provider, &'a Version)> {
        let locked = self.lock_file.iter().flat_map(|lock| &lock.providers);
        locked.map(|locked| (&locked.provider, &locked.version)).chain(&reading.hints.versions)
    }
}

const MOST_MATCHES: usize = 10;
const MOST_LEADS: usize = 5;
const MOST_CAUSES: usize = 5;

pub fn answer(snapshot: &Snapshot, reading: &Reading, given: &Given) -> Answer {
    let matcher = Matcher { snapshot, reading, given };
    Answer {
        diagnostics: reading.findings.iter().map(|finding| matcher.diagnostic(finding)).collect(),
        omitted: reading.omitted,
        warnings: wording::warnings(reading),
    }
}

struct Matcher<'a> {
    snapshot: &'a Snapshot,
    reading: &'a Reading,
    given: &'a Given,
}

impl Matcher<'_> {
    fn diagnostic(&self, finding: &Finding) -> DiagnosticAnswer {
        let signature = &finding.signature;
        let attribution = self.attribute(finding);
        let matches = self.matches(finding, attribution.as_ref());
        let best = matches.first().filter(|best| best.is_confident());
        // A provider that was only inferred gives way to that of the bug which matched.
        let provider = match (&attribution, best) {
            (Some(Attribution { provider, inferred: false }), _) if provider.namespace().is_some() => {
                Some(provider)
            }
            (_, Some(best))
                if attribution
                    .as_ref()
                    .is_none_or(|it| it.inferred || it.provider.agrees_with(&best.provider)) =>
            {
                Some(&best.provider)
            }
            _ => attribution.as_ref().map(|attribution| &attribution.provider),
        };
        let version = self.given.provider_version.as_ref().or_else(|| self.stated_version(provider?));
        let status = match signature.blame() {
            _ if finding.diagnostic.is_tolerated() => Status::Tolerated,
            _ if best.is_some() => Status::Known,
            _ if finding.is_provider_bug() => Status::Unknown,
            Some(Blame::Unclear) => Status::Unclear,
            _ => Status::NotAProviderBug,
        };
        let is_unexplained =
            status == Status::Unknown || best.is_some_and(|best| best.verdict > Verdict::Unknown);
        let repository = provider.and_then(|provider| self.snapshot.directory.repository(provider));
        let fixes = provider
            .filter(|_| status != Status::NotAProviderBug)
            .and_then(|provider| self.snapshot.fixes_of(provider));
        DiagnosticAnswer {
            kind: signature.kind,
            provider: provider.cloned(),
            provider_inferred: signature.provider.is_none() && provider.is_some(),
            resource_type: signature.resource_type().map(Into::into),
            path: (!signature.path().is_empty()).then(|| signature.path().to_string()),
            fingerprint: finding.fingerprint.to_string(),
            provider_version: version.cloned(),
            count: finding.count,
            addresses: finding.addresses.clone(),
            tolerated: status == Status::Tolerated,
            status,
            headline: wording::headline(status, finding, best),
            sample: scrub(&finding.diagnostic),
            values: Difference::in_error(&finding.diagnostic)
                .filter(|_| !self.reading.hints.holds_credential),
            advice: Advice::on(finding, &self.reading.hints),
            possible_causes: self.causes(finding),
            report: (is_unexplained || status == Status::Unclear)
                .then(|| Report::draft(finding, provider, version, repository)),
            fixes: fixes
                .map(|fixes| leads::fixes(fixes, signature, version, &self.snapshot.directory))
                .unwrap_or_default(),
            matches,
        }
    }

    /// A lock file or the paste may say which provider of a shared name is in use.
    fn attribute(&self, finding: &Finding) -> Option<Attribution> {
        let attribution = self.snapshot.directory.attribute(&finding.signature)?;
        let mut stated = self.stated().filter(|(provider, _)| {
            provider.namespace().is_some() && provider.agrees_with(&attribution.provider)
        });
        let named = attribution.provider.namespace().is_none().then(|| stated.next()).flatten();
        Some(named.map_or(attribution.clone(), |(provider, _)| Attribution { provider, ..attribution }))
    }

    fn stated(&self) -> impl Iterator<Item = (Provider, &Version)> {
        let stated = self.given.stated_versions(self.reading);
        stated.map(|(provider, version)| (self.snapshot.directory.canonical(provider), version))
    }

    fn stated_version(&self, provider: &Provider) -> Option<&Version> {
        self.stated().find(|(stated, _)| stated.agrees_with(provider)).map(|(_, version)| version)
    }

    fn matches(&self, finding: &Finding, attribution: Option<&Attribution>) -> Vec<Match> {
        let found = candidates::find(self.snapshot, finding, attribution);
        let mut judged: Vec<_> =
            found.into_iter().map(|candidate| (self.judge(&candidate), candidate)).collect();
        judged.sort_by(|((_, ours), a), ((_, theirs), b)| {
            // One fingerprint can belong to several bugs; the user's version orders them.
            let rank = |it: &Candidate<'_>, verdict: Verdict| {
                (it.comparison.confidence, it.is_confident().then_some(verdict))
            };
            let by_score = || b.comparison.score.total_cmp(&a.comparison.score);
            let tie = |it: &Candidate<'_>| (it.entry.bug.unreviewed, std::cmp::Reverse(it.entry.bug.opened));
            rank(a, *ours)
                .cmp(&rank(b, *theirs))
                .then_with(by_score)
                .then_with(|| (tie(a), &a.entry.bug.id).cmp(&(tie(b), &b.entry.bug.id)))
        });
        let confident = judged.iter().take_while(|(_, candidate)| candidate.is_confident()).count();
        let (matches, leads) = judged.split_at(confident);
        let shown = matches.iter().take(MOST_MATCHES).chain(leads.iter().take(MOST_LEADS));
        shown
            .map(|((version, verdict), candidate)| describe(finding, candidate, *version, *verdict))
            .collect()
    }

    fn judge(&self, candidate: &Candidate<'_>) -> (Option<&Version>, Verdict) {
        let bug = &candidate.entry.bug;
        let version = match candidate.kinship {
            Kinship::Twin | Kinship::Fork | Kinship::Unrelated => None,
            _ => self
                .given
                .provider_version
                .as_ref()
                .filter(|_| candidate.is_confident())
                .or_else(|| self.stated_version(&bug.provider)),
        };
        (version, version.map_or(Verdict::Unknown, |version| bug.history().verdict(version)))
    }

    /// Legacy-SDK warnings, those about the same resource type first.
    fn causes(&self, finding: &Finding) -> Vec<Cause> {
        let mut warnings: Vec<_> =
            self.reading.warnings.iter().filter(|_| finding.is_provider_bug()).collect();
        warnings
            .sort_by_key(|warning| warning.signature.resource_type() != finding.signature.resource_type());
        let cause = |warning: &Finding| Cause {
            title: warning.signature.title(),
            addresses: warning.addresses.clone(),
            sample: scrub(&warning.diagnostic),
        };
        warnings.into_iter().take(MOST_CAUSES).map(cause).collect()
    }
}

fn describe(
    finding: &Finding,
    candidate: &Candidate<'_>,
    version: Option<&Version>,
    verdict: Verdict,
) -> Match {
    let bug = &candidate.entry.bug;
    let fixed_in = bug.history().fix_for(version);
    Match {
        id: bug.id.clone(),
        title: bug.title.clone(),
        provider: bug.provider.clone(),
        url: bug.url.clone(),
        confidence: candidate.comparison.confidence,
        reasons: wording::reasons(&finding.signature, candidate),
        verdict,
        provider_version: version.cloned(),
        verdict_text: wording::verdict(bug, version, verdict, candidate.kinship),
        affected: bug.affected.iter().map(Span::from).collect(),
        seen_in: bug.seen_in.clone(),
        fixed_in: fixed_in.cloned(),
        fix_certainty: bug.fix.as_ref().map(|fix| fix.certainty),
        upgrade: (candidate.comparison.confidence != Confidence::Related
            && candidate.kinship != Kinship::Twin)
            .then(|| wording::upgrade(bug, version, verdict))
            .flatten(),
        summary: bug.summary.clone(),
        aftermath: bug.aftermath.clone(),
        workarounds: bug.workarounds.clone(),
        notes: bug.notes.clone(),
        unreviewed: bug.unreviewed,
    }
}

//! The main job: from a paste to an [`Answer`]. Pages, the API and the CLI all call [`answer`].

mod answer;
mod candidates;
mod judged;
mod leads;
mod wording;

pub use answer::{Answer, DiagnosticAnswer, FixLead, Match, Status};
use candidates::Candidate;
pub use wording::warnings;

use self::answer::Cause;
use self::judged::Judged;
use crate::advice::{Advice, Difference, Report};
use crate::catalog::{Knowledge, Result};
use crate::diagnostic::Blame;
use crate::record::{Attribution, Verdict};
use crate::signature::{Finding, Kinship, Reading, scrub};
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

pub fn answer(knowledge: &dyn Knowledge, reading: &Reading, given: &Given) -> Result<Answer> {
    let matcher = Matcher { knowledge, reading, given };
    Ok(Answer {
        diagnostics: reading
            .findings
            .iter()
            .map(|finding| matcher.diagnostic(finding))
            .collect::<Result<_>>()?,
        omitted: reading.omitted,
        warnings: wording::warnings(reading),
    })
}

struct Matcher<'a> {
    knowledge: &'a dyn Knowledge,
    reading: &'a Reading,
    given: &'a Given,
}

impl Matcher<'_> {
    fn diagnostic(&self, finding: &Finding) -> Result<DiagnosticAnswer> {
        let signature = &finding.signature;
        let attribution = self.attribute(finding);
        let matches = self.matches(finding, attribution.as_ref())?;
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
        let repository = provider.and_then(|provider| self.knowledge.directory().repository(provider));
        let fixes = match provider.filter(|_| status != Status::NotAProviderBug) {
            Some(provider) => leads::fixes(&self.knowledge.fixes_of(provider)?, signature, version),
            None => Vec::new(),
        };
        Ok(DiagnosticAnswer {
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
            fixes,
            matches,
        })
    }

    /// A lock file or the paste may say which provider of a shared name is in use.
    fn attribute(&self, finding: &Finding) -> Option<Attribution> {
        let attribution = self.knowledge.directory().attribute(&finding.signature)?;
        let mut stated = self.stated().filter(|(provider, _)| {
            provider.namespace().is_some() && provider.agrees_with(&attribution.provider)
        });
        let named = attribution.provider.namespace().is_none().then(|| stated.next()).flatten();
        Some(named.map_or(attribution.clone(), |(provider, _)| Attribution { provider, ..attribution }))
    }

    fn stated(&self) -> impl Iterator<Item = (Provider, &Version)> {
        let stated = self.given.stated_versions(self.reading);
        stated.map(|(provider, version)| (self.knowledge.directory().canonical(provider), version))
    }

    fn stated_version(&self, provider: &Provider) -> Option<&Version> {
        self.stated().find(|(stated, _)| stated.agrees_with(provider)).map(|(_, version)| version)
    }

    fn matches(&self, finding: &Finding, attribution: Option<&Attribution>) -> Result<Vec<Match>> {
        let found = candidates::find(self.knowledge, finding, attribution)?;
        let mut judged: Vec<_> = found.iter().map(|candidate| self.judge(candidate)).collect();
        judged.sort_by(Judged::order);
        let (matches, leads) = judged.split_at(judged.partition_point(|it| it.candidate.is_confident()));
        let shown = matches.iter().take(MOST_MATCHES).chain(leads.iter().take(MOST_LEADS));
        Ok(shown.map(|judged| judged.describe(finding)).collect())
    }

    fn judge<'a>(&'a self, candidate: &'a Candidate) -> Judged<'a> {
        let bug = &candidate.entry.bug;
        let given = self.given.provider_version.as_ref().filter(|_| candidate.is_confident());
        let version = match candidate.kinship {
            Kinship::Twin | Kinship::Fork | Kinship::Unrelated => None,
            _ => given.or_else(|| self.stated_version(&bug.provider)),
        };
        Judged {
            candidate,
            version,
            verdict: version.map_or(Verdict::Unknown, |version| bug.history().verdict(version)),
        }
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

//! The main job: from a paste to an [`Answer`]. Pages, the API and the CLI all call [`answer`].

mod answer;
mod candidates;
mod change_answer;
mod changes;
mod given;
mod judged;
mod leads;
mod upstream;
mod versions;
mod wording;

use std::cell::OnceCell;

pub use answer::{Answer, DiagnosticAnswer, FixLead, Match, Status};
pub use change_answer::ChangeAnswer;
pub use given::{Given, GivenVersion, InvalidVersions};
pub use upstream::{Upstream, UpstreamHit, UpstreamStatus};
pub use wording::warnings;

use self::answer::Cause;
use self::candidates::Candidate;
use self::changes::ChangeCase;
use self::judged::Judged;
use self::versions::Versions;
use crate::advice::{Advice, Difference, Outlook, Report};
use crate::catalog::{Knowledge, Result};
use crate::diagnostic::Blame;
use crate::record::{Attribution, Verdict};
use crate::signature::{Finding, Kinship, Reading, Signature, scrub};
use crate::terraform::{Provider, head};

const MOST_MATCHES: usize = 10;
const MOST_LEADS: usize = 5;
const MOST_CAUSES: usize = 5;
/// A cause is repeated under every error, so it is kept short.
const LONGEST_CAUSE: usize = 1500;
const ADDRESSES_OF_A_CAUSE: usize = 10;

pub fn answer(knowledge: &dyn Knowledge, reading: &Reading, given: &Given) -> Result<Answer> {
    let versions = Versions::new(given, &reading.hints, knowledge.directory());
    let mut matcher = Matcher {
        knowledge,
        reading,
        given,
        versions,
        rerun: Outlook::after(reading),
        causes: vec![OnceCell::new(); reading.warnings.len()],
    };
    let cases =
        reading.findings.iter().map(|finding| matcher.look_up(finding)).collect::<Result<Vec<_>>>()?;
    let changed =
        reading.changes.iter().map(|change| matcher.look_up_change(change)).collect::<Result<Vec<_>>>()?;
    let version_choices = if changed.is_empty() {
        matcher.assign_bare_version(&cases)
    } else {
        matcher.assign_bare_version_in_plan(&changed)
    };
    let changes = changed.iter().map(|case| matcher.describe_change(case)).collect::<Result<_>>()?;
    let diagnostics = cases.iter().map(|case| matcher.describe(case)).collect::<Result<_>>()?;

    let mut warnings = wording::warnings(reading);
    warnings
        .extend(given.bare.as_ref().and_then(|version| wording::whose_version(version, &version_choices)));
    for case in cases.iter().filter(|case| !case.finding.signature.is_ordinary()) {
        let Some(provider) = &case.provider else { continue };
        let doubts = [
            matcher.versions.disagreement(provider, case.finding.unit()),
            matcher.versions.misdirection(provider),
        ];
        let new: Vec<String> =
            doubts.into_iter().flatten().filter(|doubt| !warnings.contains(doubt)).collect();
        warnings.extend(new);
    }
    Ok(Answer {
        rerun: matcher.rerun,
        diagnostics,
        changes,
        omitted: reading.omitted,
        warnings,
        version_choices,
    })
}

struct Matcher<'a> {
    knowledge: &'a dyn Knowledge,
    reading: &'a Reading,
    given: &'a Given,
    versions: Versions<'a>,
    rerun: Option<Outlook>,
    /// One for each of the reading's warnings.
    causes: Vec<OnceCell<Cause>>,
}

/// One error, with what is on record for it.
struct Case<'a> {
    finding: &'a Finding,
    candidates: Vec<Candidate>,
    provider: Option<Provider>,
    /// The provider of its best match, unless that only resembles the user's.
    matched: Option<Provider>,
}

impl<'a> Matcher<'a> {
    fn look_up(&self, finding: &'a Finding) -> Result<Case<'a>> {
        let attribution = self.attribute(&finding.signature, finding.unit());
        let candidates = candidates::find(self.knowledge, finding, attribution.as_ref())?;
        let confident = candidates.iter().filter(|candidate| candidate.is_confident());
        let best = confident
            .map(|candidate| self.judge(candidate, finding))
            .min_by(Judged::order)
            .map(|best| best.candidate);
        let of_bug = best.map(|best| &best.entry.bug.provider);
        // A provider that was only inferred gives way to that of the bug which matched.
        let provider = match (attribution, of_bug) {
            (Some(ours), Some(theirs)) if ours.inferred || ours.provider.agrees_with(theirs) => {
                Some(theirs.clone())
            }
            (Some(ours), _) => Some(ours.provider),
            (None, theirs) => theirs.cloned(),
        };
        let matched = match best.map(|best| best.kinship) {
            Some(Kinship::Twin | Kinship::Namesake) => provider.clone(),
            _ => of_bug.cloned(),
        };
        Ok(Case { finding, candidates, provider, matched })
    }

    /// A lock file or the paste may say which provider of a shared name is in use.
    fn attribute(&self, signature: &Signature, unit: &str) -> Option<Attribution> {
        let mut attribution = self.knowledge.directory().attribute(signature)?;
        if attribution.provider.namespace().is_none()
            && let Some(in_use) = self.versions.namesake_in_use(&attribution.provider, unit)
        {
            attribution.provider = in_use;
        }
        Some(attribution)
    }

    /// It is meant for a provider with a match or, failing that, for the one most likely to be at fault.
    fn assign_bare_version(&mut self, cases: &[Case<'_>]) -> Vec<Provider> {
        let claims: [for<'c> fn(&'c Case<'_>) -> Option<&'c Provider>; 3] = [
            |case| case.matched.as_ref(),
            |case| case.provider.as_ref().filter(|_| case.finding.is_provider_bug()),
            |case| case.provider.as_ref(),
        ];
        for claim in claims {
            let claimants = cases.iter().filter_map(|case| Some((claim(case)?, case.finding.unit())));
            let claimants: Vec<_> =
                claimants.filter(|(provider, _)| !self.versions.is_requested(provider)).collect();
            if !claimants.is_empty() {
                return self.versions.assign(&claimants);
            }
        }
        Vec::new()
    }

    fn assign_bare_version_in_plan(&mut self, cases: &[ChangeCase<'_>]) -> Vec<Provider> {
        let has_match = cases.iter().any(ChangeCase::is_matched);
        let claimants = cases.iter().filter(|case| case.is_matched() || !has_match);
        let claimants = claimants.filter_map(|case| Some((case.provider.as_ref()?, &*case.finding.units[0])));
        let claimants: Vec<_> =
            claimants.filter(|(provider, _)| !self.versions.is_requested(provider)).collect();
        self.versions.assign(&claimants)
    }

    fn describe(&self, case: &Case<'_>) -> Result<DiagnosticAnswer> {
        let (finding, provider) = (case.finding, case.provider.as_ref());
        let (signature, as_printed) = (&finding.signature, &finding.diagnostic.as_printed);
        let matches = self.matches(case);
        let best = matches.first().filter(|best| best.is_confident());
        let version = match provider {
            Some(provider) => self.versions.of(provider, finding.unit()),
            None => self.versions.unassigned.filter(|_| self.reading.findings.len() == 1),
        };
        let status = match signature.blame() {
            _ if finding.diagnostic.is_tolerated() => Status::Tolerated,
            _ if best.is_some() => Status::Known,
            _ if finding.is_provider_bug() => Status::Unknown,
            Some(Blame::Unclear) => Status::Unclear,
            _ => Status::NotAProviderBug,
        };
        let is_unexplained = matches!(status, Status::Unknown | Status::Unclear)
            || best.is_some_and(|best| best.verdict > Verdict::Unknown);
        let repository = provider.and_then(|provider| self.knowledge.directory().repository(provider));
        let (fixes, fix_coverage) = match provider.filter(|_| status != Status::NotAProviderBug) {
            Some(provider) => {
                // A crash names only its plugin.
                let provider = &self.knowledge.resolve_by_fixes(provider)?;
                let fixes = &self.knowledge.fixes_of(provider)?;
                let search = leads::Search { provider, fixes, signature, version };
                (search.leads(), Some(search.coverage()))
            }
            None => (Vec::new(), None),
        };
        // An answer is passed around, so it quotes nothing from a paste that holds a secret.
        let may_quote = !self.reading.hints.holds_credential;
        let sample = scrub(&finding.diagnostic);
        let path = || as_printed.path.clone().unwrap_or_else(|| signature.path().to_string());
        Ok(DiagnosticAnswer {
            kind: signature.kind,
            provider: provider.cloned(),
            provider_inferred: signature.provider.is_none() && provider.is_some(),
            resource_type: signature.resource_type().map(Into::into),
            path: (!signature.path().is_empty()).then(path),
            fingerprint: finding.fingerprint.to_string(),
            provider_version: version.cloned(),
            count: finding.count,
            addresses: finding.addresses(),
            units: finding.units(),
            message: as_printed.message.clone().filter(|_| may_quote),
            source: as_printed.source.clone(),
            tolerated: status == Status::Tolerated,
            status,
            headline: wording::headline(status, finding, best, &fixes),
            values: Difference::in_error(&finding.diagnostic).filter(|_| may_quote),
            advice: Advice::on(finding, best.is_some(), &self.reading.hints, self.rerun.as_ref()),
            possible_causes: self.causes(finding),
            report: is_unexplained.then(|| Report::draft(signature, &sample, provider, version, repository)),
            sample,
            fixes,
            fix_coverage,
            upstream: if is_unexplained {
                self.upstream_offer(signature, provider)
            } else {
                Upstream::default()
            },
            matches,
        })
    }

    fn upstream_offer(&self, signature: &Signature, provider: Option<&Provider>) -> Upstream {
        let is_private = provider.is_some_and(|provider| self.given.is_private(provider, self.reading));
        Upstream::offer(signature, provider, is_private, self.knowledge.directory())
    }

    fn matches(&self, case: &Case<'_>) -> Vec<Match> {
        let mut judged: Vec<_> =
            case.candidates.iter().map(|candidate| self.judge(candidate, case.finding)).collect();
        judged.sort_by(Judged::order);
        let (matches, leads) = judged.split_at(judged.partition_point(|it| it.candidate.is_confident()));
        let shown = matches.iter().take(MOST_MATCHES).chain(leads.iter().take(MOST_LEADS));
        shown.map(|judged| judged.describe(&case.finding.signature)).collect()
    }

    fn judge<'c>(&'c self, candidate: &'c Candidate, finding: &Finding) -> Judged<'c> {
        let bug = &candidate.entry.bug;
        let is_users_provider = matches!(candidate.kinship, Kinship::Same | Kinship::Unknown);
        let version = is_users_provider.then(|| self.versions.of(&bug.provider, finding.unit())).flatten();
        Judged::new(candidate, version)
    }

    /// Legacy-SDK warnings, those about the same resource type first.
    fn causes(&self, finding: &Finding) -> Vec<Cause> {
        let all = self.reading.warnings.iter().zip(&self.causes);
        let mut warnings: Vec<_> = all.filter(|_| finding.is_provider_bug()).collect();
        warnings.sort_by_key(|(warning, _)| {
            warning.signature.resource_type() != finding.signature.resource_type()
        });
        let cause = |warning: &Finding| Cause {
            title: head(&warning.signature.title(), LONGEST_CAUSE).into(),
            addresses: warning.addresses().into_iter().take(ADDRESSES_OF_A_CAUSE).collect(),
            sample: head(&scrub(&warning.diagnostic), LONGEST_CAUSE).into(),
        };
        warnings
            .into_iter()
            .take(MOST_CAUSES)
            .map(|(warning, made)| made.get_or_init(|| cause(warning)).clone())
            .collect()
    }
}

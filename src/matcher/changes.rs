//! Matches the changes of a plan. Most are intended, so little is claimed and nothing without a condition.

use super::candidates::{self, Candidate};
use super::change_answer::{ChangeAnswer, ChangeCause};
use super::judged::Judged;
use super::{FixLead, MOST_LEADS, MOST_MATCHES, Matcher, Upstream, leads};
use crate::advice::{Report, Suggestion, may_be_secret};
use crate::catalog::Result;
use crate::paste::NO_UNIT;
use crate::plan::{Leaf, Value};
use crate::record::Verdict;
use crate::signature::{ChangeFinding, Kinship, Resemblance, Signature, paths};
use crate::terraform::{Provider, Version, head};

const LONGEST_VALUE: usize = 600;

/// One change, with what is on record for each of its causes.
pub struct ChangeCase<'a> {
    pub finding: &'a ChangeFinding,
    candidates: Vec<(&'a Signature, Candidate)>,
    pub provider: Option<Provider>,
}

impl ChangeCase<'_> {
    pub fn is_matched(&self) -> bool {
        self.candidates.iter().any(|(_, candidate)| candidate.is_confident())
    }
}

impl<'a> Matcher<'a> {
    pub(super) fn look_up_change(&self, finding: &'a ChangeFinding) -> Result<ChangeCase<'a>> {
        let attribution =
            finding.signatures.first().and_then(|signature| self.attribute(signature, &finding.units[0]));
        let mut candidates = Vec::new();
        for signature in &finding.signatures {
            let found = candidates::find_for_change(self.knowledge, signature, attribution.as_ref())?;
            candidates.extend(found.into_iter().map(|candidate| (signature, candidate)));
        }
        let of_bug =
            candidates.iter().find(|(_, it)| it.is_confident()).map(|(_, it)| &it.entry.bug.provider);
        let provider = match attribution.map(|it| it.provider) {
            Some(provider) if provider.namespace().is_some() => Some(provider),
            bare => of_bug.cloned().or(bare),
        };
        Ok(ChangeCase { finding, candidates, provider })
    }

    pub(super) fn describe_change(&self, case: &ChangeCase<'_>) -> Result<ChangeAnswer> {
        let (finding, provider) = (case.finding, case.provider.as_ref());
        let (change, main) = (&finding.change, finding.main_signature());
        let version = provider.and_then(|provider| self.version_in_all(provider, &finding.units));
        let causes = finding.causes();
        let may_quote = !self.reading.hints.holds_credential;
        let mut suggestions = Suggestion::for_change(&causes, change.action);
        suggestions.retain(|suggestion| may_quote || !suggestion.holds_value);
        let mut answer = ChangeAnswer {
            resource_type: finding.resource_type().map(Into::into),
            action: change.action,
            count: finding.count,
            addresses: finding.addresses.clone(),
            values_of: change.resource.as_ref().and_then(|resource| resource.text.clone()),
            units: finding.units.iter().filter(|unit| *unit != NO_UNIT).cloned().collect(),
            paths: paths(change.changed()),
            forces: paths(change.leaves.iter().filter(|leaf| leaf.forces_replacement)),
            symptom: finding.symptom(),
            provider: provider.cloned(),
            provider_version: version.cloned(),
            fingerprint: main.map(|signature| signature.fingerprint().to_string()),
            is_suspect: false,
            headline: String::new(),
            causes: causes.iter().map(|leaf| cause(leaf, may_quote)).collect(),
            matches: self.change_matches(case),
            fixes: Vec::new(),
            fix_coverage: None,
            suggestions,
            sample: finding.scrubbed(),
            upstream: Upstream::default(),
            report: None,
        };
        if let Some(provider) = provider {
            self.add_leads(&mut answer, finding, provider, version)?;
        }
        if let Some(main) =
            main.filter(|_| answer.confident().next().is_none_or(|best| best.verdict > Verdict::Unknown))
        {
            let repository = provider.and_then(|provider| self.knowledge.directory().repository(provider));
            answer.report = Some(Report::draft(main, &answer.sample, provider, version, repository));
            answer.upstream = self.upstream_offer(main, provider);
        }
        answer.conclude();
        Ok(answer)
    }

    fn change_matches(&self, case: &ChangeCase<'_>) -> Vec<super::Match> {
        let judge = |candidate: &Candidate| {
            let is_users_provider = matches!(candidate.kinship, Kinship::Same | Kinship::Unknown);
            is_users_provider
                .then(|| self.version_in_all(&candidate.entry.bug.provider, &case.finding.units))
                .flatten()
        };
        let mut judged: Vec<_> =
            case.candidates.iter().map(|(signature, it)| (*signature, Judged::new(it, judge(it)))).collect();
        judged.sort_by(|(_, one), (_, other)| one.order(other));
        let mut seen = std::collections::HashSet::new();
        judged.retain(|(_, judged)| seen.insert(&judged.candidate.entry.bug.id));
        let (matches, leads) = judged.split_at(judged.partition_point(|(_, it)| it.candidate.is_confident()));
        let shown = matches.iter().take(MOST_MATCHES).chain(leads.iter().take(MOST_LEADS));
        shown.map(|(signature, judged)| judged.describe(signature)).collect()
    }

    fn add_leads(
        &self,
        answer: &mut ChangeAnswer,
        finding: &ChangeFinding,
        provider: &Provider,
        version: Option<&Version>,
    ) -> Result<()> {
        let provider = &self.knowledge.resolve_by_fixes(provider)?;
        let fixes = &self.knowledge.fixes_of(provider)?;
        let searches =
            finding.signatures.iter().map(|signature| leads::Search { provider, fixes, signature, version });
        answer.fix_coverage = searches.clone().next().map(|search| search.coverage());
        let best = |leads: &Vec<FixLead>| leads.first().map(|lead| lead.strength);
        answer.fixes = searches
            .map(|search| search.leads())
            .filter(|leads| !leads.is_empty())
            .min_by_key(best)
            .unwrap_or_default();
        Ok(())
    }

    /// Folded changes can be of units that differ in their versions, and then none speaks for all.
    fn version_in_all(&self, provider: &Provider, units: &[String]) -> Option<&'a Version> {
        let mut versions = units.iter().map(|unit| self.versions.of(provider, unit));
        let first = versions.next()?;
        first.filter(|_| versions.all(|other| other == first))
    }
}

fn cause(leaf: &Leaf, may_quote: bool) -> ChangeCause {
    let shown = |value: &Value| {
        let (text, is_safe) = (
            value.to_hcl(),
            may_quote && !leaf.path.0.iter().any(may_be_secret) && !value.has_member(may_be_secret),
        );
        let ellipsis = if text.len() > LONGEST_VALUE { "…" } else { "" };
        is_safe.then(|| format!("{}{ellipsis}", head(&text, LONGEST_VALUE)))
    };
    ChangeCause {
        path: leaf.path.to_string(),
        before: shown(&leaf.before),
        after: shown(&leaf.after),
        differs_only_in: Resemblance::between(&leaf.before, &leaf.after).map(|it| it.words().into()),
    }
}

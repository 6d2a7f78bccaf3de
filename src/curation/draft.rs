//! A new record from a paste: scrubbed samples, and a first guess at the rest.

use serde::Serialize;
use utoipa::ToSchema;

use super::CurationError;
use crate::diagnostic::MASK;
use crate::matcher::{Answer, Match};
use crate::record::{Bug, Pattern};
use crate::signature::{Exhibit, Reading, Signature};
use crate::terraform::{Provider, Version};

/// Stands in a draft whose error names none.
pub const NO_PROVIDER: &str = "namespace/type";

#[derive(Debug, Serialize, ToSchema)]
pub struct Draft {
    /// Ready to be edited and stored.
    pub bug: Bug,
    /// In words, what each sample will match.
    pub will_match: Vec<String>,
    /// Bugs that already match this error, of which the new one may be a duplicate.
    pub already_matches: Vec<Match>,
}

impl Draft {
    pub fn from_paste(
        reading: &Reading,
        answer: &Answer,
        provider: Option<Provider>,
    ) -> Result<Self, CurationError> {
        let exhibits = reading.exhibits();
        let signatures: Vec<&Signature> = exhibits.iter().flat_map(Exhibit::signatures).collect();
        let first = *signatures.first().ok_or_else(|| {
            CurationError::Refused("the paste holds no error or change to make a bug from".into())
        })?;
        let (answered_provider, version) = provider_of(first, answer);
        let unnamed = || NO_PROVIDER.parse().ok();
        let provider = provider
            .or_else(|| answered_provider.cloned())
            .or_else(unnamed)
            .ok_or_else(|| CurationError::Refused("name the provider".into()))?;
        let id = format!("{}-{}", provider.name(), first.fingerprint().short())
            .parse()
            .map_err(|_| CurationError::Refused("the provider's name can't start an id".into()))?;
        let mut bug = Bug {
            seen_in: version.into_iter().cloned().collect(),
            symptom: first.symptom(),
            samples: exhibits.iter().map(Exhibit::sample).collect(),
            ..Bug::new(id, provider, first.title())
        };
        bug.leads_only = bug.is_generic();
        let will_match = signatures.iter().map(|signature| match signature.is_distinctive() {
            true => {
                format!("{}, whatever the resource's name, indexes and values", signature.title())
            }
            false => {
                format!("{}, but only as a lead: the error has too little detail", signature.title())
            }
        });
        let already_matches = answer.confident_matches().cloned().collect();
        Ok(Self { bug, will_match: will_match.collect(), already_matches })
    }

    pub fn names_no_provider(&self) -> bool {
        self.bug.provider.as_str() == NO_PROVIDER
    }

    /// For the sample of the sighting with this fingerprint. Where words of a message are masked in it, a pattern stands in for them.
    pub fn match_by_words(&mut self, reading: &Reading, fingerprint: Option<&str>) {
        let mut signatures = reading.findings.iter().map(|finding| &finding.signature);
        let masked = signatures.find(|it| it.blame().is_some() && it.phrase().contains(MASK));
        self.bug.patterns.extend(masked.and_then(Pattern::of_words));
        self.bug.leads_only = self.bug.is_generic();
        let is_lossy = reading
            .findings
            .first()
            .zip(fingerprint)
            .is_some_and(|(it, sighted)| it.fingerprint.to_string() != sighted);
        if is_lossy && self.bug.patterns.is_empty() {
            let doubt = "Perhaps not the error itself: the inbox left out a part that could be a user's. Paste the error as a sample to be sure";
            self.will_match.push(doubt.into());
        }
    }
}

/// One of several unrelated errors in a paste.
pub struct Choice {
    pub title: String,
    pub sample: String,
    pub provider: Option<Provider>,
    pub version: Option<Version>,
}

impl Choice {
    /// None if they may all be of one bug.
    pub fn among(reading: &Reading, answer: &Answer) -> Vec<Self> {
        let exhibits = reading.exhibits();
        let all: Vec<_> =
            exhibits.iter().filter_map(|exhibit| Some((exhibit, exhibit.signatures().first()?))).collect();
        let are_related = |ours: &Signature, theirs: &Signature| {
            ours.is_about_the_same(theirs)
                && ours.culprit_type() == theirs.culprit_type()
                && (ours.blame().is_none() || ours.phrase() == theirs.phrase())
        };
        if all.windows(2).all(|pair| are_related(pair[0].1, pair[1].1)) {
            return Vec::new();
        }
        let choice = |(exhibit, signature): &(&Exhibit<'_>, &Signature)| {
            let (provider, version) = provider_of(signature, answer);
            Self {
                title: signature.title(),
                sample: exhibit.sample(),
                provider: provider.cloned(),
                version: version.cloned(),
            }
        };
        all.iter().map(choice).collect()
    }
}

fn provider_of<'a>(signature: &Signature, answer: &'a Answer) -> (Option<&'a Provider>, Option<&'a Version>) {
    let fingerprint = signature.fingerprint().to_string();
    let error = answer.diagnostics.iter().find(|diagnostic| diagnostic.fingerprint == fingerprint);
    let change =
        || answer.changes.iter().find(|change| change.resource_type.as_deref() == signature.resource_type());
    let found = error.map(|it| (&it.provider, &it.provider_version));
    let found = found.or_else(|| change().map(|it| (&it.provider, &it.provider_version)));
    found.map_or((None, None), |(provider, version)| (provider.as_ref(), version.as_ref()))
}

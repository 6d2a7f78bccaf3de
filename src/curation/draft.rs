//! A new record from a paste: scrubbed samples, and a first guess at the rest.

use serde::Serialize;
use utoipa::ToSchema;

use super::CurationError;
use crate::matcher::{Answer, Match};
use crate::record::Bug;
use crate::signature::{Reading, scrub};
use crate::terraform::Provider;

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
        reading: Reading,
        answer: &Answer,
        provider: Option<Provider>,
    ) -> Result<Self, CurationError> {
        let findings = reading.into_telling();
        let first = findings
            .first()
            .ok_or_else(|| CurationError::Refused("the paste holds no error to make a bug from".into()))?;
        let fingerprint = first.fingerprint.to_string();
        let answered = answer.diagnostics.iter().find(|diagnostic| diagnostic.fingerprint == fingerprint);
        let unnamed = || "namespace/type".parse().ok();
        let provider = provider
            .or_else(|| answered?.provider.clone())
            .or_else(unnamed)
            .ok_or_else(|| CurationError::Refused("name the provider".into()))?;
        let id = format!("{}-{}", provider.name(), first.fingerprint.short())
            .parse()
            .map_err(|_| CurationError::Refused("the provider's name can't start an id".into()))?;
        let mut bug = Bug {
            seen_in: answered.and_then(|it| it.provider_version.clone()).into_iter().collect(),
            samples: findings.iter().map(|finding| scrub(&finding.diagnostic)).collect(),
            ..Bug::new(id, provider, first.signature.title())
        };
        bug.leads_only = bug.is_generic();
        let will_match = findings.iter().map(|finding| match finding.signature.is_distinctive() {
            true => {
                format!("{}, whatever the resource's name, indexes and values", finding.signature.title())
            }
            false => {
                format!("{}, but only as a lead: the error has too little detail", finding.signature.title())
            }
        });
        let already_matches =
            answer.diagnostics.iter().flat_map(|diagnostic| diagnostic.confident().cloned()).collect();
        Ok(Self { bug, will_match: will_match.collect(), already_matches })
    }
}

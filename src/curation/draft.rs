//! A new record from a paste: scrubbed samples, and a first guess at the rest.

use serde::Serialize;
use utoipa::ToSchema;

use super::CurationError;
use crate::matcher::{Answer, Match};
use crate::record::Bug;
use crate::signature::{Exhibit, Reading, Signature};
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
        reading: &Reading,
        answer: &Answer,
        provider: Option<Provider>,
    ) -> Result<Self, CurationError> {
        let exhibits = reading.exhibits();
        let signatures: Vec<&Signature> = exhibits.iter().flat_map(Exhibit::signatures).collect();
        let first = *signatures.first().ok_or_else(|| {
            CurationError::Refused("the paste holds no error or change to make a bug from".into())
        })?;
        let fingerprint = first.fingerprint().to_string();
        let of_error = answer.diagnostics.iter().find(|diagnostic| diagnostic.fingerprint == fingerprint);
        let of_change = || answer.changes.first().map(|it| (&it.provider, &it.provider_version));
        let (answered_provider, version) = of_error
            .map(|it| (&it.provider, &it.provider_version))
            .or_else(of_change)
            .unwrap_or((&None, &None));
        let unnamed = || "namespace/type".parse().ok();
        let provider = provider
            .or_else(|| answered_provider.clone())
            .or_else(unnamed)
            .ok_or_else(|| CurationError::Refused("name the provider".into()))?;
        let id = format!("{}-{}", provider.name(), first.fingerprint().short())
            .parse()
            .map_err(|_| CurationError::Refused("the provider's name can't start an id".into()))?;
        let mut bug = Bug {
            seen_in: version.iter().cloned().collect(),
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
}

//! The part of an answer that is about the provider's tracker: what would be asked of it, and what it said.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::wording;
use crate::advice::queries;
use crate::record::{Bug, Certainty, Directory, State, Verdict, Workaround};
use crate::signature::{Comparison, Confidence, Kinship, Signature};
use crate::terraform::{Provider, Version};

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
pub struct Upstream {
    pub status: UpstreamStatus,
    /// `OWNER/REPO` on GitHub, if the error can be looked up.
    pub repository: Option<String>,
    /// All that a look-up sends of the error. It stops at the first that finds it.
    pub queries: Vec<String>,
    /// Why it failed, is incomplete, or can't be made.
    pub cause: Option<String>,
    /// The threads of the same error or, without any, look-alikes with the confidence `related`.
    pub hits: Vec<UpstreamHit>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "kebab-case")]
pub enum UpstreamStatus {
    #[default]
    NotAsked,
    Found,
    /// The search was complete, and no thread that it gave has this error.
    None,
    Failed,
}

/// What a thread says, as a program read it. Nobody has reviewed it.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct UpstreamHit {
    pub url: String,
    pub title: String,
    pub state: State,
    pub confidence: Confidence,
    pub reason: Option<String>,
    /// The duplicate that has the error, and led here.
    pub duplicate: Option<String>,
    pub seen_in: Vec<Version>,
    pub fixed_in: Option<Version>,
    pub fix_certainty: Option<Certainty>,
    pub verdict: Verdict,
    pub verdict_text: String,
    pub workarounds: Vec<Workaround>,
    pub unreviewed: bool,
    /// For a confident hit, the record that keeps it as a bug.
    pub record: Option<Bug>,
}

impl Upstream {
    /// For an error that is the provider's, and that nothing on record explains.
    pub(super) fn offer(
        signature: &Signature,
        provider: Option<&Provider>,
        is_private: bool,
        directory: &Directory,
    ) -> Self {
        let queries = queries(signature);
        let cause = match provider.map(|provider| directory.tracker(provider)) {
            _ if is_private => "The provider is from a private registry, so nothing is sent.",
            _ if queries.is_empty() || !signature.is_distinctive() => "It has too little detail to look for.",
            Some(repository @ Some(_)) => return Self { repository, queries, ..Self::default() },
            Some(None) if provider.and_then(Provider::namespace).is_some() => {
                "The provider's tracker is not on GitHub."
            }
            _ => "The paste does not show which provider this is; a lock file would.",
        };
        Self::refused(cause)
    }

    pub fn refused(cause: &str) -> Self {
        Self { cause: Some(cause.into()), ..Self::default() }
    }

    /// Where it could be looked up now.
    pub fn askable(&self) -> Option<&str> {
        self.repository
            .as_deref()
            .filter(|_| matches!(self.status, UpstreamStatus::NotAsked | UpstreamStatus::Failed))
    }

    pub fn confident(&self) -> impl Iterator<Item = &UpstreamHit> {
        self.hits.iter().filter(|hit| hit.confidence != Confidence::Related)
    }

    /// The outcome in a sentence, unless it is a find without a flaw.
    pub fn outcome(&self) -> Option<String> {
        let (repository, cause) = (self.repository.as_deref()?, self.cause.as_deref().unwrap_or_default());
        match self.status {
            UpstreamStatus::NotAsked => None,
            UpstreamStatus::Found => {
                self.cause.as_ref().map(|cause| format!("Not all of the thread could be read: {cause}."))
            }
            UpstreamStatus::None => Some(format!("A search of {repository} found no report of this.")),
            UpstreamStatus::Failed => {
                Some(format!("The look-up in {repository} failed, so a report may still be there: {cause}."))
            }
        }
    }
}

impl UpstreamHit {
    pub fn new(
        bug: &Bug,
        comparison: Comparison,
        duplicate: Option<String>,
        version: Option<&Version>,
    ) -> Self {
        let record = (comparison.confidence != Confidence::Related).then(|| bug.clone());
        let version = version.filter(|_| record.is_some());
        let verdict = version.map_or(Verdict::Unknown, |version| bug.history().verdict(version));
        Self {
            url: bug.url.clone().unwrap_or_default(),
            title: bug.title.clone(),
            state: bug.state,
            confidence: comparison.confidence,
            reason: bug.summary.clone().or(comparison.reason.map(Into::into)),
            duplicate,
            seen_in: bug.seen_in.clone(),
            fixed_in: bug.history().fix_for(version).cloned(),
            fix_certainty: bug.fix.as_ref().map(|fix| fix.certainty),
            verdict,
            verdict_text: wording::verdict(bug, version, verdict, Kinship::Same),
            workarounds: bug.workarounds.clone(),
            unreviewed: true,
            record,
        }
    }

    pub fn versions_seen(&self) -> Option<String> {
        let versions: Vec<String> = self.seen_in.iter().map(Version::to_string).collect();
        (!versions.is_empty()).then(|| format!("Seen in {}.", versions.join(", ")))
    }
}

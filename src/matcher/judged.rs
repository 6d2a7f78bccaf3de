//! A candidate together with what the user's version means for it: how it ranks, and how it is shown.

use std::cmp::{Ordering, Reverse};

use super::answer::Span;
use super::candidates::Candidate;
use super::{Match, wording};
use crate::record::Verdict;
use crate::signature::{Kinship, Signature};
use crate::terraform::Version;

pub struct Judged<'a> {
    pub candidate: &'a Candidate,
    pub version: Option<&'a Version>,
    pub verdict: Verdict,
}

impl<'a> Judged<'a> {
    pub fn new(candidate: &'a Candidate, version: Option<&'a Version>) -> Self {
        let verdict =
            version.map_or(Verdict::Unknown, |version| candidate.entry.bug.history().verdict(version));
        Self { candidate, version, verdict }
    }

    /// Best first.
    pub fn order(&self, other: &Self) -> Ordering {
        let by_score = || other.candidate.comparison.score.total_cmp(&self.candidate.comparison.score);
        self.rank()
            .cmp(&other.rank())
            .then_with(by_score)
            .then_with(|| self.tie_break().cmp(&other.tie_break()))
    }

    /// One fingerprint can belong to several bugs; the user's version orders them.
    fn rank(&self) -> impl Ord + use<> {
        (self.candidate.comparison.confidence, self.candidate.is_confident().then_some(self.verdict))
    }

    /// Reviewed bugs first, then the newest.
    fn tie_break(&self) -> (bool, Reverse<Option<jiff::civil::Date>>, &str) {
        let bug = &self.candidate.entry.bug;
        (bug.unreviewed, Reverse(bug.opened), bug.id.as_str())
    }

    pub fn describe(&self, signature: &Signature) -> Match {
        let Self { candidate, version, verdict } = *self;
        let can_upgrade = candidate.is_confident() && candidate.kinship < Kinship::Twin;
        let bug = &candidate.entry.bug;
        let fixed_in = bug.history().fix_for(version);
        Match {
            id: bug.id.clone(),
            title: bug.title.clone(),
            provider: bug.provider.clone(),
            url: bug.url.clone(),
            confidence: candidate.comparison.confidence,
            reasons: wording::reasons(signature, candidate),
            verdict,
            provider_version: version.cloned(),
            verdict_text: wording::verdict(bug, version, verdict, candidate.kinship),
            affected: bug.affected.iter().map(Span::from).collect(),
            seen_in: bug.seen_in.clone(),
            state: bug.state,
            fixed_in: fixed_in.cloned(),
            fix_certainty: bug.fix.as_ref().map(|fix| fix.certainty),
            upgrade: if can_upgrade { wording::upgrade(bug, version, verdict) } else { None },
            summary: bug.summary.clone(),
            aftermath: bug.aftermath.clone(),
            workarounds: bug.workarounds.clone(),
            notes: bug.notes.clone(),
            unreviewed: bug.unreviewed,
        }
    }
}

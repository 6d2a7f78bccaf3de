//! A bug's versions as a line of stops. Stops are evenly spaced: only their order means anything.

use crate::matcher::Match;
use crate::record::{History, Range, State, Verdict};
use crate::terraform::Version;

pub struct Timeline {
    /// The verdict for the versions before the first stop.
    pub before: Verdict,
    pub stops: Vec<Stop>,
}

pub struct Stop {
    pub version: Version,
    pub verdict: Verdict,
    /// The verdict for the versions between this stop and the next.
    pub after: Verdict,
    pub note: &'static str,
    pub is_yours: bool,
}

impl Timeline {
    pub fn of(history: History<'_>, yours: Option<&Version>) -> Self {
        let ends = history.ranges.iter().flat_map(|range| [range.introduced(), range.fixed()]);
        let seen = [history.seen_in.iter().min(), history.seen_in.iter().max()];
        let mut versions: Vec<&Version> = ends.chain(seen).chain([yours]).flatten().collect();
        versions.sort();
        versions.dedup();
        let stop = |version: &Version| {
            let is_end = |end: fn(&Range) -> Option<&Version>| {
                history.ranges.iter().any(|range| end(range) == Some(version))
            };
            let verdict = history.verdict(version);
            let note = match () {
                () if is_end(Range::fixed) => "fixed",
                () if is_end(Range::introduced) => "introduced",
                () if history.seen_in.contains(version) => "seen failing",
                () => "",
            };
            let after = history.verdict_after(version);
            Stop { version: version.clone(), verdict, after, note, is_yours: Some(version) == yours }
        };
        let has_start =
            !history.ranges.is_empty() && history.ranges.iter().all(|range| range.introduced().is_some());
        Self {
            before: if has_start { Verdict::NotYetIntroduced } else { Verdict::PossiblyAffected },
            stops: versions.into_iter().map(stop).collect(),
        }
    }
}

impl Match {
    pub(super) fn timeline(&self) -> Timeline {
        Timeline::of(
            History { ranges: &self.ranges(), seen_in: &self.seen_in, is_open: self.state == State::Open },
            self.provider_version.as_ref(),
        )
    }
}

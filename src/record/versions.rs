//! Which releases have a bug, and what that means for the user's version.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::terraform::Version;

/// From `introduced` up to, and not including, `fixed`. Either end may be unknown.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(try_from = "RawRange")]
pub struct Range {
    #[serde(skip_serializing_if = "Option::is_none")]
    introduced: Option<Version>,
    #[serde(skip_serializing_if = "Option::is_none")]
    fixed: Option<Version>,
}

#[derive(Deserialize)]
struct RawRange {
    introduced: Option<Version>,
    fixed: Option<Version>,
}

#[derive(Debug, thiserror::Error)]
pub enum InvalidRange {
    #[error("a range needs `introduced`, `fixed` or both")]
    Empty,
    #[error("the fix in {fixed} does not come after the start in {introduced}")]
    Backwards { introduced: Version, fixed: Version },
}

impl Range {
    pub fn new(introduced: Option<Version>, fixed: Option<Version>) -> Result<Self, InvalidRange> {
        match (introduced, fixed) {
            (None, None) => Err(InvalidRange::Empty),
            (Some(introduced), Some(fixed)) if fixed <= introduced => {
                Err(InvalidRange::Backwards { introduced, fixed })
            }
            (introduced, fixed) => Ok(Self { introduced, fixed }),
        }
    }

    pub fn introduced(&self) -> Option<&Version> {
        self.introduced.as_ref()
    }

    pub fn fixed(&self) -> Option<&Version> {
        self.fixed.as_ref()
    }
}

impl TryFrom<RawRange> for Range {
    type Error = InvalidRange;

    fn try_from(raw: RawRange) -> Result<Self, Self::Error> {
        Self::new(raw.introduced, raw.fixed)
    }
}

/// Ordered by how well a bug explains the user's error.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    Affected,
    PossiblyAffected,
    /// The user's version is not known, or is of another provider.
    Unknown,
    NotYetIntroduced,
    Fixed,
}

impl Verdict {
    pub fn id(self) -> &'static str {
        match self {
            Self::Affected => "affected",
            Self::PossiblyAffected => "possibly-affected",
            Self::Unknown => "unknown",
            Self::NotYetIntroduced => "not-yet-introduced",
            Self::Fixed => "fixed",
        }
    }

    pub fn label(self) -> String {
        self.id().replace('-', " ")
    }

    /// Whether the version has the bug, or may have.
    pub fn is_exposed(self) -> bool {
        self <= Self::PossiblyAffected
    }
}

/// A bug's versions.
#[derive(Debug, Clone, Copy)]
pub struct History<'a> {
    pub ranges: &'a [Range],
    pub seen_in: &'a [Version],
    /// Whether its report was open when it was read.
    pub is_open: bool,
}

impl<'a> History<'a> {
    pub fn verdict(self, version: &Version) -> Verdict {
        if self.is_seen_around(version) {
            return Verdict::Affected;
        }
        match self.range_of(version) {
            Some(range) if range.fixed.is_some() => {
                let seen_earlier =
                    self.seen_in.iter().any(|seen| seen <= version && self.contains(range, seen));
                if range.introduced.is_some() || seen_earlier {
                    Verdict::Affected
                } else {
                    Verdict::PossiblyAffected
                }
            }
            Some(_) if self.is_open && self.newest_fix().is_none() => Verdict::Affected,
            Some(_) => Verdict::PossiblyAffected,
            None if self.fixes().any(|fixed| fixed <= version) => Verdict::Fixed,
            None if self.ranges.is_empty() => Verdict::PossiblyAffected,
            None => Verdict::NotYetIntroduced,
        }
    }

    /// Whether it was seen in this version, or on both sides of it with no fix in between.
    fn is_seen_around(self, version: &Version) -> bool {
        let below = self.seen_in.iter().filter(|seen| *seen <= version).max();
        let above = self.seen_in.iter().filter(|seen| *seen >= version).min();
        below
            .zip(above)
            .is_some_and(|(below, above)| !self.fixes().any(|fixed| below < fixed && fixed <= above))
    }

    /// The verdict for the releases just after `version`.
    pub fn verdict_after(self, version: &Version) -> Verdict {
        self.verdict(&version.successor())
    }

    /// Where the bug that `version` has, or may have, was introduced or else first seen.
    pub fn start(self, version: &Version) -> Option<&'a Version> {
        let range = self.range_of(version);
        let seen = self.seen_in.iter().filter(|seen| range.is_none_or(|range| self.contains(range, seen)));
        range.and_then(Range::introduced).or(seen.min())
    }

    /// Whether a move brings the bug: it was ruled out before, or it was introduced or first seen on the way.
    pub fn is_walked_into(self, from: &Version, to: &Version) -> bool {
        self.verdict(to).is_exposed()
            && match self.verdict(from) {
                Verdict::Affected => false,
                Verdict::PossiblyAffected => self.start(to).is_some_and(|start| from < start && start <= to),
                _ => true,
            }
    }

    /// The ends of its ranges, then the versions that it was seen in.
    pub fn versions_named(self) -> impl Iterator<Item = &'a Version> {
        let ends = self.ranges.iter().flat_map(|range| [range.introduced(), range.fixed()]);
        ends.flatten().chain(self.seen_in)
    }

    /// How far `version` is from the nearest that is known to have the bug, or to end it.
    pub fn distance(self, version: &Version) -> u64 {
        self.versions_named().map(|known| known.distance(version)).min().unwrap_or(u64::MAX)
    }

    /// The range that holds `version`; of several, the one fixed first.
    pub fn range_of(self, version: &Version) -> Option<&'a Range> {
        self.ranges
            .iter()
            .filter(|range| self.contains(range, version))
            .min_by_key(|range| (range.fixed.is_none(), &range.fixed))
    }

    fn contains(self, range: &Range, version: &Version) -> bool {
        let has_started = match (&range.introduced, &range.fixed) {
            (Some(introduced), _) => introduced <= version,
            // With no start of its own, a range begins on the release line after an earlier backport's.
            (None, fixed) => self.fixes().filter(|earlier| Some(*earlier) < fixed.as_ref()).all(|earlier| {
                let same_major = fixed.as_ref().is_some_and(|fixed| fixed.major() == earlier.major());
                if same_major { version.line() > earlier.line() } else { version.major() > earlier.major() }
            }),
        };
        has_started && range.fixed.as_ref().is_none_or(|fixed| version < fixed)
    }

    fn fixes(self) -> impl Iterator<Item = &'a Version> {
        self.ranges.iter().filter_map(Range::fixed)
    }

    pub fn newest_fix(self) -> Option<&'a Version> {
        self.fixes().max()
    }

    /// The fix of the user's range, the one their version already has, or else the newest.
    pub fn fix_for(self, version: Option<&Version>) -> Option<&'a Version> {
        let Some(version) = version else { return self.newest_fix() };
        match self.range_of(version) {
            Some(range) => range.fixed(),
            None => self.fixes().filter(|fixed| *fixed <= version).max().or(self.newest_fix()),
        }
    }

    /// Whether none of `failing` is a version that the ranges call free of the bug.
    pub fn fits(self, failing: &[Version]) -> bool {
        failing.iter().all(|version| Self { seen_in: &[], ..self }.verdict(version).is_exposed())
    }
}

#[cfg(test)]
mod tests {
    use super::Verdict::*;
    use super::*;

    fn check(ranges: &[(&str, &str)], seen_in: &[&str], expected: &[(&str, Verdict, &str)]) {
        let ranges: Vec<_> =
            ranges.iter().map(|(a, b)| Range::new(a.parse().ok(), b.parse().ok()).unwrap()).collect();
        let seen_in: Vec<Version> = seen_in.iter().map(|version| version.parse().unwrap()).collect();
        let history = History { ranges: &ranges, seen_in: &seen_in, is_open: false };
        for (version, verdict, fix) in expected {
            let version = version.parse().unwrap();
            assert_eq!(
                (history.verdict(&version), history.fix_for(Some(&version))),
                (*verdict, fix.parse().ok().as_ref()),
                "{version}"
            );
        }
    }

    #[test]
    fn a_range_with_both_ends() {
        let expected = [
            ("1.1.9", NotYetIntroduced, "1.4.0"),
            ("1.2.0", Affected, "1.4.0"),
            ("1.4.0-rc1", Affected, "1.4.0"),
            ("1.4.0", Fixed, "1.4.0"),
        ];
        check(&[("1.2.0", "1.4.0")], &[], &expected);
    }

    #[test]
    fn an_unknown_start_is_bounded_by_sightings() {
        check(
            &[("", "1.4.0")],
            &["1.2.0"],
            &[("1.1.0", PossiblyAffected, "1.4.0"), ("1.3.0", Affected, "1.4.0")],
        );
    }

    #[test]
    fn no_known_fix() {
        check(&[], &["1.2.0"], &[("1.2", Affected, ""), ("9.0.0", PossiblyAffected, "")]);
    }

    #[test]
    fn two_sightings_speak_for_what_lies_between_unless_a_fix_does_too() {
        check(&[], &["1.2.0", "2.0.0"], &[("1.5.0", Affected, ""), ("2.0.1", PossiblyAffected, "")]);
        check(&[("", "1.4.0"), ("1.9.0", "")], &["1.2.0", "2.0.0"], &[("1.5.0", Fixed, "1.4.0")]);
    }

    #[test]
    fn an_open_bug_without_a_fix_lasts_from_its_start() {
        let ranges = [Range::new("2.0.0".parse().ok(), None).unwrap()];
        for (is_open, version, verdict) in
            [(true, "9.0", Affected), (true, "1.9", NotYetIntroduced), (false, "9.0", PossiblyAffected)]
        {
            assert_eq!(
                History { ranges: &ranges, seen_in: &[], is_open }.verdict(&version.parse().unwrap()),
                verdict
            );
        }
    }

    #[test]
    fn backports_fix_each_release_line() {
        let expected = [
            ("4.9.0", PossiblyAffected, "4.9.1"),
            ("4.10.0", Fixed, "4.9.1"),
            ("5.0.0", PossiblyAffected, "5.1.0"),
            ("5.1.0", Fixed, "5.1.0"),
        ];
        check(&[("", "4.9.1"), ("", "5.1.0")], &[], &expected);
    }

    #[test]
    fn a_regression_is_not_fixed_by_the_old_fix() {
        check(
            &[("", "1.0.0"), ("2.0.0", "")],
            &[],
            &[("1.5.0", Fixed, "1.0.0"), ("2.1.0", PossiblyAffected, "")],
        );
    }
}

//! Reads an issue and its comments into what a bug record needs.

use std::collections::{BTreeMap, BTreeSet};

use super::model::{Comment, Issue};
use super::statements::{Statement, statements, workaround};
use crate::paste::holds_credential;
use crate::paste::{NO_UNIT, Release};
use crate::record::{Certainty, Directory, Evidence, History, Range, Workaround};
use crate::signature::{Kinship, Reading, Signature, scrub};
use crate::terraform::{Provider, Version};

/// What is known of the provider's releases.
#[derive(Default)]
pub struct Releases {
    /// Empty if they are not known.
    pub versions: Vec<Version>,
    /// The releases that cite each issue or pull request; several are backports.
    pub citing: BTreeMap<u32, BTreeSet<Version>>,
}

/// Whose threads are being read.
#[derive(Clone, Copy)]
pub struct Tracker<'a> {
    pub provider: &'a Provider,
    pub releases: &'a Releases,
    pub directory: &'a Directory,
}

pub struct Thread {
    pub issue: Issue,
    /// The errors of the opening report, then any others, each with the versions that it was seen in.
    pub errors: Vec<Error>,
    pub workarounds: Vec<Workaround>,
    /// The original's number, and whether more than a passer-by says so.
    pub duplicate_of: Option<(u32, bool)>,
    /// Merged pull requests that say they close the issue, or that a maintainer says do.
    pub closing_pulls: Vec<u32>,
    introduced: Option<Version>,
    claim: Option<Claim>,
}

pub struct Error {
    pub provider: Provider,
    pub signatures: Vec<Signature>,
    pub samples: Vec<String>,
    pub seen_in: Vec<Version>,
}

/// The last word of a maintainer on the fix.
struct Claim {
    versions: Vec<Version>,
    is_promise: bool,
    certainty: Certainty,
    url: Option<String>,
}

const MOST_SAMPLES: usize = 5;
const MOST_WORKAROUNDS: usize = 3;

impl Releases {
    /// Whether a number in prose can be a version of the provider, and not of the system around it.
    fn admit(&self, version: &Version) -> bool {
        let is_full = version.to_string().matches('.').count() >= 2;
        self.versions.contains(version)
            || (is_full && self.versions.iter().max().is_none_or(|newest| version <= newest))
    }
}

impl Thread {
    pub fn read(issue: Issue, comments: &[Comment], tracker: Tracker<'_>) -> Self {
        let closing_pulls = issue.closed_by_pulls.iter().flatten().map(|pull| pull.number).collect();
        let opening = (
            issue.body.clone().unwrap_or_default(),
            issue.page().map(str::to_owned),
            trust(issue.author_association.as_deref()),
        );
        let mut thread = Self {
            issue,
            errors: Vec::new(),
            workarounds: Vec::new(),
            duplicate_of: None,
            closing_pulls,
            introduced: None,
            claim: None,
        };
        // The version that a report opens with holds for the error that the reporter adds later.
        let reported = thread.read_post(&opening.0, opening.1.as_deref(), opening.2, tracker);
        for comment in comments {
            let trust = if comment.is_from_bot() {
                Some(Certainty::Confirmed)
            } else {
                trust(comment.author_association.as_deref())
            };
            thread.read_post(
                comment.body.as_deref().unwrap_or_default(),
                comment.page().or(opening.1.as_deref()),
                trust,
                tracker,
            );
        }
        if let Some(first) = thread.errors.first_mut() {
            first.seen_in.extend(reported);
        }
        for error in &mut thread.errors {
            error.seen_in.sort();
            error.seen_in.dedup();
        }
        thread
    }

    /// Returns the versions that the post names, if it has no error to attach them to.
    fn read_post(
        &mut self,
        body: &str,
        url: Option<&str>,
        trust: Option<Certainty>,
        tracker: Tracker<'_>,
    ) -> Vec<Version> {
        let Tracker { provider, releases, directory } = tracker;
        let unquoted: Vec<&str> =
            body.lines().filter(|line| self.errors.is_empty() || !line.starts_with('>')).collect();
        let reading = Reading::of(&unquoted.join("\n"));
        let listed: Vec<Release> = reading.hints.releases.of(NO_UNIT).into_iter().cloned().collect();
        let pasted = self.note_errors(reading, provider, directory);
        let blamed = pasted.first().map_or(provider, |at| &self.errors[*at].provider);
        let listed = listed.into_iter().find(|it| directory.canonical(&it.provider).agrees_with(blamed));
        let mut in_use: Vec<_> = listed.map(|release| release.version).into_iter().collect();
        let mut failing = Vec::new();
        let repository = self.issue.repository_page().unwrap_or("https://");
        let short_links =
            body.replace(&format!("{repository}/issues/"), "#").replace(&format!("{repository}/pull/"), "#");
        for statement in statements(&short_links, provider) {
            match (statement, trust) {
                (Statement::Fails(version), _) if releases.admit(&version) => failing.push(version),
                (Statement::Runs(version), _) if in_use.is_empty() && releases.admit(&version) => {
                    in_use.push(version)
                }
                (Statement::Fixed { versions, is_promise }, Some(certainty)) => {
                    self.claim = Some(Claim { versions, is_promise, certainty, url: url.map(Into::into) });
                }
                (Statement::Retracted, Some(_)) => self.claim = None,
                (Statement::Introduced(version), Some(Certainty::Confirmed)) => {
                    self.introduced = Some(version)
                }
                (Statement::FixedBy(pull), Some(Certainty::Confirmed)) => self.closing_pulls.push(pull),
                (Statement::DuplicateOf(original), _)
                    if self.issue.is_closed() && original != self.issue.number =>
                {
                    self.duplicate_of = Some((original, trust.is_some() || self.issue.is_marked_duplicate()));
                }
                _ => {}
            }
        }
        if let Some(text) = workaround(body)
            .filter(|text| self.workarounds.len() < MOST_WORKAROUNDS && !holds_credential(text))
        {
            self.workarounds.push(Workaround { text, url: url.map(Into::into) });
        }
        if pasted.is_empty() {
            self.errors.iter_mut().take(1).for_each(|first| first.seen_in.append(&mut failing));
            return in_use;
        }
        pasted
            .into_iter()
            .for_each(|at| self.errors[at].seen_in.extend(failing.iter().chain(&in_use).cloned()));
        Vec::new()
    }

    /// Files the post's errors, and returns their places in `errors`.
    fn note_errors(&mut self, reading: Reading, provider: &Provider, directory: &Directory) -> Vec<usize> {
        let is_opening = self.errors.is_empty();
        let mut places = Vec::new();
        for finding in reading.findings.iter().filter(|it| {
            it.is_provider_bug() && it.signature.is_distinctive() && !it.diagnostic.is_tolerated()
        }) {
            let attribution = directory.attribute(&finding.signature);
            // Twins share one tracker, and the error says which of them it is about.
            let provider = match (directory.kinship(attribution.as_ref(), provider), attribution) {
                (Kinship::Twin, Some(twin)) => twin.provider,
                (Kinship::Fork | Kinship::Unrelated, _) => continue,
                _ => provider.clone(),
            };
            let is_same = |known: &Signature| {
                known.kind == finding.signature.kind
                    && (is_opening || known.is_about_the_same(&finding.signature))
            };
            let at =
                self.errors.iter().position(|error| error.signatures.iter().any(is_same)).unwrap_or_else(
                    || {
                        self.errors.push(Error {
                            provider,
                            signatures: Vec::new(),
                            samples: Vec::new(),
                            seen_in: Vec::new(),
                        });
                        self.errors.len() - 1
                    },
                );
            let error = &mut self.errors[at];
            if error.samples.len() < MOST_SAMPLES
                && error.signatures.iter().all(|known| known.fingerprint() != finding.fingerprint)
            {
                error.samples.push(scrub(&finding.diagnostic));
                error.signatures.push(finding.signature.clone());
            }
            places.push(at);
        }
        places
    }

    /// The ranges and evidence of the opening error. A fix that a failing version contradicts is none.
    pub fn fix(&self, releases: &Releases, repository_page: &str) -> (Vec<Range>, Option<Evidence>) {
        let failing = self.errors.first().map_or(&[][..], |error| &error.seen_in);
        let evidence =
            |certainty, evidence: String, url| Evidence { certainty, evidence, url, needs_terraform: None };
        let by_word = self
            .claim
            .iter()
            .filter(|claim| !claim.is_promise || self.issue.is_closed() || !releases.versions.is_empty())
            .map(|claim| {
                let is_unchecked = releases.versions.is_empty();
                let versions = claim
                    .versions
                    .iter()
                    .filter(|version| is_unchecked || releases.versions.contains(version));
                let certainty =
                    if is_unchecked && claim.is_promise { Certainty::Inferred } else { claim.certainty };
                (
                    versions.collect::<BTreeSet<_>>(),
                    evidence(
                        certainty,
                        "thread: a comment names the release with the fix".into(),
                        claim.url.clone(),
                    ),
                )
            });
        let numbers =
            self.closing_pulls.iter().chain([&self.issue.number]).filter(|_| self.issue.was_completed());
        let by_release = numbers.filter_map(|number| {
            let what = if *number == self.issue.number {
                "this issue".into()
            } else {
                format!("pull request {number}, which closes this issue")
            };
            let link = Some(format!("{repository_page}/issues/{number}"));
            Some((
                releases.citing.get(number)?.iter().collect(),
                evidence(Certainty::Confirmed, format!("release: its notes cite {what}"), link),
            ))
        });
        let start = self.introduced.as_ref().filter(|start| failing.iter().all(|version| version >= start));
        let ranges = |fixes: &[&Version]| -> Vec<Range> {
            let starts = std::iter::once(start.cloned()).chain(std::iter::repeat(None));
            starts
                .zip(fixes)
                .filter_map(|(start, fixed)| Range::new(start, Some((*fixed).clone())).ok())
                .collect()
        };
        let fixed = by_word.chain(by_release).find_map(|(fixes, evidence)| {
            let fixes: Vec<&Version> = fixes.into_iter().collect();
            // An early release that cites the issue may have been only a first attempt.
            let mut attempts = (0..fixes.len()).map(|first| ranges(&fixes[first..]));
            Some((
                attempts
                    .find(|ranges| !ranges.is_empty() && History { ranges, seen_in: &[] }.fits(failing))?,
                Some(evidence),
            ))
        });
        fixed.unwrap_or_else(|| (Range::new(start.cloned(), None).into_iter().collect(), None))
    }

    /// Whether a later release may turn out to hold the fix.
    pub fn awaits_release(&self) -> bool {
        self.claim.is_some() || !self.closing_pulls.is_empty()
    }
}

/// Staff often show as mere contributors, so their word counts, but only as an inference.
fn trust(association: Option<&str>) -> Option<Certainty> {
    match association? {
        "OWNER" | "MEMBER" | "COLLABORATOR" => Some(Certainty::Confirmed),
        "CONTRIBUTOR" => Some(Certainty::Inferred),
        _ => None,
    }
}

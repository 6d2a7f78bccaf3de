//! Reads an issue and its comments into what a bug record needs.

use std::collections::BTreeSet;

use super::model::{Comment, Issue};
use super::statements::{Statement, announced_release, statements, workaround};
use super::{Discussion, Releases};
use crate::changelog::wording::symptom_of;
use crate::paste::holds_credential;
use crate::paste::{NO_UNIT, Release};
use crate::record::{Bug, BugId, Certainty, Directory, Evidence, History, Range, State, Workaround};
use crate::signature::{Confidence, Exhibit, Kinship, Reading, Signature};
use crate::terraform::{Provider, Version};

/// Whose threads are being read.
#[derive(Clone, Copy)]
pub struct Tracker<'a> {
    pub provider: &'a Provider,
    pub releases: &'a Releases,
    pub directory: &'a Directory,
    /// An error that counts although nothing marks it as a provider's bug, since somebody is looking for it.
    pub sought: Option<&'a Signature>,
}

pub struct Thread<'a> {
    pub issue: &'a Issue,
    /// The errors of the opening report, then any others, each with the versions that it was seen in.
    pub errors: Vec<Error>,
    pub workarounds: Vec<Workaround>,
    /// The original's number, and whether more than a passer-by says so.
    pub duplicate_of: Option<(u32, bool)>,
    /// Merged pull requests that say they close the issue, or that a maintainer says do.
    closing_pulls: Vec<u32>,
    closing_commit: Option<&'a str>,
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

impl Tracker<'_> {
    /// Many reports hold a plan only as background, so that counts only if the title is about it.
    fn is_after(self, exhibit: Exhibit<'_>, is_about_a_plan: bool) -> bool {
        let is_sought = |signature: &Signature| {
            let comparison = self.sought.and_then(|sought| sought.compare(signature, Kinship::Same));
            comparison.is_some_and(|it| it.confidence != Confidence::Related)
        };
        let is_a_bug = match exhibit {
            Exhibit::Error(finding) if finding.diagnostic.is_tolerated() => return false,
            Exhibit::Error(finding) => finding.is_provider_bug(),
            Exhibit::Change(change) => is_about_a_plan && change.resource_type().is_some(),
        };
        exhibit
            .signatures()
            .iter()
            .any(|signature| (is_a_bug && signature.is_distinctive()) || is_sought(signature))
    }
}

impl<'a> Thread<'a> {
    pub fn read(discussion: &'a Discussion, tracker: Tracker<'_>) -> Self {
        let issue = &discussion.issue;
        let mut thread = Self {
            issue,
            errors: Vec::new(),
            workarounds: Vec::new(),
            duplicate_of: discussion.original.filter(|_| issue.is_closed()).map(|original| (original, true)),
            closing_pulls: discussion.closing_pulls.clone(),
            closing_commit: discussion.closing_commit.as_deref(),
            introduced: None,
            claim: None,
        };
        let opening = issue.body.as_deref().unwrap_or_default();
        // The version that a report opens with holds for the error that the reporter adds later.
        let reported =
            thread.read_post(opening, issue.page(), trust(issue.author_association.as_deref()), tracker);
        for comment in &discussion.comments {
            let (body, url) = (comment.body.as_deref().unwrap_or_default(), comment.page().or(issue.page()));
            if comment.is_from_bot() {
                thread.read_bots(comment, url);
            } else {
                thread.read_post(body, url, trust(comment.author_association.as_deref()), tracker);
            }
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

    /// A bot counts only where it announces a release, and never against a maintainer.
    fn read_bots(&mut self, comment: &Comment, url: Option<&str>) {
        let announced =
            comment.body.as_deref().and_then(announced_release).filter(|_| comment.is_from_workflow());
        let is_settled =
            self.claim.as_ref().is_some_and(|it| it.certainty == Certainty::Confirmed && !it.is_promise);
        if let Some(version) = announced.filter(|_| !is_settled && self.issue.was_completed()) {
            let url = url.map(Into::into);
            self.claim = Some(Claim {
                versions: vec![version],
                is_promise: false,
                certainty: Certainty::Confirmed,
                url,
            });
        }
    }

    /// Returns the versions that the post names, if it has no error to attach them to.
    fn read_post(
        &mut self,
        body: &str,
        url: Option<&str>,
        trust: Option<Certainty>,
        tracker: Tracker<'_>,
    ) -> Vec<Version> {
        let Tracker { provider, releases, directory, .. } = tracker;
        let unquoted: Vec<&str> =
            body.lines().filter(|line| self.errors.is_empty() || !line.starts_with('>')).collect();
        let reading = Reading::of(&unquoted.join("\n"));
        let listed: Vec<Release> = reading.hints.releases.of(NO_UNIT).into_iter().cloned().collect();
        let pasted = self.note_errors(&reading, tracker);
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
                    if self.issue.is_closed()
                        && original != self.issue.number
                        && !matches!(self.duplicate_of, Some((_, true))) =>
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
    fn note_errors(&mut self, reading: &Reading, tracker: Tracker<'_>) -> Vec<usize> {
        let Tracker { provider, directory, .. } = tracker;
        let is_opening = self.errors.is_empty();
        let mut places = Vec::new();
        let is_about_a_plan = is_opening && self.issue.title.as_deref().and_then(symptom_of).is_some();
        let exhibits =
            reading.findings.iter().map(Exhibit::Error).chain(reading.changes.iter().map(Exhibit::Change));
        for exhibit in exhibits.filter(|exhibit| tracker.is_after(*exhibit, is_about_a_plan)) {
            let signature = &exhibit.signatures()[0];
            // In a plan, the other resources mostly follow from the first.
            if signature.symptom().is_some() && !places.is_empty() && tracker.sought.is_none() {
                break;
            }
            let attribution = directory.attribute(signature);
            // Twins share one tracker, and the error says which of them it is about.
            let provider = match (directory.kinship(attribution.as_ref(), provider), attribution) {
                (Kinship::Twin, Some(twin)) => twin.provider,
                (Kinship::Fork | Kinship::Unrelated, _) => continue,
                _ => provider.clone(),
            };
            let is_same = |known: &Signature| {
                (known.kind, known.symptom()) == (signature.kind, signature.symptom())
                    && known
                        .culprit_type()
                        .zip(signature.culprit_type())
                        .is_none_or(|(ours, theirs)| ours == theirs)
                    && (is_opening || known.is_about_the_same(signature))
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
                && error.signatures.iter().all(|known| known.fingerprint() != signature.fingerprint())
            {
                error.samples.push(exhibit.sample());
                error.signatures.extend_from_slice(exhibit.signatures());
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
        let by_commit = self.closing_commit.filter(|_| self.issue.was_completed()).and_then(|id| {
            let link = Some(format!("{repository_page}/commit/{id}"));
            let words = "history: the release has the commit that closes this issue".into();
            Some(([releases.with_commit(id)?].into(), evidence(Certainty::Confirmed, words, link)))
        });
        let start = self.introduced.as_ref().filter(|start| failing.iter().all(|version| version >= start));
        let ranges = |fixes: &[&Version]| -> Vec<Range> {
            let starts = std::iter::once(start.cloned()).chain(std::iter::repeat(None));
            starts
                .zip(fixes)
                .filter_map(|(start, fixed)| Range::new(start, Some((*fixed).clone())).ok())
                .collect()
        };
        let fixed = by_word.chain(by_release).chain(by_commit).find_map(|(fixes, evidence)| {
            let fixes: Vec<&Version> = fixes.into_iter().collect();
            // An early release that cites the issue may have been only a first attempt.
            let mut attempts = (0..fixes.len()).map(|first| ranges(&fixes[first..]));
            Some((
                attempts.find(|ranges| {
                    !ranges.is_empty() && History { ranges, seen_in: &[], is_open: false }.fits(failing)
                })?,
                Some(evidence),
            ))
        });
        fixed.unwrap_or_else(|| (Range::new(start.cloned(), None).into_iter().collect(), None))
    }

    /// A record of one of its errors, without a fix or workarounds.
    pub fn record(&self, error: &Error, id: BugId, url: String) -> Bug {
        let title = self.issue.title.clone().filter(|title| !title.trim().is_empty());
        Bug {
            state: if self.issue.is_closed() { State::Closed } else { State::Open },
            opened: self.issue.created_at.map(|at| jiff::tz::Offset::UTC.to_datetime(at).date()),
            seen_in: error.seen_in.clone(),
            samples: error.samples.clone(),
            symptom: error.signatures[0].symptom(),
            unreviewed: true,
            url: Some(url),
            ..Bug::new(id, error.provider.clone(), title.unwrap_or_else(|| error.signatures[0].title()))
        }
    }

    /// Whether a later release may turn out to hold the fix.
    pub fn awaits_release(&self) -> bool {
        self.claim.is_some() || !self.closing_pulls.is_empty() || self.closing_commit.is_some()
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

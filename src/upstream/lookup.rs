//! Looks for one error in its provider's tracker. GitHub finds the look-alikes, and the matcher's comparison
//! tells which of them are the same error.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use super::client::{ApiError, Client, Result};
use super::model::{Issue, Release};
use super::thread::{Thread, Tracker};
use super::{Discussion, Releases, Repository};
use crate::record::{Bug, Directory};
use crate::signature::{Comparison, Confidence, Kinship, Signature};
use crate::terraform::Provider;

/// Without a token there are 60 requests an hour apart from searches. These keep a look-up to about ten.
const MOST_HITS: usize = 2;
const MOST_OPENED_ON_SUSPICION: usize = 3;
const MOST_LOOK_ALIKES: usize = 3;
const MOST_PAGES_OF_COMMENTS: usize = 3;
const RESULTS: &str = "per_page=100";

pub struct Inquiry {
    /// `OWNER/REPO`.
    pub repository: String,
    /// From narrow to wide.
    pub queries: Vec<String>,
    pub signature: Signature,
    pub provider: Provider,
    pub releases: Releases,
}

/// What a look-up has found so far. It is of use however the look-up ends.
#[derive(Default)]
pub struct Findings {
    repository: Repository,
    same: Vec<Sighted>,
    look_alikes: Vec<Discussion>,
    seen: BTreeSet<u32>,
    releases: Releases,
    is_searching: bool,
}

struct Sighted {
    discussion: Discussion,
    /// What it is a duplicate of.
    original: Option<Discussion>,
}

pub struct Hit {
    /// Unreviewed, as the importer would make it.
    pub bug: Bug,
    pub signatures: Vec<Signature>,
    pub is_same_error: bool,
    /// The page of the duplicate that has the error.
    pub duplicate: Option<String>,
}

struct Lookup<'a> {
    inquiry: &'a Inquiry,
    directory: &'a Directory,
    client: &'a Client<'a>,
    found: &'a mut Findings,
    opened_on_suspicion: usize,
}

impl Inquiry {
    pub async fn look_up(
        &self,
        client: &Client<'_>,
        directory: &Directory,
        found: &mut Findings,
    ) -> Result<()> {
        (found.repository, found.releases) = (Repository::named(&self.repository), self.releases.clone());
        let mut lookup = Lookup { inquiry: self, directory, client, found, opened_on_suspicion: 0 };
        lookup.search().await?;
        lookup.read_on().await
    }

    fn tracker<'a>(&'a self, releases: &'a Releases, directory: &'a Directory) -> Tracker<'a> {
        Tracker { provider: &self.provider, releases, directory, sought: Some(&self.signature) }
    }

    /// How near the nearest of `signatures` comes.
    pub fn compare<'a>(&self, signatures: impl IntoIterator<Item = &'a Signature>) -> Option<Comparison> {
        let comparisons =
            signatures.into_iter().filter_map(|known| self.signature.compare(known, Kinship::Same));
        comparisons.min_by(|one, other| {
            one.confidence.cmp(&other.confidence).then(other.score.total_cmp(&one.score))
        })
    }
}

impl Lookup<'_> {
    /// Ends with the first query that finds the error.
    async fn search(&mut self) -> Result<()> {
        let (mut is_incomplete, mut unread_of_narrowest) = (false, None);
        for query in &self.inquiry.queries {
            self.found.is_searching = true;
            let results = self.found.repository.search(self.client, query, RESULTS).await?.content;
            self.found.is_searching = false;
            is_incomplete |= results.incomplete_results;
            let beyond_the_page = results.total_count.saturating_sub(results.items.len());
            let suspects = self.grade_bodies(results.items, query);
            let unopened = self.grade_comments(suspects).await?;
            // The wider queries are only a second chance, and find far more than could ever be read.
            unread_of_narrowest.get_or_insert(beyond_the_page + unopened);
            if !self.found.same.is_empty() {
                return Ok(());
            }
        }
        match unread_of_narrowest {
            _ if is_incomplete => Err(ApiError::Incomplete),
            Some(unread @ 1..) => Err(ApiError::Unread(unread)),
            _ => Ok(()),
        }
    }

    /// Returns the issues that may have the error in a comment.
    fn grade_bodies(&mut self, issues: Vec<Issue>, query: &str) -> Vec<Discussion> {
        let (mut same, mut suspects) = (Vec::new(), Vec::new());
        for issue in issues {
            if issue.pull_request.is_some()
                || !self.found.repository.has(&issue)
                || !self.found.seen.insert(issue.number)
            {
                continue;
            }
            let is_suspect =
                issue.has_comments() && (issue.matched_in_a_comment() || !opens_with_all_of(query, &issue));
            let discussion = Discussion::of(issue);
            match self.confidence(&discussion) {
                Some(confidence @ (Confidence::Exact | Confidence::Likely)) => {
                    same.push((confidence, discussion))
                }
                _ if is_suspect => suspects.push(discussion),
                Some(Confidence::Related) => self.found.look_alikes.push(discussion),
                None => {}
            }
        }
        // An open thread, or the newest, is the one that a fresh regression has.
        same.sort_by_key(|(confidence, Discussion { issue, .. })| {
            (*confidence, issue.is_closed(), issue.is_marked_duplicate(), Reverse(issue.number))
        });
        let best = same.into_iter().take(MOST_HITS);
        self.found.same.extend(best.map(|(_, discussion)| Sighted { discussion, original: None }));
        suspects
    }

    /// Returns how many it could not afford to open.
    async fn grade_comments(&mut self, suspects: Vec<Discussion>) -> Result<usize> {
        let unopened = suspects.len().saturating_sub(MOST_OPENED_ON_SUSPICION - self.opened_on_suspicion);
        for mut discussion in suspects {
            if self.found.same.is_empty() && self.opened_on_suspicion < MOST_OPENED_ON_SUSPICION {
                self.opened_on_suspicion += 1;
                discussion.fetch_comments(self.client, &self.found.repository, 1).await?;
            }
            match self.confidence(&discussion) {
                Some(Confidence::Related) => self.found.look_alikes.push(discussion),
                Some(_) => self.found.same.push(Sighted { discussion, original: None }),
                None => {}
            }
        }
        Ok(unopened)
    }

    /// Fetches what the threads of the same error say of a fix and of workarounds.
    async fn read_on(&mut self) -> Result<()> {
        let Findings { repository, same, releases, .. } = &mut *self.found;
        let client = self.client;
        for Sighted { discussion, original } in same.iter_mut() {
            complete(discussion, client, repository).await?;
            let duplicate_of =
                Thread::read(discussion, self.inquiry.tracker(releases, self.directory)).duplicate_of;
            if let Some((number, true)) = duplicate_of
                && let Some(issue) = repository.issue(client, number).await?
            {
                complete(original.insert(Discussion::of(issue)), client, repository).await?;
            }
        }
        if same.iter().any(|it| it.discussion.issue.is_closed() || !it.discussion.comments.is_empty()) {
            let newest: Vec<Release> =
                client.list(repository.url(client, "/releases?per_page=100"), 1).await?;
            releases.add_published(&newest);
            releases.add_cited_versions();
        }
        Ok(())
    }

    fn confidence(&self, discussion: &Discussion) -> Option<Confidence> {
        let thread = Thread::read(discussion, self.inquiry.tracker(&self.found.releases, self.directory));
        Some(self.inquiry.compare(thread.errors.iter().flat_map(|error| &error.signatures))?.confidence)
    }
}

/// Adds its comments and whatever closed it. Only GraphQL tells what it was marked a duplicate of.
async fn complete(discussion: &mut Discussion, client: &Client<'_>, repository: &Repository) -> Result<()> {
    if client.has_token()
        && let Some(whole) =
            repository.discussions(client, &[discussion.issue.number]).await?.and_then(|mut it| it.pop())
    {
        *discussion = whole;
        return Ok(());
    }
    if discussion.comments.len() < discussion.issue.comment_count() {
        discussion.fetch_comments(client, repository, MOST_PAGES_OF_COMMENTS).await?;
    }
    discussion.fetch_closers(client, repository, 1).await
}

/// A search looks at comments too, so words that the opening post lacks must be in one of those.
fn opens_with_all_of(query: &str, issue: &Issue) -> bool {
    let opening =
        [&issue.title, &issue.body].into_iter().flatten().map(|text| text.to_lowercase()).collect::<String>();
    query.to_lowercase().split([' ', '"']).all(|word| opening.contains(word))
}

impl Findings {
    /// Whether the last search that was begun came back.
    pub fn has_searched(&self) -> bool {
        !self.is_searching
    }

    /// The threads of the same error or, without any, the nearest look-alikes.
    pub fn hits(&self, inquiry: &Inquiry, directory: &Directory) -> Vec<Hit> {
        let tracker = inquiry.tracker(&self.releases, directory);
        let hit = |discussion, original| self.hit(inquiry, tracker, discussion, original);
        let mut hits: Vec<Hit> =
            self.same.iter().filter_map(|it| hit(&it.discussion, it.original.as_ref())).collect();
        hits.dedup_by(|one, other| one.bug.id == other.bug.id);
        if hits.is_empty() {
            hits = self.look_alikes.iter().filter_map(|discussion| hit(discussion, None)).collect();
            let score = |hit: &Hit| inquiry.compare(&hit.signatures).map_or(0.0, |it| it.score);
            hits.sort_by(|one, other| score(other).total_cmp(&score(one)));
            hits.truncate(MOST_LOOK_ALIKES);
        }
        hits
    }

    fn hit(
        &self,
        inquiry: &Inquiry,
        tracker: Tracker<'_>,
        discussion: &Discussion,
        original: Option<&Discussion>,
    ) -> Option<Hit> {
        let thread = Thread::read(discussion, tracker);
        let graded = thread
            .errors
            .iter()
            .enumerate()
            .filter_map(|(at, error)| Some((inquiry.compare(&error.signatures)?.confidence, at)));
        let (confidence, place) = graded.min()?;
        let error = &thread.errors[place];
        let of_original = original.map(|original| Thread::read(original, tracker));
        let deciding = of_original.as_ref().unwrap_or(&thread);
        let issue = deciding.issue;
        let page = issue
            .repository_page()
            .map_or_else(|| format!("https://github.com/{}", self.repository.name), Into::into);
        let later_error = if place == 0 {
            String::new()
        } else {
            format!("-{}", error.signatures[0].fingerprint().short())
        };
        let id = format!("{}-{}{later_error}", inquiry.provider.name(), issue.number).parse().ok()?;
        let mut bug = deciding.record(error, id, format!("{page}/issues/{}", issue.number));
        // A thread's fix and workarounds may cover only the error that opened it.
        if place == 0 {
            // The comments that were not read may take a fix back.
            let is_whole = original.unwrap_or(discussion).comments.len() >= issue.comment_count();
            let (affected, fix) =
                if is_whole { deciding.fix(&self.releases, &page) } else { Default::default() };
            let workarounds = deciding.workarounds.iter().chain(&thread.workarounds).cloned().collect();
            let seen_in = deciding.errors.first().map(|first| first.seen_in.clone()).unwrap_or_default();
            bug.absorb(&Bug { affected, fix, workarounds, seen_in, ..bug.clone() });
        }
        if original.is_none() && issue.is_marked_duplicate() {
            bug.summary = Some("It was closed as a duplicate; its page shows of which issue.".into());
        }
        let duplicate = original.and(discussion.issue.page()).map(Into::into);
        Some(Hit {
            bug,
            signatures: error.signatures.clone(),
            is_same_error: confidence != Confidence::Related,
            duplicate,
        })
    }
}

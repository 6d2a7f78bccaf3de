//! Bugs from a repository's issues, and fixes from its releases and changelog.

mod filing;
mod position;
mod releases;
mod search;

use std::collections::BTreeMap;

use self::filing::Filing;
use self::position::Position;
use self::search::Search;
use super::{ImportError, Run, Summary, Tally};
use crate::record::{Bug, Entry};
use crate::store::{StoreError, Write};
use crate::terraform::Provider;
use crate::upstream::model::Issue;
use crate::upstream::thread::{Thread, Tracker};
use crate::upstream::{Access, ApiError, Client, Discussion, Manner, Releases, Repository};

#[derive(Clone, Copy)]
pub struct Import<'a> {
    pub run: Run<'a>,
    /// `OWNER/REPO`.
    pub repository: &'a str,
    pub provider: &'a Provider,
}

/// One run against the API.
struct Session<'a> {
    import: Import<'a>,
    client: Client<'a>,
    position: Position,
    fixes: Tally,
    /// The unread issues that this run's search found, which need not be fetched again.
    found: BTreeMap<u32, Issue>,
}

/// Such issues are not worth a request, unless they open with an error.
const NOT_BUGS: &[&str] = &["enhancement", "feature", "documentation", "new-resource", "new-data-source"];
const MOST_PENDING: usize = 200;

impl<'a> Import<'a> {
    pub fn source_name(repository: &str) -> String {
        format!("github {repository}")
    }

    /// Imports the output of `gh issue list --json`.
    pub async fn read_listing(self, json: &str) -> Result<Summary, ImportError> {
        let malformed =
            |error| ImportError::Format(format!("this is not the output of `gh issue list --json`: {error}"));
        let issues: Vec<Issue> = serde_json::from_str(json).map_err(malformed)?;
        if issues.iter().all(|issue| issue.body.is_none()) && !issues.is_empty() {
            return Err(ImportError::Format(
                "no issue has a body; ask gh for number,title,body,url,state,createdAt,comments".into(),
            ));
        }
        let mut filing = self.filing(Releases::default()).await?;
        let mut write = self.run.store.write().await?;
        for discussion in issues.into_iter().map(Discussion::of) {
            let thread = self.thread(&discussion, &filing);
            filing.file(&mut write, &thread).await?;
        }
        self.run.commit(write).await?;
        Ok(Summary { bugs: Some(filing.tally()), fixes: None })
    }

    pub async fn read_api(self, access: &'a Access) -> Result<Summary, ImportError> {
        let client = Client::new(access, Manner::Patient { progress: self.run.progress })?;
        let stored = self.run.store.source_position(&Self::source_name(self.repository)).await?;
        let mut position: Position =
            stored.and_then(|json| serde_json::from_str(&json).ok()).unwrap_or_default();
        if position.repository.name.is_empty() {
            position.repository.name = self.repository.into();
        }
        let mut session =
            Session { import: self, client, position, fixes: Tally::default(), found: BTreeMap::new() };
        session.run().await.map_err(|error| session.explained(error))
    }

    fn thread<'d>(self, discussion: &'d Discussion, filing: &Filing<'_>) -> Thread<'d> {
        let Self { provider, run, .. } = self;
        Thread::read(
            discussion,
            Tracker { provider, releases: &filing.releases, directory: run.directory, sought: None },
        )
    }

    /// Gathers what is already known: the provider's bugs, withdrawn ones too, and its releases from every source.
    async fn filing(self, mut releases: Releases) -> Result<Filing<'a>, StoreError> {
        let directory = self.run.directory;
        let providers = [Some(self.provider), directory.twin(self.provider)];
        let mut known = Vec::new();
        let keep = |bug: Bug| {
            known.extend(
                providers
                    .contains(&Some(&directory.canonical(&bug.provider)))
                    .then(|| Entry::new(bug, directory)),
            );
            Ok::<_, StoreError>(())
        };
        self.run.store.each_bug(keep).await?;
        releases.add_fixes(self.run.store.fixes(self.provider).await?.fixes);
        Ok(Filing::new(self.provider, self.repository, known, releases))
    }
}

impl Session<'_> {
    async fn run(&mut self) -> Result<Summary, ImportError> {
        // Without a token each request counts, so what the last run left undone comes before any news.
        let is_resumed = self.position.search.is_some() || !self.position.unread.is_empty();
        let mut filing = self.import.filing(self.position.releases.clone()).await?;
        if is_resumed {
            self.finish_search(&mut filing).await?;
            self.read_threads(&mut filing).await?;
        }
        self.read_releases().await?;
        self.read_changelog().await?;
        filing.releases = self.position.releases.clone();
        filing.releases.add_fixes(self.import.run.store.fixes(self.import.provider).await?.fixes);
        self.position.search = Some(Search::for_changes_since(self.position.since));
        self.finish_search(&mut filing).await?;
        self.read_threads(&mut filing).await?;
        Ok(Summary { bugs: Some(filing.tally()), fixes: Some(self.fixes) })
    }

    async fn finish_search(&mut self, filing: &mut Filing<'_>) -> Result<(), ImportError> {
        while let Some(search) = &mut self.position.search {
            let mut issues = search.next_page(&self.client, &mut self.position.repository).await?;
            // The last issue of the search before comes again.
            issues.retain(|issue| issue.updated_at.is_none() || issue.updated_at != self.position.since);
            if let Some(done) = self.position.search.take_if(|search| search.is_done()) {
                self.position.since = done.has_found_all_before();
            }
            let mut write = self.import.run.store.write().await?;
            for discussion in issues.into_iter().map(Discussion::of) {
                self.take_in(discussion, filing, &mut write).await?;
            }
            self.commit(write).await?;
        }
        Ok(())
    }

    /// A new error is filed at once, so that it matches even if its comments have to wait for a later run.
    async fn take_in(
        &mut self,
        discussion: Discussion,
        filing: &mut Filing<'_>,
        write: &mut Write,
    ) -> Result<(), StoreError> {
        let (issue, thread) = (&discussion.issue, self.import.thread(&discussion, filing));
        let is_worth_reading = if thread.errors.is_empty() {
            issue.has_comments() && !issue.has_label(NOT_BUGS)
        } else {
            issue.has_comments() || issue.is_closed()
        };
        let is_new = !thread.errors.is_empty() && !issue.page().is_some_and(|page| filing.knows(page));
        // A closed one may turn out to be a duplicate, which is to join its original.
        if !is_worth_reading || (is_new && !issue.is_closed() && !self.client.has_token()) {
            filing.file(write, &thread).await?;
        }
        if is_worth_reading {
            self.position.unread.insert(issue.number);
            self.found.insert(issue.number, discussion.issue);
        }
        Ok(())
    }

    async fn read_threads(&mut self, filing: &mut Filing<'_>) -> Result<(), ImportError> {
        let mut has_graphql = self.client.has_token();
        while let Some(&first) = self.position.unread.first() {
            let mut numbers: Vec<u32> =
                self.position.unread.iter().take(Repository::BATCH).copied().collect();
            let batch = if has_graphql {
                self.position.repository.discussions(&self.client, &numbers).await?
            } else {
                None
            };
            let discussions = match batch {
                Some(batch) => batch,
                None => {
                    (has_graphql, numbers) = (false, vec![first]);
                    self.discussion(first, filing).await?.into_iter().collect()
                }
            };
            self.file(&numbers, &discussions, filing).await?;
            if let left @ 1.. = self.position.unread.len()
                && (has_graphql || left % Repository::BATCH == 0)
            {
                (self.import.run.progress)(&format!(
                    "{}: {left} threads left to read",
                    self.import.repository
                ));
            }
        }
        Ok(())
    }

    /// Through the REST API, in up to three requests.
    async fn discussion(&mut self, number: u32, filing: &Filing<'_>) -> Result<Option<Discussion>, ApiError> {
        let (client, repository) = (&self.client, &self.position.repository);
        let issue = match self.found.remove(&number) {
            Some(issue) => Some(issue),
            None => repository.issue(client, number).await?,
        };
        let Some(mut discussion) = issue.map(Discussion::of) else { return Ok(None) };
        discussion.fetch_comments(client, repository, usize::MAX).await?;
        if !self.import.thread(&discussion, filing).errors.is_empty() {
            discussion.fetch_closers(client, repository, usize::MAX).await?;
        }
        Ok(Some(discussion))
    }

    /// `numbers` were asked for. Those that are not among `discussions` are gone.
    async fn file(
        &mut self,
        numbers: &[u32],
        discussions: &[Discussion],
        filing: &mut Filing<'_>,
    ) -> Result<(), StoreError> {
        for number in numbers {
            self.found.remove(number);
            self.position.unread.remove(number);
            self.position.pending.remove(number);
        }
        let mut write = self.import.run.store.write().await?;
        for discussion in discussions {
            let thread = self.import.thread(discussion, filing);
            if filing.file(&mut write, &thread).await? {
                self.position.pending.insert(discussion.issue.number);
            } else if thread.issue.was_completed()
                && !thread.errors.is_empty()
                && !filing.releases.citing.contains_key(&thread.issue.number)
            {
                self.position.uncited.insert(thread.issue.number);
            }
        }
        while self.position.pending.len() > MOST_PENDING {
            self.position.pending.pop_first();
        }
        self.commit(write).await
    }

    async fn commit(&self, mut write: Write) -> Result<(), StoreError> {
        let name = Import::source_name(self.import.repository);
        write.set_source_position(&name, &serde_json::to_string(&self.position)?).await?;
        self.import.run.commit(write).await
    }

    /// A rate limit is no failure of the import, which only has to go on later.
    fn explained(&self, error: ImportError) -> ImportError {
        let ImportError::GitHub(limit @ ApiError::Limited { .. }) = error else { return error };
        let saving = match self.position.unread.len() {
            threads @ 1.. if !self.client.has_token() => format!(
                ". The {threads} threads left need up to {} requests, and would need {} with a token",
                3 * threads,
                threads.div_ceil(Repository::BATCH)
            ),
            _ => String::new(),
        };
        ImportError::Paused(format!(
            "{limit}. What was read is stored, and the next run goes on from there{saving}"
        ))
    }
}

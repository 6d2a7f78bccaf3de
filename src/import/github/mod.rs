//! Bugs from a repository's issues, and fixes from its releases.
//!
//! Each page of issues is committed together with the position after it, so a run can stop anywhere.

mod client;
mod filing;
mod model;
pub(crate) mod statements;
mod thread;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

pub use client::ApiError;
use jiff::Timestamp;
use regex::Regex;
use serde::{Deserialize, Serialize};

use self::client::Client;
use self::filing::Filing;
use self::model::{Comments, Event, Issue, Release};
use self::thread::{Releases, Thread, Tracker};
use super::{ImportError, Run, Summary, Tally, changelog};
use crate::record::{Bug, Entry};
use crate::store::StoreError;
use crate::terraform::{Provider, Version};

/// Not `Debug`: it holds the token.
#[derive(Clone)]
pub struct Access {
    pub api_url: String,
    pub token: Option<String>,
}

pub struct Import<'a> {
    pub run: Run<'a>,
    /// `OWNER/REPO`.
    pub repository: &'a str,
    pub provider: &'a Provider,
}

/// What one run leaves for the next.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Position {
    /// The repository's API address, once it has moved.
    moved_to: Option<String>,
    since: Option<Timestamp>,
    /// The ETag of the first page of each list, by its address.
    etags: BTreeMap<String, String>,
    versions: Vec<Version>,
    citing: BTreeMap<u32, BTreeSet<Version>>,
    /// Issues whose fix is merged or promised, and not yet released.
    pending: BTreeSet<u32>,
}

/// The comments of such issues are not worth a request.
const NOT_BUGS: &[&str] = &["enhancement", "feature", "documentation", "new-resource", "new-data-source"];
const MOST_PENDING: usize = 200;

static CLOSES: LazyLock<Regex> = LazyLock::new(|| {
    crate::terraform::pattern(r"(?i)\b(?:fix(?:e[sd])?|close[sd]?|resolve[sd]?):? +(?:#|\S+/issues/)([0-9]+)")
});

impl Import<'_> {
    pub fn source_name(repository: &str) -> String {
        format!("github {repository}")
    }

    /// Imports the output of `gh issue list --json`.
    pub async fn read_listing(&self, json: &str) -> Result<Summary, ImportError> {
        let malformed =
            |error| ImportError::Format(format!("this is not the output of `gh issue list --json`: {error}"));
        let issues: Vec<Issue> = serde_json::from_str(json).map_err(malformed)?;
        if issues.iter().all(|issue| issue.body.is_none()) && !issues.is_empty() {
            return Err(ImportError::Format(
                "no issue has a body; ask gh for number,title,body,url,state,createdAt,comments".into(),
            ));
        }
        let mut filing = self.filing(&Position::default()).await?;
        let thread = |mut issue: Issue| match issue.comments.take() {
            Some(Comments::Listed(comments)) => {
                Thread::read(issue, &comments, self.tracker(&filing.releases))
            }
            _ => Thread::read(issue, &[], self.tracker(&filing.releases)),
        };
        let threads: Vec<_> = issues.into_iter().map(thread).collect();
        self.file(&mut filing, &threads, None).await?;
        Ok(Summary { bugs: Some(filing.tally()), fixes: None })
    }

    pub async fn read_api(&self, access: &Access) -> Result<Summary, ImportError> {
        let client = Client::new(&access.api_url, access.token.as_deref(), self.run.progress)?;
        let stored = self.run.store.source_position(&Self::source_name(self.repository)).await?;
        let mut position: Position =
            stored.and_then(|json| serde_json::from_str(&json).ok()).unwrap_or_default();
        let fixes = self.read_releases(&client, &mut position).await?;
        let root = self.root(&client, &position);
        let mut filing = self.filing(&position).await?;

        let mut threads = Vec::new();
        for number in position.pending.clone().into_iter().filter(|_| fixes.is_some()) {
            match client.get::<Issue>(&format!("{root}/issues/{number}"), None).await {
                Ok(page) => threads.extend(
                    self.threads(&client, &root, &filing.releases, page.map(|page| page.content)).await?,
                ),
                Err(error) if error.is_gone() => _ = position.pending.remove(&number),
                Err(error) => return Err(error.into()),
            }
        }
        self.file(&mut filing, &threads, Some(&mut position)).await?;

        let since = position.since.map(|since| format!("&since={since}")).unwrap_or_default();
        let first = format!("{root}/issues?state=all&sort=updated&direction=asc&per_page=100{since}");
        let mut next =
            client.get::<Vec<Issue>>(&first, position.etags.get(&first).map(String::as_str)).await?;
        // An ETag covers one page, so it is kept only for a list that has no second.
        let etag = next.as_ref().filter(|page| page.next.is_none()).and_then(|page| page.etag.clone());
        while let Some(page) = next.take() {
            position.since =
                page.content.iter().filter_map(|issue| issue.updated_at).chain(position.since).max();
            position.etags.retain(|url, _| !url.contains("/issues?"));
            position.etags.extend(etag.clone().map(|etag| (first.clone(), etag)));
            let threads = self.threads(&client, &root, &filing.releases, page.content).await?;
            self.file(&mut filing, &threads, Some(&mut position)).await?;
            (self.run.progress)(&format!(
                "{}: read up to {}",
                self.repository,
                position.since.unwrap_or_default()
            ));
            if let Some(url) = page.next {
                next = client.get(&url, None).await?;
            }
        }
        Ok(Summary { bugs: Some(filing.tally()), fixes: Some(fixes.unwrap_or_default()) })
    }

    fn tracker<'a>(&'a self, releases: &'a Releases) -> Tracker<'a> {
        Tracker { provider: self.provider, releases, directory: self.run.directory }
    }

    fn root(&self, client: &Client<'_>, position: &Position) -> String {
        position.moved_to.clone().unwrap_or_else(|| {
            format!("{}/repos/{}", client.base.as_str().trim_end_matches('/'), self.repository)
        })
    }

    /// `None` if they have not changed.
    async fn read_releases(
        &self,
        client: &Client<'_>,
        position: &mut Position,
    ) -> Result<Option<Tally>, ImportError> {
        let url = |position: &Position| format!("{}/releases?per_page=100", self.root(client, position));
        let first = url(position);
        let Some(page) =
            client.get::<Vec<Release>>(&first, position.etags.get(&first).map(String::as_str)).await?
        else {
            return Ok(None);
        };
        if let Some((root, _)) = page.moved_to.as_deref().and_then(|moved| moved.rsplit_once("/releases")) {
            position.moved_to = Some(root.into());
        }
        position.etags.extend(page.etag.map(|etag| (url(position), etag)));
        let mut releases = page.content;
        if let Some(next) = page.next {
            releases.extend(client.all(next).await?);
        }
        let published = releases.into_iter().filter(|release| !release.draft && !release.prerelease);
        let mut notes: Vec<(Version, String)> = published
            .filter_map(|it| {
                Some((it.tag_name.parse().ok().filter(Version::is_stable)?, it.body.unwrap_or_default()))
            })
            .collect();
        notes.sort_by(|(a, _), (b, _)| b.cmp(a));
        position.versions = notes.iter().map(|(version, _)| version.clone()).collect();
        // A release's notes are a changelog's section without its heading.
        let text: String = notes.iter().map(|(version, body)| format!("## {version}\n{body}\n")).collect();
        position.citing = changelog::citations(&text);
        let harvest = changelog::read(&text, self.provider, self.run.directory).unwrap_or_default();
        Ok(harvest.store(self.run, self.provider).await?.fixes)
    }

    /// Gathers what is already known: the provider's bugs, withdrawn ones too, and its releases from every source.
    async fn filing(&self, position: &Position) -> Result<Filing<'_>, StoreError> {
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
        let mut citing = position.citing.clone();
        for fix in self.run.store.fixes(self.provider).await?.fixes {
            fix.refs
                .iter()
                .for_each(|number| _ = citing.entry(*number).or_default().insert(fix.version.clone()));
        }
        Ok(Filing::new(
            self.provider,
            self.repository,
            known,
            Releases { versions: position.versions.clone(), citing },
        ))
    }

    async fn threads(
        &self,
        client: &Client<'_>,
        root: &str,
        releases: &Releases,
        issues: impl IntoIterator<Item = Issue>,
    ) -> Result<Vec<Thread>, ApiError> {
        let mut threads = Vec::new();
        for issue in issues.into_iter().filter(|issue| issue.pull_request.is_none()).collect::<Vec<_>>() {
            let base = format!("{root}/issues/{}", issue.number);
            let has_comments =
                !matches!(issue.comments, Some(Comments::Count(0))) && !issue.has_label(NOT_BUGS);
            let comments = if has_comments {
                client.all(format!("{base}/comments?per_page=100")).await?
            } else {
                Vec::new()
            };
            let mut thread = Thread::read(issue, &comments, self.tracker(releases));
            if !thread.errors.is_empty() && thread.issue.was_completed() {
                let events: Vec<Event> = client.all(format!("{base}/timeline?per_page=100")).await?;
                let mentions = events.into_iter().filter_map(|event| event.source?.issue);
                thread
                    .closing_pulls
                    .extend(mentions.filter(|pull| closes(pull, &thread.issue)).map(|pull| pull.number));
            }
            threads.push(thread);
        }
        Ok(threads)
    }

    async fn file(
        &self,
        filing: &mut Filing<'_>,
        threads: &[Thread],
        position: Option<&mut Position>,
    ) -> Result<(), StoreError> {
        let mut write = self.run.store.write().await?;
        let mut pending = Vec::new();
        for thread in threads {
            pending.push((thread.issue.number, filing.file(&mut write, thread).await?));
        }
        if let Some(position) = position {
            for (number, is_pending) in pending {
                _ = if is_pending {
                    position.pending.insert(number)
                } else {
                    position.pending.remove(&number)
                };
            }
            position.pending = position.pending.iter().rev().take(MOST_PENDING).copied().collect();
            write
                .set_source_position(&Self::source_name(self.repository), &serde_json::to_string(position)?)
                .await?;
        }
        self.run.commit(write).await
    }
}

/// A cross-reference is only a mention, unless it is a merged pull request of the same repository that says so.
fn closes(pull: &Issue, issue: &Issue) -> bool {
    let is_merged = pull.pull_request.as_ref().is_some_and(|pull| pull.merged_at.is_some());
    let mut closed = CLOSES.captures_iter(pull.body.as_deref().unwrap_or_default());
    is_merged
        && pull.repository_page() == issue.repository_page()
        && closed.any(|found| found[1].parse() == Ok(issue.number))
}

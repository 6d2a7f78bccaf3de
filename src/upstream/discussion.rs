//! An issue with its comments and whatever closed it, and how to get them through the REST API.

use std::sync::LazyLock;

use regex::Regex;

use super::Repository;
use super::client::{Client, Result};
use super::model::{Comment, Comments, Event, Issue};
use crate::terraform::pattern;

pub struct Discussion {
    pub issue: Issue,
    pub comments: Vec<Comment>,
    /// Merged pull requests of the same repository that close it.
    pub closing_pulls: Vec<u32>,
    pub closing_commit: Option<String>,
    /// The issue of the same repository that it was marked a duplicate of.
    pub original: Option<u32>,
}

static CLOSES: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)\b(?:fix(?:e[sd])?|close[sd]?|resolve[sd]?):? +(?:https?://[^/\s]+/)?([\w.-]+/[\w.-]+)?(?:#|/issues/)([0-9]+)",
    )
});

impl Discussion {
    /// With what the issue itself holds: for one from `gh issue list`, that is all.
    pub fn of(mut issue: Issue) -> Self {
        let comments = match issue.comments.take_if(|it| matches!(it, Comments::Listed(_))) {
            Some(Comments::Listed(comments)) => comments,
            _ => Vec::new(),
        };
        let pulls = issue.closed_by_pulls.iter().flatten().filter(|pull| pull.is_beside(&issue));
        let closing_pulls = pulls.map(|pull| pull.number).collect();
        Self { issue, comments, closing_pulls, closing_commit: None, original: None }
    }

    pub async fn fetch_comments(
        &mut self,
        client: &Client<'_>,
        repository: &Repository,
        most_pages: usize,
    ) -> Result<()> {
        if self.issue.has_comments() {
            let url = repository.url(client, &format!("/issues/{}/comments?per_page=100", self.issue.number));
            self.comments = client.list(url, most_pages).await?;
        }
        Ok(())
    }

    pub async fn fetch_closers(
        &mut self,
        client: &Client<'_>,
        repository: &Repository,
        most_pages: usize,
    ) -> Result<()> {
        if !self.issue.is_closed() {
            return Ok(());
        }
        let url = repository.url(client, &format!("/issues/{}/timeline?per_page=100", self.issue.number));
        for event in client.list::<Event>(url, most_pages).await? {
            match (event.event.as_deref(), event.source.and_then(|source| source.issue)) {
                (Some("closed"), _) => self.closing_commit = event.commit_id,
                (_, Some(pull)) if closes(&pull, &self.issue) => self.closing_pulls.push(pull.number),
                _ => {}
            }
            self.original =
                event.canonical.filter(|it| repository.has(it)).map(|it| it.number).or(self.original);
        }
        Ok(())
    }
}

/// A cross-reference is only a mention, unless it is a merged pull request of the same repository that says so.
fn closes(pull: &Issue, issue: &Issue) -> bool {
    let is_merged = pull.pull_request.as_ref().is_some_and(|pull| pull.merged_at.is_some());
    let page = issue.repository_page().unwrap_or_default().to_lowercase();
    let names_it = |found: regex::Captures<'_>| {
        found[2].parse() == Ok(issue.number)
            && found.get(1).is_none_or(|name| page.ends_with(&format!("/{}", name.as_str().to_lowercase())))
    };
    is_merged
        && pull.repository_page() == issue.repository_page()
        && CLOSES.captures_iter(pull.body.as_deref().unwrap_or_default()).any(names_it)
}

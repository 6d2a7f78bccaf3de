//! The parts of GitHub's JSON that are read, from the REST API, GraphQL and `gh issue list --json` alike.
//!
//! Nearly everything may be null or absent.

use jiff::Timestamp;
use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::terraform::Version;

#[derive(Debug, Deserialize)]
pub struct Issue {
    pub number: u32,
    pub title: Option<String>,
    pub body: Option<String>,
    /// The web page in REST; `gh` calls it `url`.
    html_url: Option<String>,
    url: Option<String>,
    state: Option<String>,
    #[serde(alias = "stateReason")]
    state_reason: Option<String>,
    #[serde(alias = "createdAt")]
    pub created_at: Option<Timestamp>,
    #[serde(alias = "updatedAt")]
    pub updated_at: Option<Timestamp>,
    #[serde(alias = "authorAssociation")]
    pub author_association: Option<String>,
    pub(super) labels: Option<Vec<Label>>,
    pub pull_request: Option<PullRequest>,
    pub comments: Option<Comments>,
    #[serde(rename = "closedByPullRequestsReferences")]
    pub closed_by_pulls: Option<Vec<Reference>>,
    text_matches: Option<Vec<TextMatch>>,
}

#[derive(Debug, Deserialize)]
pub struct SearchResults {
    pub total_count: usize,
    #[serde(default)]
    pub incomplete_results: bool,
    pub items: Vec<Issue>,
}

#[derive(Debug, Deserialize)]
struct TextMatch {
    object_type: Option<String>,
}

#[derive(Debug, Deserialize)]
#[serde(untagged)]
pub(super) enum Label {
    Name(String),
    Object { name: String },
    Other(IgnoredAny),
}

#[derive(Debug, Deserialize)]
pub struct PullRequest {
    pub merged_at: Option<String>,
}

#[derive(Debug, Deserialize)]
#[serde(untagged)]
pub enum Comments {
    Count(u32),
    Listed(Vec<Comment>),
}

#[derive(Debug, Deserialize)]
pub struct Reference {
    pub number: u32,
    url: Option<String>,
    /// Only GraphQL says.
    merged: Option<bool>,
}

#[derive(Debug, Deserialize)]
pub struct Comment {
    pub body: Option<String>,
    html_url: Option<String>,
    url: Option<String>,
    #[serde(alias = "authorAssociation")]
    pub author_association: Option<String>,
    #[serde(alias = "author")]
    user: Option<User>,
}

#[derive(Debug, Deserialize)]
struct User {
    login: Option<String>,
    #[serde(rename = "type", alias = "__typename")]
    kind: Option<String>,
}

#[derive(Debug, Deserialize)]
pub struct Release {
    tag_name: String,
    pub body: Option<String>,
    pub published_at: Option<String>,
    #[serde(default)]
    draft: bool,
    #[serde(default)]
    prerelease: bool,
}

#[derive(Debug, Deserialize)]
pub struct Event {
    pub event: Option<String>,
    pub commit_id: Option<String>,
    pub canonical: Option<Issue>,
    pub source: Option<EventSource>,
}

#[derive(Debug, Deserialize)]
pub struct EventSource {
    pub issue: Option<Issue>,
}

impl Issue {
    pub fn page(&self) -> Option<&str> {
        web_page([&self.html_url, &self.url])
    }

    pub fn has_comments(&self) -> bool {
        !matches!(self.comments, Some(Comments::Count(0)))
    }

    /// As the REST API counts them.
    pub fn comment_count(&self) -> usize {
        if let Some(Comments::Count(count)) = self.comments { count as usize } else { 0 }
    }

    /// Whether a search found its words in a comment.
    pub fn matched_in_a_comment(&self) -> bool {
        self.text_matches.iter().flatten().any(|found| found.object_type.as_deref() == Some("IssueComment"))
    }

    pub fn is_closed(&self) -> bool {
        self.state.as_deref().is_some_and(|state| state.eq_ignore_ascii_case("closed"))
    }

    /// Whether it was closed as done, and not dropped.
    pub fn was_completed(&self) -> bool {
        self.is_closed() && !self.was_closed_as("not_planned") && !self.was_closed_as("duplicate")
    }

    pub fn is_marked_duplicate(&self) -> bool {
        self.was_closed_as("duplicate") || self.has_label(&["duplicate"])
    }

    fn was_closed_as(&self, reason: &str) -> bool {
        self.state_reason.as_deref().is_some_and(|given| given.eq_ignore_ascii_case(reason))
    }

    pub fn repository_page(&self) -> Option<&str> {
        self.page()?.rsplitn(3, '/').nth(2)
    }

    pub fn has_label(&self, words: &[&str]) -> bool {
        self.labels.iter().flatten().any(|label| match label {
            Label::Name(name) | Label::Object { name } => {
                words.iter().any(|word| name.to_lowercase().contains(word))
            }
            Label::Other(_) => false,
        })
    }
}

impl Reference {
    /// Whether it is in the repository of `issue`, and not a pull request that was dropped.
    pub fn is_beside(&self, issue: &Issue) -> bool {
        let repository = self.url.as_deref().and_then(|url| url.rsplitn(3, '/').nth(2));
        self.merged != Some(false) && (repository.is_none() || repository == issue.repository_page())
    }
}

impl Release {
    pub fn stable_version(&self) -> Option<Version> {
        self.tag_name
            .parse()
            .ok()
            .filter(|version: &Version| version.is_stable() && !self.draft && !self.prerelease)
    }
}

impl Comment {
    pub fn page(&self) -> Option<&str> {
        web_page([&self.html_url, &self.url])
    }

    pub fn is_from_bot(&self) -> bool {
        self.user.as_ref().is_some_and(|user| {
            let login = user.login.as_deref().unwrap_or_default();
            user.kind.as_deref() == Some("Bot")
                || login.ends_with("[bot]")
                || login.starts_with("app/")
                || self.is_from_workflow()
        })
    }

    /// Whether it is from an account through which only the repository's own workflows speak.
    pub fn is_from_workflow(&self) -> bool {
        let login = self.user.as_ref().and_then(|user| user.login.as_deref()).unwrap_or_default();
        ["github-actions", "hashibot"].contains(&login.trim_start_matches("app/").trim_end_matches("[bot]"))
    }
}

/// It becomes a link, so nothing but a web address will do.
fn web_page(addresses: [&Option<String>; 2]) -> Option<&str> {
    addresses
        .into_iter()
        .flatten()
        .next()
        .map(String::as_str)
        .filter(|address| crate::record::is_web_link(address))
}

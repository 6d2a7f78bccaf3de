//! The parts of GitHub's JSON that are read, from the REST API and from `gh issue list --json` alike.
//!
//! Nearly everything may be null or absent.

use jiff::Timestamp;
use serde::Deserialize;
use serde::de::IgnoredAny;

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
    pub author_association: Option<String>,
    labels: Option<Vec<Label>>,
    pub pull_request: Option<PullRequest>,
    pub comments: Option<Comments>,
    #[serde(rename = "closedByPullRequestsReferences")]
    pub closed_by_pulls: Option<Vec<Reference>>,
}

#[derive(Debug, Deserialize)]
#[serde(untagged)]
enum Label {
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
}

#[derive(Debug, Deserialize)]
pub struct Release {
    pub tag_name: String,
    pub body: Option<String>,
    #[serde(default)]
    pub draft: bool,
    #[serde(default)]
    pub prerelease: bool,
}

#[derive(Debug, Deserialize)]
pub struct Event {
    pub source: Option<EventSource>,
}

#[derive(Debug, Deserialize)]
pub struct EventSource {
    pub issue: Option<Issue>,
}

impl Issue {
    pub fn page(&self) -> Option<&str> {
        self.html_url.as_deref().or(self.url.as_deref())
    }

    pub fn is_closed(&self) -> bool {
        self.state.as_deref().is_some_and(|state| state.eq_ignore_ascii_case("closed"))
    }

    /// Whether it was closed as done, and not dropped.
    pub fn was_completed(&self) -> bool {
        self.is_closed() && !self.was_closed_as("not_planned")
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

impl Comment {
    pub fn page(&self) -> Option<&str> {
        self.html_url.as_deref().or(self.url.as_deref())
    }

    pub fn is_from_bot(&self) -> bool {
        let login = self.user.as_ref().and_then(|user| user.login.as_deref()).unwrap_or_default();
        login.ends_with("[bot]") || ["github-actions", "hashibot"].contains(&login.trim_start_matches("app/"))
    }
}

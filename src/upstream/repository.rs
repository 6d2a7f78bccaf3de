//! One repository, wherever it has moved to, and the search of its issues.

use serde::{Deserialize, Serialize};

use super::client::{Client, Page, Result};
use super::model::{Issue, SearchResults};

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Repository {
    /// `OWNER/REPO`.
    pub name: String,
    /// Its API address, once it has moved.
    moved_to: Option<String>,
}

#[derive(Deserialize)]
struct Description {
    full_name: String,
}

impl Repository {
    pub fn named(name: &str) -> Self {
        Self { name: name.into(), moved_to: None }
    }

    /// `path` is empty, or starts with a slash.
    pub fn url(&self, client: &Client<'_>, path: &str) -> String {
        self.moved_to.clone().unwrap_or_else(|| client.url(&format!("/repos/{}", self.name))) + path
    }

    /// Remembers where a request for `path` ended up, which saves a redirect each time.
    pub fn note_move<T>(&mut self, page: &Page<T>, path: &str) {
        if let Some((root, _)) = page.moved_to.as_deref().and_then(|moved| moved.rsplit_once(path)) {
            self.moved_to = Some(root.into());
        }
    }

    /// Whether a web page is one of its issues or pull requests. Owners change, so they are not compared.
    pub fn has(&self, issue: &Issue) -> bool {
        let last_name = |address: &str| address.rsplit('/').next().map(str::to_lowercase);
        issue.repository_page().is_none_or(|page| last_name(page) == last_name(&self.name))
    }

    /// The first page. `parameters` follow the query.
    pub async fn search(
        &mut self,
        client: &Client<'_>,
        terms: &str,
        parameters: &str,
    ) -> Result<Page<SearchResults>> {
        let url = |name: &str| {
            let query = format!("repo:{name} is:issue {terms}");
            let query: String = form_urlencoded::byte_serialize(query.as_bytes()).collect();
            client.url(&format!("/search/issues?q={}&{parameters}", query.replace('+', "%20")))
        };
        match client.search(&url(&self.name)).await {
            // A search does not follow a renamed repository, but everything else does.
            Err(refusal) if refusal.is_unprocessable() => {
                let Description { full_name } = client.get(&self.url(client, "")).await?.content;
                if full_name.eq_ignore_ascii_case(&self.name) {
                    return Err(refusal);
                }
                self.name = full_name;
                client.search(&url(&self.name)).await
            }
            page => page,
        }
    }

    /// `None` if it was deleted, or transferred to another repository.
    pub async fn issue(&self, client: &Client<'_>, number: u32) -> Result<Option<Issue>> {
        match client.get::<Issue>(&self.url(client, &format!("/issues/{number}"))).await {
            Ok(page) => Ok(Some(page.content).filter(|issue| issue.number == number && self.has(issue))),
            Err(error) if error.is_gone() => Ok(None),
            Err(error) => Err(error),
        }
    }
}

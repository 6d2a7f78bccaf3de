//! A draft of an upstream report, and a search for existing ones.
//!
//! The user reads the draft before sending it, so it holds the scrubbed error. One click sends the search,
//! so that holds only what can't be the user's.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::queries;
use crate::signature::Signature;
use crate::terraform::{Provider, Version};

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Report {
    pub title: String,
    /// Markdown.
    pub body: String,
    pub search_url: String,
    /// Where to file it, if the provider's repository is on record.
    pub issues_url: Option<String>,
}

impl Report {
    pub fn draft(
        signature: &Signature,
        sample: &str,
        provider: Option<&Provider>,
        version: Option<&Version>,
        repository: Option<&str>,
    ) -> Self {
        let provider = provider.map_or_else(|| "(which provider?)".into(), Provider::to_string);
        let version = version.map_or_else(|| "(which version?)".into(), Version::to_string);
        let body = format!(
            "### Provider version\n\n{provider} {version}\n\n### Error\n\nNames and values were replaced with neutral ones where they could be told from the text.\n\n```text\n{sample}```\n\n\
             ### Configuration and steps to reproduce\n\n(The smallest configuration that shows it, without secrets.)\n"
        );
        let query: String =
            form_urlencoded::byte_serialize(query(signature, repository).as_bytes()).collect();
        Self {
            title: signature.title(),
            body,
            search_url: format!("https://github.com/search?type=issues&q={query}"),
            issues_url: repository.map(|repository| format!("{repository}/issues")),
        }
    }
}

fn query(signature: &Signature, repository: Option<&str>) -> String {
    let scope = repository.and_then(|url| url.strip_prefix("https://github.com/"));
    let terms = queries(signature).into_iter().next().unwrap_or_default();
    scope.map_or_else(|| terms.clone(), |name| format!("repo:{name} {terms}"))
}

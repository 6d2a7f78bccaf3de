//! A draft of an upstream report, and a search for existing ones.
//!
//! The user reads the draft before sending it, so it holds the scrubbed error. One click sends the search,
//! so that holds only what can't be the user's.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::diagnostic::Kind;
use crate::signature::{Finding, Signature, scrub};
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

/// GitHub refuses a longer query.
const LONGEST_QUERY: usize = 256;

impl Report {
    pub fn draft(
        finding: &Finding,
        provider: Option<&Provider>,
        version: Option<&Version>,
        repository: Option<&str>,
    ) -> Self {
        let provider = provider.map_or_else(|| "(which provider?)".into(), Provider::to_string);
        let version = version.map_or_else(|| "(which version?)".into(), Version::to_string);
        let body = format!(
            "### Provider version\n\n{provider} {version}\n\n### Error\n\nNames and values were replaced with neutral ones where they could be told from the text.\n\n```text\n{}```\n\n\
             ### Configuration and steps to reproduce\n\n(The smallest configuration that shows it, without secrets.)\n",
            scrub(&finding.diagnostic)
        );
        let query: String =
            form_urlencoded::byte_serialize(query(&finding.signature, repository).as_bytes()).collect();
        Self {
            title: finding.signature.title(),
            body,
            search_url: format!("https://github.com/search?type=issues&q={query}"),
            issues_url: repository.map(|repository| format!("{repository}/issues")),
        }
    }
}

/// The most telling terms first, and as many as fit.
fn query(signature: &Signature, repository: Option<&str>) -> String {
    let scope =
        repository.and_then(|url| url.strip_prefix("https://github.com/")).map(|name| format!("repo:{name}"));
    let wording = match (signature.kind, signature.crash_site()) {
        (_, Some(frame)) => frame.function.rsplit('.').next().unwrap_or_default().into(),
        (Kind::PluginCrash, None) if signature.phrase().is_empty() => "Plugin did not respond".into(),
        (Kind::UnknownAfterApply, _) => "invalid result object".into(),
        (Kind::PluginCrash | Kind::Other | Kind::StateUpgrade | Kind::Identity, _) => {
            signature.public_phrase()
        }
        (kind, _) => kind.label().into(),
    };
    // Without frames, the resource type is all that narrows a crash down.
    let resource_type =
        signature.culprit_type().or(signature.resource_type().filter(|_| signature.frames().is_empty()));
    let path = signature.public_path();
    let terms = [resource_type, path.attributes().next_back(), Some(&wording)];
    let terms = terms.into_iter().flatten().filter(|term| !term.is_empty()).map(|term| format!("\"{term}\""));
    scope.into_iter().chain(terms).fold(String::new(), |query, term| {
        let longer = format!("{query} {term}").trim_start().to_owned();
        if longer.len() <= LONGEST_QUERY { longer } else { query }
    })
}

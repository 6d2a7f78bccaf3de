//! Asking a team's server. It is sent scrubbed errors, versions and provider names, and nothing else.

use reqwest::{RequestBuilder, StatusCode, Url};
use serde::de::DeserializeOwned;
use tokio::runtime::Runtime;

use crate::audit::ProviderBugs;
use crate::matcher::{Answer, DiagnosticAnswer, Given};
use crate::root_cause;
use crate::signature::Reading;
use crate::terraform::Provider;

#[derive(Debug, thiserror::Error)]
pub enum RemoteError {
    #[error("{0:?} is not a URL such as https://terrata.example.com")]
    Address(String),
    #[error("{server} could not be reached: {cause}")]
    Unreachable { server: String, cause: String },
    #[error("{server} answered {status}: {detail}")]
    Refused { server: String, status: StatusCode, detail: String },
    #[error("the answer from {server} is not Terrata's: {cause}")]
    Malformed { server: String, cause: String },
}

type Result<T> = std::result::Result<T, RemoteError>;

pub struct Remote {
    http: reqwest::Client,
    runtime: Runtime,
    server: String,
    token: Option<String>,
}

impl Remote {
    pub fn new(server: &str, token: Option<String>) -> Result<Self> {
        let url = Url::parse(server)
            .ok()
            .filter(Url::has_host)
            .ok_or_else(|| RemoteError::Address(server.into()))?;
        let server = server.trim_end_matches('/');
        Ok(Self {
            http: crate::http_client(&url).build().map_err(|error| unreachable(server, &error))?,
            runtime: crate::small_runtime().map_err(|error| unreachable(server, &error))?,
            server: server.into(),
            token,
        })
    }

    /// Adds what the server knows to `answer`. What depends on the user's names and values stays as it is.
    pub(super) fn complete(&self, answer: &mut Answer, reading: &Reading, given: &Given) -> Result<()> {
        if answer.diagnostics.is_empty() {
            return Ok(());
        }
        let text = scrubbed_paste(answer, reading, given);
        let question = serde_json::json!({"text": text, "provider_version": given.provider_version});
        let known: Answer =
            self.send(self.http.post(format!("{}/api/v1/match", self.server)).json(&question))?;
        for (at, local) in answer.diagnostics.iter_mut().enumerate() {
            // A server of another version may scrub differently, but keeps the order.
            let by_sample = known.diagnostics.iter().find(|it| it.sample == local.sample);
            let by_order = known.diagnostics.get(at).filter(|it| it.kind == local.kind);
            if let Some(known) = by_sample.or(by_order) {
                let DiagnosticAnswer { count, addresses, values, advice, possible_causes, .. } =
                    local.clone();
                *local =
                    DiagnosticAnswer { count, addresses, values, advice, possible_causes, ..known.clone() };
            }
        }
        Ok(())
    }

    pub(super) fn bugs_of(&self, provider: &Provider) -> Result<ProviderBugs> {
        let (namespace, name) = (provider.namespace().unwrap_or("-"), provider.name());
        self.send(self.http.get(format!("{}/api/v1/providers/{namespace}/{name}", self.server)))
    }

    fn send<T: DeserializeOwned>(&self, request: RequestBuilder) -> Result<T> {
        let request = self.token.iter().fold(request, RequestBuilder::bearer_auth);
        let server = self.server.clone();
        self.runtime.block_on(async {
            let reply = request.send().await.map_err(|error| unreachable(&server, &error))?;
            let status = reply.status();
            if !status.is_success() {
                let problem: serde_json::Value = reply.json().await.unwrap_or_default();
                let cause = problem["detail"].as_str().unwrap_or("is it a Terrata server?");
                let hint = if status == StatusCode::UNAUTHORIZED { " (set TERRATA_TOKEN)" } else { "" };
                return Err(RemoteError::Refused { server, status, detail: format!("{cause}{hint}") });
            }
            reply.json().await.map_err(|error| RemoteError::Malformed { server, cause: root_cause(&error) })
        })
    }
}

fn unreachable(server: &str, error: &dyn std::error::Error) -> RemoteError {
    RemoteError::Unreachable { server: server.into(), cause: root_cause(error) }
}

/// The scrubbed errors, and then the versions, as `terraform version` prints them.
fn scrubbed_paste(answer: &Answer, reading: &Reading, given: &Given) -> String {
    let errors = answer.diagnostics.iter().map(|diagnostic| format!("{}╵\n", diagnostic.sample));
    let versions = given.stated_versions(reading);
    errors
        .chain(versions.map(|(provider, version)| format!("+ provider {} v{version}\n", provider.source())))
        .collect()
}

//! Asking a team's server. It is sent scrubbed errors, versions and provider names, and nothing else.

use anyhow::{Context, Result, bail};
use clap::Args;
use reqwest::{RequestBuilder, Url};
use serde::de::DeserializeOwned;

use crate::audit::{Knowledge, ProviderBugs};
use crate::catalog::Snapshot;
use crate::matcher::{self, Answer, DiagnosticAnswer, Given};
use crate::record::Directory;
use crate::signature::Reading;
use crate::terraform::Provider;

#[derive(Args)]
#[command(next_help_heading = "Server")]
pub struct Remote {
    /// Ask this Terrata server instead of the local data; only scrubbed errors and versions are sent
    #[arg(long, env = "TERRATA_SERVER", value_name = "URL")]
    server: Option<String>,
    /// The token for that server
    #[arg(long, env = "TERRATA_TOKEN", hide_env_values = true)]
    token: Option<String>,
}

pub struct Client {
    http: reqwest::Client,
    base: String,
    token: Option<String>,
}

impl Remote {
    /// CI systems set an unset secret to the empty string, so that counts as none.
    pub fn client(self) -> Result<Option<Client>> {
        let Some(server) = self.server.filter(|server| !server.is_empty()) else { return Ok(None) };
        let url = Url::parse(&server)
            .ok()
            .filter(Url::has_host)
            .with_context(|| format!("{server:?} is not a URL such as https://terrata.example.com"))?;
        let token = self.token.filter(|token| !token.is_empty());
        Ok(Some(Client {
            http: crate::http_client(&url).build()?,
            base: server.trim_end_matches('/').into(),
            token,
        }))
    }
}

impl Client {
    /// The server supplies what is known. What depends on the user's names and values is worked out here.
    pub async fn answer(&self, reading: &Reading, given: &Given) -> Result<Answer> {
        let mut answer = matcher::answer(&Snapshot::of([], Directory::bundled().into()), reading, given);
        if answer.diagnostics.is_empty() {
            return Ok(answer);
        }
        let locked = given
            .lock_file
            .iter()
            .flat_map(|lock| &lock.providers)
            .map(|locked| (&locked.provider, &locked.version));
        let versions = locked
            .chain(&reading.hints.versions)
            .map(|(provider, version)| format!("+ provider {} v{version}\n", provider.source()));
        let text: String =
            answer.diagnostics.iter().map(|local| format!("{}╵\n", local.sample)).chain(versions).collect();
        let request = self
            .http
            .post(format!("{}/api/v1/match", self.base))
            .json(&serde_json::json!({"text": text, "provider_version": given.provider_version}));
        let known: Answer = self.send(request).await?;
        for (at, local) in answer.diagnostics.iter_mut().enumerate() {
            // A server of another version may fingerprint differently, but keeps the order.
            let same = known
                .diagnostics
                .iter()
                .find(|it| it.sample == local.sample)
                .or(known.diagnostics.get(at).filter(|it| it.kind == local.kind));
            if let Some(known) = same {
                let DiagnosticAnswer { count, addresses, values, advice, possible_causes, .. } =
                    local.clone();
                *local =
                    DiagnosticAnswer { count, addresses, values, advice, possible_causes, ..known.clone() };
            }
        }
        Ok(answer)
    }

    pub async fn bugs_of(&self, provider: &Provider) -> Result<ProviderBugs> {
        self.send(self.http.get(format!(
            "{}/api/v1/providers/{}/{}",
            self.base,
            provider.namespace().unwrap_or("-"),
            provider.name()
        )))
        .await
    }

    pub async fn knowledge(&self, providers: impl IntoIterator<Item = Provider>) -> Result<Knowledge> {
        let mut known = Vec::new();
        for provider in providers {
            known.push(self.bugs_of(&provider).await?);
        }
        Ok(known.into_iter().collect())
    }

    async fn send<T: DeserializeOwned>(&self, request: RequestBuilder) -> Result<T> {
        let request = self.token.iter().fold(request, RequestBuilder::bearer_auth);
        let reply = match request.send().await {
            Ok(reply) => reply,
            Err(error) => bail!("{} could not be reached: {}", self.base, crate::root_cause(&error)),
        };
        let status = reply.status();
        if !status.is_success() {
            let problem: serde_json::Value = reply.json().await.unwrap_or_default();
            let hint = if status == reqwest::StatusCode::UNAUTHORIZED { " (set TERRATA_TOKEN)" } else { "" };
            bail!(
                "{} answered {status}: {}{hint}",
                self.base,
                problem["detail"].as_str().unwrap_or("is it a Terrata server?")
            );
        }
        reply.json().await.with_context(|| format!("the answer from {} is not Terrata's", self.base))
    }
}

//! Asking a team's server. It is sent scrubbed errors, versions, provider names and searches, and nothing else.

use std::time::Duration;

use reqwest::{RequestBuilder, StatusCode, Url};
use serde::de::DeserializeOwned;
use tokio::runtime::Runtime;

use super::SearchResult;
use crate::audit::ProviderBugs;
use crate::index::Query;
use crate::matcher::{self, Answer, ChangeAnswer, DiagnosticAnswer, Given, Status, Upstream};
use crate::paste::NO_UNIT;
use crate::record::{Bug, BugId};
use crate::root_cause;
use crate::signature::Reading;
use crate::terraform::{LockFile, Provider, Version};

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

impl RemoteError {
    /// A proxy answers for a server that is down.
    pub fn is_outage(&self) -> bool {
        match self {
            Self::Unreachable { .. } => true,
            Self::Refused { status, .. } => status.is_server_error(),
            Self::Address(_) | Self::Malformed { .. } => false,
        }
    }
}

#[derive(Clone)]
pub struct Address {
    pub url: String,
    pub token: Option<String>,
}

pub struct Remote {
    http: reqwest::Client,
    runtime: Runtime,
    base: String,
    /// As it is shown.
    server: String,
    token: Option<String>,
}

impl Remote {
    pub fn new(Address { url: server, token }: &Address, patience: Duration) -> Result<Self> {
        let url = Url::parse(server)
            .ok()
            .filter(Url::has_host)
            .ok_or_else(|| RemoteError::Address(without_password(server)))?;
        let base = server.trim_end_matches('/');
        let server = &without_password(base);
        Ok(Self {
            http: crate::http_client(&url)
                .timeout(patience)
                .build()
                .map_err(|error| unreachable(server, &error))?,
            runtime: crate::small_runtime().map_err(|error| unreachable(server, &error))?,
            base: base.into(),
            server: server.into(),
            token: token.clone(),
        })
    }

    /// Adds what the server knows to `answer`. What depends on the user's names and values stays as it is.
    pub(super) fn complete(
        &self,
        answer: &mut Answer,
        reading: &Reading,
        given: &Given,
        upstream: Option<bool>,
    ) -> Result<()> {
        if answer.diagnostics.is_empty() && answer.changes.is_empty() {
            return Ok(());
        }
        // A scrubbed error names no registry, so the server can't tell that a provider is private.
        let of_changes = answer.changes.iter().map(|it| &it.provider);
        let mut providers = answer.diagnostics.iter().map(|it| &it.provider).chain(of_changes).flatten();
        let has_private = providers.any(|provider| given.is_private(provider, reading));
        let question = serde_json::json!({
            "upstream": if has_private { Some(false) } else { upstream },
            "text": scrubbed_paste(answer, reading),
            "provider_version": given.bare,
            "provider_versions": given.by_provider,
            "lock_file": given.lock_file.as_ref().map(LockFile::to_hcl),
        });
        let known: Answer =
            self.send(self.http.post(format!("{}/api/v1/match", self.base)).json(&question))?;
        for (at, local) in answer.diagnostics.iter_mut().enumerate() {
            let by_unit = known.diagnostics.iter().find(|it| it.units.contains(&neutral_unit(at)));
            // A server of another version may scrub differently, but keeps the order.
            let by_sample = || known.diagnostics.iter().find(|it| it.sample == local.sample);
            let by_order = || known.diagnostics.get(at).filter(|it| it.kind == local.kind);
            if let Some(known) = by_unit.or_else(by_sample).or_else(by_order) {
                adopt(local, known.clone());
            }
        }
        for local in &mut answer.changes {
            known
                .changes
                .iter()
                .find(|it| it.sample == local.sample)
                .into_iter()
                .for_each(|known| adopt_change(local, known.clone()));
        }
        for upstream in answer.upstreams_mut().filter(|it| has_private && it.askable().is_some()) {
            *upstream =
                Upstream::refused("A provider in the paste is from a private registry, so nothing is sent.");
        }
        answer.warnings = [matcher::warnings(reading), known.warnings].concat();
        answer.version_choices = known.version_choices;
        Ok(())
    }

    pub(super) fn bugs_of(&self, provider: &Provider, fixes_after: Option<&Version>) -> Result<ProviderBugs> {
        let (namespace, name) = (provider.namespace().unwrap_or("-"), provider.name());
        let query = fixes_after.map(|version| format!("?fixes_after={version}")).unwrap_or_default();
        self.send(self.http.get(format!("{}/api/v1/providers/{namespace}/{name}{query}", self.base)))
    }

    pub(super) fn search(&self, query: &Query) -> Result<SearchResult> {
        let fields = [
            ("q", Some(query.text.clone())),
            ("provider", query.provider.as_ref().map(Provider::to_string)),
            ("limit", Some(query.limit.to_string())),
            ("offset", Some(query.offset.to_string())),
        ];
        let given = fields.into_iter().filter_map(|(name, value)| Some((name, value?)));
        let fields = form_urlencoded::Serializer::new(String::new()).extend_pairs(given).finish();
        self.send(self.http.get(format!("{}/api/v1/bugs?{fields}", self.base)))
    }

    /// The server redirects a merged id.
    pub(super) fn bug(&self, id: &BugId) -> Result<Option<Bug>> {
        match self.send(self.http.get(format!("{}/api/v1/bugs/{id}", self.base))) {
            Err(RemoteError::Refused { status: StatusCode::NOT_FOUND, detail, .. })
                if detail.contains(id.as_str()) =>
            {
                Ok(None)
            }
            outcome => outcome.map(Some),
        }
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

/// Messages end up in logs and in comments.
fn without_password(url: &str) -> String {
    let (scheme, rest) = url.split_at(url.find("://").map_or(0, |at| at + "://".len()));
    format!("{scheme}{}", rest.rsplit('@').next().unwrap_or_default())
}

fn unreachable(server: &str, error: &dyn std::error::Error) -> RemoteError {
    RemoteError::Unreachable { server: server.into(), cause: root_cause(error) }
}

fn adopt(local: &mut DiagnosticAnswer, known: DiagnosticAnswer) {
    // What a plain message means depends on whether a bug explains it.
    if known.status == Status::Known && local.status != Status::Unknown {
        local.advice.meaning = known.advice.meaning;
    }
    local.provider = known.provider;
    local.provider_inferred = known.provider_inferred;
    local.provider_version = known.provider_version;
    local.status = known.status;
    local.headline = known.headline;
    local.matches = known.matches;
    local.fixes = known.fixes;
    local.fix_coverage = known.fix_coverage;
    local.upstream = known.upstream;
    local.report = known.report;
}

fn adopt_change(local: &mut ChangeAnswer, known: ChangeAnswer) {
    local.provider = known.provider;
    local.provider_version = known.provider_version;
    local.matches = known.matches;
    local.fixes = known.fixes;
    local.fix_coverage = known.fix_coverage;
    local.upstream = known.upstream;
    local.report = known.report;
    local.conclude();
}

fn neutral_unit(at: usize) -> String {
    format!("unit-{at}")
}

/// The scrubbed errors, each below the versions that the paste shows for it. In a log of several units,
/// each error is a unit of its own.
fn scrubbed_paste(answer: &Answer, reading: &Reading) -> String {
    let has_units = reading.findings.iter().any(|finding| finding.unit() != NO_UNIT);
    let mut paste = String::new();
    for (at, (finding, diagnostic)) in reading.findings.iter().zip(&answer.diagnostics).enumerate() {
        let releases =
            if has_units || at == 0 { reading.hints.releases.of(finding.unit()) } else { Vec::new() };
        // Of several versions, the last before the error counts.
        let versions =
            releases.iter().rev().map(|it| format!("+ provider {} v{}\n", it.provider.source(), it.version));
        let text = format!("{}╷\n{}╵\n", versions.collect::<String>(), diagnostic.sample);
        let prefix = if has_units { format!("[{}] ", neutral_unit(at)) } else { String::new() };
        paste.extend(text.lines().flat_map(|line| [&prefix, line, "\n"]));
    }
    for change in &answer.changes {
        let in_use = change.provider.as_ref().zip(change.provider_version.as_ref());
        paste.extend(
            in_use.map(|(provider, version)| format!("+ provider {} v{version}\n", provider.source())),
        );
        paste.extend([&change.sample, "\n"]);
    }
    paste
}

//! `/mcp`: the agents' tools over HTTP. Each request stands alone, so any replica can take it.

use std::sync::Arc;

use anyhow::anyhow;
use axum::body::{Body, Bytes};
use axum::extract::{Request, State};
use axum::http::StatusCode;
use axum::http::request::Parts;
use axum::response::{IntoResponse, Response};
use axum::routing::post;
use axum::{Extension, Router};
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};

use super::identity::Viewer;
use super::{Shared, WebError};
use crate::audit::{AuditReport, IgnoreList};
use crate::index::Query;
use crate::matcher::Answer;
use crate::mcp::{Backend, Outcome, Paste, Tools};
use crate::record::{Bug, BugId};
use crate::service::{Advisor, Consulted, Effort, SearchResult, detached};
use crate::terraform::{Provider, Version};
use crate::text;

pub const PATH: &str = "/mcp";

#[derive(Clone)]
struct Served {
    app: Shared,
    viewer: Viewer,
}

pub fn routes() -> Router<Shared> {
    Router::new().route(PATH, post(call))
}

async fn call(
    State(app): State<Shared>,
    Extension(viewer): Extension<Viewer>,
    head: Parts,
    body: Bytes,
) -> Response {
    // The guard has checked the host, the origin and the size.
    let settings = StreamableHttpServerConfig::default()
        .with_legacy_session_mode(false)
        .with_json_response(true)
        .disable_allowed_hosts()
        .with_max_request_body_bytes(usize::MAX);
    let backend = Served { app, viewer };
    let service = StreamableHttpService::new(
        move || Ok(Tools(backend.clone())),
        Arc::new(NeverSessionManager::default()),
        settings,
    );
    // rmcp parses the whole message into a tree.
    detached(async move || {
        if text::is_dense_json(&text::decode(&body)) {
            let detail =
                "the message has too many commas and brackets to be read; send only the end of the log";
            return WebError::new(StatusCode::PAYLOAD_TOO_LARGE, detail).into_response();
        }
        service.handle(Request::from_parts(head, Body::from(body))).await.into_response()
    })
    .await
}

/// A [`WebError`] keeps the database's address and the like to the log.
fn outcome<T>(result: Result<T, impl Into<WebError>>) -> Outcome<T> {
    result.map(|found| Consulted { found, caveat: None }).map_err(|error| anyhow!(error.into().detail))
}

impl Backend for Served {
    async fn answer(&self, paste: Paste) -> Outcome<Answer> {
        let (app, effort) = (Arc::clone(&self.app), Effort::of_input(paste.size()));
        let answer = move |advisor: &Advisor| {
            app.answer(advisor, paste.text.as_bytes(), &paste.given()?, paste.upstream)
        };
        let answered = outcome(self.app.service.work(effort, answer).await)?.found;
        Ok(Consulted { found: self.app.complete(answered, &self.viewer).await, caveat: None })
    }

    async fn search(&self, query: Query) -> Outcome<SearchResult> {
        outcome(self.app.service.search(query).await.map(SearchResult::from))
    }

    async fn bug(&self, id: BugId) -> Outcome<Bug> {
        outcome(self.app.service.kept_bug(&id).await)
    }

    async fn check_upgrade(&self, provider: Provider, versions: [Version; 2]) -> Outcome<AuditReport> {
        let check = move |advisor: &Advisor| {
            advisor.check_upgrade(&provider, versions.each_ref(), None, &IgnoreList::default())
        };
        outcome(self.app.service.work(Effort::Heavy, check).await)
    }
}

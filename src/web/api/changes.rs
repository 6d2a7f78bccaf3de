//! Curation: drafts, single changes, history, and purging.

use axum::extract::{Query, State};
use axum::http::HeaderMap;
use axum::response::Response;
use axum::{Extension, Json};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::bugs::{basis, tagged};
use crate::curation::{Action, Draft};
use crate::record::{Bug, BugId};
use crate::service::Effort;
use crate::signature::Reading;
use crate::store::Change;
use crate::terraform::Provider;
use crate::web::body::Parsed;
use crate::web::identity::Viewer;
use crate::web::input::{HistoryQuery, Id};
use crate::web::{Result, Shared};

#[derive(Deserialize, ToSchema)]
pub struct DraftRequest {
    text: String,
    /// Needed only if the error does not show it.
    provider: Option<Provider>,
}

/// Preview the bug that a paste would make
///
/// Nothing is stored; `PUT` the `bug` to keep it.
#[utoipa::path(post, path = "/api/v1/drafts", request_body = DraftRequest, security(("token" = [])), responses((status = OK, description = "The draft", body = Draft)))]
pub async fn draft(
    State(app): State<Shared>,
    Parsed(Json(request)): Parsed<Json<DraftRequest>>,
) -> Result<Json<Draft>> {
    let DraftRequest { text, provider } = request;
    let effort = Effort::of_input(text.len());
    app.service
        .work(effort, move |advisor| {
            Ok(Json(advisor.draft(&Reading::from_input(text.as_bytes())?, provider)?))
        })
        .await
}

#[derive(Serialize, ToSchema)]
pub struct History {
    /// Newest first.
    changes: Vec<ChangeEntry>,
    /// What to give as `before` for the earlier changes; `null` on the last page.
    next: Option<i64>,
}

#[derive(Serialize, ToSchema)]
pub struct ChangeEntry {
    revision: i64,
    author: String,
    #[schema(format = DateTime)]
    at: String,
    action: String,
    /// `null` for the change that made the bug.
    before: Option<Bug>,
    after: Option<Bug>,
}

/// List a bug's changes
#[utoipa::path(
    get, path = "/api/v1/bugs/{id}/changes", params(("id" = String, Path), HistoryQuery), security(("token" = [])),
    responses((status = OK, description = "The history", body = History))
)]
pub async fn history(
    State(app): State<Shared>,
    Id(id): Id,
    Query(query): Query<HistoryQuery>,
) -> Result<Json<History>> {
    let page = app
        .service
        .history(&id, query.before, query.limit.map_or(usize::MAX, |limit| limit as usize))
        .await?;
    let entry = |(change, records): (Change, Option<(Bug, Bug)>)| {
        let (before, after) = records.unzip();
        ChangeEntry {
            revision: change.revision,
            author: change.author,
            at: change.at.to_string(),
            action: change.action,
            before,
            after,
        }
    };
    Ok(Json(History { changes: page.changes.into_iter().map(entry).collect(), next: page.next }))
}

/// Add a workaround or note, approve, withdraw, merge or revert
#[utoipa::path(
    post, path = "/api/v1/bugs/{id}/changes", request_body = Action, security(("token" = [])),
    params(("id" = String, Path), ("If-Match" = Option<String>, Header, nullable = false)),
    responses((status = OK, description = "The bug after the change; for a note or workaround on a merged bug, the one that was kept", body = Bug, headers(("ETag" = String))))
)]
pub async fn change(
    State(app): State<Shared>,
    Extension(viewer): Extension<Viewer>,
    Id(id): Id,
    headers: HeaderMap,
    Parsed(Json(action)): Parsed<Json<Action>>,
) -> Result<Response> {
    let stored = app.service.apply(viewer.name(), id, action, basis(&headers)?).await?;
    Ok(tagged(stored))
}

#[derive(Deserialize, ToSchema)]
pub struct PurgeRequest {
    #[schema(min_length = 6)]
    secret: String,
}

#[derive(Serialize, ToSchema)]
pub struct Purged {
    /// Empty if the secret was not found, so that it may still be there in another form.
    bugs: Vec<BugId>,
}

/// Remove a leaked secret from every bug and from all history
#[utoipa::path(
    post, path = "/api/v1/purges", request_body = PurgeRequest, security(("token" = [])),
    responses((status = OK, description = "The bugs that held it", body = Purged))
)]
pub async fn purge(
    State(app): State<Shared>,
    Extension(viewer): Extension<Viewer>,
    Parsed(Json(request)): Parsed<Json<PurgeRequest>>,
) -> Result<Json<Purged>> {
    let bugs = app.service.purge(viewer.name(), request.secret).await?;
    Ok(Json(Purged { bugs }))
}

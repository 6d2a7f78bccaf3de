//! `/api/v1/bugs`: searching, reading and replacing records.

use axum::extract::{Query, State};
use axum::http::header::{ETAG, IF_MATCH};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Redirect, Response};
use axum::{Extension, Json};
use serde::Serialize;
use utoipa::ToSchema;

use crate::curation::{Basis, CurationError};
use crate::diagnostic::Kind;
use crate::index::Found;
use crate::record::{Bug, Entry};
use crate::store::StoredBug;
use crate::web::body::Parsed;
use crate::web::identity::Viewer;
use crate::web::input::{Id, Search};
use crate::web::{Result, Shared, WebError};

#[derive(Serialize, ToSchema)]
pub struct SearchResult {
    total: usize,
    /// Best first.
    bugs: Vec<Hit>,
}

/// A bug without its samples.
#[derive(Serialize, ToSchema)]
pub struct Hit {
    #[serde(flatten)]
    bug: Bug,
    kind: Option<Kind>,
}

/// Search the bugs
#[utoipa::path(get, path = "/api/v1/bugs", params(Search), responses((status = OK, description = "One page of the bugs found", body = SearchResult)))]
pub async fn search(State(app): State<Shared>, Query(search): Query<Search>) -> Result<Json<SearchResult>> {
    let Found { total, entries, .. } = app.service.search(search.query()?).await?;
    let hit = |entry: &Entry| Hit { bug: entry.bug.clone(), kind: entry.kinds().next() };
    Ok(Json(SearchResult { total, bugs: entries.iter().map(|entry| hit(entry)).collect() }))
}

/// Read one bug
#[utoipa::path(
    get, path = "/api/v1/bugs/{id}", params(("id" = String, Path, example = "stackit-602")),
    responses(
        (status = OK, description = "The bug, as `terrata export` writes it", body = Bug, headers(("ETag" = String))),
        (status = PERMANENT_REDIRECT, description = "It was merged into another")
    )
)]
pub async fn read(State(app): State<Shared>, Id(id): Id) -> Result<Response> {
    let stored = app.service.bug(&id).await?;
    Ok(match &stored.bug.merged_into {
        Some(into) => Redirect::permanent(&format!("/api/v1/bugs/{into}")).into_response(),
        None => tagged(stored),
    })
}

/// Make or replace a bug
#[utoipa::path(
    put, path = "/api/v1/bugs/{id}", request_body = Bug, security(("token" = [])),
    params(("id" = String, Path), ("If-Match" = Option<String>, Header, nullable = false, description = "The ETag that was read; needed to replace a bug")),
    responses(
        (status = OK, description = "Replaced", body = Bug, headers(("ETag" = String))),
        (status = CREATED, description = "Made", body = Bug, headers(("ETag" = String)))
    )
)]
pub async fn write(
    State(app): State<Shared>,
    Extension(viewer): Extension<Viewer>,
    Id(id): Id,
    headers: HeaderMap,
    Parsed(Json(bug)): Parsed<Json<Bug>>,
) -> Result<Response> {
    if bug.id != id {
        return Err(WebError::unprocessable(format!(
            "the body's id, {}, is not the one in the address; ids never change",
            bug.id
        )));
    }
    let basis = basis(&headers)?;
    let stored = app.service.save(viewer.name(), bug, basis).await?;
    Ok((if basis == Basis::Unstated { StatusCode::CREATED } else { StatusCode::OK }, tagged(stored))
        .into_response())
}

pub fn tagged(stored: StoredBug) -> Response {
    ([(ETAG, format!("\"{}\"", stored.revision))], Json(stored.bug)).into_response()
}

pub fn basis(headers: &HeaderMap) -> Result<Basis> {
    let Some(tag) = headers.get(IF_MATCH) else { return Ok(Basis::Unstated) };
    // A proxy that compresses the answer marks its tag as weak.
    match tag.to_str().unwrap_or_default().trim_start_matches("W/").trim_matches('"') {
        "*" => Ok(Basis::Any),
        revision => revision.parse().map(Basis::Revision).map_err(|_| CurationError::Conflict.into()),
    }
}

//! `/api/v1/bugs`: searching, reading and replacing records.

use axum::extract::{Query, State};
use axum::http::header::{ETAG, IF_MATCH};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Redirect, Response};
use axum::{Extension, Json};

use crate::curation::{Basis, CurationError};
use crate::record::Bug;
use crate::service::SearchResult;
use crate::store::StoredBug;
use crate::web::body::Parsed;
use crate::web::identity::Viewer;
use crate::web::input::{Id, Search};
use crate::web::{Result, Shared, WebError};

/// Search the bugs
#[utoipa::path(get, path = "/api/v1/bugs", params(Search), responses((status = OK, description = "One page of the bugs found", body = SearchResult)))]
pub async fn search(State(app): State<Shared>, Query(search): Query<Search>) -> Result<Json<SearchResult>> {
    Ok(Json(app.service.search(search.query()?).await?.into()))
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

//! `/api/v1/inbox`.

use axum::Json;
use axum::extract::{Path, Query, State};
use axum::http::StatusCode;
use serde::Deserialize;
use utoipa::ToSchema;

use crate::service::Inbox;
use crate::web::body::Parsed;
use crate::web::input::InboxQuery;
use crate::web::{Result, Shared};

/// List the errors that found no match
#[utoipa::path(
    get, path = "/api/v1/inbox", params(InboxQuery), security(("token" = [])),
    responses((status = OK, description = "The inbox", body = Inbox))
)]
pub async fn inbox(State(app): State<Shared>, Query(query): Query<InboxQuery>) -> Result<Json<Inbox>> {
    Ok(Json(app.service.inbox(query.dismissed).await?))
}

#[derive(Deserialize, ToSchema)]
pub struct Dismissal {
    dismissed: bool,
}

/// Dismiss an error, or bring it back
#[utoipa::path(
    post, path = "/api/v1/inbox/{fingerprint}", params(("fingerprint" = String, Path)), request_body = Dismissal,
    security(("token" = [])), responses((status = NO_CONTENT, description = "Done"))
)]
pub async fn dismiss(
    State(app): State<Shared>,
    Path(fingerprint): Path<String>,
    Parsed(Json(request)): Parsed<Json<Dismissal>>,
) -> Result<StatusCode> {
    app.service.dismiss(&fingerprint, request.dismissed).await?;
    Ok(StatusCode::NO_CONTENT)
}

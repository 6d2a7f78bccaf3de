//! `GET /api/v1/inbox`.

use axum::Json;
use axum::extract::State;

use crate::service::Inbox;
use crate::web::{Result, Shared};

/// List the errors that found no match
#[utoipa::path(get, path = "/api/v1/inbox", security(("token" = [])), responses((status = OK, description = "The inbox", body = Inbox)))]
pub async fn inbox(State(app): State<Shared>) -> Result<Json<Inbox>> {
    Ok(Json(app.service.inbox().await?))
}

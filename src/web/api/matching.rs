//! `POST /api/v1/match`.

use axum::Json;
use axum::body::Bytes;
use axum::extract::{Query, State};
use axum::http::HeaderMap;
use axum::http::header::CONTENT_TYPE;
use serde::Deserialize;
use utoipa::{IntoParams, ToSchema};

use crate::matcher::Answer;
use crate::web::identity::text;
use crate::web::{Result, Shared, WebError, input};

#[derive(Deserialize, ToSchema)]
pub struct MatchRequest {
    /// The error, or the whole log.
    #[schema(min_length = 1)]
    text: String,
    #[schema(example = "0.35.0")]
    provider_version: Option<String>,
    /// The text of `.terraform.lock.hcl`.
    lock_file: Option<String>,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct MatchQuery {
    /// For a body that is the paste itself.
    provider_version: Option<String>,
}

/// Match a paste against the known bugs
///
/// With any content type but JSON, the body is the paste. It is never stored or logged.
#[utoipa::path(
    post, path = "/api/v1/match", params(MatchQuery),
    request_body(content((MatchRequest = "application/json"), (String = "text/plain"))),
    responses((status = OK, description = "The answer, with no diagnostics if the text holds no error", body = Answer))
)]
pub async fn match_paste(
    State(app): State<Shared>,
    Query(query): Query<MatchQuery>,
    headers: HeaderMap,
    body: Bytes,
) -> Result<Json<Answer>> {
    let media_type =
        text(&headers, &CONTENT_TYPE).and_then(|kind| kind.split(';').next()).unwrap_or_default();
    let (paste, version, lock_file) = if media_type.trim().eq_ignore_ascii_case("application/json") {
        let malformed = |error| {
            WebError::bad_request(format!("the body is not JSON of the form {{\"text\": \"…\"}}: {error}"))
        };
        let request: MatchRequest = serde_json::from_str(&crate::text::decode(&body)).map_err(malformed)?;
        (request.text.into_bytes(), request.provider_version, request.lock_file)
    } else {
        (body.into(), None, None)
    };
    let given = input::given(version.or(query.provider_version).as_deref(), lock_file.as_deref())?;
    Ok(Json(app.answer(paste, given).await?))
}

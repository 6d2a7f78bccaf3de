//! `POST /api/v1/match`.

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::sync::Arc;

use axum::Extension;
use axum::body::Bytes;
use axum::extract::{Query, State};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use axum_extra::TypedHeader;
use axum_extra::headers::{ContentType, HeaderMapExt, Mime};
use serde::Deserialize;
use utoipa::{IntoParams, ToSchema};

use crate::matcher::{Answer, Given};
use crate::service::{Advisor, Effort};
use crate::web::identity::Viewer;
use crate::web::{Answered, Result, Shared, WebError};

const USUAL_ANSWER: usize = 8 << 10;

#[derive(Default, Deserialize, ToSchema)]
pub struct MatchRequest {
    /// The error, or the whole log.
    #[schema(min_length = 1)]
    text: String,
    /// It goes to the provider of the confident matches.
    #[schema(example = "0.35.0")]
    provider_version: Option<String>,
    /// Versions by `namespace/type`, for a paste of several providers.
    provider_versions: Option<BTreeMap<String, String>>,
    /// The text of `.terraform.lock.hcl`.
    lock_file: Option<String>,
    /// Whether to look for unmatched errors in their providers' trackers. Left out, the server's setting decides.
    upstream: Option<bool>,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct MatchQuery {
    /// For a body that is the paste itself: a version, or a comma-separated list of `namespace/type=version`.
    provider_version: Option<String>,
    /// For a body that is the paste itself: whether to look in the providers' trackers.
    upstream: Option<bool>,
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
    Extension(viewer): Extension<Viewer>,
    headers: HeaderMap,
    body: Bytes,
) -> Result<Response> {
    let is_json = headers
        .typed_get::<ContentType>()
        .is_some_and(|kind| Mime::from(kind).essence_str() == "application/json");
    let (effort, worker_app) = (Effort::of_input(body.len()), Arc::clone(&app));
    // Without a look-up, one trip to a worker does it all: this is the route that bots call in bulk.
    let answer = move |advisor: &Advisor| {
        let request = if is_json { MatchRequest::parse(&body)? } else { MatchRequest::default() };
        let paste = if is_json { request.text.into() } else { body };
        let version = request.provider_version.or(query.provider_version);
        let by_provider = request.provider_versions.unwrap_or_default();
        let given = Given::parse(version.as_deref(), &by_provider, request.lock_file.as_deref())?;
        Ok::<_, WebError>(
            match worker_app.answer(advisor, &paste, &given, request.upstream.or(query.upstream))? {
                Answered::Wholly(answer) => ControlFlow::Break(json(&answer)?),
                partly => ControlFlow::Continue(partly),
            },
        )
    };
    match app.service.work(effort, answer).await? {
        ControlFlow::Break(response) => Ok(response),
        ControlFlow::Continue(partly) => json(&app.complete(partly, &viewer).await),
    }
}

/// As `Json` does it, but in a buffer that seldom has to grow.
fn json(answer: &Answer) -> Result<Response> {
    let mut body = Vec::with_capacity(USUAL_ANSWER);
    serde_json::to_writer(&mut body, answer)
        .map_err(|error| WebError::new(StatusCode::INTERNAL_SERVER_ERROR, error))?;
    Ok((TypedHeader(ContentType::json()), body).into_response())
}

impl MatchRequest {
    fn parse(body: &[u8]) -> Result<Self> {
        serde_json::from_str(&crate::text::decode(body)).map_err(|error| {
            WebError::bad_request(format!("the body is not JSON of the form {{\"text\": \"…\"}}: {error}"))
        })
    }
}

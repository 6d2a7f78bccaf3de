//! What happens around every request: its log line and metrics, caching, and the form of errors.

use std::time::Instant;

use axum::extract::{MatchedPath, Request, State};
use axum::http::header::{ALLOW, CACHE_CONTROL, CONTENT_LENGTH, CONTENT_TYPE};
use axum::http::{HeaderValue, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use tracing::Instrument;

use super::identity::{Viewer, text};
use super::layers::REQUEST_ID;
use super::{Shared, WebError, mcp, pages};

pub async fn observe(State(app): State<Shared>, request: Request, next: Next) -> Response {
    let started = Instant::now();
    let id = text(request.headers(), &REQUEST_ID).unwrap_or_default().to_owned();
    // Only the route's pattern is logged: a path or query could hold pasted text.
    let route = request.extensions().get::<MatchedPath>().cloned();
    let route = route.as_ref().map_or("(no route)", MatchedPath::as_str);
    let (method, uri) = (request.method().clone(), request.uri().clone());

    let mut response = next.run(request).instrument(tracing::info_span!("request", id)).await;
    if response.status().is_client_error() || response.status().is_server_error() {
        let return_to = uri.path_and_query().filter(|_| method.is_safe()).map_or("/", |it| it.as_str());
        let is_page = !uri.path().starts_with("/api/") && uri.path() != mcp::PATH;
        response = presented(response, is_page.then_some(return_to)).await;
    }

    let (status, elapsed) = (response.status().as_u16(), started.elapsed());
    app.metrics.count_request(route, status, elapsed);
    if !["/healthz", "/readyz"].contains(&route) {
        tracing::info!(request_id = id, %method, route, status, microseconds = elapsed.as_micros() as u64, "served");
    }
    // Unless someone is signed in, a browser may keep a page, so that going back restores an answer or a half-filled form.
    let caching =
        if method.is_safe() || route == pages::PASTE_TARGET { "private, no-cache" } else { "no-store" };
    response.headers_mut().entry(CACHE_CONTROL).or_insert(HeaderValue::from_static(caching));
    response
}

/// Gives axum's own refusals the form of ours, and makes a page of any error outside the API.
async fn presented(mut response: Response, page_at: Option<&str>) -> Response {
    // A page or a refusal of MCP's is already as its reader expects it.
    let is_presented = |kind: &str| kind.starts_with("text/html") || kind.starts_with("application/json");
    if text(response.headers(), &CONTENT_TYPE).is_some_and(is_presented) {
        return response;
    }
    let viewer: Viewer = response.extensions_mut().remove().unwrap_or_default();
    let error = match response.extensions_mut().remove::<WebError>() {
        Some(error) => error,
        None => {
            let (parts, body) = response.into_parts();
            let body = axum::body::to_bytes(body, usize::MAX).await.unwrap_or_default();
            let detail = match parts.status {
                StatusCode::NOT_FOUND => "there is nothing at this address".into(),
                StatusCode::METHOD_NOT_ALLOWED => "this address does not take that method".into(),
                _ => crate::text::decode(&body),
            };
            let error = WebError::new(parts.status, detail);
            response = error.clone().into_response();
            response.headers_mut().extend(parts.headers.get(ALLOW).map(|methods| (ALLOW, methods.clone())));
            error
        }
    };
    let Some(return_to) = page_at else { return response };
    let (mut parts, _) = response.into_parts();
    parts.headers.remove(CONTENT_TYPE);
    parts.headers.remove(CONTENT_LENGTH);
    (parts, pages::error(error, viewer, return_to)).into_response()
}

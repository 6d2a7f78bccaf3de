//! Routes for whoever runs the server: health checks and metrics.

use axum::Router;
use axum::extract::State;
use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;
use axum::routing::get;

use super::Shared;

/// The server listens only once its index is open, and matches from that even without a
/// database. So whenever it answers at all, it is ready.
pub fn health() -> Router<Shared> {
    Router::new().route("/healthz", get(async || "ok\n")).route("/readyz", get(async || "ready\n"))
}

pub fn metrics() -> Router<Shared> {
    Router::new().route("/metrics", get(render_metrics))
}

async fn render_metrics(State(app): State<Shared>) -> impl IntoResponse {
    let text = app.metrics.render(app.service.freshness().bugs);
    ([(CONTENT_TYPE, "application/openmetrics-text; version=1.0.0; charset=utf-8")], text)
}

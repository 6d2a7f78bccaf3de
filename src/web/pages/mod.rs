//! The pages: one file for each, with its template's struct and its handlers.

mod admin;
mod bug;
mod bug_form;
mod edit;
mod examples;
mod filters;
mod history;
mod inbox;
mod merge;
mod new;
mod paste;
mod paste_form;
mod provider;
mod search;
mod sign_in;
mod sources;
mod timeline;
mod upgrade;

use askama::Template;
use axum::Router;
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::response::{Html, IntoResponse, Response};
use axum::routing::{get, post};

pub use self::paste::refuse as refuse_paste;
pub use self::sign_in::sign_in_to_send;
use super::identity::Viewer;
use super::{Shared, WebError};

pub const PASTE_TARGET: &str = "/match";

pub fn read() -> Router<Shared> {
    Router::new()
        .route("/", get(paste::form))
        .route(PASTE_TARGET, get(paste::form).post(paste::answer))
        .route("/bugs", get(search::show))
        .route("/bugs/{id}", get(bug::show))
        .route("/providers", get(provider::list))
        .route("/providers/{name}", get(provider::by_name))
        .route("/providers/{namespace}/{name}", get(provider::show))
        .route("/upgrade", get(upgrade::compare))
        .route("/audit", get(upgrade::compare).post(upgrade::audit))
        .route("/sources", get(sources::show))
}

pub fn edit() -> Router<Shared> {
    Router::new()
        .route("/new", get(new::start).post(new::preview))
        .route("/new/keep", post(new::keep))
        .route("/new/save", post(new::create))
        .route("/bugs/{id}/edit", get(edit::open).post(edit::save))
        .route("/bugs/{id}/changes", get(history::show).post(bug::change))
        .route("/bugs/{id}/merge", get(merge::preview))
        .route("/inbox", get(inbox::show).post(inbox::dismiss))
}

pub fn admin() -> Router<Shared> {
    Router::new()
        .route("/admin", get(admin::show))
        .route("/admin/tokens", post(admin::create))
        .route("/admin/revoke", get(admin::confirm_revoke).post(admin::revoke))
        .route("/admin/purge", post(admin::purge))
}

pub fn sign_in() -> Router<Shared> {
    Router::new()
        .route("/sign-in", get(sign_in::form).post(sign_in::sign_in))
        .route("/sign-out", post(sign_in::sign_out))
}

/// Open to all, since the sign-in page needs them.
pub fn assets() -> Router<Shared> {
    let assets = [
        ("/static/terrata.css", "text/css; charset=utf-8", include_str!("../../../static/terrata.css")),
        ("/static/terrata.js", "text/javascript; charset=utf-8", include_str!("../../../static/terrata.js")),
        ("/static/icon.svg", "image/svg+xml", include_str!("../../../static/icon.svg")),
    ];
    assets.into_iter().fold(Router::new(), |router, (path, kind, text)| {
        router.route(path, get(async move || ([(CONTENT_TYPE, kind)], text)))
    })
}

fn page(template: &impl Template) -> Response {
    match template.render() {
        Ok(html) => Html(html).into_response(),
        Err(error) => WebError::new(StatusCode::INTERNAL_SERVER_ERROR, error).into_response(),
    }
}

/// A page with a form, under the status of the refusal that it shows, if any.
fn form_page(template: &impl Template, refusal: Option<&WebError>) -> Response {
    (refusal.map_or(StatusCode::OK, |refusal| refusal.status), page(template)).into_response()
}

#[derive(Template)]
#[template(path = "error.html")]
struct ErrorPage {
    viewer: Viewer,
    error: WebError,
}

pub fn error(error: WebError, viewer: Viewer, return_to: &str) -> Response {
    if error.status == StatusCode::UNAUTHORIZED {
        sign_in::demand(return_to)
    } else {
        page(&ErrorPage { viewer, error })
    }
}

//! Signing in with a token, in exchange for a session cookie.

use askama::Template;
use axum::extract::{Query, State};
use axum::http::header::{ORIGIN, SET_COOKIE};
use axum::http::{HeaderMap, HeaderName, StatusCode};
use axum::response::{IntoResponse, Redirect, Response};
use axum::{Extension, Form};
use serde::Deserialize;

use super::{filters, form_page, page};
use crate::store::SESSION_SECONDS;
use crate::web::body::Parsed;
use crate::web::identity::{SESSION_COOKIE, Viewer, session, text};
use crate::web::{Result, Shared, WebError};

#[derive(Template)]
#[template(path = "sign_in.html")]
struct SignInPage<'a> {
    viewer: Viewer,
    next: &'a str,
    refusal: Option<&'a WebError>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct SignInForm {
    token: String,
    next: String,
}

pub async fn form(Extension(viewer): Extension<Viewer>, Query(query): Query<SignInForm>) -> Response {
    page(&SignInPage { viewer, next: &query.next, refusal: None })
}

/// Shown in place of a page that needs it.
pub fn demand(next: &str) -> Response {
    page(&SignInPage { viewer: Viewer::default(), next, refusal: None })
}

pub async fn sign_in(
    State(app): State<Shared>,
    Extension(viewer): Extension<Viewer>,
    headers: HeaderMap,
    Parsed(Form(form)): Parsed<Form<SignInForm>>,
) -> Result<Response> {
    let Some(session) = app.service.archive().sign_in(&form.token).await? else {
        let refusal =
            WebError::new(StatusCode::UNAUTHORIZED, "that token is not valid; it may have been revoked");
        return Ok(form_page(
            &SignInPage { viewer, next: &form.next, refusal: Some(&refusal) },
            Some(&refusal),
        ));
    };
    // Browsers read `//host` and `/\host` as another site.
    let is_own_page = form.next.starts_with('/')
        && !form.next.starts_with("//")
        && form.next.chars().all(|c| c.is_ascii_graphic() && c != '\\');
    Ok((
        cookie(&session, SESSION_SECONDS, &headers),
        Redirect::to(if is_own_page { &form.next } else { "/" }),
    )
        .into_response())
}

pub async fn sign_out(State(app): State<Shared>, headers: HeaderMap) -> Result<Response> {
    if let Some(session) = session(&headers) {
        app.service.archive().sign_out(session).await?;
    }
    Ok((cookie("", 0, &headers), Redirect::to("/")).into_response())
}

fn cookie(value: &str, seconds: i64, request: &HeaderMap) -> [(HeaderName, String); 1] {
    let is_https = [ORIGIN, HeaderName::from_static("x-forwarded-proto")]
        .iter()
        .any(|name| text(request, name).is_some_and(|it| it.starts_with("https")));
    [(
        SET_COOKIE,
        format!(
            "{SESSION_COOKIE}={value}; Path=/; Max-Age={seconds}; HttpOnly; SameSite=Lax{}",
            if is_https { "; Secure" } else { "" }
        ),
    )]
}

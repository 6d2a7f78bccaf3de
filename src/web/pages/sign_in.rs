//! Signing in with a token, in exchange for a session cookie.

use std::time::Duration;

use askama::Template;
use axum::extract::{Query, State};
use axum::http::header::ORIGIN;
use axum::http::{HeaderMap, HeaderName, StatusCode};
use axum::response::{IntoResponse, Redirect, Response};
use axum::{Extension, Form};
use axum_extra::extract::CookieJar;
use axum_extra::extract::cookie::{Cookie, SameSite};
use serde::Deserialize;

use super::{filters, form_page, page};
use crate::store::SESSION_SECONDS;
use crate::web::body::Parsed;
use crate::web::identity::{SESSION_COOKIE, Viewer, text};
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
        CookieJar::new().add(session_cookie(session, &headers)),
        Redirect::to(if is_own_page { &form.next } else { "/" }),
    )
        .into_response())
}

pub async fn sign_out(State(app): State<Shared>, cookies: CookieJar, headers: HeaderMap) -> Result<Response> {
    if let Some(session) = cookies.get(SESSION_COOKIE) {
        app.service.archive().sign_out(session.value()).await?;
    }
    Ok((cookies.remove(session_cookie(String::new(), &headers)), Redirect::to("/")).into_response())
}

fn session_cookie(session: String, request: &HeaderMap) -> Cookie<'static> {
    let says_https = |name: &HeaderName| text(request, name).is_some_and(|it| it.starts_with("https"));
    Cookie::build((SESSION_COOKIE, session))
        .path("/")
        .max_age(Duration::from_secs(SESSION_SECONDS.unsigned_abs()).try_into().unwrap_or_default())
        .http_only(true)
        .same_site(SameSite::Lax)
        .secure([ORIGIN, HeaderName::from_static("x-forwarded-proto")].iter().any(says_https))
        .build()
}

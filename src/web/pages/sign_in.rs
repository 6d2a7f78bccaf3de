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
    /// The fields of a form that is sent on to `next` after the sign-in.
    unsent: &'a [Field],
    refusal: Option<&'a WebError>,
}

type Field = (String, String);

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct SignInQuery {
    next: String,
}

pub async fn form(Extension(viewer): Extension<Viewer>, Query(query): Query<SignInQuery>) -> Response {
    page(&SignInPage { viewer, next: &query.next, unsent: &[], refusal: None })
}

/// Shown in place of a page that needs it.
pub fn demand(next: &str) -> Response {
    page(&SignInPage { viewer: Viewer::default(), next, unsent: &[], refusal: None })
}

/// Shown for a form that arrives after its sender's sign-in has ended.
pub fn sign_in_to_send(next: &str, form: &[u8]) -> Response {
    let unsent: Vec<Field> =
        form_urlencoded::parse(form).into_owned().filter(|field| !is_own(field)).collect();
    (
        StatusCode::UNAUTHORIZED,
        page(&SignInPage { viewer: Viewer::default(), next, unsent: &unsent, refusal: None }),
    )
        .into_response()
}

fn is_own((name, _): &Field) -> bool {
    name == "token" || name == "next"
}

pub async fn sign_in(
    State(app): State<Shared>,
    Extension(viewer): Extension<Viewer>,
    headers: HeaderMap,
    Parsed(Form(fields)): Parsed<Form<Vec<Field>>>,
) -> Result<Response> {
    let (own, unsent): (Vec<Field>, Vec<Field>) = fields.into_iter().partition(is_own);
    let [token, next] =
        ["token", "next"].map(|name| own.iter().find(|(it, _)| it == name).map_or("", |(_, value)| value));
    let Some(session) = app.service.archive().sign_in(token).await? else {
        let refusal =
            WebError::new(StatusCode::UNAUTHORIZED, "that token is not valid; it may have been revoked");
        return Ok(form_page(
            &SignInPage { viewer, next, unsent: &unsent, refusal: Some(&refusal) },
            Some(&refusal),
        ));
    };
    // Browsers read `//host` and `/\host` as another site.
    let is_own_page = next.starts_with('/')
        && !next.starts_with("//")
        && next.chars().all(|c| c.is_ascii_graphic() && c != '\\');
    let onward = match (is_own_page, unsent.is_empty()) {
        (false, _) => Redirect::to("/"),
        (true, true) => Redirect::to(next),
        // This makes the browser send the same fields there.
        (true, false) => Redirect::temporary(next),
    };
    Ok((CookieJar::new().add(session_cookie(session, &headers)), onward).into_response())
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

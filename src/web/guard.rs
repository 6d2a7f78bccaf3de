//! What stands before every handler: the rate limit, the role and the body limit.

use std::net::SocketAddr;

use axum::extract::{ConnectInfo, Request, State};
use axum::http::StatusCode;
use axum::http::request::Parts;
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use axum_extra::headers::{CacheControl, ContentType, HeaderMapExt};

use super::admission::Received;
use super::identity::{Client, Credential, Viewer};
use super::{App, Result, Shared, WebError, pages};
use crate::store::Role;

#[derive(Clone, Copy)]
pub enum Need {
    Nothing,
    Role(Role),
}

pub async fn guard(
    State((app, need)): State<(Shared, Need)>,
    ConnectInfo(peer): ConnectInfo<SocketAddr>,
    request: Request,
    next: Next,
) -> Response {
    let (mut parts, body) = request.into_parts();
    let client = app.access.client(peer.ip(), &parts.headers);
    let mut viewer = Viewer::default();
    let admitted = async {
        app.admission.check_rate(&client)?;
        viewer = app.identify(&client, &parts.headers).await?;
        authorize(&app, need, &client, &viewer, &parts)
    };
    let outcome = match admitted.await {
        Ok(()) => {
            parts.extensions.insert(viewer.clone());
            pass_on(&app, need, &viewer, Request::from_parts(parts, body), next).await
        }
        Err(refusal) if refusal.status == StatusCode::UNAUTHORIZED && is_editors_form(need, &parts) => {
            let form = app.admission.receive_from_stranger(body).await;
            form.map(|(form, _)| pages::sign_in_to_send(parts.uri.path(), &form)).map_err(|_| refusal)
        }
        Err(refusal) => Err(refusal),
    };
    let mut response = outcome.into_response();
    if viewer.account.is_some() {
        response.headers_mut().typed_insert(CacheControl::new().with_no_store());
    }
    // An error page shows who is signed in too.
    if !response.status().is_success() {
        response.extensions_mut().insert(viewer);
    }
    response
}

/// Reads the whole body, within its limits, before the handler runs.
async fn pass_on(
    app: &Shared,
    need: Need,
    viewer: &Viewer,
    request: Request,
    next: Next,
) -> Result<Response> {
    let (parts, body) = request.into_parts();
    let received = match need {
        Need::Nothing => {
            app.admission.receive_from_stranger(body).await.map(|(body, share)| Received::Whole(body, share))
        }
        Need::Role(_) => app.admission.receive(body).await,
    };
    match received? {
        Received::Whole(body, _share_of_memory) => {
            Ok(next.run(Request::from_parts(parts, body.into())).await)
        }
        Received::Refused(refusal, ends) if parts.uri.path() == pages::PASTE_TARGET => {
            Ok(pages::refuse_paste(app, viewer.clone(), Request::from_parts(parts, ends.into()), refusal)
                .await)
        }
        Received::Refused(refusal, _) => Err(refusal),
    }
}

/// These have been checked to come from this site, so it is safe to offer to send one again.
fn is_editors_form(need: Need, request: &Parts) -> bool {
    matches!(need, Need::Role(role) if role > Role::Reader)
        && !is_api(request)
        && request.headers.typed_get() == Some(ContentType::form_url_encoded())
}

fn authorize(app: &App, need: Need, client: &Client, viewer: &Viewer, request: &Parts) -> Result<()> {
    let Need::Role(role) = need else { return Ok(()) };
    // Browsers never attach a bearer token by themselves, so API writes can't be forged across sites.
    let needs_bearer = role > Role::Reader && !request.method.is_safe() && is_api(request);
    match viewer.account.as_ref().filter(|account| !needs_bearer || account.credential == Credential::Bearer)
    {
        Some(account) if account.role >= role => Ok(()),
        Some(account) => Err(WebError::new(
            StatusCode::FORBIDDEN,
            format!("this needs the role {role}, and {} has the role {}", account.name, account.role),
        )),
        None if role == Role::Reader && app.access.lets_anyone_read(client) => Ok(()),
        None => Err(WebError::new(
            StatusCode::UNAUTHORIZED,
            format!("this needs a token with the role {role}, sent as `Authorization: Bearer`"),
        )),
    }
}

fn is_api(request: &Parts) -> bool {
    request.uri.path().starts_with("/api/")
}

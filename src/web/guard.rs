//! What stands before every handler: the rate limit, the role and the body limit.

use std::net::SocketAddr;

use axum::extract::{ConnectInfo, Request, State};
use axum::http::StatusCode;
use axum::http::request::Parts;
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};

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
        authorize(&app, need, &client, &viewer, &parts)?;
        app.admission.receive(body).await
    };
    let mut response = match admitted.await {
        Ok(Received::Whole(body, _share_of_memory)) => {
            parts.extensions.insert(viewer.clone());
            next.run(Request::from_parts(parts, body.into())).await
        }
        Ok(Received::Refused(refusal, ends)) if parts.uri.path() == pages::PASTE_TARGET => {
            pages::refuse_paste(&app, viewer.clone(), Request::from_parts(parts, ends.into()), refusal).await
        }
        Ok(Received::Refused(error, _)) | Err(error) => error.into_response(),
    };
    // An error page shows who is signed in too.
    if !response.status().is_success() {
        response.extensions_mut().insert(viewer);
    }
    response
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

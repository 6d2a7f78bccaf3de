//! The admin page: tokens, and purging a leaked secret.

use askama::Template;
use axum::extract::{Query, State};
use axum::response::Response;
use axum::{Extension, Form};
use serde::Deserialize;

use super::{filters, form_page, page};
use crate::store::{Role, Token, TokenName};
use crate::text::counted;
use crate::web::body::Parsed;
use crate::web::identity::Viewer;
use crate::web::input::required;
use crate::web::{App, Result, Shared, WebError};

#[derive(Template)]
#[template(path = "admin.html")]
struct AdminPage<'a> {
    viewer: Viewer,
    tokens: Vec<Token>,
    form: AdminForm,
    done: Option<&'a Done>,
    refusal: Option<&'a WebError>,
}

#[derive(Template)]
#[template(path = "revoke.html")]
struct RevokePage {
    viewer: Viewer,
    name: TokenName,
}

#[derive(Default)]
struct Done {
    message: String,
    new_token: Option<String>,
    is_warning: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct AdminForm {
    name: String,
    role: String,
    secret: String,
}

pub async fn show(State(app): State<Shared>, Extension(viewer): Extension<Viewer>) -> Result<Response> {
    render(&app, viewer, AdminForm::default(), None).await
}

pub async fn create(
    State(app): State<Shared>,
    Extension(viewer): Extension<Viewer>,
    Parsed(Form(form)): Parsed<Form<AdminForm>>,
) -> Result<Response> {
    let result = async {
        let name: TokenName = required("the name", &form.name)?;
        let secret =
            app.service.create_token(viewer.name(), name.clone(), required("the role", &form.role)?).await?;
        Ok(Done {
            message: format!("Here is the token for {name}. Copy it now: it is not shown again."),
            new_token: Some(secret),
            is_warning: false,
        })
    };
    let result = result.await;
    render(&app, viewer, form, Some(result)).await
}

pub async fn confirm_revoke(
    Extension(viewer): Extension<Viewer>,
    Query(form): Query<AdminForm>,
) -> Result<Response> {
    Ok(page(&RevokePage { viewer, name: required("the name", &form.name)? }))
}

pub async fn revoke(
    State(app): State<Shared>,
    Extension(viewer): Extension<Viewer>,
    Parsed(Form(form)): Parsed<Form<AdminForm>>,
) -> Result<Response> {
    let name: TokenName = required("the name", &form.name)?;
    let revoked = app.service.archive().revoke_token(&name).await;
    let message = format!("The token {name} is revoked, and its sessions have ended.");
    let result = revoked.map(|()| Done { message, ..Done::default() }).map_err(Into::into);
    render(&app, viewer, AdminForm::default(), Some(result)).await
}

pub async fn purge(
    State(app): State<Shared>,
    Extension(viewer): Extension<Viewer>,
    Parsed(Form(form)): Parsed<Form<AdminForm>>,
) -> Result<Response> {
    let purged = app.service.purge(viewer.name(), form.secret.clone()).await;
    let done = |bugs: Vec<_>| {
        let message = match bugs.len() {
            0 => "It was not found, so nothing was purged now. Unless it was purged before, copy it exactly as a bug or its history shows it."
                .into(),
            count => format!(
                "Purged from {}. Earlier backups still hold it, so rotate it too.",
                counted(count, "bug")
            ),
        };
        Done { message, new_token: None, is_warning: bugs.is_empty() }
    };
    render(&app, viewer, form, Some(purged.map(done).map_err(Into::into))).await
}

async fn render(
    app: &App,
    viewer: Viewer,
    typed: AdminForm,
    result: Option<Result<Done>>,
) -> Result<Response> {
    let (done, refusal) =
        (result.as_ref().and_then(|it| it.as_ref().ok()), result.as_ref().and_then(|it| it.as_ref().err()));
    let form = if refusal.is_some() { typed } else { AdminForm::default() };
    Ok(form_page(
        &AdminPage { viewer, tokens: app.service.archive().tokens().await?, form, done, refusal },
        refusal,
    ))
}

//! Making a bug from a paste, and editing one.

use askama::Template;
use axum::extract::State;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Redirect, Response};
use axum::{Extension, Form};
use serde::Deserialize;

use super::bug_form::BugForm;
use super::{filters, form_page, page};
use crate::curation::{Basis, CurationError, Draft};
use crate::record::{Bug, BugId};
use crate::service::{Advisor, Effort, ServiceError};
use crate::signature::Reading;
use crate::web::body::Parsed;
use crate::web::identity::Viewer;
use crate::web::input::{Id, required};
use crate::web::{App, Result, Shared, WebError};

#[derive(Template)]
#[template(path = "new.html")]
struct StartPage<'a> {
    viewer: Viewer,
    text: &'a str,
    refusal: Option<&'a WebError>,
}

#[derive(Template)]
#[template(path = "edit.html")]
struct EditPage<'a> {
    viewer: Viewer,
    form: BugForm,
    /// The bug and the revision that is being edited; `None` for a new one.
    editing: Option<(BugId, i64)>,
    draft: Option<Draft>,
    refusal: Option<&'a WebError>,
}

#[derive(Deserialize)]
pub struct StartForm {
    text: String,
}

pub async fn start(Extension(viewer): Extension<Viewer>) -> Response {
    page(&StartPage { viewer, text: "", refusal: None })
}

pub async fn preview(
    State(app): State<Shared>,
    Extension(viewer): Extension<Viewer>,
    Parsed(Form(form)): Parsed<Form<StartForm>>,
) -> Response {
    let text = form.text.clone();
    let draft = move |advisor: &Advisor| -> Result<_> {
        Ok(advisor.draft(Reading::from_input(text.as_bytes())?, None)?)
    };
    let draft = app.service.work(Effort::of_input(form.text.len()), draft).await;
    match draft {
        Ok(draft) => page(&EditPage {
            viewer,
            form: BugForm::of(&draft.bug),
            editing: None,
            draft: Some(draft),
            refusal: None,
        }),
        Err(refusal) => {
            form_page(&StartPage { viewer, text: &form.text, refusal: Some(&refusal) }, Some(&refusal))
        }
    }
}

pub async fn create(
    State(app): State<Shared>,
    Extension(viewer): Extension<Viewer>,
    Parsed(Form(form)): Parsed<Form<BugForm>>,
) -> Response {
    let saved = async {
        let bug = described(&app, &form, None).await?;
        app.service.save(viewer.name(), bug, Basis::Unstated).await.map_err(|error| match error {
            ServiceError::Curation(CurationError::Exists(id)) => {
                WebError::new(StatusCode::CONFLICT, format!("there is already a bug {id}; choose another id"))
            }
            other => other.into(),
        })
    };
    let saved = saved.await.map(|stored| stored.bug.id);
    conclude(saved, EditPage { viewer, form, editing: None, draft: None, refusal: None })
}

#[derive(Deserialize)]
pub struct KeepForm {
    /// As JSON.
    record: String,
}

/// Keeps a hit of a look-up. If its issue is already a bug, that is where this leads.
pub async fn keep(
    State(app): State<Shared>,
    Extension(viewer): Extension<Viewer>,
    Parsed(Form(form)): Parsed<Form<KeepForm>>,
) -> Result<Redirect> {
    let bug: Bug = serde_json::from_str(&form.record).map_err(WebError::unprocessable)?;
    Ok(Redirect::to(&format!("/bugs/{}", app.service.keep(viewer.name(), bug).await?)))
}

pub async fn open(
    State(app): State<Shared>,
    Extension(viewer): Extension<Viewer>,
    Id(id): Id,
) -> Result<Response> {
    let stored = app.service.bug(&id).await?;
    Ok(page(&EditPage {
        viewer,
        form: BugForm::of(&stored.bug),
        editing: Some((id, stored.revision)),
        draft: None,
        refusal: None,
    }))
}

pub async fn save(
    State(app): State<Shared>,
    Extension(viewer): Extension<Viewer>,
    Id(id): Id,
    Parsed(Form(form)): Parsed<Form<BugForm>>,
) -> Result<Response> {
    let mut revision: i64 = required("revision", form.get("revision"))?;
    let saved = async {
        let current = app.service.bug(&id).await?;
        let wanted = described(&app, &form, Some(current.bug.clone())).await?;
        // Once warned, the editor may save over the other change.
        if std::mem::replace(&mut revision, current.revision) != current.revision {
            let fields = current.bug.changed_fields(&wanted).join(", ");
            let warning = format!(
                "{}. Nothing was saved. Your form now differs from the stored bug in: {fields}. Saving again overwrites those",
                CurationError::Conflict
            );
            return Err(WebError::new(StatusCode::CONFLICT, warning));
        }
        Ok(app.service.save(viewer.name(), wanted, Basis::Revision(revision)).await?.bug.id)
    };
    let saved = saved.await;
    Ok(conclude(saved, EditPage { viewer, form, editing: Some((id, revision)), draft: None, refusal: None }))
}

/// The record that the form describes, with its new samples scrubbed.
async fn described(app: &App, form: &BugForm, base: Option<Bug>) -> Result<Bug> {
    let form = form.clone();
    app.service.work(Effort::of_input(form.size()), move |_| form.bug(base.as_ref())).await
}

/// Goes to the saved bug, or shows the form again as it was typed.
fn conclude(saved: Result<BugId>, again: EditPage<'_>) -> Response {
    match saved {
        Ok(id) => Redirect::to(&format!("/bugs/{id}")).into_response(),
        Err(refusal) => form_page(&EditPage { refusal: Some(&refusal), ..again }, Some(&refusal)),
    }
}

//! Editing a bug. What others change meanwhile is kept.

use askama::Template;
use axum::extract::State;
use axum::response::{IntoResponse, Redirect, Response};
use axum::{Extension, Form};

use super::bug_form::BugForm;
use super::{filters, form_page, page};
use crate::curation::{CurationError, Draft};
use crate::record::{Bug, BugId, FieldChange};
use crate::service::{Effort, ServiceError};
use crate::web::body::Parsed;
use crate::web::identity::Viewer;
use crate::web::input::{Id, required};
use crate::web::{App, Result, Shared, WebError};

#[derive(Template)]
#[template(path = "edit.html")]
pub struct EditPage {
    pub viewer: Viewer,
    pub form: BugForm,
    /// The bug and the revision that is being edited; `None` for a new one.
    pub editing: Option<(BugId, i64)>,
    pub draft: Option<Draft>,
    /// From what someone else has stored to what this editor wrote.
    pub clashes: Vec<FieldChange>,
    pub refusal: Option<WebError>,
}

impl EditPage {
    pub fn of(viewer: Viewer, form: BugForm, editing: Option<(BugId, i64)>) -> Self {
        Self { viewer, form, editing, draft: None, clashes: Vec::new(), refusal: None }
    }

    /// Goes to the saved bug, or shows the form again.
    pub fn unless_saved(self, saved: Result<BugId>) -> Response {
        match saved {
            Ok(id) => Redirect::to(&format!("/bugs/{id}")).into_response(),
            Err(refusal) => form_page(&Self { refusal: Some(refusal.clone()), ..self }, Some(&refusal)),
        }
    }
}

pub async fn open(
    State(app): State<Shared>,
    Extension(viewer): Extension<Viewer>,
    Id(id): Id,
) -> Result<Response> {
    let (bug, revision) = app.service.bug_to_edit(&id).await?;
    Ok(match &bug.merged_into {
        Some(into) => Redirect::to(&format!("/bugs/{into}/edit")).into_response(),
        None => page(&EditPage::of(viewer, BugForm::of(&bug), Some((id, revision)))),
    })
}

pub async fn save(
    State(app): State<Shared>,
    Extension(viewer): Extension<Viewer>,
    Id(id): Id,
    Parsed(Form(form)): Parsed<Form<BugForm>>,
) -> Result<Response> {
    let revision: i64 = required("revision", form.get("revision"))?;
    let mut again = EditPage::of(viewer, form, Some((id.clone(), revision)));
    let saved = async {
        let base = app.service.bug_as_of(&id, revision).await?;
        let wanted = described(&app, &again.form, Some(base.clone())).await?;
        let saved = app.service.revise(again.viewer.name(), base, wanted).await;
        // The form comes back with both editors' changes, so that saving it again overrides only the clash.
        if let Err(ServiceError::Curation(CurationError::Clash(clash))) = &saved {
            again.form = BugForm::of(&clash.proposal);
            (again.editing, again.clashes) = (Some((id.clone(), clash.revision)), clash.differences.clone());
        }
        Ok(saved?.bug.id)
    };
    let saved = saved.await;
    Ok(again.unless_saved(saved))
}

/// The record that the form describes, with its new samples scrubbed.
pub async fn described(app: &App, form: &BugForm, base: Option<Bug>) -> Result<Bug> {
    let form = form.clone();
    app.service.work(Effort::of_input(form.size()), move |_| form.bug(base.as_ref())).await
}

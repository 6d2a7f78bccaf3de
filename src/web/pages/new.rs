//! Making a bug: from a paste, from a sighting, or from a hit in a tracker.

use askama::Template;
use axum::extract::State;
use axum::http::StatusCode;
use axum::response::{Redirect, Response};
use axum::{Extension, Form};
use serde::Deserialize;

use super::bug_form::BugForm;
use super::edit::{EditPage, described};
use super::paste_form::LARGEST_ECHO;
use super::{filters, form_page, page};
use crate::curation::{Basis, Choice, CurationError, Draft};
use crate::matcher::Given;
use crate::record::{Bug, BugId};
use crate::service::{Advisor, Effort, ServiceError};
use crate::signature::Reading;
use crate::terraform::head;
use crate::web::body::Parsed;
use crate::web::identity::Viewer;
use crate::web::input::optional;
use crate::web::{App, Result, Shared, WebError};

#[derive(Template)]
#[template(path = "new.html")]
struct StartPage<'a> {
    viewer: Viewer,
    text: &'a str,
    refusal: Option<&'a WebError>,
}

#[derive(Template)]
#[template(path = "choose.html")]
struct ChoicePage {
    viewer: Viewer,
    choices: Vec<Choice>,
}

#[derive(Deserialize)]
pub struct StartForm {
    text: String,
    provider: Option<String>,
    version: Option<String>,
    /// Set when the editor has said that all its errors are of one bug.
    together: Option<String>,
    /// Set when the text is a sighting's sample.
    sighting: Option<String>,
    /// That sighting's.
    fingerprint: Option<String>,
}

pub async fn start(Extension(viewer): Extension<Viewer>) -> Response {
    page(&StartPage { viewer, text: "", refusal: None })
}

pub async fn preview(
    State(app): State<Shared>,
    Extension(viewer): Extension<Viewer>,
    Parsed(Form(form)): Parsed<Form<StartForm>>,
) -> Response {
    let effort = Effort::of_input(form.text.len());
    let render = move |advisor: &Advisor| {
        draft_page(advisor, viewer.clone(), &form).unwrap_or_else(|refusal| {
            form_page(
                &StartPage { viewer, text: head(&form.text, LARGEST_ECHO), refusal: Some(&refusal) },
                Some(&refusal),
            )
        })
    };
    app.service.work(effort, render).await
}

fn draft_page(advisor: &Advisor, viewer: Viewer, form: &StartForm) -> Result<Response> {
    let reading = Reading::from_input(form.text.as_bytes())?;
    let given = Given::parse(form.version.as_deref(), &Default::default(), None)?;
    let answer = advisor.uncounted().answer(&reading, &given)?;
    let choices = Choice::among(&reading, &answer);
    if !choices.is_empty() && form.together.is_none() {
        return Ok(page(&ChoicePage { viewer, choices }));
    }
    let mut draft =
        Draft::from_paste(&reading, &answer, optional("the provider", form.provider.as_deref())?)?;
    if form.sighting.is_some() {
        draft.match_by_words(&reading, form.fingerprint.as_deref());
    }
    let mut fields = BugForm::of(&draft.bug);
    if draft.names_no_provider() {
        fields.clear("provider");
    }
    Ok(page(&EditPage { draft: Some(draft), ..EditPage::of(viewer, fields, None) }))
}

pub async fn create(
    State(app): State<Shared>,
    Extension(viewer): Extension<Viewer>,
    Parsed(Form(form)): Parsed<Form<BugForm>>,
) -> Response {
    let saved = save_new(&app, &viewer, &form).await;
    EditPage::of(viewer, form, None).unless_saved(saved)
}

async fn save_new(app: &App, viewer: &Viewer, form: &BugForm) -> Result<BugId> {
    let bug = described(app, form, None).await?;
    match app.service.save(viewer.name(), bug.clone(), Basis::Unstated).await {
        // The button was clicked twice.
        Err(ServiceError::Curation(CurationError::Exists(id))) if app.service.bug(&id).await?.bug == bug => {
            Ok(id)
        }
        Err(ServiceError::Curation(CurationError::Exists(id))) => Err(WebError::new(
            StatusCode::CONFLICT,
            format!("there is already a bug {id}; choose another id"),
        )),
        saved => Ok(saved?.bug.id),
    }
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

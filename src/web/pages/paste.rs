//! The paste page and its answer.

use std::sync::Arc;

use askama::Template;
use axum::Extension;
use axum::extract::{FromRequest, Request, State};
use axum::response::{IntoResponse, Response};

use super::examples::{EXAMPLES, Example};
use super::paste_form::PasteForm;
use super::{filters, form_page};
use crate::advice::Outlook;
use crate::matcher::{Answer, Status};
use crate::record::{Certainty, Verdict};
use crate::service::{Advisor, Effort, Freshness};
use crate::web::body::Parsed;
use crate::web::identity::Viewer;
use crate::web::{Answered, App, Result, Shared, WebError};

#[derive(Template)]
#[template(path = "paste.html")]
struct PastePage<'a> {
    viewer: Viewer,
    form: PasteForm,
    limit: SizeLimit,
    refusal: Option<&'a WebError>,
    examples: &'static [Example],
    freshness: Freshness,
}

#[derive(Template)]
#[template(path = "answer.html")]
struct AnswerPage {
    viewer: Viewer,
    form: PasteForm,
    limit: SizeLimit,
    answer: Answer,
    caution: Option<&'static str>,
    freshness: Freshness,
}

/// For the script, which can refuse a form while the browser still has all of it.
struct SizeLimit {
    bytes: usize,
    refusal: WebError,
}

impl SizeLimit {
    fn of(app: &App) -> Self {
        Self { bytes: app.admission.max_body(), refusal: app.admission.too_large() }
    }
}

pub async fn form(State(app): State<Shared>, Extension(viewer): Extension<Viewer>) -> Response {
    paste_page(&app, viewer, PasteForm::default(), None)
}

pub async fn answer(
    State(app): State<Shared>,
    Extension(viewer): Extension<Viewer>,
    Parsed(mut form): Parsed<PasteForm>,
) -> Response {
    let (effort, worker_app) = (Effort::of_input(form.size()), Arc::clone(&app));
    let read = move |advisor: &Advisor| {
        let answered = answer_form(&worker_app, advisor, &mut form);
        form.abridge();
        (form, answered)
    };
    let (form, answered) = app.service.work(effort, read).await;
    let answer = match answered {
        Ok(answered) => app.complete(answered, &viewer).await,
        Err(refusal) => return paste_page(&app, viewer, form, Some(&refusal)),
    };
    let caution = answer.rerun.as_ref().and_then(Outlook::caution);
    let (limit, freshness) = (SizeLimit::of(&app), app.service.freshness());
    let page = AnswerPage { viewer, form, limit, answer, caution, freshness };
    app.service.work(effort, move |_| super::page(&page)).await
}

/// Gives back what can be saved of a form that was not let in. The request has its two ends.
pub async fn refuse(app: &Shared, viewer: Viewer, request: Request, refusal: WebError) -> Response {
    let Ok(Parsed(mut form)) = Parsed::<PasteForm>::from_request(request, app).await else {
        return refusal.into_response();
    };
    form.own_up_to_the_gap();
    if let Err(unread) = form.take_in_files() {
        form.notices.push(unread.detail);
    }
    paste_page(app, viewer, form, Some(&refusal))
}

fn answer_form(app: &App, advisor: &Advisor, form: &mut PasteForm) -> Result<Answered> {
    form.take_in_files()?;
    let given = form.given()?;
    let uncounted = form.is_sighting.then(|| advisor.uncounted());
    let mut answered =
        app.answer(uncounted.as_ref().unwrap_or(advisor), form.text.as_bytes(), &given, form.upstream)?;
    // A sighting's sample is of no run, and its address is made up.
    let (Answered::Wholly(answer) | Answered::Partly(answer, _)) = &mut answered;
    answer.rerun.take_if(|_| form.is_sighting);
    Ok(answered)
}

fn paste_page(app: &App, viewer: Viewer, form: PasteForm, refusal: Option<&WebError>) -> Response {
    let (limit, freshness) = (SizeLimit::of(app), app.service.freshness());
    form_page(&PastePage { viewer, form, limit, refusal, examples: EXAMPLES, freshness }, refusal)
}

//! The paste page and its answer.

use std::sync::Arc;

use askama::Template;
use axum::Extension;
use axum::body::Bytes;
use axum::extract::{FromRequest, Multipart, Request, State};
use axum::http::header::CONTENT_TYPE;
use axum::response::Response;

use super::examples::{EXAMPLES, Example};
use super::{filters, form_page};
use crate::matcher::{Answer, Status};
use crate::record::{Certainty, Verdict};
use crate::service::{Advisor, Effort, Freshness};
use crate::web::body::Parsed;
use crate::web::identity::{Viewer, text};
use crate::web::{App, Result, Shared, WebError, input};

/// A larger paste is not sent back to be edited.
const LARGEST_ECHO: usize = 256 << 10;

#[derive(Default)]
pub struct PasteForm {
    text: String,
    provider_version: String,
    lock_file: String,
    file: Bytes,
}

#[derive(Template)]
#[template(path = "paste.html")]
struct PastePage<'a> {
    viewer: Viewer,
    form: PasteForm,
    refusal: Option<&'a WebError>,
    examples: &'static [Example],
    freshness: Freshness,
}

#[derive(Template)]
#[template(path = "answer.html")]
struct AnswerPage {
    viewer: Viewer,
    form: PasteForm,
    answer: Answer,
    freshness: Freshness,
}

pub async fn form(State(app): State<Shared>, Extension(viewer): Extension<Viewer>) -> Response {
    paste_page(&app, viewer, PasteForm::default(), None)
}

pub async fn answer(
    State(app): State<Shared>,
    Extension(viewer): Extension<Viewer>,
    Parsed(form): Parsed<PasteForm>,
) -> Response {
    let (effort, worker_app) = (Effort::of_input(form.paste().len()), Arc::clone(&app));
    app.service.work(effort, move |advisor| answer_page(&worker_app, advisor, viewer, form)).await
}

fn answer_page(app: &App, advisor: &Advisor, viewer: Viewer, mut form: PasteForm) -> Response {
    let given = input::given(Some(&form.provider_version), Some(&form.lock_file));
    let answer = match given.and_then(|given| app.answer(advisor, form.paste(), &given)) {
        Ok(answer) => answer,
        Err(refusal) => return paste_page(app, viewer, form, Some(&refusal)),
    };
    // What can't be sent back is replaced by its errors, so that a version can still be added.
    if !form.file.is_empty() || form.text.len() > LARGEST_ECHO {
        let samples: Vec<&str> =
            answer.diagnostics.iter().map(|diagnostic| diagnostic.sample.as_str()).collect();
        form.text = samples.join("\n");
    }
    super::page(&AnswerPage { viewer, form, answer, freshness: app.service.freshness() })
}

fn paste_page(app: &App, viewer: Viewer, form: PasteForm, refusal: Option<&WebError>) -> Response {
    form_page(
        &PastePage { viewer, form, refusal, examples: EXAMPLES, freshness: app.service.freshness() },
        refusal,
    )
}

impl PasteForm {
    /// A chosen file is meant instead of whatever is still in the box.
    fn paste(&self) -> &[u8] {
        if self.file.is_empty() { self.text.as_bytes() } else { &self.file }
    }

    fn set(&mut self, name: &str, value: &str) {
        match name {
            "text" => self.text = value.into(),
            "provider_version" => self.provider_version = value.into(),
            "lock_file" => self.lock_file = value.into(),
            _ => {}
        }
    }
}

impl<S: Send + Sync> FromRequest<S> for PasteForm {
    type Rejection = WebError;

    async fn from_request(request: Request, state: &S) -> Result<Self> {
        let mut form = Self::default();
        if text(request.headers(), &CONTENT_TYPE).is_some_and(|kind| kind.starts_with("multipart/")) {
            let mut fields = Multipart::from_request(request, state).await.map_err(WebError::bad_request)?;
            while let Some(field) = fields.next_field().await.map_err(WebError::bad_request)? {
                let name = field.name().unwrap_or_default().to_owned();
                let is_upload = field.file_name().is_some() && name != "lock_file";
                let bytes = field.bytes().await.map_err(WebError::bad_request)?;
                if is_upload { form.file = bytes } else { form.set(&name, &crate::text::decode(&bytes)) }
            }
        } else {
            let body = Bytes::from_request(request, state).await.map_err(WebError::bad_request)?;
            form_urlencoded::parse(&body).for_each(|(name, value)| form.set(&name, &value));
        }
        Ok(form)
    }
}

//! One bug, and the small changes that an editor makes on its page.

use askama::Template;
use axum::extract::{Query, State};
use axum::response::{IntoResponse, Redirect, Response};
use axum::{Extension, Form};
use axum_extra::TypedHeader;
use axum_extra::headers::CacheControl;
use serde::Deserialize;

use super::timeline::Timeline;
use super::{filters, form_page};
use crate::curation::{Action, Basis};
use crate::record::{Bug, BugId, Certainty, Entry, Origin, State as IssueState, Verdict};
use crate::render;
use crate::service::{Effort, Shown};
use crate::store::StoredBug;
use crate::terraform::Version;
use crate::web::body::Parsed;
use crate::web::identity::Viewer;
use crate::web::input::{Id, optional, required};
use crate::web::{Result, Shared, WebError};

#[derive(Template)]
#[template(path = "bug.html")]
struct BugPage<'a> {
    viewer: Viewer,
    stored: &'a StoredBug,
    bug: &'a Bug,
    entry: Entry,
    typed_version: String,
    version: Option<Version>,
    /// Whether that version is affected, in words.
    check: Option<(Verdict, String)>,
    refusal: Option<&'a WebError>,
    timeline: Timeline,
}

/// Shown when a change is refused. It needs no database, so what was typed survives an outage too.
#[derive(Template)]
#[template(path = "change.html")]
struct RetryPage<'a> {
    viewer: Viewer,
    id: BugId,
    form: ChangeForm,
    refusal: &'a WebError,
}

#[derive(Deserialize)]
pub struct BugQuery {
    #[serde(default)]
    version: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct ChangeForm {
    pub action: String,
    pub text: String,
    pub url: String,
    pub into: String,
    pub revision: String,
}

pub async fn show(
    State(app): State<Shared>,
    Extension(viewer): Extension<Viewer>,
    Id(id): Id,
    Query(query): Query<BugQuery>,
) -> Result<Response> {
    let Shown { stored, entry } = app.service.show(&id).await?;
    if let Some(into) = &stored.bug.merged_into {
        // A merge can be reverted, so nobody may remember where it led.
        return Ok((
            TypedHeader(CacheControl::new().with_no_store()),
            Redirect::permanent(&format!("/bugs/{into}")),
        )
            .into_response());
    }
    let (version, refusal) = match optional("version", Some(&query.version)) {
        Ok(version) => (version, None),
        Err(refusal) => (None, Some(refusal)),
    };
    // Workarounds and notes are Markdown, which is parsed as the page is written.
    let render = move |_: &_| {
        let (bug, refusal) = (&stored.bug, refusal.as_ref());
        let timeline = Timeline::of(bug.history(), version.as_ref());
        let check = version.as_ref().map(|version| render::verdict(bug, version));
        let typed_version = query.version;
        let page =
            BugPage { viewer, stored: &stored, bug, entry, typed_version, version, check, refusal, timeline };
        form_page(&page, refusal)
    };
    Ok(app.service.work(Effort::Light, render).await)
}

pub async fn change(
    State(app): State<Shared>,
    Extension(viewer): Extension<Viewer>,
    Id(id): Id,
    Parsed(Form(form)): Parsed<Form<ChangeForm>>,
) -> Response {
    let applied: Result<_> =
        async { Ok(app.service.apply(viewer.name(), id.clone(), form.action()?, Basis::Unstated).await?) }
            .await;
    match applied {
        Ok(stored) => Redirect::to(&format!("/bugs/{}", stored.bug.id)).into_response(),
        Err(refusal) => refused(viewer, id, form, &refusal),
    }
}

pub fn refused(viewer: Viewer, id: BugId, form: ChangeForm, refusal: &WebError) -> Response {
    form_page(&RetryPage { viewer, id, form, refusal }, Some(refusal))
}

impl ChangeForm {
    fn action(&self) -> Result<Action> {
        let text = self.text.trim().replace("\r\n", "\n");
        Ok(match self.action.as_str() {
            "add-workaround" => Action::AddWorkaround { text, url: optional("the link", Some(&self.url))? },
            "add-note" => Action::AddNote { text },
            "approve" => Action::Approve,
            "withdraw" => Action::Withdraw,
            "reinstate" => Action::Reinstate,
            "merge" => Action::Merge { into: required("the bug to merge into", &self.into)? },
            "revert" => Action::Revert { revision: required("revision", &self.revision)? },
            _ => return Err(WebError::bad_request("the form names no known action")),
        })
    }
}

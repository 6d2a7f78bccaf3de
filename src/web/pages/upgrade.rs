//! Checking an upgrade or a lock file before the apply.

use askama::Template;
use axum::extract::{Query, State};
use axum::response::Response;
use axum::{Extension, Form};
use serde::Deserialize;

use super::{filters, form_page};
use crate::audit::AuditReport;
use crate::matcher::Given;
use crate::render::Section;
use crate::web::body::Parsed;
use crate::web::identity::Viewer;
use crate::web::input::UpgradeQuery;
use crate::web::{App, Result, Shared, WebError};

#[derive(Template)]
#[template(path = "upgrade.html")]
struct UpgradePage<'a> {
    viewer: Viewer,
    query: UpgradeQuery,
    form: LockForm,
    providers: Vec<String>,
    report: Option<&'a AuditReport>,
    refusal: Option<&'a WebError>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct LockForm {
    lock_file: String,
    base: String,
}

pub async fn compare(
    State(app): State<Shared>,
    Extension(viewer): Extension<Viewer>,
    Query(query): Query<UpgradeQuery>,
) -> Response {
    let is_asked = !query.to.is_empty();
    let report = if is_asked { Some(app.check_upgrade(&query).await) } else { None };
    show(&app, viewer, query, LockForm::default(), report.as_ref())
}

pub async fn audit(
    State(app): State<Shared>,
    Extension(viewer): Extension<Viewer>,
    Parsed(Form(mut form)): Parsed<Form<LockForm>>,
) -> Response {
    let report = app.audit(form.lock_file.clone(), Some(form.base.clone())).await;
    for sent_back in [&mut form.lock_file, &mut form.base] {
        sent_back.truncate(sent_back.floor_char_boundary(Given::LARGEST_LOCK_FILE));
    }
    show(&app, viewer, UpgradeQuery::default(), form, Some(&report))
}

fn show(
    app: &App,
    viewer: Viewer,
    query: UpgradeQuery,
    form: LockForm,
    result: Option<&Result<AuditReport>>,
) -> Response {
    let (report, refusal) = (result.and_then(|it| it.as_ref().ok()), result.and_then(|it| it.as_ref().err()));
    let providers = app.service.providers().keys().map(ToString::to_string).collect();
    form_page(&UpgradePage { viewer, query, form, providers, report, refusal }, refusal)
}

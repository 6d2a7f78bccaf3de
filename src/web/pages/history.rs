//! A bug's changes, as what each removed and added.

use askama::Template;
use axum::Extension;
use axum::extract::{Query, State};
use axum::response::Response;

use super::{filters, page};
use crate::service::{Effort, HistoryPage};
use crate::web::identity::Viewer;
use crate::web::input::{HistoryQuery, Id};
use crate::web::{Result, Shared};

const SHOWN: usize = 20;

#[derive(Template)]
#[template(path = "history.html")]
struct Page {
    viewer: Viewer,
    history: HistoryPage,
}

pub async fn show(
    State(app): State<Shared>,
    Extension(viewer): Extension<Viewer>,
    Id(id): Id,
    Query(query): Query<HistoryQuery>,
) -> Result<Response> {
    let history = app.service.history(&id, query.before, SHOWN).await?;
    Ok(app.service.work(Effort::Heavy, |_| page(&Page { viewer, history })).await)
}

//! A bug's changes, field by field.

use askama::Template;
use axum::Extension;
use axum::extract::State;
use axum::response::Response;

use super::{filters, page};
use crate::record::Bug;
use crate::store::Change;
use crate::web::identity::Viewer;
use crate::web::input::Id;
use crate::web::{Result, Shared};

#[derive(Template)]
#[template(path = "history.html")]
struct HistoryPage {
    viewer: Viewer,
    bug: Bug,
    changes: Vec<Change>,
}

pub async fn show(
    State(app): State<Shared>,
    Extension(viewer): Extension<Viewer>,
    Id(id): Id,
) -> Result<Response> {
    let (bug, changes) = app.service.history(&id).await?;
    Ok(page(&HistoryPage { viewer, bug, changes }))
}

impl Change {
    /// Each changed field, with its value before and after.
    fn differences(&self) -> Vec<(String, String, String)> {
        let Some((before, after)) = &self.records else { return Vec::new() };
        let values = [before, after].map(|bug| serde_json::to_value(bug).unwrap_or_default());
        let difference = |field: String| {
            let [before, after] = values
                .each_ref()
                .map(|bug| bug[&field].as_str().map_or_else(|| format!("{:#}", bug[&field]), Into::into));
            (field, before, after)
        };
        before.changed_fields(after).into_iter().map(difference).collect()
    }
}

//! What a merge would do, before it is made.

use askama::Template;
use axum::Extension;
use axum::extract::{Query, State};
use axum::response::Response;

use super::bug::{ChangeForm, refused};
use super::{filters, page};
use crate::curation::MergePreview;
use crate::web::Shared;
use crate::web::identity::Viewer;
use crate::web::input::{Id, required};

#[derive(Template)]
#[template(path = "merge.html")]
struct MergePage {
    viewer: Viewer,
    preview: MergePreview,
}

pub async fn preview(
    State(app): State<Shared>,
    Extension(viewer): Extension<Viewer>,
    Id(id): Id,
    Query(form): Query<ChangeForm>,
) -> Response {
    let preview =
        async { Ok(app.service.preview_merge(&id, &required("the bug to merge into", &form.into)?).await?) };
    match preview.await {
        Ok(preview) => page(&MergePage { viewer, preview }),
        Err(refusal) => refused(viewer, id, ChangeForm { action: "merge".into(), ..form }, &refusal),
    }
}

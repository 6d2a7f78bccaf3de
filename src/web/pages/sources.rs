//! Where the data comes from, and how fresh it is.

use askama::Template;
use axum::Extension;
use axum::extract::State;
use axum::response::Response;

use super::{filters, page};
use crate::service::{Freshness, ProviderSummary};
use crate::store::SourceStatus;
use crate::web::identity::Viewer;
use crate::web::{Result, Shared};

#[derive(Template)]
#[template(path = "sources.html")]
struct SourcesPage {
    viewer: Viewer,
    freshness: Freshness,
    sources: Vec<SourceStatus>,
    providers: Vec<ProviderSummary>,
}

pub async fn show(State(app): State<Shared>, Extension(viewer): Extension<Viewer>) -> Result<Response> {
    let mut providers = app.service.provider_summaries().await?;
    providers.sort_by(|a, b| a.provider.cmp(&b.provider));
    Ok(page(&SourcesPage {
        providers,
        viewer,
        freshness: app.service.freshness(),
        sources: app.service.archive().sources().await?,
    }))
}

//! The list of providers, and one provider's bugs and fixes by resource type.

use askama::Template;
use axum::Extension;
use axum::extract::{Path, Query, State};
use axum::response::Response;
use serde::Deserialize;

use super::{filters, page};
use crate::service::{ProviderOverview, ProviderSummary};
use crate::web::identity::Viewer;
use crate::web::{Result, Shared, WebError};

/// How many bugs are listed for a provider, and for one resource type. The search page has the rest.
const BUGS_OF_PROVIDER: usize = 10;
const BUGS_OF_TYPE: usize = 50;

#[derive(Template)]
#[template(path = "providers.html")]
struct ListPage {
    viewer: Viewer,
    providers: Vec<ProviderSummary>,
}

#[derive(Template)]
#[template(path = "provider.html")]
struct ProviderPage {
    viewer: Viewer,
    resource: Option<String>,
    total_bugs: usize,
    overview: ProviderOverview,
}

#[derive(Deserialize)]
pub struct ProviderQuery {
    resource: Option<String>,
}

pub async fn list(State(app): State<Shared>, Extension(viewer): Extension<Viewer>) -> Result<Response> {
    Ok(page(&ListPage { viewer, providers: app.service.provider_summaries().await? }))
}

pub async fn show(
    State(app): State<Shared>,
    Extension(viewer): Extension<Viewer>,
    Path((namespace, name)): Path<(String, String)>,
    Query(query): Query<ProviderQuery>,
) -> Result<Response> {
    let provider = format!("{namespace}/{name}").parse().map_err(WebError::not_found)?;
    let mut overview = app.service.provider_overview(provider, query.resource.clone()).await?;
    let total_bugs = overview.entries.len();
    overview.entries.truncate(if query.resource.is_some() { BUGS_OF_TYPE } else { BUGS_OF_PROVIDER });
    Ok(page(&ProviderPage { viewer, resource: query.resource, total_bugs, overview }))
}

//! The list of providers, and what is broken in one of them.

use askama::Template;
use axum::Extension;
use axum::extract::{Path, Query, State};
use axum::response::{IntoResponse, Redirect, Response};
use serde::Deserialize;

use super::{filters, form_page, page};
use crate::service::{Advisor, Effort, Focus, ProviderOverview, ProviderSummary};
use crate::terraform::{Provider, Version};
use crate::web::identity::Viewer;
use crate::web::input::optional;
use crate::web::{Result, Shared, WebError};

/// How many bugs or fixes are shown before the rest is folded, and how many bugs are listed at all.
const SHOWN: usize = 15;
const LISTED: usize = 200;

#[derive(Template)]
#[template(path = "providers.html")]
struct ListPage {
    viewer: Viewer,
    name: String,
    providers: Vec<ProviderSummary>,
}

#[derive(Template)]
#[template(path = "provider.html")]
struct ProviderPage<'a> {
    viewer: Viewer,
    query: ProviderQuery,
    version: Option<Version>,
    refusal: Option<&'a WebError>,
    overview: ProviderOverview,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct ListQuery {
    name: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct ProviderQuery {
    resource: String,
    version: String,
}

pub async fn list(
    State(app): State<Shared>,
    Extension(viewer): Extension<Viewer>,
    Query(ListQuery { name }): Query<ListQuery>,
) -> Result<Response> {
    let (mut providers, wanted) = (app.service.provider_summaries().await?, name.trim().to_lowercase());
    providers.retain(|summary| summary.provider.as_str().contains(&wanted));
    Ok(page(&ListPage { viewer, name, providers }))
}

/// Leads to the one provider of that name, or to a choice.
pub async fn by_name(State(app): State<Shared>, Path(name): Path<String>) -> Result<Redirect> {
    let given: Provider = name.parse().map_err(WebError::not_found)?;
    let namesakes: Vec<Provider> =
        app.service.providers().into_keys().filter(|it| it.agrees_with(&given)).collect();
    Ok(Redirect::to(&match &namesakes[..] {
        [only] => format!("/providers/{only}"),
        _ => format!("/providers?name={}", given.name()),
    }))
}

pub async fn show(
    State(app): State<Shared>,
    Extension(viewer): Extension<Viewer>,
    Path((namespace, name)): Path<(String, String)>,
    Query(query): Query<ProviderQuery>,
) -> Result<Response> {
    let provider: Provider = format!("{namespace}/{name}").parse().map_err(WebError::not_found)?;
    if provider.namespace().is_none() {
        return Ok(by_name(State(app), Path(name)).await?.into_response());
    }
    let render = move |advisor: &Advisor| {
        let version = optional("version", Some(&query.version));
        let (refusal, version) = (version.as_ref().err(), version.clone().unwrap_or_default());
        let overview = advisor.overview(&provider, &query.resource, version.as_ref())?;
        Ok(form_page(&ProviderPage { viewer, query, version, refusal, overview }, refusal))
    };
    app.service.work(Effort::Heavy, render).await
}

impl ProviderPage<'_> {
    /// What is shown at first, and what is folded.
    fn split<'a, T>(&self, items: &'a [T]) -> (&'a [T], &'a [T]) {
        items[..LISTED.min(items.len())].split_at(SHOWN.min(items.len()))
    }
}

//! Keyword search.

use std::sync::Arc;

use askama::Template;
use axum::Extension;
use axum::extract::{Query, State};
use axum::response::Response;

use super::{filters, page};
use crate::diagnostic::Kind;
use crate::index::Found;
use crate::record::Entry;
use crate::terraform::Version;
use crate::web::identity::Viewer;
use crate::web::input::Search;
use crate::web::{Result, Shared};

const NO_VERSION: Option<Version> = None;

#[derive(Template)]
#[template(path = "search.html")]
struct SearchPage<'a> {
    viewer: Viewer,
    search: &'a Search,
    providers: Vec<String>,
    total: usize,
    offset: usize,
    entries: Vec<Arc<Entry>>,
    /// Each filter, what there is without it, and the link to that.
    emptied_by: Vec<(&'static str, usize, String)>,
    previous: Option<String>,
    next: Option<String>,
}

pub async fn show(
    State(app): State<Shared>,
    Extension(viewer): Extension<Viewer>,
    Query(search): Query<Search>,
) -> Result<Response> {
    let query = search.query()?;
    let Found { total, entries, emptied_by } = app.service.search(query.clone()).await?;
    let (offset, end) = (query.offset, query.offset.saturating_add(query.limit));
    let previous = (offset > 0).then(|| link(&search, "", offset.min(total).saturating_sub(query.limit)));
    let next = (end < total).then(|| link(&search, "", end));
    let emptied_by =
        emptied_by.into_iter().map(|(filter, count)| (filter, count, link(&search, filter, 0))).collect();
    let with_bugs = app.service.providers().into_iter().filter(|(_, bugs)| *bugs > 0);
    let mut providers: Vec<String> = with_bugs.map(|(provider, _)| provider.to_string()).collect();
    // A name that was typed into the address must stay selected.
    providers.extend(search.provider.clone().filter(|given| !given.is_empty() && !providers.contains(given)));
    Ok(page(&SearchPage {
        viewer,
        search: &search,
        providers,
        total,
        offset,
        entries,
        emptied_by,
        previous,
        next,
    }))
}

/// The same search from another offset, and without the filter named `left_out`.
fn link(search: &Search, left_out: &str, offset: usize) -> String {
    let filters = [
        ("provider", &search.provider),
        ("kind", &search.kind),
        ("fixed", &search.fixed),
        ("unreviewed", &search.unreviewed),
        ("withdrawn", &search.withdrawn),
        ("limit", &search.limit),
    ];
    let kept = filters
        .iter()
        .filter(|(name, _)| *name != left_out)
        .filter_map(|(name, value)| Some((name, value.as_ref()?)));
    let query = form_urlencoded::Serializer::new(String::new())
        .append_pair("q", &search.q)
        .extend_pairs(kept)
        .finish();
    format!("/bugs?{query}&offset={offset}")
}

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
use crate::web::identity::Viewer;
use crate::web::input::Search;
use crate::web::{Result, Shared};

#[derive(Template)]
#[template(path = "search.html")]
struct SearchPage<'a> {
    viewer: Viewer,
    search: &'a Search,
    providers: Vec<String>,
    total: usize,
    entries: Vec<Arc<Entry>>,
    previous: Option<String>,
    next: Option<String>,
}

pub async fn show(
    State(app): State<Shared>,
    Extension(viewer): Extension<Viewer>,
    Query(search): Query<Search>,
) -> Result<Response> {
    let query = search.query()?;
    let Found { total, entries } = app.service.search(query.clone()).await?;
    let link = |offset: usize| {
        let filters = [
            ("provider", &search.provider),
            ("kind", &search.kind),
            ("fixed", &search.fixed),
            ("unreviewed", &search.unreviewed),
            ("limit", &search.limit),
        ];
        let mut link = form_urlencoded::Serializer::new(String::new());
        link.append_pair("q", &search.q)
            .extend_pairs(filters.iter().filter_map(|(name, value)| Some((name, value.as_ref()?))));
        format!("/bugs?{}&offset={offset}", link.finish())
    };
    let end = query.offset.saturating_add(query.limit);
    let (previous, next) = (
        (query.offset > 0).then(|| link(query.offset.saturating_sub(query.limit))),
        (end < total).then(|| link(end)),
    );
    let with_bugs = app.service.providers().into_iter().filter(|(_, bugs)| *bugs > 0);
    let providers = with_bugs.map(|(provider, _)| provider.to_string()).collect();
    Ok(page(&SearchPage { viewer, search: &search, providers, total, entries, previous, next }))
}

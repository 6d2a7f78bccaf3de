//! The list of providers, and one provider's bugs and fixes by resource type.

use std::collections::BTreeMap;

use askama::Template;
use axum::Extension;
use axum::extract::{Path, Query, State};
use axum::response::Response;
use serde::Deserialize;

use super::{filters, page};
use crate::catalog::{Entry, ProviderFixes};
use crate::record::Fix;
use crate::terraform::Provider;
use crate::web::identity::Viewer;
use crate::web::{Result, Shared, WebError};

/// The search page has the rest.
const MOST_BUGS: usize = 50;
/// Stands for the fixes that name no resource type.
const NO_TYPE: &str = "(other)";

#[derive(Template)]
#[template(path = "providers.html")]
struct ListPage<'a> {
    viewer: Viewer,
    /// With their numbers of bugs and fixes.
    providers: Vec<(&'a Provider, usize, usize)>,
}

#[derive(Template)]
#[template(path = "provider.html")]
struct ProviderPage<'a> {
    viewer: Viewer,
    provider: &'a Provider,
    repository: Option<&'a str>,
    resource: Option<&'a str>,
    total_bugs: usize,
    entries: Vec<&'a Entry>,
    known_fixes: Option<&'a ProviderFixes>,
    /// The chosen resource type's, newest first, with their links.
    fixes: Vec<(&'a Fix, Option<String>)>,
    /// Resource types with their numbers of bugs and fixes.
    types: BTreeMap<&'a str, (usize, usize)>,
}

#[derive(Deserialize)]
pub struct ProviderQuery {
    resource: Option<String>,
}

pub async fn list(State(app): State<Shared>, Extension(viewer): Extension<Viewer>) -> Response {
    let snapshot = app.catalog.snapshot();
    let fixes = |provider| snapshot.fixes_of(provider).map_or(0, |fixes| fixes.all().len());
    let mut providers: Vec<_> =
        snapshot.providers().iter().map(|(provider, bugs)| (provider, *bugs, fixes(provider))).collect();
    providers.sort_by_key(|(_, bugs, _)| std::cmp::Reverse(*bugs));
    page(&ListPage { viewer, providers })
}

pub async fn show(
    State(app): State<Shared>,
    Extension(viewer): Extension<Viewer>,
    Path((namespace, name)): Path<(String, String)>,
    Query(query): Query<ProviderQuery>,
) -> Result<Response> {
    let snapshot = app.catalog.snapshot();
    let provider = snapshot.resolve(&format!("{namespace}/{name}").parse().map_err(WebError::not_found)?);
    if !snapshot.providers().contains_key(&provider) {
        return Err(WebError::not_found(format!("no bug or fix of {provider} is on record")));
    }
    let known_fixes = snapshot.fixes_of(&provider);
    let all_fixes = known_fixes.map_or(&[][..], ProviderFixes::all);
    let resource = query.resource.as_deref();
    let (mut types, mut entries, mut fixes) = (BTreeMap::<_, (usize, usize)>::new(), Vec::new(), Vec::new());
    for entry in snapshot.bugs_of(&provider) {
        let names = or_other(entry.resource_types().into_iter().map(|(_, name)| name).collect());
        names.iter().for_each(|name| types.entry(*name).or_default().0 += 1);
        entries.extend(resource.is_none_or(|resource| names.contains(&resource)).then_some(entry));
    }
    for fix in all_fixes.iter().rev() {
        let names = or_other(fix.resource_types.iter().map(String::as_str).collect());
        names.iter().for_each(|name| types.entry(*name).or_default().1 += 1);
        if resource.is_some_and(|resource| names.contains(&resource)) {
            fixes.push((fix, known_fixes.and_then(|known| known.url(fix, &snapshot.directory))));
        }
    }
    entries.sort_by_key(|entry| std::cmp::Reverse(entry.bug.opened));
    let total_bugs = entries.len();
    entries.truncate(if resource.is_some() { MOST_BUGS } else { 10 });
    let repository = snapshot.directory.repository(&provider);
    Ok(page(&ProviderPage {
        viewer,
        provider: &provider,
        repository,
        resource,
        total_bugs,
        entries,
        known_fixes,
        fixes,
        types,
    }))
}

fn or_other(names: Vec<&str>) -> Vec<&str> {
    if names.is_empty() { vec![NO_TYPE] } else { names }
}

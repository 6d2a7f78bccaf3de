//! Reads what pages and the API both take: optional fields, searches, upgrades and lock files.

use std::fmt::Display;
use std::str::FromStr;

use axum::extract::{FromRequestParts, Path};
use axum::http::request::Parts;
use serde::Deserialize;
use utoipa::IntoParams;

use super::{App, Result, WebError};
use crate::audit::{AuditReport, IgnoreList, Project};
use crate::index::Query;
use crate::matcher::Given;
use crate::record::BugId;
use crate::service::{Advisor, Effort, ServiceError};
use crate::terraform::{Provider, Version};

/// A blank field counts as absent, as a form sends it.
pub fn optional<T: FromStr<Err: Display>>(name: &str, text: Option<&str>) -> Result<Option<T>> {
    let given = text.map(str::trim).filter(|text| !text.is_empty());
    given
        .map(|text| text.parse().map_err(|error| WebError::unprocessable(format!("{name}: {error}"))))
        .transpose()
}

pub fn required<T: FromStr<Err: Display>>(name: &str, text: &str) -> Result<T> {
    optional(name, Some(text))?.ok_or_else(|| WebError::unprocessable(format!("{name} is missing")))
}

#[derive(Debug, Default, Deserialize, IntoParams)]
#[serde(default)]
#[into_params(parameter_in = Query)]
pub struct Search {
    /// Words, an error, an address, or an issue's number or link. The bugs that have most of it come first.
    pub q: String,
    /// `namespace/type`, or the type alone.
    pub provider: Option<String>,
    #[param(value_type = Option<crate::diagnostic::Kind>)]
    pub kind: Option<String>,
    /// Whether a fix version is known.
    #[param(value_type = Option<bool>)]
    pub fixed: Option<String>,
    /// Whether it was imported and awaits approval.
    #[param(value_type = Option<bool>)]
    pub unreviewed: Option<String>,
    /// Whether to search the withdrawn bugs instead.
    #[param(value_type = Option<bool>)]
    pub withdrawn: Option<String>,
    /// 20 by default, and never more than 100.
    #[param(value_type = Option<u32>)]
    pub limit: Option<String>,
    #[param(value_type = Option<u32>)]
    pub offset: Option<String>,
}

impl Search {
    pub fn query(&self) -> Result<Query> {
        Ok(Query {
            text: self.q.clone(),
            provider: optional("provider", self.provider.as_deref())?,
            kind: optional("kind", self.kind.as_deref())?,
            fixed: optional("fixed", self.fixed.as_deref())?,
            unreviewed: optional("unreviewed", self.unreviewed.as_deref())?,
            withdrawn: optional("withdrawn", self.withdrawn.as_deref())?.unwrap_or(false),
            limit: optional("limit", self.limit.as_deref())?
                .unwrap_or(Query::USUAL_PAGE)
                .min(Query::LARGEST_PAGE),
            offset: optional("offset", self.offset.as_deref())?.unwrap_or(0),
        })
    }
}

#[derive(Debug, Default, Deserialize, IntoParams)]
#[serde(default)]
#[into_params(parameter_in = Query)]
pub struct UpgradeQuery {
    #[param(required = true, example = "hashicorp/google-beta")]
    pub provider: String,
    #[param(required = true, example = "4.33.0")]
    pub from: String,
    #[param(required = true, example = "4.37.0")]
    pub to: String,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct HistoryQuery {
    /// Only the changes before this revision.
    pub before: Option<i64>,
    /// By default, as many as fit into about 4 MB.
    pub limit: Option<u32>,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct InboxQuery {
    /// Whether to list the dismissed errors instead.
    #[serde(default)]
    pub dismissed: bool,
}

/// The `{id}` of a route. Text that can't be an id names no bug.
pub struct Id(pub BugId);

impl<S: Send + Sync> FromRequestParts<S> for Id {
    type Rejection = WebError;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self> {
        let Path(id) = Path::<String>::from_request_parts(parts, state).await.map_err(WebError::not_found)?;
        id.parse().map(Self).map_err(WebError::not_found)
    }
}

impl App {
    pub(super) async fn check_upgrade(&self, query: &UpgradeQuery) -> Result<AuditReport> {
        let provider: Provider = required("provider", &query.provider)?;
        let (from, to): (Version, Version) = (required("from", &query.from)?, required("to", &query.to)?);
        let check = move |advisor: &Advisor| {
            advisor.check_upgrade(&provider, [&from, &to], None, &IgnoreList::default())
        };
        Ok(self.service.work(Effort::Heavy, check).await?)
    }

    /// Without a configuration, the bugs of every resource type are listed.
    pub(super) async fn audit(&self, lock: String, base: Option<String>) -> Result<AuditReport> {
        let audit = move |advisor: &Advisor| {
            let lock = Given::parse_lock_file(Some(&lock))?
                .ok_or_else(|| WebError::unprocessable("the lock file is empty"))?;
            let mut project = Project::of_lock_file(&lock, advisor.directory());
            if let Some(base) = Given::parse_lock_file(base.as_deref())? {
                project.compare_with(&base, advisor.directory()).map_err(ServiceError::from)?;
            }
            Ok(advisor.audit(&project, &IgnoreList::default())?)
        };
        self.service.work(Effort::Heavy, audit).await
    }
}

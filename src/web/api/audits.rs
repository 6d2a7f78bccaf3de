//! Checks before an apply: a provider's bugs, an upgrade, a lock file.

use axum::Json;
use axum::extract::{Path, Query, State};
use serde::Deserialize;
use utoipa::{IntoParams, ToSchema};

use crate::audit::{AuditReport, ProviderBugs};
use crate::service::Effort;
use crate::web::body::Parsed;
use crate::web::input::{UpgradeQuery, optional, required};
use crate::web::{Result, Shared};

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct FixesQuery {
    /// Adds the fixes of the releases after this version.
    #[param(example = "3.0.0")]
    fixes_after: Option<String>,
}

/// List a provider's bugs, with their versions and resource types
///
/// `terrata audit --server` works from this, so a project's configuration never leaves its machine.
#[utoipa::path(
    get, path = "/api/v1/providers/{namespace}/{type}",
    params(("namespace" = String, Path, example = "hashicorp"), ("type" = String, Path, example = "helm"), FixesQuery),
    responses((status = OK, description = "An empty list for a provider that is not covered", body = ProviderBugs))
)]
pub async fn provider_bugs(
    State(app): State<Shared>,
    Path((namespace, name)): Path<(String, String)>,
    Query(query): Query<FixesQuery>,
) -> Result<Json<ProviderBugs>> {
    let provider = required("provider", &format!("{namespace}/{name}"))?;
    let after = optional("fixes_after", query.fixes_after.as_deref())?;
    Ok(Json(
        app.service.work(Effort::Heavy, move |advisor| advisor.bugs_of(&provider, after.as_ref())).await?,
    ))
}

/// Compare two versions of a provider
#[utoipa::path(
    get, path = "/api/v1/upgrade-check", params(UpgradeQuery),
    responses((status = OK, description = "`findings` are the bugs that the upgrade walks into", body = AuditReport))
)]
pub async fn upgrade_check(
    State(app): State<Shared>,
    Query(query): Query<UpgradeQuery>,
) -> Result<Json<AuditReport>> {
    app.check_upgrade(&query).await.map(Json)
}

#[derive(Deserialize, ToSchema)]
pub struct AuditRequest {
    /// The text of `.terraform.lock.hcl`.
    lock_file: String,
    /// The lock file before a change; with it, only what the change brings in is found.
    base: Option<String>,
}

/// List the known bugs at a lock file's versions, for all resource types
#[utoipa::path(post, path = "/api/v1/audit", request_body = AuditRequest, responses((status = OK, description = "The report", body = AuditReport)))]
pub async fn audit(
    State(app): State<Shared>,
    Parsed(Json(request)): Parsed<Json<AuditRequest>>,
) -> Result<Json<AuditReport>> {
    app.audit(request.lock_file, request.base).await.map(Json)
}

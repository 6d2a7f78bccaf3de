//! The JSON API. A route and its part of the OpenAPI document are registered in one step.

mod audits;
mod bugs;
mod changes;
mod inbox;
mod matching;

use axum::Router;
use axum::http::header::CONTENT_TYPE;
use axum::routing::get;
use utoipa::OpenApi;
use utoipa::openapi::security::{Http, HttpAuthScheme, SecurityScheme};
use utoipa::openapi::{Content, Ref, ResponseBuilder};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::Shared;
use super::error::Problem;

#[derive(OpenApi)]
#[openapi(
    info(title = "Terrata", description = "Known bugs of Terraform and OpenTofu providers. Later releases may add fields and enum values."),
    components(schemas(Problem, crate::diagnostic::Kind)),
    security((), ("token" = []))
)]
struct Document;

/// The routes by the role that they need.
pub struct Routes {
    pub read: Router<Shared>,
    pub edit: Router<Shared>,
    pub admin: Router<Shared>,
}

pub fn routes() -> Routes {
    let read = OpenApiRouter::new()
        .routes(routes!(matching::match_paste))
        .routes(routes!(bugs::search))
        .routes(routes!(bugs::read))
        .routes(routes!(audits::provider_bugs))
        .routes(routes!(audits::upgrade_check))
        .routes(routes!(audits::audit));
    let edit = OpenApiRouter::new()
        .routes(routes!(bugs::write))
        .routes(routes!(changes::history, changes::change))
        .routes(routes!(changes::draft))
        .routes(routes!(inbox::inbox))
        .routes(routes!(inbox::dismiss));
    let admin = OpenApiRouter::new().routes(routes!(changes::purge));

    let mut document = Document::openapi();
    let [read, edit, admin] = [read, edit, admin].map(|group| {
        let (router, part) = group.split_for_parts();
        document.merge(part);
        router
    });
    let json = completed(document).to_json().unwrap_or_default();
    let read = read.route("/api/v1/openapi.json", get(async || ([(CONTENT_TYPE, "application/json")], json)));
    Routes { read, edit, admin }
}

/// Adds what all operations share: the token, and the form of a refusal.
fn completed(mut document: utoipa::openapi::OpenApi) -> utoipa::openapi::OpenApi {
    document
        .components
        .get_or_insert_default()
        .add_security_scheme("token", SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer)));
    let problem = ResponseBuilder::new().description("A refusal; `detail` names the cause.");
    let problem = problem
        .content("application/problem+json", Content::new(Some(Ref::from_schema_name("Problem"))))
        .build();
    for path in document.paths.paths.values_mut() {
        for operation in [&mut path.get, &mut path.put, &mut path.post].into_iter().flatten() {
            operation
                .responses
                .responses
                .extend(["4XX", "503"].map(|status| (status.into(), problem.clone().into())));
        }
    }
    document
}

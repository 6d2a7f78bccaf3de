//! HTTP: pages, the JSON API and MCP, all thin adapters over [`crate::service`].

mod admission;
mod api;
mod body;
mod error;
mod guard;
mod identity;
mod input;
mod layers;
mod mcp;
mod metrics;
mod observe;
mod operations;
mod pages;
mod server;

use std::sync::Arc;

use axum::Router;
use axum::extract::DefaultBodyLimit;
use axum::middleware::from_fn_with_state;
pub use identity::{AccessSettings, GroupRole};
pub use server::serve;

use self::admission::Admission;
use self::error::WebError;
use self::guard::Need;
use self::identity::Viewer;
use self::layers::same_origin_only;
use self::metrics::Metrics;
use crate::matcher::{Answer, Given};
use crate::service::{Advisor, Asker, Inquiries, Service};
use crate::signature::Reading;
use crate::store::Role;

pub struct Settings {
    pub access: AccessSettings,
    pub max_body: usize,
    /// Requests a minute from one client; 0 for no limit.
    pub rate_limit: u32,
}

pub struct App {
    pub service: Service,
    access: AccessSettings,
    admission: Admission,
    metrics: Metrics,
}

type Shared = Arc<App>;
type Result<T> = std::result::Result<T, WebError>;

impl App {
    pub fn new(service: Service, settings: Settings) -> Arc<Self> {
        Arc::new(Self {
            service,
            access: settings.access,
            admission: Admission::new(settings.max_body, settings.rate_limit),
            metrics: Metrics::new(),
        })
    }

    /// Answers a user's paste, and counts the answer in the metrics. Any look-ups are left to be made off the worker.
    fn answer(
        &self,
        advisor: &Advisor,
        paste: &[u8],
        given: &Given,
        upstream: Option<bool>,
    ) -> Result<Answered> {
        let (reading, policy) = (Reading::from_input(paste)?, self.service.tracker.policy);
        let mut answer = advisor.answer(&reading, given)?;
        self.metrics.count_answer(&answer);
        policy.apply_to(&mut answer);
        let inquire = || advisor.inquiries(&reading, &answer, upstream.is_some());
        Ok(match policy.looks_up(upstream).then(inquire).transpose()? {
            Some(inquiries) if !inquiries.is_empty() => Answered::Partly(answer, inquiries),
            _ => Answered::Wholly(answer),
        })
    }

    async fn complete(&self, answered: Answered, viewer: &Viewer) -> Answer {
        let asker = if viewer.can_edit() { Asker::Editor } else { Asker::Reader };
        match answered {
            Answered::Wholly(answer) => answer,
            Answered::Partly(answer, inquiries) => {
                self.service.tracker.complete(answer, inquiries, asker).await
            }
        }
    }
}

enum Answered {
    Wholly(Answer),
    Partly(Answer, Inquiries),
}

/// Every route belongs to exactly one group, and each group has its guard.
fn router(app: &Shared) -> Router {
    let guarded = |need: Need, routes: Router<Shared>| {
        routes.route_layer(from_fn_with_state((app.clone(), need), guard::guard))
    };
    let api = api::routes();
    // Browsers never attach a bearer token by themselves, and the forms that readers send change nothing.
    let routes = Router::new()
        .merge(guarded(Need::Role(Role::Reader), api.read.merge(pages::read()).merge(operations::metrics())))
        .merge(same_origin_only(guarded(Need::Role(Role::Reader), mcp::routes())))
        .merge(guarded(Need::Role(Role::Editor), api.edit))
        .merge(same_origin_only(guarded(Need::Role(Role::Editor), pages::edit())))
        .merge(guarded(Need::Role(Role::Admin), api.admin))
        .merge(same_origin_only(guarded(Need::Role(Role::Admin), pages::admin())))
        .merge(guarded(Need::Nothing, same_origin_only(pages::sign_in())))
        .merge(operations::health())
        .merge(pages::assets())
        // The guard enforces the limit, with a better message.
        .layer(DefaultBodyLimit::disable());
    layers::around_all(routes, app).with_state(app.clone())
}

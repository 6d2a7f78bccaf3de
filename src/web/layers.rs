//! tower-http's layers, as they are set up here: request ids, security headers, panics and cross-site forms.

use std::hash::{BuildHasher, RandomState};

use axum::Router;
use axum::extract::Request;
use axum::http::header::{CONTENT_SECURITY_POLICY, HOST, ORIGIN, REFERRER_POLICY, X_CONTENT_TYPE_OPTIONS};
use axum::http::{HeaderName, HeaderValue, StatusCode};
use axum::middleware::from_fn_with_state;
use axum::response::{IntoResponse, Response};
use tower::ServiceBuilder;
use tower_http::catch_panic::CatchPanicLayer;
use tower_http::csrf::CsrfLayer;
use tower_http::request_id::{MakeRequestId, PropagateRequestIdLayer, RequestId, SetRequestIdLayer};
use tower_http::set_header::SetResponseHeaderLayer;

use super::identity::text;
use super::{Shared, WebError, observe};

pub const REQUEST_ID: HeaderName = HeaderName::from_static("x-request-id");
const FORWARDED_HOST: HeaderName = HeaderName::from_static("x-forwarded-host");

const POLICY: &str = "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'";

/// What every request passes through, the outermost first.
pub fn around_all(routes: Router<Shared>, app: &Shared) -> Router<Shared> {
    let header = |name, value| SetResponseHeaderLayer::overriding(name, HeaderValue::from_static(value));
    let layers = ServiceBuilder::new()
        .map_request(without_odd_request_id)
        .layer(SetRequestIdLayer::new(REQUEST_ID, RandomId))
        .layer(PropagateRequestIdLayer::new(REQUEST_ID))
        .layer(header(CONTENT_SECURITY_POLICY, POLICY))
        .layer(header(X_CONTENT_TYPE_OPTIONS, "nosniff"))
        .layer(header(REFERRER_POLICY, "same-origin"))
        .layer(from_fn_with_state(app.clone(), observe::observe))
        .layer(CatchPanicLayer::custom(|_| {
            refusal(
                StatusCode::INTERNAL_SERVER_ERROR,
                "this is a bug in Terrata; the server's log has the cause",
            )
        }));
    routes.layer(layers)
}

/// For forms that change something, and for MCP. Browsers name the origin of what they send.
pub fn same_origin_only(routes: Router<Shared>) -> Router<Shared> {
    let csrf = CsrfLayer::new()
        .with_rejection_response(|_| refusal(StatusCode::FORBIDDEN, "this was sent from another site"));
    routes.route_layer(ServiceBuilder::new().map_request(with_public_host).layer(csrf))
}

fn refusal(status: StatusCode, detail: &str) -> Response {
    WebError::new(status, detail).into_response()
}

#[derive(Clone)]
struct RandomId;

impl MakeRequestId for RandomId {
    fn make_request_id<Body>(&mut self, _: &axum::http::Request<Body>) -> Option<RequestId> {
        HeaderValue::try_from(format!("{:016x}", RandomState::new().hash_one(()))).ok().map(RequestId::new)
    }
}

/// A client's own id goes into the log, so only a short, plain one is kept.
fn without_odd_request_id(mut request: Request) -> Request {
    let is_plain = |id: &str| {
        (1..=64).contains(&id.len()) && id.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c))
    };
    if !text(request.headers(), &REQUEST_ID).is_some_and(is_plain) {
        request.headers_mut().remove(REQUEST_ID);
    }
    request
}

/// A proxy that rewrites `Host` passes on the browser's in a header, which no other site can set.
fn with_public_host(mut request: Request) -> Request {
    let headers = request.headers_mut();
    let origin_host =
        text(headers, &ORIGIN).and_then(|origin| origin.split_once("://")).map(|(_, host)| host);
    if let Some(public) =
        headers.get(FORWARDED_HOST).filter(|public| origin_host.is_some_and(|host| *public == host))
    {
        headers.insert(HOST, public.clone());
    }
    request
}

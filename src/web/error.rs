//! One error type for every handler. It leaves as `application/problem+json`, or as a page.

use axum::http::header::{CONTENT_TYPE, RETRY_AFTER, WWW_AUTHENTICATE};
use axum::http::{HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use serde::Serialize;
use utoipa::ToSchema;

use crate::catalog::CatalogError;
use crate::curation::CurationError;
use crate::matcher::InvalidVersions;
use crate::paste::PasteError;
use crate::service::ServiceError;
use crate::store::StoreError;

#[derive(Debug, Clone)]
pub struct WebError {
    pub status: StatusCode,
    pub detail: String,
    /// Seconds.
    pub retry_after: Option<u64>,
}

/// A refusal, as RFC 9457 describes it.
#[derive(Serialize, ToSchema)]
pub struct Problem {
    r#type: &'static str,
    title: &'static str,
    status: u16,
    /// The cause, in words.
    detail: String,
}

impl WebError {
    pub fn new(status: StatusCode, detail: impl ToString) -> Self {
        Self {
            status,
            detail: shortened(detail.to_string()),
            retry_after: (status == StatusCode::SERVICE_UNAVAILABLE).then_some(2),
        }
    }

    pub fn bad_request(detail: impl ToString) -> Self {
        Self::new(StatusCode::BAD_REQUEST, detail)
    }

    pub fn unprocessable(detail: impl ToString) -> Self {
        Self::new(StatusCode::UNPROCESSABLE_ENTITY, detail)
    }

    pub fn not_found(detail: impl ToString) -> Self {
        Self::new(StatusCode::NOT_FOUND, detail)
    }

    pub fn title(&self) -> &'static str {
        self.status.canonical_reason().unwrap_or("Error")
    }
}

/// A cause may quote what was sent, which can be megabytes. Its end often says where.
fn shortened(mut detail: String) -> String {
    const END: usize = 500;
    if detail.len() > 2 * END {
        detail.replace_range(
            detail.floor_char_boundary(END)..detail.ceil_char_boundary(detail.len() - END),
            " … ",
        );
        detail.shrink_to_fit();
    }
    detail
}

impl IntoResponse for WebError {
    fn into_response(self) -> Response {
        let problem = Problem {
            r#type: "about:blank",
            title: self.title(),
            status: self.status.as_u16(),
            detail: self.detail.clone(),
        };
        let mut response =
            (self.status, [(CONTENT_TYPE, "application/problem+json")], axum::Json(problem)).into_response();
        response.headers_mut().extend(self.retry_after.map(|seconds| (RETRY_AFTER, seconds.into())));
        if self.status == StatusCode::UNAUTHORIZED {
            response.headers_mut().insert(WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
        }
        // Outside the API, `observe` turns it into a page.
        response.extensions_mut().insert(self);
        response
    }
}

impl From<PasteError> for WebError {
    fn from(error: PasteError) -> Self {
        Self::unprocessable(error)
    }
}

impl From<InvalidVersions> for WebError {
    fn from(error: InvalidVersions) -> Self {
        Self::unprocessable(error)
    }
}

impl From<StoreError> for WebError {
    fn from(error: StoreError) -> Self {
        match error {
            StoreError::TokenExists(_) => return Self::new(StatusCode::CONFLICT, error),
            StoreError::NoToken(_) => return Self::not_found(error),
            _ => {}
        }
        // The cause may name hosts and paths, so most of it is for the log only.
        tracing::error!(%error, "a database operation failed");
        match error {
            StoreError::Database(_) if error.is_damage() => Self::new(
                StatusCode::INTERNAL_SERVER_ERROR,
                "the database is damaged; an admin has to restore a backup",
            ),
            StoreError::Database(_) if error.is_busy() => Self::new(
                StatusCode::SERVICE_UNAVAILABLE,
                "the database is unavailable, or busy with an import; try again shortly",
            ),
            StoreError::Database(_) if error.is_disk_fault() => Self::new(
                StatusCode::SERVICE_UNAVAILABLE,
                "the database's disk is full, read-only or failing; nothing was changed",
            ),
            StoreError::Unreadable(_) => Self::new(StatusCode::INTERNAL_SERVER_ERROR, error),
            StoreError::Database(_) => {
                Self::new(StatusCode::SERVICE_UNAVAILABLE, "the database is unavailable; try again shortly")
            }
            _ => Self::new(
                StatusCode::INTERNAL_SERVER_ERROR,
                "stored data could not be read; the server's log has the cause",
            ),
        }
    }
}

impl From<CurationError> for WebError {
    fn from(error: CurationError) -> Self {
        match error {
            CurationError::Store(error) => error.into(),
            CurationError::Invalid(_) | CurationError::Refused(_) => Self::unprocessable(error),
            CurationError::Missing(_) => Self::not_found(error),
            CurationError::Exists(_) => Self::new(StatusCode::PRECONDITION_REQUIRED, error),
            CurationError::Clash(_) | CurationError::Overtaken(_) => Self::new(StatusCode::CONFLICT, error),
            CurationError::Conflict => Self::new(StatusCode::PRECONDITION_FAILED, error),
        }
    }
}

impl From<ServiceError> for WebError {
    fn from(error: ServiceError) -> Self {
        match error {
            ServiceError::Store(error) | ServiceError::Catalog(CatalogError::Store(error)) => error.into(),
            ServiceError::Catalog(error) => {
                tracing::error!(%error, "a look-up failed");
                Self::new(
                    StatusCode::INTERNAL_SERVER_ERROR,
                    "the search index failed; the server's log has the cause",
                )
            }
            ServiceError::Curation(error) => error.into(),
            ServiceError::Audit(_) | ServiceError::SeveralProviders(_) => Self::unprocessable(error),
            ServiceError::Io(_) | ServiceError::Remote(_) => Self::new(StatusCode::BAD_GATEWAY, error),
            ServiceError::NoBug(_) | ServiceError::NoSighting | ServiceError::NoProvider(_) => {
                Self::not_found(error)
            }
        }
    }
}

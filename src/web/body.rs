//! Request bodies are parsed on a worker, since one can be megabytes of anything.

use axum::body::HttpBody;
use axum::extract::{FromRequest, Request};
use tokio::runtime::Handle;

use super::Shared;
use crate::service::Effort;

/// The extractor `E`, such as `Json` or `Form`, run on a worker.
pub struct Parsed<E>(pub E);

impl<E> FromRequest<Shared> for Parsed<E>
where
    E: FromRequest<(), Rejection: Send + 'static> + Send + 'static,
{
    type Rejection = E::Rejection;

    async fn from_request(request: Request, app: &Shared) -> Result<Self, Self::Rejection> {
        // The guard has read the whole body, so its size is known and the worker never waits.
        let size = request.body().size_hint().lower().try_into().unwrap_or(usize::MAX);
        let runtime = Handle::current();
        let parse = move |_: &_| runtime.block_on(E::from_request(request, &()));
        app.service.work(Effort::of_input(size), parse).await.map(Self)
    }
}

//! Making a token from a page. Its secret is shown once, so a double click must not lose it.

use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::sync::Mutex;

use super::workers::detached;
use super::{Result, Service};
use crate::store::{Role, TokenName};

const DOUBLE_CLICK: Duration = Duration::from_secs(5);

#[derive(Default)]
pub struct LastToken(Arc<Mutex<Option<Made>>>);

struct Made {
    /// Who asked for what.
    request: (String, TokenName, Role),
    secret: String,
    at: Instant,
}

impl Service {
    /// The same request again, within moments, gets the same secret.
    pub async fn create_token(&self, author: &str, name: TokenName, role: Role) -> Result<String> {
        let (last, store, request) =
            (Arc::clone(&self.last_token.0), self.archive().store.clone(), (author.into(), name, role));
        detached(async move || {
            let mut last = last.lock().await;
            if let Some(made) =
                last.as_ref().filter(|made| made.request == request && made.at.elapsed() < DOUBLE_CLICK)
                && store.token_by_secret(&made.secret).await?.is_some()
            {
                return Ok(made.secret.clone());
            }
            let secret = store.create_token(&request.1, role).await?;
            *last = Some(Made { request, secret: secret.clone(), at: Instant::now() });
            Ok(secret)
        })
        .await
    }
}

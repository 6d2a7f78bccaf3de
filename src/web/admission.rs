//! Keeps one client from taking the server: limits on rate, body size and memory.

use std::net::IpAddr;
use std::num::NonZero;
use std::time::Duration;

use axum::body::Body;
use axum::http::StatusCode;
use futures_util::StreamExt;
use governor::clock::Clock;
use governor::{DefaultKeyedRateLimiter, Quota};
use tokio::sync::{Semaphore, SemaphorePermit};

use super::identity::Client;
use super::{Result, WebError};
use crate::service::Effort;

pub struct Admission {
    max_body: usize,
    limiter: Option<DefaultKeyedRateLimiter<IpAddr>>,
    /// One permit for each `SMALL` bytes of the large bodies in memory.
    memory: Semaphore,
}

/// A body up to this size is always let in.
const SMALL: usize = Effort::LIGHT_INPUT;
/// How many bodies of the largest size may be in memory together.
const LARGE_BODIES: usize = 8;
const BODY_TIMEOUT: Duration = Duration::from_secs(30);
/// A refused body is still read up to here, since many clients show no answer until they have sent it all.
const MOST_DISCARDED: usize = 256 << 20;

impl Admission {
    pub fn new(max_body: usize, per_minute: u32) -> Self {
        Self {
            max_body,
            limiter: NonZero::new(per_minute)
                .map(|limit| DefaultKeyedRateLimiter::keyed(Quota::per_minute(limit))),
            memory: Semaphore::new(max_body.div_ceil(SMALL) * LARGE_BODIES),
        }
    }

    pub fn check_rate(&self, client: &Client) -> Result<()> {
        let Some(limiter) = self.limiter.as_ref().filter(|_| !client.is_local) else { return Ok(()) };
        limiter.check_key(&client.address).map_err(|refusal| {
            let seconds = refusal.wait_time_from(limiter.clock().now()).as_secs() + 1;
            WebError {
                retry_after: Some(seconds),
                ..WebError::new(
                    StatusCode::TOO_MANY_REQUESTS,
                    format!("too many requests; try again in {seconds} s"),
                )
            }
        })
    }

    pub fn forget_idle_clients(&self) {
        self.limiter.iter().for_each(DefaultKeyedRateLimiter::retain_recent);
    }

    /// Reads the whole body. The permits stand for its memory, and are held until it has been answered.
    pub async fn receive(&self, body: Body) -> Result<(Vec<u8>, Vec<SemaphorePermit<'_>>)> {
        let too_slow =
            |_| WebError::new(StatusCode::REQUEST_TIMEOUT, "the request's body took too long to arrive");
        tokio::time::timeout(BODY_TIMEOUT, self.collect(body)).await.map_err(too_slow)?
    }

    async fn collect(&self, body: Body) -> Result<(Vec<u8>, Vec<SemaphorePermit<'_>>)> {
        let mut chunks = body.into_data_stream();
        let mut kept = Some((Vec::new(), Vec::new()));
        let mut size = 0;
        while size <= self.max_body.saturating_add(MOST_DISCARDED)
            && let Some(chunk) = chunks.next().await
        {
            let chunk = chunk.map_err(|_| WebError::bad_request("the request's body was cut off"))?;
            size += chunk.len();
            kept = kept.filter(|_| size <= self.max_body).and_then(|(mut bytes, mut permits)| {
                while permits.len() < size / SMALL {
                    permits.push(self.memory.try_acquire().ok()?);
                }
                bytes.extend_from_slice(&chunk);
                Some((bytes, permits))
            });
        }
        kept.ok_or_else(|| match size > self.max_body {
            true => {
                let advice =
                    "paste only the error, or run `terrata match FILE`, which streams logs of any size";
                WebError::new(
                    StatusCode::PAYLOAD_TOO_LARGE,
                    format!("the request is larger than the limit of {} bytes; {advice}", self.max_body),
                )
            }
            false => WebError::new(
                StatusCode::SERVICE_UNAVAILABLE,
                "the server is busy with other large pastes; try again shortly",
            ),
        })
    }
}

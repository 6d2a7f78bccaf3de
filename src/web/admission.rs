//! Keeps one client from taking the server: limits on rate, body size and memory.

use std::net::IpAddr;
use std::num::NonZero;
use std::time::Duration;

use axum::body::{Body, BodyDataStream, Bytes};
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
    /// The same for the forms of people who are not let in yet, so that they can't use up the others' share.
    strangers_memory: Semaphore,
}

/// A body up to this size is always let in.
const SMALL: usize = Effort::LIGHT_INPUT;
/// How many bodies of the largest size may be in memory together.
const LARGE_BODIES: usize = 8;
/// A sign-in may carry the form that was being sent when the last one expired.
const LARGEST_STRANGERS_FORM: usize = 256 << 10;
const BODY_TIMEOUT: Duration = Duration::from_secs(30);
/// A refused body is still read up to here, since many clients show no answer until they have sent it all.
const MOST_DISCARDED: usize = 256 << 20;
/// How much of each end of a refused body is kept.
const END: usize = 128 << 10;
/// Stands where a refused body's middle was.
pub const GAP: &str = "\n[… too large: the middle is left out …]\n";

pub enum Received<'a> {
    /// The permits stand for its memory, and are held until it has been answered.
    Whole(Vec<u8>, Vec<SemaphorePermit<'a>>),
    /// With the body's two ends, from which a form can be filled in again.
    Refused(WebError, Vec<u8>),
}

impl Admission {
    pub fn new(max_body: usize, per_minute: u32) -> Self {
        Self {
            max_body,
            limiter: NonZero::new(per_minute)
                .map(|limit| DefaultKeyedRateLimiter::keyed(Quota::per_minute(limit))),
            memory: Semaphore::new(max_body.div_ceil(SMALL) * LARGE_BODIES),
            strangers_memory: Semaphore::new(LARGEST_STRANGERS_FORM / SMALL * LARGE_BODIES),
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

    pub async fn receive(&self, body: Body) -> Result<Received<'_>> {
        in_time(async {
            let mut chunks = body.into_data_stream();
            match collect(&mut chunks, self.max_body, &self.memory).await? {
                (bytes, Some(permits)) => Ok(Received::Whole(bytes, permits)),
                (bytes, None) => self.refuse(bytes, chunks).await,
            }
        })
        .await
    }

    pub async fn receive_from_stranger(&self, body: Body) -> Result<(Vec<u8>, Vec<SemaphorePermit<'_>>)> {
        let largest = LARGEST_STRANGERS_FORM.min(self.max_body);
        in_time(async {
            let mut chunks = body.into_data_stream();
            if let (bytes, Some(permits)) = collect(&mut chunks, largest, &self.strangers_memory).await? {
                return Ok((bytes, permits));
            }
            let mut discarded = 0;
            while discarded <= MOST_DISCARDED
                && let Some(chunk) = next_chunk(&mut chunks).await?
            {
                discarded += chunk.len();
            }
            Err(WebError::new(
                StatusCode::PAYLOAD_TOO_LARGE,
                "this form is too large to take before a sign-in",
            ))
        })
        .await
    }

    async fn refuse(&self, mut ends: Vec<u8>, mut rest: BodyDataStream) -> Result<Received<'_>> {
        let mut size = ends.len();
        cut_middle(&mut ends);
        ends.shrink_to_fit();
        while size <= self.max_body.saturating_add(MOST_DISCARDED)
            && let Some(chunk) = next_chunk(&mut rest).await?
        {
            size += chunk.len();
            ends.extend_from_slice(&chunk);
            cut_middle(&mut ends);
        }
        if ends.len() < size {
            ends.splice(END..END, GAP.bytes());
        }
        let busy = "the server is busy with other large pastes; try again shortly";
        let refusal = match size > self.max_body {
            true => self.too_large(),
            false => WebError::new(StatusCode::SERVICE_UNAVAILABLE, busy),
        };
        Ok(Received::Refused(refusal, ends))
    }

    pub fn max_body(&self) -> usize {
        self.max_body
    }

    pub fn too_large(&self) -> WebError {
        let advice = "paste only the error, or run `terrata match FILE`, which streams logs of any size";
        WebError::new(
            StatusCode::PAYLOAD_TOO_LARGE,
            format!("the request is larger than the limit of {} bytes; {advice}", self.max_body),
        )
    }
}

async fn in_time<T>(reception: impl Future<Output = Result<T>>) -> Result<T> {
    let too_slow =
        |_| WebError::new(StatusCode::REQUEST_TIMEOUT, "the request's body took too long to arrive");
    tokio::time::timeout(BODY_TIMEOUT, reception).await.map_err(too_slow)?
}

/// The body with its share of `memory`; or, where it is too large or there is none left, its start.
async fn collect<'a>(
    chunks: &mut BodyDataStream,
    largest: usize,
    memory: &'a Semaphore,
) -> Result<(Vec<u8>, Option<Vec<SemaphorePermit<'a>>>)> {
    let (mut bytes, mut permits) = (Vec::new(), Vec::new());
    while let Some(chunk) = next_chunk(chunks).await? {
        bytes.extend_from_slice(&chunk);
        let needed = bytes.len() / SMALL;
        permits.extend((permits.len()..needed).map_while(|_| memory.try_acquire().ok()));
        if bytes.len() > largest || permits.len() < needed {
            return Ok((bytes, None));
        }
    }
    Ok((bytes, Some(permits)))
}

async fn next_chunk(chunks: &mut BodyDataStream) -> Result<Option<Bytes>> {
    chunks.next().await.transpose().map_err(|_| WebError::bad_request("the request's body was cut off"))
}

fn cut_middle(bytes: &mut Vec<u8>) {
    if bytes.len() > 2 * END {
        bytes.drain(END..bytes.len() - END);
    }
}

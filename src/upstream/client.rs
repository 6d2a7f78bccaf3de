//! GitHub's REST API, one request at a time: paging, ETags, moves, rate limits and retries.

use std::time::Duration;

use reqwest::header::{ACCEPT, ETAG, HeaderMap, IF_NONE_MATCH, LINK, LOCATION, RETRY_AFTER};
use reqwest::{StatusCode, Url};
use serde::de::DeserializeOwned;

#[derive(Debug, thiserror::Error)]
pub enum ApiError {
    #[error("{0:?} is not a usable address for GitHub's API")]
    Address(String),
    #[error("{url} could not be reached: {cause}")]
    Unreachable { url: String, cause: String },
    #[error("GitHub answered {status} for {url}: {message}")]
    Refused { status: StatusCode, url: String, message: String },
    #[error(
        "GitHub's rate limit holds for another {0} seconds; set GITHUB_TOKEN or run again later, and the import resumes"
    )]
    Limited(u64),
    #[error("the answer from {url} is not what GitHub's API sends: {cause}")]
    Malformed { url: String, cause: serde_json::Error },
}

pub struct Client<'a> {
    http: reqwest::Client,
    pub base: Url,
    token: Option<&'a str>,
    progress: &'a (dyn Fn(&str) + Sync),
}

pub struct Page<T> {
    pub content: T,
    pub next: Option<String>,
    pub etag: Option<String>,
    /// The new address, after a permanent redirect.
    pub moved_to: Option<String>,
}

const MOST_ATTEMPTS: u32 = 6;
/// With a token the quota returns within the hour, so that is worth waiting for; without one, it is not.
const LONGEST_WAIT: [u64; 2] = [300, 3700];

impl ApiError {
    /// A deleted, hidden or transferred thing, which is no reason to stop.
    pub fn is_gone(&self) -> bool {
        matches!(self, Self::Refused { status: StatusCode::NOT_FOUND | StatusCode::GONE, .. })
    }
}

impl<'a> Client<'a> {
    pub fn new(
        base: &str,
        token: Option<&'a str>,
        progress: &'a (dyn Fn(&str) + Sync),
    ) -> Result<Self, ApiError> {
        let unusable = || ApiError::Address(base.into());
        let base = Url::parse(base).ok().filter(Url::has_host).ok_or_else(unusable)?;
        // Redirects are followed by hand, so that a move is noticed and the token stays with its host.
        let http = crate::http_client(&base)
            .redirect(reqwest::redirect::Policy::none())
            .build()
            .map_err(|_| unusable())?;
        Ok(Self { http, base, token, progress })
    }

    /// `None` if nothing has changed since `etag`.
    pub async fn get<T: DeserializeOwned>(
        &self,
        url: &str,
        etag: Option<&str>,
    ) -> Result<Option<Page<T>>, ApiError> {
        let mut url = Url::parse(url).map_err(|_| ApiError::Address(url.into()))?;
        let mut moved_to = None;
        let mut attempt = 0;
        loop {
            attempt += 1;
            let pause = Duration::from_millis(100 << attempt);
            let (status, headers, body) = match self.send(&url, etag).await {
                Ok(reply) => reply,
                Err(_) if attempt < MOST_ATTEMPTS => {
                    tokio::time::sleep(pause).await;
                    continue;
                }
                Err(error) => {
                    return Err(ApiError::Unreachable { url: url.into(), cause: crate::root_cause(&error) });
                }
            };
            let header = |name| headers.get(name).and_then(|value| value.to_str().ok());
            if status == StatusCode::NOT_MODIFIED {
                return Ok(None);
            } else if status.is_success() {
                let content = serde_json::from_slice(&body)
                    .map_err(|cause| ApiError::Malformed { url: url.into(), cause })?;
                return Ok(Some(Page {
                    content,
                    next: header(LINK).and_then(next_link),
                    etag: header(ETAG).map(Into::into),
                    moved_to,
                }));
            }
            let message = serde_json::from_slice::<serde_json::Value>(&body)
                .ok()
                .and_then(|it| Some(it["message"].as_str()?.to_owned()))
                .unwrap_or_default();
            match (
                header(LOCATION).and_then(|location| url.join(location).ok()),
                limit_wait(status, &headers, &message, attempt),
            ) {
                (_, Some(seconds))
                    if attempt == MOST_ATTEMPTS
                        || seconds > LONGEST_WAIT[usize::from(self.token.is_some())] =>
                {
                    return Err(ApiError::Limited(seconds));
                }
                (_, Some(seconds)) => {
                    (self.progress)(&format!("rate limited; waiting {seconds} s"));
                    tokio::time::sleep(Duration::from_secs(seconds)).await;
                }
                (Some(location), _) if status.is_redirection() && attempt < MOST_ATTEMPTS => {
                    moved_to = (status == StatusCode::MOVED_PERMANENTLY).then(|| location.to_string());
                    url = location;
                }
                _ if status.is_server_error() && attempt < MOST_ATTEMPTS => tokio::time::sleep(pause).await,
                _ => return Err(ApiError::Refused { status, url: url.into(), message }),
            }
        }
    }

    /// Every item from `url` on.
    pub async fn all<T: DeserializeOwned>(&self, url: String) -> Result<Vec<T>, ApiError> {
        let (mut items, mut next) = (Vec::new(), Some(url));
        while let Some(url) = next.take() {
            match self.get::<Vec<T>>(&url, None).await {
                Ok(Some(page)) => {
                    items.extend(page.content);
                    next = page.next;
                }
                // Past its cap on a list, GitHub answers 422.
                Err(ApiError::Refused { status: StatusCode::UNPROCESSABLE_ENTITY, .. }) | Ok(None) => {}
                Err(error) if error.is_gone() => {}
                Err(error) => return Err(error),
            }
        }
        Ok(items)
    }

    async fn send(&self, url: &Url, etag: Option<&str>) -> reqwest::Result<(StatusCode, HeaderMap, Vec<u8>)> {
        let mut request = self
            .http
            .get(url.clone())
            .header(ACCEPT, "application/vnd.github+json")
            .header("X-GitHub-Api-Version", "2022-11-28");
        if let Some(token) = self.token.filter(|_| url.origin() == self.base.origin()) {
            request = request.bearer_auth(token);
        }
        if let Some(etag) = etag {
            request = request.header(IF_NONE_MATCH, etag);
        }
        let reply = request.send().await?;
        Ok((reply.status(), reply.headers().clone(), reply.bytes().await?.into()))
    }
}

/// Seconds to wait, if this answer is one of the two rate limits and not a refusal.
fn limit_wait(status: StatusCode, headers: &HeaderMap, message: &str, attempt: u32) -> Option<u64> {
    let number = |name: &str| headers.get(name)?.to_str().ok()?.parse::<u64>().ok();
    let until_reset = || {
        let now = jiff::Timestamp::now().as_second().unsigned_abs();
        (number("x-ratelimit-remaining")? == 0)
            .then_some(number("x-ratelimit-reset")?.saturating_sub(now) + 1)
    };
    let unsigned = || {
        (status == StatusCode::TOO_MANY_REQUESTS || message.contains("rate limit")).then_some(30 << attempt)
    };
    let is_candidate = matches!(status, StatusCode::FORBIDDEN | StatusCode::TOO_MANY_REQUESTS);
    is_candidate.then(|| number(RETRY_AFTER.as_str()).or_else(until_reset).or_else(unsigned))?
}

fn next_link(header: &str) -> Option<String> {
    let link = header.split('<').find(|link| link.contains("rel=\"next\""))?;
    Some(link.split_once('>')?.0.to_owned())
}

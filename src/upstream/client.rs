//! GitHub's API, one request at a time: paging, ETags, moves, rate limits and retries.

use std::time::Duration;

use reqwest::header::{ACCEPT, ETAG, HeaderMap, IF_NONE_MATCH, LINK, LOCATION, RETRY_AFTER};
use reqwest::{StatusCode, Url};
use serde::de::DeserializeOwned;
use serde_json::Value as Json;

use crate::terraform::head;

#[derive(Debug, thiserror::Error)]
pub enum ApiError {
    #[error("{0:?} is not a usable address for GitHub's API")]
    Address(String),
    #[error("{url} could not be reached: {cause}")]
    Unreachable { url: String, cause: String },
    #[error("GitHub answered {status} for {url}: {message}")]
    Refused { status: StatusCode, url: String, message: String },
    #[error("GitHub's rate limit holds for another {seconds} seconds{}", if *has_token { "" } else { WITH_A_TOKEN })]
    Limited { seconds: u64, has_token: bool },
    #[error("this server's share of GitHub's quota for readers is used up for now; an editor can still look")]
    Rationed,
    #[error("GitHub's search timed out, so its results are incomplete")]
    Incomplete,
    #[error("{0} of the search's results were left unread, to spare the quota")]
    Unread(usize),
    #[error("the answer from {url} is not what GitHub's API sends: {cause}")]
    Malformed { url: String, cause: serde_json::Error },
}

pub type Result<T> = std::result::Result<T, ApiError>;

const WITH_A_TOKEN: &str = "; with a token in GITHUB_TOKEN it is 5,000 requests an hour instead of 60";

/// Not `Debug`: it holds the token.
#[derive(Clone)]
pub struct Access {
    pub api_url: String,
    pub token: Option<String>,
}

/// GitHub counts searches apart from other requests.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Quota {
    Search,
    Core,
}

#[derive(Clone, Copy)]
pub enum Manner<'a> {
    /// Nobody is waiting: limits are waited out, and that is reported.
    Patient { progress: &'a (dyn Fn(&str) + Sync) },
    /// Somebody is. Each request needs `permit`.
    Prompt { permit: &'a (dyn Fn(Quota) -> bool + Sync) },
}

pub struct Client<'a> {
    http: reqwest::Client,
    base: Url,
    token: Option<&'a str>,
    manner: Manner<'a>,
}

pub struct Page<T> {
    pub content: T,
    pub next: Option<String>,
    pub etag: Option<String>,
    /// The new address, after a permanent redirect.
    pub moved_to: Option<String>,
}

#[derive(Clone, Copy)]
struct Request<'a> {
    accept: &'static str,
    etag: Option<&'a str>,
    body: Option<&'a Json>,
    quota: Quota,
}

const JSON: Request<'_> =
    Request { accept: "application/vnd.github+json", etag: None, body: None, quota: Quota::Core };
const LONGEST_MESSAGE: usize = 300;

impl ApiError {
    /// A deleted, hidden or transferred thing, which is no reason to stop.
    pub fn is_gone(&self) -> bool {
        matches!(self, Self::Refused { status: StatusCode::NOT_FOUND | StatusCode::GONE, .. })
    }

    /// A list past its cap, or a search in a repository that has moved or is not there.
    pub fn is_unprocessable(&self) -> bool {
        matches!(self, Self::Refused { status: StatusCode::UNPROCESSABLE_ENTITY, .. })
    }
}

impl<'a> Client<'a> {
    pub fn new(access: &'a Access, manner: Manner<'a>) -> Result<Self> {
        let unusable = || ApiError::Address(access.api_url.clone());
        let base = Url::parse(&access.api_url).ok().filter(Url::has_host).ok_or_else(unusable)?;
        // Redirects are followed by hand, so that a move is noticed and the token stays with its host.
        let http = crate::http_client(&base).redirect(reqwest::redirect::Policy::none());
        Ok(Self { http: http.build().map_err(|_| unusable())?, base, token: access.token.as_deref(), manner })
    }

    pub fn has_token(&self) -> bool {
        self.token.is_some()
    }

    /// `path` starts with a slash.
    pub fn url(&self, path: &str) -> String {
        format!("{}{path}", self.base.as_str().trim_end_matches('/'))
    }

    pub async fn get<T: DeserializeOwned>(&self, url: &str) -> Result<Page<T>> {
        parsed(url, self.exchange(url, JSON).await?.1)
    }

    /// `None` if nothing has changed since `etag`.
    pub async fn get_if_changed<T: DeserializeOwned>(
        &self,
        url: &str,
        etag: Option<&str>,
    ) -> Result<Option<Page<T>>> {
        let (status, page) = self.exchange(url, Request { etag, ..JSON }).await?;
        (status != StatusCode::NOT_MODIFIED).then(|| parsed(url, page)).transpose()
    }

    /// A file of a repository. `None` if it has not changed since `etag`.
    pub async fn file_if_changed(&self, url: &str, etag: Option<&str>) -> Result<Option<Page<Vec<u8>>>> {
        let (status, page) =
            self.exchange(url, Request { accept: "application/vnd.github.raw+json", etag, ..JSON }).await?;
        Ok((status != StatusCode::NOT_MODIFIED).then_some(page))
    }

    /// Each result says where its words were found.
    pub async fn search<T: DeserializeOwned>(&self, url: &str) -> Result<Page<T>> {
        let request =
            Request { accept: "application/vnd.github.text-match+json", quota: Quota::Search, ..JSON };
        parsed(url, self.exchange(url, request).await?.1)
    }

    pub async fn graphql<T: DeserializeOwned>(&self, body: &Json) -> Result<T> {
        // GitHub Enterprise Server has it beside `/api/v3`, and not below.
        let url = self.url("/graphql").replace("/api/v3/graphql", "/api/graphql");
        Ok(parsed(&url, self.exchange(&url, Request { body: Some(body), ..JSON }).await?.1)?.content)
    }

    /// The items of at most `most_pages` pages, from `url` on.
    pub async fn list<T: DeserializeOwned>(&self, url: String, most_pages: usize) -> Result<Vec<T>> {
        let (mut items, mut next) = (Vec::new(), Some(url));
        for _ in 0..most_pages {
            let Some(url) = next.take() else { break };
            match self.get::<Vec<T>>(&url).await {
                Ok(page) => {
                    items.extend(page.content);
                    next = page.next;
                }
                Err(error) if error.is_gone() || error.is_unprocessable() => {}
                Err(error) => return Err(error),
            }
        }
        Ok(items)
    }

    /// Ends with a success or a 304.
    async fn exchange(&self, url: &str, request: Request<'_>) -> Result<(StatusCode, Page<Vec<u8>>)> {
        let mut url = Url::parse(url).map_err(|_| ApiError::Address(url.into()))?;
        let (mut moved_to, mut attempt) = (None, 0);
        loop {
            attempt += 1;
            let may_retry = attempt < self.manner.most_attempts();
            let pause = tokio::time::sleep(Duration::from_millis(100 << attempt));
            let (status, headers, content) = match self.send(&url, request).await {
                Err(ApiError::Unreachable { .. }) if may_retry => {
                    pause.await;
                    continue;
                }
                reply => reply?,
            };
            let header = |name| headers.get(name).and_then(|value| value.to_str().ok());
            let message =
                if status.is_success() { graphql_limit(request, &content) } else { message_in(&content) };
            let location = header(LOCATION).and_then(|location| url.join(location).ok());
            if let Some(seconds) = limit_wait(status, &headers, &message, attempt) {
                self.wait_out(seconds, may_retry).await?;
            } else if status.is_success() || status == StatusCode::NOT_MODIFIED {
                let (next, etag) = (header(LINK).and_then(next_link), header(ETAG).map(Into::into));
                return Ok((status, Page { content, next, etag, moved_to }));
            } else if let Some(location) = location.filter(|_| status.is_redirection() && may_retry) {
                moved_to = (status == StatusCode::MOVED_PERMANENTLY).then(|| location.to_string());
                url = location;
            } else if status.is_server_error() && may_retry && self.manner.is_patient() {
                pause.await;
            } else {
                return Err(ApiError::Refused { status, url: without_query(&url), message });
            }
        }
    }

    /// With a token the quota returns within the hour, so that is worth waiting for. Without one, only a search's is.
    async fn wait_out(&self, seconds: u64, may_retry: bool) -> Result<()> {
        let longest = if self.has_token() { 3700 } else { 300 };
        match self.manner {
            Manner::Patient { progress } if may_retry && seconds <= longest => {
                progress(&format!("rate limited; waiting {seconds} s"));
                tokio::time::sleep(Duration::from_secs(seconds)).await;
                Ok(())
            }
            _ => Err(ApiError::Limited { seconds, has_token: self.has_token() }),
        }
    }

    async fn send(&self, url: &Url, request: Request<'_>) -> Result<(StatusCode, HeaderMap, Vec<u8>)> {
        if matches!(self.manner, Manner::Prompt { permit } if !permit(request.quota)) {
            return Err(ApiError::Rationed);
        }
        let mut builder = match request.body {
            Some(body) => self.http.post(url.clone()).json(body),
            None => self.http.get(url.clone()),
        };
        builder = builder.header(ACCEPT, request.accept).header("X-GitHub-Api-Version", "2022-11-28");
        if let Some(token) = self.token.filter(|_| url.origin() == self.base.origin()) {
            builder = builder.bearer_auth(token);
        }
        if let Some(etag) = request.etag {
            builder = builder.header(IF_NONE_MATCH, etag);
        }
        let unreachable = |error| ApiError::Unreachable {
            url: without_query(url),
            cause: crate::root_cause(&error as &reqwest::Error),
        };
        let reply = builder.send().await.map_err(unreachable)?;
        Ok((reply.status(), reply.headers().clone(), reply.bytes().await.map_err(unreachable)?.into()))
    }
}

impl Manner<'_> {
    fn is_patient(self) -> bool {
        matches!(self, Self::Patient { .. })
    }

    fn most_attempts(self) -> u32 {
        if self.is_patient() { 6 } else { 3 }
    }
}

fn parsed<T: DeserializeOwned>(url: &str, page: Page<Vec<u8>>) -> Result<Page<T>> {
    let Page { content, next, etag, moved_to } = page;
    let malformed = |cause| ApiError::Malformed { url: url.split('?').next().unwrap_or(url).into(), cause };
    Ok(Page { content: serde_json::from_slice(&content).map_err(malformed)?, next, etag, moved_to })
}

fn without_query(url: &Url) -> String {
    format!("{}{}", url.origin().ascii_serialization(), url.path())
}

fn message_in(refusal: &[u8]) -> String {
    let refusal: Json = serde_json::from_slice(refusal).unwrap_or_default();
    let message = refusal["errors"][0]["message"].as_str().or(refusal["message"].as_str());
    head(message.unwrap_or_default(), LONGEST_MESSAGE).into()
}

/// GraphQL reports its limit inside a success.
fn graphql_limit(request: Request<'_>, content: &[u8]) -> String {
    let reply = request.body.and_then(|_| serde_json::from_slice::<Json>(content).ok()).unwrap_or_default();
    if reply["errors"][0]["type"] == "RATE_LIMITED" { "rate limit".into() } else { String::new() }
}

/// Seconds to wait, if this answer is one of the two rate limits and not a refusal.
fn limit_wait(status: StatusCode, headers: &HeaderMap, message: &str, attempt: u32) -> Option<u64> {
    let number = |name: &str| headers.get(name)?.to_str().ok()?.parse::<u64>().ok();
    let until_reset = || {
        let now = jiff::Timestamp::now().as_second().unsigned_abs();
        (number("x-ratelimit-remaining")? == 0)
            .then_some(number("x-ratelimit-reset")?.saturating_sub(now) + 1)
    };
    let says_so = status == StatusCode::TOO_MANY_REQUESTS || message.contains("rate limit");
    let is_candidate = says_so || status == StatusCode::FORBIDDEN;
    is_candidate
        .then(|| number(RETRY_AFTER.as_str()).or_else(until_reset).or(says_so.then_some(30 << attempt)))?
}

fn next_link(header: &str) -> Option<String> {
    let link = header.split('<').find(|link| link.contains("rel=\"next\""))?;
    Some(link.split_once('>')?.0.to_owned())
}

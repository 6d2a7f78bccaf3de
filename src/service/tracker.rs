//! Look-ups in providers' trackers: in good time, one at a time, once for each error, and within the quota.

use std::collections::HashMap;
use std::num::NonZero;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use governor::{DefaultDirectRateLimiter, RateLimiter};
use tokio::time::{Instant, timeout_at};

use super::workers::detached;
use super::{Advisor, Result};
use crate::matcher::{Answer, Upstream, UpstreamHit, UpstreamStatus};
use crate::record::Directory;
use crate::signature::Reading;
use crate::terraform::Version;
use crate::upstream::{Access, ApiError, Client, Findings, Hit, Inquiry, Manner, Quota, Releases};

/// For all the errors of one paste. It leaves a second for everything else.
const LONGEST: Duration = Duration::from_secs(8);
const MOST_ERRORS: usize = 5;
/// While a regression is fresh, its thread changes by the hour, and may be opened at any minute.
const KEEP_FOUND: Duration = Duration::from_secs(3600);
const KEEP_NONE: Duration = Duration::from_secs(600);
const MOST_KEPT: usize = 1000;

/// Whether a server looks errors up.
#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Policy {
    Off,
    /// When a request asks for it
    Ask,
    /// Unless a request declines
    Always,
}

/// Readers share a part of the quota, so that the rest is there for editors and for syncs.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Asker {
    Reader,
    Editor,
}

pub struct Tracker {
    pub policy: Policy,
    access: Access,
    directory: Arc<Directory>,
    /// Whoever holds it may talk to GitHub, which wants one request at a time. It has the end of a rate limit.
    turn: tokio::sync::Mutex<Option<Instant>>,
    /// By repository and fingerprint.
    kept: Mutex<HashMap<String, Arc<Outcome>>>,
    readers_searches: DefaultDirectRateLimiter,
    readers_requests: DefaultDirectRateLimiter,
}

struct Outcome {
    hits: Vec<Hit>,
    failure: Option<String>,
    ended: Instant,
}

/// The look-ups that an answer offers.
pub struct Inquiries(Vec<(Subject, Inquiry)>);

/// Its place in the answer.
#[derive(Clone, Copy)]
enum Subject {
    Error(usize),
    Change(usize),
}

impl Advisor {
    /// Unless `is_asked`, the changes that look intended are left out.
    pub fn inquiries(&self, reading: &Reading, answer: &Answer, is_asked: bool) -> Result<Inquiries> {
        let errors = reading.findings.iter().zip(&answer.diagnostics).enumerate();
        let errors = errors.map(|(at, (finding, it))| {
            (Subject::Error(at), Some(&finding.signature), &it.upstream, &it.provider)
        });
        let mut changes: Vec<_> = reading.changes.iter().zip(&answer.changes).enumerate().collect();
        changes.retain(|(_, (_, it))| is_asked || it.is_suspect);
        changes.sort_by_key(|(_, (_, it))| !it.is_suspect);
        let changes = changes.into_iter().map(|(at, (finding, it))| {
            (Subject::Change(at), finding.main_signature(), &it.upstream, &it.provider)
        });
        let mut inquiries = Vec::new();
        for (subject, signature, upstream, provider) in errors.chain(changes) {
            let (Some(repository), Some(signature), Some(provider)) =
                (upstream.askable(), signature, provider)
            else {
                continue;
            };
            let mut releases = Releases::default();
            match subject {
                _ if inquiries.len() < MOST_ERRORS => {
                    releases.add_fixes(self.knowledge.fixes_of(provider)?.all())
                }
                Subject::Change(_) => break,
                Subject::Error(_) => {}
            }
            let (queries, signature, provider) =
                (upstream.queries.clone(), signature.clone(), provider.clone());
            inquiries.push((
                subject,
                Inquiry { repository: repository.into(), queries, signature, provider, releases },
            ));
        }
        Ok(Inquiries(inquiries))
    }
}

impl Inquiries {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl Policy {
    /// `is_asked` is `None` for a request that does not say.
    pub fn looks_up(self, is_asked: Option<bool>) -> bool {
        self != Self::Off && is_asked.unwrap_or(self == Self::Always)
    }

    /// Takes back the offers that it will not keep.
    pub fn apply_to(self, answer: &mut Answer) {
        for upstream in answer.upstreams_mut().filter(|it| self == Self::Off && it.askable().is_some()) {
            *upstream = Upstream::refused("Look-ups are switched off on this server.");
        }
    }
}

impl Tracker {
    pub fn new(policy: Policy, access: Access, directory: Arc<Directory>) -> Arc<Self> {
        // Two thirds at most of GitHub's searches a minute, and of its other requests an hour.
        let (searches, requests) = if access.token.is_some() { (20, 600) } else { (7, 40) };
        let count = |count| NonZero::new(count).unwrap_or(NonZero::<u32>::MIN);
        Arc::new(Self {
            policy,
            access,
            directory,
            turn: tokio::sync::Mutex::default(),
            kept: Mutex::default(),
            readers_searches: RateLimiter::direct(governor::Quota::per_minute(count(searches))),
            readers_requests: RateLimiter::direct(governor::Quota::per_hour(count(requests))),
        })
    }

    /// The answer with what the trackers say. Whatever goes wrong is in it too.
    pub async fn complete(
        self: &Arc<Self>,
        mut answer: Answer,
        Inquiries(inquiries): Inquiries,
        asker: Asker,
    ) -> Answer {
        let (tracker, asked) = (Arc::clone(self), Instant::now());
        detached(async move || {
            for (number, (subject, inquiry)) in inquiries.iter().enumerate() {
                let outcome = match number {
                    ..MOST_ERRORS => tracker.outcome(inquiry, asker, asked).await,
                    _ => Outcome::failed(format!(
                        "only the first {MOST_ERRORS} errors of a paste are looked up"
                    )),
                };
                match *subject {
                    Subject::Error(at) => {
                        let error = &mut answer.diagnostics[at];
                        error.add_upstream(outcome.for_user(inquiry, error.provider_version.as_ref()));
                    }
                    Subject::Change(at) => {
                        let change = &mut answer.changes[at];
                        change.upstream = outcome.for_user(inquiry, change.provider_version.as_ref());
                        change.conclude();
                    }
                }
            }
            answer
        })
        .await
    }

    async fn outcome(&self, inquiry: &Inquiry, asker: Asker, asked: Instant) -> Arc<Outcome> {
        let key = format!("{} {}", inquiry.repository, inquiry.signature.fingerprint());
        let kept = || self.kept().get(&key).filter(|outcome| outcome.serves(asked)).cloned();
        if let Some(outcome) = kept() {
            return outcome;
        }
        let turn = timeout_at(asked + LONGEST, self.turn.lock()).await;
        // Whoever had the turn may have been asking the same.
        if let Some(outcome) = kept() {
            return outcome;
        }
        let Ok(mut limited_until) = turn else {
            return Outcome::failed("other look-ups took all of the time".into());
        };
        let outcome = Arc::new(self.look_up(inquiry, asker, asked + LONGEST, &mut limited_until).await);
        let mut kept = self.kept();
        kept.retain(|_, outcome| outcome.ended.elapsed() < KEEP_FOUND);
        if kept.len() < MOST_KEPT {
            kept.insert(key, Arc::clone(&outcome));
        }
        outcome
    }

    async fn look_up(
        &self,
        inquiry: &Inquiry,
        asker: Asker,
        deadline: Instant,
        limited_until: &mut Option<Instant>,
    ) -> Outcome {
        let permit = |quota| match (asker, quota) {
            (Asker::Editor, _) => true,
            (Asker::Reader, Quota::Search) => self.readers_searches.check().is_ok(),
            (Asker::Reader, Quota::Core) => self.readers_requests.check().is_ok(),
        };
        let mut found = Findings::default();
        let look_up = async {
            if let Some(wait) = limited_until.and_then(|until| until.checked_duration_since(Instant::now())) {
                return Err(ApiError::Limited {
                    seconds: wait.as_secs() + 1,
                    has_token: self.access.token.is_some(),
                });
            }
            let client = Client::new(&self.access, Manner::Prompt { permit: &permit })?;
            let result = inquiry.look_up(&client, &self.directory, &mut found).await;
            // Only a limit on searches stops the next look-up: a thread's first post is worth having without the rest.
            if let (Err(ApiError::Limited { seconds, .. }), false) = (&result, found.has_searched()) {
                *limited_until = Instant::now().checked_add(Duration::from_secs(*seconds));
            }
            result
        };
        let failure = match timeout_at(deadline, look_up).await {
            Ok(result) => result.err().map(|error| error.to_string()),
            Err(_) => Some(format!("it timed out after {} seconds", LONGEST.as_secs())),
        };
        Outcome { hits: found.hits(inquiry, &self.directory), failure, ended: Instant::now() }
    }

    fn kept(&self) -> MutexGuard<'_, HashMap<String, Arc<Outcome>>> {
        self.kept.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Outcome {
    fn failed(cause: String) -> Arc<Self> {
        Arc::new(Self { hits: Vec::new(), failure: Some(cause), ended: Instant::now() })
    }

    /// A failure serves only those who were waiting for it.
    fn serves(&self, asked: Instant) -> bool {
        let lifetime = if self.hits.iter().any(|hit| hit.is_same_error) { KEEP_FOUND } else { KEEP_NONE };
        self.ended >= asked || (self.failure.is_none() && self.ended.elapsed() < lifetime)
    }

    /// Errors of one fingerprint can differ in details, and users in their versions, so each is graded anew.
    fn for_user(&self, inquiry: &Inquiry, version: Option<&Version>) -> Upstream {
        let graded = |hit: &Hit| {
            Some(UpstreamHit::new(
                &hit.bug,
                inquiry.compare(&hit.signatures)?,
                hit.duplicate.clone(),
                version,
            ))
        };
        let hits = self.hits.iter().filter_map(graded).collect();
        let mut upstream = Upstream {
            hits,
            cause: self.failure.clone(),
            repository: Some(inquiry.repository.clone()),
            queries: inquiry.queries.clone(),
            ..Upstream::default()
        };
        let is_found = upstream.confident().next().is_some();
        upstream.status = match (is_found, &self.failure) {
            (true, _) => UpstreamStatus::Found,
            (false, Some(_)) => UpstreamStatus::Failed,
            (false, None) => UpstreamStatus::None,
        };
        upstream
    }
}

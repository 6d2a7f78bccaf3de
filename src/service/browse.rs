//! Looking around a running instance: search, one bug, and how fresh it all is.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::workers::detached;
use super::{Advisor, Effort, Result, Service, ServiceError};
use crate::bundle::Bundle;
use crate::diagnostic::Kind;
use crate::index::{Found, Query, Snapshot};
use crate::matcher::{self, Given};
use crate::record::{Bug, BugId, Entry};
use crate::signature::Reading;
use crate::store::StoredBug;
use crate::terraform::Provider;

/// A search ranks all the bugs before its page too.
const DEEP_PAGE: usize = 1000;

/// A bug as it is stored, with what its samples show.
pub struct Shown {
    pub stored: StoredBug,
    pub entry: Entry,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct SearchResult {
    pub total: usize,
    /// Best first.
    pub bugs: Vec<Hit>,
}

/// A bug without its samples.
#[derive(Serialize, Deserialize, ToSchema)]
pub struct Hit {
    #[serde(flatten)]
    pub bug: Bug,
    pub kind: Option<Kind>,
}

pub struct Freshness {
    pub bugs: usize,
    pub providers: usize,
    /// The date of the bundled data.
    pub edition: String,
    pub last_import: Option<Timestamp>,
}

impl From<Found> for SearchResult {
    fn from(Found { total, entries, .. }: Found) -> Self {
        let hits = entries.iter().map(|entry| Hit { bug: entry.bug.clone(), kind: entry.kinds().next() });
        Self { total, bugs: hits.collect() }
    }
}

impl Service {
    pub async fn search(&self, query: Query) -> Result<Found> {
        let snapshot = self.snapshot();
        let effort =
            if query.offset > DEEP_PAGE { Effort::Heavy } else { Effort::of_input(query.text.len()) };
        self.work(effort, move |advisor| advisor.search_in(&snapshot, &query)).await
    }

    /// From the database, and so also one that is withdrawn or merged.
    pub async fn bug(&self, id: &BugId) -> Result<StoredBug> {
        let (store, id) = (self.archive().store.clone(), id.clone());
        detached(async move || store.bug(&id).await?.ok_or(ServiceError::NoBug(id))).await
    }

    /// The bug that `id` stands for now, after any merges.
    pub async fn kept_bug(&self, id: &BugId) -> Result<Bug> {
        let mut bug = self.bug(id).await?.bug;
        for _ in 0..Bug::MOST_MERGES {
            let Some(into) = &bug.merged_into else { break };
            bug = self.bug(into).await?.bug;
        }
        Ok(bug)
    }

    pub async fn show(&self, id: &BugId) -> Result<Shown> {
        let stored = self.bug(id).await?;
        let effort = Effort::of_input(stored.bug.samples.iter().map(String::len).sum());
        let read =
            |advisor: &Advisor| Shown { entry: Entry::new(stored.bug.clone(), advisor.directory()), stored };
        Ok(self.work(effort, read).await)
    }

    /// Every provider with bugs or fixes, and the number of its bugs.
    pub fn providers(&self) -> BTreeMap<Provider, usize> {
        self.snapshot().providers().clone()
    }

    pub fn freshness(&self) -> Freshness {
        let (snapshot, edition) = (self.snapshot(), Bundle::EDITION);
        Freshness {
            bugs: snapshot.providers().values().sum(),
            providers: snapshot.providers().len(),
            edition: format!("{}-{:02}-{:02}", edition / 10_000, edition / 100 % 100, edition % 100),
            last_import: snapshot.last_import(),
        }
    }
}

impl Advisor {
    /// A pasted error or plan goes through the matcher too. It is not counted as a sighting.
    pub(super) fn search_in(&self, index: &Snapshot, query: &Query) -> Result<Found> {
        let answer = matcher::answer(&*self.knowledge, &Reading::of(&query.text), &Given::default())?;
        let matched: Vec<BugId> = answer.confident_matches().map(|found| found.id.clone()).collect();
        Ok(index.search(query, &matched)?)
    }
}

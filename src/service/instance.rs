//! A running instance: the database, the knowledge that follows it, and the threads that work on it.

use std::sync::Arc;
use std::time::Duration;

use super::sightings::Recorder;
use super::tokens::LastToken;
use super::workers::{Workers, detached};
use super::{Advisor, Archive, Effort, Policy, Result, Tracker};
use crate::catalog;
use crate::index::{Index, Snapshot};
use crate::upstream::Access;

/// How often it looks for other processes' writes.
const POLL: Duration = Duration::from_millis(250);
const SAVE_SIGHTINGS: Duration = Duration::from_secs(1);
/// A database that has gone away must not hold up the exit.
const LONGEST_CLOSE: Duration = Duration::from_secs(2);

pub struct Service {
    archive: Archive,
    pub tracker: Arc<Tracker>,
    pub(super) index: Arc<Index>,
    workers: Workers,
    pub(super) last_token: LastToken,
    pub(super) sightings: Option<Arc<Recorder>>,
}

impl Service {
    /// Returns once it is ready to match.
    pub async fn start(
        archive: Archive,
        records_sightings: bool,
        upstream: Policy,
        access: Access,
    ) -> Result<Self> {
        let Archive { store, directory, data_dir } = archive.clone();
        let tracker = Tracker::new(upstream, access, Arc::clone(&directory));
        let index = detached(async move || Index::open(store, directory, data_dir.as_deref()).await).await?;
        Ok(Self {
            archive,
            tracker,
            index: Arc::new(index),
            workers: Workers::start(),
            last_token: LastToken::default(),
            sightings: records_sightings.then(Arc::default),
        })
    }

    pub fn archive(&self) -> &Archive {
        &self.archive
    }

    pub(super) fn snapshot(&self) -> Arc<Snapshot> {
        self.index.snapshot()
    }

    /// Runs `work` on a worker, with an advisor that knows what is known now.
    pub async fn work<T: Send + 'static>(
        &self,
        effort: Effort,
        work: impl FnOnce(&Advisor) -> T + Send + 'static,
    ) -> T {
        let advisor = Advisor::new(self.snapshot(), self.sightings.clone());
        self.workers.run(effort, move || work(&advisor)).await
    }

    /// Does the background work, for ever.
    pub async fn maintain(&self) {
        tokio::join!(self.follow_database(), self.keep_saving_sightings());
    }

    pub async fn stop(&self) {
        let stopping = async {
            self.save_sightings_if_possible().await;
            self.archive.close().await;
        };
        _ = tokio::time::timeout(LONGEST_CLOSE, stopping).await;
    }

    /// While the database is away, the last snapshot serves.
    async fn follow_database(&self) {
        let mut is_failing = false;
        loop {
            tokio::time::sleep(POLL).await;
            let result = self.catch_up().await;
            match &result {
                Err(error) if !is_failing => {
                    tracing::warn!(%error, "matching goes on from the last snapshot")
                }
                Ok(()) if is_failing => tracing::info!("the database is back"),
                _ => {}
            }
            is_failing = result.is_err();
        }
    }

    async fn catch_up(&self) -> catalog::Result<()> {
        if !self.index.is_behind().await? {
            return Ok(());
        }
        let index = Arc::clone(&self.index);
        detached(async move || index.refresh().await).await
    }

    async fn keep_saving_sightings(&self) {
        loop {
            tokio::time::sleep(SAVE_SIGHTINGS).await;
            self.save_sightings_if_possible().await;
        }
    }

    async fn save_sightings_if_possible(&self) {
        if let Err(error) = self.save_sightings().await {
            tracing::debug!(%error, "some sightings were dropped");
        }
    }
}

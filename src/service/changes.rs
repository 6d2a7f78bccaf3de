//! Curation on a running instance. A change and the refresh after it run to their end, whoever hangs up.

use std::sync::Arc;

use super::workers::detached;
use super::{Result, Service};
use crate::curation::{Action, Basis, CurationError, Editor};
use crate::record::{Bug, BugId};
use crate::store::{Change, StoredBug};

impl Service {
    /// Makes or replaces a bug, and returns it as stored.
    pub async fn save(&self, author: &str, bug: Bug, basis: Basis) -> Result<StoredBug> {
        self.change(author, async move |editor| editor.save(bug, basis).await).await
    }

    /// Makes a bug of a tracker's thread, or adds its error to the bug that the thread already has.
    pub async fn keep(&self, author: &str, mut bug: Bug) -> Result<BugId> {
        let mut basis = Basis::Unstated;
        match self.bug(&bug.id).await {
            Ok(mut known) if known.bug.url == bug.url => {
                known.bug.absorb(&bug);
                (bug, basis) = (known.bug, Basis::Revision(known.revision));
            }
            // The id is that of a namesake's issue.
            Ok(_) => {
                bug.id = format!("{}-{}", bug.provider.namespace().unwrap_or_default(), bug.id)
                    .parse()
                    .unwrap_or(bug.id)
            }
            Err(_) => {}
        }
        Ok(self.save(author, bug, basis).await?.bug.id)
    }

    pub async fn apply(&self, author: &str, id: BugId, action: Action, basis: Basis) -> Result<StoredBug> {
        self.change(author, async move |editor| editor.apply(&id, action, basis).await).await
    }

    /// Removes `secret` from every record and from all history, and returns the bugs that held it.
    pub async fn purge(&self, author: &str, secret: String) -> Result<Vec<BugId>> {
        self.change(author, async move |editor| editor.purge(&secret).await).await
    }

    /// The bug as it is now, and its changes, newest first.
    pub async fn history(&self, id: &BugId) -> Result<(Bug, Vec<Change>)> {
        let bug = self.bug(id).await?.bug;
        let (store, id) = (self.archive().store.clone(), id.clone());
        Ok((bug, detached(async move || store.history(&id).await).await?))
    }

    async fn change<T: Send + 'static>(
        &self,
        author: &str,
        change: impl AsyncFnOnce(Editor<'_>) -> std::result::Result<T, CurationError> + Send + 'static,
    ) -> Result<T> {
        let (store, index, name) = (self.archive().store.clone(), Arc::clone(&self.index), author.to_owned());
        detached(async move || {
            let outcome = change(Editor { store: &store, name: &name }).await?;
            // This lets the editor read their own write. If it fails, the next poll catches up.
            if let Err(error) = index.refresh().await {
                tracing::warn!(%error, "matching is behind the database");
            }
            Ok(outcome)
        })
        .await
    }
}

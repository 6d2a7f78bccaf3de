//! Curation on a running instance. A change and the refresh after it run to their end, whoever hangs up.

use std::sync::Arc;

use super::workers::detached;
use super::{Result, Service};
use crate::curation::{Action, Basis, CurationError, Editor, MergePreview};
use crate::record::{Bug, BugId};
use crate::store::{Change, InTime, StoredBug};

/// In bytes of records.
const LARGEST_HISTORY_PAGE: usize = 4 << 20;

pub struct HistoryPage {
    /// As it is now.
    pub bug: Bug,
    /// Newest first, each with the record before and after, unless it made the bug.
    pub changes: Vec<(Change, Option<(Bug, Bug)>)>,
    /// What to give as `before` for the next page.
    pub next: Option<i64>,
}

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
                let before = known.bug.clone();
                known.bug.absorb(&bug);
                if known.bug == before {
                    return Ok(before.id);
                }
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

    /// Saves what was changed from `base` to `wanted`, and keeps what others have changed meanwhile.
    pub async fn revise(&self, author: &str, base: Bug, wanted: Bug) -> Result<StoredBug> {
        self.change(author, async move |editor| editor.revise(&base, &wanted).await).await
    }

    pub async fn preview_merge(&self, duplicate: &BugId, into: &BugId) -> Result<MergePreview> {
        Ok(MergePreview::of(self.bug(duplicate).await?.bug, self.bug(into).await?.bug)?)
    }

    /// The bug, and the revision of its last change, from which [`Self::bug_as_of`] finds it again.
    pub async fn bug_to_edit(&self, id: &BugId) -> Result<(Bug, i64)> {
        let StoredBug { bug, revision, .. } = self.bug(id).await?;
        if revision >= 0 {
            return Ok((bug, revision));
        }
        let latest =
            self.history(id, None, 1).await?.changes.first().map_or(0, |(change, _)| change.revision);
        Ok((self.bug_as_of(id, latest).await?, latest))
    }

    pub async fn bug_as_of(&self, id: &BugId, revision: i64) -> Result<Bug> {
        let (current, store, id) = (self.bug(id).await?.bug, self.archive().store.clone(), id.clone());
        detached(async move || {
            let mut first_later = None;
            for change in store.history(&id).await?.take_while(|it| !it.as_ref().is_ok_and(|it| it.revision <= revision)) {
                // History no longer shows what the form was filled with, so a secret in it would count as typed.
                if first_later.insert(change?).action == "purge" {
                    let cause = "a secret was purged from this bug after you opened the form, which may still hold it; \
                                 open Edit in a new tab, and copy your changes there";
                    return Err(CurationError::Overtaken(cause.into()).into());
                }
            }
            let records = first_later.map(|first| first.records()).transpose()?.flatten();
            Ok(records.map_or(current, |(before, _)| before))
        })
        .await
    }

    /// At most `limit` changes from before the revision `before`; fewer if their records are large.
    pub async fn history(&self, id: &BugId, before: Option<i64>, limit: usize) -> Result<HistoryPage> {
        let (bug, store, id) = (self.bug(id).await?.bug, self.archive().store.clone(), id.clone());
        detached(async move || {
            let (mut page, mut size) = (HistoryPage { bug, changes: Vec::new(), next: None }, 0);
            for change in store.history(&id).await? {
                let change = change?;
                if before.is_some_and(|before| change.revision >= before) {
                    continue;
                }
                if page.changes.len() >= limit.max(1) || size > LARGEST_HISTORY_PAGE {
                    page.next = page.changes.last().map(|(last, _)| last.revision);
                    break;
                }
                size += change.size();
                let records = change.records()?;
                page.changes.push((change, records));
            }
            Ok(page)
        })
        .await
    }

    async fn change<T: Send + 'static>(
        &self,
        author: &str,
        change: impl AsyncFnOnce(Editor<'_>) -> std::result::Result<T, CurationError> + Send + 'static,
    ) -> Result<T> {
        let (store, index, name) = (self.archive().store.clone(), Arc::clone(&self.index), author.to_owned());
        detached(async move || {
            let outcome = change(Editor { store: &store, name: &name }).in_time_for_a_write().await?;
            // This lets the editor read their own write. If it fails, the next poll catches up.
            if let Err(error) = index.refresh().await {
                tracing::warn!(%error, "matching is behind the database");
            }
            Ok(outcome)
        })
        .await
    }
}

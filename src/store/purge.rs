//! Takes a secret out of every record and of all history, since a merge copies text from one bug to another.

use std::collections::BTreeSet;

use futures_util::TryStreamExt;
use sqlx::AssertSqlSafe;

use super::history::stored_form;
use super::row::Row;
use super::{Engine, Result, Store, Write};
use crate::record::{Bug, BugId, Secret};

impl Store {
    /// Empties SQLite's write-ahead log, which would still hold what a purge removed.
    pub async fn forget_old_pages(&self) -> Result<()> {
        if self.engine == Engine::Sqlite {
            sqlx::raw_sql("PRAGMA wal_checkpoint(TRUNCATE)").execute(&self.writers).await?;
        }
        Ok(())
    }
}

impl Write {
    /// Returns the bugs that held it.
    pub async fn purge(&mut self, secret: &Secret, author: &str) -> Result<Vec<BugId>> {
        let mut holders = self.records_holding(secret).await?;
        let changed = sqlx::query_scalar("SELECT DISTINCT bug_id FROM changes WHERE new_record IS NOT NULL");
        let changed: Vec<String> = changed.fetch_all(&mut *self.transaction).await?;
        for id in changed {
            let id = super::parsed(&id)?;
            if self.purge_history(&id, secret).await? {
                holders.insert(id);
            }
        }
        for id in &holders {
            self.purge_record(id, secret, author).await?;
        }
        // An index keeps what is deleted from it for a while.
        self.break_with_the_past().await?;
        Ok(Vec::from_iter(holders))
    }

    async fn records_holding(&mut self, secret: &Secret) -> Result<BTreeSet<BugId>> {
        let mut rows = sqlx::query_as::<_, Row>(AssertSqlSafe(Row::select_current(self.engine)))
            .fetch(&mut *self.transaction);
        let mut holders = BTreeSet::new();
        while let Some(row) = rows.try_next().await? {
            let Ok(layers) = row.layers(self.bundle).inspect_err(super::Unreadable::warn) else { continue };
            let stored = [layers.imported.clone(), layers.into_effective()?];
            if stored.iter().flatten().any(|bug| secret.purged_from(bug) != *bug) {
                holders.insert(row.bug_id()?);
            }
        }
        Ok(holders)
    }

    /// Returns whether it was there. Each change rests on the one after it, so all are written anew.
    async fn purge_history(&mut self, id: &BugId, secret: &Secret) -> Result<bool> {
        let (mut rewritten, mut later, mut was_there) = (Vec::new(), None::<String>, false);
        for change in self.history(id).await? {
            let change = change?;
            let Some((before, after)) = change.records()? else { continue };
            let clean = [&before, &after].map(|bug| secret.purged_from(bug));
            was_there |= clean != [before, after];
            let texts = clean.each_ref().map(Bug::to_json);
            let later = later.replace(texts[0].clone());
            rewritten.push((change.revision, stored_form(Some(texts), later.as_deref())));
        }
        for (revision, stored) in rewritten.into_iter().filter(|_| was_there) {
            self.rewrite(id, revision, stored).await?;
        }
        Ok(was_there)
    }

    async fn purge_record(&mut self, id: &BugId, secret: &Secret, author: &str) -> Result<()> {
        let row = self.row(id).await?;
        let mut layers = row.layers(self.bundle)?;
        let Some(clean) = layers.clone().into_effective()?.map(|bug| secret.purged_from(&bug)) else {
            return Ok(());
        };
        // The clean fields become the team's edits first, so that importing the source again can't bring it back.
        layers.edit(&clean);
        layers.imported = layers.imported.map(|bug| secret.purged_from(&bug));
        self.put_layers(&row, &layers).await?;
        self.log(id, author, "purge", Some((&clean, &clean))).await
    }
}

//! Who changed a bug, when, and from what.

use jiff::Timestamp;
use sqlx::AnyExecutor;

use super::{Engine, Result, Store, Write, now, time};
use crate::record::{Bug, BugId};

#[derive(Debug, Clone)]
pub struct Change {
    pub revision: i64,
    pub author: String,
    pub at: Timestamp,
    pub action: String,
    /// The record before and after; `None` for the change that made it.
    pub records: Option<(Bug, Bug)>,
}

const PURGED: &str = "[purged]";

async fn changes(executor: impl AnyExecutor<'_>, id: &BugId) -> Result<Vec<Change>> {
    type Row = (i64, String, i64, String, Option<String>, Option<String>);
    let query = sqlx::query_as(
        "SELECT revision, author, made_at, action, old_record, new_record FROM changes WHERE bug_id = $1 ORDER BY revision DESC",
    );
    let rows: Vec<Row> = query.bind(id.as_str()).fetch_all(executor).await?;
    let change = |(revision, author, at, action, old, new): Row| {
        let records = match old.zip(new) {
            Some((old, new)) => Some((serde_json::from_str(&old)?, serde_json::from_str(&new)?)),
            None => None,
        };
        Ok(Change { revision, author, at: time(at), action, records })
    };
    rows.into_iter().map(change).collect()
}

impl Store {
    /// Newest first.
    pub async fn history(&self, id: &BugId) -> Result<Vec<Change>> {
        changes(&self.pool, id).await
    }

    /// Empties SQLite's write-ahead log, which would still hold what a purge removed.
    pub async fn forget_old_pages(&self) -> Result<()> {
        if self.engine == Engine::Sqlite {
            sqlx::raw_sql("PRAGMA wal_checkpoint(TRUNCATE)").execute(&self.pool).await?;
        }
        Ok(())
    }
}

impl Write {
    pub async fn history(&mut self, id: &BugId) -> Result<Vec<Change>> {
        changes(&mut *self.transaction, id).await
    }

    pub(super) async fn log(
        &mut self,
        id: &BugId,
        author: &str,
        action: &str,
        records: Option<(&Bug, &Bug)>,
    ) -> Result<()> {
        sqlx::query(
            "INSERT INTO changes (bug_id, revision, author, made_at, action, old_record, new_record) VALUES ($1, $2, $3, $4, $5, $6, $7)
             ON CONFLICT (bug_id, revision) DO UPDATE SET new_record = $7",
        )
        .bind(id.as_str())
        .bind(self.revision)
        .bind(author)
        .bind(now())
        .bind(action)
        .bind(records.map(|(old, _)| old.to_json()))
        .bind(records.map(|(_, new)| new.to_json()))
        .execute(&mut *self.transaction)
        .await?;
        Ok(())
    }

    /// Overwrites `secret` in the texts of every bug and of all history, since a merge copies text
    /// from one bug to another. Returns the bugs that held it.
    pub async fn purge(&mut self, secret: &str, author: &str) -> Result<Vec<BugId>> {
        let quoted = serde_json::to_string(secret)?;
        let holders: Vec<String> = sqlx::query_scalar(
            "SELECT id FROM bugs WHERE replace(imported, $1, '') <> imported OR replace(edits, $1, '') <> edits
             UNION SELECT bug_id FROM changes WHERE replace(old_record, $1, '') <> old_record OR replace(new_record, $1, '') <> new_record",
        )
        .bind(&quoted[1..quoted.len() - 1])
        .fetch_all(&mut *self.transaction)
        .await?;
        let holders: Vec<BugId> = holders.iter().map(|id| super::parsed(id)).collect::<Result<_>>()?;
        let clean = |bug: &Bug| bug.with_texts(|text| text.replace(secret, PURGED));
        for id in &holders {
            for change in self.history(id).await? {
                let Some((old, new)) = &change.records else { continue };
                sqlx::query(
                    "UPDATE changes SET old_record = $1, new_record = $2 WHERE bug_id = $3 AND revision = $4",
                )
                .bind(clean(old).to_json())
                .bind(clean(new).to_json())
                .bind(id.as_str())
                .bind(change.revision)
                .execute(&mut *self.transaction)
                .await?;
            }
            let row = self.row(id).await?;
            let mut layers = row.layers(self.bundle)?;
            let Some(effective) = layers.clone().into_effective()?.as_ref().map(clean) else { continue };
            // The clean fields become the team's edits first, so that importing the source again can't bring it back.
            layers.edit(&effective);
            layers.imported = layers.imported.as_ref().map(clean);
            self.put_layers(&row, &layers).await?;
            self.log(id, author, "purge", Some((&effective, &effective))).await?;
        }
        // An index keeps what is deleted from it for a while.
        self.break_with_the_past().await?;
        Ok(holders)
    }
}

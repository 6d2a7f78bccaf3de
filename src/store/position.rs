//! Where in its history a database is, so that an index can tell whether it may catch up or must start afresh.

use serde::{Deserialize, Serialize};

use super::patience::InTime;
use super::{Result, Store, Write, random_secret};

/// One committed write. No other database, and no other future of a copy of this one, has its mark.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Position {
    pub revision: i64,
    mark: String,
}

/// An index that has fallen further behind than this many writes is rebuilt.
const REVISIONS_KEPT: i64 = 10_000;

impl Store {
    pub async fn position(&self) -> Result<Position> {
        let latest = sqlx::query_as("SELECT revision, mark FROM revisions ORDER BY revision DESC LIMIT 1");
        let (revision, mark) = latest.fetch_optional(&self.pool).in_time().await?.unwrap_or_default();
        Ok(Position { revision, mark })
    }

    /// Whether the data is what it was at `position`, with later writes on top.
    pub async fn has_passed(&self, position: &Position) -> Result<bool> {
        let query =
            sqlx::query_scalar("SELECT mark FROM revisions WHERE revision = $1").bind(position.revision);
        let mark: Option<String> = query.fetch_optional(&self.pool).in_time().await?;
        Ok(mark.is_some_and(|mark| mark == position.mark))
    }
}

impl Write {
    pub(super) async fn mark_position(&mut self) -> Result<()> {
        let insert = sqlx::query("INSERT INTO revisions (revision, mark) VALUES ($1, $2)");
        insert.bind(self.revision).bind(&random_secret()[..16]).execute(&mut *self.transaction).await?;
        self.forget_positions_before(self.revision - REVISIONS_KEPT).await
    }

    /// Makes every index start afresh.
    pub(super) async fn break_with_the_past(&mut self) -> Result<()> {
        self.forget_positions_before(i64::MAX).await
    }

    async fn forget_positions_before(&mut self, revision: i64) -> Result<()> {
        sqlx::query("DELETE FROM revisions WHERE revision < $1")
            .bind(revision)
            .execute(&mut *self.transaction)
            .await?;
        Ok(())
    }
}

//! Reading and writing bugs, layer by layer.

use futures_util::TryStreamExt;
use sqlx::{AnyConnection, AssertSqlSafe};

use super::patience::InTime;
use super::row::{Row, in_view};
use super::{Engine, Result, Store, StoreError, StoredBug, Unreadable, Write};
use crate::bundle::Bundle;
use crate::record::{Bug, BugId, Layers, Origin};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Outcome {
    Added,
    Changed,
    /// Stored, but the team's edits lie over all that differs.
    Overridden,
    Unchanged,
}

/// What an id stands for now: a bug, which may be withdrawn or merged, or nothing.
pub type Found = std::result::Result<Option<Bug>, Unreadable>;

async fn bug(
    connection: &mut AnyConnection,
    engine: Engine,
    bundle: Bundle,
    id: &BugId,
) -> Result<Option<StoredBug>> {
    match Row::fetch_one(connection, engine, id).await? {
        Some(row) => Ok(row.stored(bundle)?),
        None => Ok(bundle.record(id).map(StoredBug::from)),
    }
}

impl Store {
    pub async fn bug(&self, id: &BugId) -> Result<Option<StoredBug>> {
        bug(&mut *self.pool.acquire().await?, self.engine, self.bundle, id).in_time().await
    }

    /// Visits every id in order, those of the bundle too.
    pub async fn each_id<E: From<StoreError>>(
        &self,
        mut visit: impl FnMut(&str, Found) -> std::result::Result<(), E>,
    ) -> std::result::Result<(), E> {
        let query = format!("{} ORDER BY id {}", Row::select_current(self.engine), self.engine.byte_order());
        let mut rows = sqlx::query_as::<_, Row>(AssertSqlSafe(query)).fetch(&self.pool);
        let mut bundled = self.bundle.records().peekable();
        while let Some(row) = rows.try_next().in_time().await.map_err(StoreError::from)? {
            while let Some(record) = bundled.next_if(|record| *record.id < *row.id) {
                visit(record.id, Ok(Some(record.bug())))?;
            }
            bundled.next_if(|record| record.id == row.id);
            visit(&row.id, row.bug(self.bundle))?;
        }
        bundled.try_for_each(|record| visit(record.id, Ok(Some(record.bug()))))
    }

    /// Visits the ids that were written after `revision`.
    pub async fn each_id_since<E: From<StoreError>>(
        &self,
        revision: i64,
        mut visit: impl FnMut(&str, Found) -> std::result::Result<(), E>,
    ) -> std::result::Result<(), E> {
        let query = format!("{} WHERE revision > $1", Row::select_current(self.engine));
        let mut rows = sqlx::query_as::<_, Row>(AssertSqlSafe(query)).bind(revision).fetch(&self.pool);
        while let Some(row) = rows.try_next().in_time().await.map_err(StoreError::from)? {
            visit(&row.id, row.bug(self.bundle))?;
        }
        Ok(())
    }

    /// Visits every bug in the order of their ids. One that can't be read is named and skipped.
    pub async fn each_bug<E: From<StoreError>>(
        &self,
        mut visit: impl FnMut(Bug) -> std::result::Result<(), E>,
    ) -> std::result::Result<(), E> {
        self.each_id(|_, found| found.inspect_err(Unreadable::warn).ok().flatten().map_or(Ok(()), &mut visit))
            .await
    }
}

impl Write {
    pub async fn bug(&mut self, id: &BugId) -> Result<Option<StoredBug>> {
        bug(&mut self.transaction, self.engine, self.bundle, id).await
    }

    /// Another bug's id that differs from `id` only in case. Some file systems could not keep both.
    pub async fn namesake(&mut self, id: &BugId) -> Result<Option<String>> {
        let stored = sqlx::query_scalar("SELECT id FROM bugs WHERE lower(id) = lower($1) AND id <> $1");
        let stored: Option<String> = stored.bind(id.as_str()).fetch_optional(&mut *self.transaction).await?;
        let is_alike = |other: &&str| *other != id.as_str() && other.eq_ignore_ascii_case(id.as_str());
        Ok(stored.or_else(|| self.bundle.records().map(|record| record.id).find(is_alike).map(Into::into)))
    }

    pub async fn layers(&mut self, id: &BugId) -> Result<Layers> {
        Ok(self.row(id).await?.layers(self.bundle)?)
    }

    pub(super) async fn row(&mut self, id: &BugId) -> Result<Row> {
        let row = Row::fetch_one(&mut self.transaction, self.engine, id).await?;
        Ok(row.unwrap_or_else(|| Row::blank(id)))
    }

    /// Replaces `row`. Once the team has edited a bundled bug, its row keeps a copy of that record.
    pub(super) async fn put_layers(&mut self, row: &Row, layers: &Layers) -> Result<()> {
        let keeps_copy = layers.edits.is_some() || row.bundled.is_some();
        let (copy, edition) = if keeps_copy { row.base(self.bundle)? } else { None }.unzip();
        sqlx::query(
            "INSERT INTO bugs (id, revision, bundled, bundled_edition, imported, edits) VALUES ($1, $2, $3, $4, $5, $6)
             ON CONFLICT (id) DO UPDATE SET revision = $2, bundled = $3, bundled_edition = $4, imported = $5, edits = $6",
        )
        .bind(&row.id)
        .bind(self.revision)
        .bind(copy.as_ref().map(Bug::to_json))
        .bind(edition)
        .bind(layers.imported.as_ref().map(Bug::to_json))
        .bind(layers.edits.as_ref().map(serde_json::to_string).transpose()?)
        .execute(&mut *self.transaction)
        .await?;
        Ok(())
    }

    /// Stores `bug` as the imported layer. An importer's unreviewed record only adds to a reviewed one.
    pub async fn import(&mut self, bug: &Bug, author: &str) -> Result<Outcome> {
        let mut row = self.row(&bug.id).await?;
        // Importing again is how an imported layer that can't be read is repaired.
        let (mut layers, is_repair) = match row.layers(self.bundle) {
            Ok(layers) => (layers, false),
            Err(_) => {
                row.imported = None;
                // Edits that can't be read are still the team's, and stay for it to repair.
                let Ok(layers) = row.layers(self.bundle).inspect_err(Unreadable::warn) else {
                    return Ok(Outcome::Overridden);
                };
                (layers, true)
            }
        };
        let before = in_view(layers.clone(), self.bundle);
        if let (Origin::Local, Some(own), false) = (layers.origin(), &mut layers.edits, is_repair) {
            own.entry("unreviewed").or_insert(serde_json::Value::Null);
        }
        match &mut layers.imported {
            Some(reviewed) if bug.unreviewed && !reviewed.unreviewed => reviewed.absorb(bug),
            imported => *imported = Some(bug.clone()),
        }
        let after = in_view(layers.clone(), self.bundle);
        if !is_repair && after.upstream() == before.upstream() {
            return Ok(Outcome::Unchanged);
        }
        self.put_layers(&row, &layers).await?;
        if is_repair {
            return Ok(Outcome::Changed);
        }
        let (before, after) = (before.into_effective()?, after.into_effective()?);
        if before == after {
            return Ok(Outcome::Overridden);
        }
        self.log(&bug.id, author, "import", before.as_ref().zip(after.as_ref())).await?;
        Ok(if before.is_some() { Outcome::Changed } else { Outcome::Added })
    }

    /// Makes `bug` the effective record, as a team's edit.
    pub async fn edit(&mut self, bug: &Bug, author: &str, action: &str) -> Result<()> {
        let row = self.row(&bug.id).await?;
        let before = row.bug(self.bundle)?;
        let mut layers = row.layers(self.bundle)?;
        layers.edit(bug);
        self.put_layers(&row, &layers).await?;
        self.log(&bug.id, author, action, before.as_ref().map(|before| (before, bug))).await
    }
}

//! The fixes that were imported, as one table of text for each provider.

use std::sync::Arc;

use jiff::Timestamp;
use sqlx::{AnyConnection, AnyExecutor, AssertSqlSafe};

use super::patience::InTime;
use super::{Engine, Result, Store, Write, now, parsed, time};
use crate::bundle::Bundle;
use crate::record::FixList;
use crate::terraform::Provider;
use crate::text;

/// Still text, since most questions need a few of its rows only.
#[derive(Debug, Clone)]
pub struct ImportedFixes {
    pub provider: Provider,
    pub table: Arc<str>,
    pub imported_at: Option<Timestamp>,
}

type Row = (Vec<u8>, Vec<u8>, Option<i64>);

fn select(engine: Engine, condition: &str) -> AssertSqlSafe<String> {
    let [provider, table] = ["provider", "imported"].map(|column| engine.bytes_of(column));
    AssertSqlSafe(format!(
        "SELECT {provider}, {table}, imported_at FROM fixes WHERE imported IS NOT NULL AND {condition}"
    ))
}

fn decoded(rows: Vec<Row>) -> Vec<ImportedFixes> {
    let decode = |(provider, table, at): Row| {
        let provider = text::decode(&provider)
            .parse()
            .inspect_err(|error| tracing::warn!("stored fixes are skipped: {error}"))
            .ok()?;
        Some(ImportedFixes { provider, table: text::decode(&table).into(), imported_at: at.map(time) })
    };
    rows.into_iter().filter_map(decode).collect()
}

pub(super) async fn named(
    connection: &mut AnyConnection,
    engine: Engine,
    name: &str,
) -> Result<Vec<ImportedFixes>> {
    let query = sqlx::query_as(select(engine, "provider LIKE $1"));
    let mut found = decoded(query.bind(format!("%{name}")).fetch_all(connection).await?);
    found.retain(|fixes| fixes.provider.name() == name);
    Ok(found)
}

/// The provider's fixes: those bundled, and those imported.
async fn lists(
    executor: impl AnyExecutor<'_>,
    bundle: Bundle,
    provider: &Provider,
) -> Result<(FixList, FixList)> {
    let query = sqlx::query_scalar("SELECT imported FROM fixes WHERE provider = $1").bind(provider.as_str());
    let imported: Option<String> = query.fetch_optional(executor).await?.flatten();
    Ok((parsed(bundle.fixes_of(provider).unwrap_or_default())?, parsed(&imported.unwrap_or_default())?))
}

impl Store {
    pub async fn fixes_imported_since(&self, revision: i64) -> Result<Vec<ImportedFixes>> {
        let query = sqlx::query_as(select(self.engine, "revision > $1"));
        Ok(decoded(query.bind(revision).fetch_all(&self.pool).in_time().await?))
    }

    /// The provider's fixes, bundled and imported together.
    pub async fn fixes(&self, provider: &Provider) -> Result<FixList> {
        let (mut fixes, imported) = lists(&self.pool, self.bundle, provider).await?;
        fixes.absorb(imported);
        Ok(fixes)
    }
}

impl Write {
    /// Adds to the provider's imported fixes, and returns how many were not yet known.
    pub async fn import_fixes(&mut self, provider: &Provider, list: FixList) -> Result<usize> {
        let (bundled, mut imported) = lists(&mut *self.transaction, self.bundle, provider).await?;
        let is_new = |fix: &&_| !bundled.fixes.contains(*fix) && !imported.fixes.contains(*fix);
        let added = list.fixes.iter().filter(is_new).count();
        imported.absorb(list);
        sqlx::query(
            "INSERT INTO fixes (provider, revision, imported, imported_at) VALUES ($1, $2, $3, $4)
             ON CONFLICT (provider) DO UPDATE SET revision = $2, imported = $3, imported_at = $4",
        )
        .bind(provider.as_str())
        .bind(self.revision)
        .bind(imported.to_string())
        .bind(now())
        .execute(&mut *self.transaction)
        .await?;
        Ok(added)
    }
}

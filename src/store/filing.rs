//! Derives each stored bug's fingerprints and look-up keys, in the transaction that changes it.
//!
//! A row is filed by what it holds itself. The keys of a bundled record under it are in the bundle.

use std::collections::BTreeSet;

use sqlx::{AnyConnection, AssertSqlSafe};

use super::row::{BATCH, Row, id_list};
use super::{Engine, Result, Unreadable, Write};
use crate::record::{BugId, Directory, Entry};
use crate::signature::{ALGORITHM, Signature};

/// In kibibytes, which SQLite writes as negative numbers.
const LARGE_CACHE: &str = "PRAGMA cache_size = -131072";
const USUAL_CACHE: &str = "PRAGMA cache_size = -2000";

/// The revision up to which every row is filed under this binary's algorithm.
pub(super) async fn filed_until(connection: &mut AnyConnection) -> Result<i64> {
    let query = sqlx::query_scalar("SELECT revision FROM filings WHERE algorithm = $1").bind(ALGORITHM);
    Ok(query.fetch_optional(connection).await?.unwrap_or(-1))
}

impl Write {
    /// Files this transaction's rows, and any that a binary with another algorithm has written.
    pub(super) async fn file_changed_bugs(&mut self) -> Result<()> {
        let since = filed_until(&mut self.transaction).await?;
        let changed = sqlx::query_scalar("SELECT id FROM bugs WHERE revision > $1").bind(since);
        let changed: Vec<String> = changed.fetch_all(&mut *self.transaction).await?;
        let ids: Vec<BugId> = changed.iter().filter_map(|id| id.parse().ok()).collect();
        // Keys are hashes, so many of them touch every page of their index, again and again.
        let needs_large_cache = self.engine == Engine::Sqlite && ids.len() > BATCH;
        if needs_large_cache {
            sqlx::raw_sql(LARGE_CACHE).execute(&mut *self.transaction).await?;
        }
        for batch in ids.chunks(BATCH) {
            self.file(batch).await?;
        }
        if needs_large_cache {
            sqlx::raw_sql(USUAL_CACHE).execute(&mut *self.transaction).await?;
        }
        sqlx::query("INSERT INTO filings (algorithm, revision) VALUES ($1, $2) ON CONFLICT (algorithm) DO UPDATE SET revision = $2")
            .bind(ALGORITHM)
            .bind(self.revision)
            .execute(&mut *self.transaction)
            .await?;
        Ok(())
    }

    async fn file(&mut self, ids: &[BugId]) -> Result<()> {
        let (mut fingerprints, mut keys) = (Vec::new(), Vec::new());
        for row in Row::fetch(&mut self.transaction, self.engine, ids).await? {
            let Ok(Some(bug)) = row.own_bug().inspect_err(Unreadable::warn) else { continue };
            // No key depends on the directory, which differs between releases.
            let entry = Entry::new(bug, &Directory::default());
            let id = &row.id;
            let distinct: BTreeSet<_> = entry.signatures.iter().map(Signature::fingerprint).collect();
            fingerprints.extend(
                distinct.iter().map(|fingerprint| format!("('{fingerprint}', '{ALGORITHM}', '{id}')")),
            );
            keys.extend(
                entry
                    .keys()
                    .iter()
                    .map(|key| format!("({}, '{ALGORITHM}', '{id}')", key.number().cast_signed())),
            );
        }
        self.replace_rows("fingerprints", ids, &fingerprints).await?;
        self.replace_rows("bug_keys", ids, &keys).await
    }

    /// The rows are SQL, made of numbers, digests and ids alone. Binding each would take several times as long.
    async fn replace_rows(&mut self, table: &'static str, ids: &[BugId], rows: &[String]) -> Result<()> {
        let mut statements =
            format!("DELETE FROM {table} WHERE bug_id IN ({}) AND algorithm = '{ALGORITHM}';", id_list(ids));
        if !rows.is_empty() {
            statements += &format!("INSERT INTO {table} VALUES {};", rows.join(", "));
        }
        sqlx::raw_sql(AssertSqlSafe(statements)).execute(&mut *self.transaction).await?;
        Ok(())
    }
}

//! Reads a database of any format as it is: it is not made, migrated or written to.

use std::fs::File;
use std::io::ErrorKind;
use std::path::Path;

use sqlx::sqlite::SqliteConnectOptions;
use sqlx::{AnyConnection, AssertSqlSafe, ConnectOptions, Connection};

use super::connect::{Location, any_options, lock_file, schema_version};
use super::filing::filed_until;
use super::row::{BATCH, Row};
use super::{Engine, ImportedFixes, Result, Settings, StoreError, Unreadable, fixes};
use crate::bundle::Bundle;
use crate::record::{Bug, BugId, Key};
use crate::signature::ALGORITHM;

/// One transaction's view of the database.
pub struct Reader {
    connection: AnyConnection,
    engine: Engine,
    bundle: Bundle,
    /// Format 1 has no keys.
    has_keys: bool,
    _keeps_writers_out: Option<File>,
}

/// Rows by id. One that makes no bug, or can't be read, has `None`.
pub type Rows = Vec<(BugId, Option<Bug>)>;

impl Reader {
    /// `None` if there is no database.
    pub async fn open(settings: &Settings, location: Location) -> Result<Option<Self>> {
        let engine = location.engine();
        let (url, lock) = match location {
            Location::Postgres(url) => (url, None),
            Location::Sqlite(file) => {
                // SQLite's own refusal names neither the file nor the cause.
                File::open(&file)
                    .map_err(|cause| StoreError::DataFolder { path: file.display().to_string(), cause })?;
                read_only(&file)
            }
        };
        let mut connection = any_options(&url)?.connect().await?;
        sqlx::raw_sql(engine.begin_snapshot()).execute(&mut connection).await?;
        let Some(format) = engine.format(&mut connection).await? else { return Ok(None) };
        if format > schema_version() {
            return Err(StoreError::Newer(format));
        }
        Ok(Some(Self {
            connection,
            engine,
            bundle: settings.bundle,
            has_keys: format > 1,
            _keeps_writers_out: lock,
        }))
    }

    pub async fn close(mut self) {
        _ = sqlx::raw_sql("ROLLBACK").execute(&mut self.connection).await;
        _ = self.connection.close().await;
    }

    /// The rows that have no keys yet: an older binary wrote them, and no command has written since.
    pub async fn unfiled(&mut self) -> Result<Rows> {
        let query = if self.has_keys {
            let revision = filed_until(&mut self.connection).await?;
            format!("{} WHERE revision > {revision}", Row::select_current(self.engine))
        } else {
            let select = Row::select(self.engine, "(SELECT bundled_edition FROM counter)");
            format!("{select} WHERE imported IS NOT NULL OR edits IS NOT NULL")
        };
        let rows = sqlx::query_as(AssertSqlSafe(query)).fetch_all(&mut self.connection).await?;
        Ok(self.decoded(rows))
    }

    /// The first `limit` ids under `key` that sort after `after`.
    pub async fn filed_under(&mut self, key: Key, after: &str, limit: usize) -> Result<Vec<BugId>> {
        if !self.has_keys {
            return Ok(Vec::new());
        }
        let id = format!("bug_id {}", self.engine.byte_order());
        let query = format!(
            "SELECT bug_id FROM bug_keys WHERE lookup_key = $1 AND algorithm = $2 AND {id} > $3 ORDER BY {id} LIMIT $4"
        );
        let ids: Vec<String> = sqlx::query_scalar(AssertSqlSafe(query))
            .bind(key.number().cast_signed())
            .bind(ALGORITHM)
            .bind(after)
            .bind(i64::try_from(limit).unwrap_or(i64::MAX))
            .fetch_all(&mut self.connection)
            .await?;
        Ok(ids.iter().filter_map(|id| id.parse().ok()).collect())
    }

    /// The rows that exist of these ids, apart from those that only [`Self::unfiled`] gives.
    pub async fn rows(&mut self, ids: &[BugId]) -> Result<Rows> {
        let mut rows = Vec::new();
        for batch in ids.chunks(BATCH).filter(|_| self.has_keys) {
            rows.extend(Row::fetch(&mut self.connection, self.engine, batch).await?);
        }
        Ok(self.decoded(rows))
    }

    pub async fn all_rows(&mut self) -> Result<Rows> {
        if !self.has_keys {
            return self.unfiled().await;
        }
        let query = sqlx::query_as(AssertSqlSafe(Row::select_current(self.engine)));
        let rows = query.fetch_all(&mut self.connection).await?;
        Ok(self.decoded(rows))
    }

    /// The row of this id, in any format.
    pub async fn row(&mut self, id: &BugId) -> Result<Option<Option<Bug>>> {
        let rows =
            if self.has_keys { self.rows(std::slice::from_ref(id)).await? } else { self.unfiled().await? };
        Ok(rows.into_iter().find(|(other, _)| other == id).map(|(_, bug)| bug))
    }

    /// Those of the providers with this name, in any namespace.
    pub async fn imported_fixes(&mut self, name: &str) -> Result<Vec<ImportedFixes>> {
        fixes::named(&mut self.connection, self.engine, name).await
    }

    fn decoded(&self, rows: Vec<Row>) -> Rows {
        let decode = |row: Row| {
            let bug = row.bug(self.bundle).inspect_err(Unreadable::warn).ok().flatten();
            Some((row.bug_id().ok()?, bug))
        };
        rows.into_iter().filter_map(decode).collect()
    }
}

impl Settings {
    /// Where the database is, unless it is plain without connecting that there is none.
    pub fn existing_database(&self) -> Result<Option<Location>> {
        let location = match self.location() {
            Err(StoreError::NoDataFolder) => return Ok(None),
            other => other?,
        };
        let Location::Sqlite(file) = &location else { return Ok(Some(location)) };
        match file.metadata() {
            Ok(_) => Ok(Some(location)),
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
                if self.database_url.as_ref().is_some_and(|url| !url.is_empty()) {
                    tracing::warn!("only the bundled data is used, since there is no {}", file.display());
                }
                Ok(None)
            }
            // A container's user often can't enter the home folder that it is given.
            Err(error) => {
                tracing::warn!(
                    "only the bundled data is used, since {} is out of reach: {error}",
                    file.display()
                );
                Ok(None)
            }
        }
    }
}

/// The URL that opens `file` without making anything beside it, and the lock that this needs.
///
/// Even to read, SQLite makes a log and a shared index, unless it is promised that the file will
/// not change. With no log there, nobody has the database open, and the lock keeps it so.
fn read_only(file: &Path) -> (String, Option<File>) {
    let mut log = file.as_os_str().to_owned();
    log.push("-wal");
    let is_closed = || !Path::new(&log).exists();
    let lock = File::open(lock_file(file)).ok().filter(|lock| is_closed() && lock.lock_shared().is_ok());
    let is_closed = is_closed();
    let options = SqliteConnectOptions::new().filename(file).read_only(true).immutable(is_closed);
    (options.to_url_lossy().into(), lock.filter(|_| is_closed))
}

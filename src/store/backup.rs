//! Backups that either engine can restore: JSON Lines with a header, one line a row, and a trailer.

use std::io::{self, BufRead};

use futures_util::TryStreamExt;
use serde::{Deserialize, Serialize};
use sqlx::{AssertSqlSafe, Row};

use super::connect::schema_version;
use super::format_1::Upgrade;
use super::{Result, Store, StoreError, Write};

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum Line {
    Header { terrata_backup: i64 },
    Row { table: String, cells: Vec<Cell> },
    Trailer { rows: usize },
}

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
pub(super) enum Cell {
    Number(i64),
    Text(Option<String>),
}

/// Each table's columns; `#` marks a number. Sessions, leases and all that is derived are left out.
const TABLES: &[(&str, &str)] = &[
    ("counter", "#revision"),
    ("bugs", "id #revision bundled imported edits #bundled_edition"),
    ("changes", "bug_id #revision author #made_at action old_record new_record"),
    ("fixes", "provider #revision imported #imported_at"),
    ("sources", "name position #ran_at #succeeded_at outcome"),
    ("tokens", "name role hash #created_at"),
    (
        "sightings",
        "fingerprint kind provider resource_type path #times #last_seen sample repository near_misses #dismissed_at",
    ),
    ("daily_answers", "#day #asked #answered"),
];

const SIGHTING_COLUMNS_SINCE_FORMAT_3: usize = 4;

fn column_list(columns: &str) -> String {
    columns.replace('#', "").replace(' ', ", ")
}

impl Store {
    /// Writes one transaction's view of the data, and returns the number of rows.
    pub async fn back_up(&self, out: &mut impl io::Write) -> Result<usize> {
        let mut emit = |line: Line| {
            serde_json::to_writer(&mut *out, &line)
                .map_err(io::Error::from)
                .and_then(|()| out.write_all(b"\n"))
                .map_err(StoreError::File)
        };
        let mut transaction = self.pool.begin_with(self.engine.begin_snapshot()).await?;
        emit(Line::Header { terrata_backup: schema_version() })?;
        let mut rows = 0;
        for (table, columns) in TABLES {
            let select = |column: &str| {
                column.strip_prefix('#').map_or_else(|| self.engine.bytes_of(column), String::from)
            };
            let selected: Vec<String> = columns.split(' ').map(select).collect();
            let query = format!("SELECT {} FROM {table}", selected.join(", "));
            let mut found = sqlx::query(AssertSqlSafe(query)).fetch(&mut *transaction);
            while let Some(row) = found.try_next().await? {
                let cell = |(at, column): (usize, &str)| match column.starts_with('#') {
                    true => row
                        .try_get::<Option<i64>, _>(at)
                        .map(|number| number.map_or(Cell::Text(None), Cell::Number)),
                    false => row
                        .try_get::<Option<Vec<u8>>, _>(at)
                        .map(|bytes| Cell::Text(bytes.map(|bytes| crate::text::decode(&bytes).into_owned()))),
                };
                emit(Line::Row {
                    table: (*table).into(),
                    cells: columns.split(' ').enumerate().map(cell).collect::<sqlx::Result<_>>()?,
                })?;
                rows += 1;
            }
        }
        emit(Line::Trailer { rows }).map(|()| rows)
    }

    /// Replaces all data, or changes nothing. Returns the number of rows.
    pub async fn restore(&self, backup: impl BufRead, force: bool) -> Result<usize> {
        let bad = |what: &str| StoreError::BadBackup(what.into());
        let mut lines = (1..).zip(backup.lines()).map(|(number, line)| {
            let line = line.map_err(|error| bad(&format!("line {number}: {error}")))?;
            serde_json::from_str::<Line>(&crate::text::decode(line.as_bytes()))
                .map_err(|_| bad(&format!("line {number} is damaged")))
        });
        let Some(Line::Header { terrata_backup: format }) = lines.next().transpose()? else {
            return Err(bad("it has no header"));
        };
        if format > schema_version() {
            return Err(StoreError::Newer(format));
        }
        let mut upgrade = (format == 1).then(Upgrade::default);
        let mut write = self.write().await?;
        write.clear(force).await?;
        let mut restored = 0;
        loop {
            let (table, cells) = match lines.next().transpose()? {
                Some(Line::Row { table, cells }) => (table, cells),
                Some(Line::Trailer { rows }) if rows == restored => break,
                _ => return Err(bad("rows are missing from it")),
            };
            let mut cells =
                if let Some(upgrade) = &mut upgrade { upgrade.cells(&table, cells) } else { cells };
            if format < 3 && table == "sightings" {
                cells.extend(
                    std::iter::repeat_with(|| Cell::Text(None)).take(SIGHTING_COLUMNS_SINCE_FORMAT_3),
                );
            }
            write.insert(&table, cells).await?;
            restored += 1;
        }
        if upgrade.is_some() {
            write.drop_copied_bundle().await?;
        }
        write.keep_revision_rising().await?;
        write.commit().await?;
        Ok(restored)
    }
}

impl Write {
    /// Empties every table, unless the database has data of its own and `force` is not set.
    async fn clear(&mut self, force: bool) -> Result<()> {
        let own_rows: i64 = sqlx::query_scalar(
            "SELECT (SELECT COUNT(*) FROM changes) + (SELECT COUNT(*) FROM tokens) + (SELECT COUNT(*) FROM fixes)",
        )
        .fetch_one(&mut *self.transaction)
        .await?;
        if own_rows > 0 && !force {
            return Err(StoreError::NotEmpty);
        }
        // The counter row stays, since other writers are waiting on it.
        for table in TABLES.iter().skip(1).map(|(table, _)| *table).chain([
            "sessions",
            "leases",
            "fingerprints",
            "bug_keys",
            "filings",
        ]) {
            sqlx::query(AssertSqlSafe(format!("DELETE FROM {table}")))
                .execute(&mut *self.transaction)
                .await?;
        }
        self.break_with_the_past().await
    }

    /// Revisions never go back, so an ETag from before a restore can't match a later record.
    async fn keep_revision_rising(&mut self) -> Result<()> {
        let restored: i64 =
            sqlx::query_scalar("SELECT revision FROM counter").fetch_one(&mut *self.transaction).await?;
        self.revision = self.revision.max(restored);
        sqlx::query("UPDATE counter SET revision = $1")
            .bind(self.revision)
            .execute(&mut *self.transaction)
            .await?;
        Ok(())
    }

    async fn insert(&mut self, table: &str, cells: Vec<Cell>) -> Result<()> {
        let known =
            TABLES.iter().find(|(name, columns)| *name == table && columns.split(' ').count() == cells.len());
        let (table, columns) =
            known.ok_or_else(|| StoreError::BadBackup(format!("a row does not fit the table {table:?}")))?;
        let slots = (1..=cells.len()).map(|number| format!("${number}")).collect::<Vec<_>>().join(", ");
        let statement = match *table {
            "counter" => "UPDATE counter SET revision = $1".into(),
            _ => format!("INSERT INTO {table} ({}) VALUES ({slots})", column_list(columns)),
        };
        let query = cells.into_iter().zip(columns.split(' ')).fold(
            sqlx::query(AssertSqlSafe(statement)),
            |query, cell| match cell {
                (Cell::Number(number), _) => query.bind(number),
                (Cell::Text(None), column) if column.starts_with('#') => query.bind(None::<i64>),
                (Cell::Text(text), _) => query.bind(text),
            },
        );
        query.execute(&mut *self.transaction).await?;
        Ok(())
    }
}

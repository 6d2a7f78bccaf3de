//! The few places where the two engines need different SQL.

use sqlx::AnyConnection;

use super::Result;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Engine {
    Sqlite,
    Postgres,
}

impl Engine {
    /// SQLite takes its write lock at once, since it can't wait for one in the middle of a transaction.
    pub fn begin_write(self) -> &'static str {
        match self {
            Self::Sqlite => "BEGIN IMMEDIATE",
            Self::Postgres => "BEGIN",
        }
    }

    /// Starts a transaction that sees one state of the data throughout.
    pub fn begin_snapshot(self) -> &'static str {
        match self {
            Self::Sqlite => "BEGIN",
            Self::Postgres => "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY",
        }
    }

    /// The collation that sorts text as Rust does.
    pub fn byte_order(self) -> &'static str {
        match self {
            Self::Sqlite => "COLLATE BINARY",
            Self::Postgres => "COLLATE \"C\"",
        }
    }

    /// Selects a text column as bytes, so that a damaged one can't fail the whole query.
    pub fn bytes_of(self, column: &str) -> String {
        match self {
            Self::Sqlite => format!("CAST({column} AS BLOB)"),
            Self::Postgres => format!("convert_to({column}, 'UTF8')"),
        }
    }

    /// The newest migration that was applied; `None` for a database without Terrata's tables.
    pub async fn format(self, connection: &mut AnyConnection) -> Result<Option<i64>> {
        let tables = match self {
            Self::Sqlite => "SELECT COUNT(*) FROM sqlite_master WHERE name = '_sqlx_migrations'",
            Self::Postgres => "SELECT COUNT(to_regclass('_sqlx_migrations'))",
        };
        if sqlx::query_scalar::<_, i64>(tables).fetch_one(&mut *connection).await? == 0 {
            return Ok(None);
        }
        Ok(sqlx::query_scalar("SELECT MAX(version) FROM _sqlx_migrations").fetch_one(connection).await?)
    }
}

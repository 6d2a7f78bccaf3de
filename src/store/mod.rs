//! All SQL. The same statements run on SQLite and PostgreSQL, through sqlx's `Any` driver.

mod access;
mod backup;
mod bugs;
mod bundle;
mod connect;
mod fixes;
mod history;
mod sightings;
mod sources;

pub use access::{Role, SESSION_SECONDS, Token, TokenName};
pub use bugs::{Outcome, StoredBug};
pub use connect::Settings;
pub use fixes::StoredFixes;
pub use history::Change;
use jiff::Timestamp;
pub use sightings::{DayRow, SightingRow};
pub use sources::{Lease, SourceStatus};
use sqlx::{Any, AnyPool, Transaction};

#[derive(Debug, Clone)]
pub struct Store {
    pool: AnyPool,
    engine: Engine,
    /// Whether the bundled bugs and fixes are in view.
    bundled: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Engine {
    Sqlite,
    Postgres,
}

#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error("the database {state}: {0}", state = if self.is_disk_fault() { "can't be written; is its disk full or read-only?" } else { "is unavailable" })]
    Database(sqlx::Error),
    #[error("the database URL must start with sqlite: or postgres://")]
    UnknownEngine,
    #[error("the data folder {path} can't be used: {cause}")]
    DataFolder { path: String, cause: std::io::Error },
    #[error("the data was written by a newer Terrata (format {0}); upgrade this binary")]
    Newer(i64),
    #[error("the database could not be migrated: {0}")]
    Migration(sqlx::migrate::MigrateError),
    #[error("a stored record is damaged: {0}")]
    Damaged(String),
    #[error("there is already a token named {0}; revoke it first, or choose another name")]
    TokenExists(TokenName),
    #[error("there is no token named {0}")]
    NoToken(TokenName),
    #[error("another process is syncing this database")]
    LeaseLost,
    #[error("the database already holds data; --force replaces it")]
    NotEmpty,
    #[error("this is not a whole Terrata backup: {0}")]
    BadBackup(String),
    #[error("{0}")]
    File(#[from] std::io::Error),
}

impl StoreError {
    /// Whether the cause is a full, read-only or failing disk.
    pub fn is_disk_fault(&self) -> bool {
        let Self::Database(sqlx::Error::Database(error)) = self else { return false };
        ["disk", "readonly", "read-only", "No space"].iter().any(|word| error.message().contains(word))
    }
}

impl From<sqlx::Error> for StoreError {
    fn from(error: sqlx::Error) -> Self {
        Self::Database(error)
    }
}

impl From<serde_json::Error> for StoreError {
    fn from(error: serde_json::Error) -> Self {
        Self::Damaged(error.to_string())
    }
}

pub type Result<T> = std::result::Result<T, StoreError>;

/// How far the data has come.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, sqlx::FromRow)]
pub struct Position {
    pub generation: i64,
    pub revision: i64,
}

/// A transaction that holds the counter row. Dropping it rolls everything back.
pub struct Write {
    transaction: Transaction<'static, Any>,
    revision: i64,
    bundled: bool,
}

impl Store {
    pub async fn position(&self) -> Result<Position> {
        Ok(sqlx::query_as("SELECT generation, revision FROM counter").fetch_one(&self.pool).await?)
    }

    pub async fn write(&self) -> Result<Write> {
        let mut transaction = self.begin().await?;
        let next = sqlx::query_scalar("UPDATE counter SET revision = revision + 1 RETURNING revision");
        let revision = next.fetch_all(&mut *transaction).await?.pop().ok_or(sqlx::Error::RowNotFound)?;
        Ok(Write { transaction, revision, bundled: self.bundled })
    }

    /// SQLite takes its write lock at once, since it can't wait for one in the middle of a transaction.
    async fn begin(&self) -> Result<Transaction<'static, Any>> {
        let statement = if self.engine == Engine::Sqlite { "BEGIN IMMEDIATE" } else { "BEGIN" };
        Ok(self.pool.begin_with(statement).await?)
    }

    pub async fn close(&self) {
        self.pool.close().await;
    }
}

impl Write {
    pub async fn commit(self) -> Result<()> {
        Ok(self.transaction.commit().await?)
    }
}

fn now() -> i64 {
    Timestamp::now().as_second()
}

fn time(seconds: i64) -> Timestamp {
    Timestamp::from_second(seconds).unwrap_or_default()
}

fn parsed<T: std::str::FromStr<Err: std::fmt::Display>>(text: &str) -> Result<T> {
    text.parse().map_err(|error: T::Err| StoreError::Damaged(error.to_string()))
}

/// 256 random bits, in hexadecimal.
fn random_secret() -> String {
    let mut bytes = [0; 32];
    getrandom::fill(&mut bytes).expect("the operating system provides random numbers");
    hex(&bytes)
}

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

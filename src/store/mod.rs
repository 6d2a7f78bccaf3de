//! All SQL. The same statements run on SQLite and PostgreSQL, through sqlx's `Any` driver.

mod access;
mod backup;
mod bugs;
mod connect;
mod damage;
mod delta;
mod engine;
mod filing;
mod fixes;
mod format_1;
mod history;
mod patience;
mod position;
mod purge;
mod reader;
mod row;
mod sightings;
mod sources;

pub use access::{Role, SESSION_SECONDS, Token, TokenName};
pub use bugs::{Found, Outcome};
pub use connect::Settings;
pub use fixes::ImportedFixes;
pub use history::{Change, History};
use jiff::Timestamp;
pub use patience::InTime;
pub use position::Position;
pub use reader::{Reader, Rows};
pub use row::{StoredBug, Unreadable};
pub use sightings::{DayRow, SightingRow};
pub use sources::{Lease, SourceStatus};
use sqlx::{Any, AnyPool, Transaction};

use self::engine::Engine;
use crate::bundle::Bundle;

/// What a team has imported and edited. Its bugs lie over those of the bundle.
#[derive(Debug, Clone)]
pub struct Store {
    pool: AnyPool,
    /// Writers can wait long for each other, so they never take the readers' connections.
    writers: AnyPool,
    engine: Engine,
    bundle: Bundle,
}

#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error("the database {state}: {0}", state = self.state())]
    Database(sqlx::Error),
    #[error("the database URL must start with sqlite: or postgres://")]
    UnknownEngine,
    #[error("this system has no data folder; set TERRATA_DATA_DIR")]
    NoDataFolder,
    #[error("the data folder {path} can't be used: {cause}")]
    DataFolder { path: String, cause: std::io::Error },
    #[error("the data was written by a newer Terrata (format {0}); upgrade this binary")]
    Newer(i64),
    #[error("the database could not be migrated: {0}")]
    Migration(sqlx::migrate::MigrateError),
    #[error("a stored record is damaged: {0}")]
    Damaged(String),
    #[error(transparent)]
    Unreadable(#[from] Unreadable),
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
        !self.is_damage() && self.says(&["disk", "readonly", "read-only", "No space"])
    }

    /// Whether SQLite's file is corrupt.
    pub fn is_damage(&self) -> bool {
        self.says(&["malformed", "not a database"])
    }

    /// Whether a write gave up waiting for another.
    pub fn is_busy(&self) -> bool {
        matches!(self, Self::Database(sqlx::Error::PoolTimedOut)) || self.says(&["is locked"])
    }

    fn says(&self, words: &[&str]) -> bool {
        let Self::Database(sqlx::Error::Database(error)) = self else { return false };
        words.iter().any(|word| error.message().contains(word))
    }

    fn state(&self) -> &'static str {
        match () {
            () if self.is_damage() => "is damaged; `terrata restore --force BACKUP` replaces it",
            () if self.is_disk_fault() => "can't be written; is its disk full or read-only?",
            () => "is unavailable",
        }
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

/// A transaction that holds the counter row. Dropping it rolls everything back.
pub struct Write {
    transaction: Transaction<'static, Any>,
    revision: i64,
    engine: Engine,
    bundle: Bundle,
}

impl Store {
    pub fn bundle(&self) -> Bundle {
        self.bundle
    }

    pub async fn write(&self) -> Result<Write> {
        let mut transaction = self.begin().await?;
        let next = sqlx::query_scalar("UPDATE counter SET revision = revision + 1 RETURNING revision");
        let revision = next.fetch_all(&mut *transaction).await?.pop().ok_or(sqlx::Error::RowNotFound)?;
        Ok(Write { transaction, revision, engine: self.engine, bundle: self.bundle })
    }

    async fn begin(&self) -> Result<Transaction<'static, Any>> {
        Ok(self.writers.begin_with(self.engine.begin_write()).await?)
    }

    pub async fn close(&self) {
        self.writers.close().await;
        self.pool.close().await;
    }
}

impl Write {
    pub async fn commit(mut self) -> Result<()> {
        self.file_changed_bugs().await?;
        self.mark_position().await?;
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

//! Finds the database, and opens it for writing: it is made or migrated first.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use sqlx::any::{AnyConnectOptions, AnyPoolOptions};
use sqlx::migrate::Migrator;
use sqlx::sqlite::SqliteConnectOptions;
use sqlx::{AnyPool, ConnectOptions, Connection};

use super::filing::filed_until;
use super::{Engine, InTime, Result, Store, StoreError};
use crate::bundle::Bundle;

static MIGRATOR: Migrator = sqlx::migrate!();

/// Not `Debug`: the URL may hold a password.
#[derive(Clone)]
pub struct Settings {
    /// `None` on a system that has no such folder.
    pub data_dir: Option<PathBuf>,
    pub database_url: Option<String>,
    pub bundle: Bundle,
}

pub enum Location {
    Sqlite(PathBuf),
    Postgres(String),
}

/// `secure_delete` makes a purged secret leave the file too, and `temp_store` spares each large insert a file.
const SQLITE_SETUP: &str = "PRAGMA busy_timeout = 60000; PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA secure_delete = ON; PRAGMA temp_store = MEMORY";
/// A writer that is cut off must not hold the counter row for ever.
const POSTGRES_SETUP: &str =
    "SET client_min_messages = warning; SET idle_in_transaction_session_timeout = '5min'";
const READERS: u32 = 6;
const WRITERS: u32 = 4;

/// How long a request waits for a database that has gone away.
const ACQUIRE_TIMEOUT: Duration = Duration::from_secs(3);

impl Settings {
    pub(super) fn location(&self) -> Result<Location> {
        let file = match self.database_url.as_deref().filter(|url| !url.is_empty()) {
            Some(url) if url.starts_with("postgres://") || url.starts_with("postgresql://") => {
                return Ok(Location::Postgres(url.into()));
            }
            Some(url) if !url.starts_with("sqlite:") => return Err(StoreError::UnknownEngine),
            Some(url) => url.parse::<SqliteConnectOptions>()?.get_filename().to_owned(),
            None => self.data_dir.as_ref().ok_or(StoreError::NoDataFolder)?.join("terrata.db"),
        };
        // SQLite keeps its log beside a link's target, so the lock must be there too.
        let real = fs::canonicalize(&file).or_else(|_| std::path::absolute(&file));
        Ok(Location::Sqlite(real.map_err(|cause| unusable(&file, cause))?))
    }
}

impl Location {
    pub(super) fn engine(&self) -> Engine {
        match self {
            Self::Sqlite(_) => Engine::Sqlite,
            Self::Postgres(_) => Engine::Postgres,
        }
    }

    /// The pools for reading and for writing.
    async fn connect(&self) -> Result<[AnyPool; 2]> {
        let pool = AnyPoolOptions::new().acquire_timeout(ACQUIRE_TIMEOUT);
        let (pool, options, setup) = match self {
            Self::Sqlite(file) => {
                let url = SqliteConnectOptions::new().filename(file).create_if_missing(true).to_url_lossy();
                // An open connection is what tells a reader that the file may change.
                (pool.idle_timeout(None).max_lifetime(None), any_options(url.as_str())?, SQLITE_SETUP)
            }
            Self::Postgres(url) => {
                // The pool would wait for ever on one whose query was given up, and so lose its place.
                let pool = pool.after_release(|connection, _| {
                    Box::pin(async { connection.ping().in_time().await.map(|()| true) })
                });
                (pool, any_options(url)?, POSTGRES_SETUP)
            }
        };
        // A pool retries until it times out, and then no longer says what was wrong.
        let mut first = options.connect().in_time().await?;
        sqlx::raw_sql(setup).execute(&mut first).await?;
        let pool = pool.after_connect(move |connection, _| {
            Box::pin(async move { sqlx::raw_sql(setup).execute(connection).await.map(drop) })
        });
        let readers = pool.clone().max_connections(READERS).connect_with(options.clone()).await?;
        first.close().await?;
        Ok([readers, pool.max_connections(WRITERS).connect_lazy_with(options)])
    }
}

impl Store {
    pub async fn open(settings: &Settings) -> Result<Self> {
        let location = settings.location()?;
        // PostgreSQL's migrations take a lock of their own; SQLite's would race.
        let _lock = match &location {
            Location::Sqlite(file) => Some(create_and_lock(file).map_err(|cause| unusable(file, cause))?),
            Location::Postgres(_) => None,
        };
        let [pool, writers] = location.connect().await?;
        let store = Self { pool, writers, engine: location.engine(), bundle: settings.bundle };
        store.migrate(&location).await?;
        store.file_what_others_wrote().await?;
        Ok(store)
    }

    async fn migrate(&self, location: &Location) -> Result<()> {
        let format = self.engine.format(&mut *self.pool.acquire().await?).await?;
        match (format, location) {
            (Some(format), _) if format > schema_version() => return Err(StoreError::Newer(format)),
            (Some(format), _) if format == schema_version() => return Ok(()),
            (Some(format), Location::Sqlite(file)) => {
                self.copy_to(&file.with_extension(format!("format-{format}-{}.db", super::now()))).await?;
            }
            _ => {}
        }
        MIGRATOR.run(&self.pool).await.map_err(StoreError::Migration)
    }

    async fn copy_to(&self, copy: &Path) -> Result<()> {
        private_file(copy).map_err(|cause| unusable(copy, cause))?;
        sqlx::query("VACUUM INTO $1").bind(copy.to_string_lossy().into_owned()).execute(&self.pool).await?;
        Ok(())
    }

    /// Any commit does it; this makes one if a migration or another algorithm has left rows without keys.
    async fn file_what_others_wrote(&self) -> Result<()> {
        let filed = filed_until(&mut *self.pool.acquire().await?).await?;
        let revision: i64 = sqlx::query_scalar("SELECT revision FROM counter").fetch_one(&self.pool).await?;
        if filed < revision {
            self.write().await?.commit().await?;
        }
        Ok(())
    }
}

pub(super) fn schema_version() -> i64 {
    MIGRATOR.iter().map(|migration| migration.version).max().unwrap_or_default()
}

pub(super) fn any_options(url: &str) -> Result<AnyConnectOptions> {
    sqlx::any::install_default_drivers();
    Ok(url.parse::<AnyConnectOptions>()?.disable_statement_logging())
}

pub(super) fn lock_file(database: &Path) -> PathBuf {
    database.with_extension("lock")
}

/// Makes the database's folder and file, and waits for any other process that is opening it.
fn create_and_lock(file: &Path) -> io::Result<File> {
    fs::create_dir_all(file.parent().unwrap_or(file))?;
    let lock = private_file(&lock_file(file))?;
    lock.lock()?;
    // Closing a descriptor of an open database would drop this process's locks on it.
    if !file.exists() {
        private_file(file)?;
    }
    Ok(lock)
}

/// Opens a file, or makes it for its owner alone.
fn private_file(path: &Path) -> io::Result<File> {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.append(true).create(true).open(path)
}

fn unusable(file: &Path, cause: io::Error) -> StoreError {
    StoreError::DataFolder { path: file.parent().unwrap_or(file).display().to_string(), cause }
}

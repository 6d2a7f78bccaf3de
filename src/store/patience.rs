//! How long the database is waited for. A connection can fall silent without ever being closed.

use std::io::{self, ErrorKind};
use std::time::Duration;

const LONGEST_READ: Duration = Duration::from_secs(10);
/// A write may first wait a minute for an import or a restore.
const LONGEST_WRITE: Duration = Duration::from_secs(70);

pub trait InTime<T, E: From<sqlx::Error>>: Future<Output = Result<T, E>> + Sized {
    async fn in_time(self) -> Result<T, E> {
        within(LONGEST_READ, self).await
    }

    async fn in_time_for_a_write(self) -> Result<T, E> {
        within(LONGEST_WRITE, self).await
    }
}

impl<T, E: From<sqlx::Error>, F: Future<Output = Result<T, E>>> InTime<T, E> for F {}

async fn within<T, E: From<sqlx::Error>>(
    limit: Duration,
    work: impl Future<Output = Result<T, E>>,
) -> Result<T, E> {
    let silence =
        || io::Error::new(ErrorKind::TimedOut, format!("no answer within {} seconds", limit.as_secs()));
    tokio::time::timeout(limit, work).await.unwrap_or_else(|_| Err(sqlx::Error::Io(silence()).into()))
}

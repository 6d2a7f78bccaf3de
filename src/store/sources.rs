//! Where each import source has got to, how its last run ended, and the lease that lets one process sync.

use jiff::Timestamp;

use super::patience::InTime;
use super::{Result, Store, StoreError, Write, now, random_secret, time};

#[derive(Debug, Clone)]
pub struct SourceStatus {
    pub name: String,
    pub ran_at: Timestamp,
    pub succeeded_at: Option<Timestamp>,
    pub outcome: String,
}

/// The right to sync. It runs out unless it is renewed, so a dead holder blocks nobody for long.
#[derive(Debug, Clone)]
pub struct Lease(String);

impl Lease {
    pub const SECONDS: i64 = 60;
}

impl SourceStatus {
    pub fn failed(&self) -> bool {
        self.succeeded_at != Some(self.ran_at)
    }
}

impl Store {
    pub async fn source_position(&self, name: &str) -> Result<Option<String>> {
        let query = sqlx::query_scalar("SELECT position FROM sources WHERE name = $1").bind(name);
        Ok(query.fetch_optional(&self.pool).in_time().await?.flatten())
    }

    pub async fn record_run(&self, name: &str, succeeded: bool, outcome: &str) -> Result<()> {
        let at = now();
        sqlx::query(
            "INSERT INTO sources (name, ran_at, succeeded_at, outcome) VALUES ($1, $2, $3, $4)
             ON CONFLICT (name) DO UPDATE SET ran_at = $2, succeeded_at = COALESCE($3, NULLIF(sources.succeeded_at, $2)), outcome = $4",
        )
        .bind(name)
        .bind(at)
        .bind(succeeded.then_some(at))
        .bind(outcome.replace('\0', ""))
        .execute(&self.writers).in_time_for_a_write()
        .await?;
        Ok(())
    }

    pub async fn sources(&self) -> Result<Vec<SourceStatus>> {
        let query = sqlx::query_as(
            "SELECT name, ran_at, succeeded_at, outcome FROM sources WHERE ran_at IS NOT NULL ORDER BY name",
        );
        let rows: Vec<(String, i64, Option<i64>, String)> = query.fetch_all(&self.pool).in_time().await?;
        let status = |(name, ran_at, succeeded_at, outcome): (_, _, Option<i64>, _)| SourceStatus {
            name,
            ran_at: time(ran_at),
            succeeded_at: succeeded_at.map(time),
            outcome,
        };
        Ok(rows.into_iter().map(status).collect())
    }

    pub async fn take_lease(&self) -> Result<Lease> {
        let lease = Lease(random_secret());
        let taken = sqlx::query(
            "INSERT INTO leases (name, holder, expires_at) VALUES ('sync', $1, $2)
             ON CONFLICT (name) DO UPDATE SET holder = $1, expires_at = $2 WHERE leases.expires_at < $3",
        );
        let done = taken
            .bind(&lease.0)
            .bind(now() + Lease::SECONDS)
            .bind(now())
            .execute(&self.writers)
            .in_time_for_a_write()
            .await?;
        if done.rows_affected() == 0 { Err(StoreError::LeaseLost) } else { Ok(lease) }
    }

    pub async fn renew_lease(&self, lease: &Lease) -> Result<()> {
        renew(&self.writers, lease).await
    }

    pub async fn release_lease(&self, lease: &Lease) -> Result<()> {
        sqlx::query("DELETE FROM leases WHERE holder = $1")
            .bind(&lease.0)
            .execute(&self.writers)
            .in_time_for_a_write()
            .await?;
        Ok(())
    }
}

async fn renew(executor: impl sqlx::AnyExecutor<'_>, lease: &Lease) -> Result<()> {
    let update = sqlx::query("UPDATE leases SET expires_at = $1 WHERE holder = $2")
        .bind(now() + Lease::SECONDS)
        .bind(&lease.0);
    if update.execute(executor).await?.rows_affected() == 0 { Err(StoreError::LeaseLost) } else { Ok(()) }
}

impl Write {
    /// Fails if the lease has passed to another process; otherwise it can't pass before the commit.
    pub async fn hold(&mut self, lease: &Lease) -> Result<()> {
        renew(&mut *self.transaction, lease).await
    }

    /// Saved with the data that it covers, so that an interrupted import resumes at the right place.
    pub async fn set_source_position(&mut self, name: &str, position: &str) -> Result<()> {
        let upsert = sqlx::query(
            "INSERT INTO sources (name, position) VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET position = $2",
        );
        upsert.bind(name).bind(position).execute(&mut *self.transaction).await?;
        Ok(())
    }
}

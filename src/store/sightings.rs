//! Errors that found no match, and how many did, day by day.

use super::{Result, Store};

#[derive(sqlx::FromRow)]
pub struct SightingRow {
    pub fingerprint: String,
    pub kind: String,
    pub provider: Option<String>,
    pub resource_type: Option<String>,
    pub path: Option<String>,
    pub times: i64,
    /// Seconds since 1970.
    pub last_seen: i64,
}

#[derive(sqlx::FromRow)]
pub struct DayRow {
    /// Days since 1970, UTC.
    pub day: i64,
    pub asked: i64,
    pub answered: i64,
}

/// Past this, the rarest and oldest sightings are dropped.
const MOST_SIGHTINGS: i64 = 1000;
const DAYS_KEPT: i64 = 366;

impl Store {
    /// `sightings` must be in the order of their fingerprints, so that replicas can't deadlock.
    pub async fn record_sightings(&self, sightings: &[SightingRow], tally: DayRow) -> Result<()> {
        let mut transaction = self.begin().await?;
        sqlx::query(
            "INSERT INTO daily_answers (day, asked, answered) VALUES ($1, $2, $3)
             ON CONFLICT (day) DO UPDATE SET asked = daily_answers.asked + $2, answered = daily_answers.answered + $3",
        )
        .bind(tally.day)
        .bind(tally.asked)
        .bind(tally.answered)
        .execute(&mut *transaction)
        .await?;
        for sighting in sightings {
            sqlx::query(
                "INSERT INTO sightings (fingerprint, kind, provider, resource_type, path, times, last_seen) VALUES ($1, $2, $3, $4, $5, $6, $7)
                 ON CONFLICT (fingerprint) DO UPDATE SET times = sightings.times + $6, last_seen = $7",
            )
            .bind(&sighting.fingerprint)
            .bind(&sighting.kind)
            .bind(&sighting.provider)
            .bind(&sighting.resource_type)
            .bind(&sighting.path)
            .bind(sighting.times)
            .bind(sighting.last_seen)
            .execute(&mut *transaction)
            .await?;
        }
        let trim = "DELETE FROM sightings WHERE fingerprint NOT IN (SELECT fingerprint FROM sightings ORDER BY times DESC, last_seen DESC LIMIT $1)";
        sqlx::query(trim).bind(MOST_SIGHTINGS).execute(&mut *transaction).await?;
        sqlx::query("DELETE FROM daily_answers WHERE day < $1")
            .bind(tally.day - DAYS_KEPT)
            .execute(&mut *transaction)
            .await?;
        Ok(transaction.commit().await?)
    }

    /// Most frequent first.
    pub async fn sightings(&self) -> Result<Vec<SightingRow>> {
        Ok(sqlx::query_as("SELECT * FROM sightings ORDER BY times DESC, last_seen DESC, fingerprint")
            .fetch_all(&self.pool)
            .await?)
    }

    pub async fn days_since(&self, first: i64) -> Result<Vec<DayRow>> {
        Ok(sqlx::query_as("SELECT * FROM daily_answers WHERE day >= $1 ORDER BY day")
            .bind(first)
            .fetch_all(&self.pool)
            .await?)
    }
}

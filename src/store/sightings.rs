//! Errors that found no match, and how many did, day by day.

use super::patience::InTime;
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
    pub sample: Option<String>,
    pub repository: Option<String>,
    /// The bugs that match the sample but did not match its error, separated by spaces.
    pub near_misses: Option<String>,
    pub dismissed_at: Option<i64>,
}

#[derive(sqlx::FromRow)]
pub struct DayRow {
    /// Days since 1970, UTC.
    pub day: i64,
    pub asked: i64,
    pub answered: i64,
}

/// The most frequent sightings are kept, and the latest of the others, so that a new one has time to become frequent.
const MOST_FREQUENT: i64 = 700;
const MOST_RECENT: i64 = 300;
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
                "INSERT INTO sightings (fingerprint, kind, provider, resource_type, path, times, last_seen, sample, repository, near_misses)
                 VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)
                 ON CONFLICT (fingerprint) DO UPDATE SET times = sightings.times + $6, last_seen = $7, sample = $8, repository = $9, near_misses = $10",
            )
            .bind(&sighting.fingerprint)
            .bind(&sighting.kind)
            .bind(&sighting.provider)
            .bind(&sighting.resource_type)
            .bind(&sighting.path)
            .bind(sighting.times)
            .bind(sighting.last_seen)
            .bind(&sighting.sample)
            .bind(&sighting.repository)
            .bind(&sighting.near_misses)
            .execute(&mut *transaction)
            .await?;
        }
        let trim = sqlx::query(
            "WITH frequent AS (SELECT fingerprint FROM sightings ORDER BY times DESC, last_seen DESC LIMIT $1),
                  others AS (SELECT * FROM sightings WHERE fingerprint NOT IN (SELECT fingerprint FROM frequent)),
                  recent AS (SELECT fingerprint FROM others ORDER BY last_seen DESC, times LIMIT $2)
             DELETE FROM sightings
             WHERE fingerprint IN (SELECT fingerprint FROM others EXCEPT SELECT fingerprint FROM recent)",
        );
        trim.bind(MOST_FREQUENT).bind(MOST_RECENT).execute(&mut *transaction).await?;
        sqlx::query("DELETE FROM daily_answers WHERE day < $1")
            .bind(tally.day - DAYS_KEPT)
            .execute(&mut *transaction)
            .await?;
        Ok(transaction.commit().await?)
    }

    /// Returns whether there is such a sighting.
    pub async fn dismiss_sighting(&self, fingerprint: &str, is_dismissed: bool) -> Result<bool> {
        let update = sqlx::query("UPDATE sightings SET dismissed_at = $1 WHERE fingerprint = $2");
        let update = update.bind(is_dismissed.then(super::now)).bind(fingerprint.replace('\0', ""));
        Ok(update.execute(&self.writers).in_time_for_a_write().await?.rows_affected() > 0)
    }

    /// Most frequent first.
    pub async fn sightings(&self) -> Result<Vec<SightingRow>> {
        Ok(sqlx::query_as("SELECT * FROM sightings ORDER BY times DESC, last_seen DESC, fingerprint")
            .fetch_all(&self.pool)
            .in_time()
            .await?)
    }

    pub async fn days_since(&self, first: i64) -> Result<Vec<DayRow>> {
        Ok(sqlx::query_as("SELECT * FROM daily_answers WHERE day >= $1 ORDER BY day")
            .bind(first)
            .fetch_all(&self.pool)
            .in_time()
            .await?)
    }
}

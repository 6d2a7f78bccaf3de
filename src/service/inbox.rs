//! The editors' work queue: the errors that found no match, and still find none.

use std::sync::Arc;
use std::time::Duration;

use serde::Serialize;
use utoipa::ToSchema;

use super::{Advisor, Effort, Result, Service, ServiceError};
use crate::diagnostic::Kind;
use crate::matcher::{self, Given};
use crate::record::{Bug, Entry, Key};
use crate::signature::{Reading, Signature, Symptom};
use crate::store::{DayRow, SightingRow};

#[derive(Serialize, ToSchema)]
pub struct Inbox {
    /// Most frequent first.
    pub sightings: Vec<Sighting>,
    /// The last 30 days, oldest first.
    pub days: Vec<Day>,
}

/// A signature and how often it was asked about. It holds no names, values or map keys, and of a message only ordinary words.
#[derive(Serialize, ToSchema)]
pub struct Sighting {
    pub fingerprint: String,
    pub kind: String,
    /// For a change in a plan, whose `kind` is `other`.
    pub symptom: Option<Symptom>,
    pub provider: Option<String>,
    pub resource_type: Option<String>,
    pub path: Option<String>,
    pub times: i64,
    /// Seconds since 1970.
    pub last_seen: i64,
    /// The function that crashed, or the words of a message.
    pub detail: Option<String>,
    /// The error, rebuilt from the above. It can be given to `drafts` or `match` in place of a paste.
    pub sample: Option<String>,
    /// Where it may be looked up; `null` for a provider from a private registry.
    pub repository: Option<String>,
    pub dismissed: bool,
}

impl Sighting {
    /// A newer binary may have stored a kind that this one does not know.
    pub fn kind_label(&self) -> &str {
        let of_kind = self.kind.parse::<Kind>().map_or(&*self.kind, |kind| kind.label());
        self.symptom.map_or(of_kind, |symptom| symptom.label())
    }
}

#[derive(Default, Serialize, ToSchema)]
pub struct Day {
    /// Days since 1970, UTC.
    pub day: i64,
    pub asked: i64,
    pub answered: i64,
}

/// The chart's span.
const DAYS_SHOWN: i64 = 30;
const MOST_ALIKE: usize = 50;
const LONGEST_SAVE: Duration = Duration::from_secs(2);

impl Day {
    pub const SECONDS: i64 = 24 * 3600;
}

pub(super) fn today() -> i64 {
    jiff::Timestamp::now().as_second() / Day::SECONDS
}

impl Service {
    /// The sightings that no bug answers by now, and the last days' counts, none left out.
    pub async fn inbox(&self, dismissed: bool) -> Result<Inbox> {
        // While an import holds the database, the last second's sightings are not worth a wait.
        _ = tokio::time::timeout(LONGEST_SAVE, self.save_sightings()).await;
        let store = &self.archive().store;
        let shown = today() - DAYS_SHOWN + 1..=today();
        let counted = store.days_since(*shown.start()).await?;
        let day = |day| match counted.iter().find(|row| row.day == day) {
            Some(&DayRow { day, asked, answered }) => Day { day, asked, answered },
            None => Day { day, ..Day::default() },
        };
        let rows =
            store.sightings().await?.into_iter().filter(move |row| row.dismissed_at.is_some() == dismissed);
        let unanswered =
            |advisor: &Advisor| rows.filter_map(|row| advisor.unanswered(row).transpose()).collect();
        let sightings: Result<_> = self.work(Effort::Heavy, unanswered).await;
        Ok(Inbox { sightings: sightings?, days: shown.map(day).collect() })
    }

    /// A dismissed sighting is still counted, but listed apart.
    pub async fn dismiss(&self, fingerprint: &str, is_dismissed: bool) -> Result<()> {
        let exists = self.archive().store.dismiss_sighting(fingerprint, is_dismissed).await?;
        if exists { Ok(()) } else { Err(ServiceError::NoSighting) }
    }
}

impl Advisor {
    /// A sample has lost its keys, so it can match a bug that its error does not.
    pub(super) fn with_near_misses(&self, row: SightingRow) -> Result<SightingRow> {
        let matched = self.answering(&row, &Reading::of(row.sample.as_deref().unwrap_or_default()))?;
        Ok(SightingRow { near_misses: Some(matched.join(" ")), ..row })
    }

    /// The bugs that match its sample or have its very fingerprint, and are more than leads.
    fn answering(&self, row: &SightingRow, sample: &Reading) -> Result<Vec<String>> {
        let filed_under =
            |fingerprint: &str| self.knowledge.filed_under(Key::fingerprint(fingerprint), MOST_ALIKE);
        let is_of_provider =
            |bug: &Bug| row.provider.iter().flat_map(|it| it.parse()).all(|it| bug.provider.agrees_with(&it));
        let mut alike = filed_under(&row.fingerprint)?;
        alike.retain(|entry| !entry.bug.leads_only && is_of_provider(&entry.bug));

        // Where the sample has lost part of the error, a bug made of it alone is of another error.
        let lossy =
            sample.findings.first().map(|it| it.fingerprint.to_string()).filter(|it| *it != row.fingerprint);
        let mut accounted_for = lossy.as_deref().map(filed_under).transpose()?.unwrap_or_default();
        accounted_for.retain(|entry| entry.bug.patterns.is_empty());
        accounted_for.extend(alike.iter().cloned());
        let answer = matcher::answer(&*self.knowledge, sample, &Given::default())?;
        let others = answer
            .confident_matches()
            .filter(|found| accounted_for.iter().all(|entry| entry.bug.id != found.id));

        // A near miss that gains a sample or a pattern is no longer the same one.
        let in_its_state = |entry: &Arc<Entry>| {
            format!("{}:{}", entry.bug.id, entry.signatures.len() + entry.bug.patterns.len())
        };
        Ok(alike.iter().map(in_its_state).chain(others.map(|found| found.id.to_string())).collect())
    }

    fn unanswered(&self, row: SightingRow) -> Result<Option<Sighting>> {
        let reading = Reading::of(row.sample.as_deref().unwrap_or_default());
        let near_misses: Vec<&str> = row.near_misses.iter().flat_map(|ids| ids.split(' ')).collect();
        if self.answering(&row, &reading)?.iter().any(|id| !near_misses.contains(&id.as_str())) {
            return Ok(None);
        }
        let symptom = row.kind.parse::<Symptom>().ok();
        Ok(Some(Sighting {
            detail: reading.findings.first().and_then(|finding| detail(&finding.signature)),
            fingerprint: row.fingerprint,
            kind: if symptom.is_some() { Kind::Other.id().into() } else { row.kind },
            symptom,
            provider: row.provider,
            resource_type: row.resource_type,
            path: row.path,
            times: row.times,
            last_seen: row.last_seen,
            sample: row.sample,
            repository: row.repository,
            dismissed: row.dismissed_at.is_some(),
        }))
    }
}

fn detail(signature: &Signature) -> Option<String> {
    let words = || Some(signature.phrase().to_owned()).filter(|words| !words.is_empty());
    signature.crash_site().map(|frame| frame.function.clone()).or_else(words)
}

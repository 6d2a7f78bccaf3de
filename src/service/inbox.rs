//! The errors that found no match. They are counted in memory and saved now and then, so that a
//! match never waits for the database.

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use serde::Serialize;
use utoipa::ToSchema;

use super::{Advisor, Effort, Result, Service};
use crate::diagnostic::Kind;
use crate::matcher::{Answer, Status};
use crate::record::Key;
use crate::signature::{Reading, Signature, Symptom};
use crate::store::{DayRow, SightingRow, StoreError};
use crate::terraform::{Provider, head};

#[derive(Serialize, ToSchema)]
pub struct Inbox {
    /// Most frequent first.
    pub sightings: Vec<Sighting>,
    /// The last 30 days, oldest first.
    pub days: Vec<Day>,
}

/// A signature and how often it was asked about. It holds no names, values, map keys or message text.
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

#[derive(Default)]
pub struct Recorder(Mutex<Unsaved>);

#[derive(Default)]
struct Unsaved {
    sightings: BTreeMap<String, SightingRow>,
    asked: i64,
    answered: i64,
}

/// New signatures past this many between two saves are counted in the day's total only.
const MOST_UNSAVED: usize = 50;
/// The chart's span.
const DAYS_SHOWN: i64 = 30;

impl Day {
    pub const SECONDS: i64 = 24 * 3600;
}

fn today() -> i64 {
    jiff::Timestamp::now().as_second() / Day::SECONDS
}

impl Recorder {
    pub fn note(&self, reading: &Reading, answer: &Answer) {
        let mut unsaved = self.unsaved();
        for (finding, diagnostic) in reading.findings.iter().zip(&answer.diagnostics) {
            match diagnostic.status {
                Status::Known => unsaved.answered += 1,
                Status::Unknown | Status::Unclear => {
                    unsaved.sight(&finding.signature, diagnostic.provider.as_ref())
                }
                Status::NotAProviderBug | Status::Tolerated => continue,
            }
            unsaved.asked += 1;
        }
        for (finding, change) in
            reading.changes.iter().zip(&answer.changes).filter(|(_, change)| change.is_suspect)
        {
            match finding.main_signature().filter(|_| change.confident().next().is_none()) {
                Some(signature) => unsaved.sight(signature, change.provider.as_ref()),
                None => unsaved.answered += 1,
            }
            unsaved.asked += 1;
        }
    }

    fn unsaved(&self) -> MutexGuard<'_, Unsaved> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Unsaved {
    fn sight(&mut self, signature: &Signature, provider: Option<&Provider>) {
        let fingerprint = signature.fingerprint().to_string();
        if let Some(sighting) = self.sightings.get_mut(&fingerprint) {
            sighting.times += 1;
        } else if self.sightings.len() < MOST_UNSAVED {
            self.sightings.insert(fingerprint, first_sighting(signature, provider));
        }
    }
}

fn first_sighting(signature: &Signature, provider: Option<&Provider>) -> SightingRow {
    let path = Some(signature.public_path()).filter(|path| !path.is_empty());
    SightingRow {
        fingerprint: signature.fingerprint().to_string(),
        kind: signature.symptom().map_or(signature.kind.id(), Symptom::id).into(),
        provider: provider.map(ToString::to_string),
        resource_type: signature.resource_type().map(|name| head(name, 128).replace('\0', "")),
        path: path.map(|path| head(&path.masked(), 300).to_owned()),
        times: 1,
        last_seen: jiff::Timestamp::now().as_second(),
    }
}

impl Service {
    pub fn records_sightings(&self) -> bool {
        self.sightings.is_some()
    }

    /// The sightings that no bug has the fingerprint of by now, and the last days' counts, none left out.
    pub async fn inbox(&self) -> Result<Inbox> {
        self.save_sightings().await?;
        let store = &self.archive().store;
        let shown = today() - DAYS_SHOWN + 1..=today();
        let counted = store.days_since(*shown.start()).await?;
        let day = |day| match counted.iter().find(|row| row.day == day) {
            Some(&DayRow { day, asked, answered }) => Day { day, asked, answered },
            None => Day { day, ..Day::default() },
        };
        let rows = store.sightings().await?;
        let sightings = self.work(Effort::Light, |advisor| advisor.still_unknown(rows)).await?;
        Ok(Inbox { sightings, days: shown.map(day).collect() })
    }

    pub(super) async fn save_sightings(&self) -> std::result::Result<(), StoreError> {
        let Some(recorder) = &self.sightings else { return Ok(()) };
        let Unsaved { sightings, asked, answered } = std::mem::take(&mut *recorder.unsaved());
        if asked == 0 {
            return Ok(());
        }
        let sightings: Vec<_> = sightings.into_values().collect();
        self.archive().store.record_sightings(&sightings, DayRow { day: today(), asked, answered }).await
    }
}

impl Advisor {
    fn still_unknown(&self, rows: Vec<SightingRow>) -> Result<Vec<Sighting>> {
        let mut sightings = Vec::new();
        for SightingRow { fingerprint, kind, provider, resource_type, path, times, last_seen } in rows {
            if self.knowledge.filed_under(Key::fingerprint(&fingerprint), 1)?.is_empty() {
                let symptom = kind.parse::<Symptom>().ok();
                sightings.push(Sighting {
                    fingerprint,
                    kind: if symptom.is_some() { Kind::Other.id().into() } else { kind },
                    symptom,
                    provider,
                    resource_type,
                    path,
                    times,
                    last_seen,
                });
            }
        }
        Ok(sightings)
    }
}

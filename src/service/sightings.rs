//! Notes the errors that found no match. They are counted in memory and saved now and then, so that a
//! match never waits for the database.

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::inbox::today;
use super::{Effort, Result, Service};
use crate::matcher::{Answer, Status, Upstream};
use crate::signature::{Reading, Signature, Symptom};
use crate::store::{DayRow, InTime, SightingRow};
use crate::terraform::{Provider, head};

const LONGEST_SAMPLE: usize = 4000;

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

impl Recorder {
    pub fn note(&self, reading: &Reading, answer: &Answer) {
        let mut unsaved = self.unsaved();
        for (finding, diagnostic) in reading.findings.iter().zip(&answer.diagnostics) {
            match diagnostic.status {
                Status::Known => unsaved.answered += 1,
                Status::Unknown | Status::Unclear => unsaved.sight(&finding.signature, |signature| {
                    first_sighting(
                        signature,
                        Some(finding.public_sample()),
                        &diagnostic.provider,
                        &diagnostic.upstream,
                    )
                }),
                Status::NotAProviderBug | Status::Tolerated => continue,
            }
            unsaved.asked += 1;
        }
        for (finding, change) in
            reading.changes.iter().zip(&answer.changes).filter(|(_, change)| change.is_suspect)
        {
            match finding.main_signature().filter(|_| change.confident().next().is_none()) {
                Some(signature) => unsaved.sight(signature, |signature| {
                    first_sighting(signature, finding.public_sample(), &change.provider, &change.upstream)
                }),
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
    fn sight(&mut self, signature: &Signature, first: impl FnOnce(&Signature) -> SightingRow) {
        let fingerprint = signature.fingerprint().to_string();
        if let Some(sighting) = self.sightings.get_mut(&fingerprint) {
            sighting.times += 1;
        } else if self.sightings.len() < MOST_UNSAVED {
            self.sightings.insert(fingerprint, first(signature));
        }
    }
}

fn first_sighting(
    signature: &Signature,
    sample: Option<String>,
    provider: &Option<Provider>,
    upstream: &Upstream,
) -> SightingRow {
    let path = Some(signature.public_path()).filter(|path| !path.is_empty());
    SightingRow {
        fingerprint: signature.fingerprint().to_string(),
        kind: signature.symptom().map_or(signature.kind.id(), Symptom::id).into(),
        provider: provider.as_ref().map(ToString::to_string),
        resource_type: signature.resource_type().map(|name| head(name, 128).replace('\0', "")),
        path: path.map(|path| head(&path.masked(), 300).to_owned()),
        times: 1,
        last_seen: jiff::Timestamp::now().as_second(),
        sample: sample.filter(|sample| sample.len() <= LONGEST_SAMPLE && !sample.contains('\0')),
        repository: upstream.repository.clone(),
        near_misses: None,
        dismissed_at: None,
    }
}

impl Service {
    pub fn records_sightings(&self) -> bool {
        self.sightings.is_some()
    }

    pub(super) async fn save_sightings(&self) -> Result<()> {
        let Some(recorder) = &self.sightings else { return Ok(()) };
        let Unsaved { sightings, asked, answered } = std::mem::take(&mut *recorder.unsaved());
        if asked == 0 {
            return Ok(());
        }
        let rows = self.work(Effort::Light, |advisor| {
            sightings.into_values().map(|row| advisor.with_near_misses(row)).collect()
        });
        let rows: Result<Vec<_>> = rows.await;
        let (store, tally) = (&self.archive().store, DayRow { day: today(), asked, answered });
        Ok(store.record_sightings(&rows?, tally).in_time_for_a_write().await?)
    }
}

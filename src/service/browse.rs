//! Looking around a running instance: search, one bug, the providers, and how fresh it all is.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;

use jiff::Timestamp;

use super::workers::detached;
use super::{Advisor, Effort, Result, Service, ServiceError};
use crate::bundle::Bundle;
use crate::index::{Found, Query};
use crate::record::{BugId, Entry, Fix};
use crate::store::StoredBug;
use crate::terraform::{Provider, Version};

/// A search ranks all the bugs before its page too.
const DEEP_PAGE: usize = 1000;
/// Stands for the bugs and fixes that name no resource type.
const NO_TYPE: &str = "(other)";

/// A bug as it is stored, with what its samples show.
pub struct Shown {
    pub stored: StoredBug,
    pub entry: Entry,
}

pub struct ProviderSummary {
    pub provider: Provider,
    pub bugs: usize,
    pub fixes: usize,
}

pub struct ProviderOverview {
    pub provider: Provider,
    pub repository: Option<String>,
    pub newest_fix: Option<Version>,
    pub imported_at: Option<Timestamp>,
    /// Of the chosen resource type, or else all; newest first.
    pub entries: Vec<Arc<Entry>>,
    /// Of the chosen resource type, with their links; newest first.
    pub fixes: Vec<(Fix, Option<String>)>,
    /// Resource types with their numbers of bugs and fixes.
    pub types: BTreeMap<String, (usize, usize)>,
}

pub struct Freshness {
    pub bugs: usize,
    pub providers: usize,
    /// The date of the bundled data.
    pub edition: String,
    pub last_import: Option<Timestamp>,
}

impl Service {
    pub async fn search(&self, query: Query) -> Result<Found> {
        let snapshot = self.snapshot();
        let effort = if query.offset > DEEP_PAGE { Effort::Heavy } else { Effort::Light };
        Ok(self.work(effort, move |_| snapshot.search(&query)).await?)
    }

    /// From the database, and so also one that is withdrawn or merged.
    pub async fn bug(&self, id: &BugId) -> Result<StoredBug> {
        let (store, id) = (self.archive().store.clone(), id.clone());
        detached(async move || store.bug(&id).await?.ok_or(ServiceError::NoBug(id))).await
    }

    pub async fn show(&self, id: &BugId) -> Result<Shown> {
        let stored = self.bug(id).await?;
        let effort = Effort::of_input(stored.bug.samples.iter().map(String::len).sum());
        let read =
            |advisor: &Advisor| Shown { entry: Entry::new(stored.bug.clone(), advisor.directory()), stored };
        Ok(self.work(effort, read).await)
    }

    /// Every provider with bugs or fixes, and the number of its bugs.
    pub fn providers(&self) -> BTreeMap<Provider, usize> {
        self.snapshot().providers().clone()
    }

    /// Those with the most bugs first.
    pub async fn provider_summaries(&self) -> Result<Vec<ProviderSummary>> {
        let providers = self.providers();
        self.work(Effort::Heavy, |advisor| {
            let mut summaries = Vec::new();
            for (provider, bugs) in providers {
                let fixes = advisor.knowledge.fixes_of(&provider)?.all().len();
                summaries.push(ProviderSummary { provider, bugs, fixes });
            }
            summaries.sort_by_key(|summary| Reverse(summary.bugs));
            Ok(summaries)
        })
        .await
    }

    pub async fn provider_overview(
        &self,
        provider: Provider,
        resource_type: Option<String>,
    ) -> Result<ProviderOverview> {
        self.work(Effort::Heavy, move |advisor| advisor.overview(&provider, resource_type.as_deref())).await
    }

    pub fn freshness(&self) -> Freshness {
        let (snapshot, edition) = (self.snapshot(), Bundle::EDITION);
        Freshness {
            bugs: snapshot.providers().values().sum(),
            providers: snapshot.providers().len(),
            edition: format!("{}-{:02}-{:02}", edition / 10_000, edition / 100 % 100, edition % 100),
            last_import: snapshot.last_import(),
        }
    }
}

impl Advisor {
    fn overview(&self, provider: &Provider, chosen_type: Option<&str>) -> Result<ProviderOverview> {
        let provider = self.knowledge.resolve(provider)?;
        let all_entries = self.knowledge.bugs_of(&provider)?;
        let known_fixes = self.knowledge.fixes_of(&provider)?;
        if all_entries.is_empty() && !known_fixes.is_on_record() {
            return Err(ServiceError::NoProvider(provider));
        }
        let all_fixes = known_fixes.all();
        let mut types: BTreeMap<String, (usize, usize)> = BTreeMap::new();
        let mut entries = Vec::new();
        for entry in &all_entries {
            let names = or_other(entry.resource_types().into_iter().map(|(_, name)| name).collect());
            names.iter().for_each(|name| types.entry((*name).into()).or_default().0 += 1);
            if chosen_type.is_none_or(|chosen| names.contains(&chosen)) {
                entries.push(Arc::clone(entry));
            }
        }
        entries.sort_by_key(|entry| Reverse(entry.bug.opened));
        let mut fixes = Vec::new();
        for fix in all_fixes.iter().rev() {
            let names = or_other(fix.resource_types.iter().map(String::as_str).collect());
            names.iter().for_each(|name| types.entry((*name).into()).or_default().1 += 1);
            if chosen_type.is_some_and(|chosen| names.contains(&chosen)) {
                fixes.push((fix.clone(), known_fixes.url(fix)));
            }
        }
        Ok(ProviderOverview {
            repository: self.directory().repository(&provider).map(Into::into),
            newest_fix: known_fixes.reach().map(|reach| reach.version),
            imported_at: known_fixes.imported_at(),
            provider,
            entries,
            fixes,
            types,
        })
    }
}

fn or_other(names: Vec<&str>) -> Vec<&str> {
    if names.is_empty() { vec![NO_TYPE] } else { names }
}

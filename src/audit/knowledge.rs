//! What an audit needs to know of a provider's bugs. It comes from the local catalog or from a server.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::glob;
use crate::record::{BugId, Certainty, Entry, History, Range, Workaround};
use crate::signature::Place;
use crate::terraform::{Mode, Provider, Version};

#[derive(Debug, Default)]
pub struct KnownBugs(BTreeMap<Provider, Vec<KnownBug>>);

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct ProviderBugs {
    pub provider: Provider,
    pub bugs: Vec<KnownBug>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct KnownBug {
    pub id: BugId,
    pub title: String,
    pub url: Option<String>,
    pub affected: Vec<Range>,
    pub seen_in: Vec<Version>,
    pub fix_certainty: Option<Certainty>,
    pub workarounds: Vec<Workaround>,
    /// A data source's starts with `data.`; any may hold `*`.
    pub resource_types: Vec<String>,
    /// Whether it is in the provider's own configuration, and so concerns every user.
    pub in_provider_block: bool,
    pub unreviewed: bool,
}

impl KnownBugs {
    pub(super) fn bugs_of(&self, provider: &Provider) -> &[KnownBug] {
        self.0.get(provider).map_or(&[], Vec::as_slice)
    }
}

impl FromIterator<ProviderBugs> for KnownBugs {
    fn from_iter<I: IntoIterator<Item = ProviderBugs>>(providers: I) -> Self {
        Self(providers.into_iter().map(|known| (known.provider, known.bugs)).collect())
    }
}

impl ProviderBugs {
    pub fn new(provider: Provider, entries: &[Arc<Entry>]) -> Self {
        Self { provider, bugs: entries.iter().map(|entry| KnownBug::of(entry)).collect() }
    }
}

impl KnownBug {
    fn of(entry: &Entry) -> Self {
        let bug = &entry.bug;
        Self {
            id: bug.id.clone(),
            title: bug.title.clone(),
            url: bug.url.clone(),
            affected: bug.affected.clone(),
            seen_in: bug.seen_in.clone(),
            fix_certainty: bug.fix.as_ref().map(|fix| fix.certainty),
            workarounds: bug.workarounds.clone(),
            resource_types: entry
                .resource_types()
                .into_iter()
                .map(|(mode, name)| mode.qualify(name))
                .collect(),
            in_provider_block: entry.signatures.iter().any(|signature| signature.place == Place::Provider),
            unreviewed: bug.unreviewed,
        }
    }

    pub fn history(&self) -> History<'_> {
        History { ranges: &self.affected, seen_in: &self.seen_in }
    }

    pub(super) fn concerns(&self, mode: Mode, resource_type: &str) -> bool {
        let used = mode.qualify(resource_type);
        self.resource_types.iter().any(|glob| glob::matches(glob, &used))
    }
}

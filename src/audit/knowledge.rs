//! What an audit needs to know of a provider. It comes from the local catalog or from a server.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::releases::ReleaseFix;
use crate::catalog::{Coverage, ProviderFixes};
use crate::glob;
use crate::record::{BugId, Certainty, Entry, History, Range, State, Workaround};
use crate::signature::{Family, Place, Signature};
use crate::terraform::{Provider, Version};

/// By the address that was asked about, which may be a bare name.
pub type KnownBugs = BTreeMap<Provider, ProviderBugs>;

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct ProviderBugs {
    pub provider: Provider,
    pub bugs: Vec<KnownBug>,
    #[serde(default)]
    pub coverage: Coverage,
    /// The newest version that its data can speak for; `null` if that is not known, as for a team's own provider.
    pub reach: Option<Version>,
    /// Those after the version that was asked for, oldest first.
    #[serde(default)]
    pub fixes: Vec<ReleaseFix>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct KnownBug {
    pub id: BugId,
    pub title: String,
    pub url: Option<String>,
    pub state: Option<State>,
    pub affected: Vec<Range>,
    pub seen_in: Vec<Version>,
    pub fix_certainty: Option<Certainty>,
    pub workarounds: Vec<Workaround>,
    /// A data source's starts with `data.`; any may hold `*`.
    pub resource_types: Vec<String>,
    /// Where it strikes, as in `node_pools.taints.value`. Empty unless that is known for all its errors.
    #[serde(default)]
    pub attributes: Vec<String>,
    /// Whether it is in the provider's own configuration, and so concerns every user.
    pub in_provider_block: bool,
    pub unreviewed: bool,
}

impl ProviderBugs {
    pub fn new(
        provider: Provider,
        entries: &[Arc<Entry>],
        fixes: &ProviderFixes,
        fixes_after: Option<&Version>,
    ) -> Self {
        let coverage = fixes.coverage();
        Self {
            provider,
            bugs: entries.iter().map(|entry| KnownBug::of(entry)).collect(),
            reach: coverage.up_to.clone(),
            coverage,
            fixes: fixes_after.map(|version| ReleaseFix::after(version, fixes)).unwrap_or_default(),
        }
    }

    pub fn newest_version_named(&self) -> Option<Version> {
        self.bugs.iter().flat_map(|bug| bug.history().versions_named()).max().cloned()
    }
}

impl KnownBug {
    fn of(entry: &Entry) -> Self {
        let bug = &entry.bug;
        let attributes: Option<Vec<String>> = entry.signatures.iter().map(attribute).collect();
        let mut attributes = attributes.filter(|_| bug.patterns.is_empty()).unwrap_or_default();
        attributes.sort();
        attributes.dedup();
        Self {
            id: bug.id.clone(),
            title: bug.title.clone(),
            url: bug.url.clone(),
            state: Some(bug.state),
            affected: bug.affected.clone(),
            seen_in: bug.seen_in.clone(),
            fix_certainty: bug.fix.as_ref().map(|fix| fix.certainty),
            workarounds: bug.workarounds.clone(),
            resource_types: entry
                .resource_types()
                .into_iter()
                .map(|(mode, name)| mode.qualify(name))
                .collect(),
            attributes,
            in_provider_block: entry.signatures.iter().any(|signature| signature.place == Place::Provider),
            unreviewed: bug.unreviewed,
        }
    }

    pub fn history(&self) -> History<'_> {
        History { ranges: &self.affected, seen_in: &self.seen_in, is_open: self.state == Some(State::Open) }
    }

    /// Such a bug mostly needs certain credentials or endpoints, unless a release is known to have brought it.
    pub(super) fn hangs_on_provider_settings(&self) -> bool {
        self.in_provider_block && self.affected.iter().all(|range| range.introduced().is_none())
    }

    /// `resource_type` is as an address starts with it.
    pub(super) fn concerns(&self, resource_type: &str) -> bool {
        self.resource_types.iter().any(|glob| glob::matches(glob, resource_type))
    }
}

/// Only a path that surely starts at the resource will do. A conversion's may start at any object
/// inside it, and a message's may be the API's.
fn attribute(signature: &Signature) -> Option<String> {
    let names: Vec<&str> = signature.path().attributes().collect();
    let is_from_the_top = matches!(signature.family, Family::Violation(_) | Family::Change(_));
    (is_from_the_top && !names.is_empty()).then(|| names.join("."))
}

//! What is broken in a provider, or in one of its resource types, at a version.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;

use jiff::Timestamp;

use super::{Advisor, Effort, Result, Service, ServiceError};
use crate::catalog::{Coverage, ProviderFixes};
use crate::glob;
use crate::record::{Entry, Fix};
use crate::terraform::{Mode, Provider, Version};

const MOST_TYPES: usize = 25;
const MOST_SUGGESTIONS: usize = 5;
/// The share of a name's letters that must be right for it to be suggested.
const LEAST_LIKENESS: f64 = 0.7;

pub struct ProviderSummary {
    pub provider: Provider,
    pub bugs: usize,
    pub fixes: usize,
    pub coverage: Coverage,
}

pub struct ProviderOverview {
    pub provider: Provider,
    pub repository: Option<String>,
    pub coverage: Coverage,
    pub imported_at: Option<Timestamp>,
    /// Every resource type on record.
    pub types: BTreeMap<String, Tally>,
    pub focus: Focus,
    /// Those that the version has or may have, the surest and nearest first. Without one, all; newest first.
    pub bugs: Vec<Arc<Entry>>,
    pub bugs_of_other_versions: Vec<Arc<Entry>>,
    /// Of one resource type: those after the version, or else all, newest first.
    pub fixes: Vec<ListedFix>,
}

pub struct ListedFix {
    pub fix: Fix,
    pub url: Option<String>,
    /// The bug on record that it ends.
    pub bug: Option<Arc<Entry>>,
}

#[derive(Clone, Copy, Default)]
pub struct Tally {
    pub bugs: usize,
    pub fixes: usize,
}

/// What the filter for a resource type comes to.
pub enum Focus {
    Everything,
    Type(String),
    /// A part of these types' names.
    Part(Vec<String>),
    /// No type on record has the name. These come close.
    Unknown(Vec<String>),
}

impl Service {
    /// Those with the most bugs first.
    pub async fn provider_summaries(&self) -> Result<Vec<ProviderSummary>> {
        let providers = self.providers();
        self.work(Effort::Heavy, |advisor| {
            let mut summaries = Vec::new();
            for (provider, bugs) in providers {
                let fixes = advisor.knowledge.fixes_of(&provider)?;
                summaries.push(ProviderSummary {
                    provider,
                    bugs,
                    fixes: fixes.count(),
                    coverage: fixes.coverage(),
                });
            }
            summaries.sort_by_key(|summary| Reverse(summary.bugs));
            Ok(summaries)
        })
        .await
    }
}

impl Advisor {
    pub fn overview(
        &self,
        provider: &Provider,
        filter: &str,
        version: Option<&Version>,
    ) -> Result<ProviderOverview> {
        let provider = self.knowledge.resolve(provider)?;
        let (mut bugs, known_fixes) =
            (self.knowledge.bugs_of(&provider)?, self.knowledge.fixes_of(&provider)?);
        if bugs.is_empty() && !known_fixes.is_on_record() {
            return Err(ServiceError::NoProvider(provider));
        }
        let mut fixes = ProviderFixes::distinct(known_fixes.all());
        let types = tally(&bugs, &fixes);
        let wanted = type_in(filter, &provider, &types);
        let focus = Focus::on(&wanted, &types);

        let is_wanted = |name: &str| match &focus {
            Focus::Everything => true,
            Focus::Part(_) => name.contains(&wanted),
            Focus::Type(_) | Focus::Unknown(_) => glob::matches(name, &wanted),
        };
        bugs.retain(|entry| {
            wanted.is_empty() || entry.resource_types().iter().any(|(_, name)| is_wanted(name))
        });
        bugs.sort_by_key(|entry| Reverse(entry.bug.opened));
        fixes.retain(|fix| matches!(focus, Focus::Type(_)) && types_of(fix).any(is_wanted));
        let mut bugs_of_other_versions = Vec::new();
        if let Some(version) = version {
            bugs.sort_by_key(|entry| {
                (entry.bug.history().verdict(version), entry.bug.history().distance(version))
            });
            let exposed = bugs.partition_point(|entry| entry.bug.history().verdict(version).is_exposed());
            bugs_of_other_versions = bugs.split_off(exposed);
            fixes.retain(|fix| fix.version > *version);
        } else {
            fixes.reverse();
        }
        let listed = |fix: Fix| {
            let bug = bugs.iter().chain(&bugs_of_other_versions).find(|entry| fix.ends(&entry.bug)).cloned();
            ListedFix { url: known_fixes.url(&fix), bug, fix }
        };
        let fixes = fixes.into_iter().map(listed).collect();
        Ok(ProviderOverview {
            repository: self.directory().repository(&provider).map(Into::into),
            coverage: known_fixes.coverage(),
            imported_at: known_fixes.imported_at(),
            fixes,
            provider,
            types,
            focus,
            bugs,
            bugs_of_other_versions,
        })
    }
}

impl ProviderOverview {
    /// The types that the filter leaves, those with the most on record first; and how many more there are.
    pub fn listed_types(&self) -> (Vec<(&String, Tally)>, usize) {
        let is_left = |name: &String| match &self.focus {
            Focus::Everything => true,
            Focus::Part(names) => names.contains(name),
            Focus::Type(_) | Focus::Unknown(_) => false,
        };
        let mut types: Vec<_> =
            self.types.iter().filter(|(name, _)| is_left(name)).map(|(name, it)| (name, *it)).collect();
        types.sort_by_key(|(_, tally)| Reverse((tally.bugs, tally.fixes)));
        let more = types.split_off(MOST_TYPES.min(types.len())).len();
        (types, more)
    }
}

impl Focus {
    fn on(wanted: &str, types: &BTreeMap<String, Tally>) -> Self {
        if wanted.is_empty() {
            return Self::Everything;
        }
        if types.contains_key(wanted) {
            return Self::Type(wanted.into());
        }
        let holding: Vec<String> = types.keys().filter(|name| name.contains(wanted)).cloned().collect();
        if !holding.is_empty() {
            return Self::Part(holding);
        }
        let likeness = |name: &String| {
            let without_prefix = name.split_once('_').map_or("", |(_, rest)| rest);
            [name, without_prefix]
                .map(|it| strsim::normalized_damerau_levenshtein(wanted, it))
                .into_iter()
                .fold(0.0, f64::max)
        };
        let mut near: Vec<_> =
            types.keys().map(|name| (likeness(name), name)).filter(|(it, _)| *it >= LEAST_LIKENESS).collect();
        near.sort_by(|(ours, _), (theirs, _)| theirs.total_cmp(ours));
        Self::Unknown(near.into_iter().take(MOST_SUGGESTIONS).map(|(_, name)| name.clone()).collect())
    }
}

/// People type a whole address, a type without its prefix, or a few words of it.
fn type_in(filter: &str, provider: &Provider, types: &BTreeMap<String, Tally>) -> String {
    let filter = crate::terraform::head(filter.trim(), 300).to_lowercase().replace(' ', "_");
    let prefix = format!("{}_", provider.type_prefix());
    let name = filter.split('.').find(|part| part.starts_with(&prefix)).unwrap_or(&filter);
    Some(format!("{prefix}{name}")).filter(|whole| types.contains_key(whole)).unwrap_or_else(|| name.into())
}

fn types_of(fix: &Fix) -> impl Iterator<Item = &str> {
    fix.resource_types.iter().map(|name| Mode::split_off(name).1)
}

fn tally(bugs: &[Arc<Entry>], fixes: &[Fix]) -> BTreeMap<String, Tally> {
    let mut types: BTreeMap<String, Tally> = BTreeMap::new();
    for (_, name) in bugs.iter().flat_map(|entry| entry.resource_types()) {
        types.entry(name.into()).or_default().bugs += 1;
    }
    for name in fixes.iter().flat_map(types_of) {
        types.entry(name.into()).or_default().fixes += 1;
    }
    types.retain(|name, _| !name.contains('*'));
    types
}

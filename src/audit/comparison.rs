//! One provider in one root: which of its bugs the configuration can meet, and what a version does to each.

use std::collections::BTreeSet;

use super::knowledge::{KnownBug, ProviderBugs};
use super::project::{Root, Use};
use super::releases::ReleaseFix;
use super::report::{AuditFinding, Location, UpgradeEffect};
use crate::glob;
use crate::terraform::Version;
use crate::terraform::configuration::Setting;

#[derive(Clone, Copy)]
pub struct Comparison<'a> {
    pub known: &'a ProviderBugs,
    /// `None` where every resource type counts.
    pub root: Option<&'a Root>,
    /// `None` where nothing came before, so that every bug is new.
    pub from: Option<&'a Version>,
    pub to: &'a Version,
}

/// A bug in something that the root declares.
pub struct Exposure<'a> {
    pub bug: &'a KnownBug,
    pub setting: Setting,
    uses: Vec<&'a Use>,
}

impl<'a> Comparison<'a> {
    pub fn exposures(self) -> Vec<Exposure<'a>> {
        let Some(root) = self.configured_root() else {
            return self.known.bugs.iter().map(Exposure::anywhere).collect();
        };
        let types: Vec<_> = root.types_of(&self.known.provider).collect();
        let exposure = |bug: &'a KnownBug| {
            if bug.in_provider_block && !bug.hangs_on_provider_settings() && !types.is_empty() {
                return Some(Exposure::anywhere(bug));
            }
            let uses = types.iter().filter(|(name, _)| bug.concerns(name)).flat_map(|(_, uses)| *uses);
            let uses: Vec<_> = uses.map(|used| (setting(bug, used), used)).collect();
            let surest = uses.iter().map(|(setting, _)| *setting).min()?;
            let is_shown = |setting: Setting| setting != Setting::NotReached || surest == Setting::NotReached;
            let uses = uses.into_iter().filter(|(setting, _)| is_shown(*setting)).map(|(_, used)| used);
            Some(Exposure { bug, setting: surest, uses: uses.collect() })
        };
        self.known.bugs.iter().filter_map(exposure).collect()
    }

    pub fn configured_root(self) -> Option<&'a Root> {
        self.root.filter(|root| root.uses.is_some())
    }

    pub fn walks_into(self, bug: &KnownBug) -> bool {
        let is_exposed = || bug.history().verdict(self.to).is_exposed();
        self.from.map_or_else(is_exposed, |from| bug.history().is_walked_into(from, self.to))
    }

    pub fn finding(self, exposure: &Exposure<'_>) -> AuditFinding {
        self.finding_at(exposure, self.to)
    }

    fn finding_at(self, exposure: &Exposure<'_>, version: &Version) -> AuditFinding {
        let (bug, history) = (exposure.bug, exposure.bug.history());
        AuditFinding {
            id: bug.id.clone(),
            provider: self.known.provider.clone(),
            version: version.clone(),
            from: self.from.cloned(),
            verdict: history.verdict(version),
            first_seen: history.start(version).cloned(),
            fixed_in: history.fix_for(Some(version)).cloned(),
            fix_certainty: bug.fix_certainty,
            title: bug.title.clone(),
            url: bug.url.clone(),
            resource_types: bug.resource_types.clone(),
            attributes: bug.attributes.clone(),
            setting: exposure.setting,
            workarounds: bug.workarounds.clone(),
            unreviewed: bug.unreviewed,
            root: self.root.map(|root| root.path.clone()),
            locations: self.locations(exposure),
            distance: history.distance(version),
        }
    }

    /// A module that is called twice stands once. A bug of the provider itself stands where that is locked.
    fn locations(self, exposure: &Exposure<'_>) -> Vec<Location> {
        let provider = &self.known.provider;
        if exposure.uses.is_empty() {
            let versions = self.configured_root().into_iter().flat_map(|root| &root.versions);
            let locked = versions.filter(|in_use| in_use.provider.agrees_with(provider));
            return locked.map(|in_use| Location::new(&in_use.place, provider.to_string())).collect();
        }
        let mut seen = BTreeSet::new();
        let resources = exposure.uses.iter().map(|used| &*used.resource);
        resources
            .filter(|it| seen.insert((&it.place.file, it.place.line, &it.name)))
            .map(|it| Location::new(&it.place, format!("{}.{}", it.mode.qualify(&it.resource_type), it.name)))
            .collect()
    }

    /// `None` unless one version follows another.
    pub fn effect(self, reached: &[Exposure<'_>], findings: &[AuditFinding]) -> Option<UpgradeEffect> {
        let (from, to) = (self.from?, self.to);
        let is_fixed = |it: &&Exposure<'_>| {
            it.bug.history().verdict(from).is_exposed() && !it.bug.history().verdict(to).is_exposed()
        };
        let mut fixes: Vec<_> =
            reached.iter().filter(is_fixed).map(|fixed| self.finding_at(fixed, from)).collect();
        AuditFinding::sort(&mut fixes);
        let relevant = self.fixes_in_use();
        Some(UpgradeEffect {
            root: self.root.map(|root| root.path.clone()),
            provider: self.known.provider.clone(),
            from: from.clone(),
            to: to.clone(),
            is_major: to.major() != from.major() && !self.known.bugs.is_empty(),
            fixes,
            introduces: findings.iter().map(|finding| finding.id.clone()).collect(),
            release_fixes: relevant.iter().copied().filter(|fix| fix.is_between(from, to)).collect(),
            later_fixes: relevant.iter().copied().filter(|fix| fix.may_mend(from, to)).collect(),
        })
    }

    fn fixes_in_use(self) -> Vec<&'a ReleaseFix> {
        let Some(root) = self.configured_root() else { return self.known.fixes.iter().collect() };
        let types: BTreeSet<&str> =
            root.types_of(&self.known.provider).map(|(name, _)| name.as_str()).collect();
        let is_used = |name: &String| match name.contains('*') {
            true => types.iter().any(|used| glob::matches(name, used)),
            false => types.contains(name.as_str()),
        };
        self.known.fixes.iter().filter(|fix| fix.resource_types.iter().any(is_used)).collect()
    }
}

impl<'a> Exposure<'a> {
    pub fn anywhere(bug: &'a KnownBug) -> Self {
        Self { bug, setting: Setting::Unknown, uses: Vec::new() }
    }
}

fn setting(bug: &KnownBug, used: &Use) -> Setting {
    let at = |path: &String| used.resource.settings.at(&path.split('.').collect::<Vec<_>>());
    bug.attributes.iter().map(at).min().unwrap_or(Setting::Unknown)
}

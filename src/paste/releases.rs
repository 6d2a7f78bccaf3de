//! The provider versions that a paste shows, for each of its units.

use std::collections::BTreeMap;

use super::unit::NO_UNIT;
use crate::terraform::{LockFile, Provider, Version};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Release {
    pub provider: Provider,
    pub version: Version,
}

#[derive(Debug, Default)]
pub struct Releases {
    units: BTreeMap<String, Shown>,
    count: usize,
    /// What the failed units' own lock files say, where the log is read beside them.
    locked: BTreeMap<String, Vec<Release>>,
}

#[derive(Debug, Default)]
struct Shown {
    /// The most credible first.
    releases: Vec<Release>,
    has_failed: bool,
    /// Installed since the last error, and so only to blame for a further one.
    untried: Vec<Release>,
}

/// Bound the memory that an endless log can take.
const MOST_RELEASES: usize = 50_000;
const MOST_IN_UNIT: usize = 200;

impl Releases {
    /// The last version before a unit's last error is the one that failed, unless a crash names another.
    pub(super) fn note(&mut self, unit: &str, release: Release, has_crashed: bool) {
        if self.count >= MOST_RELEASES {
            return;
        }
        let shown = self.units.entry(unit.into()).or_default();
        let is_most_credible = has_crashed || !shown.has_failed;
        if !is_most_credible && shown.untried.len() < MOST_IN_UNIT && !shown.untried.contains(&release) {
            shown.untried.push(release.clone());
        }
        match shown.releases.iter().position(|known| *known == release) {
            Some(at) if is_most_credible => shown.releases[..=at].rotate_right(1),
            None if shown.releases.len() < MOST_IN_UNIT => {
                shown.releases.insert(if is_most_credible { 0 } else { shown.releases.len() }, release);
                self.count += 1;
            }
            _ => {}
        }
    }

    pub(super) fn note_failure(&mut self, unit: &str) {
        let Some(shown) = self.units.get_mut(unit) else { return };
        shown.has_failed = true;
        for release in shown.untried.drain(..) {
            if let Some(at) = shown.releases.iter().position(|known| *known == release) {
                shown.releases[..=at].rotate_right(1);
            }
        }
    }

    pub fn lock(&mut self, unit: &str, lock_file: LockFile) {
        let releases =
            lock_file.providers.into_iter().map(|it| Release { provider: it.provider, version: it.version });
        self.locked.insert(unit.into(), releases.collect());
    }

    pub fn has_locked_units(&self) -> bool {
        !self.locked.is_empty()
    }

    pub fn is_locked(&self, unit: &str, release: &Release) -> bool {
        self.locked.get(unit).is_some_and(|locked| locked.contains(release))
    }

    /// Those that hold for an error of `unit`, the most credible first. One unit never speaks for
    /// another, but for an error that has lost its unit they all do, where they agree.
    pub fn of(&self, unit: &str) -> Vec<&Release> {
        let in_unit = |unit: &str| self.units.get(unit).into_iter().flat_map(|shown| &shown.releases);
        if unit != NO_UNIT {
            let locked = self.locked.get(unit).into_iter().flatten();
            return locked.chain(in_unit(unit)).chain(in_unit(NO_UNIT)).collect();
        }
        let mut agreed: BTreeMap<&Provider, Option<&Release>> = BTreeMap::new();
        for (_, shown) in self.units.iter().filter(|(name, _)| *name != NO_UNIT) {
            for release in &shown.releases {
                agreed.entry(&release.provider).or_insert(Some(release)).take_if(|other| *other != release);
            }
        }
        in_unit(NO_UNIT).chain(agreed.into_values().flatten()).collect()
    }
}

impl Release {
    fn new(provider: &str, version: Option<Version>) -> Option<Self> {
        Some(Self { provider: provider.parse().ok()?, version: version? })
    }

    /// `SOURCE v1.2.3`, from `version` or `init`.
    pub(super) fn listed(before: &str, version: &str) -> Option<Self> {
        let word = before.rsplit(' ').next()?;
        let is_init_line =
            ["Install", "Using", "provider"].iter().any(|cue| before.contains(cue) || version.contains(cue));
        let provider = match word.strip_prefix("provider.") {
            Some(name) => name.parse().ok(),
            None if word.matches('/').count() == 1 && is_init_line => word.parse().ok(),
            None => Provider::from_source(word),
        };
        Some(Self { provider: provider?, version: Version::leading(version)? })
    }

    /// `NAME_v1.2.3`, after `terraform-provider-`.
    pub(super) fn of_plugin(file: &str) -> Option<Self> {
        let (name, version) = file.split_once('_').filter(|(name, _)| !name.contains('/'))?;
        Self::new(name, Version::leading(version))
    }

    /// `HOST/NAMESPACE/TYPE/VERSION/`, after `.terraform/providers/`.
    pub(super) fn of_folder(path: &str) -> Option<Self> {
        let parts: Vec<&str> = path.splitn(5, '/').collect();
        let [_host, namespace, name, version, _] = parts[..] else { return None };
        Self::new(&format!("{namespace}/{name}"), version.parse().ok())
    }

    /// `provider "SOURCE` and the line after it, from a pasted lock file.
    pub(super) fn locked(before: &str, next_line: &str) -> Option<Self> {
        let provider = Provider::from_source(before.trim_start().strip_prefix("provider \"")?)?;
        let version = next_line.trim_start().strip_prefix("version")?.split('"').nth(1)?;
        Some(Self { provider, version: version.parse().ok()? })
    }

    /// `(hashicorp/aws) 2.70.0`, from Terraform 0.12.
    pub(super) fn downloaded(rest: &str) -> Option<Self> {
        let (source, version) = rest.split_once('(')?.1.split_once(") ")?;
        Self::new(source, Version::leading(version))
    }
}

//! Goes through a project's roots and providers, and keeps account of what could not be checked.

use std::collections::{BTreeMap, BTreeSet};

use super::comparison::{Comparison, Exposure};
use super::knowledge::{KnownBug, KnownBugs, ProviderBugs};
use super::project::{Before, InUse, Root};
use super::report::{AuditFinding, AuditReport, Checked, Doubt, Unconfirmed};
use super::{IgnoreList, Project, Recommendation};
use crate::terraform::configuration::Setting;
use crate::terraform::{Provider, Version};

pub struct Auditor<'a> {
    ignore: &'a IgnoreList,
    report: AuditReport,
    checked: BTreeMap<&'a Provider, Checked>,
    /// Roots mostly share their versions, and a provider's whole list of bugs is long.
    unconfirmed: BTreeMap<(&'a Provider, Option<&'a Version>, &'a Version, Doubt), Unconfirmed>,
}

impl<'a> Auditor<'a> {
    pub fn new(ignore: &'a IgnoreList) -> Self {
        let report =
            AuditReport { is_complete: true, problems: ignore.expired().collect(), ..AuditReport::default() };
        Self { ignore, report, checked: BTreeMap::new(), unconfirmed: BTreeMap::new() }
    }

    /// The providers of `project`, each with the oldest version that a change starts from.
    pub fn needs(project: &Project) -> BTreeMap<&Provider, Option<&Version>> {
        let mut needs: BTreeMap<_, Option<&Version>> = BTreeMap::new();
        for root in project.roots.iter().filter(|root| !matches!(root.before, Before::Unchanged)) {
            for InUse { provider, version, .. } in &root.versions {
                let oldest = needs.entry(provider).or_default();
                *oldest = root
                    .version_before(provider)
                    .filter(|from| *from != version)
                    .into_iter()
                    .chain(*oldest)
                    .min();
            }
        }
        needs
    }

    /// Where a root is compared with its past, only the bugs that the change brings in are findings.
    /// `known` must hold the providers that [`Self::needs`] names.
    pub fn audit(mut self, project: &'a Project, known: &'a KnownBugs) -> AuditReport {
        self.report.is_change = project.roots.iter().any(|root| !matches!(root.before, Before::NotAsked));
        for root in &project.roots {
            if matches!(root.before, Before::Unchanged) {
                self.report.unchanged_roots += 1;
            } else if self.enter(root) {
                root.unversioned.iter().chain(&root.conflict).for_each(|cause| self.note_gap(root, cause));
                root.versions
                    .iter()
                    .for_each(|in_use| self.audit_provider(root, in_use, &known[&in_use.provider]));
            }
        }
        if !self.report.is_change {
            self.report.not_audited.extend(project.unused.iter().cloned());
        }
        self.finish()
    }

    fn audit_provider(&mut self, root: &'a Root, in_use: &'a InUse, known: &'a ProviderBugs) {
        let from = root.version_before(&in_use.provider);
        let comparison = Comparison { known, root: Some(root), from, to: &in_use.version };
        match &root.before {
            Before::Versions { versions, .. } if root.versions.iter().all(|it| it.is_among(versions)) => {
                self.list_present(comparison)
            }
            Before::Versions { versions, .. } if in_use.is_among(versions) => {}
            Before::Versions { is_whole: false, .. } if from.is_none() => {
                self.note_gap(
                    root,
                    &format!("the version of {} before the change is not known", in_use.provider),
                );
                self.list_present(comparison);
            }
            _ => self.list_findings(comparison),
        }
    }

    /// What going from one version to another fixes and brings in, for the project's resources or for all.
    pub fn compare(
        mut self,
        project: Option<&'a Project>,
        known: &'a ProviderBugs,
        [from, to]: [&'a Version; 2],
    ) -> AuditReport {
        self.report.is_change = true;
        let roots: Vec<Option<&Root>> = match project {
            Some(project) => {
                project.roots.iter().filter(|root| root.may_use(&known.provider)).map(Some).collect()
            }
            None => vec![None],
        };
        if roots.is_empty() {
            self.report.not_audited.push(format!("no root uses {}", known.provider));
        }
        for root in roots {
            let comparison = Comparison { known, root, from: Some(from), to };
            match root.is_none_or(|root| self.enter(root)) {
                true if from == to => self.list_present(comparison),
                true => self.list_findings(comparison),
                false => {}
            }
        }
        self.finish()
    }

    /// Returns whether the root is to be checked.
    fn enter(&mut self, root: &Root) -> bool {
        if let Some(reason) = self.ignore.of_root(&root.name) {
            self.report.ignored.push(reason);
            return false;
        }
        root.unread.iter().for_each(|cause| self.note_gap(root, cause));
        self.report.problems.extend(root.problems.iter().cloned());
        self.report.is_complete &= root.problems.is_empty();
        true
    }

    fn note_gap(&mut self, root: &Root, cause: &str) {
        self.report.not_audited.push(format!("{}: {cause}", root.path));
        self.report.is_complete = false;
    }

    /// Notes what is being checked, and returns whether it is to be.
    fn begin(&mut self, Comparison { known, root, from, to }: Comparison<'a>) -> bool {
        if let Some(reason) = self.ignore.of_provider(&known.provider) {
            self.report.ignored.push(reason);
            return false;
        }
        if let Some(root) = root.filter(|root| self.report.roots.last() != Some(&root.path)) {
            self.report.roots.push(root.path.clone());
            self.report.partly_read_roots += usize::from(root.is_partly_unread());
        }
        if known.bugs.is_empty() {
            self.report.not_covered.push(known.provider.clone());
            return true;
        }
        let checked = self.checked.entry(&known.provider).or_insert_with(|| Checked::new(known));
        checked.versions.insert(to.clone());
        checked.from.extend(from.filter(|from| *from != to).cloned());
        if let Some(root) = root.filter(|root| root.uses.is_some()) {
            *checked.resources.get_or_insert(0) +=
                root.types_of(&known.provider).map(|(_, uses)| uses.len()).sum::<usize>();
        }
        true
    }

    fn list_findings(&mut self, comparison: Comparison<'a>) {
        self.report.changes_a_version = true;
        if self.begin(comparison) {
            let (reached, mut findings) = self.examine(comparison);
            self.report.upgrades.extend(comparison.effect(&reached, &findings));
            self.report.findings.append(&mut findings);
        }
    }

    /// What is wrong at a version that nothing changes.
    fn list_present(&mut self, comparison: Comparison<'a>) {
        if self.begin(comparison) {
            let (_, present) = self.examine(Comparison { from: None, ..comparison });
            self.report.present.extend(present);
        }
    }

    /// Returns the bugs that the configuration can meet, and findings for those that the version brings.
    fn examine(&mut self, comparison: Comparison<'a>) -> (Vec<Exposure<'a>>, Vec<AuditFinding>) {
        let (mut reached, mut met, mut findings) = (Vec::new(), Vec::new(), Vec::new());
        for exposure in comparison.exposures() {
            let is_met = comparison.walks_into(exposure.bug);
            if let Some(reason) = self.ignore.of_bug(&exposure.bug.id) {
                self.report.ignored.extend(is_met.then_some(reason));
            } else if exposure.setting == Setting::NotReached {
                self.report.not_reached.extend(is_met.then(|| comparison.finding(&exposure)));
            } else {
                met.extend(is_met.then_some(exposure.bug));
                findings.extend(is_met.then(|| comparison.finding(&exposure)));
                reached.push(exposure);
            }
        }
        let bugs: Vec<&KnownBug> = reached.iter().map(|exposure| exposure.bug).collect();
        let root = comparison.root.map(|root| root.path.as_str());
        let recommendation = Recommendation::of(root, &comparison.known.provider, comparison.to, &bugs, &met);
        self.report.recommendations.extend(recommendation);
        match comparison.configured_root() {
            Some(root) if root.is_partly_unread() => {
                self.list_unconfirmed(comparison, root, Doubt::UnreadModules, |_| true)
            }
            Some(root) => {
                self.list_unconfirmed(
                    comparison,
                    root,
                    Doubt::ProviderSettings,
                    KnownBug::hangs_on_provider_settings,
                );
                if comparison.from.is_some() {
                    let is_untyped = |bug: &KnownBug| bug.resource_types.is_empty() && !bug.in_provider_block;
                    self.list_unconfirmed(comparison, root, Doubt::UnknownResourceType, is_untyped);
                }
            }
            None => {}
        }
        (reached, findings)
    }

    fn list_unconfirmed(
        &mut self,
        comparison: Comparison<'a>,
        root: &Root,
        doubt: Doubt,
        is_in_doubt: fn(&KnownBug) -> bool,
    ) {
        let Comparison { known, from, to, .. } = comparison;
        let whole_provider = Comparison { root: None, ..comparison };
        let is_listed = |bug: &&KnownBug| {
            is_in_doubt(bug) && comparison.walks_into(bug) && self.ignore.of_bug(&bug.id).is_none()
        };
        let list = || {
            let bugs = known
                .bugs
                .iter()
                .filter(is_listed)
                .map(|bug| whole_provider.finding(&Exposure::anywhere(bug)));
            Unconfirmed {
                provider: known.provider.clone(),
                version: to.clone(),
                doubt,
                roots: Vec::new(),
                bugs: bugs.collect(),
            }
        };
        self.unconfirmed
            .entry((&known.provider, from, to, doubt))
            .or_insert_with(list)
            .roots
            .push(root.path.clone());
    }

    fn finish(self) -> AuditReport {
        let mut report = self.report;
        let confirmed: BTreeSet<_> =
            report.findings.iter().chain(&report.present).map(|it| (&it.id, &it.version)).collect();
        let mut unconfirmed: Vec<Unconfirmed> = self.unconfirmed.into_values().collect();
        for list in &mut unconfirmed {
            list.bugs.retain(|bug| !confirmed.contains(&(&bug.id, &bug.version)));
            AuditFinding::sort(&mut list.bugs);
        }
        unconfirmed.retain(|list| !list.bugs.is_empty());
        (report.unconfirmed, report.checked) = (unconfirmed, self.checked.into_values().collect());
        report.finished()
    }
}

//! Known bugs of a project's providers, before any apply: at the locked versions, or across an upgrade.

mod ignore;
mod knowledge;
mod plan;
mod project;
mod report;

use std::path::Path;

pub use ignore::IgnoreList;
pub use knowledge::{KnownBug, KnownBugs, ProviderBugs};
pub use plan::Plan;
pub use project::{LOCK_FILE, Project, Root};
pub use report::{AuditFinding, AuditReport, Location};

use self::report::{Recommendation, UpgradeEffect};
use crate::record::{Directory, Verdict};
use crate::terraform::{LockFile, LockedProvider, Provider, Version};

#[derive(Debug, thiserror::Error)]
pub enum AuditError {
    #[error("{path}: {message}")]
    File { path: String, message: String },
    #[error("there is no .terraform.lock.hcl in or under {0}; `terraform init` or `tofu init` writes one")]
    NoLockFile(String),
    #[error("--base compares one lock file, but {0} roots were found; give the folder of one")]
    SeveralRoots(usize),
}

impl AuditError {
    fn file(path: &Path, message: impl ToString) -> Self {
        Self::File { path: path.display().to_string(), message: message.to_string() }
    }
}

fn read_file(path: &Path) -> Result<String, AuditError> {
    crate::text::read_file(path).map_err(|error| AuditError::file(path, error))
}

pub fn read_lock_file(path: &Path) -> Result<LockFile, AuditError> {
    LockFile::parse(&read_file(path)?).map_err(|error| AuditError::file(path, error))
}

pub struct Auditor<'a> {
    pub known: &'a KnownBugs,
    pub directory: &'a Directory,
    pub ignore: &'a IgnoreList,
}

impl Auditor<'_> {
    /// With a `base`, only the bugs that the change of lock file brings in are findings.
    pub fn audit(&self, project: &Project, base: Option<&LockFile>) -> Result<AuditReport, AuditError> {
        if base.is_some() && project.roots.len() > 1 {
            return Err(AuditError::SeveralRoots(project.roots.len()));
        }
        let mut report = self.start(project);
        for root in &project.roots {
            for locked in &root.lock.providers {
                let provider = self.directory.canonical(&locked.provider);
                let is_same =
                    |before: &&LockedProvider| self.directory.canonical(&before.provider) == provider;
                let from =
                    base.and_then(|base| base.providers.iter().find(is_same)).map(|before| &before.version);
                self.check(&mut report, Some(root), &provider, from, &locked.version);
            }
        }
        Ok(report.finished())
    }

    /// What going from one version to another fixes and brings in, for the project's resources or for all.
    pub fn compare(
        &self,
        project: Option<&Project>,
        provider: &Provider,
        from: &Version,
        to: &Version,
    ) -> AuditReport {
        let Some(project) = project else {
            let mut report = AuditReport::default();
            self.check(&mut report, None, provider, Some(from), to);
            return report.finished();
        };
        let mut report = self.start(project);
        project.roots.iter().for_each(|root| self.check(&mut report, Some(root), provider, Some(from), to));
        report.finished()
    }

    fn start(&self, project: &Project) -> AuditReport {
        AuditReport {
            roots: project.roots.iter().map(|root| root.path.clone()).collect(),
            not_audited: project.not_audited.clone(),
            problems: project.problems.iter().cloned().chain(self.ignore.expired()).collect(),
            ..AuditReport::default()
        }
    }

    fn check(
        &self,
        report: &mut AuditReport,
        root: Option<&Root>,
        provider: &Provider,
        from: Option<&Version>,
        to: &Version,
    ) {
        let known = self.known.bugs_of(provider);
        if known.is_empty() {
            return report.not_covered.push(provider.clone());
        }
        let in_use = |bug: &'_ KnownBug| match root {
            Some(root) => root.locations(provider, bug, self.directory),
            None => Some(Vec::new()),
        };
        let relevant: Vec<_> = known.iter().filter_map(|bug| Some((bug, in_use(bug)?))).collect();
        let root = root.map(|root| root.path.clone());
        let (mut findings, mut fixes) = (Vec::new(), Vec::new());
        for (bug, locations) in &relevant {
            let (before, after) = (from.map(|from| bug.history().verdict(from)), bug.history().verdict(to));
            let finding =
                |version| AuditFinding::new(bug, provider, version, root.clone(), locations.clone());
            match (from, before) {
                (Some(from), Some(before)) if before.is_exposed() && !after.is_exposed() => {
                    fixes.push(finding(from))
                }
                // Verdicts are ordered from the worst, so this is a bug that was at least as likely before.
                (_, Some(before)) if before <= after => {}
                _ if !after.is_exposed() => {}
                _ => match self.ignore.reason(&bug.id) {
                    Some(reason) => report.ignored.push(format!("{}: {reason}", bug.id)),
                    None => findings.push(finding(to)),
                },
            }
        }
        let bugs: Vec<&KnownBug> = relevant.iter().map(|(bug, _)| *bug).collect();
        if let Some((version, clears)) = smallest_upgrade(&findings, &bugs, to) {
            let is_new = |bug: &&&KnownBug| {
                bug.history().verdict(&version) == Verdict::Affected
                    && bug.history().verdict(to) != Verdict::Affected
            };
            let walks_into = bugs.iter().filter(is_new).map(|bug| bug.id.clone()).collect();
            report.recommendations.push(Recommendation {
                root: root.clone(),
                provider: provider.clone(),
                from: to.clone(),
                to: version,
                clears,
                walks_into,
            });
        }
        if let Some(from) = from.filter(|from| *from != to) {
            let introduces = findings.iter().map(|finding| finding.id.clone()).collect();
            report.upgrades.push(UpgradeEffect {
                root,
                provider: provider.clone(),
                from: from.clone(),
                to: to.clone(),
                fixes,
                introduces,
            });
        }
        report.findings.append(&mut findings);
    }
}

/// The lowest version that has none of the fixable findings, and how many those are.
fn smallest_upgrade(
    findings: &[AuditFinding],
    bugs: &[&KnownBug],
    current: &Version,
) -> Option<(Version, usize)> {
    let is_fixable = |bug: &&&KnownBug| {
        findings.iter().any(|it| it.id == bug.id && it.verdict == Verdict::Affected && it.fixed_in.is_some())
    };
    let fixable: Vec<_> = bugs.iter().filter(is_fixable).collect();
    let candidates = fixable
        .iter()
        .flat_map(|bug| &bug.affected)
        .filter_map(|range| range.fixed())
        .filter(|fixed| *fixed > current);
    let clean = candidates
        .filter(|candidate| fixable.iter().all(|bug| !bug.history().verdict(candidate).is_exposed()));
    Some((clean.min()?.clone(), fixable.len()))
}

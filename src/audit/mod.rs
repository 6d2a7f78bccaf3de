//! Known bugs of a project's providers, before any apply: at the locked versions, or across an upgrade.
//!
//! [`project`] reads what a repository uses, and never runs any of it. [`auditor`] holds that against the records.

mod auditor;
mod comparison;
mod ignore;
mod knowledge;
mod paths;
mod plan;
mod project;
mod recommendation;
mod releases;
mod report;
mod terragrunt;
mod tree;

use std::path::{Path, PathBuf};

pub use auditor::Auditor;
pub use ignore::IgnoreList;
pub use knowledge::{KnownBugs, ProviderBugs};
pub use paths::in_repository;
pub use plan::Plan;
pub use project::{LOCK_FILE, Project};
pub use recommendation::{Recommendation, Target};
pub use releases::ReleaseFixes;
pub use report::{AuditFinding, AuditReport, Checked, Doubt, Location, Unconfirmed, UpgradeEffect};

use crate::git::GitError;
use crate::terraform::LockFile;

#[derive(Debug, thiserror::Error)]
pub enum AuditError {
    #[error("{path}: {message}")]
    File { path: String, message: String },
    #[error(
        "there is no .terraform.lock.hcl in or under {0}, and no provider is pinned to one version; `terraform init` or `tofu init` writes a lock file"
    )]
    NoLockFile(String),
    #[error(
        "--base compares one lock file, but {0} roots were found; give the folder of one, or use --base-ref"
    )]
    SeveralRoots(usize),
    #[error("this clone has no revision {0:?}; in CI, fetch the base branch first")]
    NoRevision(String),
    #[error(transparent)]
    Git(#[from] GitError),
}

impl AuditError {
    fn file(path: impl AsRef<Path>, message: impl ToString) -> Self {
        Self::File { path: path.as_ref().display().to_string(), message: message.to_string() }
    }
}

fn read_file(path: &Path) -> Result<String, AuditError> {
    crate::text::read_file(path).map_err(|error| AuditError::file(path, error))
}

pub fn read_lock_file(path: &Path) -> Result<LockFile, AuditError> {
    LockFile::parse(&read_file(path)?).map_err(|error| AuditError::file(path, error))
}

/// The lock file of a run in `folder`. Terragrunt may have left it in its cache alone.
pub fn find_lock_file(folder: &Path) -> Option<PathBuf> {
    let lock_file_in = |folder: &Path| Some(folder.join(LOCK_FILE)).filter(|file| file.exists());
    lock_file_in(folder)
        .or_else(|| lock_file_in(&terragrunt::cache::working_folder(folder, &Default::default())?))
}

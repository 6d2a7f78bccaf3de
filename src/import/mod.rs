//! Fills the knowledge base from files, git history and GitHub. Every importer can be run twice.

pub mod changelog;
pub mod git;
pub mod github;
pub mod records;
pub mod sync;

use std::fmt;
use std::ops::AddAssign;
use std::path::Path;
use std::sync::Arc;

use crate::record::{Directory, Fix, FixList, Reach};
use crate::store::{Lease, Outcome, Store, StoreError, Write};
use crate::terraform::Provider;

#[derive(Debug, thiserror::Error)]
pub enum ImportError {
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error("{path}: {cause}")]
    File { path: String, cause: std::io::Error },
    #[error("line {line}: {message}; nothing was imported")]
    Line { line: usize, message: String },
    #[error("no release heading such as `## 1.2.3` was found, so this is not a changelog")]
    NotAChangelog,
    #[error(transparent)]
    Git(#[from] crate::git::GitError),
    #[error(transparent)]
    GitHub(#[from] crate::upstream::ApiError),
    #[error("{0}")]
    Paused(String),
    #[error("{0}")]
    Format(String),
    #[error("the provider {0} needs its namespace; write NAMESPACE/TYPE, such as hashicorp/aws")]
    NoNamespace(Provider),
}

impl ImportError {
    pub fn in_file(self, file: &Path) -> Self {
        Self::Format(format!("{}: {self}", file.display()))
    }
}

/// One run of an importer against a store.
#[derive(Clone, Copy)]
pub struct Run<'a> {
    pub store: &'a Store,
    pub directory: &'a Arc<Directory>,
    /// Does everything but commit.
    pub dry_run: bool,
    /// Held during a sync, and checked in every transaction.
    pub lease: Option<&'a Lease>,
    pub progress: &'a (dyn Fn(&str) + Sync),
}

#[derive(Debug, Default, Clone, Copy, PartialEq, Eq)]
pub struct Tally {
    pub added: usize,
    pub changed: usize,
    pub unchanged: usize,
    pub skipped: usize,
}

/// What a run did. A part that the importer does not deal in is `None`.
#[derive(Debug, Default)]
pub struct Summary {
    pub bugs: Option<Tally>,
    pub fixes: Option<Tally>,
}

impl Run<'_> {
    async fn commit(&self, mut write: Write) -> Result<(), StoreError> {
        if let Some(lease) = self.lease {
            write.hold(lease).await?;
        }
        if self.dry_run { Ok(()) } else { write.commit().await }
    }
}

/// The fixes that a changelog or a git history holds.
#[derive(Debug, Default)]
pub struct Harvest {
    pub fixes: Vec<(Provenance, Fix)>,
    pub repository: Option<String>,
    pub reach: Option<Reach>,
    pub skipped: usize,
}

/// Where in its source a fix stands.
#[derive(Debug)]
pub enum Provenance {
    Line(usize),
    Commit(String),
}

/// Is shown the fixes of a changelog or a git history before they are stored.
pub type Preview<'a> = &'a mut (dyn FnMut(&[(Provenance, Fix)]) + Send);

impl Harvest {
    pub async fn store(self, run: Run<'_>, provider: &Provider) -> Result<Summary, StoreError> {
        let mut write = run.store.write().await?;
        let tally = self.add_to(&mut write, provider).await?;
        run.commit(write).await?;
        Ok(Summary { bugs: None, fixes: Some(tally) })
    }

    async fn add_to(self, write: &mut Write, provider: &Provider) -> Result<Tally, StoreError> {
        let fixes = self.fixes.into_iter().map(|(_, fix)| fix).collect();
        let list = FixList { repository: self.repository, reach: self.reach, fixes };
        let found = list.fixes.len();
        let added = write.import_fixes(provider, list).await?;
        Ok(Tally { added, changed: 0, unchanged: found - added, skipped: self.skipped })
    }
}

impl AddAssign for Tally {
    fn add_assign(&mut self, other: Self) {
        self.added += other.added;
        self.changed += other.changed;
        self.unchanged += other.unchanged;
        self.skipped += other.skipped;
    }
}

impl Tally {
    fn count(&mut self, outcome: Outcome) {
        match outcome {
            Outcome::Added => self.added += 1,
            Outcome::Changed => self.changed += 1,
            Outcome::Overridden => self.skipped += 1,
            Outcome::Unchanged => self.unchanged += 1,
        }
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let part = |(what, tally): (&str, Option<Tally>)| {
            let Tally { added, changed, unchanged, skipped } = tally?;
            Some(format!(
                "{what}: {added} added, {changed} changed, {unchanged} unchanged, {skipped} skipped"
            ))
        };
        f.write_str(
            &[("bugs", self.bugs), ("fixes", self.fixes)]
                .into_iter()
                .filter_map(part)
                .collect::<Vec<_>>()
                .join("; "),
        )
    }
}

pub fn read_text(path: &Path) -> Result<String, ImportError> {
    crate::text::read_file(path)
        .map_err(|cause| ImportError::File { path: path.display().to_string(), cause })
}

//! A team's changes to its knowledge base. Forms and the API both come here.

mod draft;
mod merge;
#[cfg(test)]
mod model;
mod revert;

pub use draft::{Choice, Draft};
pub use merge::MergePreview;
use serde::Deserialize;
use utoipa::ToSchema;

use crate::record::{Bug, BugId, FieldChange, InvalidBug, Note, Secret, Workaround, join};
use crate::store::{Store, StoreError, StoredBug, Write};

#[derive(Debug, thiserror::Error)]
pub enum CurationError {
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error(transparent)]
    Invalid(#[from] InvalidBug),
    #[error("there is no bug {0}")]
    Missing(BugId),
    #[error("the bug {0} exists; to replace it, send its ETag in If-Match")]
    Exists(BugId),
    #[error("someone else changed this bug after you read it")]
    Conflict,
    #[error("someone else changed the same text while you were editing, so nothing was saved")]
    Clash(Box<Clash>),
    /// What has happened since stands in its way.
    #[error("{0}")]
    Overtaken(String),
    #[error("{0}")]
    Refused(String),
}

/// Two editors replaced the same thing.
#[derive(Debug)]
pub struct Clash {
    /// Both editors' changes, with the later editor's where they clash.
    pub proposal: Bug,
    /// From what is stored to what the later editor wrote.
    pub differences: Vec<FieldChange>,
    pub revision: i64,
}

impl From<sqlx::Error> for CurationError {
    fn from(error: sqlx::Error) -> Self {
        Self::Store(error.into())
    }
}

impl From<serde_json::Error> for CurationError {
    fn from(error: serde_json::Error) -> Self {
        Self::Store(error.into())
    }
}

type Result<T> = std::result::Result<T, CurationError>;

/// Which state of a bug the editor started from.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Basis {
    /// None was named.
    Unstated,
    /// `If-Match: *`.
    Any,
    Revision(i64),
}

/// A change that needs no whole record.
#[derive(Debug, Clone, Deserialize, ToSchema)]
#[serde(tag = "action", rename_all = "kebab-case")]
pub enum Action {
    AddWorkaround {
        text: String,
        url: Option<String>,
    },
    AddNote {
        text: String,
    },
    /// Marks an imported bug as reviewed.
    Approve,
    Withdraw,
    Reinstate,
    /// Moves what this bug knows into another; its id then redirects there.
    Merge {
        into: BugId,
    },
    /// Takes back one change, and keeps later ones. It is refused if one of those replaced the same thing.
    Revert {
        revision: i64,
    },
}

pub struct Editor<'a> {
    pub store: &'a Store,
    pub name: &'a str,
}

impl Basis {
    fn check(self, current: Option<&StoredBug>) -> Result<()> {
        match (self, current) {
            (Self::Unstated, _) | (Self::Any, Some(_)) => Ok(()),
            (Self::Revision(revision), Some(current)) if revision == current.revision => Ok(()),
            _ => Err(CurationError::Conflict),
        }
    }
}

impl Editor<'_> {
    /// Makes or replaces a bug, and returns it as stored.
    pub async fn save(&self, bug: Bug, basis: Basis) -> Result<StoredBug> {
        let bug = bug.admitted()?;
        let mut write = self.store.write().await?;
        let current = write.bug(&bug.id).await?;
        if current.is_some() && basis == Basis::Unstated {
            return Err(CurationError::Exists(bug.id));
        }
        basis.check(current.as_ref())?;
        let action = if current.is_some() { "edit" } else { "create" };
        // `merged_into` means here what a merge and its revert mean, so that no error is left without its bug.
        match current.map(|current| current.bug) {
            None => check_new(&mut write, &bug).await?,
            Some(current) if current.merged_into.is_none() => {}
            Some(current) if current == bug => return existing(&mut write, &bug.id).await,
            Some(current) if bug.merged_into.is_some() => refuse_if_merged(&current)?,
            Some(current) => self.unmerge(&mut write, current, action).await?,
        }
        let unmerged = Bug { merged_into: None, ..bug.clone() };
        write.edit(&unmerged, self.name, action).await?;
        if let Some(into) = &bug.merged_into {
            self.merge(&mut write, unmerged, into).await?;
        }
        finish(write, &bug.id).await
    }

    /// Saves what was changed from `base` to `wanted`, and keeps what others have changed meanwhile.
    pub async fn revise(&self, base: &Bug, wanted: &Bug) -> Result<StoredBug> {
        let mut write = self.store.write().await?;
        let current = existing(&mut write, &base.id).await?;
        refuse_if_merged(&current.bug)?;
        let reconciled = current.bug.reconciled(base, wanted)?;
        if !reconciled.clashes.is_empty() {
            let mut differences = current.bug.changes_to(wanted);
            differences.retain(|difference| reconciled.clashes.contains(&difference.field));
            let clash = Clash { proposal: reconciled.overriding, differences, revision: current.revision };
            return Err(CurationError::Clash(Box::new(clash)));
        }
        self.replace(write, current, reconciled.bug, "edit").await
    }

    /// Sending one twice has the effect of sending it once.
    pub async fn apply(&self, id: &BugId, action: Action, basis: Basis) -> Result<StoredBug> {
        let mut write = self.store.write().await?;
        let mut current = existing(&mut write, id).await?;
        basis.check(Some(&current))?;
        if matches!(action, Action::AddWorkaround { .. } | Action::AddNote { .. }) {
            current = merge::survivor(&mut write, current).await?;
        }
        let (mut bug, name) = (current.bug.clone(), action.name());
        match action {
            Action::AddWorkaround { text, url } => {
                join(&mut bug.workarounds, &[Workaround { text, url: url.filter(|url| !url.is_empty()) }])
            }
            Action::AddNote { text } => {
                join(&mut bug.notes, &[Note { text, author: Some(self.name.into()) }])
            }
            Action::Approve | Action::Withdraw if bug.merged_into.is_some() => refuse_if_merged(&bug)?,
            Action::Approve => bug.unreviewed = false,
            Action::Withdraw => bug.withdrawn = true,
            Action::Reinstate if bug.merged_into.is_some() => {
                self.unmerge(&mut write, Bug { withdrawn: false, ..bug }, &name).await?;
                return finish(write, id).await;
            }
            Action::Reinstate => bug.withdrawn = false,
            Action::Merge { into } if bug.merged_into.as_ref() == Some(&into) => {}
            Action::Merge { into } => {
                self.merge(&mut write, bug, &into).await?;
                return finish(write, id).await;
            }
            Action::Revert { revision } => {
                self.revert(&mut write, bug, revision).await?;
                return finish(write, id).await;
            }
        }
        self.replace(write, current, bug, &name).await
    }

    /// Removes `secret` from every record and from all history, and returns the bugs that held it.
    pub async fn purge(&self, secret: &str) -> Result<Vec<BugId>> {
        let too_short = || {
            CurationError::Refused(format!("give the whole secret, at least {} characters", Secret::SHORTEST))
        };
        let secret = Secret::new(secret).ok_or_else(too_short)?;
        let mut write = self.store.write().await?;
        let holders = write.purge(&secret, self.name).await?;
        if !holders.is_empty() {
            write.commit().await?;
            self.store.forget_old_pages().await?;
        }
        Ok(holders)
    }

    /// What changes nothing leaves no trace.
    async fn replace(
        &self,
        mut write: Write,
        current: StoredBug,
        bug: Bug,
        action: &str,
    ) -> Result<StoredBug> {
        if bug == current.bug {
            return Ok(current);
        }
        let bug = admitted_after(&current.bug, bug)?;
        write.edit(&bug, self.name, action).await?;
        finish(write, &bug.id).await
    }
}

async fn finish(mut write: Write, id: &BugId) -> Result<StoredBug> {
    let stored = existing(&mut write, id).await?;
    write.commit().await?;
    Ok(stored)
}

/// A purge can take a bug's only pattern, which must not block its other changes.
fn admitted_after(current: &Bug, bug: Bug) -> Result<Bug> {
    match bug.clone().admitted() {
        Err(InvalidBug::NothingToMatch) if current.samples.is_empty() && current.patterns.is_empty() => {
            Ok(bug)
        }
        admitted => Ok(admitted?),
    }
}

async fn check_new(write: &mut Write, bug: &Bug) -> Result<()> {
    if bug.provider.as_str() == draft::NO_PROVIDER {
        return Err(CurationError::Refused("name the provider, as in hashicorp/aws".into()));
    }
    match write.namesake(&bug.id).await? {
        Some(other) => Err(CurationError::Refused(format!(
            "the id differs only in case from that of {other}; choose another"
        ))),
        None => Ok(()),
    }
}

fn refuse_if_merged(bug: &Bug) -> Result<()> {
    let Some(into) = &bug.merged_into else { return Ok(()) };
    Err(CurationError::Overtaken(format!(
        "{} has been merged into {into}; change that bug, or revert the merge first",
        bug.id
    )))
}

impl Action {
    fn name(&self) -> String {
        match self {
            Self::AddWorkaround { .. } => "add workaround".into(),
            Self::AddNote { .. } => "add note".into(),
            Self::Approve => "approve".into(),
            Self::Withdraw => "withdraw".into(),
            Self::Reinstate => "reinstate".into(),
            Self::Merge { into } => format!("merge into {into}"),
            Self::Revert { revision } => format!("revert {revision}"),
        }
    }
}

async fn existing(write: &mut Write, id: &BugId) -> Result<StoredBug> {
    write.bug(id).await?.ok_or_else(|| CurationError::Missing(id.clone()))
}

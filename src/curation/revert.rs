//! Taking back one change without losing a later one.

use super::merge::{self, merged};
use super::{CurationError, Editor, Result, admitted_after, existing, refuse_if_merged};
use crate::record::{Bug, BugId};
use crate::store::{Change, History, Write};

const IMPORT: &str = "import";

/// A change that merged a bug, or took a merge back.
struct Move {
    revision: i64,
    before: Bug,
    after: Bug,
}

impl Editor<'_> {
    pub(super) async fn revert(&self, write: &mut Write, bug: Bug, revision: i64) -> Result<()> {
        let change = write.history(&bug.id).await?.change(revision)?;
        let change =
            change.ok_or_else(|| CurationError::Refused(format!("{} has no change {revision}", bug.id)))?;
        // One revision of an import changes many bugs, each on its own. A merge changes its bugs together.
        let moved = if change.action == IMPORT { None } else { move_in(write, revision).await? };
        match moved {
            Some(moved) => self.revert_move(write, moved).await,
            None => self.revert_edit(write, bug, &change).await,
        }
    }

    async fn revert_edit(&self, write: &mut Write, bug: Bug, change: &Change) -> Result<()> {
        let made = || (Bug { withdrawn: true, ..bug.clone() }, Bug { withdrawn: false, ..bug.clone() });
        let (before, after) = change.records()?.unwrap_or_else(made);
        if before.merged_into == after.merged_into {
            refuse_if_merged(&bug)?;
        }
        let reconciled = bug.reconciled(&after, &before)?;
        if let Some(field) = reconciled.clashes.first() {
            return Err(overtaken(write.history(&bug.id).await?, change.revision, field)?);
        }
        if reconciled.bug == bug {
            return Err(nothing_to_revert(change.revision));
        }
        if let Some(into) = reconciled.bug.merged_into.as_ref().filter(|_| bug.merged_into.is_none()) {
            merge::target(write, into).await?;
        }
        let reverted = admitted_after(&bug, reconciled.bug)?;
        Ok(write.edit(&reverted, self.name, &format!("revert {}", change.revision)).await?)
    }

    async fn revert_move(&self, write: &mut Write, moved: Move) -> Result<()> {
        let current = existing(write, &moved.after.id).await?.bug;
        let is_latest =
            last_move(write, &current.id).await?.is_some_and(|last| last.revision == moved.revision);
        match &moved.before.merged_into {
            _ if !is_latest => Err(nothing_to_revert(moved.revision)),
            Some(into) => self.merge(write, current, into).await,
            None => self.unmerge(write, current, &format!("revert {}", moved.revision)).await,
        }
    }

    /// Restores `duplicate`, and takes what it brought out of each bug down the chain of merges.
    async fn unmerge(&self, write: &mut Write, duplicate: Bug, action: &str) -> Result<()> {
        let mut edits = vec![Bug { merged_into: None, ..duplicate.clone() }];
        // A merged bug, and what is left of it; nothing, for the one that is restored.
        let (mut source, mut remainder) = (duplicate, None::<Bug>);
        while let Some(into) =
            source.merged_into.clone().filter(|into| edits.iter().all(|seen| seen.id != *into))
        {
            let Some(merge) = last_move(write, &source.id).await? else { break };
            let change = write.history(&into).await?.change(merge.revision)?;
            let Some((before, after)) = change.map(|change| change.records()).transpose()?.flatten() else {
                break;
            };
            let brought = if source == merge.after { after } else { merged(&before, &source) };
            let to_stay = remainder.map_or_else(|| before.clone(), |remainder| merged(&before, &remainder));
            let to_stay = to_stay.keeping(&brought, &others_in(write, &into, &source.id).await?)?;
            source = existing(write, &into).await?.bug;
            // What an editor has since rewritten is the kept bug's own.
            let reverted = source.reconciled(&brought, &to_stay)?.bug;
            edits.push(reverted.clone());
            remainder = Some(reverted);
        }
        for bug in &edits {
            write.edit(bug, self.name, action).await?;
        }
        Ok(())
    }
}

impl Move {
    fn of(change: &Change) -> Result<Option<Self>> {
        let records = change.records()?.filter(|(before, after)| before.merged_into != after.merged_into);
        Ok(records.map(|(before, after)| Self { revision: change.revision, before, after }))
    }
}

async fn move_in(write: &mut Write, revision: i64) -> Result<Option<Move>> {
    for id in write.changed_in(revision).await? {
        let change = write.history(&id).await?.change(revision)?;
        if let Some(moved) = change.as_ref().map(Move::of).transpose()?.flatten() {
            return Ok(Some(moved));
        }
    }
    Ok(None)
}

async fn last_move(write: &mut Write, id: &BugId) -> Result<Option<Move>> {
    write
        .history(id)
        .await?
        .find_map(|change| change.map_err(Into::into).and_then(|it| Move::of(&it)).transpose())
        .transpose()
}

/// The bugs other than `leaving` that are merged into `id`. What they brought too has to stay.
async fn others_in(write: &mut Write, id: &BugId, leaving: &BugId) -> Result<Vec<Bug>> {
    let mut others = Vec::new();
    for change in write.history(id).await? {
        let source =
            change?.action.strip_prefix("merge from ").and_then(|source| source.parse::<BugId>().ok());
        let Some(source) = source.filter(|source| source != leaving) else { continue };
        others.extend(
            write.bug(&source).await?.map(|it| it.bug).filter(|it| it.merged_into.as_ref() == Some(id)),
        );
    }
    Ok(others)
}

/// Names the newest change after `revision` that touched `field`.
fn overtaken(history: History, revision: i64, field: &str) -> Result<CurationError> {
    let mut culprit = "a newer release of Terrata".to_owned();
    for change in history {
        let change = change?;
        let touches =
            |(before, after): (Bug, Bug)| before.changes_to(&after).iter().any(|it| it.field == field);
        if change.revision <= revision {
            break;
        } else if change.records()?.is_some_and(touches) {
            culprit = format!("change {} ({} by {})", change.revision, change.action, change.author);
            break;
        }
    }
    Ok(CurationError::Overtaken(format!(
        "{culprit} has since changed `{field}`, and would be lost; revert that first, or edit the bug"
    )))
}

fn nothing_to_revert(revision: i64) -> CurationError {
    CurationError::Overtaken(format!("nothing was changed: change {revision} has already been undone"))
}

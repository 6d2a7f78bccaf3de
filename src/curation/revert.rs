//! Taking back one change without losing a later one.

use std::collections::BTreeSet;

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
            let (history, action) = (write.history(&bug.id).await?, action_for(change.revision));
            let was_reverted = history.clone().flatten().any(|later| later.action == action);
            return Err(match before.fields_unlike(&after).first().filter(|_| !was_reverted) {
                Some(field) => overtaken(history, change.revision, field)?,
                None => nothing_to_revert(change.revision),
            });
        }
        if let Some(into) = reconciled.bug.merged_into.as_ref().filter(|_| bug.merged_into.is_none()) {
            merge::target(write, into).await?;
        }
        let reverted = if change.action == IMPORT {
            reconciled.bug
        } else {
            following_upstream(write, &bug, reconciled.bug).await?
        };
        Ok(write.edit(&admitted_after(&bug, reverted)?, self.name, &action_for(change.revision)).await?)
    }

    async fn revert_move(&self, write: &mut Write, moved: Move) -> Result<()> {
        let current = existing(write, &moved.after.id).await?.bug;
        let is_latest =
            last_move(write, &current.id).await?.is_some_and(|last| last.revision == moved.revision);
        match &moved.before.merged_into {
            _ if !is_latest => Err(nothing_to_revert(moved.revision)),
            Some(into) => self.merge(write, current, into).await,
            None => self.unmerge(write, current, &action_for(moved.revision)).await,
        }
    }

    /// Restores `duplicate`, and takes what it brought out of each bug down the chain of merges.
    pub(super) async fn unmerge(&self, write: &mut Write, duplicate: Bug, action: &str) -> Result<()> {
        let mut edits = vec![Bug { merged_into: None, ..duplicate.clone() }];
        let mut link = Link { merged: duplicate, staying: None };
        while let Some(next) = link.next(write).await? {
            // An import can make a chain that goes round in a circle.
            let Some(reduced) = next.staying.as_ref().filter(|it| edits.iter().all(|seen| seen.id != it.id))
            else {
                break;
            };
            let reduced = following_upstream(write, &next.merged, reduced.clone()).await?;
            let left_empty = |_| {
                CurationError::Overtaken(format!(
                    "{} has since been edited, and would be left with nothing to match; give it a sample of its own first",
                    next.merged.id
                ))
            };
            edits.push(admitted_after(&next.merged, reduced).map_err(left_empty)?);
            link = next;
        }
        for bug in &edits {
            write.edit(bug, self.name, action).await?;
        }
        Ok(())
    }
}

/// One bug of a chain of merges.
struct Link {
    /// As it is now.
    merged: Bug,
    /// The part of it that stays merged; none of the bug that is restored.
    staying: Option<Bug>,
}

impl Link {
    /// The bug that this one went into. `None` at the chain's end, and where no merge but an import hid it.
    async fn next(&self, write: &mut Write) -> Result<Option<Self>> {
        let Some(into) = &self.merged.merged_into else { return Ok(None) };
        let Some(merge) = last_move(write, &self.merged.id).await? else { return Ok(None) };
        let change = write.history(into).await?.change(merge.revision)?;
        let Some((before, after)) = change.map(|change| change.records()).transpose()?.flatten() else {
            return Ok(None);
        };

        let with_all = if self.merged == merge.after { after } else { merged(&before, &self.merged) };
        let with_the_rest =
            self.staying.as_ref().map_or_else(|| before.clone(), |staying| merged(&before, staying));
        let others = others_in(write, into, &self.merged.id).await?;
        let mut wanted = with_the_rest.keeping(&with_all, &others)?;
        if with_all.fix_is_inferred() {
            others.iter().for_each(|other| merge::carry_doubt(&mut wanted, other));
        }
        let kept = existing(write, into).await?.bug;
        // What an editor has since rewritten is the kept bug's own.
        Ok(Some(Self { staying: Some(kept.reconciled_by_item(&with_all, &wanted)?), merged: kept }))
    }
}

fn action_for(revision: i64) -> String {
    format!("revert {revision}")
}

/// A field that goes back to what the bundle or an import gave it is theirs again, and takes what they say now.
async fn following_upstream(write: &mut Write, current: &Bug, reverted: Bug) -> Result<Bug> {
    let Some(upstream) = write.layers(&current.id).await?.upstream() else { return Ok(reverted) };
    let mut released = BTreeSet::new();
    // The oldest change that has the value decides: it either found it there, or wrote it.
    for change in write.history(&current.id).await? {
        let change = change?;
        // Such a bug is all the team's own, or has a source that may still hold a secret.
        if ["create", "purge"].contains(&change.action.as_str()) {
            return Ok(reverted);
        }
        let Some((before, after)) = change.records()?.filter(|_| change.action != IMPORT) else { continue };
        let [unlike_before, unlike_after] = [&before, &after].map(|side| side.fields_unlike(&reverted));
        for field in before.fields_unlike(&after) {
            if !unlike_before.contains(&field) {
                released.insert(field);
            } else if !unlike_after.contains(&field) {
                released.remove(&field);
            }
        }
    }
    let mut fields = current.fields_unlike(&reverted);
    fields.retain(|field| released.contains(field));
    Ok(reverted.with_fields_of(&upstream, &fields)?)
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
        let Some(source) = change?.merged_from().filter(|source| source != leaving) else { continue };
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
        let touches = |(before, after): (Bug, Bug)| before.fields_unlike(&after).iter().any(|it| it == field);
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

//! Merging a duplicate into the bug that is kept. Nothing that either knows is dropped.

use std::collections::BTreeSet;

use super::{CurationError, Editor, Result, existing, refuse_if_merged};
use crate::record::{Bug, BugId, Certainty, Evidence, FieldChange, Note, Range, Verdict, join};
use crate::store::{Change, StoredBug, Write};
use crate::terraform::Version;

/// A longer chain is a loop, which only an import can make.
const LONGEST_CHAIN: usize = 100;

/// In the kept bug's history, the duplicate's id follows it.
const MERGE_FROM: &str = "merge from ";

/// What a merge would do to the bug that is kept.
pub struct MergePreview {
    pub duplicate: Bug,
    pub kept: Bug,
    pub changes: Vec<FieldChange>,
    /// Versions on which the two disagree: the duplicate's verdict, the kept bug's, and that after the merge.
    pub disagreements: Vec<(Version, [Verdict; 3])>,
}

impl MergePreview {
    pub fn of(duplicate: Bug, kept: Bug) -> Result<Self> {
        check(&duplicate, &kept)?;
        let after = merged(&kept, &duplicate);
        let versions: BTreeSet<&Version> =
            after.history().versions_named().filter(|_| duplicate.provider == kept.provider).collect();
        let verdicts =
            |version: &Version| [&duplicate, &kept, &after].map(|bug| bug.history().verdict(version));
        let disagree = |(_, [ours, theirs, _]): &(_, [Verdict; 3])| ours.is_exposed() != theirs.is_exposed();
        let disagreements =
            versions.into_iter().map(|it| (it.clone(), verdicts(it))).filter(disagree).collect();
        Ok(Self { changes: kept.changes_to(&after), disagreements, duplicate, kept })
    }
}

impl Change {
    /// The duplicate that it took in.
    pub fn merged_from(&self) -> Option<BugId> {
        self.action.strip_prefix(MERGE_FROM)?.parse().ok()
    }
}

impl Editor<'_> {
    pub(super) async fn merge(&self, write: &mut Write, duplicate: Bug, into: &BugId) -> Result<()> {
        let kept = target(write, into).await?;
        check(&duplicate, &kept)?;
        write.edit(&merged(&kept, &duplicate), self.name, &format!("{MERGE_FROM}{}", duplicate.id)).await?;
        let hidden = Bug { merged_into: Some(into.clone()), ..duplicate };
        Ok(write.edit(&hidden, self.name, &format!("merge into {into}")).await?)
    }
}

fn check(duplicate: &Bug, kept: &Bug) -> Result<()> {
    refuse_if_merged(duplicate)?;
    if duplicate.id == kept.id {
        return Err(CurationError::Refused("a bug can't be merged into itself".into()));
    }
    if kept.is_active() { Ok(()) } else { Err(inactive(&kept.id)) }
}

/// Only an active bug can take another in, so redirects never form a loop.
pub(super) async fn target(write: &mut Write, id: &BugId) -> Result<Bug> {
    write.bug(id).await?.map(|stored| stored.bug).filter(Bug::is_active).ok_or_else(|| inactive(id))
}

fn inactive(id: &BugId) -> CurationError {
    CurationError::Refused(format!("{id} is not an active bug, so nothing can be merged into it"))
}

/// The bug itself, or the one that it has ended up in.
pub(super) async fn survivor(write: &mut Write, mut stored: StoredBug) -> Result<StoredBug> {
    for _ in 0..LONGEST_CHAIN {
        let Some(into) = &stored.bug.merged_into else { break };
        stored = existing(write, into).await?;
    }
    refuse_if_merged(&stored.bug).map(|()| stored)
}

/// Lists are joined. Where both have a text of which a bug has only one, the duplicate's goes into a note.
pub(super) fn merged(kept: &Bug, duplicate: &Bug) -> Bug {
    let (mut bug, mut left_over) = (kept.clone(), Vec::new());
    bug.join_lists_of(duplicate);
    bug.leads_only &= duplicate.leads_only;
    let texts = [
        (&mut bug.summary, &duplicate.summary),
        (&mut bug.aftermath, &duplicate.aftermath),
        (&mut bug.url, &duplicate.url),
    ];
    for (ours, theirs) in texts.into_iter().filter_map(|(ours, theirs)| Some((ours, theirs.as_ref()?))) {
        left_over.extend((ours.get_or_insert_with(|| theirs.clone()) != theirs).then(|| theirs.clone()));
    }
    // Another provider's version numbers mean nothing here.
    if kept.provider == duplicate.provider {
        join(&mut bug.seen_in, &duplicate.seen_in);
        let ranges: Vec<Range> =
            duplicate.affected.iter().map(|range| closed_by_a_fix_of(kept, range)).collect();
        join(&mut bug.affected, &ranges);
        bug.fix = bug.fix.or_else(|| duplicate.fix.clone().filter(|_| kept.history().newest_fix().is_none()));
        if !ranges
            .iter()
            .filter_map(Range::fixed)
            .all(|fixed| kept.affected.iter().any(|it| it.fixed() == Some(fixed)))
        {
            carry_doubt(&mut bug, duplicate);
        }
    } else {
        left_over.extend(versions_in_words(duplicate));
    }
    if let Some(theirs) = duplicate.fix.as_ref().filter(|theirs| bug.fix.as_ref() != Some(theirs)) {
        let doubt = if duplicate.fix_is_inferred() { "inferred" } else { "confirmed" };
        left_over.push(format!(
            "Its fix is {doubt}: {} {}",
            theirs.evidence,
            theirs.url.as_deref().unwrap_or_default()
        ));
    }
    if !left_over.is_empty() {
        let text = format!(
            "Merged from {}: {}\n\n{}",
            duplicate.id,
            duplicate.title,
            left_over.join("\n\n").trim_end()
        );
        join(&mut bug.notes, &[Note { text, author: None }]);
    }
    bug
}

/// A duplicate that knows of no fix does not undo the kept bug's.
fn closed_by_a_fix_of(kept: &Bug, range: &Range) -> Range {
    let later_fixes =
        kept.affected.iter().filter_map(Range::fixed).filter(|fixed| Some(*fixed) > range.introduced());
    let fixed = range.fixed().or(later_fixes.min());
    Range::new(range.introduced().cloned(), fixed.cloned()).unwrap_or_else(|_| range.clone())
}

/// A bug has one certainty for all its fix versions, so the weakest counts.
pub(super) fn carry_doubt(bug: &mut Bug, duplicate: &Bug) {
    if let Some(theirs) =
        duplicate.fix.as_ref().filter(|_| duplicate.fix_is_inferred() && duplicate.provider == bug.provider)
    {
        bug.fix = Some(Evidence {
            certainty: Certainty::Inferred,
            ..bug.fix.take().unwrap_or_else(|| theirs.clone())
        });
    }
}

fn versions_in_words(bug: &Bug) -> Option<String> {
    let ends = |range: &Range| {
        [
            range.introduced().map(|it| format!("introduced in {it}")),
            range.fixed().map(|it| format!("fixed in {it}")),
        ]
    };
    let seen = bug.seen_in.iter().map(|version| format!("seen in {version}"));
    let facts: Vec<String> = bug.affected.iter().flat_map(ends).flatten().chain(seen).collect();
    (!facts.is_empty()).then(|| format!("In {}: {}.", bug.provider, facts.join(", ")))
}

//! Fixes from a provider's git history. Only facts are kept, and no sentence of a commit.
//!
//! [`history`] finds each commit's release and the files of each resource type. [`miner`] then joins what
//! a commit's [`message`] says with the [`effect`] of its diff, and with the [`churn`] before it.

mod churn;
mod diff;
mod effect;
mod go;
mod history;
mod layout;
mod log;
mod message;
mod miner;
mod releases;
mod survey;

use std::collections::{BTreeSet, VecDeque};
use std::path::Path;

use self::effect::Effects;
use self::history::History;
use self::miner::Miner;
use super::{Harvest, ImportError, Preview, Run, Summary, Tally};
use crate::git::Repository;
use crate::off_thread;
use crate::terraform::Provider;

type Result<T> = std::result::Result<T, ImportError>;

/// About this many commits are stored at a time, so an import that is cut short loses no more.
const BATCH: usize = 1000;

/// The tagged commits whose history has been read. Ids are the same in every clone.
type Position = BTreeSet<String>;

struct Backlog {
    history: History,
    effects: Effects,
    releases: VecDeque<usize>,
    position: Position,
}

/// Reads the releases that no earlier import has. A dry run reads all.
pub async fn import(
    run: Run<'_>,
    folder: &Path,
    provider: &Provider,
    preview: Preview<'_>,
) -> Result<Summary> {
    let source = format!("git history of {provider}");
    let stored = if run.dry_run { None } else { run.store.source_position(&source).await? };
    let position = stored.iter().flat_map(|ids| ids.split(' ')).map(Into::into).collect();
    (run.progress)("reading the commits and the layout of the source");
    let (owned_folder, owned_provider) = (folder.to_owned(), provider.clone());
    let mut tally = Tally::default();
    let Some(mut backlog) =
        off_thread(move || Backlog::after(position, &owned_folder, &owned_provider)).await?
    else {
        (run.progress)("there is no release since the last import");
        return Ok(Summary { bugs: None, fixes: Some(tally) });
    };
    if !backlog.history.strays.is_empty() {
        (run.progress)(&format!(
            "these tags are out of order, and are left out: {}",
            backlog.history.strays.join(" ")
        ));
    }
    let total = backlog.releases.len();
    while !backlog.releases.is_empty() {
        let mut harvest;
        (harvest, backlog) =
            off_thread(move || backlog.next_batch().map(|harvest| (harvest, backlog))).await?;
        harvest.repository = run.directory.repository(provider).map(Into::into);
        preview(&harvest.fixes);
        let mut write = run.store.write().await?;
        tally += harvest.add_to(&mut write, provider).await?;
        // A fuller clone must get to read these releases again.
        if backlog.effects.blobs.missing == 0 {
            write.set_source_position(&source, &Vec::from_iter(backlog.position.clone()).join(" ")).await?;
        }
        run.commit(write).await?;
        (run.progress)(&format!("read {} of {total} releases", total - backlog.releases.len()));
    }
    if let missing @ 1.. = backlog.effects.blobs.missing {
        (run.progress)(&format!(
            "the clone lacks {missing} of the files that were needed; what changed in them is left out"
        ));
    }
    Ok(Summary { bugs: None, fixes: Some(tally) })
}

impl Backlog {
    /// `None` if every release has been read.
    fn after(mut position: Position, folder: &Path, provider: &Provider) -> Result<Option<Self>> {
        let tags = releases::tags(&Repository::at(folder))?;
        if tags.iter().all(|tag| position.contains(&tag.commit)) {
            return Ok(None);
        }
        let (history, blobs) = History::read(folder, &tags, provider)?;
        let tip = |release: usize| &history.log.commits[history.releases[release].tip].id;
        let releases: VecDeque<usize> =
            (0..history.releases.len()).filter(|it| !position.contains(tip(*it))).collect();
        // Stray tags will never be read, and must not look like work to the next import.
        let pending: BTreeSet<&String> = releases.iter().map(|release| tip(*release)).collect();
        position.extend(tags.into_iter().map(|tag| tag.commit).filter(|commit| !pending.contains(commit)));
        Ok(Some(Self { history, effects: Effects::new(blobs), releases, position }))
    }

    fn next_batch(&mut self) -> Result<Harvest> {
        let Self { history, effects, releases, position } = self;
        let mut harvest = Harvest::default();
        while harvest.fixes.len() + harvest.skipped < BATCH
            && let Some(release) = releases.pop_front()
        {
            // What is in the first release was never broken in one.
            if release > 0 {
                Miner { history, effects, release }.add_fixes(&mut harvest)?;
            }
            harvest.reach = Some(history.reach(release));
            position.insert(history.log.commits[history.releases[release].tip].id.clone());
        }
        Ok(harvest)
    }
}

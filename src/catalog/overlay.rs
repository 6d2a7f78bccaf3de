//! The knowledge as a command reads it: the database over the bundle, a few bugs at a time, writing nothing.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use tokio::runtime::Runtime;

use super::{Knowledge, Result};
use crate::bundle::Bundle;
use crate::record::{Bug, BugId, Directory, Entry, Key};
use crate::store::{ImportedFixes, Reader, Rows, Settings, StoreError};

pub struct Overlay {
    bundle: Bundle,
    directory: Arc<Directory>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    database: Option<Database>,
    /// The keys of bugs that neither source has keys for.
    filed_here: BTreeMap<Key, BTreeSet<BugId>>,
    /// Every bug that was asked for so far; `None` for one that is not active.
    read: HashMap<BugId, Option<Read>>,
}

struct Read {
    entry: Arc<Entry>,
    /// Its true keys, where a row changes a bundled record. Either source may then list it under others.
    keys: Option<Vec<Key>>,
}

struct Database {
    reader: Reader,
    runtime: Runtime,
}

impl Overlay {
    /// The bundle, and the database if there is one.
    pub fn open(settings: &Settings) -> Result<Self> {
        let overlay = Self::of_bundle(settings.bundle, Bundle::directory());
        let Some(location) = settings.existing_database()? else { return Ok(overlay) };
        let runtime = crate::small_runtime().map_err(StoreError::File)?;
        let Some(mut reader) = runtime.block_on(Reader::open(settings, location))? else {
            return Ok(overlay);
        };
        overlay.file_here(runtime.block_on(reader.unfiled())?);
        overlay.state().database = Some(Database { reader, runtime });
        Ok(overlay)
    }

    pub fn of_bundle(bundle: Bundle, directory: Arc<Directory>) -> Self {
        Self { bundle, directory, state: Mutex::default() }
    }

    /// This bug, and nothing else.
    pub fn of_bug(bug: Bug, directory: Arc<Directory>) -> Self {
        let overlay = Self::of_bundle(Bundle::new(false), directory);
        overlay.file_here(vec![(bug.id.clone(), Some(bug))]);
        overlay
    }

    /// Whole, and also one that is withdrawn or merged.
    pub fn bug(&self, id: &BugId) -> Result<Option<Bug>> {
        let row = match &mut self.state().database {
            Some(Database { reader, runtime }) => runtime.block_on(reader.row(id))?,
            None => None,
        };
        Ok(row.unwrap_or_else(|| self.bundle.record(id).map(|record| record.bug())))
    }

    /// Whole, and the withdrawn ones too.
    pub fn unmerged_bugs(&self) -> Result<Vec<Bug>> {
        let mut bugs: BTreeMap<_, _> =
            self.bundle.records().map(|record| (record.bug_id(), Some(record.bug()))).collect();
        if let Some(Database { reader, runtime }) = &mut self.state().database {
            bugs.extend(runtime.block_on(reader.all_rows())?);
        }
        Ok(bugs.into_values().flatten().filter(|bug| bug.merged_into.is_none()).collect())
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn file_here(&self, rows: Rows) {
        let mut state = self.state();
        for (id, bug) in rows {
            let read = self.parse(bug, true);
            for key in read.iter().flat_map(|read| read.keys.iter().flatten()) {
                state.filed_here.entry(*key).or_default().insert(id.clone());
            }
            state.read.insert(id, read);
        }
    }

    fn parse(&self, bug: Option<Bug>, needs_keys: bool) -> Option<Read> {
        let entry = Entry::new(bug.filter(Bug::is_active)?, &self.directory);
        Some(Read { keys: needs_keys.then(|| entry.keys()), entry: Arc::new(entry) })
    }

    /// The first `limit` ids after `after` that any source lists under `key`.
    fn listed_under(&self, state: &mut State, key: Key, after: &str, limit: usize) -> Result<Vec<BugId>> {
        let mut ids = match &mut state.database {
            Some(Database { reader, runtime }) => runtime.block_on(reader.filed_under(key, after, limit))?,
            None => Vec::new(),
        };
        let bundled = self.bundle.filed_under(key).filter(|record| record.id > after);
        ids.extend(bundled.take(limit).map(|record| record.bug_id()));
        let filed_here = state.filed_here.get(&key).into_iter().flatten().filter(|id| id.as_str() > after);
        ids.extend(filed_here.take(limit).cloned());
        ids.sort();
        ids.dedup();
        ids.truncate(limit);
        Ok(ids)
    }

    /// Reads those of `ids` that are new: from their row if they have one, and else from the bundle.
    fn read(&self, state: &mut State, ids: &[BugId]) -> Result<()> {
        let new: Vec<BugId> = ids.iter().filter(|id| !state.read.contains_key(id)).cloned().collect();
        if let Some(Database { reader, runtime }) = &mut state.database {
            for (id, bug) in runtime.block_on(reader.rows(&new))? {
                let read = self.parse(bug, self.bundle.record(&id).is_some());
                state.read.insert(id, read);
            }
        }
        for id in new {
            let bundled = |id: &BugId| self.parse(self.bundle.record(id).map(|record| record.bug()), false);
            state.read.entry(id).or_insert_with_key(bundled);
        }
        Ok(())
    }
}

impl Knowledge for Overlay {
    fn directory(&self) -> &Directory {
        &self.directory
    }

    fn bundle(&self) -> Bundle {
        self.bundle
    }

    fn filed_under(&self, key: Key, limit: usize) -> Result<Vec<Arc<Entry>>> {
        let state = &mut *self.state();
        let mut found = Vec::new();
        let mut after = String::new();
        // Some of the listed bugs may prove to be withdrawn or edited, and then more are needed.
        loop {
            let wanted = limit - found.len();
            let ids = self.listed_under(state, key, &after, wanted)?;
            self.read(state, &ids)?;
            let active = ids.iter().filter_map(|id| state.read.get(id)?.as_ref());
            let still_filed = active.filter(|read| read.keys.as_ref().is_none_or(|keys| keys.contains(&key)));
            found.extend(still_filed.map(|read| Arc::clone(&read.entry)));
            match ids.last() {
                Some(last) if ids.len() == wanted && found.len() < limit => after = last.to_string(),
                _ => return Ok(found),
            }
        }
    }

    fn imported_fixes(&self, name: &str) -> Result<Vec<ImportedFixes>> {
        match &mut self.state().database {
            Some(Database { reader, runtime }) => Ok(runtime.block_on(reader.imported_fixes(name))?),
            None => Ok(Vec::new()),
        }
    }
}

impl Drop for Overlay {
    fn drop(&mut self) {
        if let Some(Database { reader, runtime }) = self.state().database.take() {
            runtime.block_on(reader.close());
        }
    }
}

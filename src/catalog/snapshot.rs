//! One immutable state of the knowledge base.

use std::collections::{BTreeMap, HashSet};
use std::sync::{Arc, OnceLock};

use super::entry::{Changes, Entry};
use super::text::TextIndex;
use super::{Key, ProviderFixes};
use crate::record::{Bug, BugId, Directory};
use crate::store::{Position, StoredFixes};
use crate::terraform::Provider;

#[derive(Default)]
pub struct Snapshot {
    pub directory: Arc<Directory>,
    pub(super) position: Position,
    /// In the order of their ids.
    entries: Vec<Arc<Entry>>,
    /// Every key of every entry, sorted, and at the same index the place of that entry.
    keys: Vec<Key>,
    filed: Vec<u32>,
    fixes: BTreeMap<Provider, Arc<ProviderFixes>>,
    providers: BTreeMap<Provider, usize>,
    /// Built on first use, since a command that finds its match never needs it.
    text: OnceLock<TextIndex>,
}

impl Snapshot {
    /// A snapshot of these bugs alone.
    pub fn of(bugs: impl IntoIterator<Item = Bug>, directory: Arc<Directory>) -> Self {
        let changes =
            bugs.into_iter().map(|bug| (bug.id.clone(), Some(Arc::new(Entry::new(bug, &directory)))));
        let changes = changes.collect();
        Self { directory, ..Self::default() }.updated(Position::default(), changes, Vec::new())
    }

    pub(super) fn updated(&self, position: Position, changes: Changes, new_fixes: Vec<StoredFixes>) -> Self {
        let text =
            self.text.get().map(|text| text.updated(&changes)).map_or_else(OnceLock::new, OnceLock::from);
        let changed: HashSet<&BugId> = changes.iter().map(|(id, _)| id).collect();
        let kept = self.entries.iter().filter(|entry| !changed.contains(&entry.bug.id));
        let mut entries: Vec<_> =
            kept.chain(changes.iter().filter_map(|(_, entry)| entry.as_ref())).cloned().collect();
        entries.sort_by(|a, b| a.bug.id.cmp(&b.bug.id));
        let mut filing: Vec<(Key, u32)> = (0..)
            .zip(&entries)
            .flat_map(|(at, entry)| entry.keys.iter().map(move |key| (*key, at)))
            .collect();
        filing.sort_unstable();
        let (keys, filed) = filing.into_iter().unzip();
        let mut fixes = self.fixes.clone();
        fixes.extend(
            new_fixes
                .into_iter()
                .map(|stored| (stored.provider.clone(), Arc::new(ProviderFixes::new(stored)))),
        );
        fixes.retain(|_, fixes| !fixes.is_empty());
        let mut counts: BTreeMap<_, _> = fixes.keys().map(|provider| (provider, 0)).collect();
        entries.iter().for_each(|entry| *counts.entry(&entry.bug.provider).or_default() += 1);
        let providers = counts.into_iter().map(|(provider, bugs)| (provider.clone(), bugs)).collect();
        Self { directory: self.directory.clone(), position, entries, keys, filed, fixes, providers, text }
    }

    pub fn entries(&self) -> impl ExactSizeIterator<Item = &Arc<Entry>> {
        self.entries.iter()
    }

    pub fn filed_under(&self, key: Key) -> impl Iterator<Item = &Arc<Entry>> {
        let start = self.keys.partition_point(|filed| *filed < key);
        let run =
            self.keys[start..].iter().zip(&self.filed[start..]).take_while(move |(filed, _)| **filed == key);
        run.map(|(_, at)| &self.entries[*at as usize])
    }

    pub fn bugs_of(&self, provider: &Provider) -> impl Iterator<Item = &Arc<Entry>> {
        self.filed_under(Key::provider(provider))
    }

    pub fn fixes_of(&self, provider: &Provider) -> Option<&ProviderFixes> {
        self.fixes.get(provider).map(|fixes| &**fixes)
    }

    /// Every provider with bugs or fixes, and the number of its bugs.
    pub fn providers(&self) -> &BTreeMap<Provider, usize> {
        &self.providers
    }

    /// When a provider's fixes were last imported or synced.
    pub fn last_import(&self) -> Option<jiff::Timestamp> {
        self.fixes.values().filter_map(|fixes| fixes.imported_at()).max()
    }

    /// The provider that a user means by `given`, which may be a former address or a bare name.
    pub fn resolve(&self, given: &Provider) -> Provider {
        let canonical = self.directory.canonical(given);
        if canonical.namespace().is_some() {
            return canonical;
        }
        let mut named = self.providers.keys().filter(|provider| provider.name() == given.name());
        named.next().filter(|_| named.next().is_none()).cloned().unwrap_or(canonical)
    }

    pub(super) fn text(&self) -> &TextIndex {
        self.text.get_or_init(|| TextIndex::of(self.entries().map(|entry| &**entry)))
    }

    /// Builds the text index now, so that no request has to wait for it.
    pub fn warm(&self) {
        self.text();
    }
}

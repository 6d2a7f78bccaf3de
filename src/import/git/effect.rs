//! What a commit did: which attributes of which resource types it changed, and which functions.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use super::diff::{ChangedLine, changed_lines};
use super::layout::Layout;
use super::log::Commit;
use super::{Result, go};
use crate::git::Blobs;

#[derive(Default)]
pub struct Effect {
    pub lines: usize,
    /// By resource type: those on a changed line, on one that encloses it, or in the name of its function.
    pub attributes: BTreeMap<String, BTreeSet<String>>,
    /// By file and name, with whether a guard was added to it.
    pub functions: BTreeMap<(String, String), bool>,
}

impl Effect {
    fn of(commit: &Commit, layout: &Layout, blobs: &mut Blobs) -> Result<Self> {
        let mut effect = Self::default();
        for file in &commit.code {
            // A file that is added or removed is a new resource or a move, and changes nothing that was there.
            let Some((before, after)) = file.before.as_ref().zip(file.after.as_ref()) else { continue };
            let Some((before, after)) = blobs.read(before)?.zip(blobs.read(after)?) else { continue };
            let [before, after] = [&before, &after].map(|text| text.lines().collect::<Vec<_>>());
            effect.add(&file.path, &changed_lines(&before, &after), layout);
        }
        Ok(effect)
    }

    fn add(&mut self, path: &str, lines: &[ChangedLine<'_>], layout: &Layout) {
        self.lines += lines.len();
        for line in lines {
            if let Some(function) = line.function() {
                *self.functions.entry((path.into(), function)).or_default() |=
                    line.is_added && go::is_guard(line.code());
            }
        }
        let context: BTreeSet<&str> = lines.iter().flat_map(ChangedLine::context).collect();
        for resource_type in layout.types_in(path) {
            let changed = layout.attributes_in(resource_type, context.iter().copied());
            self.attributes.entry(resource_type.into()).or_default().extend(changed);
        }
    }

    pub fn changes(&self, resource_type: &str, attribute: &str) -> bool {
        self.attributes.get(resource_type).is_some_and(|changed| changed.contains(attribute))
    }
}

/// Diffs are read only when they are needed, and once.
pub struct Effects {
    pub blobs: Blobs,
    read: HashMap<String, Arc<Effect>>,
}

impl Effects {
    pub fn new(blobs: Blobs) -> Self {
        Self { blobs, read: HashMap::new() }
    }

    pub fn of(&mut self, commit: &Commit, layout: &Layout) -> Result<Arc<Effect>> {
        if let Some(effect) = self.read.get(&commit.id) {
            return Ok(Arc::clone(effect));
        }
        let effect = Arc::new(Effect::of(commit, layout, &mut self.blobs)?);
        self.read.insert(commit.id.clone(), Arc::clone(&effect));
        Ok(effect)
    }
}

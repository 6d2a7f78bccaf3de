//! Decides which commits are fixes, and what each says about which attributes and functions.

use std::collections::BTreeSet;

use super::Result;
use super::effect::{Effect, Effects};
use super::history::History;
use super::message::Message;
use super::releases::Landing;
use crate::diagnostic::Kind;
use crate::import::{Harvest, Provenance};
use crate::record::{Changed, Commit, Fix};

/// A larger commit is about too much for its diff to say what it fixed.
const MOST_FILES: usize = 10;
const MOST_LINES: usize = 300;
/// For a fix that adds a guard, but does not say that it is for a crash.
const MOST_GUARD_LINES: usize = 100;
/// How many other commits may change the same thing between the user's release and a fix's.
const TOLERATED: usize = 1;
/// A crash that lasts longer is rarely the one that a commit is for.
const MOST_RELEASES_TO_A_CRASH_FIX: usize = 15;
const ID_LENGTH: usize = 10;

/// Works on one release.
pub struct Miner<'a> {
    pub history: &'a History,
    pub effects: &'a mut Effects,
    pub release: usize,
}

impl Miner<'_> {
    pub fn add_fixes(&mut self, harvest: &mut Harvest) -> Result<()> {
        let history = self.history;
        for &landing in &history.releases[self.release].landings {
            let commit = &history.log.commits[landing.commit];
            let is_candidate = !commit.code.is_empty() && !history.is_undone(self.release, landing);
            match is_candidate.then(|| self.fix(landing)).transpose()?.flatten() {
                Some(fix) => harvest.fixes.push((Provenance::Commit(commit.id.clone()), fix)),
                None => harvest.skipped += 1,
            }
        }
        Ok(())
    }

    fn fix(&mut self, landing: Landing) -> Result<Option<Fix>> {
        let History { log, layout, .. } = self.history;
        let commit = &log.commits[landing.commit];
        let message = self.history.message(self.release, landing, &mut self.effects.blobs)?;
        let version = self.history.releases[self.release].version.clone();
        let by_title = self.history.titles.read(message.title(), version.clone(), false);
        let (kind, symptom) = (message.kind(), message.symptom());
        let is_telling =
            commit.code.len() <= MOST_FILES && !message.is_noise() && (message.is_fix() || kind.is_some());
        if !is_telling && by_title.is_none() {
            return Ok(None);
        }
        let mut types: BTreeSet<&str> =
            commit.code.iter().flat_map(|file| layout.types_in(&file.path)).collect();
        if types.is_empty() || types.len() > MOST_FILES {
            let named = by_title.iter().flat_map(|fix| &fix.resource_types);
            types = named
                .map(String::as_str)
                .filter(|name| layout.has(name) || layout.types().next().is_none())
                .collect();
        }
        let names = message.names();
        let named = types.iter().flat_map(|name| layout.attributes_called(name, &names));
        let mut fix = Fix {
            version,
            kind,
            resource_types: types.iter().map(|name| (*name).into()).collect(),
            attributes: named.collect::<BTreeSet<_>>().into_iter().collect(),
            refs: message.numbers(),
            symptom,
            commit: None,
        };
        let id = commit.id.chars().take(ID_LENGTH).collect();
        let mut shown = Commit { id: self.never_calm(id), attributes: Vec::new(), functions: Vec::new() };
        if is_telling {
            let effect = self.effects.of(commit, layout)?;
            shown.functions = self.functions(&effect, &message)?;
            if effect.lines <= MOST_LINES && !message.is_feature() {
                shown.attributes = self.attributes(&effect, &fix)?;
                shown.id = self.calm_in_types(shown.id.name, &fix.resource_types, |_, _| true)?;
            }
        }
        let says_something = kind.is_some() || !shown.attributes.is_empty() || !shown.functions.is_empty();
        fix.commit = Some(shown);
        Ok((says_something || by_title.is_some()).then_some(fix))
    }

    /// A change to an attribute counts if the message names that attribute, or the trouble.
    fn attributes(&mut self, effect: &Effect, fix: &Fix) -> Result<Vec<Changed>> {
        let names_the_trouble = fix.kind.is_some() || fix.symptom.is_some();
        let changed: BTreeSet<&String> =
            fix.resource_types.iter().filter_map(|it| effect.attributes.get(it)).flatten().collect();
        let telling = changed.into_iter().filter(|name| names_the_trouble || fix.attributes.contains(name));
        let with_calm = |name: &String| {
            self.calm_in_types(name.clone(), &fix.resource_types, |other, resource_type| {
                other.changes(resource_type, name)
            })
        };
        telling.map(with_calm).collect()
    }

    /// A change to a function counts if the message speaks of a crash, or if a small fix adds a guard to it.
    fn functions(&mut self, effect: &Effect, message: &Message<'_>) -> Result<Vec<Changed>> {
        let History { log, layout, timelines, .. } = self.history;
        let is_for_a_crash = message.kind() == Some(Kind::PluginCrash);
        let is_small_fix = message.is_fix() && effect.lines <= MOST_GUARD_LINES;
        let tolerated = if is_for_a_crash { TOLERATED } else { 0 };
        let mut functions = Vec::new();
        for (place @ (path, function), has_new_guard) in &effect.functions {
            if is_for_a_crash || (is_small_fix && *has_new_guard) {
                let changes_it = |other: usize| {
                    Ok(self.effects.of(&log.commits[other], layout)?.functions.contains_key(place))
                };
                let since = timelines.calm_since(path, self.release, tolerated, changes_it)?;
                let since = since.max(self.release.checked_sub(MOST_RELEASES_TO_A_CRASH_FIX));
                functions.push(self.changed(format!("{}.{function}", folder_name(path)), since));
            }
        }
        functions.sort();
        functions.dedup();
        Ok(functions)
    }

    fn calm_in_types(
        &mut self,
        name: String,
        types: &[String],
        disturbs: impl Fn(&Effect, &str) -> bool,
    ) -> Result<Changed> {
        let History { log, layout, timelines, .. } = self.history;
        let mut since = None;
        for resource_type in types {
            let is_disturbing =
                |other: usize| Ok(disturbs(&*self.effects.of(&log.commits[other], layout)?, resource_type));
            since = since.max(timelines.calm_since(resource_type, self.release, TOLERATED, is_disturbing)?);
        }
        Ok(self.changed(name, since))
    }

    fn never_calm(&self, name: String) -> Changed {
        self.changed(name, Some(self.release))
    }

    fn changed(&self, name: String, calm_since: Option<usize>) -> Changed {
        Changed { name, calm_since: calm_since.map(|release| self.history.releases[release].version.clone()) }
    }
}

/// As a stack trace gives it. Only its letters are kept, so that it can't break a row of the table.
fn folder_name(path: &str) -> String {
    path.rsplit('/')
        .nth(1)
        .unwrap_or("main")
        .chars()
        .filter(|c| c.is_ascii_alphanumeric() || "_-".contains(*c))
        .collect()
}

//! Releases after the user's that fixed something at the same place.
//!
//! A lead is strong when the rule that found it has mostly been right; `docs/matching.md` has the figures.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use super::answer::{FixCoverage, FixLead, Strength};
use super::wording;
use crate::catalog::ProviderFixes;
use crate::diagnostic::{Frame, Kind};
use crate::record::{Changed, Fix};
use crate::signature::{Signature, Symptom};
use crate::terraform::{Mode, Provider, Version};

const MOST_WEAK: usize = 4;
/// A changelog entry that names the attribute, but not the error, is strong within this many minor releases.
const SOON: u32 = 10;

/// What ties a fix to an error, the closest first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Tie {
    Function,
    Caller,
    AttributeAndKind,
    Attribute,
    Kind,
    Symptom,
}

/// What could make a lead strong, the surest first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Ground {
    Diff,
    CallersDiff,
    Changelog,
}

struct Lead<'a> {
    fix: &'a Fix,
    tie: Tie,
    ground: Option<Ground>,
    /// Whether little else can have happened between the user's version and the fix.
    is_close: bool,
}

pub struct Search<'a> {
    pub provider: &'a Provider,
    pub fixes: &'a ProviderFixes,
    pub signature: &'a Signature,
    pub version: Option<&'a Version>,
}

impl Search<'_> {
    /// The strong one, if any. Then the closest ties, by the nearest version or, without one, the newest.
    pub fn leads(&self) -> Vec<FixLead> {
        let candidates = self.candidates();
        let leads: Vec<Lead<'_>> = self.still_ahead(&candidates).filter_map(|fix| self.lead(fix)).collect();
        let strong = strong(&leads);
        let mut weak: Vec<&Lead<'_>> = leads.iter().collect();
        match self.version {
            Some(_) => weak.sort_by_key(|lead| lead.tie),
            None => weak.sort_by_key(|lead| (lead.tie, Reverse(lead.fix))),
        }
        let mut versions: BTreeSet<&Version> = strong.iter().map(|lead| &lead.fix.version).collect();
        let weak = weak.into_iter().filter(|lead| versions.insert(&lead.fix.version)).take(MOST_WEAK);
        let strong = strong.map(|lead| self.describe(lead, Strength::Strong));
        strong.into_iter().chain(weak.map(|lead| self.describe(lead, Strength::Weak))).collect()
    }

    pub fn coverage(&self) -> FixCoverage {
        let mut coverage = self.fixes.coverage();
        coverage.missing.take_if(|[_, last]| self.version.is_some_and(|version| version >= last));
        let text = wording::coverage(self.provider, &coverage);
        FixCoverage { text, up_to: coverage.up_to, released: coverage.released, missing: coverage.missing }
    }

    /// Oldest first.
    fn candidates(&self) -> BTreeSet<Fix> {
        let mut fixes = BTreeSet::new();
        if let Some(resource_type) = self.signature.resource_type() {
            fixes = self.fixes.touching(resource_type);
            if self.signature.mode() == Mode::Data {
                fixes.retain(|fix| fix.commit.is_none());
                fixes.extend(self.fixes.touching(&format!("data.{resource_type}")));
            }
        }
        fixes.extend(self.own_frames().flat_map(|frame| self.fixes.naming_function(&function_of(frame))));
        fixes
    }

    /// A fix that was backported to the user's release is no news where it comes again.
    fn still_ahead<'f>(&self, fixes: &'f BTreeSet<Fix>) -> impl Iterator<Item = &'f Fix> {
        let (behind, ahead): (Vec<&Fix>, Vec<&Fix>) =
            fixes.iter().partition(|fix| self.version.is_some_and(|version| fix.version <= *version));
        let of_own_line =
            behind.into_iter().filter(|fix| Some(fix.version.line()) == self.version.map(Version::line));
        let shipped: BTreeSet<&u32> = of_own_line.filter_map(|fix| fix.refs.last()).collect();
        ahead.into_iter().filter(move |fix| fix.refs.last().is_none_or(|pull| !shipped.contains(pull)))
    }

    fn lead<'f>(&self, fix: &'f Fix) -> Option<Lead<'f>> {
        match self.signature.symptom() {
            Some(symptom) => self.by_symptom(fix, symptom),
            None => self.by_function(fix).or_else(|| self.by_attribute(fix)).or_else(|| self.by_kind(fix)),
        }
    }

    /// Most changes are intended, so a strong lead must name both the symptom and the attribute.
    fn by_symptom<'f>(&self, fix: &'f Fix, symptom: Symptom) -> Option<Lead<'f>> {
        let path: Vec<&str> = self.signature.path().attributes().collect();
        let is_named = fix.attributes.iter().any(|name| name.rsplit('.').next() == path.last().copied());
        // A diff in an attribute that can't be updated is a replacement, so maintainers call it either.
        let fits = fix.symptom.is_some_and(|named| named == symptom || named == Symptom::PerpetualDiff);
        if !fits || !(is_named || fix.attributes.iter().any(|name| is_block_of(&path, name))) {
            return None;
        }
        let is_close = self.signature.is_distinctive()
            && self.version.is_some_and(|version| is_soon(version, fix, false));
        Some(Lead { fix, tie: Tie::Symptom, ground: is_named.then_some(Ground::Changelog), is_close })
    }

    fn by_function<'f>(&self, fix: &'f Fix) -> Option<Lead<'f>> {
        let changed =
            |frame: &Frame| fix.commit.as_ref()?.functions.iter().find(|it| is_function_of(frame, it));
        let mut frames = self.own_frames();
        let (tie, ground, function) = match changed(frames.next()?) {
            Some(function) => (Tie::Function, Ground::Diff, function),
            None if fix.kind == Some(Kind::PluginCrash) => {
                (Tie::Caller, Ground::CallersDiff, changed(frames.next()?)?)
            }
            None => return None,
        };
        Some(Lead { fix, tie, ground: Some(ground), is_close: self.is_calm(function) })
    }

    /// A commit needs two of three: it changed the attribute, it names the attribute, it names the error.
    fn by_attribute<'f>(&self, fix: &'f Fix) -> Option<Lead<'f>> {
        let path: Vec<&str> = self.signature.path().attributes().collect();
        let last = *path.last()?;
        let has_kind = fix.kind == Some(self.signature.kind);
        let is_named = fix.attributes.iter().any(|name| name.rsplit('.').next() == Some(last));
        let changed =
            fix.commit.as_ref().and_then(|commit| commit.attributes.iter().find(|it| it.name == last));
        let (ground, is_close) = match (&fix.commit, changed) {
            (_, Some(attribute)) if is_named || has_kind => (Some(Ground::Diff), self.is_calm(attribute)),
            (Some(commit), None) if is_named && has_kind => (Some(Ground::Diff), self.is_calm(&commit.id)),
            (None, _) if is_named => {
                (Some(Ground::Changelog), self.version.is_some_and(|it| is_soon(it, fix, has_kind)))
            }
            _ if is_named || fix.attributes.iter().any(|name| is_block_of(&path, name)) => (None, false),
            _ => return None,
        };
        Some(Lead {
            fix,
            tie: if has_kind { Tie::AttributeAndKind } else { Tie::Attribute },
            ground,
            is_close,
        })
    }

    /// That is strong only where the error is about the whole object, and so is the commit.
    fn by_kind<'f>(&self, fix: &'f Fix) -> Option<Lead<'f>> {
        let resource_type = self.signature.resource_type()?;
        let is_of_type = fix.touches(resource_type) || fix.touches(&format!("data.{resource_type}"));
        if fix.kind != Some(self.signature.kind) || !is_of_type {
            return None;
        }
        let is_of_whole_object = self.signature.path().is_empty()
            && fix.attributes.is_empty()
            && fix.kind != Some(Kind::PluginCrash);
        let commit = fix.commit.as_ref().filter(|_| is_of_whole_object);
        let is_close = commit.is_some_and(|commit| self.is_calm(&commit.id));
        Some(Lead { fix, tie: Tie::Kind, ground: commit.map(|_| Ground::Diff), is_close })
    }

    fn is_calm(&self, changed: &Changed) -> bool {
        self.version.is_some_and(|version| changed.is_calm_after(version))
    }

    fn own_frames(&self) -> impl Iterator<Item = &Frame> {
        self.signature.frames().iter().filter(|frame| frame.is_own())
    }

    fn describe(&self, lead: &Lead<'_>, strength: Strength) -> FixLead {
        let fix = lead.fix;
        let attribute = self.signature.path().attributes().next_back().unwrap_or_default();
        let what = match (lead.tie, lead.ground) {
            (Tie::Function, _) => "changed the function that crashed".into(),
            (Tie::Caller, _) => "fixed a crash in the caller of the function that crashed".into(),
            (Tie::AttributeAndKind, Some(_)) => format!("fixed this kind of error at `{attribute}`"),
            (Tie::Attribute, Some(_)) => format!("has a fix for `{attribute}`"),
            (Tie::AttributeAndKind | Tie::Attribute, None) => format!("has a fix for or near `{attribute}`"),
            (Tie::Symptom, ground) => {
                let symptom = fix.symptom.map_or("", Symptom::label).to_lowercase();
                format!("fixed a {symptom} {} `{attribute}`", if ground.is_some() { "at" } else { "near" })
            }
            (Tie::Kind, _) => "fixed this kind of error in this resource type".into(),
        };
        // A range never selects a pre-release.
        let constraint = match fix.version.is_stable() {
            true => format!("\">= {}\"", fix.version),
            false => format!("\"{}\" # a pre-release", fix.version),
        };
        let is_strong = strength == Strength::Strong;
        let doubt = match lead.tie {
            _ if !is_strong => "It may not be your bug",
            Tie::Symptom => "Nobody has confirmed that it fixes yours",
            _ => "Nobody has confirmed that it fixes your error",
        };
        FixLead {
            version: fix.version.clone(),
            strength,
            kind: fix.kind,
            attributes: fix.attributes.clone(),
            refs: fix.refs.clone(),
            commit: fix.commit.as_ref().map(|commit| commit.id.name.clone()),
            url: self.fixes.url(fix),
            reason: format!("{} {what}. {doubt}.", fix.version),
            snippet: is_strong.then(|| wording::requirement(self.provider, &constraint)),
        }
    }
}

/// On each ground only the earliest fix can be strong, since a later one may be of a later bug.
fn strong<'a, 'f>(leads: &'a [Lead<'f>]) -> Option<&'a Lead<'f>> {
    [Ground::Diff, Ground::CallersDiff, Ground::Changelog].into_iter().find_map(|ground| {
        let mut on_ground = leads.iter().filter(|lead| lead.ground == Some(ground)).peekable();
        let earliest = &on_ground.peek()?.fix.version;
        on_ground
            .take_while(|lead| lead.fix.version == *earliest)
            .filter(|lead| lead.is_close)
            .min_by_key(|lead| lead.tie)
    })
}

fn is_soon(version: &Version, fix: &Fix, has_kind: bool) -> bool {
    let ((major, minor), (fixed_major, fixed_minor)) = (version.line(), fix.version.line());
    if has_kind { fixed_major - major <= 1 } else { fixed_major == major && fixed_minor - minor <= SOON }
}

/// A description names a nested attribute by its block, or by some of its steps.
fn is_block_of(path: &[&str], name: &str) -> bool {
    name.split('.').zip(path).all(|(ours, theirs)| ours == *theirs)
        || name.split('.').all(|step| path.contains(&step))
}

/// Source names a receiver without its pointer.
fn function_of(frame: &Frame) -> String {
    frame.function.replace(['(', '*', ')'], "")
}

/// A provider that was still one package may have been split up by the time of the fix.
fn is_function_of(frame: &Frame, changed: &Changed) -> bool {
    changed.name.split_once('.').is_some_and(|(folder, function)| {
        function == function_of(frame) && (folder == frame.package_name() || frame.folders().is_empty())
    })
}

//! A repository's releases and the layout of its source: all that is known before a diff is read.

use std::path::Path;

use super::Result;
use super::churn::Timelines;
use super::layout::Layout;
use super::log::{Log, is_changelog};
use super::message::Message;
use super::releases::{self, Landing, Release, Tag};
use super::survey::Survey;
use crate::changelog::entry::Reader;
use crate::changelog::notes::{self, NotesByNumber};
use crate::git::{Blobs, GitError, Repository};
use crate::record::Reach;
use crate::terraform::Provider;

/// How many releases' source trees are read, to learn the layout.
const SURVEYS: usize = 10;

pub struct History {
    pub log: Log,
    pub releases: Vec<Release>,
    /// The versions of the tags that are no releases.
    pub strays: Vec<String>,
    pub layout: Layout,
    pub timelines: Timelines,
    /// Reads a title as it would a changelog's entry.
    pub titles: Reader,
    notes: NotesByNumber,
    /// The titles that were taken back, each with the release that did.
    reverts: Vec<(usize, String)>,
}

impl History {
    pub fn read(folder: &Path, tags: &[Tag], provider: &Provider) -> Result<(Self, Blobs)> {
        let repository = Repository::at(folder);
        let log = Log::read(&repository)?;
        let releases = releases::releases(tags, &log);
        let tips: Vec<&str> = releases.iter().rev().map(|release| &*log.commits[release.tip].id).collect();
        let type_prefix = format!("{}_", provider.type_prefix().replace('-', "_"));
        tips.first().map(|newest| check_provider(newest, &type_prefix, &repository)).transpose()?;
        let (mut blobs, mut layout) = (repository.blobs()?, Layout::default());
        for tip in tips.iter().step_by(tips.len().div_ceil(SURVEYS).max(1)) {
            layout.absorb(&Survey::of(tip, &type_prefix, &repository, &mut blobs)?);
        }
        let changelog =
            tips.first().map(|newest| changelog_at(newest, &repository, &mut blobs)).transpose()?;
        let is_stray = |tag: &&Tag| releases.iter().all(|release| release.version != tag.version);
        let history = Self {
            strays: tags.iter().filter(is_stray).map(|tag| tag.version.to_string()).collect(),
            reverts: reverts(&releases, &log),
            timelines: Timelines::new(&releases, &log, &layout),
            titles: Reader::new(provider, &layout.types().collect::<Vec<_>>().join(" ")),
            notes: notes::by_number(&changelog.unwrap_or_default()),
            log,
            releases,
            layout,
        };
        Ok((history, blobs))
    }

    pub fn reach(&self, release: usize) -> Reach {
        let Release { version, tip, .. } = &self.releases[release];
        Reach { version: version.clone(), released: self.log.commits[*tip].date }
    }

    /// Whether it takes a change back, or was taken back in its own release or a later one.
    pub fn is_undone(&self, release: usize, landing: Landing) -> bool {
        let message = self.own_message(landing);
        message.reverted().is_some()
            || self.reverts.iter().any(|(at, title)| *at >= release && message.is_titled(title))
    }

    /// Without what the changelog says.
    fn own_message(&self, landing: Landing) -> Message<'_> {
        Message::of(&self.log.commits[landing.commit], landing.merge.map(|merge| &self.log.commits[merge]))
    }

    /// With the entries that cite it, and those that it adds.
    pub fn message(&self, release: usize, landing: Landing, blobs: &mut Blobs) -> Result<Message<'_>> {
        let mut message = self.own_message(landing);
        for number in message.numbers() {
            let citing = self.notes.get(&(self.releases[release].version.clone(), number));
            message.notes.extend(citing.into_iter().flatten().cloned());
        }
        for file in &self.log.commits[landing.commit].changelogs {
            let mut read = |id: &Option<String>| id.as_ref().map_or(Ok(None), |id| blobs.read(id));
            let (before, after) =
                (read(&file.before)?.unwrap_or_default(), read(&file.after)?.unwrap_or_default());
            message.notes.extend(notes::added(&before, &after));
        }
        Ok(message)
    }
}

fn reverts(releases: &[Release], log: &Log) -> Vec<(usize, String)> {
    let landings =
        releases.iter().enumerate().flat_map(|(at, release)| release.landings.iter().map(move |it| (at, it)));
    landings
        .filter_map(|(at, it)| Some((at, Message::of(&log.commits[it.commit], None).reverted()?.into())))
        .collect()
}

/// Another provider's history would leave fixes and a reach that nothing takes back.
fn check_provider(commit: &str, type_prefix: &str, repository: &Repository) -> Result<()> {
    let module = repository.output(&["show", &format!("{commit}:go.mod")]).unwrap_or_default();
    let Some((_, name)) = module.lines().next().and_then(|line| line.split_once("terraform-provider-"))
    else {
        return Ok(());
    };
    let holds_a_type =
        || repository.output(&["grep", "-qIwE", &format!("{type_prefix}[a-z_]+"), commit]).is_ok();
    if format!("{}_", name.replace(['-', '/'], "_")).starts_with(type_prefix) || holds_a_type() {
        return Ok(());
    }
    Err(GitError(format!(
        "this is terraform-provider-{name}, and has no {type_prefix}* type; check --provider"
    ))
    .into())
}

/// Older majors often have files of their own.
fn changelog_at(commit: &str, repository: &Repository, blobs: &mut Blobs) -> Result<String> {
    let mut changelog = String::new();
    let listing = repository.output(&["ls-tree", "--full-tree", "--name-only", commit])?;
    for path in listing.lines().filter(|path| is_changelog(path) && path.ends_with(".md")) {
        changelog.extend(blobs.read(&format!("{commit}:{path}"))?);
    }
    Ok(changelog)
}

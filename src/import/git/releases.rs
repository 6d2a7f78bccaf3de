//! Which release first shipped each commit, and which pull request brought it in.

use super::Result;
use super::log::Log;
use crate::git::{GitError, Repository};
use crate::terraform::Version;

pub struct Tag {
    pub version: Version,
    pub commit: String,
}

pub struct Release {
    pub version: Version,
    /// The place of its tagged commit in the log.
    pub tip: usize,
    /// What no lower release has, in the order in which it landed.
    pub landings: Vec<Landing>,
}

#[derive(Clone, Copy)]
pub struct Landing {
    pub commit: usize,
    /// The commit that merged its pull request.
    pub merge: Option<usize>,
}

/// With this many pre-releases since the last stable one, they are what the provider's users run.
const HABITUAL_PRE_RELEASES: usize = 5;

/// Lowest first. Tags are never sorted by date.
pub fn tags(repository: &Repository) -> Result<Vec<Tag>> {
    if repository.output(&["rev-parse", "--is-shallow-repository"])?.trim() == "true" {
        return Err(GitError(
            "the clone is shallow; get its history with `git fetch --unshallow --tags`".into(),
        )
        .into());
    }
    let format = "--format=%(refname:strip=2) %(objectname) %(*objectname)";
    let tag = |line: &str| {
        let (name, objects) = line.split_once(' ').filter(|(name, _)| name.contains('.'))?;
        Some(Tag { version: name.parse().ok()?, commit: objects.split_whitespace().last()?.into() })
    };
    let mut tags: Vec<Tag> =
        repository.output(&["for-each-ref", format, "refs/tags"])?.lines().filter_map(tag).collect();
    tags.sort_by(|one, other| one.version.cmp(&other.version));
    let up_to_stable = tags.iter().rposition(|tag| tag.version.is_stable()).map_or(0, |last| last + 1);
    let pre_releases = tags.split_off(up_to_stable);
    tags.retain(|tag| tag.version.is_stable());
    if tags.is_empty() || pre_releases.len() >= HABITUAL_PRE_RELEASES {
        tags.extend(pre_releases);
    }
    if tags.is_empty() {
        return Err(GitError(
            "the repository has no release tags such as v1.2.3; fetch them with `git fetch --tags`".into(),
        )
        .into());
    }
    Ok(tags)
}

/// A backport is a commit of its own, so each release line gets its version.
pub fn releases(tags: &[Tag], log: &Log) -> Vec<Release> {
    let tips: Vec<_> =
        tags.iter().filter_map(|tag| Some((&tag.version, log.place_of(&tag.commit)?))).collect();
    let mut has_landed = vec![false; log.commits.len()];
    let release = |(version, tip): (&Version, usize)| Release {
        version: version.clone(),
        tip,
        landings: land(tip, log, &mut has_landed),
    };
    without_strays(tips, log).into_iter().map(release).collect()
}

/// Where a tag contains a higher one, one of them is a slip or a fork's. The side with fewer tags gives way.
fn without_strays<'a>(mut tips: Vec<(&'a Version, usize)>, log: &Log) -> Vec<(&'a Version, usize)> {
    loop {
        let inherited = highest_below(&tips, log);
        let conflicts = || {
            tips.iter()
                .filter_map(|(version, tip)| Some((inherited[*tip].filter(|it| it > version)?, *version)))
        };
        let Some((too_high, highest_low)) = conflicts().max() else { return tips };
        let low: Vec<&Version> =
            conflicts().filter(|(above, _)| *above == too_high).map(|(_, low)| low).collect();
        let high: Vec<&Version> = tips
            .iter()
            .map(|(version, _)| *version)
            .filter(|it| highest_low < *it && *it <= too_high)
            .collect();
        let strays = if high.len() <= low.len() { high } else { low };
        tips.retain(|(version, _)| !strays.contains(version));
    }
}

/// For each commit, the highest tag among its ancestors.
fn highest_below<'a>(tips: &[(&'a Version, usize)], log: &Log) -> Vec<Option<&'a Version>> {
    let mut tagged = vec![None; log.commits.len()];
    tips.iter().for_each(|(version, tip)| tagged[*tip] = Some(*version));
    let mut below = Vec::with_capacity(log.commits.len());
    for commit in &log.commits {
        below
            .push(commit.parents.iter().flat_map(|parent| [tagged[*parent], below[*parent]]).max().flatten());
    }
    below
}

/// The commits below `tip` that have not landed yet, parents first.
fn land(tip: usize, log: &Log, has_landed: &mut [bool]) -> Vec<Landing> {
    enum Step {
        Visit(Landing),
        Land(Landing),
    }
    let mut landings = Vec::new();
    let mut steps = vec![Step::Visit(Landing { commit: tip, merge: None })];
    while let Some(step) = steps.pop() {
        match step {
            Step::Land(landing) => landings.push(landing),
            Step::Visit(landing) if !std::mem::replace(&mut has_landed[landing.commit], true) => {
                steps.push(Step::Land(landing));
                let commit = &log.commits[landing.commit];
                let merges_a_pull = commit.subject().starts_with("Merge pull request");
                // The first parent is visited first, so the others are left with what their branch added.
                for (number, parent) in commit.parents.iter().enumerate().rev() {
                    let merge =
                        if merges_a_pull && number > 0 { Some(landing.commit) } else { landing.merge };
                    steps.push(Step::Visit(Landing { commit: *parent, merge }));
                }
            }
            Step::Visit(_) => {}
        }
    }
    landings
}

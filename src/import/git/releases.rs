//! Which release first shipped each commit, and which pull request brought it in.

use super::Result;
use super::log::Log;
use super::repository::Repository;
use crate::import::ImportError;
use crate::terraform::Version;

pub struct Tag {
    version: Version,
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
        return Err(ImportError::Git(
            "the repository has no release tags such as v1.2.3; fetch them with `git fetch --tags`".into(),
        ));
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

/// A tag that contains a higher one is a slip, or a fork's that started its numbers afresh. If most
/// tags are like that, this is the fork.
fn without_strays<'a>(tips: Vec<(&'a Version, usize)>, log: &Log) -> Vec<(&'a Version, usize)> {
    let mut highest: Vec<Option<&Version>> = vec![None; log.commits.len()];
    tips.iter().for_each(|(version, tip)| highest[*tip] = Some(version));
    let mut inherited = vec![None; log.commits.len()];
    for (place, commit) in log.commits.iter().enumerate() {
        inherited[place] = commit.parents.iter().filter_map(|parent| highest[*parent]).max();
        highest[place] = highest[place].max(inherited[place]);
    }
    let (strays, regular): (Vec<_>, Vec<_>) =
        tips.into_iter().partition(|(version, tip)| inherited[*tip] > Some(version));
    if strays.len() > regular.len() { strays } else { regular }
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

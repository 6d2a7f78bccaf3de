//! How often something was changed before a commit. The more often, the less that commit says about an older version.

use std::collections::HashMap;

use super::Result;
use super::layout::Layout;
use super::log::Log;
use super::message::Message;
use super::releases::Release;

/// How many commits are looked at. Further back, anything may have happened.
const LOOK_BACK: usize = 60;

/// A commit, by the places of its release and of itself.
#[derive(PartialEq)]
struct Moment {
    release: usize,
    commit: usize,
}

/// The commits that touch each resource type and each file, oldest first.
#[derive(Default)]
pub struct Timelines(HashMap<String, Vec<Moment>>);

impl Timelines {
    pub fn new(releases: &[Release], log: &Log, layout: &Layout) -> Self {
        let mut timelines = Self::default();
        for (release, Release { landings, .. }) in releases.iter().enumerate() {
            for landing in landings {
                let commit = &log.commits[landing.commit];
                if commit.code.is_empty() || Message::of(commit, None).is_noise() {
                    continue;
                }
                for subject in
                    commit.code.iter().flat_map(|file| layout.types_in(&file.path).chain([&*file.path]))
                {
                    let timeline = timelines.0.entry(subject.into()).or_default();
                    timeline.push(Moment { release, commit: landing.commit });
                    timeline.dedup();
                }
            }
        }
        timelines
    }

    /// The release since which at most `tolerated` commits were `disturbing`, among those that touched
    /// a resource type or file before `release`. `None` if there never were more.
    pub fn calm_since(
        &self,
        subject: &str,
        release: usize,
        tolerated: usize,
        mut is_disturbing: impl FnMut(usize) -> Result<bool>,
    ) -> Result<Option<usize>> {
        let timeline = self.0.get(subject).into_iter().flatten().rev();
        let mut disturbances = 0;
        for (looked_at, moment) in timeline.skip_while(|moment| moment.release >= release).enumerate() {
            disturbances += usize::from(is_disturbing(moment.commit)?);
            if disturbances > tolerated || looked_at == LOOK_BACK {
                return Ok(Some(moment.release));
            }
        }
        Ok(None)
    }
}

//! Fixes: facts from releases, such as "5.31.0 fixed a crash in `aws_vpc`". They are leads, never matches.

use std::fmt::{self, Display};
use std::str::FromStr;

use super::Bug;
use crate::diagnostic::Kind;
use crate::glob;
use crate::signature::Symptom;
use crate::terraform::Version;

const NAMED_ATTRIBUTES: usize = 4;

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Fix {
    pub version: Version,
    /// The kind of error, if its description names one.
    pub kind: Option<Kind>,
    /// These may hold `*`. History tells a data source apart, as `data.TYPE`; changelogs don't.
    pub resource_types: Vec<String>,
    /// Those that its description names.
    pub attributes: Vec<String>,
    /// Issue and pull-request numbers.
    pub refs: Vec<u32>,
    pub symptom: Option<Symptom>,
    pub commit: Option<Commit>,
}

/// What a fix's diff shows.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Commit {
    /// Its abbreviated id, and since when the files of its resource types had been left alone.
    pub id: Changed,
    pub attributes: Vec<Changed>,
    /// As `FOLDER.NAME` or `FOLDER.RECEIVER.NAME`.
    pub functions: Vec<Changed>,
}

/// Something that a commit changed, written `NAME@VERSION`.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Changed {
    pub name: String,
    /// From this release until the commit's, it was all but left alone. `None` if it always was.
    pub calm_since: Option<Version>,
}

impl Fix {
    pub fn touches(&self, resource_type: &str) -> bool {
        self.resource_types.iter().any(|glob| glob::matches(glob, resource_type))
    }

    /// Whether it is in the release that fixes `bug`, and cites its report or its pull request.
    pub fn ends(&self, bug: &Bug) -> bool {
        let links = bug.url.iter().chain(bug.fix.iter().flat_map(|fix| &fix.url));
        let mut numbers = links.filter_map(|link| link.split('#').next()?.rsplit('/').next()?.parse().ok());
        bug.affected.iter().any(|range| range.fixed() == Some(&self.version))
            && numbers.any(|it| self.refs.contains(&it))
    }

    /// What is known of it, as in "Fixed a perpetual diff at `size`".
    pub fn in_words(&self) -> String {
        let changed = self.commit.iter().flat_map(|commit| &commit.attributes).map(|it| it.name.as_str());
        let (preposition, names): (_, Vec<&str>) = match &self.attributes[..] {
            [] => ("near", changed.take(NAMED_ATTRIBUTES).collect()),
            named => ("at", named.iter().map(String::as_str).take(NAMED_ATTRIBUTES).collect()),
        };
        let place =
            if names.is_empty() { String::new() } else { format!(" {preposition} `{}`", names.join("`, `")) };
        let named = self
            .kind
            .filter(|kind| *kind != Kind::Other)
            .map(Kind::label)
            .or(self.symptom.map(Symptom::label));
        let unnamed = if self.kind.is_some() { "error" } else { "bug" };
        let what = named.map_or(unnamed.into(), str::to_lowercase);
        let article = if what.starts_with(['a', 'e', 'i', 'o', 'u']) { "an" } else { "a" };
        format!("Fixed {article} {what}{place}")
    }

    /// Where to read about it.
    pub fn url(&self, repository: &str) -> String {
        let is_on_gitlab = repository.contains("://gitlab.");
        match (&self.commit, self.refs.last()) {
            (Some(commit), _) if is_on_gitlab => format!("{repository}/-/commit/{}", commit.id.name),
            (Some(commit), _) => format!("{repository}/commit/{}", commit.id.name),
            (None, Some(number)) if is_on_gitlab => format!("{repository}/-/merge_requests/{number}"),
            // GitHub sends an issue address on to the pull request of that number.
            (None, Some(number)) => format!("{repository}/issues/{number}"),
            (None, None) if is_on_gitlab => format!("{repository}/-/releases/v{}", self.version),
            (None, None) => format!("{repository}/releases/tag/v{}", self.version),
        }
    }
}

impl Changed {
    /// Whether the commit is nearly all that happened to it after `version`.
    pub fn is_calm_after(&self, version: &Version) -> bool {
        self.calm_since.as_ref().is_none_or(|since| since <= version)
    }
}

impl FromStr for Changed {
    type Err = <Version as FromStr>::Err;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (name, since) = text.split_once('@').map_or((text, None), |(name, since)| (name, Some(since)));
        Ok(Self { name: name.into(), calm_since: since.map(str::parse).transpose()? })
    }
}

impl Display for Changed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)?;
        self.calm_since.iter().try_for_each(|since| write!(f, "@{since}"))
    }
}

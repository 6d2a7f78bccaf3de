//! Fixes from a provider's git history, for providers that keep no changelog.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::process::Command;

use super::changelog::entry::{Reader, numbers};
use super::{Harvest, ImportError, Provenance};
use crate::record::Directory;
use crate::terraform::{Provider, Version};
use crate::text;

/// A commit that touches more resource types than this is a sweep, and names none of them.
const MOST_TYPES: usize = 3;
const DOC_FOLDERS: [&str; 4] =
    ["docs/resources/", "docs/data-sources/", "website/docs/r/", "website/docs/d/"];

/// A backport is a commit of its own, so each release line gets its version.
pub fn read(repository: &Path, provider: &Provider, directory: &Directory) -> Result<Harvest, ImportError> {
    let git = |arguments: &[&str]| git(repository, arguments);
    let tags =
        git(&["for-each-ref", "--format=%(refname:strip=2) %(objectname) %(*objectname)", "refs/tags"])?;
    let tags = stable_tags(&tags);
    let Some((_, newest)) = tags.last() else {
        return Err(ImportError::Git(
            "the repository has no release tags such as v1.2.3; fetch them with `git fetch --tags`".into(),
        ));
    };
    let graph = git(&["rev-list", "--tags", "--parents", "--topo-order", "--reverse"])?;
    let released_in = first_releases(&graph, &tags);
    let types = documented_types(&git(&["ls-tree", "-r", "--name-only", newest])?, provider);
    let reader = Reader::new(provider, &types.values().cloned().collect::<Vec<_>>().join(" "));
    let log = git(&[
        "log",
        "--tags",
        "--first-parent",
        "--diff-merges=first-parent",
        "--no-renames",
        "--name-only",
        "--format=%x00%H%x01%s%x01%b%x01",
    ])?;
    let mut harvest =
        Harvest { repository: directory.repository(provider).map(Into::into), ..Harvest::default() };
    let mut reverted = Vec::new();
    for commit in log.split('\0') {
        let [hash, subject, body, files] = commit.splitn(4, '\x01').collect::<Vec<_>>()[..] else { continue };
        let code: Vec<&str> = files.lines().filter(|file| is_plugin_code(file)).collect();
        // A merge commit carries the pull request's title in its body.
        let title = if subject.starts_with("Merge pull request") {
            body.lines().next().unwrap_or(subject)
        } else {
            subject
        };
        // The log is newest first, so a revert comes before what it takes back.
        let undone =
            title.strip_prefix("Revert \"").and_then(|rest| rest.rsplit_once('"')).map(|(undone, _)| undone);
        let release = released_in.get(hash);
        reverted.extend(undone.map(|undone| (undone, release)));
        let stands = undone.is_none()
            && !reverted.iter().any(|(undone, undone_in)| title.starts_with(undone) && *undone_in == release);
        let version = release.filter(|_| stands && !code.is_empty());
        let Some(mut fix) = version.and_then(|version| reader.read(title, (*version).clone(), false)) else {
            harvest.skipped += 1;
            continue;
        };
        let citations: Vec<&str> =
            body.lines().filter(|line| closes_an_issue(line)).chain([subject]).collect();
        fix.refs = numbers(&citations.join(" "));
        fix.resource_types.retain(|name| types.is_empty() || types.values().any(|known| known == name));
        if fix.resource_types.is_empty() {
            fix.resource_types = touched_types(&code, &types, provider);
        }
        harvest.fixes.push((Provenance::Commit(hash.to_owned()), fix));
    }
    // One pull request has one version on each release line: the first.
    harvest.fixes.sort_by(|(_, a), (_, b)| a.cmp(b));
    let mut seen = HashSet::new();
    harvest
        .fixes
        .retain(|(_, fix)| fix.refs.last().is_none_or(|pull| seen.insert((*pull, fix.version.line()))));
    Ok(harvest)
}

fn git(repository: &Path, arguments: &[&str]) -> Result<String, ImportError> {
    let output = Command::new("git")
        .arg("-C")
        .arg(repository)
        .args(["-c", "log.showSignature=false"])
        .args(arguments)
        .output();
    let output = output.map_err(|error| ImportError::Git(format!("it could not be run: {error}")))?;
    if !output.status.success() {
        return Err(ImportError::Git(text::decode(&output.stderr).trim().into()));
    }
    Ok(text::decode(&output.stdout).into())
}

/// Versions with their commits, lowest first. Tags are never sorted by date.
fn stable_tags(listing: &str) -> Vec<(Version, &str)> {
    let mut tags: Vec<(Version, &str)> = listing
        .lines()
        .filter_map(|line| {
            let (name, objects) = line.split_once(' ')?;
            let version =
                name.parse::<Version>().ok().filter(|version| version.is_stable() && name.contains('.'))?;
            Some((version, objects.split_whitespace().last()?))
        })
        .collect();
    tags.sort();
    tags
}

/// The lowest release that contains each commit. `graph` lists parents before their children.
fn first_releases<'a>(graph: &'a str, tags: &'a [(Version, &'a str)]) -> HashMap<&'a str, &'a Version> {
    let commits =
        || graph.lines().filter_map(|line| Some((line.split(' ').next()?, line.split(' ').skip(1))));
    let tagged: HashMap<&str, &Version> =
        tags.iter().rev().map(|(version, commit)| (*commit, version)).collect();
    // A tag that contains a higher one is a fork's, which started its numbers afresh.
    let mut highest: HashMap<&str, Option<&Version>> = HashMap::new();
    for (commit, parents) in commits() {
        let inherited = parents.filter_map(|parent| *highest.get(parent)?).max();
        highest.insert(commit, inherited.max(tagged.get(commit).copied()));
    }
    let is_foreign = |(version, commit): &&(Version, &str)| {
        highest.get(commit).copied().flatten() > tagged.get(commit).copied().max(Some(version))
    };
    let mostly_foreign = tags.iter().filter(is_foreign).count() * 2 > tags.len();
    let parents: HashMap<_, _> = commits().collect();
    let mut released_in = HashMap::new();
    for (version, tip) in tags.iter().filter(|tag| is_foreign(tag) == mostly_foreign) {
        let mut pending = vec![*tip];
        while let Some(commit) = pending.pop() {
            if !released_in.contains_key(commit) {
                released_in.insert(commit, version);
                pending.extend(parents.get(commit).cloned().into_iter().flatten());
            }
        }
    }
    // What is in the first release was never broken in one.
    let first = released_in.values().min().copied();
    released_in.retain(|_, version| Some(*version) != first);
    released_in
}

fn is_plugin_code(file: &str) -> bool {
    let is_aside = |folder: &str| folder == "vendor" || folder.starts_with("test") || folder == "acctest";
    file.ends_with(".go") && !file.ends_with("_test.go") && !file.split('/').any(is_aside)
}

fn closes_an_issue(line: &str) -> bool {
    ["fixes", "closes", "resolves"].iter().any(|word| line.trim_start().to_lowercase().starts_with(word))
}

/// The resource types that have a page in the docs, by their name without prefix or underscores.
fn documented_types(files: &str, provider: &Provider) -> HashMap<String, String> {
    let prefix = format!("{}_", provider.type_prefix());
    let pages = files.lines().filter_map(|file| {
        DOC_FOLDERS.iter().find_map(|folder| file.strip_prefix(folder))?.split('.').next()
    });
    pages
        .map(|page| page.trim_start_matches(&prefix))
        .map(|name| (name.replace('_', ""), format!("{prefix}{name}")))
        .collect()
}

/// Matches the ends of file paths, such as `ske/cluster/resource.go`, against the documented types.
fn touched_types(files: &[&str], types: &HashMap<String, String>, provider: &Provider) -> Vec<String> {
    let type_of = |file: &&str| {
        let words = file.trim_end_matches(".go").split(['/', '_', '-']);
        let filler = [
            "resource",
            "resources",
            "datasource",
            "data",
            "source",
            "schema",
            "model",
            provider.type_prefix(),
        ];
        let mut words: Vec<&str> = words.filter(|word| !filler.contains(word)).collect();
        words.dedup();
        (0..words.len()).find_map(|start| types.get(&words[start..].concat())).cloned()
    };
    let mut touched: Vec<String> = files.iter().filter_map(type_of).collect();
    touched.sort();
    touched.dedup();
    if touched.len() > MOST_TYPES { Vec::new() } else { touched }
}

//! The folder in which Terragrunt last ran a unit: `.terragrunt-cache/UNIT'S HASH/SOURCE'S HASH/SUBFOLDER`.

use std::fs;
use std::path::{Path, PathBuf};

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use sha1::{Digest, Sha1};
use walkdir::WalkDir;

use super::{Source, UNIT_FILE};

const CACHE: &str = ".terragrunt-cache";
/// It is written with each download.
const VERSION_FILE: &str = ".terragrunt-source-version";

/// Downloads of earlier sources stay behind. The source's own is taken, or else the newest.
pub fn working_folder(unit: &Path, source: &Source) -> Option<PathBuf> {
    let (address, subfolder) = if let Source::Remote(source) = source { split(source) } else { ("", None) };
    let own_name = BASE64_URL_SAFE_NO_PAD.encode(Sha1::digest(address));
    let downloaded = |folder: &Path| {
        fs::metadata(folder.join(VERSION_FILE))
            .or_else(|_| fs::metadata(folder))
            .and_then(|it| it.modified())
            .ok()
    };
    let mut downloads: Vec<PathBuf> = folders_under(&unit.join(CACHE), 2, 2).collect();
    downloads.sort_by_cached_key(|folder| (folder.ends_with(&own_name), downloaded(folder)));
    downloads.into_iter().rev().find_map(|download| match (source, subfolder) {
        (_, Some(subfolder)) => Some(download.join(subfolder)).filter(|folder| folder.is_dir()),
        (Source::Remote(_), None) => Some(download),
        // The unit's files are copied to where it runs.
        _ => {
            let with_unit =
                folders_under(&download, 0, usize::MAX).filter(|folder| folder.join(UNIT_FILE).is_file());
            Some(with_unit.min_by_key(|folder| folder.components().count()).unwrap_or(download))
        }
    })
}

fn folders_under(top: &Path, least_depth: usize, most_depth: usize) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = WalkDir::new(top).min_depth(least_depth).max_depth(most_depth).into_iter();
    let is_visible = |name: &std::ffi::OsStr| !name.to_string_lossy().starts_with('.');
    entries
        .filter_entry(move |it| it.file_type().is_dir() && is_visible(it.file_name()))
        .flatten()
        .map(|it| it.into_path())
}

/// What is downloaded, and the folder in that which follows `//`.
fn split(source: &str) -> (&str, Option<&str>) {
    let source = source.split('?').next().unwrap_or_default();
    let after_scheme = source.find("://").map_or(0, |at| at + "://".len());
    match source[after_scheme..].find("//").map(|at| source.split_at(after_scheme + at)) {
        Some((address, subfolder)) => (address, Some(subfolder.trim_matches('/'))),
        None => (source, None),
    }
}

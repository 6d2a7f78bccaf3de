//! Paths are absolute while a project is read, and are shown as the user would write them.

use std::path::{Component, Path, PathBuf};

/// The audited folder.
#[derive(Debug, Default)]
pub struct Start {
    pub given: PathBuf,
    pub absolute: PathBuf,
}

impl Start {
    pub fn shown(&self, path: &Path) -> String {
        with_slashes(&tidy(&self.given.join(relative(&self.absolute, path))))
    }
}

/// Without `.`, and without `..` where that can be resolved.
pub fn tidy(path: &Path) -> PathBuf {
    let mut tidy = PathBuf::new();
    for part in path.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir if tidy.file_name().is_some() => _ = tidy.pop(),
            part => tidy.push(part),
        }
    }
    tidy
}

/// The way from one tidy, absolute path to another.
pub fn relative(from: &Path, to: &Path) -> PathBuf {
    let shared = from.components().zip(to.components()).take_while(|(ours, theirs)| ours == theirs).count();
    let up = from.components().skip(shared).map(|_| Component::ParentDir);
    up.chain(to.components().skip(shared)).collect()
}

pub fn with_slashes(path: &Path) -> String {
    if path.as_os_str().is_empty() { ".".into() } else { path.to_string_lossy().replace('\\', "/") }
}

/// The top of the git checkout that holds an absolute path.
pub fn repository_of(path: &Path) -> Option<&Path> {
    path.ancestors().find(|folder| folder.join(".git").exists())
}

/// A file's path from the top of its checkout, if it is in one.
pub fn in_repository(file: &str) -> Option<String> {
    let file = Path::new(file).canonicalize().ok()?;
    // A module that `init` installed may be a checkout of its own.
    let outside_caches: PathBuf = file
        .components()
        .take_while(|part| !part.as_os_str().to_string_lossy().starts_with(".terra"))
        .collect();
    Some(with_slashes(&relative(repository_of(&outside_caches)?, &file)))
}

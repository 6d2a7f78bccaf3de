//! A project's files, as they are on disk or as they were in a git revision.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::{fs, io};

use super::AuditError;
use super::paths::{relative, tidy, with_slashes};
use crate::git::{Blobs, Repository};

pub enum Tree {
    Disk,
    Revision(Box<Revision>),
}

pub struct Revision {
    top: PathBuf,
    commit: String,
    /// By their folder.
    files: HashMap<PathBuf, Vec<PathBuf>>,
    blobs: RefCell<Blobs>,
}

impl Tree {
    /// That of the repository which holds `folder`.
    pub fn at_revision(folder: &Path, name: &str) -> Result<Self, AuditError> {
        let repository = Repository::at(folder);
        let top = tidy(&folder.join(repository.output(&["rev-parse", "--show-cdup"])?.trim()));
        let commit =
            repository.output(&["rev-parse", "--verify", "--end-of-options", &format!("{name}^{{commit}}")]);
        let commit = commit.map_err(|_| AuditError::NoRevision(name.into()))?.trim().to_owned();
        let mut files: HashMap<PathBuf, Vec<PathBuf>> = HashMap::new();
        repository.stream(&["ls-tree", "-r", "-z", "--name-only", "--full-tree", &commit], |name| {
            let file = top.join(name);
            files.entry(file.parent().unwrap_or(&top).into()).or_default().push(file);
        })?;
        Ok(Self::Revision(Box::new(Revision { top, commit, files, blobs: repository.blobs()?.into() })))
    }

    pub fn read(&self, file: &Path) -> io::Result<String> {
        let Self::Revision(revision) = self else { return crate::text::read_file(file) };
        let name = format!("{}:{}", revision.commit, with_slashes(&relative(&revision.top, file)));
        // git is asked a line at a time.
        if name.contains('\n') {
            return Err(io::ErrorKind::InvalidFilename.into());
        }
        let content = revision.blobs.borrow_mut().read(&name).map_err(io::Error::other)?;
        content.ok_or_else(|| io::Error::other("the clone lacks its content in the base revision"))
    }

    pub fn has(&self, file: &Path) -> bool {
        let Self::Revision(revision) = self else { return file.is_file() };
        let siblings = file.parent().and_then(|folder| revision.files.get(folder));
        siblings.is_some_and(|files| files.iter().any(|listed| listed == file))
    }

    /// Sorted.
    pub fn files_in(&self, folder: &Path) -> io::Result<Vec<PathBuf>> {
        let mut files: Vec<PathBuf> = match self {
            Self::Disk => {
                fs::read_dir(folder)?.flatten().map(|it| it.path()).filter(|it| it.is_file()).collect()
            }
            Self::Revision(revision) => revision.files.get(folder).ok_or(io::ErrorKind::NotFound)?.clone(),
        };
        files.sort();
        Ok(files)
    }

    /// The one name of a folder that has several.
    pub fn resolve(&self, folder: &Path) -> PathBuf {
        let real = matches!(self, Self::Disk).then(|| folder.canonicalize().ok()).flatten();
        real.unwrap_or_else(|| tidy(folder))
    }
}

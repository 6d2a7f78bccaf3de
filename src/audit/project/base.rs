//! What each root was before a change.

use std::path::{Path, PathBuf};

use super::modules::is_configuration;
use super::reader::Reader;
use super::{Before, InUse, LOCK_FILE, Project, Root, is_generated};
use crate::audit::AuditError;
use crate::audit::tree::Tree;
use crate::record::Directory;
use crate::terraform::LockFile;

impl Project {
    /// It is compared with the one root that has a lock file.
    pub fn compare_with(&mut self, base: &LockFile, directory: &Directory) -> Result<(), AuditError> {
        if self.roots.iter().any(|root| root.has_lock_file) {
            self.roots.retain(|root| root.has_lock_file);
        }
        let [root] = &mut self.roots[..] else { return Err(AuditError::SeveralRoots(self.roots.len())) };
        root.before =
            Before::Versions { versions: InUse::locked(base, LOCK_FILE, directory), is_whole: true };
        Ok(())
    }

    pub fn compare_with_revision(&mut self, revision: &str, directory: &Directory) -> Result<(), AuditError> {
        let tree = Tree::at_revision(&self.start.absolute, revision)?;
        let mut reader = Reader::new(&tree, &self.start, directory);
        for root in &mut self.roots {
            root.before = before(root, &tree, &mut reader);
        }
        Ok(())
    }
}

fn before(root: &Root, tree: &Tree, reader: &mut Reader<'_>) -> Before {
    let files = own_files(tree, &root.folder);
    if files.is_empty() {
        // A stack's units are seldom committed, so their absence does not make them new.
        return Before::Versions { versions: Vec::new(), is_whole: !is_generated(&root.folder) };
    }
    // The change may be the one that mends a broken lock file.
    let Ok(earlier) = reader.root(&root.folder).map(|reading| reading.root) else {
        return Before::Versions { versions: Vec::new(), is_whole: false };
    };
    let is_whole = earlier.has_lock_file || (earlier.unversioned.is_none() && !earlier.is_partly_unread());
    let has_same_versions = root.versions.iter().all(|in_use| in_use.is_among(&earlier.versions));
    let is_unchanged = if is_whole && (root.has_lock_file || root.unversioned.is_none()) {
        has_same_versions
    } else {
        // Some versions are not known on one side, so only its files can tell.
        let has_moved = |it: &InUse| {
            !it.is_among(&earlier.versions) && earlier.versions.iter().any(|old| old.provider == it.provider)
        };
        !root.versions.iter().any(has_moved)
            && contents(tree, &files) == contents(&Tree::Disk, &own_files(&Tree::Disk, &root.folder))
    };
    if is_unchanged { Before::Unchanged } else { Before::Versions { versions: earlier.versions, is_whole } }
}

fn own_files(tree: &Tree, folder: &Path) -> Vec<PathBuf> {
    let mut files = tree.files_in(folder).unwrap_or_default();
    files.retain(|file| {
        is_configuration(file) || file.extension().is_some_and(|extension| extension == "hcl")
    });
    files
}

/// A checkout may have other line endings than the repository.
fn contents(tree: &Tree, files: &[PathBuf]) -> Vec<String> {
    files.iter().map(|file| tree.read(file).unwrap_or_default().replace('\r', "")).collect()
}

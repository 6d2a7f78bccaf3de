//! What each root was before a change.

use std::path::Path;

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
    if !tree.files_in(&root.folder).unwrap_or_default().iter().any(|file| makes_a_root(file)) {
        // A stack's units are seldom committed, so their absence does not make them new.
        return Before::Versions { versions: Vec::new(), is_whole: !is_generated(&root.folder) };
    }
    // The change may be the one that mends a broken lock file.
    let Ok(earlier) = reader.root(&root.folder).map(|reading| reading.root) else {
        return Before::Versions { versions: Vec::new(), is_whole: false };
    };
    let is_whole = earlier.has_lock_file || (earlier.unversioned.is_none() && !earlier.is_partly_unread());
    let keeps = |in_use: &InUse| in_use.is_among(&earlier.versions);
    let is_unchanged = if is_whole && (root.has_lock_file || root.unversioned.is_none()) {
        root.versions.iter().all(keeps)
    } else {
        // Some versions are not known on one side, so only its files can tell.
        let was_known = |in_use: &&InUse| earlier.versions.iter().any(|old| old.provider == in_use.provider);
        let has_new_lock_file =
            tree.has(&root.folder.join(LOCK_FILE)) != Tree::Disk.has(&root.folder.join(LOCK_FILE));
        root.versions.iter().filter(was_known).all(keeps)
            && !has_new_lock_file
            && has_same_files(&earlier, root, tree)
    };
    match is_unchanged && root.conflict == earlier.conflict {
        true => Before::Unchanged,
        false => Before::Versions { versions: earlier.versions, is_whole },
    }
}

fn makes_a_root(file: &Path) -> bool {
    is_configuration(file) || file.extension().is_some_and(|extension| extension == "hcl")
}

/// What `init` has downloaded is not in the repository, and follows from what is.
fn has_same_files(earlier: &Root, root: &Root, tree: &Tree) -> bool {
    let is_downloaded =
        |file: &Path| file.iter().any(|part| part == ".terraform" || part == ".terragrunt-cache");
    // A checkout may have other line endings than the repository.
    let content = |tree: &Tree, file: &Path| tree.read(file).ok().map(|text| text.replace('\r', ""));
    let mut files = earlier.files.union(&root.files).filter(|file| !is_downloaded(file));
    files.all(|file| content(tree, file) == content(&Tree::Disk, file))
}

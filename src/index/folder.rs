//! The index's place on disk. One process at a time has it.

use std::fs::{self, DirBuilder, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use tantivy::{Index, IndexBuilder, TantivyError};

/// Each of tantivy's files ends with its footer's length and a magic number.
const FOOTER_END: u64 = 8;

pub struct Folder {
    path: PathBuf,
    _lock: File,
}

impl Folder {
    /// Fails if `data_dir` can't be written, or another server has its index.
    pub fn claim(data_dir: &Path) -> io::Result<Self> {
        fs::create_dir_all(data_dir)?;
        let lock = File::options().append(true).create(true).open(data_dir.join("terrata.index.lock"))?;
        lock.try_lock().map_err(|_| io::Error::other("another server is using it"))?;
        Ok(Self { path: data_dir.join("terrata.index"), _lock: lock })
    }

    /// The index that was last published here, if there is one. It fails if any of its files is damaged.
    pub fn open(&self) -> tantivy::Result<Option<Index>> {
        if !self.path.exists() {
            return Ok(None);
        }
        let index = Index::open_in_dir(&self.path)?;
        let files = index.directory().list_managed_files();
        // Only the files on this list are checked, so without it any would pass.
        if files.is_empty() {
            return Ok(None);
        }
        // The check panics on a file that ends inside its footer.
        let is_stub =
            |file: &&PathBuf| fs::metadata(self.path.join(file)).is_ok_and(|it| it.len() < FOOTER_END);
        if let Some(file) = files.iter().find(is_stub) {
            return Err(TantivyError::InternalError(format!("{} is cut short", file.display())));
        }
        let damaged = index.validate_checksum()?;
        if let Some(file) = damaged.iter().next() {
            return Err(TantivyError::InternalError(format!("{} fails its checksum", file.display())));
        }
        Ok(Some(index))
    }

    /// An empty index in place of the last, whose readers go on seeing what they saw.
    pub fn create(&self, builder: IndexBuilder) -> tantivy::Result<Index> {
        self.clear()?;
        let mut folder = DirBuilder::new();
        // It holds the team's notes, as the database does.
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut folder, 0o700);
        folder.recursive(true).create(&self.path)?;
        builder.create_in_dir(&self.path)
    }

    pub fn clear(&self) -> io::Result<()> {
        match fs::remove_dir_all(&self.path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
            outcome => outcome,
        }
    }
}

//! A damaged SQLite file can't be emptied, so a restore moves it out of the way.

use std::path::{Path, PathBuf};
use std::{fs, io};

use super::connect::Location;
use super::{Result, Settings, Store};

/// A database that was moved aside.
pub struct SetAside {
    from: PathBuf,
    pub to: PathBuf,
}

impl Store {
    /// `None` if it is whole, or not SQLite.
    pub async fn set_aside_if_damaged(settings: &Settings) -> Result<Option<SetAside>> {
        let Location::Sqlite(from) = settings.location()? else { return Ok(None) };
        match Self::is_whole(settings).await {
            Ok(true) => return Ok(None),
            Err(error) if !error.is_damage() => return Err(error),
            _ => {}
        }
        let to = from.with_extension(format!("damaged-{}.db", super::now()));
        rename(&from, &to)?;
        Ok(Some(SetAside { from, to }))
    }

    async fn is_whole(settings: &Settings) -> Result<bool> {
        let store = Self::open(settings).await?;
        let verdict =
            sqlx::query_scalar::<_, String>("PRAGMA integrity_check(1)").fetch_one(&store.pool).await;
        store.close().await;
        Ok(verdict? == "ok")
    }
}

impl SetAside {
    pub fn put_back(&self) -> io::Result<()> {
        rename(&self.to, &self.from)
    }
}

/// With its write-ahead log, which must never lie beside another file.
fn rename(from: &Path, to: &Path) -> io::Result<()> {
    fs::rename(from, to)?;
    for suffix in ["-wal", "-shm"] {
        let [from, to] = [from, to].map(|file| PathBuf::from(format!("{}{suffix}", file.display())));
        _ = fs::rename(&from, &to).or_else(|_| fs::remove_file(&to));
    }
    Ok(())
}

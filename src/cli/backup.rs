//! `terrata backup` and `terrata restore`.

use std::fs::File;
use std::path::Path;

use anyhow::{Context, Result};

use super::note;
use crate::service::Archive;
use crate::store::Settings;

pub async fn back_up(file: &Path, archive: &Archive) -> Result<()> {
    let rows = archive.back_up(file).await.with_context(|| format!("{} was not written", file.display()))?;
    note(format_args!("backed up {rows} rows to {}", file.display()));
    Ok(())
}

pub async fn restore(file: &Path, force: bool, settings: &Settings) -> Result<()> {
    let backup = File::open(file).with_context(|| file.display().to_string())?;
    let (rows, damaged) = Archive::restore(settings, backup, force).await.context("nothing was restored")?;
    if let Some(damaged) = damaged {
        note(format_args!(
            "the damaged database is now {}; restart any server that had it open",
            damaged.display()
        ));
    }
    note(format_args!("restored {rows} rows; everyone must sign in again"));
    Ok(())
}

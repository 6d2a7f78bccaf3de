//! What is done to the database as a whole: tokens and sessions, exports, backups.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{BufReader, BufWriter};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tempfile::NamedTempFile;

use crate::bundle::Bundle;
use crate::record::{Bug, Directory, FixList};
use crate::store::{Result, Role, Settings, SourceStatus, Store, StoreError, Token, TokenName};
use crate::terraform::Provider;

/// The database, open for writing. Opening it makes or migrates it.
#[derive(Clone)]
pub struct Archive {
    pub(super) store: Store,
    pub(super) directory: Arc<Directory>,
    pub(super) data_dir: Option<PathBuf>,
}

impl Archive {
    pub async fn open(settings: &Settings) -> Result<Self> {
        Ok(Self {
            store: Store::open(settings).await?,
            directory: Bundle::directory(),
            data_dir: settings.data_dir.clone(),
        })
    }

    /// Folds SQLite's log into its file.
    pub async fn close(&self) {
        self.store.close().await;
    }

    /// Returns the secret, which can't be had again.
    pub async fn create_token(&self, name: &TokenName, role: Role) -> Result<String> {
        self.store.create_token(name, role).await
    }

    pub async fn tokens(&self) -> Result<Vec<Token>> {
        self.store.tokens().await
    }

    /// Its sessions end with it.
    pub async fn revoke_token(&self, name: &TokenName) -> Result<()> {
        self.store.revoke_token(name).await
    }

    pub async fn token_by_secret(&self, secret: &str) -> Result<Option<Token>> {
        self.store.token_by_secret(secret).await
    }

    pub async fn token_by_session(&self, session: &str) -> Result<Option<Token>> {
        self.store.token_by_session(session).await
    }

    /// Returns a new session's secret, if `token` is valid.
    pub async fn sign_in(&self, token: &str) -> Result<Option<String>> {
        self.store.sign_in(token).await
    }

    pub async fn sign_out(&self, session: &str) -> Result<()> {
        self.store.sign_out(session).await
    }

    /// How the last sync of each source ended.
    pub async fn sources(&self) -> Result<Vec<SourceStatus>> {
        self.store.sources().await
    }

    /// Visits every bug in the order of their ids, withdrawn and merged ones too.
    pub async fn each_bug<E: From<StoreError>>(
        &self,
        visit: impl FnMut(Bug) -> std::result::Result<(), E>,
    ) -> std::result::Result<(), E> {
        self.store.each_bug(visit).await
    }

    /// Every provider's fixes, bundled and imported together.
    pub async fn fixes(&self) -> Result<Vec<(Provider, FixList)>> {
        let imported = self.store.fixes_imported_since(-1).await?.into_iter().map(|fixes| fixes.provider);
        let providers: BTreeSet<Provider> =
            self.store.bundle().providers_with_fixes().chain(imported).collect();
        let mut all = Vec::new();
        for provider in providers {
            let list = self.store.fixes(&provider).await?;
            if !list.fixes.is_empty() {
                all.push((provider, list));
            }
        }
        Ok(all)
    }

    /// The file appears whole or not at all, and only its owner can read it. Returns the number of rows.
    pub async fn back_up(&self, file: &Path) -> Result<usize> {
        let folder = std::path::absolute(file)?.with_file_name("");
        let mut out = BufWriter::new(NamedTempFile::new_in(folder)?);
        let rows = self.store.back_up(&mut out).await?;
        let temporary = out.into_inner().map_err(|failure| failure.into_error())?;
        temporary.as_file().sync_all()?;
        temporary.persist(file).map_err(|failure| failure.error)?;
        Ok(rows)
    }

    /// Replaces all data, or changes nothing. Returns the number of rows, and where a damaged database was moved to.
    pub async fn restore(settings: &Settings, backup: File, force: bool) -> Result<(usize, Option<PathBuf>)> {
        let damaged = if force { Store::set_aside_if_damaged(settings).await? } else { None };
        let store = Store::open(settings).await?;
        let restored = store.restore(BufReader::new(backup), force).await;
        store.close().await;
        if let (Some(damaged), Err(_)) = (&damaged, &restored) {
            damaged.put_back()?;
        }
        Ok((restored?, damaged.map(|damaged| damaged.to)))
    }
}

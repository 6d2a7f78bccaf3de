//! Imports and syncs, by hand or in the background.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use tokio::sync::oneshot;

use super::workers::detached;
use super::{Archive, Service};
use crate::audit::Project;
use crate::import::sync::{self, Source};
use crate::import::{ImportError, Preview, Run, Summary, changelog, git, github, read_text, records};
use crate::terraform::Provider;
use crate::upstream::Access;

type Result<T> = std::result::Result<T, ImportError>;

/// What there is to import. A provider may be given by a former address, or by a name that only one has.
pub enum Import {
    Records(PathBuf),
    Changelog {
        file: PathBuf,
        provider: Provider,
    },
    Git {
        folder: PathBuf,
        provider: Provider,
    },
    GitHub {
        repository: String,
        provider: Provider,
        access: Access,
    },
    /// The output of `gh issue list --json`.
    GitHubListing {
        repository: String,
        provider: Provider,
        file: PathBuf,
    },
}

pub struct Importer<'a>(Run<'a>);

impl Archive {
    /// A dry run does everything but commit.
    pub fn importer<'a>(&'a self, dry_run: bool, progress: &'a (dyn Fn(&str) + Sync)) -> Importer<'a> {
        Importer(Run { store: &self.store, directory: &self.directory, dry_run, lease: None, progress })
    }

    /// Of `sources`, those of these providers.
    pub fn sources_of(&self, sources: &[Source], providers: &BTreeSet<Provider>) -> Result<Vec<Source>> {
        Source::select(sources, providers, &self.directory)
    }

    /// The providers in a project's lock files that come from a public registry, or are among `sources`.
    pub fn providers_in(&self, project: &Path, sources: &[Source]) -> super::Result<BTreeSet<Provider>> {
        let project = Project::read(project, &self.directory)?;
        project.require_versions()?;
        let locked = project.roots.into_iter().flat_map(|root| root.versions);
        let is_listed = |provider: &Provider| sources.iter().any(|source| source.provider == *provider);
        Ok(locked.filter(|it| !it.is_private || is_listed(&it.provider)).map(|it| it.provider).collect())
    }

    /// The sources in `file`, or else the bundled providers' repositories.
    pub fn sources_in(&self, file: Option<&Path>) -> Result<Vec<Source>> {
        Source::list(file, &self.directory)
    }
}

impl Importer<'_> {
    pub async fn import(&self, import: Import, preview: Preview<'_>) -> Result<Summary> {
        let run = self.0;
        match import {
            Import::Records(file) => records::store(run, &records::read(&file, run.progress)?).await,
            Import::GitHub { repository, provider, access } => {
                let provider = &self.full_address(&provider)?;
                github::Import { run, repository: &repository, provider }.read_api(&access).await
            }
            Import::GitHubListing { repository, provider, file } => {
                let (provider, listing) = (&self.full_address(&provider)?, read_text(&file)?);
                github::Import { run, repository: &repository, provider }.read_listing(&listing).await
            }
            Import::Changelog { file, provider } => {
                let provider = self.full_address(&provider)?;
                let harvest = changelog::read(&read_text(&file)?, &provider, run.directory);
                let harvest = harvest.map_err(|error| error.in_file(&file))?;
                preview(&harvest.fixes);
                Ok(harvest.store(run, &provider).await?)
            }
            Import::Git { folder, provider } => {
                git::import(run, &folder, &self.full_address(&provider)?, preview).await
            }
        }
    }

    /// Returns how many sources failed.
    pub async fn sync(&self, sources: &[Source], access: &Access) -> Result<usize> {
        Ok(sync::sync(self.0, sources, access).await?)
    }

    fn full_address(&self, given: &Provider) -> Result<Provider> {
        let provider = self.0.directory.canonical(given);
        if provider.namespace().is_some() { Ok(provider) } else { Err(ImportError::NoNamespace(provider)) }
    }
}

impl Service {
    /// Syncs whenever a source's last run is `interval` ago, until this future is dropped.
    pub async fn keep_syncing(&self, sources: Vec<Source>, access: Access, interval: Duration) {
        let archive = self.archive().clone();
        let (_running, stopped) = oneshot::channel::<()>();
        detached(async move || {
            let Importer(run) = archive.importer(false, &|message| tracing::info!("sync: {message}"));
            tokio::select! { _ = stopped => {}, () = sync::keep_syncing(run, &sources, &access, interval) => {} }
        })
        .await;
    }
}

//! Runs a list of sources. One that fails does not stop the others, and only one process syncs at a time.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use serde::Deserialize;

use super::{ImportError, Run, Summary, changelog, git, github, read_text};
use crate::off_thread;
use crate::record::Directory;
use crate::store::{Lease, SourceStatus, StoreError};
use crate::terraform::Provider;
use crate::upstream::Access;

#[derive(Debug, Clone, Deserialize)]
pub struct Source {
    pub provider: Provider,
    #[serde(flatten)]
    place: Place,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Place {
    Github(String),
    Changelog(PathBuf),
    Git(PathBuf),
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct SourcesFile {
    source: Vec<Source>,
}

impl Source {
    /// The sources in `file`, whose paths are relative to it, or else the bundled providers' repositories.
    pub fn list(file: Option<&Path>, directory: &Directory) -> Result<Vec<Self>, ImportError> {
        let Some(file) = file else {
            let on_github = |(provider, url): (&Provider, &str)| {
                let place = Place::Github(url.strip_prefix("https://github.com/")?.into());
                Some(Self { provider: provider.clone(), place })
            };
            return Ok(directory.repositories().filter_map(on_github).collect());
        };
        let malformed = |error| {
            ImportError::Format(format!(
                "{}: each [[source]] needs `provider` and one of `github`, `changelog` and `git`: {error}",
                file.display()
            ))
        };
        let SourcesFile { mut source } = toml::from_str(&read_text(file)?).map_err(malformed)?;
        for source in &mut source {
            source.provider = directory.canonical(&source.provider);
            if let Place::Changelog(path) | Place::Git(path) = &mut source.place {
                *path = file.with_file_name("").join(&path);
            }
        }
        Ok(source)
    }

    /// Those of `providers` and their twins. A provider that has none gets the repository that the registries require.
    pub fn select(
        sources: &[Self],
        providers: &BTreeSet<Provider>,
        directory: &Directory,
    ) -> Result<Vec<Self>, ImportError> {
        let mut selected: Vec<Self> = Vec::new();
        for provider in providers.iter().map(|provider| directory.canonical(provider)) {
            let is_of = |source: &&Self| {
                source.provider == provider || directory.twin(&provider) == Some(&source.provider)
            };
            let mut own: Vec<Self> = sources.iter().filter(is_of).cloned().collect();
            if own.is_empty() && provider.namespace().is_none() {
                return Err(ImportError::NoNamespace(provider));
            } else if own.is_empty() {
                let place = directory.tracker(&provider).map(Place::Github);
                own.extend(place.map(|place| Self { provider, place }));
            }
            own.retain(|source| selected.iter().all(|earlier| earlier.name() != source.name()));
            selected.extend(own);
        }
        Ok(selected)
    }

    fn name(&self) -> String {
        match &self.place {
            Place::Github(repository) => github::Import::source_name(repository),
            Place::Changelog(path) => format!("changelog {}", path.display()),
            Place::Git(path) => format!("git {}", path.display()),
        }
    }

    async fn run(&self, run: Run<'_>, access: &Access) -> Result<Summary, ImportError> {
        let (provider, directory) = (self.provider.clone(), Arc::clone(run.directory));
        match self.place.clone() {
            Place::Changelog(path) => {
                Ok(off_thread(move || changelog::read(&read_text(&path)?, &provider, &directory))
                    .await?
                    .store(run, &self.provider)
                    .await?)
            }
            Place::Git(path) => git::import(run, &path, &provider, &mut |_| ()).await,
            Place::Github(repository) => {
                let import = github::Import { run, repository: &repository, provider: &provider };
                import.read_api(access).await
            }
        }
    }
}

/// Returns how many sources failed.
pub async fn sync(run: Run<'_>, sources: &[Source], access: &Access) -> Result<usize, StoreError> {
    let lease = run.store.take_lease().await?;
    let run = Run { lease: Some(&lease), ..run };
    let work = async {
        let (mut failures, mut is_paused) = (0, false);
        for source in stalest_first(sources, &run.store.sources().await?) {
            if is_paused && matches!(source.place, Place::Github(_)) {
                failures += 1;
                continue;
            }
            let result = source.run(run, access).await;
            is_paused |= matches!(result, Err(ImportError::Paused(_)));
            let outcome = result.as_ref().map_or_else(|error| format!("failed: {error}"), Summary::to_string);
            (run.progress)(&format!("{}: {outcome}", source.name()));
            failures += usize::from(result.is_err());
            if !run.dry_run {
                run.store.record_run(&source.name(), result.is_ok(), &outcome).await?;
            }
        }
        Ok(failures)
    };
    let renewal = async {
        loop {
            tokio::time::sleep(Duration::from_secs(Lease::SECONDS.unsigned_abs() / 4)).await;
            if let Err(lost @ StoreError::LeaseLost) = run.store.renew_lease(&lease).await {
                return Err(lost);
            }
        }
    };
    let result = tokio::select! { done = work => done, lost = renewal => lost };
    run.store.release_lease(&lease).await?;
    result
}

/// When a rate limit ends a sync, the next one gets to the sources that this one did not.
fn stalest_first<'a>(sources: &'a [Source], runs: &[SourceStatus]) -> Vec<&'a Source> {
    let mut sources: Vec<&Source> = sources.iter().collect();
    sources.sort_by_cached_key(|source| {
        runs.iter().find(|last| last.name == source.name()).map(|last| last.ran_at)
    });
    sources
}

/// Syncs whenever a source's last run, by any replica, is `interval` ago.
pub async fn keep_syncing(run: Run<'_>, sources: &[Source], access: &Access, interval: Duration) {
    let due = || async {
        let runs = run.store.sources().await?;
        let is_fresh = |source: &Source| {
            runs.iter().any(|last| {
                last.name == source.name()
                    && last.ran_at.duration_until(jiff::Timestamp::now()).unsigned_abs() < interval
            })
        };
        let due: Vec<Source> = sources.iter().filter(|source| !is_fresh(source)).cloned().collect();
        if due.is_empty() { Ok(0) } else { sync(run, &due, access).await }
    };
    loop {
        match due().await {
            Ok(_) | Err(StoreError::LeaseLost) => {}
            Err(error) => tracing::warn!(%error, "the sync did not finish"),
        }
        tokio::time::sleep(interval.min(Duration::from_secs(60))).await;
    }
}

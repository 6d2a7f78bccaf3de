//! `terrata import` and `terrata sync`.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use clap::{Args, Subcommand};
use serde::Serialize;

use super::{Data, emit, note};
use crate::import::sync::Source;
use crate::import::{self, Harvest, Run, Summary, changelog, git, github, read_text, records};
use crate::record::{Bug, Directory, Fix};
use crate::render::counted;
use crate::store::Store;
use crate::terraform::Provider;

#[derive(Args)]
pub struct ImportArguments {
    #[command(subcommand)]
    source: Kind,
    /// Show what would be imported, and store nothing
    #[arg(long, global = true)]
    dry_run: bool,
}

#[derive(Subcommand)]
enum Kind {
    /// Bugs from JSON Lines as `export` writes them, or from one .toml record; all or nothing
    Records { file: PathBuf },
    /// Every released fix in a provider's changelog; a dry run prints them as JSON Lines
    Changelog {
        file: PathBuf,
        #[command(flatten)]
        of: Of,
    },
    /// Fixes from a provider's git history, each with its first stable tag; a dry run prints them as JSON Lines
    Git {
        dir: PathBuf,
        #[command(flatten)]
        of: Of,
    },
    /// Bugs from a repository's issues and fixes from its releases, since the last run
    Github {
        #[arg(value_name = "OWNER/REPO", value_parser = repository)]
        repository: String,
        #[command(flatten)]
        of: Of,
        /// Read the output of `gh issue list --json` instead of calling the API
        #[arg(long, value_name = "FILE")]
        from_file: Option<PathBuf>,
        #[command(flatten)]
        github: GitHub,
    },
}

#[derive(Args)]
struct Of {
    /// The provider that it is about, such as hashicorp/aws
    #[arg(long, value_name = "NAMESPACE/TYPE", value_parser = provider)]
    provider: Provider,
}

#[derive(Args)]
pub struct GitHub {
    /// For GitHub Enterprise Server, https://HOST/api/v3. The token comes from GITHUB_TOKEN or GH_TOKEN
    #[arg(
        long,
        env = "TERRATA_GITHUB_API_URL",
        default_value = "https://api.github.com",
        value_name = "URL"
    )]
    github_api_url: String,
}

#[derive(Args)]
pub struct SyncArguments {
    /// A TOML file of [[source]] tables
    #[arg(env = "TERRATA_SOURCES")]
    sources: Option<PathBuf>,
    /// Show what would be imported, and store nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    github: GitHub,
}

impl GitHub {
    pub fn access(&self) -> github::Access {
        let token = ["GITHUB_TOKEN", "GH_TOKEN"]
            .iter()
            .filter_map(|name| std::env::var(name).ok())
            .find(|token| !token.is_empty());
        github::Access { api_url: self.github_api_url.clone(), token }
    }
}

fn provider(text: &str) -> Result<Provider> {
    let provider = Directory::bundled().canonical(&text.parse()?);
    ensure!(provider.namespace().is_some(), "write NAMESPACE/TYPE, such as hashicorp/aws");
    Ok(provider)
}

fn repository(text: &str) -> Result<String> {
    let name = text.trim_start_matches("https://github.com/").trim_end_matches('/');
    let is_valid =
        name.split('/').count() == 2 && name.chars().all(|c| c.is_ascii_alphanumeric() || "/-_.".contains(c));
    ensure!(is_valid, "write OWNER/REPO, such as hashicorp/terraform-provider-aws");
    Ok(name.into())
}

fn run<'a>(store: &'a Store, directory: &'a Arc<Directory>, dry_run: bool) -> Run<'a> {
    Run { store, directory, dry_run, lease: None, progress: &|message| note(message) }
}

pub async fn import(ImportArguments { source, dry_run }: ImportArguments, data: &Data) -> Result<()> {
    let store = data.store().await?;
    let directory = &Arc::new(Directory::bundled());
    let run = run(&store, directory, dry_run);
    let summary = match source {
        Kind::Records { file } => {
            let text = read_text(&file)?;
            let bugs = match file.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("toml"))
            {
                true => Bug::from_toml(&text)
                    .map_err(anyhow::Error::from)
                    .and_then(|bug| Ok(vec![bug.admitted()?])),
                false => records::parse(&text, |warning| note(format_args!("warning: {warning}")))
                    .map_err(Into::into),
            };
            drop(text);
            records::store(run, &bugs.with_context(|| file.display().to_string())?).await?
        }
        Kind::Changelog { file, of } => {
            let harvest = changelog::read(&read_text(&file)?, &of.provider, directory)
                .with_context(|| file.display().to_string())?;
            store_fixes(run, harvest, "line", &of.provider).await?
        }
        Kind::Git { dir, of } => {
            store_fixes(run, git::read(&dir, &of.provider, directory)?, "commit", &of.provider).await?
        }
        Kind::Github { repository, of, from_file, github } => {
            let import = github::Import { run, repository: &repository, provider: &of.provider };
            match from_file {
                Some(file) => import.read_listing(&read_text(&file)?).await?,
                None => import.read_api(&github.access()).await?,
            }
        }
    };
    note(format_args!("{summary}{}", if dry_run { " (dry run: nothing was stored)" } else { "" }));
    Ok(())
}

async fn store_fixes<Place: Serialize>(
    run: Run<'_>,
    harvest: Harvest<Place>,
    place_name: &str,
    provider: &Provider,
) -> Result<Summary> {
    (run.progress)(&format!("found {}", counted(harvest.fixes.len(), "fix")));
    for (place, fix) in harvest.fixes.iter().filter(|_| run.dry_run) {
        let Fix { version, kind, resource_types, attributes, refs } = fix;
        let row = serde_json::json!({place_name: place, "version": version, "kind": kind, "resource_types": resource_types, "attributes": attributes, "refs": refs});
        emit(&format!("{row}\n"))?;
    }
    Ok(harvest.store(run, provider).await?)
}

pub async fn sync(arguments: SyncArguments, data: &Data) -> Result<()> {
    let directory = &Arc::new(Directory::bundled());
    let sources = Source::list(arguments.sources.as_deref(), directory)?;
    let store = data.store().await?;

    let failures =
        import::sync::sync(run(&store, directory, arguments.dry_run), &sources, &arguments.github.access())
            .await?;
    ensure!(failures == 0, "{failures} of {} failed", counted(sources.len(), "source"));
    note(format_args!("synced {}", counted(sources.len(), "source")));
    Ok(())
}

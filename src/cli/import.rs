//! `terrata import` and `terrata sync`.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::{Args, Subcommand};
use serde_json::json;

use super::{emit, note};
use crate::import::Provenance;
use crate::record::Fix;
use crate::service::{Archive, Import};
use crate::terraform::Provider;
use crate::text::counted;
use crate::upstream::Access;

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
    /// Fixes from a provider's git history, with the attributes and functions that they changed, since the last run; a dry run prints them as JSON Lines
    Git {
        dir: PathBuf,
        #[command(flatten)]
        of: Of,
    },
    /// Bugs from a repository's issues and fixes from its releases and changelog, since the last run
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
    #[arg(long, value_name = "NAMESPACE/TYPE")]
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
    /// Only this provider; may be repeated
    #[arg(long, value_name = "NAMESPACE/TYPE", value_parser = public_provider)]
    provider: Vec<Provider>,
    /// Only the providers in this project's lock files
    #[arg(long = "for", value_name = "DIR")]
    project: Option<PathBuf>,
    /// Show what would be imported, and store nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    github: GitHub,
}

impl GitHub {
    pub fn access(&self) -> Access {
        let token = ["GITHUB_TOKEN", "GH_TOKEN"]
            .iter()
            .filter_map(|name| std::env::var(name).ok())
            .find(|token| !token.is_empty());
        Access { api_url: self.github_api_url.clone(), token }
    }
}

fn repository(text: &str) -> Result<String> {
    let name = text.trim_start_matches("https://github.com/").trim_end_matches('/');
    let is_valid =
        name.split('/').count() == 2 && name.chars().all(|c| c.is_ascii_alphanumeric() || "/-_.".contains(c));
    ensure!(is_valid, "write OWNER/REPO, such as hashicorp/terraform-provider-aws");
    Ok(name.into())
}

/// A provider without a source is looked for on GitHub by its name, which a private one should keep to itself.
fn public_provider(text: &str) -> Result<Provider> {
    ensure!(
        !Provider::is_private(text),
        "it is from a private registry; give it a [[source]], and name it without its host"
    );
    Ok(text.parse()?)
}

impl From<Kind> for Import {
    fn from(kind: Kind) -> Self {
        match kind {
            Kind::Records { file } => Self::Records(file),
            Kind::Changelog { file, of } => Self::Changelog { file, provider: of.provider },
            Kind::Git { dir, of } => Self::Git { folder: dir, provider: of.provider },
            Kind::Github { repository, of, from_file: Some(file), .. } => {
                Self::GitHubListing { repository, provider: of.provider, file }
            }
            Kind::Github { repository, of, from_file: None, github } => {
                Self::GitHub { repository, provider: of.provider, access: github.access() }
            }
        }
    }
}

pub async fn import(ImportArguments { source, dry_run }: ImportArguments, archive: &Archive) -> Result<()> {
    let mut preview = String::new();
    let mut add_to_preview = |fixes: &[(Provenance, Fix)]| {
        if dry_run {
            preview.extend(fixes.iter().map(preview_line));
        }
    };
    let importer = archive.importer(dry_run, &|message| note(message));
    let summary = importer.import(source.into(), &mut add_to_preview).await?;
    emit(&preview)?;
    note(format_args!("{summary}{}", if dry_run { " (dry run: nothing was stored)" } else { "" }));
    Ok(())
}

fn preview_line((provenance, fix): &(Provenance, Fix)) -> String {
    let (place_name, place) = match provenance {
        Provenance::Line(number) => ("line", json!(number)),
        Provenance::Commit(hash) => ("commit", json!(hash)),
    };
    let Fix { version, kind, resource_types, attributes, refs, symptom, commit } = fix;
    let changed = commit.iter().flat_map(|commit| &commit.attributes).map(|it| &it.name);
    let attributes: Vec<_> = attributes.iter().chain(changed.filter(|it| !attributes.contains(it))).collect();
    let functions: Vec<_> = commit.iter().flat_map(|commit| &commit.functions).map(|it| &it.name).collect();
    let row = json!({
        place_name: place, "version": version, "kind": kind, "resource_types": resource_types,
        "attributes": attributes, "refs": refs, "symptom": symptom, "functions": functions,
    });
    format!("{row}\n")
}

pub async fn sync(arguments: SyncArguments, archive: &Archive) -> Result<()> {
    let mut sources = archive.sources_in(arguments.sources.as_deref())?;
    if arguments.project.is_some() || !arguments.provider.is_empty() {
        let locked = arguments.project.map(|project| archive.providers_in(&project, &sources)).transpose()?;
        let providers = locked.into_iter().flatten().chain(arguments.provider).collect();
        sources = archive.sources_of(&sources, &providers)?;
        ensure!(
            !sources.is_empty(),
            "none of these providers has a source; name one in a file of [[source]] tables"
        );
    }
    let importer = archive.importer(arguments.dry_run, &|message| note(message));
    let failures = importer.sync(&sources, &arguments.github.access()).await?;
    ensure!(failures == 0, "{failures} of {} failed", counted(sources.len(), "source"));
    note(format_args!("synced {}", counted(sources.len(), "source")));
    Ok(())
}

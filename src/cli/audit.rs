//! `terrata audit` and `terrata upgrade-check`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Result;
use clap::builder::BoolishValueParser;
use clap::{Args, ValueEnum};

use super::remote::Server;
use super::summary::Summary;
use super::{Data, emit, emit_json, exit_code, note, text_style};
use crate::audit::{AuditReport, IgnoreList, Plan, Project, read_lock_file};
use crate::bundle::Bundle;
use crate::render::{self, Style};
use crate::service::{Advisor, Consulted};
use crate::terraform::{Provider, Version};

const INCOMPLETE: u8 = 3;

#[derive(Args)]
pub struct AuditArguments {
    /// A root module, or a folder with many
    #[arg(default_value = ".")]
    dir: PathBuf,
    /// The lock file before a change: report only what the change fixes and walks into
    #[arg(long, value_name = "FILE")]
    base: Option<PathBuf>,
    /// The same for every root, against a git revision such as origin/main
    #[arg(long, value_name = "REF", conflicts_with = "base")]
    base_ref: Option<String>,
    /// The output of `terraform show -json PLANFILE`: report only on the resources that it changes
    #[arg(long, value_name = "FILE")]
    plan: Option<PathBuf>,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    server: Server,
}

#[derive(Args)]
pub struct UpgradeArguments {
    /// Such as hashicorp/aws
    provider: Provider,
    from: Version,
    to: Version,
    /// A project: report only on the resource types that it uses
    dir: Option<PathBuf>,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    server: Server,
}

#[derive(Args)]
struct Output {
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    summary: Summary,
    /// List everything, instead of counting what is less sure or less near
    #[arg(long)]
    all: bool,
    /// Exit 3 if a root or module was not read, a provider is not covered, or a version is newer than the data
    #[arg(long, env = "TERRATA_STRICT", value_parser = BoolishValueParser::new())]
    strict: bool,
    /// Findings to leave out [default: .terrata-ignore.toml in DIR, or else in this folder]
    #[arg(long, env = "TERRATA_IGNORE_FILE", value_name = "FILE")]
    ignore_file: Option<PathBuf>,
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum Format {
    #[default]
    Text,
    Json,
    Markdown,
    Sarif,
}

pub fn audit(arguments: AuditArguments, data: &Data) -> Result<ExitCode> {
    let directory = Bundle::directory();
    let mut project = Project::read(&arguments.dir, &directory)?;
    if let Some(plan) = &arguments.plan {
        project.narrow_to(&Plan::read(plan)?, &directory);
    }
    if let Some(base) = &arguments.base {
        project.compare_with(&read_lock_file(base)?, &directory)?;
    }
    if let Some(revision) = &arguments.base_ref {
        project.compare_with_revision(revision, &directory)?;
    }
    let ignore = arguments.output.ignore_list(Some(&arguments.dir))?;
    let report = arguments.server.consultant(data).ask(|advisor| advisor.audit(&project, &ignore))?;
    let status = arguments.output.print(report)?;
    // Even without `--strict`, a project in which no version is known must not pass.
    if !arguments.output.strict {
        project.require_versions()?;
    }
    Ok(status)
}

pub fn upgrade_check(arguments: UpgradeArguments, data: &Data) -> Result<ExitCode> {
    let UpgradeArguments { provider, from, to, dir, output, server } = arguments;
    let project = dir.as_deref().map(|dir| Project::read(dir, &Bundle::directory())).transpose()?;
    let ignore = output.ignore_list(dir.as_deref())?;
    let check = |advisor: &Advisor| advisor.check_upgrade(&provider, [&from, &to], project.as_ref(), &ignore);
    output.print(server.consultant(data).ask(check)?)
}

impl Output {
    fn ignore_list(&self, project: Option<&Path>) -> Result<IgnoreList> {
        let mut usual =
            project.into_iter().chain([Path::new(".")]).map(|folder| folder.join(IgnoreList::FILE_NAME));
        let file = self.ignore_file.clone().or_else(|| usual.find(|file| file.exists()));
        Ok(file.as_deref().map(IgnoreList::read).transpose()?.unwrap_or_default())
    }

    fn print(&self, Consulted { found: mut report, caveat }: Consulted<AuditReport>) -> Result<ExitCode> {
        report.problems.extend(caveat);
        let report = &report;
        match self.format {
            Format::Text => emit(&render::audit(report, text_style(std::io::stdout()), self.all))?,
            Format::Markdown => emit(&render::audit(report, Style::Markdown, self.all))?,
            Format::Json => emit_json(report)?,
            Format::Sarif => emit_json(&render::sarif(report, self.all))?,
        }
        self.summary.append(|| render::audit(report, Style::Markdown, self.all))?;
        // The other formats usually go to a file, where nobody would see these.
        if !matches!(self.format, Format::Text) {
            report.problems.iter().for_each(|problem| note(format_args!("warning: {problem}")));
        }
        let is_clean = report.affected().is_empty();
        Ok(if is_clean && self.strict && !report.is_complete {
            INCOMPLETE.into()
        } else {
            exit_code(is_clean)
        })
    }
}

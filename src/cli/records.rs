//! `terrata export`, `terrata new` and `terrata lint`.

use std::fs;
use std::io::{self, BufWriter, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use clap::Args;
use walkdir::WalkDir;

use super::{emit, exit_code, note, read_paste};
use crate::bundle::Bundle;
use crate::curation::Draft;
use crate::record::BugId;
use crate::render::printable;
use crate::service::{Advisor, Archive, Linter};
use crate::terraform::Provider;
use crate::text;
use crate::text::counted;

#[derive(Args)]
pub struct ExportArguments {
    /// Write the fixes instead, one tab-separated file for each provider
    #[arg(long, value_name = "DIR")]
    fixes: Option<PathBuf>,
}

#[derive(Args)]
pub struct NewArguments {
    /// The error [default: standard input]
    file: Option<PathBuf>,
    /// The upstream issue; its number goes into the id
    #[arg(long)]
    url: Option<String>,
    /// Needed only if the error does not show it
    #[arg(long, value_name = "NAMESPACE/TYPE")]
    provider: Option<Provider>,
    #[arg(long)]
    id: Option<BugId>,
    /// Write PROVIDER/ID.toml under this folder, such as seed-data/bugs, instead of printing it
    #[arg(long, value_name = "DIR")]
    into: Option<PathBuf>,
}

const WHAT_TO_ADD: &str = r#"
# Add what your sources say, and nothing more. Plain fields go above `samples`:
#   url = "https://github.com/OWNER/REPO/issues/1"
#   summary = "The trigger and the cause, in your own words."
#   seen_in = ["1.2.0"]
#
# [[affected]]
# introduced = "1.1.0"
# fixed = "1.3.0"
#
# [fix]
# certainty = "confirmed"
# evidence = "changelog: 1.3.0 cites the issue"
# url = "https://github.com/OWNER/REPO/pull/2"
#
# [[workarounds]]
# text = "What someone in the thread says worked."
"#;

pub async fn export(arguments: ExportArguments, archive: &Archive) -> Result<()> {
    let Some(folder) = arguments.fixes else {
        let mut out = BufWriter::new(io::stdout());
        archive.each_bug(|bug| anyhow::Ok(writeln!(out, "{}", bug.to_json())?)).await?;
        return Ok(out.flush()?);
    };
    fs::create_dir_all(&folder).with_context(|| folder.display().to_string())?;
    for (provider, fixes) in archive.fixes().await? {
        let file = folder.join(format!("{}.tsv", provider.as_str().replace('/', "--")));
        fs::write(&file, fixes.to_string()).with_context(|| file.display().to_string())?;
    }
    Ok(())
}

pub fn new(arguments: NewArguments) -> Result<()> {
    let reading = read_paste(arguments.file.as_deref())?;
    let Draft { mut bug, already_matches, .. } =
        Advisor::of_bundle(Bundle::new(true)).draft(&reading, arguments.provider)?;
    already_matches.iter().for_each(|known| {
        note(format_args!("note: this error already matches {}: {}", known.id, known.title))
    });
    let number = arguments
        .url
        .as_deref()
        .and_then(|url| url.split('#').next()?.rsplit('/').next()?.parse::<u32>().ok());
    bug.id = arguments
        .id
        .or_else(|| format!("{}-{}", bug.provider.name(), number?).parse().ok())
        .unwrap_or(bug.id);
    bug.url = arguments.url;
    let bug = bug.admitted().context("give the provider with --provider, and the issue with --url")?;
    let text = bug.to_toml()? + WHAT_TO_ADD;
    let Some(folder) = arguments.into.map(|folder| folder.join(bug.provider.as_str().replace('/', "--")))
    else {
        return Ok(emit(&text)?);
    };
    let file = folder.join(format!("{}.toml", bug.id));
    let written =
        fs::create_dir_all(&folder).and_then(|()| fs::File::create_new(&file)?.write_all(text.as_bytes()));
    written.with_context(|| file.display().to_string())?;
    Ok(emit(&format!("{}\n", file.display()))?)
}

pub fn lint(paths: &[PathBuf]) -> Result<ExitCode> {
    let mut files = Vec::new();
    for entry in paths.iter().flat_map(|path| WalkDir::new(path).sort_by_file_name()) {
        let entry = entry?;
        let is_record =
            entry.depth() == 0 || entry.path().extension().is_some_and(|extension| extension == "toml");
        files.extend((is_record && !entry.file_type().is_dir()).then(|| entry.into_path()));
    }
    ensure!(!files.is_empty(), "there is no .toml record to check");
    let mut linter = Linter::new();
    let mut faulty = 0;
    for file in &files {
        let faults = match text::read_file(file) {
            Ok(record) => linter.faults(&record),
            Err(error) => vec![error.to_string()],
        };
        faults.iter().try_for_each(|fault| emit(&printable(&format!("{}: {fault}\n", file.display()))))?;
        faulty += usize::from(!faults.is_empty());
    }
    note(format_args!("{} checked, {faulty} with faults", counted(files.len(), "record")));
    Ok(exit_code(faulty == 0))
}

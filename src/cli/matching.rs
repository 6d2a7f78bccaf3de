//! `terrata match` and `terrata scrub`.

use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Result, ensure};
use clap::builder::BoolishValueParser;
use clap::{Args, ValueEnum};
#[cfg(unix)]
use tokio::signal::unix::{SignalKind, signal};

use super::import::GitHub;
use super::remote::Server;
use super::{Data, emit, emit_json, exit_code, input, note, read_paste, text_style};
use crate::audit::{LOCK_FILE, read_lock_file};
use crate::matcher::{self, Given, GivenVersion};
use crate::paste::PasteError;
use crate::plan::ChangeAction;
use crate::render::{self, Style, printable};
use crate::signature::Reading;
use crate::terraform::LockFile;

#[derive(Args)]
pub struct Arguments {
    /// A log or a plan of any size, in any rendering [default: standard input]
    file: Option<PathBuf>,
    /// The version of the provider that failed; repeat it as NAMESPACE/TYPE=VERSION for several
    #[arg(long, env = "TERRATA_PROVIDER_VERSION", value_delimiter = ',', value_name = "VERSION")]
    provider_version: Vec<GivenVersion>,
    /// Where to find provider versions [default: .terraform.lock.hcl in this folder, if there is one]
    #[arg(long, env = "TERRATA_LOCK_FILE", value_name = "FILE")]
    lock_file: Option<PathBuf>,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// Pass the input through as it arrives, prompts included, then add the answer; exits 0 with or without a match
    #[arg(long)]
    tee: bool,
    /// Also search the provider's issues on GitHub. Only the resource type, an attribute and the tool's own words are sent
    #[arg(long, env = "TERRATA_MATCH_UPSTREAM", value_parser = BoolishValueParser::new())]
    upstream: bool,
    #[command(flatten)]
    github: GitHub,
    #[command(flatten)]
    server: Server,
}

#[derive(Clone, Copy, Default, PartialEq, ValueEnum)]
enum Format {
    #[default]
    Text,
    Json,
    Markdown,
}

pub fn run(arguments: Arguments, data: &Data) -> Result<ExitCode> {
    // Nothing else may fail first: a reader that quits early would kill the apply that feeds it.
    let file = arguments.file.as_deref();
    let reading = if arguments.tee { read_through(file)? } else { read_paste(file)? };
    let has_failed = reading.findings.iter().any(|finding| !finding.diagnostic.is_tolerated());
    let may_be_silent = arguments.tee && !has_failed && arguments.format != Format::Json;
    if may_be_silent && reading.changes.iter().all(|finding| finding.change.action != ChangeAction::Replace) {
        return Ok(ExitCode::SUCCESS);
    }
    let answer = || {
        let given = Given::new(arguments.provider_version, lock_file(arguments.lock_file.as_deref())?)?;
        let advisor = arguments.server.advisor(data)?;
        anyhow::Ok(match arguments.upstream && !may_be_silent {
            true => advisor.answer_with_upstream(&reading, &given, arguments.github.access())?,
            false => advisor.answer(&reading, &given)?,
        })
    };
    let answer = match answer() {
        Ok(answer) if !may_be_silent || answer.has_matched_replacement() => answer,
        Err(error) if !may_be_silent => return Err(error),
        // Nothing that goes wrong here may fail a run that has succeeded.
        _ => return Ok(ExitCode::SUCCESS),
    };
    emit(if arguments.tee { "\n" } else { "" })?;
    match arguments.format {
        Format::Text => emit(&render::answer(&answer, text_style()))?,
        Format::Markdown => emit(&render::answer(&answer, Style::Markdown))?,
        Format::Json => emit_json(&answer)?,
    }
    Ok(exit_code(arguments.tee || answer.has_confident_match()))
}

pub fn scrub(file: Option<&Path>) -> Result<()> {
    let reading = read_paste(file)?;
    ensure!(
        !reading.findings.is_empty() || !reading.changes.is_empty(),
        "no error was found in the input, and no change of a plan"
    );
    emit(&printable(&reading.samples().join("\n")))?;
    matcher::warnings(&reading).iter().for_each(note);
    Ok(())
}

/// A lock file that was only found, and not asked for, is no reason to withhold the answer.
fn lock_file(given: Option<&Path>) -> Result<Option<LockFile>> {
    let nearby = Path::new(LOCK_FILE);
    Ok(match given {
        Some(path) => Some(read_lock_file(path)?),
        None if nearby.exists() => {
            read_lock_file(nearby).inspect_err(|error| note(format_args!("warning: {error}"))).ok()
        }
        None => None,
    })
}

fn read_through(file: Option<&Path>) -> Result<Reading> {
    // Ctrl-C reaches the whole pipeline. Terraform then stops cleanly, and needs its output read until it has.
    // The handler stays installed for the life of the process.
    #[cfg(unix)]
    crate::small_runtime()?.block_on(async { signal(SignalKind::interrupt()).map(drop) })?;
    let mut tee = Tee(input(file)?);
    match Reading::from_input(&mut tee) {
        Err(PasteError::Empty | PasteError::Binary) => {
            Ok(io::copy(&mut tee, &mut io::sink()).map(|_| Reading::default())?)
        }
        reading => Ok(reading?),
    }
}

/// Copies what is read to standard output at once, since a prompt does not end its line.
struct Tee<R>(R);

impl<R: Read> Read for Tee<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.0.read(buffer)?;
        let mut out = io::stdout().lock();
        // The input is read to its end even if nobody reads the output any more.
        _ = out.write_all(&buffer[..length]).and_then(|()| out.flush());
        Ok(length)
    }
}

//! What `match` and `run` share: their options, and the way from a log to a printed answer.

use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::builder::BoolishValueParser;
use clap::{Args, ValueEnum};

use super::import::GitHub;
use super::invocation::Invocation;
use super::remote::Server;
use super::summary::Summary;
use super::{json, note};
use crate::audit::{find_lock_file, read_lock_file};
use crate::matcher::{Answer, Given, GivenVersion};
use crate::paste::{Input, NO_UNIT, PasteError};
use crate::plan::ChangeAction;
use crate::render::{self, Style};
use crate::service::{Consultant, Consulted};
use crate::signature::Reading;
use crate::terraform::LockFile;

#[derive(Args)]
pub struct Question {
    /// The version of the provider that failed; repeat it as NAMESPACE/TYPE=VERSION for several
    #[arg(long, env = "TERRATA_PROVIDER_VERSION", value_delimiter = ',', value_name = "VERSION")]
    provider_version: Vec<GivenVersion>,
    /// Where to find provider versions [default: the .terraform.lock.hcl of the folder or unit that failed]
    #[arg(long, env = "TERRATA_LOCK_FILE", value_name = "FILE")]
    lock_file: Option<PathBuf>,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    summary: Summary,
    /// Also search the provider's issues on GitHub. Only the resource type, an attribute and the tool's own words are sent
    #[arg(long, env = "TERRATA_MATCH_UPSTREAM", value_parser = BoolishValueParser::new())]
    upstream: bool,
    #[command(flatten)]
    github: GitHub,
    #[command(flatten)]
    pub server: Server,
    #[arg(skip)]
    pub invocation: Invocation,
    /// Settings that could not be used, which the answer owns up to.
    #[arg(skip)]
    pub complaints: Vec<String>,
}

#[derive(Clone, Copy, Default, PartialEq, ValueEnum)]
enum Format {
    #[default]
    Text,
    Json,
    Markdown,
}

impl Question {
    pub fn read(&self, input: impl Read, kind: Input) -> Result<Reading, PasteError> {
        let mut reading = Reading::beside_lock_files(input, kind, &|unit| match self.lock_file {
            Some(_) => None,
            None => nearby_lock_file(&self.invocation.folder_of(unit)),
        })?;
        self.invocation.complete(&mut reading.hints);
        Ok(reading)
    }

    pub fn answer(&self, reading: &Reading, consultant: &Consultant) -> Result<Answer> {
        let lock_file = self.lock_file.as_deref().map(read_lock_file).transpose()?;
        let given =
            Given::new(self.provider_version.clone(), lock_file.or_else(|| self.usual_lock_file(reading)))?;
        self.ask(reading, &given, consultant, self.upstream)
    }

    /// For a run that was only watched: `None` unless it has an error or a known bug's replacement.
    pub fn answer_if_needed(&mut self, reading: &Reading, consultant: &Consultant) -> Result<Option<Answer>> {
        let has_error = reading.findings.iter().any(|finding| !finding.diagnostic.is_tolerated());
        if has_error || self.format == Format::Json {
            let given = self.usable_versions(reading);
            return self.ask(reading, &given, consultant, self.upstream).map(Some);
        }
        if reading.changes.iter().all(|finding| finding.change.action != ChangeAction::Replace) {
            return Ok(None);
        }
        let given = self.usable_versions(reading);
        Ok(self.ask(reading, &given, consultant, false).ok().filter(Answer::has_matched_replacement))
    }

    /// `text_style` is the style of the text format.
    pub fn render(&self, answer: &Answer, text_style: Style) -> Result<String> {
        Ok(match self.format {
            Format::Text => render::answer(answer, text_style),
            Format::Markdown => render::answer(answer, Style::Markdown),
            Format::Json => json(answer)?,
        })
    }

    pub fn summarise(&self, answer: &Answer) -> Result<()> {
        self.summary.append(|| render::answer(answer, Style::Markdown))
    }

    fn ask(
        &self,
        reading: &Reading,
        given: &Given,
        consultant: &Consultant,
        upstream: bool,
    ) -> Result<Answer> {
        let Consulted { found: mut answer, caveat } =
            consultant.answer(reading, given, upstream.then(|| self.github.access()))?;
        answer.warnings.splice(..0, caveat.into_iter().chain(self.complaints.clone()));
        Ok(answer)
    }

    /// The output of a run can't be had again, so a faulty setting must not cost its answer.
    fn usable_versions(&mut self, reading: &Reading) -> Given {
        let mut complain = |error: &dyn std::error::Error| self.complaints.push(unused_setting(error));
        let lock_file = self
            .lock_file
            .as_deref()
            .map(|path| read_lock_file(path).inspect_err(|error| complain(error)).ok());
        let given = Given::new(self.provider_version.clone(), None).inspect_err(|error| complain(error));
        Given {
            lock_file: lock_file.unwrap_or_else(|| self.usual_lock_file(reading)),
            ..given.unwrap_or_default()
        }
    }

    /// Where units have lock files of their own, that of the folder above them does not speak for them.
    fn usual_lock_file(&self, reading: &Reading) -> Option<LockFile> {
        if reading.hints.releases.has_locked_units() {
            None
        } else {
            nearby_lock_file(&self.invocation.folder_of(NO_UNIT))
        }
    }
}

pub fn unused_setting(cause: impl std::fmt::Display) -> String {
    format!("A setting was not used: {cause}.")
}

/// A lock file that was only found, and not asked for, is no reason to withhold the answer.
fn nearby_lock_file(folder: &Path) -> Option<LockFile> {
    read_lock_file(&find_lock_file(folder)?).inspect_err(|error| note(format_args!("warning: {error}"))).ok()
}

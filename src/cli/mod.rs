//! The command line. Data goes to standard output; progress, summaries and errors to standard error.

mod audit;
mod backup;
mod browse;
mod import;
mod invocation;
mod matching;
mod mcp;
mod parsing;
mod question;
mod records;
mod remote;
mod run;
mod serve;
mod summary;
mod token;
mod warnings;

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::builder::BoolishValueParser;
use clap::{ArgAction, Args, CommandFactory, Parser, Subcommand};

use crate::bundle::Bundle;
use crate::render::{Style, printable, printable_json};
use crate::service::Archive;
use crate::signature::Reading;
use crate::store::Settings;

const EXAMPLES: &str = "\
Examples:
  terrata run -- tofu apply     Run it, and explain it if it fails
  terrata match ci.log          Explain a log
  terrata serve                 Open http://127.0.0.1:8080 and paste an error
  terrata audit .               Known bugs at the locked provider versions

A failure of Terrata's own exits with status 2.";

/// Paste a Terraform or OpenTofu error; get the known provider bug, its fix and its workarounds.
#[derive(Parser)]
#[command(name = "terrata", version, after_help = EXAMPLES)]
struct Cli {
    #[command(flatten)]
    data: Data,
    #[command(subcommand)]
    command: Command,
}

#[derive(Args)]
#[command(next_help_heading = "Data")]
struct Data {
    /// The folder of the SQLite database and of a server's search index [default: the platform's data folder]
    #[arg(long, global = true, env = "TERRATA_DATA_DIR", value_name = "DIR")]
    data_dir: Option<PathBuf>,
    /// A postgres:// or sqlite: URL, in place of the database in the data folder
    #[arg(long, global = true, env = "TERRATA_DATABASE_URL", hide_env_values = true, value_name = "URL")]
    database_url: Option<String>,
    /// Whether the bugs and fixes that come with Terrata are used
    #[arg(long, global = true, env = "TERRATA_BUNDLED", default_value = "true", action = ArgAction::Set, value_parser = BoolishValueParser::new(), value_name = "BOOL")]
    bundled: bool,
}

#[derive(Subcommand)]
enum Command {
    /// Run a command untouched and, if it fails, explain why on standard error; exits as the command does
    Run(run::Arguments),
    /// Run the web service
    Serve(serve::Arguments),
    /// Find the known bugs behind an error or a log; exits 0 on a confident match and 1 on none
    Match(matching::Arguments),
    /// Search the bugs; exits 1 if none is found
    Search(browse::SearchArguments),
    /// Print one bug; exits 1 if there is none of that id
    Show(browse::ShowArguments),
    /// Serve an agent over MCP, on standard input and output
    Mcp(mcp::Arguments),
    /// Print each error of a file or standard input with names and values masked
    Scrub { file: Option<PathBuf> },
    /// List the known bugs at a project's locked provider versions; exits 1 if one affects it
    Audit(audit::AuditArguments),
    /// Show what a provider upgrade fixes and walks into; exits 1 if it walks into a known bug
    UpgradeCheck(audit::UpgradeArguments),
    /// Load bugs or fixes from a file, a git repository or GitHub
    Import(import::ImportArguments),
    /// Run every import in a sources file; by default, the bundled providers' repositories
    Sync(import::SyncArguments),
    /// Print every bug as JSON Lines, which `import records` reads back
    Export(records::ExportArguments),
    /// Write a bug record for the error in a file or standard input
    New(records::NewArguments),
    /// Check bug records; exits 1 if one has a fault
    Lint {
        /// TOML files, or folders of them
        #[arg(default_value = "seed-data/bugs")]
        paths: Vec<PathBuf>,
    },
    /// Make, list and revoke access tokens
    #[command(subcommand)]
    Token(token::Command),
    /// Write everything to a file, history and tokens included; safe while a server runs
    Backup { file: PathBuf },
    /// Load a backup into SQLite or PostgreSQL, whichever it was made from
    Restore {
        file: PathBuf,
        /// Replace the data that is already there
        #[arg(long)]
        force: bool,
    },
    /// Print a completion script for your shell
    Completions { shell: clap_complete::Shell },
}

pub fn run() -> ExitCode {
    let Cli { data, command } = parsing::parse();
    // A server has its log instead.
    if !matches!(command, Command::Serve(_)) {
        warnings::show();
    }
    command.run(&data).unwrap_or_else(|error| {
        let is_closed_pipe =
            error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe);
        if is_closed_pipe {
            return ExitCode::SUCCESS;
        }
        report(&error);
        ExitCode::from(2)
    })
}

fn report(error: &anyhow::Error) {
    // Terrata's own errors already quote their source.
    let mut causes: Vec<String> = error.chain().map(ToString::to_string).collect();
    causes.dedup_by(|inner, outer| outer.contains(inner.as_str()));
    note(format_args!("error: {}", causes.join(": ")));
}

impl Command {
    fn run(self, data: &Data) -> Result<ExitCode> {
        match self {
            Self::Run(arguments) => return Ok(run::run(arguments, data)),
            Self::Search(arguments) => return browse::search(arguments, data),
            Self::Show(arguments) => return browse::show(arguments, data),
            Self::Match(arguments) => return matching::run(arguments, data),
            Self::Audit(arguments) => return audit::audit(arguments, data),
            Self::UpgradeCheck(arguments) => return audit::upgrade_check(arguments, data),
            Self::Lint { paths } => return records::lint(&paths),
            Self::Serve(arguments) => serve::run(arguments, data)?,
            Self::Mcp(arguments) => mcp::run(arguments, data)?,
            Self::Scrub { file } => matching::scrub(file.as_deref())?,
            Self::New(arguments) => records::new(arguments)?,
            Self::Import(arguments) => data.open(async |archive| import::import(arguments, archive).await)?,
            Self::Sync(arguments) => data.open(async |archive| import::sync(arguments, archive).await)?,
            Self::Export(arguments) => {
                data.open(async |archive| records::export(arguments, archive).await)?
            }
            Self::Token(command) => data.open(async |archive| token::run(command, archive).await)?,
            Self::Backup { file } => data.open(async |archive| backup::back_up(&file, archive).await)?,
            Self::Restore { file, force } => {
                crate::small_runtime()?.block_on(backup::restore(&file, force, &data.settings()))?
            }
            Self::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Cli::command(), "terrata", &mut script);
                emit(&crate::text::decode(&script))?;
            }
        }
        Ok(ExitCode::SUCCESS)
    }
}

impl Data {
    fn settings(&self) -> Settings {
        Settings {
            data_dir: self.data_dir.clone().or_else(|| Some(dirs::data_dir()?.join("terrata"))),
            database_url: self.database_url.clone(),
            bundle: Bundle::new(self.bundled),
        }
    }

    /// Runs a command that needs the database, which is made or migrated first.
    fn open(&self, command: impl AsyncFnOnce(&Archive) -> Result<()>) -> Result<()> {
        crate::small_runtime()?.block_on(async {
            let archive = Archive::open(&self.settings()).await?;
            let outcome = command(&archive).await;
            archive.close().await;
            outcome
        })
    }
}

/// Opens a file or, for none or `-`, standard input.
fn input(file: Option<&Path>) -> Result<Box<dyn io::Read + Send>> {
    match file.filter(|file| *file != "-") {
        Some(file) => Ok(Box::new(std::fs::File::open(file).with_context(|| file.display().to_string())?)),
        None => {
            if io::stdin().is_terminal() {
                note("Paste the error, then press Ctrl-D.");
            }
            Ok(Box::new(io::stdin()))
        }
    }
}

fn read_paste(file: Option<&Path>) -> Result<Reading> {
    Ok(Reading::from_input(input(file)?)?)
}

/// Writes to standard output. A reader that has gone away must not change the exit status.
fn emit(text: &str) -> io::Result<()> {
    let mut out = io::stdout().lock();
    match out.write_all(text.as_bytes()).and_then(|()| out.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        result => result,
    }
}

fn emit_json(value: &impl serde::Serialize) -> Result<()> {
    Ok(emit(&json(value)?)?)
}

fn json(value: &impl serde::Serialize) -> Result<String> {
    Ok(printable_json(&(serde_json::to_string_pretty(value)? + "\n")))
}

fn note(message: impl Display) {
    _ = writeln!(io::stderr(), "{}", printable(&message.to_string()));
}

fn text_style(output: impl IsTerminal) -> Style {
    if output.is_terminal() && std::env::var_os("NO_COLOR").is_none() {
        Style::Terminal
    } else {
        Style::Plain
    }
}

fn exit_code(is_success: bool) -> ExitCode {
    ExitCode::from(u8::from(!is_success))
}

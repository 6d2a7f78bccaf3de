//! Reads the command line and the environment. A faulty setting must not stop `run` or `match --tee`.

use std::ffi::OsString;

use clap::error::{ContextKind, ErrorKind};
use clap::{Arg, CommandFactory, FromArgMatches};

use super::question::unused_setting;
use super::{Cli, Command};

/// Exits after `--help`, and on a mistake.
pub fn parse() -> Cli {
    let words: Vec<OsString> = std::env::args_os().collect();
    attempt(&words, &[]).unwrap_or_else(|error| {
        let salvaged = without_options(&words, &error).and_then(|bare| salvage(&words, &bare, &error));
        salvaged.unwrap_or_else(|| error.exit())
    })
}

/// `ignored` are the flags whose variables are not read.
fn attempt(words: &[OsString], ignored: &[String]) -> Result<Cli, clap::Error> {
    Cli::from_arg_matches(&with_usable_variables(Cli::command(), ignored).try_get_matches_from(words)?)
}

/// An empty variable counts as not set, since CI systems make one of every secret or input that is missing.
fn with_usable_variables(command: clap::Command, ignored: &[String]) -> clap::Command {
    let is_unusable = |flag: &Arg| {
        flag.get_env().and_then(std::env::var_os).is_some_and(|value| value.is_empty())
            || ignored.iter().any(|name| flag.get_long() == Some(name))
    };
    command
        .mut_args(|flag| if is_unusable(&flag) { flag.env(None) } else { flag })
        .mut_subcommands(|command| with_usable_variables(command, ignored))
}

/// The bare form of a command that has to go on. What feeds `--tee` is already running, whatever the mistake;
/// but `run` starts nothing after a flag that it does not know, which may have been meant for the command.
fn without_options(words: &[OsString], error: &clap::Error) -> Option<Vec<OsString>> {
    let (options, command) =
        words.split_at(words.iter().position(|word| word == "--").unwrap_or(words.len()));
    let has = |word: &str| options.iter().any(|option| option == word);
    let is_of_a_value =
        matches!(error.kind(), ErrorKind::InvalidValue | ErrorKind::ValueValidation | ErrorKind::InvalidUtf8);
    if has("run") && is_of_a_value {
        Some([&["terrata", "run"].map(OsString::from), command].concat())
    } else {
        (has("match") && has("--tee") && error.use_stderr())
            .then(|| ["terrata", "match", "--tee"].map(OsString::from).into())
    }
}

/// Leaves out each faulty variable and, if that is not enough, every option.
fn salvage<'a>(mut words: &'a [OsString], bare: &'a [OsString], error: &clap::Error) -> Option<Cli> {
    let (mut ignored, mut complaints) = (Vec::new(), Vec::new());
    let mut fault = Fault::of(error);
    let mut cli = loop {
        complaints.push(unused_setting(fault.text));
        match fault.flag.filter(|flag| !ignored.contains(flag)) {
            Some(flag) => ignored.push(flag),
            None if words != bare => {
                complaints.push("So no option on the command line was used.".into());
                words = bare;
            }
            None => return None,
        }
        match attempt(words, &ignored) {
            Ok(cli) => break cli,
            Err(error) => fault = Fault::of(&error),
        }
    };
    complaints.dedup();
    match &mut cli.command {
        Command::Run(arguments) => arguments.question.complaints = complaints,
        Command::Match(arguments) => arguments.question.complaints = complaints,
        _ => return None,
    }
    Some(cli)
}

struct Fault {
    flag: Option<String>,
    text: String,
}

impl Fault {
    fn of(error: &clap::Error) -> Self {
        let usage = error.get(ContextKind::InvalidArg).map(ToString::to_string);
        let flag = usage.as_ref().and_then(|usage| usage.strip_prefix("--")?.split(' ').next());
        let message = error.to_string();
        let first_line = message.lines().next().unwrap_or_default();
        Self { flag: flag.map(Into::into), text: first_line.trim_start_matches("error: ").into() }
    }
}

//! Reads the command line and the environment. A faulty setting must not stop `run` or `match --tee`.

use std::ffi::OsString;

use clap::error::{ContextKind, ErrorKind};
use clap::{Arg, CommandFactory, FromArgMatches};

use super::question::unused_setting;
use super::{Cli, Command};

/// Exits after `--help`, and on a mistake.
pub fn parse() -> Cli {
    let words: Vec<OsString> = std::env::args_os().collect();
    attempt(&words, &[]).unwrap_or_else(|error| salvage(words, &error).unwrap_or_else(|| error.exit()))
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

/// For `run` and `match --tee`: leaves out one faulty flag or variable after the other, and notes each.
fn salvage(mut words: Vec<OsString>, error: &clap::Error) -> Option<Cli> {
    let has = |word: &str| words[..end_of_options(&words)].iter().any(|option| option == word);
    let is_tee = has("match") && has("--tee");
    if !error.use_stderr() || !(is_tee || has("run")) {
        return None;
    }
    let (mut ignored, mut complaints, mut fault) = (Vec::new(), Vec::new(), Fault::of(error));
    let mut cli = loop {
        complaints.push(unused_setting(&fault.text));
        match fault.flag.clone().filter(|flag| !ignored.contains(flag)) {
            // What feeds `--tee` is already running. `run` starts nothing, since the flag may be meant for the command.
            _ if fault.is_unknown && !is_tee => return None,
            Some(flag) => {
                // Without a `--`, it is not known where the command's own flags start.
                if is_tee || end_of_options(&words) < words.len() {
                    remove_flag(&mut words, &flag, fault.takes_a_value);
                }
                ignored.push(flag);
            }
            None if is_tee => {
                complaints.push("So no option on the command line was used.".into());
                break attempt(&["terrata", "match", "--tee"].map(OsString::from), &ignored).ok()?;
            }
            None => return None,
        }
        match attempt(&words, &ignored) {
            Ok(cli) => break cli,
            Err(error) => fault = Fault::of(&error),
        }
    };
    match &mut cli.command {
        Command::Run(arguments) => arguments.question.complaints = complaints,
        Command::Match(arguments) => arguments.question.complaints = complaints,
        _ => return None,
    }
    Some(cli)
}

fn end_of_options(words: &[OsString]) -> usize {
    words.iter().position(|word| word == "--").unwrap_or(words.len())
}

fn remove_flag(words: &mut Vec<OsString>, name: &str, takes_a_value: bool) {
    let command = words.split_off(end_of_options(words));
    let (flag, mut awaits_value) = (format!("--{name}"), false);
    words.retain(|word| {
        let word = word.to_string_lossy();
        let is_value = awaits_value && !word.starts_with("--");
        awaits_value = takes_a_value && word == flag;
        !is_value && word.split('=').next() != Some(&flag)
    });
    words.extend(command);
}

struct Fault {
    flag: Option<String>,
    takes_a_value: bool,
    is_unknown: bool,
    text: String,
}

impl Fault {
    fn of(error: &clap::Error) -> Self {
        // As in `--format <FORMAT>`.
        let usage = error.get(ContextKind::InvalidArg).map(ToString::to_string).unwrap_or_default();
        let message = error.to_string();
        Self {
            flag: usage.strip_prefix("--").and_then(|usage| usage.split(' ').next()).map(Into::into),
            takes_a_value: usage.contains('<'),
            is_unknown: error.kind() == ErrorKind::UnknownArgument,
            text: message.lines().next().unwrap_or_default().trim_start_matches("error: ").into(),
        }
    }
}

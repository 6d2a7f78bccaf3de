//! `terrata run`. Whatever goes wrong here, the command runs, and its status is the one that counts.

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::{Command, ExitCode, ExitStatus};
use std::sync::mpsc;
use std::thread;

use anyhow::Result;
use clap::Args;

use super::question::Question;
use super::{Data, note, report, text_style};
use crate::paste::Input;
use crate::service::{Consultant, Fallback};
use crate::signature::Reading;
use crate::supervisor::Supervisor;

/// The flags that move a run to another folder: Terraform's and OpenTofu's, then Terragrunt's.
const FOLDER_FLAGS: [&str; 3] = ["chdir", "working-dir", "terragrunt-working-dir"];
const FOLDER_VARIABLES: [&str; 2] = ["TG_WORKING_DIR", "TERRAGRUNT_WORKING_DIR"];

#[derive(Args)]
pub struct Arguments {
    /// Such as `tofu apply`
    #[arg(required = true, trailing_var_arg = true)]
    command: Vec<OsString>,
    #[command(flatten)]
    pub question: Question,
}

pub fn run(Arguments { command: words, mut question }: Arguments, data: &Data) -> ExitCode {
    let consultant = Consultant { fallback: Fallback::Always, ..question.server.consultant(data) };
    question.folder = working_folder(&words).unwrap_or(question.folder);
    let mut command = Command::new(&words[0]);
    command.args(&words[1..]);
    match watch(command, question, consultant) {
        Ok(status) => exit_code(status),
        Err(error) => {
            note(format_args!("error: {} could not be run: {error}", words[0].display()));
            // As a shell has it.
            ExitCode::from(if error.kind() == io::ErrorKind::NotFound { 127 } else { 126 })
        }
    }
}

fn watch(mut command: Command, question: Question, consultant: Consultant) -> io::Result<ExitStatus> {
    let (done, outcome) = mpsc::channel();
    let prepared = Supervisor::prepare().and_then(|(supervisor, transcript)| {
        thread::Builder::new()
            .spawn(move || _ = done.send((question.read(transcript, Input::Output), question)))?;
        Ok(supervisor)
    });
    let Ok(mut supervisor) = prepared else { return command.status() };
    let status = supervisor.run(command)?;
    if !status.success() {
        supervisor.conclude(move || {
            if let Ok((Ok(reading), question)) = outcome.recv() {
                explain(&reading, question, &consultant).unwrap_or_else(|error| report(&error));
            }
        });
    }
    Ok(status)
}

fn explain(reading: &Reading, mut question: Question, consultant: &Consultant) -> Result<()> {
    let Some(answer) = question.answer_if_needed(reading, consultant)? else { return Ok(()) };
    _ = write!(io::stderr(), "\n{}", question.render(&answer, text_style(io::stderr()))?);
    question.summarise(&answer)
}

fn exit_code(status: ExitStatus) -> ExitCode {
    #[cfg(unix)]
    if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
        return ExitCode::from(128 + signal as u8);
    }
    // Windows has statuses that no `ExitCode` can hold.
    let code = status.code().unwrap_or(1);
    u8::try_from(code).map_or_else(|_| std::process::exit(code), ExitCode::from)
}

fn working_folder(command: &[OsString]) -> Option<PathBuf> {
    let words: Vec<&str> = command.iter().filter_map(|word| word.to_str()).collect();
    let is_terragrunt = words.iter().any(|word| word.contains("terragrunt"));
    let by_variable = || FOLDER_VARIABLES.iter().filter(|_| is_terragrunt).find_map(std::env::var_os);
    named_folder(&words).map(PathBuf::from).or_else(|| by_variable().map(PathBuf::from))
}

fn named_folder<'a>(words: &[&'a str]) -> Option<&'a str> {
    let named_at = |(at, word): (usize, &&'a str)| {
        let flag = word.strip_prefix('-')?.trim_start_matches('-');
        let (name, value) = flag
            .split_once('=')
            .map_or((flag, words.get(at + 1).copied()), |(name, value)| (name, Some(value)));
        match name {
            _ if FOLDER_FLAGS.contains(&name) => value,
            // A shell's script.
            "c" | "ec" => named_folder(&value?.split_whitespace().collect::<Vec<_>>())
                .map(|it| it.trim_matches(['"', '\''])),
            _ => None,
        }
    };
    words.iter().enumerate().find_map(named_at)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_flag_names_the_folder_of_the_run() {
        for (words, folder) in [
            (&["tofu", "-chdir=live/my app", "apply"][..], Some("live/my app")),
            (&["aws-vault", "exec", "prod", "--", "terraform", "--chdir=a", "apply"], Some("a")),
            (&["terragrunt", "run", "--all", "--working-dir", "live", "apply"], Some("live")),
            (&["terragrunt", "apply", "--terragrunt-working-dir=live"], Some("live")),
            (&["sh", "-c", "tofu -chdir='a' apply | cat"], Some("a")),
            (&["tofu", "apply", "-var", "chdir=a", "-c"], None),
        ] {
            assert_eq!(named_folder(words), folder, "{words:?}");
        }
    }
}

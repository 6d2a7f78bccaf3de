//! `terrata run`. Whatever goes wrong here, the command runs, and its status is the one that counts.

use std::ffi::OsString;
use std::io::{self, Write};
use std::process::{ExitCode, ExitStatus};
use std::sync::mpsc;
use std::thread;

use anyhow::Result;
use clap::Args;

use super::invocation::Invocation;
use super::question::Question;
use super::{Data, note, report, text_style};
use crate::paste::Input;
use crate::service::{Consultant, Fallback};
use crate::signature::Reading;
use crate::supervisor::{self, Supervisor};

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
    question.invocation = Invocation::of(&words);
    match watch(&words, question, consultant) {
        Ok(status) => exit_code(status),
        Err(error) => {
            note(format_args!("error: {} could not be run: {error}", words[0].display()));
            // As a shell has it.
            ExitCode::from(if error.kind() == io::ErrorKind::NotFound { 127 } else { 126 })
        }
    }
}

fn watch(words: &[OsString], question: Question, consultant: Consultant) -> io::Result<ExitStatus> {
    let (done, outcome) = mpsc::channel();
    let prepared = Supervisor::prepare().and_then(|(supervisor, transcript)| {
        thread::Builder::new()
            .spawn(move || _ = done.send((question.read(transcript, Input::Output), question)))?;
        Ok(supervisor)
    });
    let Ok(mut supervisor) = prepared else { return supervisor::run_unwatched(words) };
    let status = supervisor.run(words)?;
    if !status.success() {
        supervisor.conclude(move || {
            if let Ok((Ok(reading), question)) = outcome.recv() {
                explain(&reading, question, &consultant).unwrap_or_else(|error| report(&error));
            }
        });
    }
    supervisor.end_like(status);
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

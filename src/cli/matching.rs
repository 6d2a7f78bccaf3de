//! `terrata match` and `terrata scrub`.

use std::io::{self, IsTerminal, Read};
use std::panic::{self, AssertUnwindSafe};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Result, ensure};
use clap::Args;

use super::question::Question;
use super::{Data, emit, exit_code, input, note, read_paste, report, text_style};
use crate::matcher;
use crate::paste::{Input, PasteError};
use crate::render::printable;
use crate::signature::Reading;
use crate::supervisor;

#[derive(Args)]
pub struct Arguments {
    /// A log or a plan of any size, in any rendering [default: standard input]
    file: Option<PathBuf>,
    /// Pass the input through as it arrives, prompts included, then add the answer; exits 0 with or without one
    #[arg(long)]
    tee: bool,
    #[command(flatten)]
    pub question: Question,
}

pub fn run(Arguments { file, tee, question }: Arguments, data: &Data) -> Result<ExitCode> {
    let input = input(file.as_deref()).inspect_err(|_| {
        // As with `tee`, the file may have been meant for the output. What feeds this must still be read.
        if tee && !io::stdin().is_terminal() {
            _ = io::copy(&mut Tee(io::stdin()), &mut io::sink());
        }
    })?;
    if tee {
        pass_through(input, question, data);
        return Ok(ExitCode::SUCCESS);
    }
    let reading = question.read(input, Input::Paste)?;
    let answer = question.answer(&reading, &question.server.consultant(data))?;
    emit(&question.render(&answer, text_style(io::stdout()))?)?;
    question.summarise(&answer)?;
    Ok(exit_code(answer.has_confident_match()))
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

/// It can't fail: quitting early would kill the apply that feeds it, and under `pipefail` its status would count.
fn pass_through(input: impl Read, mut question: Question, data: &Data) {
    _ = supervisor::outlast_interrupts();
    let mut tee = Tee(input);
    let explain = || {
        let reading = match question.read(&mut tee, Input::Paste) {
            Err(PasteError::Empty | PasteError::Binary) => {
                io::copy(&mut tee, &mut io::sink()).map(|_| Reading::default())?
            }
            reading => reading?,
        };
        let consultant = question.server.consultant(data);
        let Some(answer) = question.answer_if_needed(&reading, &consultant)? else { return Ok(()) };
        emit(&format!("\n{}", question.render(&answer, text_style(io::stdout()))?))?;
        question.summarise(&answer)
    };
    match panic::catch_unwind(AssertUnwindSafe(explain)) {
        Ok(outcome) => outcome.unwrap_or_else(|error| report(&error)),
        Err(_) => _ = io::copy(&mut tee, &mut io::sink()),
    }
}

/// Copies what is read to standard output at once, since a prompt does not end its line.
struct Tee<R>(R);

impl<R: Read> Read for Tee<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.0.read(buffer)?;
        // The input is read to its end even if nobody reads the output any more.
        _ = supervisor::pass_on(&buffer[..length], &mut io::stdout().lock());
        Ok(length)
    }
}

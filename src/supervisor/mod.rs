//! Runs a command as if it ran alone, and keeps a transcript of what it prints.
//!
//! The command keeps its standard input and its process group, and so the terminal and job control.
//! Only its output takes a detour.

mod relay;
#[cfg(unix)]
mod terminal;
mod transcript;

#[cfg_attr(unix, path = "signals/unix.rs")]
#[cfg_attr(windows, path = "signals/windows.rs")]
mod signals;

use std::ffi::OsString;
use std::io;
use std::process::{Command, ExitStatus};
use std::thread;
use std::time::Duration;

pub use relay::pass_on;
use tokio::runtime::Runtime;
use tokio::sync::oneshot;
pub use transcript::Transcript;

use self::relay::Relays;
use self::signals::Signals;
use self::transcript::Recorder;

/// How long the output of a process that the command left behind is waited for.
const USUAL_PATIENCE: Duration = Duration::from_secs(1);

pub struct Supervisor {
    signals: Signals,
    relays: Relays,
    recorder: Recorder,
    runtime: Runtime,
    /// Whether a signal came after the command had ended, and so was meant for Terrata.
    is_dismissed: bool,
}

impl Supervisor {
    /// Does all that can fail, before anything is started. The transcript has to be read or dropped.
    pub fn prepare() -> io::Result<(Self, Transcript)> {
        let runtime = crate::small_runtime()?;
        let (recorder, transcript) = transcript::open();
        let relays = Relays::start(&recorder)?;
        let signals = runtime.block_on(async { Signals::catch() })?;
        Ok((Self { signals, relays, recorder, runtime, is_dismissed: false }, transcript))
    }

    /// Returns once the command has ended, and its output has been passed on.
    pub fn run(&mut self, words: &[OsString]) -> io::Result<ExitStatus> {
        let Self { signals, relays, runtime, .. } = self;
        runtime.block_on(async {
            let mut child = start(words, |mut command| {
                relays.attach(&mut command)?;
                tokio::process::Command::from(command).spawn()
            })?;
            let status = signals.wait_for(&mut child).await?;
            // A signal ends a script at once, while the Terraform that it started is still shutting down.
            let patience = if signals.have_arrived() { Duration::MAX } else { USUAL_PATIENCE };
            tokio::select! { () = relays.drain(patience) => {}, _ = signals.next() => self.is_dismissed = true }
            Ok(status)
        })
    }

    /// Ends the transcript, and waits for `work`. A signal or a panic cuts that short.
    pub fn conclude(&mut self, work: impl FnOnce() + Send + 'static) {
        if self.is_dismissed {
            return;
        }
        let ((done, finished), recorder) = (oneshot::channel(), self.recorder.clone());
        _ = thread::Builder::new().spawn(move || {
            recorder.end();
            work();
            done.send(())
        });
        self.runtime.block_on(async {
            tokio::select! { _ = finished => {}, _ = self.signals.next() => {} }
        });
    }

    /// If an interrupt ended the command, it ends this process too, and does not return.
    pub fn end_like(self, status: ExitStatus) {
        drop(self.relays);
        self.signals.end_like(status);
    }
}

/// For when no [`Supervisor`] can be had.
pub fn run_unwatched(words: &[OsString]) -> io::Result<ExitStatus> {
    start(words, |mut command| command.status())
}

/// As in a shell, a file that is no program and names no interpreter is a shell script.
fn start<T>(words: &[OsString], spawn: impl Fn(Command) -> io::Result<T>) -> io::Result<T> {
    let mut command = Command::new(&words[0]);
    command.args(&words[1..]);
    match spawn(command) {
        #[cfg(unix)]
        Err(error) if rustix::io::Errno::from_io_error(&error) == Some(rustix::io::Errno::NOEXEC) => {
            let mut shell = Command::new("/bin/sh");
            shell.args(["-c", r#"exec "$@""#, "sh"]).args(words);
            spawn(shell)
        }
        outcome => outcome,
    }
}

/// For a process that reads a command's output from a pipe. Ctrl-C and a runner's SIGTERM reach the whole
/// pipeline; Terraform then stops cleanly, and needs its output read until it has.
pub fn outlast_interrupts() -> io::Result<()> {
    crate::small_runtime()?.block_on(async { signals::ignore() })
}
